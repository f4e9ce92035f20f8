"""The likelihood of the variance parameters, with every coefficient integrated out.

docs/method.md derives what is computed here, and maps its symbols to these names. NUTS comes here
some 25,000 times a fit, so these functions are plain loops that Numba compiles.
"""

from typing import NamedTuple

import numpy as np

from chapter17.engine.compiling import compiled, inlined


class Reduced(NamedTuple):
    """The data, reduced to what the likelihood needs. `regression.Regression` makes it.

    The *main* factor is the one with the most coefficients. The m *dense* columns are the other
    factors' effects, the common coefficients and last the response. A *batch* is some main groups
    that touch the same few dense columns. Its blocks ``[R_j B_j]`` are indexed (column, row,
    group): with the groups innermost, the CPU works on several at once.
    """

    within: np.ndarray  # (m, m): the cross-product of what the main groups' own lines leave over
    prior_mean: np.ndarray  # (m - 1): the dense coefficients' prior is N(prior_mean, I)
    blocks: np.ndarray  # every batch's, end to end
    touched: np.ndarray  # every batch's dense columns, end to end
    batches: np.ndarray  # a row each: its start in blocks and in touched, its width, its groups
    factors: np.ndarray  # a row each, the main one first: its start in Sigma, its q, its groups
    rows: int


@compiled
def batch(data: Reduced, blocks: np.ndarray, number: int) -> tuple[np.ndarray, np.ndarray]:
    """One batch's part of ``blocks``, and the dense columns that it touches."""
    start, first, width, groups = data.batches[number]
    q = data.factors[0, 1]
    own = blocks[start : start + (q + width) * q * groups]
    return own.reshape(q + width, q, groups), data.touched[first : first + width]


@compiled
def whiten(blocks: np.ndarray, relative_factor: np.ndarray) -> float:
    """Give each block the covariance ``sigma^2 I``, in place; return the log determinant removed.

    Each column t of ``R T`` adds ``t t'`` to the covariance, and multiplying by
    ``I - t t' / (s (s + 1))``, with ``s^2 = 1 + t't``, takes it out again.
    """
    columns, q, groups = blocks.shape
    t, shrink, along = np.empty((q, groups)), np.empty(groups), np.empty(groups)
    log_det, det = 0.0, 1.0
    for k in range(q):
        t.fill(0.0)
        shrink.fill(1.0)
        for row in range(q):
            for column in range(q):
                weight = relative_factor[column, k]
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
    and leaves as ``[[K, 0], [-mean, 1]]``, where the coefficients have covariance ``K'K``.
    """
    m = len(cross)
    log_det = 0.0
    for k in range(m - 1):
        log_det += np.log(cross[k, k])
        for row in range(k + 1, m):
            if cross[k, row] != 0:  # with nested factors, or none, nearly all are 0
                share = cross[k, row] / cross[k, k]
                # Unsigned, or Numba would test each index for being negative, one at a time.
                for column in range(np.uint64(row), np.uint64(m)):
                    cross[row, column] -= share * cross[k, column]
                for column in range(k + 1):
                    solver[row, column] -= share * solver[k, column]
        scale = 1 / np.sqrt(cross[k, k])
        for column in range(k + 1):
            solver[k, column] *= scale
    return log_det


@compiled
def scale_other_factors(
    matrix: np.ndarray, cholesky: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    """``Lambda @ matrix.T``. Lambda repeats each other factor's block of ``cholesky`` by group."""
    source = matrix.T.copy()
    result, place = source.copy(), 0
    for number in range(1, len(factors)):
        first, q, groups = factors[number]
        for _ in range(groups):
            for a in range(q):
                result[place + a].fill(0.0)
                for b in range(q):
                    weight = cholesky[first + a, first + b]
                    for column in range(len(matrix)):
                        result[place + a, column] += weight * source[place + b, column]
            place += q
    return result


@compiled
def condition(
    sigma: float, cholesky: np.ndarray, data: Reduced
) -> tuple[float, float, np.ndarray, np.ndarray]:
    """Solve the model at sigma_y and ``Sigma = cholesky @ cholesky.T``.

    Returns the log likelihood, the residual sum of squares, the whitened blocks and the solver.
    """
    m, (first, q, _) = len(data.within), data.factors[0]
    relative_factor = np.empty((q, q))
    for a in range(q):
        for b in range(q):
            relative_factor[a, b] = cholesky[first + a, first + b] / sigma
    white, cross, log_det = data.blocks.copy(), data.within.copy(), 0.0
    for number in range(len(data.batches)):
        blocks, touched = batch(data, white, number)
        log_det += whiten(blocks, relative_factor)
        between = blocks[q:].reshape(len(touched), q * blocks.shape[2])
        product = np.dot(between, between.T)
        for a in range(len(touched)):
            for b in range(len(touched)):
                cross[touched[a], touched[b]] += product[a, b]
    if len(data.factors) > 1:
        transposed = cholesky.T.copy()
        cross = scale_other_factors(cross, transposed, data.factors)
        cross = scale_other_factors(cross, transposed, data.factors)

    solver, precision = np.zeros((m, m)), 1 / sigma**2
    for row in range(m):
        solver[row, row] = 1
        for column in range(m):
            cross[row, column] *= precision
    for k in range(m - 1):
        cross[k, k] += 1
        cross[k, m - 1] += data.prior_mean[k]
        cross[m - 1, m - 1] += data.prior_mean[k] ** 2
    log_det += eliminate(cross, solver) + data.rows * np.log(2 * np.pi * sigma**2)
    squares = cross[m - 1, m - 1]
    return -0.5 * (log_det + squares), squares, white, solver


@inlined
def log_likelihood(
    sigma: float, cholesky: np.ndarray, data: Reduced
) -> tuple[float, float, np.ndarray]:
    """log p(y | theta), and its gradients by log sigma_y and by ``cholesky``'s lower triangle.

    The gradient is the expected gradient given the coefficients (Fisher's identity), and the
    solver holds the moments for that.
    """
    value, squares, white, solver = condition(sigma, cholesky, data)
    gradient = np.zeros(cholesky.shape)
    if len(cholesky):
        _add_main_gradient(gradient, sigma, cholesky, data, white, solver)
    place = _add_other_gradients(gradient, cholesky, data.factors, solver)

    # Widening every distribution at once changes the value by the sum of squares less the rows.
    # The part of sigma_y is what the other distributions leave of that.
    m = len(solver)
    by_log_sigma = squares - data.rows
    for k in range(place, m - 1):
        by_log_sigma -= (solver[m - 1, k] + data.prior_mean[k]) ** 2 - 1
        for row in range(k, m - 1):
            by_log_sigma -= solver[row, k] ** 2
    for a in range(len(cholesky)):
        for b in range(a + 1):
            by_log_sigma -= gradient[a, b] * cholesky[a, b]
    return value, by_log_sigma, gradient


@compiled
def _add_main_gradient(
    gradient: np.ndarray,
    sigma: float,
    cholesky: np.ndarray,
    data: Reduced,
    white: np.ndarray,
    solver: np.ndarray,
) -> None:
    """The scatter of the groups' scores, less what the model expects of it, times L."""
    m, (first, q, _) = len(solver), data.factors[0]
    moments = scale_other_factors(solver, cholesky, data.factors)
    for number in range(len(data.batches)):
        blocks, touched = batch(data, white, number)
        width, groups = len(touched), blocks.shape[2]
        own = np.empty((width, m))
        for a in range(width):
            for moment in range(m):
                own[a, moment] = moments[touched[a], moment] * (1 / sigma)
        scores = np.zeros((width, q, groups))  # of each dense column, in each group
        for column in range(width):
            for k in range(q):
                for row in range(q):
                    for j in range(groups):
                        scores[column, k, j] += blocks[k, row, j] * blocks[q + column, row, j]
        weighted = np.dot(np.dot(own, own.T), scores.reshape(width, q * groups))
        each = np.empty(groups)  # adding up once, at the end, lets the CPU take several groups
        for a in range(q):
            for k in range(q):
                each.fill(0.0)
                for column in range(width):
                    for j in range(groups):
                        each[j] += scores[column, a, j] * weighted[column, k * groups + j]
                for row in range(q):
                    for j in range(groups):
                        each[j] -= blocks[a, row, j] * blocks[k, row, j]
                excess = 0.0
                for j in range(groups):
                    excess += each[j]
                excess /= sigma**2
                for b in range(a + 1):
                    gradient[first + a, first + b] += excess * cholesky[first + k, first + b]


@compiled
def _add_other_gradients(
    gradient: np.ndarray, cholesky: np.ndarray, factors: np.ndarray, solver: np.ndarray
) -> int:
    """Solve ``L' gradient = sum(E[u u'] - I)`` over a factor's groups. Returns the columns used."""
    place = 0
    for number in range(1, len(factors)):
        first, q, groups = factors[number]
        for b in range(q):
            for a in range(q - 1, b - 1, -1):
                excess = -1.0 * groups if a == b else 0.0
                for moment in range(len(solver)):
                    for start in range(place, place + q * groups, q):
                        excess += solver[moment, start + a] * solver[moment, start + b]
                for k in range(a + 1, q):
                    excess -= cholesky[first + k, first + a] * gradient[first + k, first + b]
                gradient[first + a, first + b] = excess / cholesky[first + a, first + a]
        place += q * groups
    return place


@compiled
def solve_each(
    sigma: np.ndarray, cholesky: np.ndarray, data: Reduced
) -> tuple[np.ndarray, np.ndarray]:
    """For each draw of theta, the log likelihood and the dense coefficients' moments.

    With z ~ N(0, I), ``moments @ [z, 1]`` is a draw of ``[-coefficients, 1]``.
    """
    m = len(data.within)
    values, moments = np.empty(len(sigma)), np.empty((len(sigma), m, m))
    for draw in range(len(sigma)):
        values[draw], _, _, solver = condition(sigma[draw], cholesky[draw], data)
        scaled = scale_other_factors(solver, cholesky[draw], data.factors)
        for a in range(m):
            for b in range(m):
                moments[draw, a, b] = scaled[a, b]
    return values, moments
