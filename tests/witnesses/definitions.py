"""The model written the slow and obvious way."""

import numpy as np
from scipy import stats


def lkj(q, regularization, size, rng):
    """The correlations of a Wishart matrix with 2 regularization + q - 1 degrees are LKJ."""
    wishart = stats.wishart(2 * regularization + q - 1, np.eye(q)).rvs(size, rng)
    return split(wishart.reshape(size, q, q))[1]


def decov(q, sigma_y, rng, regularization=1, concentration=1, shape=1, scale=1):
    """One draw of Sigma for each sigma_y."""
    size = len(sigma_y)
    trace = q * (rng.gamma(shape, size=size) * scale * sigma_y) ** 2
    variances = trace[:, None] * rng.dirichlet(np.full(q, concentration), size)
    return join(np.sqrt(variances), lkj(q, regularization, size, rng))


def split(covariance):
    sds = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
    return sds, covariance / (sds[..., None] * sds[..., None, :])


def join(sds, correlation):
    return correlation * sds[..., None] * sds[..., None, :]


def suffixes(factors):
    """What follows the symbols of each factor: nothing, while there is only one."""
    return {name: f"[{name}]" if len(factors) > 1 else "" for name in factors}


def variance_parameters(sigma_y, covariance, suffix=""):
    """sigma_y, each sd and each correlation, by the names that `Fit.summary` gives them."""
    sds, correlation = split(np.asarray(covariance))
    q = sds.shape[-1]
    named = {"sigma_y": np.asarray(sigma_y)} | {f"sigma_{k}{suffix}": sds[..., k] for k in range(q)}
    for i, j in zip(*np.triu_indices(q, 1), strict=True):
        named[("rho" if q == 2 else f"rho_{i}{j}") + suffix] = correlation[..., i, j]
    return named


def response_covariance(z, group, sigma_y, covariance):
    """Covariance of all rows, given the common coefficients."""
    same_group = group[:, None] == group
    return same_group * (z @ covariance @ z.T) + np.multiply.outer(sigma_y**2, np.eye(len(z)))
