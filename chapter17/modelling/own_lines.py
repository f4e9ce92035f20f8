"""Which columns belong to a group's own line.

In ``y ~ x * w + (x | g)`` with ``w`` constant in each group, group j's intercept includes
``w_j beta_w`` and its slope includes ``w_j beta_xw``. In the same way a pupil's line includes the
effects of the pupil's school. In general, a column belongs to the line if, inside every group, it
is a combination of the group's varying columns.
"""

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from chapter17.modelling.design import Design
from chapter17.modelling.factors import Factor
from chapter17.modelling.rows import Rows

PROBES = 10  # rows, besides those that span the varying columns


def own_weights(design: Design, factor: Factor) -> np.ndarray:
    """What a unit of each column's coefficient adds to each group's own coefficients.

    Indexed (group, column, coefficient). The columns are the common ones, the offset, and the
    varying ones of all factors. Names would not do: in ``age + (I(age - 55) | runner)`` the two
    intercepts differ.
    """
    group, place = factor.membership.group, factor.membership.columns
    columns, varying = _all_columns(design.rows), design.rows.varying[:, place]
    overall, for_all = _regress(columns, varying, np.zeros_like(group))
    in_groups, by_group = _regress(columns, varying, group)
    by_group &= ~for_all
    weights = np.zeros_like(in_groups)
    weights[:, for_all] = overall[:, for_all]
    # Without a row to spare, a line would pass through any column.
    if np.bincount(group).max() > varying.shape[1]:
        weights[:, by_group] = in_groups[:, by_group]
    # A group of one row shows no slope, but the formula still gives it one.
    if by_group.any() and design.group_level(factor):
        with suppress(ValueError):  # a term may have no value at made-up rows
            probes = design.encode(_probe_rows(design, factor))
            group = np.arange(len(probes)) // (len(probes) // len(factor.groups))
            by_formula, exact = _regress(_all_columns(probes), probes.varying[:, place], group)
            weights[:, by_group & exact] = by_formula[:, by_group & exact]
    return weights


def _all_columns(rows: Rows) -> np.ndarray:
    return np.column_stack([rows.common, rows.offset, rows.varying])


def _regress(
    columns: np.ndarray, varying: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Regress each column on the varying ones inside each group.

    Returns the weights, indexed (group, column, varying), and for each column whether the fit is
    exact in every group.
    """
    # Centred and scaled, so that neither a far origin nor a unit decides what is exact.
    to_centred, means = np.eye(varying.shape[1]), np.zeros(columns.shape[1])
    if np.all(varying[:, 0] == 1):  # an intercept
        to_centred[0, 1:] = -varying[:, 1:].mean(0)
        means = columns.mean(0)
    basis = to_centred / np.linalg.norm(varying @ to_centred, axis=0)
    varying, columns = varying @ basis, columns - means

    add_up = sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
    squares, products = (
        np.stack([add_up @ (z[:, None] * other) for z in varying.T], axis=2)
        for other in (varying, columns)
    )
    weights = products @ np.linalg.pinv(squares, rtol=1e-12, hermitian=True)
    residuals = columns - sum(weights[group, :, k] * z[:, None] for k, z in enumerate(varying.T))
    exact = np.linalg.norm(residuals, axis=0) <= 1e-6 * np.linalg.norm(columns, axis=0)
    weights = weights @ basis.T
    weights[:, :, 0] += means
    return weights, exact


def _probe_rows(design: Design, factor: Factor) -> pd.DataFrame:
    """The same few rows for each group, but with its own values of the group-level predictors."""
    varying = design.rows.varying[:, factor.membership.columns]
    scaled = (varying - varying.mean(0)) / np.where(varying.std(0) > 0, varying.std(0), 1)
    spanning = linalg.qr(np.c_[np.ones(len(scaled)), scaled].T, mode="r", pivoting=True)[1]
    spaced = np.linspace(0, len(scaled) - 1, PROBES).astype(int)
    predictors, own = design.data[design.predictors], design.group_level(factor)
    probes = predictors.drop(columns=own).iloc[np.union1d(spanning[: varying.shape[1]], spaced)]
    return predictors[own].iloc[factor.first_rows].merge(probes, how="cross")
