"""Normal hierarchical regression for Bambi formula models: ``import chapter17 as ch``."""

import warnings

import bambi

from . import plots
from .convergence import ConvergenceWarning
from .datasets import load
from .draws import Draws
from .fitting import fit, prior_predictive
from .formula import model
from .posterior import Fit, compare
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

# Bambi's use of xarray is not the student's to mend.
warnings.filterwarnings("ignore", r"DataTree\.ds is deprecated, use DataTree\.dataset instead\.$")
