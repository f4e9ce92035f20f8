"""Normal hierarchical regression for Bambi formula models: ``import chapter17 as ch``."""

import re
import warnings

import bambi

from chapter17 import plots
from chapter17.engine.convergence import ConvergenceWarning
from chapter17.modelling.building import model
from chapter17.modelling.priors import Decov
from chapter17.reading.datasets import load
from chapter17.reading.tables import read_table
from chapter17.results.comparison import compare
from chapter17.results.draws import Draws
from chapter17.results.fitting import fit, prior_predictive
from chapter17.results.posterior import Fit

__all__ = [
    "ConvergenceWarning",
    "Decov",
    "Draws",
    "Fit",
    "compare",
    "fit",
    "load",
    "model",
    "plots",
    "prior_predictive",
    "read_table",
]

# Bambi would only warn of a misspelt prior name and forget the prior, where `fit` cannot see it.
bambi.config["UNUSED_PRIORS"] = "error"

# Notices that are meant for the libraries' authors. A student can do nothing about them.
for _notice in [
    "DataTree.ds is deprecated, use DataTree.dataset instead.",
    "For backward compatibility, 'str' dtypes are included by select_dtypes when 'object' dtype",
    "Loop fusion failed because the resulting node would exceed the kernel argument limit.",
]:
    warnings.filterwarnings("ignore", re.escape(_notice))
