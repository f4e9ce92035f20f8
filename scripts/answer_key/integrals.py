"""Posteriors that the quadrature of tests/witnesses does not cover, again with no Markov chain.

Each model integrates its groups' effects out, in closed form or on a grid. That leaves four or five
global parameters, with positive ones on the log scale, for `integrate`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

POINTS = 4096
CHUNK = 128


@dataclass
class Integral:
    """Weighted points that stand for a posterior, and the log of its normalising constant."""

    points: pd.DataFrame
    weights: np.ndarray
    log_evidence: float

    def moments(self, values):
        mean = np.average(values, weights=self.weights)
        variance = np.average((values - mean) ** 2, weights=self.weights)
        return pd.Series({"mean": mean, "sd": np.sqrt(variance)})


def integrate(log_density, **start):
    """Importance sampling on Sobol' points, from a Student-t that each round fits anew."""
    mode = optimize.minimize(lambda at: -log_density(*at[:, None])[0], list(start.values()))
    centre, covariance, df = mode.x, np.linalg.inv(-curvature(log_density, mode.x)), 5
    for count in (POINTS // 4, POINTS):
        uniform = stats.qmc.Sobol(len(start), rng=0).random(count)
        standard = stats.t.ppf(uniform, df)
        cholesky = np.linalg.cholesky(covariance)
        points = centre + standard @ cholesky.T
        proposal = stats.t.logpdf(standard, df).sum(axis=1) - np.log(np.diag(cholesky)).sum()
        target = np.concatenate([log_density(*part.T) for part in np.split(points, count // CHUNK)])
        weights = special.softmax(target - proposal)
        centre, covariance = weights @ points, np.cov(points.T, aweights=weights)
    assert 1 / np.sum(weights**2) > POINTS / 3, "the proposal does not cover the posterior"
    log_evidence = special.logsumexp(target - proposal) - np.log(POINTS)
    return Integral(pd.DataFrame(points, columns=list(start)), weights, log_evidence)


def curvature(log_density, point, step=0.01):
    """Second derivatives, by central differences."""
    steps = step * np.eye(len(point))

    def shifted(a, b):
        return np.array([log_density(*(point + a * first + b * steps).T) for first in steps])

    return (shifted(1, 1) - shifted(1, -1) - shifted(-1, 1) + shifted(-1, -1)) / (2 * step) ** 2


def exponential(log_value, rate):
    """The log density of the log of an Exponential variable."""
    return np.log(rate) + log_value - rate * np.exp(log_value)


def student_errors(coffee, nu_prior):
    """Exercise 21: varying intercepts with Student-t errors. A farm's effect is on a grid."""
    x, y = (coffee.aroma - coffee.aroma.mean()).to_numpy(), coffee.total_cup_points.to_numpy()
    members = pd.get_dummies(coffee.farm_name).to_numpy(float)
    z = np.linspace(-5, 5, 41)[:, None]
    log_weight = special.log_softmax(-(z**2) / 2)

    def log_density(level, slope, log_sigma_y, log_sigma_0, log_nu):
        # The axes are (point, z, row).
        line = level[:, None, None] + slope[:, None, None] * x
        sigma_y, sigma_0, nu = np.exp([log_sigma_y, log_sigma_0, log_nu])[..., None, None]
        scaled = (y - line - sigma_0 * z) / sigma_y
        peak = stats.t.logpdf(0, nu, scale=sigma_y)
        rows = peak - (nu + 1) / 2 * np.log1p(scaled**2 / nu)
        return (
            special.logsumexp(rows @ members + log_weight, axis=1).sum(axis=1)
            + stats.norm.logpdf(level, 82, 5)
            + stats.norm.logpdf(slope, 0, 10)
            + exponential(log_sigma_y, 0.4)
            + exponential(log_sigma_0, 0.4)
            + nu_prior.logpdf(np.exp(log_nu))
            + log_nu
        )

    return integrate(log_density, level=82, slope=6, log_sigma_y=0, log_sigma_0=0, log_nu=1)


def own_sigmas(sleep, power):
    """Exercise 22: a sigma for each subject, on a grid. Each row's likelihood has its `power`."""
    x, y = (sleep.Days - sleep.Days.mean()).to_numpy(), sleep.Reaction.to_numpy()
    members = pd.get_dummies(sleep.Subject).to_numpy(float) * np.asarray(power)[:, None]
    sizes = members.sum(axis=0)
    z = np.linspace(-6, 6, 49)[:, None]
    log_weight = special.log_softmax(-(z**2) / 2)

    def log_density(level, slope, log_sigma_0, gamma, log_tau):
        # The axes are (point, z, subject).
        errors = y - level[:, None, None] - slope[:, None, None] * x
        between = np.exp(2 * log_sigma_0)[:, None, None]
        log_within = 2 * (gamma[:, None, None] + np.exp(log_tau)[:, None, None] * z)
        within = np.exp(log_within.clip(-50, 50))  # far out on the grid, never overflow
        explained = (errors @ members) ** 2 * between / (within + sizes * between)
        misfit = (errors**2 @ members - explained) / within
        size = sizes * np.log(2 * np.pi * within) + np.log1p(sizes * between / within)
        return (
            special.logsumexp(log_weight - (misfit + size) / 2, axis=1).sum(axis=1)
            + stats.norm.logpdf(level, 300, 50)
            + stats.norm.logpdf(slope, 10, 10)
            + exponential(log_sigma_0, 0.02)
            + stats.norm.logpdf(gamma, 3, 1)
            + exponential(log_tau, 1)
        )

    return integrate(log_density, level=300, slope=10, log_sigma_0=3.5, gamma=3, log_tau=-1)


def several_factors(y, factors, mean, sd, rate):
    """Exercise 24: intercepts that vary by each of `factors`, all integrated in closed form."""
    blocks = [pd.get_dummies(labels).to_numpy(float) for labels in factors.values()]
    columns, errors = np.hstack([np.full((len(y), 1), sd), *blocks]), np.asarray(y) - mean
    widths = [1, *(block.shape[1] for block in blocks)]
    products, pulls = columns.T @ columns, columns.T @ errors

    def log_density(log_sigma_y, *log_sds):
        log_ratios = np.column_stack([0 * log_sigma_y, *log_sds]) - log_sigma_y[:, None]
        ratios = np.exp(log_ratios.clip(max=10)).repeat(widths, axis=1)  # beyond lies no mass
        precision = np.eye(sum(widths)) + ratios[:, None] * products * ratios[..., None]
        pull = ratios * pulls
        explained = np.sum(pull * np.linalg.solve(precision, pull[..., None])[..., 0], axis=1)
        misfit = (errors @ errors - explained) / np.exp(2 * log_sigma_y)
        size = 2 * len(y) * log_sigma_y + np.linalg.slogdet(precision)[1]
        return (
            sum(exponential(each, rate) for each in (log_sigma_y, *log_sds)) - (misfit + size) / 2
        )

    start = dict.fromkeys(["within", *factors], np.log(np.std(y) / 2))
    return integrate(log_density, **start)
