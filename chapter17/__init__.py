"""Normal hierarchical regression for Bambi formula models: ``import chapter17 as ch``."""

import bambi

from chapter17 import plots
from chapter17.engine.convergence import ConvergenceWarning
from chapter17.modelling.building import model
from chapter17.modelling.covariance_priors import Decov
from chapter17.reading.datasets import load
from chapter17.reading.tables import read_table
from chapter17.results.comparison import compare
from chapter17.results.draws import Draws
from chapter17.results.fitting import fit, prior_predictive
from chapter17.results.posterior import Fit, read_fit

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
    "read_fit",
    "read_table",
]

# Bambi would only warn of a misspelt prior name and forget the prior, where `fit` cannot see it.
bambi.config["UNUSED_PRIORS"] = "error"
