"""The variance parameters theta = (sigma_y, Sigma): their coordinates and their prior.

Sigma is block-diagonal, with one block for each group term. NUTS moves in unbounded coordinates:
log sigma_y, the log sds of the varying coefficients, and their partial correlations through tanh
(Lewandowski, Kurowicka and Joe, 2009).
"""

from dataclasses import astuple
from itertools import combinations
from typing import NamedTuple

import numpy as np

from chapter17.engine.compiling import compiled
from chapter17.modelling.priors import Priors
from chapter17.modelling.sd_priors import BASES

FAR = 2  # sds between a predictor's mean and its origin
GAMMA, LOG_NORMAL = BASES.index("gamma"), BASES.index("lognorm")


class PriorArrays(NamedTuple):
    """The prior of theta, as the compiled functions take it."""

    to_prior: np.ndarray  # turns the sampler's varying coefficients into those the prior is on
    pairs: np.ndarray  # a row for each partial correlation: its column and its row in Sigma
    lkj_shapes: np.ndarray  # under LKJ each of those is 2 Beta(b, b) - 1; these are the b
    sds: np.ndarray  # sigma_y's and each sd's base, shape, log scale and power; NaN under Decov
    blocks: np.ndarray  # a row each: its start, its size and the four numbers of Decov, or NaN


def prior_arrays(priors: Priors, to_prior: np.ndarray) -> PriorArrays:
    """Lay out the prior of theta."""
    pairs, shapes, blocks = [], [], []
    sds = np.full((1 + len(to_prior), 4), np.nan)
    sds[0] = priors.sigma.numbers
    for block in priors.blocks:
        start, size = block.columns.start, len(block.columns)
        for column, row in combinations(range(size), 2):
            pairs.append((start + column, start + row))
            shapes.append(block.regularization + (size - 2 - column) / 2)
        for k, prior in enumerate(block.sds, start):
            sds[1 + k] = prior.numbers
        blocks.append((start, size, *(astuple(block.decov) if block.decov else (1, *[np.nan] * 3))))
    return PriorArrays(
        to_prior,
        np.array(pairs, dtype=np.int64).reshape(-1, 2),
        np.array(shapes, dtype=float),
        sds,
        np.array(blocks, dtype=float).reshape(-1, 6),
    )


def sampler_to_prior(varying: np.ndarray, priors: Priors) -> np.ndarray:
    """The matrix that turns the sampler's varying coefficients into those that the prior is on.

    Far from a predictor's origin, the data fix the spread between groups but cannot say whether
    intercepts or slopes cause it, so the posterior of their sds is L-shaped. Sampling the level at
    the mean of the predictors, in place of that slope, straightens it.
    """
    to_sampler = np.eye(varying.shape[1])
    columns = varying @ priors.basis
    mean, sd = columns.mean(0), columns.std(0)
    distance = np.abs(mean) / np.where(sd > 0, sd, np.inf)
    for block in priors.blocks:
        own = block.columns
        has_intercept = sd[own[0]] < 1e-12 * abs(mean[own[0]])
        farthest = max(own[1:], key=lambda k: distance[k], default=None)
        if has_intercept and farthest is not None and distance[farthest] > FAR:
            to_sampler[farthest, own] = mean[own]
    return np.linalg.inv(to_sampler)


@compiled
def cholesky_factor(point: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The Cholesky factor of Sigma at a point.

    Row i has length sd_i, and its entries follow from the partial correlations. The diagonal entry
    holds the length that the entries before it have left. NumPy can run this on a last axis of
    many points.
    """
    size = len(point) - 1 - len(pairs)
    cholesky = np.zeros((size, size, *point.shape[1:]))
    for i in range(size):
        cholesky[i, i] = np.exp(point[1 + i])
    for k in range(len(pairs)):
        column, row = pairs[k]
        cholesky[row, column] = cholesky[row, row] * np.tanh(point[1 + size + k])
        cholesky[row, row] /= np.cosh(point[1 + size + k])
    return cholesky


@compiled
def add_through_cholesky(
    gradient: np.ndarray,
    by_cholesky: np.ndarray,
    point: np.ndarray,
    cholesky: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Add a gradient by `cholesky_factor`'s entries to a gradient by the point's coordinates."""
    size = len(cholesky)
    for row in range(size):
        for column in range(row + 1):
            gradient[1 + row] += by_cholesky[row, column] * cholesky[row, column]
    for k in range(len(pairs)):
        column, row = pairs[k]
        z = point[1 + size + k]
        squared_length, through_later = 0.0, 0.0
        for later in range(column + 1, row + 1):
            squared_length += cholesky[row, later] ** 2
            through_later += by_cholesky[row, later] * cholesky[row, later]
        through_own = by_cholesky[row, column] * np.sqrt(squared_length) / np.cosh(z)
        gradient[1 + size + k] += through_own - np.tanh(z) * through_later


@compiled
def log_sd_density(log_sd: float, prior: np.ndarray) -> tuple[float, float]:
    """The log density of a log sd, up to a constant, and its derivative. See `SdPrior`."""
    base, shape, log_scale, power = prior
    x = power * (log_sd - log_scale)
    if base == GAMMA:
        return shape * x - np.exp(x), power * (shape - np.exp(x))
    if base == LOG_NORMAL:
        return -0.5 * x**2, -power * x
    tail = shape + 0.5  # of the beta prime distribution
    return 0.5 * x - tail * np.log1p(np.exp(x)), power * (0.5 - tail / (1 + np.exp(-x)))


@compiled
def log_prior(
    point: np.ndarray,
    cholesky: np.ndarray,
    prior: PriorArrays,
    gradient: np.ndarray,
    by_cholesky: np.ndarray,
) -> float:
    """The prior density at a point, up to a constant. Its gradient is added to the last two."""
    size = len(cholesky)
    loadings, variances = np.zeros((size, size)), np.zeros(size)  # of the prior's coefficients
    for i in range(size):
        for j in range(size):
            for k in range(j, size):
                loadings[i, j] += prior.to_prior[i, k] * cholesky[k, j]
            variances[i] += loadings[i, j] ** 2
    by_log_sd = np.zeros(size)

    total, slope = log_sd_density(point[0], prior.sds[0])
    gradient[0] += slope
    for number in range(len(prior.blocks)):
        first, q, regularization, concentration, shape, scale = prior.blocks[number]
        start, stop, trace = int(first), int(first + q), 0.0
        for i in range(start, stop):
            trace += variances[i]
            # From the sampler's coefficients to the prior's: Sigma's volume goes with each
            # sd^(q + 1), and the determinant of its correlation matrix with each sd^-2.
            exponent = q - 1 + 2 * regularization
            total += exponent * (point[1 + i] - 0.5 * np.log(variances[i]))
            gradient[1 + i] += exponent
            by_log_sd[i] -= exponent
        if np.isnan(scale):
            for i in range(start, stop):
                value, slope = log_sd_density(0.5 * np.log(variances[i]), prior.sds[1 + i])
                total += value
                by_log_sd[i] += slope
        else:  # Decov, as a density of the log sds
            tau = np.sqrt(trace / q) / scale / np.exp(point[0])
            total += shape * np.log(tau) - tau
            gradient[0] -= shape - tau
            for i in range(start, stop):
                share = variances[i] / trace
                total += concentration * np.log(share)
                by_log_sd[i] += (shape - tau) * share + 2 * concentration * (1 - q * share)
    for k in range(len(prior.pairs)):
        z = point[1 + size + k]
        total -= 2 * prior.lkj_shapes[k] * np.log(np.cosh(z))
        gradient[1 + size + k] -= 2 * prior.lkj_shapes[k] * np.tanh(z)

    for i in range(size):
        for k in range(size):
            for j in range(k + 1):
                by_loading = by_log_sd[i] * loadings[i, j] / variances[i]
                by_cholesky[k, j] += by_loading * prior.to_prior[i, k]
    return total


def at_points(points: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """sigma_y and the Cholesky factor of Sigma at each of many points."""
    cholesky = cholesky_factor.py_func(points.T, pairs)
    return np.exp(points[:, 0]), np.moveaxis(cholesky, -1, 0).copy()


def to_points(sigma: np.ndarray, cholesky: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Undo `at_points`."""
    partials = [
        np.arcsinh(cholesky[:, row, k] / np.linalg.norm(cholesky[:, row, k + 1 :], axis=1))
        for k, row in pairs
    ]
    return np.column_stack([np.log(sigma), np.log(np.linalg.norm(cholesky, axis=2)), *partials])


def draw_from_prior(
    priors: Priors, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Independent draws of sigma_y and of Sigma's loadings, on the user's scale."""
    arrays = prior_arrays(priors, np.eye(len(priors.basis)))
    sigma = priors.sigma.draw(draws, rng)
    sds = [block.draw_sds(sigma, rng) for block in priors.blocks]
    shapes = arrays.lkj_shapes
    partials = 2 * rng.beta(shapes, shapes, size=(draws, len(shapes))) - 1
    with np.errstate(divide="ignore"):  # a small regularization can give a correlation of 1
        points = np.column_stack([np.log(np.column_stack([sigma, *sds])), np.arctanh(partials)])
    return sigma, priors.basis @ at_points(points, arrays.pairs)[1]
