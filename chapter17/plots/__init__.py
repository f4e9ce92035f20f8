"""Figures for any model that the helper fits. Each function returns its figure or axes."""

from .canvas import axes
from .comparison import elpd
from .covariance import correlations, shrinkage
from .distributions import densities, predictions, predictive_check, residuals
from .intervals import group_intervals
from .style import CHAIN_COLORS, STYLES
from .trends import data, data_panels, group_lines, lines, panels, simulations

__all__ = [
    "CHAIN_COLORS",
    "STYLES",
    "axes",
    "correlations",
    "data",
    "data_panels",
    "densities",
    "elpd",
    "group_intervals",
    "group_lines",
    "lines",
    "panels",
    "predictions",
    "predictive_check",
    "residuals",
    "shrinkage",
    "simulations",
]
