"""Models with several factors, and their exact posterior if only intercepts vary."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special, stats

from .cases import HERE

DEPTH = 30  # nodes this many nats below the best one are left out


@dataclass
class Case:
    """One model with its priors. Each factor has decov(1, 1, 1, 1)."""

    file: str
    response: str
    common: list[str]
    group: list[str]
    varying: list[str]  # for each factor "1", or the predictor whose slope varies too
    prior_mean: list[float]  # the intercept at the predictors' means, then each coefficient
    prior_sd: list[float]
    sigma_rate: float
    new: dict  # rows to predict

    @cached_property
    def table(self):
        return pd.read_csv(HERE.parents[1] / self.file).dropna().reset_index(drop=True)

    def labels(self, factor):
        return self.table[factor.split(":")].agg(":".join, axis=1).to_numpy(str)


CASES = {
    name: Case(**fields) for name, fields in json.loads((HERE / "several.json").read_text()).items()
}


class Quadrature:
    """The posterior on a grid of sigma_y and each factor's tau = sd / sigma_y.

    The density of any rows is the dense Normal's, summed over the grid. So leaving rows out is a
    ratio of two such sums, with no reweighting and no formula for updates.
    """

    def __init__(self, case, step=0.3):
        self.case, self.y = case, case.table[case.response].to_numpy(float)
        x = pd.get_dummies(case.table[[case.response, *case.common]], drop_first=True, dtype=float)
        x = (x - x.mean()).assign(**{case.response: 1}).to_numpy()
        self.x, self.residual = x * case.prior_sd, self.y - x @ case.prior_mean
        self.same = np.array([np.equal.outer(*[case.labels(name)] * 2) for name in case.group])
        axes = np.meshgrid(*[np.exp(np.arange(-7, 3.5, step))] * len(case.group))
        self.tau = np.column_stack([axis.ravel() for axis in axes])
        self.sigma = self.y.std() * np.exp(np.arange(-2.5, 0.5, step / 6))
        self.log_prior = np.add.outer(
            np.sum(np.log(self.tau) - self.tau, axis=1),
            np.log(self.sigma) + stats.expon.logpdf(self.sigma, scale=1 / case.sigma_rate),
        )
        joint = self.log_joint(np.ones(len(self.y), dtype=bool))
        near = joint.max(1) > joint.max() - DEPTH
        self.tau, self.log_prior, joint = self.tau[near], self.log_prior[near], joint[near]
        self.log_evidence, self.weight = special.logsumexp(joint), special.softmax(joint)
        assert self.weight[:, [0, -1]].sum() < 1e-6, "the grid cuts the posterior short"

    def log_joint(self, rows):
        """log p(these rows, node), indexed (tau, sigma_y)."""
        relative = np.eye(rows.sum()) + np.tensordot(self.tau**2, self.same[:, rows][..., rows], 1)
        both = np.c_[self.x, self.residual][rows]
        products = (both.T @ np.linalg.solve(relative, both))[:, None] / self.sigma[
            :, None, None
        ] ** 2
        precision, pull = np.eye(self.x.shape[1]) + products[..., :-1, :-1], products[..., :-1, -1:]
        misfit = products[..., -1, -1] - (pull.mT @ np.linalg.solve(precision, pull))[..., 0, 0]
        size = np.linalg.slogdet(relative)[1][:, None] + np.linalg.slogdet(precision)[1]
        return self.log_prior - (misfit + size + rows.sum() * np.log(2 * np.pi * self.sigma**2)) / 2

    def mean(self, values):
        """The posterior mean of values indexed (tau, sigma_y)."""
        return np.sum(self.weight * values)

    def elpd(self, out):
        """log p(rows out | the others), and the sd of one draw's part in an estimate of that.

        That is the sd of the importance weights.
        """
        joint = self.log_joint(~out)
        without, total = special.softmax(joint), special.logsumexp(joint)
        reweighted = np.sqrt(np.sum(without**2 / (self.weight + 1e-300)) - 1)
        return self.log_evidence - total, reweighted
