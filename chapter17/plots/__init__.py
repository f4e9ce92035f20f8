"""Figures for any model that the helper fits.

A fit, a dict of fits or a table comes in, and a Matplotlib figure goes out. Start with `residuals`
in ``distributions.py``, the shortest. Like every plot, it gets each fit's view, style and draws
from ``fits.py``, and draws on a frame from ``canvas.py``.
"""

from chapter17.plots.canvas import axes
from chapter17.plots.covariance import correlations, shrinkage
from chapter17.plots.distributions import densities, predictions, predictive_check, residuals
from chapter17.plots.intervals import group_intervals
from chapter17.plots.ranking import elpd
from chapter17.plots.style import CHAIN_COLORS, STYLES
from chapter17.plots.trends import data, data_panels, group_lines, lines, panels, simulations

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
