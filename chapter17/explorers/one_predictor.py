"""The models that an explorer can show: one grouping factor, and one numeric predictor."""

import numpy as np

from chapter17.modelling.view import View, model_views
from chapter17.results.draws import Draws

MAX_GROUPS = 40  # each group in a menu adds its values to the page
MAX_OFFSET = 10_000  # distance of a varying slope's column from 0, in multiples of its range


def explorable(fit: Draws, straight: bool) -> View:
    """The view of such a model, whose lines may have to be ``straight``. Others are refused."""
    (view,) = model_views([fit.design])
    if len(fit.design.factors) != 1:
        raise ValueError(
            "An explorer needs a model with exactly one grouping factor, as in (1 | g). "
            f"This one has {len(fit.design.factors)}."
        )
    if len(view.predictors) != 1 or view.levels or view.group_level:
        raise ValueError(
            "An explorer needs exactly one predictor: a numeric one that varies within groups. "
            f"This model has {view.predictors}. The functions in `plots` take any model."
        )
    varying = view.varying_columns()
    spans = np.ptp(varying, axis=0)
    if np.any((spans > 0) & (np.abs(varying).min(axis=0) > MAX_OFFSET * spans)):
        raise ValueError(
            f"{view.x!r} lies so far from 0 that Sigma has lost the digits an explorer "
            "needs. Subtract a typical value from it, and fit again."
        )
    if straight:
        x, rows = view.positions(), fit.design.rows
        line = np.column_stack([np.ones_like(x), (x - x.mean()) / np.ptp(x)])
        columns = np.column_stack([rows.common, varying, rows.offset])
        bend = columns - line @ np.linalg.lstsq(line, columns)[0]
        if np.any(np.abs(bend) > 1e-6 * np.ptp(columns, axis=0) + 1e-9):
            raise ValueError(f"This explorer needs lines that are straight in {view.x!r}.")
    return view


def landmarks(view: View) -> tuple[np.ndarray, float]:
    """The predictor's two ends, and its mean as a round number."""
    x = view.positions()
    digits = 1 - int(np.floor(np.log10(np.ptp(x))))
    return np.array([x.min(), x.max()]), round(float(x.mean()), digits)


def between_variance(view: View, covariance: np.ndarray, x: np.ndarray | float) -> np.ndarray:
    """The variance of the groups' lines at each x, for each Sigma on the leading axes."""
    z = view.varying_columns(view.line_rows(along=np.atleast_1d(x)))
    return np.einsum("xi,...ij,xj->...x", z, covariance, z)
