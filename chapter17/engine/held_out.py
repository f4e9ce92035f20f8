"""The density of a unit of rows, given theta and all the other rows. It is Normal."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from chapter17.engine.compiling import compiled
from chapter17.engine.marginal import eliminate
from chapter17.engine.regression import Regression, Solution

LEAST_PIVOT = 1e-7  # of I - H. Below it, rounding errors in H would show.


def log_densities(
    regression: Regression, unit: np.ndarray, sigma: np.ndarray, loadings: np.ndarray
) -> np.ndarray:
    """log p(unit | the other rows, theta), indexed (unit, draw).

    ``unit`` numbers each row's unit from 0. Rows with a negative number are in none.
    """
    chosen = np.flatnonzero(unit >= 0)
    home = np.empty(unit.max() + 1, dtype=int)
    home[unit[chosen]] = regression.main.group[chosen]
    if np.array_equal(home[unit[chosen]], regression.main.group[chosen]):
        result = _inside_main_groups(regression, unit, sigma, loadings)
    else:
        result = np.full((len(home), len(sigma)), np.nan)
    if (remaining := np.flatnonzero(np.isnan(result).any(1))).size:
        whole = regression.log_likelihood(sigma, loadings)
        for number in remaining:
            rest = regression.without(unit == number)
            result[number] = whole - rest.log_likelihood(sigma, loadings)
    return result


class Part(NamedTuple):
    """The rows of the units in one batch, unit after unit."""

    units: np.ndarray
    starts: np.ndarray  # of each unit's rows, and the end of the last
    touched: np.ndarray
    columns: np.ndarray  # [Z W], transposed
    blocks: np.ndarray  # of the main groups that have such rows
    member: np.ndarray  # each row's place among those groups


def _inside_main_groups(
    regression: Regression, unit: np.ndarray, sigma: np.ndarray, loadings: np.ndarray
) -> np.ndarray:
    """From the residuals e and the hat matrix H of the fit to all rows, as in least squares.

    Without the unit its residuals would be ``(I - H)^-1 e``, with covariance
    ``sigma^2 (I - H)^-1``. That needs one solution of the model, however many units there are.
    The result is NaN where H is too close to I.
    """
    parts = []
    for number, (groups, rows, touched) in enumerate(regression.batches):
        rows = rows[unit[rows] >= 0]
        if len(rows):
            rows = rows[np.argsort(unit[rows], stable=True)]
            columns, kept = _compressed(regression.columns(rows, touched), unit[rows])
            units, starts = np.unique(unit[rows[kept]], return_index=True)
            homes, member = np.unique(regression.main.group[rows[kept]], return_inverse=True)
            blocks = regression.blocks(number).take(np.searchsorted(groups, homes), axis=2)
            parts.append(Part(units, np.r_[starts, kept.sum()], touched, columns, blocks, member))

    result = np.empty((unit.max() + 1, len(sigma)))
    for solution in regression.solve(sigma, loadings, max(part.columns.size for part in parts)):
        for part in parts:
            from_effects, from_dense = _hat_factors(part, solution, sigma[solution.draws])
            from_dense, residuals = from_dense[:, :-1], from_dense[:, -1]
            if len(part.units) == len(part.member):  # single rows, for which H is a number
                free = 1 - np.einsum("skn,skn->sn", from_effects, from_effects)
                free -= np.einsum("skn,skn->sn", from_dense, from_dense)
                free[free < LEAST_PIVOT] = np.nan
                found = 0.5 * (np.log(free) - residuals**2 / free).T
            else:
                factor = np.hstack([from_effects, from_dense]).mT.copy()
                found = _unit_densities(factor, residuals.copy(), part.starts)
            result[part.units, solution.draws] = found
    log_scale, sizes = np.log(np.sqrt(2 * np.pi) * sigma), np.bincount(unit[unit >= 0])
    for densities, size in zip(result, sizes, strict=True):
        densities -= size * log_scale
    return result


def _hat_factors(part: Part, solution: Solution, sigma: np.ndarray) -> tuple[np.ndarray, ...]:
    """H is the sum of these two's cross-products. They are indexed (draw, column, row).

    One is for the main effects, and the other for the dense coefficients. That one has e / sigma
    as a further, last column.
    """
    q, rows = part.blocks.shape[1], len(part.member)
    moments = solution.moments[:, part.touched].mT / sigma[:, None, None]
    moments = moments[:, moments.any(axis=(0, 2))]  # with nested factors, nearly all are 0
    if q == 0:  # the common columns are uncorrelated, so the moments are close to diagonal
        product = sparse.csr_array(moments.reshape(-1, len(part.touched))) @ part.columns
        return np.empty((len(sigma), 0, rows)), product.reshape(len(sigma), -1, rows)
    gain, spread = solution.effect_factors(part.blocks)
    from_effects = np.einsum("an,aksn->skn", part.columns[:q], spread.take(part.member, axis=3))
    weights = np.einsum("skn,rksn->srn", from_effects, gain.take(part.member, axis=3))
    own_line = np.einsum("srn,crn->scn", weights, part.blocks[q:].take(part.member, axis=2))
    return from_effects, moments @ (part.columns[q:] - own_line)


def _compressed(columns: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Replace a long unit by a triangle with its cross-product. Also says which rows are kept."""
    width, kept = columns.shape[1], np.ones(len(unit), dtype=bool)
    _, starts, sizes = np.unique(unit, return_index=True, return_counts=True)
    for start, size in zip(starts[sizes > width], sizes[sizes > width], strict=True):
        columns[start : start + width] = np.linalg.qr(columns[start : start + size], mode="r")
        kept[start + width : start + size] = False
    return columns[kept].T.copy(), kept


@compiled
def _unit_densities(factor: np.ndarray, residuals: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each unit's log density less the noise's constant, where ``H = factor @ factor.mT``."""
    draws, _, columns = factor.shape
    result = np.empty((len(starts) - 1, draws))
    for unit in range(len(starts) - 1):
        start, rows = starts[unit], starts[unit + 1] - starts[unit]
        cross, unused = np.empty((rows + 1, rows + 1)), np.zeros((rows + 1, rows + 1))
        for draw in range(draws):
            for a in range(rows):
                for b in range(a, rows):
                    hat = 0.0
                    for k in range(columns):
                        hat += factor[draw, start + a, k] * factor[draw, start + b, k]
                    cross[a, b] = (a == b) - hat
                cross[a, rows] = residuals[draw, start + a]
            cross[rows, rows] = 0
            log_det = eliminate(cross, unused)
            for a in range(rows):
                if cross[a, a] < LEAST_PIVOT:
                    log_det = np.nan
            result[unit, draw] = 0.5 * (log_det + cross[rows, rows])
    return result
