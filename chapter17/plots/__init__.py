"""Figures for any model that the helper fits. Each function returns a Matplotlib figure."""

from .style import STYLES

__all__ = ["STYLES"]
