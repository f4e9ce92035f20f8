"""The likelihood of the variance parameters, with every coefficient integrated out.

Write ``W = [X y]`` for the common columns beside the response, and ``Sigma = sigma^2 T T'``, where
``T`` is the *relative root*. Group j's rows enter in two parts (see `regression.Regression`):

* a q-row *block* ``[R_j B_j]``: what the group's own line can explain. ``B_j`` has covariance
  ``sigma^2 (I + R_j T T' R_j')``.
* what that line leaves over. It has variance ``sigma^2``, so one cross-product, ``within``, sums
  it up for all groups.

Whitening the blocks leaves an ordinary Bayesian regression for the common coefficients. NUTS comes
here some 100,000 times a fit, so these functions are plain loops that Numba compiles. Blocks are
indexed (column, row, group): with the groups innermost, the CPU works on several at once.
"""

import numpy as np
from numba import njit

compiled = njit(cache=True, error_model="numpy")


@compiled
def whiten(blocks: np.ndarray, root: np.ndarray) -> float:
    """Give each block the covariance ``sigma^2 I``, in place; return the log determinant removed.

    Each column of ``root`` adds ``t t'`` to the covariance, and ``I - t t' / (s (s + 1))`` with
    ``s^2 = 1 + t't`` takes it out again.
    """
    columns, q, groups = blocks.shape
    t, shrink, along = np.empty((q, groups)), np.empty(groups), np.empty(groups)
    log_det, det = 0.0, 1.0
    for k in range(q):
        t.fill(0.0)
        shrink.fill(1.0)
        for row in range(q):
            for column in range(q):
                weight = root[column, k]
                for j in range(groups):
                    t[row, j] += blocks[column, row, j] * weight
            for j in range(groups):
                shrink[j] += t[row, j] ** 2
        for j in range(groups):
            det *= shrink[j]
            if det > 1e100:  # multiplying is far cheaper than a logarithm for each group
                log_det, det = log_det + np.log(det), 1.0
        for j in range(groups):
            shrink[j] = 1 / (shrink[j] + np.sqrt(shrink[j]))
        for column in range(columns):
            along.fill(0.0)
            for row in range(q):
                for j in range(groups):
                    along[j] += t[row, j] * blocks[column, row, j]
            for row in range(q):
                for j in range(groups):
                    blocks[column, row, j] -= shrink[j] * along[j] * t[row, j]
    return log_det + np.log(det)


@compiled
def eliminate(cross: np.ndarray, solver: np.ndarray) -> float:
    """Cholesky elimination of the cross-product of ``[X y]``; return log det of its X part.

    Afterwards ``cross[-1, -1]`` is the residual sum of squares. ``solver`` enters as the identity
    and leaves as ``[[H, 0], [-mean, 1]]``, where the coefficients have covariance ``H'H``.
    """
    m = len(cross)
    log_det = 0.0
    for k in range(m - 1):
        log_det += np.log(cross[k, k])
        for row in range(k + 1, m):
            if cross[k, row] != 0:  # a model with no group term has zeros almost everywhere
                share = cross[k, row] / cross[k, k]
                for column in range(row, m):
                    cross[row, column] -= share * cross[k, column]
                for column in range(k + 1):
                    solver[row, column] -= share * solver[k, column]
        scale = 1 / np.sqrt(cross[k, k])
        for column in range(k + 1):
            solver[k, column] *= scale
    return log_det


@compiled
def condition(
    sigma: float, root: np.ndarray, blocks: np.ndarray, within: np.ndarray, prior_mean: np.ndarray
) -> tuple[float, float, np.ndarray, np.ndarray]:
    """Solve the model at fixed variance parameters. The coefficients' prior is N(prior_mean, I).

    Returns the log determinant, the residual sum of squares, the whitened blocks and the solver.
    """
    q, m = len(root), len(within)
    white = blocks.copy()
    log_det = whiten(white, root)
    between = white[q : q + m].reshape(m, q * white.shape[2])
    cross, solver, precision = np.dot(between, between.T), np.zeros((m, m)), 1 / sigma**2
    for row in range(m):
        solver[row, row] = 1
        for column in range(m):
            cross[row, column] = (cross[row, column] + within[row, column]) * precision
    for k in range(m - 1):
        cross[k, k] += 1
        cross[k, m - 1] += prior_mean[k]
        cross[m - 1, m - 1] += prior_mean[k] ** 2
    log_det += eliminate(cross, solver)
    return log_det, cross[m - 1, m - 1], white, solver


@compiled
def log_likelihood(
    theta: np.ndarray,
    blocks: np.ndarray,
    within: np.ndarray,
    prior_mean: np.ndarray,
    count: np.ndarray,
) -> np.ndarray:
    """log p(y | theta), then its gradient, for ``theta = [sigma, *root.ravel()]``.

    The gradient is the expected gradient given the coefficients (Fisher's identity), and the
    solver holds the moments for that.
    """
    sigma, m, rows = theta[0], len(within), count.item()
    _, q, groups = blocks.shape
    root = theta[1:].copy().reshape(q, q)
    log_det, squares, white, solver = condition(sigma, root, blocks, within, prior_mean)
    result = np.zeros(2 + q * q)
    result[0] = -0.5 * (log_det + squares + rows * np.log(2 * np.pi * sigma**2))

    # Expected sum of squares of the data: that of data and prior together, less the prior's.
    squares += m - 1
    for k in range(m - 1):
        squares -= (solver[m - 1, k] + prior_mean[k]) ** 2
        for column in range(k + 1):
            squares -= solver[k, column] ** 2
    result[1] = (squares - rows) / sigma

    residuals = np.dot(solver, white[q:].reshape(m, q * groups)).reshape(m, q, groups)
    scores = np.zeros((q, m, groups))
    for k in range(q):
        for moment in range(m):
            for row in range(q):
                for j in range(groups):
                    scores[k, moment, j] += white[k, row, j] * residuals[moment, row, j]
    score, design = scores.reshape(q, m * groups), white[:q].reshape(q, q * groups)
    seen, expected = np.dot(score, score.T), np.dot(design, design.T)
    for row in range(q):
        for k in range(q):
            surprise = seen[row, k] / sigma**2 - expected[row, k]
            for column in range(q):
                result[2 + row * q + column] += surprise * root[k, column]
    return result


@compiled
def surprise(units: np.ndarray) -> np.ndarray:
    """How badly the rest of the data predict each unit: -2 log density, less the noise's constant.

    A unit is a few whitened rows ``[H e]`` with the solver applied, so ``e`` are its residuals.
    Without the unit they would be ``(I - H H')^-1 e``, with covariance ``(I - H H')^-1``.
    """
    count, rows, m = units.shape
    result = np.empty(count)
    cross, unused = np.empty((rows + 1, rows + 1)), np.zeros((rows + 1, rows + 1))
    for unit in range(count):
        for a in range(rows):
            for b in range(a, rows):
                total = 1.0 if a == b else 0.0
                for k in range(m - 1):
                    total -= units[unit, a, k] * units[unit, b, k]
                cross[a, b] = total
            cross[a, rows] = units[unit, a, m - 1]
        cross[rows, rows] = 0
        log_det = eliminate(cross, unused)
        result[unit] = -log_det - cross[rows, rows]
    return result
