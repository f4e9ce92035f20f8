"""What every explorer needs to know about a fit: one predictor, one response, some groups."""

import numpy as np
import pandas as pd

from chapter17.plots.scene import Scene, axis_label, is_quantity
from chapter17.results.posterior import Fit

MAX_GROUPS = 40  # each group in a menu adds its values to the page
MAX_OFFSET = 10_000  # distance of a varying slope's column from 0, in multiples of its range


class Subject:
    """A fit with a group term and one numeric predictor."""

    def __init__(self, fit: Fit) -> None:
        design = self.design = fit.design
        if design.group is None or len(design.group_columns) != 1:
            raise ValueError("An explorer needs a model with a group term, such as (1 | runner).")
        if len(design.predictors) != 1 or not is_quantity(design.data[design.predictors[0]]):
            raise ValueError(
                "An explorer needs a model with exactly one predictor, and a numeric one. "
                f"This model has {design.predictors}. The functions in `plots` take any model."
            )
        self.group, self.predictor = design.group, design.predictors[0]
        spans = np.ptp(design.rows.varying, axis=0)
        if np.any((spans > 0) & (np.abs(design.rows.varying).min(axis=0) > MAX_OFFSET * spans)):
            raise ValueError(
                f"{self.predictor!r} lies so far from 0 that Sigma has lost the digits an explorer "
                "needs. Subtract a typical value from it, and fit again."
            )
        scene = Scene.of_fits([fit], self.predictor, self.group)
        self.x, self.x_label, self.y_label = scene.positions(), scene.x_label(), scene.y_label
        self.group_label = axis_label(scene.table, self.group)
        self.groups = scene.pick(None, MAX_GROUPS)
        self.names = {group: scene.group_name(group) for group in self.groups}
        self.ends = np.array([self.x.min(), self.x.max()])
        digits = 1 - int(np.log10(np.ptp(self.x)) // 1)
        self.middle = round(float(self.x.mean()), digits)

    def rows(self, x: np.ndarray | list[float]) -> pd.DataFrame:
        """A table with these values of the predictor."""
        return pd.DataFrame({self.predictor: x})

    def varying(self, x: np.ndarray | list[float]) -> np.ndarray:
        """The group term's columns at these values of the predictor."""
        known = self.design.data[self.group].iloc[0]
        return self.design.new_rows(self.rows(x).assign(**{self.group: known})).varying

    def between(self, covariance: np.ndarray, x: np.ndarray | list[float]) -> np.ndarray:
        """The variance of the groups' lines at each x, for each Sigma on the leading axes."""
        z = self.varying(x)
        return np.einsum("xi,...ij,xj->...x", z, covariance, z)

    def require_straight_lines(self) -> None:
        """Raise a ValueError if the formula bends the predictor."""
        design = self.design
        line = np.column_stack([np.ones_like(self.x), (self.x - self.middle) / np.ptp(self.x)])
        columns = np.column_stack([design.rows.common, design.rows.varying, design.rows.offset])
        bend = columns - line @ np.linalg.lstsq(line, columns)[0]
        if np.any(np.abs(bend) > 1e-6 * np.ptp(columns, axis=0) + 1e-9):
            raise ValueError(f"This explorer needs lines that are straight in {self.predictor!r}.")


def figures(value: float, count: int = 3, of: float | None = None) -> str:
    """Write a number with the decimals that `count` significant figures of it, or of `of`, take."""
    size = abs(value) if of is None else of
    decimals = count - 1 - int(np.log10(size) // 1) if size else 0
    return f"{value:z,.{max(decimals, 0)}f}".replace("-", "\N{MINUS SIGN}")
