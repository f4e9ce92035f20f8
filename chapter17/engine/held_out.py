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
            from_effects, left, weighted, residuals = _hat(part, solution, sigma[solution.draws])
            if len(part.units) == len(part.member):  # single rows, for which H is a number
                free = 1 - (from_effects**2).sum(1) - np.einsum("scn,scn->sn", weighted, left)
                free[free < LEAST_PIVOT] = np.nan
                found = 0.5 * (np.log(free) - residuals[:, 0] ** 2 / free).T
            else:
                found = _unit_densities(from_effects, left, weighted, residuals, part.starts)
            result[part.units, solution.draws] = found
    log_scale, sizes = np.log(np.sqrt(2 * np.pi) * sigma), np.bincount(unit[unit >= 0])
    for densities, size in zip(result, sizes, strict=True):
        densities -= size * log_scale
    return result


def _hat(part: Part, solution: Solution, sigma: np.ndarray) -> tuple[np.ndarray, ...]:
    """A, B and C with ``H = A'A + B'C``, and e / sigma. All are indexed (draw, column, row)."""
    q = part.blocks.shape[1]
    moments = solution.moments[:, part.touched] / sigma[:, None, None]
    root, mean = moments[..., :-1], moments[..., -1:]
    if q == 0:  # the common columns are uncorrelated, so the root is close to diagonal
        stacked = sparse.csr_array(root.mT.reshape(-1, len(part.touched)))
        product = (stacked @ part.columns).reshape(len(sigma), -1, len(part.member))
        return product[:, :0].copy(), product, product, mean.mT @ part.columns
    gain, spread = solution.effect_factors(part.blocks)
    from_effects = np.einsum("an,aksn->skn", part.columns[:q], spread.take(part.member, axis=3))
    weights = np.einsum("skn,rksn->srn", from_effects, gain.take(part.member, axis=3))
    own_line = np.einsum("srn,crn->scn", weights, part.blocks[q:].take(part.member, axis=2))
    left = part.columns[q:] - own_line
    return from_effects, left, root @ root.mT @ left, mean.mT @ left


def _compressed(columns: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Replace a long unit by a triangle with its cross-product. Also says which rows are kept."""
    width, kept = columns.shape[1], np.ones(len(unit), dtype=bool)
    _, starts, sizes = np.unique(unit, return_index=True, return_counts=True)
    for start, size in zip(starts[sizes > width], sizes[sizes > width], strict=True):
        columns[start : start + width] = np.linalg.qr(columns[start : start + size], mode="r")
        kept[start + width : start + size] = False
    return columns[kept].T.copy(), kept


@compiled
def _unit_densities(
    from_effects: np.ndarray,
    left: np.ndarray,
    weighted: np.ndarray,
    residuals: np.ndarray,
    starts: np.ndarray,
) -> np.ndarray:
    """Each unit's log density less the noise's constant. The arrays are (draw, column, row)."""
    result = np.empty((len(starts) - 1, len(left)))
    for unit in range(len(starts) - 1):
        start, rows = starts[unit], starts[unit + 1] - starts[unit]
        cross, unused = np.empty((rows + 1, rows + 1)), np.zeros((rows + 1, rows + 1))
        for draw in range(len(left)):
            for a in range(rows):
                for b in range(a, rows):
                    hat = 0.0
                    for k in range(from_effects.shape[1]):
                        hat += from_effects[draw, k, start + a] * from_effects[draw, k, start + b]
                    for k in range(left.shape[1]):
                        hat += weighted[draw, k, start + a] * left[draw, k, start + b]
                    cross[a, b] = (a == b) - hat
                cross[a, rows] = residuals[draw, 0, start + a]
            cross[rows, rows] = 0
            log_det = eliminate(cross, unused)
            for a in range(rows):
                if cross[a, a] < LEAST_PIVOT:
                    log_det = np.nan
            result[unit, draw] = 0.5 * (log_det + cross[rows, rows])
    return result
