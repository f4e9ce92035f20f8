"""The densities that NUTS follows, against the model written the slow and obvious way."""

from dataclasses import asdict

import bambi as bmb
import numpy as np
import pandas as pd
import pytensor.tensor as pt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import differentiate, special, stats

import chapter17 as ch
from chapter17.engine import marginal, sampling, theta
from chapter17.engine.regression import Regression
from chapter17.modelling.design import Design
from chapter17.modelling.priors import Priors
from tests.witnesses import definitions
from tests.witnesses.agreement import assert_agree

VARYING = {1: "1", 2: "x", 3: "x + w"}
PRIOR_MEAN, PRIOR_SD = np.array([3.0, -1.0, 0.5]), np.array([4.0, 0.7, 2.0])
SETTINGS = [ch.Decov(), ch.Decov(regularization=2.5, concentration=0.7, shape=3, scale=0.4)]
# Far from a predictor's origin, NUTS samples in another frame.
NEAR, FAR = 0.5, theta.FAR + 0.5


class Problem:
    """Random data for ``y ~ x + w + (... | g)``, as the helper holds them and as dense arrays."""

    def __init__(self, q, sizes, rng, decov=SETTINGS[0], x_mean=NEAR, flat_groups=0):
        self.group = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        x, w, self.y = rng.normal([[0], [-1], [5]], [[1], [3], [2]], (3, len(self.group)))
        x[self.group < flat_groups] = 1.5  # no slope can be seen in these groups
        x = x_mean + stats.zscore(x)
        self.x = np.column_stack([np.ones(len(x)), x, w])
        self.z = self.x[:, :q]
        priors = {
            name: bmb.Prior("Normal", mu=mu, sigma=sd)
            for name, mu, sd in zip(["Intercept", "x", "w"], PRIOR_MEAN, PRIOR_SD, strict=True)
        }
        priors["sigma"] = bmb.Prior("Exponential", lam=0.5)
        table = pd.DataFrame({"y": self.y, "x": x, "w": w, "g": pd.Categorical(self.group)})
        self.model = bmb.Model(f"y ~ x + w + ({VARYING[q]} | g)", table, priors=priors)
        design = Design(self.model)
        self.priors = Priors(self.model, design, decov)
        self.regression = Regression(design.rows, design.y, self.priors, len(sizes))

    def helper(self, point):
        """The log likelihood, then its gradient, at [sigma_y, *relative root]."""
        r = self.regression
        arrays = map(np.ascontiguousarray, (point, r.blocks, r.within, r.prior_mean))
        return marginal.log_likelihood(*arrays, np.array(float(r.count)))

    def sigma_matrix(self, sigma_y, root):
        root = np.asarray(sigma_y)[..., None, None] * (self.regression.basis @ root)
        return root @ root.mT

    def dense(self, point):
        sigma_y, root = point[0], point[1:].reshape(self.z.shape[1], -1)
        x = self.x - np.r_[0, self.x[:, 1:].mean(axis=0)]
        between = self.sigma_matrix(sigma_y, root)
        covariance = definitions.response_covariance(self.z, self.group, sigma_y, between)
        covariance += x * PRIOR_SD**2 @ x.T
        factor = stats.Covariance.from_cholesky(np.linalg.cholesky(covariance))
        return stats.multivariate_normal.logpdf(self.y, x @ PRIOR_MEAN, factor)


def numerical_gradient(function, point):
    def along_columns(points):
        return np.apply_along_axis(function, 0, points)

    return differentiate.jacobian(along_columns, point, initial_step=1e-3, order=4, maxiter=1).df


@pytest.mark.parametrize("q", VARYING)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    sizes=st.lists(st.integers(1, 6), min_size=1, max_size=6),
    shape=st.fixed_dictionaries(
        {"flat_groups": st.integers(0, 1), "x_mean": st.sampled_from([NEAR, FAR])}
    ),
    spread=st.sampled_from([0, 1e-4, 0.3, 1, 10]),
    seed=st.integers(0, 2**32),
)
def test_marginal_likelihood_and_gradient_are_the_dense_normals(q, sizes, shape, spread, seed):
    rng = np.random.default_rng(seed)
    problem = Problem(q, [*sizes, 1, 4], rng, **shape)
    point = np.r_[rng.uniform(0.5, 4), spread * np.tril(rng.normal(size=(q, q))).ravel()]
    value, *gradient = problem.helper(point)
    assert value == pytest.approx(problem.dense(point), rel=1e-9)
    np.testing.assert_allclose(gradient, numerical_gradient(problem.dense, point), 1e-5, 1e-5)


def test_the_dense_normal_notices_one_row_in_the_wrong_group():
    problem = Problem(2, [3, 5, 1, 4], np.random.default_rng(1))
    point = np.array([1.5, 1, 0, 0.2, 0.5])
    problem.group[0] = (problem.group[0] + 1) % 4
    assert problem.helper(point)[0] != pytest.approx(problem.dense(point), rel=1e-4)


def log_prior(problem, points):
    """The helper's prior density at NUTS's coordinates, with sigma_y and the relative root."""
    q, (form, values) = problem.z.shape[1], theta.form_and_values(problem.priors)
    root = theta.relative_root(list(points.T), q, np)
    density = theta.log_prior(form, values, problem.regression.frame, list(points.T), root)
    density = pt.as_tensor(density).eval(mode="FAST_COMPILE")
    return density, np.exp(points[:, 0]), np.moveaxis(np.array(root), -1, 0)


@pytest.mark.parametrize("q", VARYING)
def test_the_compiled_density_is_prior_times_likelihood(q):
    rng = np.random.default_rng(q)
    problem = Problem(q, [3, 5, 1, 4, 2], rng, SETTINGS[1], FAR)
    compiled = sampling.log_density(problem.regression)
    points = rng.normal(size=(5, theta.dimension(q)))
    gaps = [
        compiled(point)[0] - prior - problem.dense(np.r_[sigma_y, root.ravel()])
        for point, prior, sigma_y, root in zip(points, *log_prior(problem, points), strict=True)
    ]
    assert np.ptp(gaps) < 1e-8
    for point in points:
        expected = numerical_gradient(lambda at: compiled(at.copy())[0], point)
        assert compiled(point)[1] == pytest.approx(expected, rel=1e-5, abs=1e-5)


def features(sigma_y, covariance):
    """The variance parameters, and functions of them that show how they depend on each other."""
    named = definitions.variance_parameters(sigma_y, covariance)
    trace = np.trace(covariance, axis1=1, axis2=2)
    named["relative trace"] = trace / sigma_y**2
    if covariance.shape[-1] > 1:
        named["first share"] = covariance[:, 0, 0] / trace
        named["determinant"] = np.linalg.det(definitions.split(covariance)[1])
    return named


def weighted_draws(problem, rng, size=40_000):
    """Importance sampling of the helper's prior density, from a t that is moved toward it."""
    dimension = theta.dimension(problem.z.shape[1])
    centre, scatter = np.zeros(dimension), 2 * np.eye(dimension)
    for _ in range(2):
        proposal = stats.multivariate_t(centre, scatter, df=6)
        points = proposal.rvs(size, rng).clip(-30, 30)
        density, sigma_y, root = log_prior(problem, points)
        weights = special.softmax(density - proposal.logpdf(points))
        centre, scatter = weights @ points, np.cov(points.T, aweights=weights)
    return weights, features(sigma_y, problem.sigma_matrix(sigma_y, root))


def distances_from_definition(weights, found, q, decov, rng, size=40_000):
    """How far the weight below the definition's 10%, 50% and 90% points is from those shares."""
    assert 1 / np.sum(weights**2) > 4000
    sigma_y = rng.exponential(2, size)
    z = {}
    for name, draws in features(sigma_y, definitions.decov(q, sigma_y, rng, **decov)).items():
        for share in (0.1, 0.5, 0.9):
            gap = (found[name] < np.quantile(draws, share)) - share
            error = np.sqrt(np.sum((weights * gap) ** 2) + share * (1 - share) / size)
            z[name, share] = weights @ gap / error
    return pd.Series(z)


@pytest.mark.parametrize("decov", SETTINGS, ids=["default", "changed"])
@pytest.mark.parametrize(("q", "x_mean"), [(1, NEAR), (2, NEAR), (3, NEAR), (2, FAR), (3, FAR)])
def test_decov_density_describes_draws_from_its_definition(q, x_mean, decov):
    rng = np.random.default_rng(q)
    weights, found = weighted_draws(Problem(q, [3, 5, 1, 4], rng, decov, x_mean), rng)
    assert_agree(distances_from_definition(weights, found, q, asdict(decov), rng))


@pytest.mark.parametrize("setting", asdict(ch.Decov()))
def test_a_decov_density_with_one_wrong_setting_is_caught(setting):
    rng = np.random.default_rng(0)
    weights, found = weighted_draws(Problem(3, [3, 5, 1, 4], rng), rng)
    with pytest.raises(AssertionError, match="standard errors apart"):
        assert_agree(distances_from_definition(weights, found, 3, {setting: 1.25}, rng))


@pytest.mark.parametrize("q", VARYING)
def test_prior_predictive_draws_follow_the_definition(q):
    rng, size, decov = np.random.default_rng(q), 20_000, SETTINGS[1]
    prior = ch.prior_predictive(Problem(q, [3, 5, 1, 4], rng).model, decov, draws=size, seed=q)
    found = features(prior.idata.prior["sigma"].to_numpy()[0], prior.covariance().to_numpy()[0])
    assert_agree(distances_from_definition(np.full(size, 1 / size), found, q, asdict(decov), rng))
