"""The variance parameters theta = (sigma_y, Sigma): their coordinates and their prior.

NUTS moves in unbounded coordinates: log sigma_y, then the log sds and the partial correlations
(through tanh) of the varying coefficients in a `frame` that suits the data.
"""

from collections.abc import Sequence
from dataclasses import astuple
from itertools import combinations
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from chapter17.modelling.priors import Decov, Priors

# The number of varying coefficients, and the family and argument names of each sd's prior. Priors
# of one form share a compiled model. With Decov, sigma_y's prior is the only one.
Form = tuple[int, tuple[tuple[str, tuple[str, ...]], ...]]
FAR = 2  # sds between a predictor's mean and its origin


def form_and_values(priors: Priors) -> tuple[Form, np.ndarray]:
    """Split the prior of theta into what must be compiled and what is only data."""
    sds = [priors.sigma, *priors.sds]
    values = [value for prior in sds for value in prior.args.values()]
    form = len(priors.basis), tuple((prior.family, tuple(prior.args)) for prior in sds)
    return form, np.array([*astuple(priors.decov or Decov()), *values], dtype=float)


def dimension(q: int) -> int:
    """How many numbers theta has."""
    return 1 + q * (q + 1) // 2


def frame(varying: np.ndarray) -> np.ndarray:
    """The matrix that turns the sampler's varying coefficients into those that the prior is on.

    Far from a predictor's origin, the data fix the spread between groups but cannot say whether
    intercepts or slopes cause it, so the posterior of their sds is L-shaped. Sampling the level at
    the mean of the predictors, in place of that slope, straightens it.
    """
    to_sampler = np.eye(varying.shape[1])
    mean, sd = varying.mean(0), varying.std(0)
    if len(sd) > 1 and sd[0] == 0:
        distance = np.abs(mean[1:]) / np.where(sd[1:] > 0, sd[1:], np.inf)
        if distance.max() > FAR:
            to_sampler[1 + distance.argmax()] = mean
    return np.linalg.inv(to_sampler)


def relative_root(point: Sequence, q: int, xp: Any) -> list[list]:
    """The Cholesky factor of Sigma / sigma_y^2 at a point, as a list of rows.

    ``xp`` is PyTensor while sampling and NumPy for the draws afterwards.
    """
    ratios = [xp.exp(log_sd - point[0]) for log_sd in point[1 : q + 1]]
    rows = _correlation_root(point[q + 1 :], q, xp)
    return [
        [ratio * entry for entry in row] + [0 * ratio] * (q - len(row))
        for ratio, row in zip(ratios, rows, strict=True)
    ]


def _correlation_root(unbounded: Sequence, q: int, xp: Any) -> list[list]:
    """Cholesky factor of the correlation matrix: each row spends a length of 1 from the left."""
    rows: list[list] = [[] for _ in range(q)]
    left: list = [1.0] * q
    for (_, row), z in zip(combinations(range(q), 2), unbounded, strict=True):
        rows[row].append(left[row] * xp.tanh(z))
        left[row] = left[row] / xp.cosh(z)
    return [[*row, rest] for row, rest in zip(rows, left, strict=True)]


def _lkj_shapes(q: int, regularization: Any) -> list:
    """Under LKJ, each partial correlation is 2 Beta(b, b) - 1. These are the b."""
    return [regularization + (q - 2 - column) / 2 for column, _ in combinations(range(q), 2)]


def log_prior(form: Form, values: Any, frame: Any, point: Sequence, root: list[list]) -> Any:
    """The prior density at a point, up to a constant."""
    q, families = form
    regularization, concentration, shape, scale = (values[k] for k in range(4))
    # The prior's own sds, over sigma_y.
    variances = [
        sum(sum(frame[i, k] * root[k][j] for k in range(j, q)) ** 2 for j in range(q))
        for i in range(q)
    ]
    log_ratios = [0.5 * pt.log(variance) for variance in variances]

    total, position = 0.0, 4
    for (family, keys), log_ratio in zip(families, [0.0, *log_ratios], strict=False):
        args = {key: values[k] for k, key in enumerate(keys, position)}
        log_sd = point[0] + log_ratio
        total += pm.logp(getattr(pm, family).dist(**args), pt.exp(log_sd)) + log_sd
        position += len(keys)
    if len(families) <= q:  # Decov, as a density of the log sds
        log_trace = pt.log(sum(variances))
        log_tau = 0.5 * (log_trace - np.log(q)) - pt.log(scale)
        total += shape * log_tau - pt.exp(log_tau)
        total += concentration * sum(2 * log_ratio - log_trace for log_ratio in log_ratios)

    # LKJ in the sampler's frame, then the change to the prior's: Sigma's volume goes with each
    # sd^(q + 1), and the determinant of its correlation matrix with each sd^-2.
    for b, z in zip(_lkj_shapes(q, regularization), point[q + 1 :], strict=True):
        total -= 2 * b * pt.log(pt.cosh(z))
    change = sum(point[1 + k] - point[0] - log_ratios[k] for k in range(q))
    return total + (q - 1 + 2 * regularization) * change


def draw_from_prior(
    priors: Priors, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Independent draws of sigma_y and of the relative root."""
    q, decov = len(priors.basis), priors.decov or Decov()
    scales = [getattr(pm, p.family).dist(**p.args, size=draws) for p in [priors.sigma, *priors.sds]]
    with pytensor.config.change_flags(cxx=""):
        sigma, *sds = pm.draw(scales, random_seed=rng, mode="FAST_COMPILE")
    if priors.decov:
        trace = q * (rng.gamma(decov.shape, size=draws) * decov.scale * sigma) ** 2
        sds = np.sqrt(trace * rng.dirichlet([decov.concentration] * q, size=draws).T)
    partials = [2 * rng.beta(b, b, size=draws) - 1 for b in _lkj_shapes(q, decov.regularization)]
    root = np.zeros((draws, q, q))
    with np.errstate(divide="ignore"):  # a small regularization can give a correlation of 1
        correlation = _correlation_root([np.arctanh(r) for r in partials], q, np)
    for i, row in enumerate(correlation):
        for j, entry in enumerate(row):
            root[:, i, j] = sds[i] * entry / sigma
    return sigma, root
