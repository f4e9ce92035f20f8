"""The exact posterior of a small model, on a grid wide enough to hold every mode.

Unlike `exact`, it assumes nothing about where the mass lies, and takes any group terms. It factors
the dense covariance matrix of all the rows at every node.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import ndimage, special

from .agreement import BATCHES

DEPTH = 16  # nodes this many nats below the best one are not refined


@dataclass
class Model:
    """y ~ N(x beta + group effects, sigma_y), beta ~ N(mean, sd), each sd ~ Exponential(rate).

    Each of `terms` is (group labels, one or two columns). Two have a uniform correlation.
    """

    y: np.ndarray
    x: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    rate: float
    terms: list

    def relative_covariances(self, nodes):
        """Cov(y | beta) / sigma_y^2 at nodes of log(sd / sigma_y), then atanh(correlation)."""
        covariance, ratios = np.eye(len(self.y)), iter(np.exp(nodes.T)[:, :, None, None])
        correlations = iter(np.tanh(nodes.T[self.sds :])[:, :, None, None])
        for group, z in self.terms:
            same = np.equal.outer(group, group)
            scaled = [next(ratios) * column[:, None] for column in z.T]
            covariance = covariance + same * sum(column * column.mT for column in scaled)
            if len(scaled) == 2:
                cross = next(correlations) * scaled[0] * scaled[1].mT
                covariance = covariance + same * (cross + cross.mT)
        return covariance

    @property
    def sds(self):
        return sum(z.shape[1] for _, z in self.terms)

    def given(self, nodes, sigma):
        """On (node, sigma_y): the log posterior, and the mean and variance of each beta."""
        lower = np.linalg.cholesky(self.relative_covariances(nodes))
        white = np.linalg.solve(lower, np.c_[self.x * self.sd, self.y - self.x @ self.mean])
        products = white.mT @ white
        spectrum, axes = np.linalg.eigh(products[:, :-1, :-1])
        pull = products[:, -1:, :-1] @ axes / sigma[:, None] ** 2
        precision = 1 + spectrum[:, None] / sigma[:, None] ** 2
        misfit = products[:, -1:, -1] / sigma**2 - np.sum(pull**2 / precision, axis=-1)
        size = 2 * np.log(np.diagonal(lower, 0, 1, 2)).sum(1, keepdims=True)
        size = size + np.log(precision).sum(-1) + 2 * len(self.y) * np.log(sigma)
        sds = np.exp(nodes[:, None, : self.sds]) * sigma[:, None]
        prior = np.log(sigma) - self.rate * sigma + np.sum(np.log(sds) - self.rate * sds, axis=-1)
        prior -= 2 * np.log(np.cosh(nodes[:, self.sds :])).sum(1, keepdims=True)
        mean = self.mean + self.sd * (pull / precision @ axes.mT)
        return prior - (misfit + size) / 2, mean, self.sd**2 * (1 / precision @ axes.mT**2)


def weighted_nodes(model, step):
    """Parts of the grid: nodes, sigma_y, their log masses, and each beta's mean and variance."""
    pairs = sum(z.shape[1] == 2 for _, z in model.terms)
    axes = [np.arange(-16, 13, step)] * model.sds + [np.arange(-8, 8.01, step)] * pairs
    sigma_step = 0.5 / np.sqrt(len(model.y))
    sigma = np.std(model.y) * np.exp(np.arange(-14, 6, sigma_step))

    def at(index):
        for part in np.array_split(index, 1 + len(index) // 500):
            nodes = np.column_stack([axis[k] for axis, k in zip(axes, part.T, strict=True)])
            yield nodes, *model.given(nodes, sigma)

    # Look everywhere on a coarse grid, then spread on the fine one from each of its high nodes.
    height = np.full([len(axis) for axis in axes], -np.inf)
    coarse = range(0, height.shape[0], round(1.5 / step) if height.ndim > 1 else 1)
    todo = np.array(list(product(*([k for k in coarse if k < n] for n in height.shape))))
    while len(todo):
        height[*todo.T] = np.concatenate([density.max(1) for _, density, *_ in at(todo)])
        peaks = height == ndimage.maximum_filter(height, 2 * coarse.step + 1)
        kept = height > height.max() - DEPTH
        spreading = kept | (peaks & np.isfinite(height))
        todo = np.argwhere(ndimage.binary_dilation(spreading) & np.isinf(height))

    total, outside = 0, 0
    constant = np.log(sigma_step) - len(model.y) * np.log(2 * np.pi) / 2
    for nodes, density, mean, variance in at(np.argwhere(kept)):
        weight = np.exp(density - height.max())
        on_edge = np.any([np.isin(n, a[[0, -1]]) for n, a in zip(nodes.T, axes, strict=True)], 0)
        outside += weight[on_edge].sum() + weight[:, [0, -1]].sum()
        total += weight.sum()
        yield nodes, sigma, density + constant, mean, variance
    assert outside < 1e-4 * total, "the grid cuts the posterior short"


def elpds(model, labels, step):
    """Each group's log density given all other rows, as a ratio of two integrals."""

    def log_evidence(rows):
        terms = [(group[rows], z[rows]) for group, z in model.terms]
        parts = weighted_nodes(replace(model, y=model.y[rows], x=model.x[rows], terms=terms), step)
        return special.logsumexp([special.logsumexp(log_mass) for _, _, log_mass, *_ in parts])

    whole = log_evidence(slice(None))
    return np.array([whole - log_evidence(labels != label) for label in pd.unique(labels)])


def smoothed_shares(model, cuts, widths, step):
    """The posterior mean of Phi((cut - quantity) / width), indexed (cut, quantity).

    The quantities are each beta, log sigma_y, each log sd and each correlation. Unlike their
    moments, these shares do not hinge on a far mode that gets a draw or two.
    """
    shares, log_totals = [], []
    for nodes, sigma, log_mass, mean, variance in weighted_nodes(model, step):
        weight = special.softmax(log_mass)
        node, k = np.nonzero(weight > 1e-8)
        log_sds = np.log(sigma[k, None]) + np.c_[0 * k, nodes[node, : model.sds]]
        values = np.c_[mean[node, k], log_sds, np.tanh(nodes[node, model.sds :])]
        spread = np.tile(widths**2, (len(node), 1))
        spread[:, : len(model.mean)] += variance[node, k]
        shares.append(weight[node, k] @ special.ndtr((cuts[:, None] - values) / np.sqrt(spread)))
        log_totals.append(special.logsumexp(log_mass))
    return np.tensordot(special.softmax(log_totals), shares, 1)


def distances(model, draws, step):
    """How far draws, indexed (draw, quantity), are from the posterior, in Monte Carlo errors."""
    cuts, widths = np.quantile(draws, [0.1, 0.5, 0.9], axis=0), draws.std(0)
    below = special.ndtr((cuts - draws[:, None]) / widths).reshape(BATCHES, -1, *cuts.shape).mean(1)
    # However even the batches are, one draw more or less in a rare mode is no fault.
    error = np.hypot(below.std(0, ddof=1) / np.sqrt(BATCHES), 1 / len(draws))
    z = (below.mean(0) - smoothed_shares(model, cuts, widths, step)) / error
    return pd.DataFrame(z, ["q10", "q50", "q90"]).unstack()
