"""Normal hierarchical regression for Bambi formula models: ``import chapter17 as ch``."""

import re
import warnings

import bambi

from . import plots
from .comparison import compare
from .convergence import ConvergenceWarning
from .datasets import load
from .draws import Draws
from .fitting import fit, prior_predictive
from .formula import model
from .posterior import Fit
from .priors import Decov
from .tables import read_table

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
