"""The fits in a figure: each one's name, view and style, and summaries of its draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from chapter17.modelling.view import View, model_views
from chapter17.plots.style import Style, distinct_styles, style_of
from chapter17.results.draws import Draws

type Fits = Draws | Mapping[str, Draws]


@dataclass(frozen=True, eq=False)
class NamedFit:
    """One model in a figure."""

    name: str
    draws: Draws
    view: View
    style: Style

    def thinned(self, rows: int) -> Draws:
        """Enough draws for a summary to be right to the eye, and fewer for many rows."""
        return self.draws.thin(int(np.clip(3_000_000 // rows, 200, 2000)))

    def line_heights(self, rows: pd.DataFrame, population: bool = False) -> np.ndarray:
        """Draws of the groups' own lines at these rows, or of the global one, as (draw, row)."""
        return flat(self.thinned(len(rows)).expected(rows, population or self.view.averaged_over))

    def fitted(self) -> np.ndarray:
        """The posterior mean of each row of the data."""
        return flat(self.thinned(len(self.view.rows)).expected()).mean(axis=0)

    def simulated(self, count: int) -> np.ndarray:
        """The response in this many simulated data sets, indexed (data set, row)."""
        return flat(self.draws.thin(count).predict())

    def median_lines(self, groups: Sequence[str] | None, population: bool = False) -> np.ndarray:
        """Each group's posterior median line, or else the global one, as (line, point, xy)."""
        rows = self.view.line_rows(groups)
        heights = np.median(self.line_heights(rows, population or groups is None), axis=0)
        return self._paths(rows, heights, len(groups) if groups else 1)

    def drawn_lines(self, groups: Sequence[str] | None, count: int) -> np.ndarray:
        """The same for each of ``count`` draws."""
        rows = self.view.line_rows(groups)
        left_out: bool | list[str] = True if groups is None else self.view.averaged_over
        heights = flat(self.draws.thin(count).expected(rows, left_out))
        return self._paths(rows, heights, len(heights) * (len(groups) if groups else 1))

    def _paths(self, rows: pd.DataFrame, heights: np.ndarray, count: int) -> np.ndarray:
        x = np.broadcast_to(self.view.positions(rows), heights.shape)
        paths = np.stack([x, heights], axis=-1).reshape(count, -1, 2)
        if paths.shape[1] > 1:
            return paths
        # A line of one point would not show, so it becomes a short level stroke.
        reach = 0.4 if self.view.levels else 0.03 * np.ptp(self.view.positions())
        return paths + np.array([[-reach, 0], [reach, 0]])


def named_fits(
    *given: Fits, x: str | None = None, group: str | None = None, overlaid: bool = False
) -> list[NamedFit]:
    """Check that the fits can share a figure. Those that are ``overlaid`` never share a style."""
    names: list[str | None] = []
    fits: list[Draws] = []
    for each in given:
        names += map(str, each) if isinstance(each, Mapping) else [None]
        fits += each.values() if isinstance(each, Mapping) else [each]
    if not fits:
        raise ValueError("There are no fits to plot.")
    for name, fit in zip(names, fits, strict=True):
        if not isinstance(fit, Draws):
            raise TypeError(f"Expected a fit or a dict of fits, not {type(fit).__name__}.")
        fits[0].design.require_same_rows(fit.design, (names[0] or "fits", name or "population"))
    views = model_views([fit.design for fit in fits], x, group)
    kinds = [view.kind for view in views]
    styles = distinct_styles(kinds) if overlaid else map(style_of, kinds)
    return [
        NamedFit(view.kind if name is None else name, fit, view, style)
        for name, fit, view, style in zip(names, fits, views, styles, strict=True)
    ]


def shared_view(models: list[NamedFit], by_group: bool = False) -> View:
    """The first model's view, once a value of a predictor, or a group, means the same in all."""
    first, view = models[0], models[0].view
    for other in models[1:]:
        both = f"{first.name!r} and {other.name!r}"
        for name in view.predictors:
            ours, theirs = view.rows[name], other.view.rows[name]
            # A column of ids holds numbers in a predictor, and text as a grouping factor.
            if not (np.array_equal(ours, theirs) or np.array_equal(ours.map(str), theirs.map(str))):
                raise ValueError(
                    f"{both} have different values of {name!r}. Fit both on one table."
                )
        if by_group and not np.array_equal(view.row_groups, other.view.row_groups):
            raise ValueError(f"{both} put the rows into different groups. Plot each by itself.")
    return view


def averaging_note(models: list[NamedFit]) -> list[str]:
    """Say which factors the groups' own lines leave out, if any."""
    names = dict.fromkeys(name for model in models for name in model.view.averaged_over)
    return [f"averaged over {' and '.join(names)}"] if names else []


def flat(draws: xr.DataArray) -> np.ndarray:
    """Draws with the chains joined along the first axis."""
    return np.concatenate(draws.to_numpy())


def interval(draws: np.ndarray, prob: float) -> np.ndarray:
    """The lower end, median and upper end of an equal-tailed interval, along the first axis."""
    if not 0 < prob < 1:
        raise ValueError(f"prob must lie between 0 and 1, such as 0.8, not {prob}.")
    return np.quantile(draws, [(1 - prob) / 2, 0.5, (1 + prob) / 2], axis=0)
