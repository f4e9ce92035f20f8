"""The densities that NUTS follows, against the model written the slow and obvious way."""

from dataclasses import asdict, replace
from functools import cached_property

import bambi as bmb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import differentiate, linalg, special, stats

import chapter17 as ch
from chapter17.engine import held_out, theta
from chapter17.engine.density import Density
from chapter17.engine.modes import Mode
from chapter17.engine.regression import Regression
from chapter17.engine.splitting import rivals_of
from chapter17.engine.warp import Warp
from chapter17.modelling.design import Design
from chapter17.modelling.priors import Priors
from chapter17.modelling.user_priors import Choices
from tests.witnesses import definitions
from tests.witnesses.agreement import assert_agree

# Each model's group terms, as (effects, factor). g lies inside a, and h crosses both.
ONE_TERM = {1: [("1", "g")], 2: [("1 + x", "g")], 3: [("1 + x + w", "g")]}
MODELS = {f"{q} varying": terms for q, terms in ONE_TERM.items()} | {
    "no group term": [],
    "independent": [("1", "g"), ("0 + x", "g")],
    "nested": [("1", "a"), ("1", "g")],
    "nested slopes": [("1 + x", "a"), ("1 + w", "g")],
    "crossed": [("1", "g"), ("1", "h")],
    "crossed slopes": [("1", "g"), ("1 + x + w", "h")],
    "all at once": [("1 + x", "a"), ("1", "h"), ("0 + w", "h"), ("1 + x", "g")],
}
PRIOR_MEAN, PRIOR_SD = np.array([3.0, -1.0, 0.5]), np.array([4.0, 0.7, 2.0])
SETTINGS = [ch.Decov(), ch.Decov(regularization=2.5, concentration=0.7, shape=3, scale=0.4)]
# Far from a predictor's origin, NUTS samples other coefficients than the prior is on.
NEAR, FAR = 0.5, theta.FAR + 0.5
EXAMPLES = settings(max_examples=12, derandomize=True, deadline=None, database=None)
SHAPES = {
    "sizes": st.lists(st.integers(1, 6), min_size=1, max_size=9).map(lambda s: [*s, 1, 4, 2, 3]),
    "shape": st.fixed_dictionaries(
        {"flat_groups": st.integers(0, 1), "x_mean": st.sampled_from([NEAR, FAR])}
    ),
    "seed": st.integers(0, 2**32),
}


class Problem:
    """Random data for ``y ~ x + w + terms``, as the helper holds them and as dense arrays."""

    def __init__(self, terms, sizes, rng, decov=SETTINGS[0], x_mean=NEAR, flat_groups=0):
        g = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        x, w, y = rng.normal([[0], [-1], [5]], [[1], [3], [2]], (3, len(g)))
        x[g < flat_groups] = 1.5  # no slope can be seen in these groups
        h = rng.permutation(len(g)) % (len(g) // 3)
        self.table = pd.DataFrame({"y": y, "x": x_mean + stats.zscore(x), "w": w, "1": 1.0})
        self.table = self.table.assign(g=g, a=g // 2, h=h)
        self.terms, self.y = terms, y
        priors = {
            name: bmb.Prior("Normal", mu=mu, sigma=sd)
            for name, mu, sd in zip(["Intercept", "x", "w"], PRIOR_MEAN, PRIOR_SD, strict=True)
        }
        priors["sigma"] = bmb.Prior("Exponential", lam=0.5)
        formula = " + ".join(["y ~ x + w", *(f"({e} | {factor})" for e, factor in terms)])
        self.model = bmb.Model(formula, self.table, priors=priors)
        design = Design(self.model)
        self.priors = Priors(design, Choices.of(self.model, decov if terms else None))
        self.regression = Regression(design.rows, design.y, self.priors)
        self.arrays = theta.prior_arrays(self.priors, self.regression.to_prior)
        self.density = Density(self.arrays, self.regression.reduced)

    def at(self, points):
        """sigma_y and Sigma's loadings at the sampler's coordinates."""
        sigma, cholesky = theta.at_points(np.atleast_2d(points), self.arrays.pairs)
        return sigma, self.regression.to_user @ cholesky

    def log_prior(self, point):
        cholesky = theta.cholesky_factor(point, self.arrays.pairs)
        return theta.log_prior(point, cholesky, self.arrays, 0 * point, 0 * cholesky)

    @cached_property
    def columns(self):
        """The columns of beta and of each term's effects in each group, with the term's place."""
        columns, places, start = [self.table[["1", "x", "w"]].to_numpy()], [], 0
        for effects, factor in self.terms:
            z = self.table[effects.removeprefix("0 + ").split(" + ")].to_numpy()
            for group in np.unique(self.table[factor]):
                columns.append(z * (self.table[[factor]] == group).to_numpy())
                places.append(slice(start, start + z.shape[1]))
            start += z.shape[1]
        return np.hstack(columns), places

    def all_coefficients(self, loadings):
        """Those columns, with their coefficients' prior mean and covariance."""
        (columns, places), covariance = self.columns, loadings @ loadings.T
        uncentre = np.eye(3) - np.outer([1, 0, 0], np.r_[0, columns[:, 1:3].mean(0)])
        blocks = [uncentre * PRIOR_SD**2 @ uncentre.T, *(covariance[own, own] for own in places)]
        mean = np.r_[uncentre @ PRIOR_MEAN, np.zeros(columns.shape[1] - 3)]
        return columns, mean, linalg.block_diag(*blocks)

    def dense(self, sigma_y, loadings, rows=slice(None)):
        """The log density of these rows, from the covariance matrix of them all."""
        columns, mean, prior = self.all_coefficients(loadings)
        columns, y = columns[rows], self.y[rows]
        covariance = columns @ prior @ columns.T + sigma_y**2 * np.eye(len(y))
        factor = stats.Covariance.from_cholesky(np.linalg.cholesky(covariance))
        return stats.multivariate_normal.logpdf(y, columns @ mean, factor)

    def dense_posterior(self, point):
        (sigma_y,), (loadings,) = self.at(point)
        return self.dense(sigma_y, loadings) + self.log_prior(point.copy())


def numerical_gradient(function, point):
    def along_columns(points):
        return np.apply_along_axis(function, 0, points)

    return differentiate.jacobian(along_columns, point, initial_step=1e-3, order=4, maxiter=1).df


def test_the_modes_parts_add_up_to_the_density():
    rng = np.random.default_rng(0)
    whole = Problem([("1", "g")], [3, 4, 5, 2], rng, None).density
    modes = [Mode(rng.normal(size=2), np.cov(rng.normal(size=(2, 5))), k) for k in range(3)]
    parts, point = [replace(whole, rivals=rivals_of(m, modes)) for m in modes], rng.normal(size=2)
    shares = special.softmax([m.log_height - m.squared_distance(point) / 2 for m in modes])
    assert np.exp([part(point)[0] - whole(point)[0] for part in parts]) == pytest.approx(shares)
    for part in parts:
        gradient = numerical_gradient(lambda at, part=part: part(at)[0], point)
        assert part(point)[1] == pytest.approx(gradient)


def test_a_warped_density_counts_the_jacobian():
    rng = np.random.default_rng(0)
    problem = Problem([("1 + x", "g")], [3, 4, 5, 2], rng, None)
    widening, mixing = rng.uniform(0.1, 0.5, (2, 4, 4))
    warp = Warp(np.tril(widening, -1), np.tril(mixing), rng.uniform(0, 0.3, (4, 6)))
    warped = Density(problem.arrays, problem.regression.reduced, warp)

    def expected(u):
        jacobian = numerical_gradient(warp.points, u)
        return problem.dense_posterior(warp.points(u)) + np.linalg.slogdet(jacobian)[1]

    first, second = rng.normal(size=(2, 4))  # the density leaves out a constant
    assert warped(first)[0] - warped(second)[0] == pytest.approx(expected(first) - expected(second))
    assert warped(first)[1] == pytest.approx(numerical_gradient(expected, first), rel=1e-5)


@pytest.mark.parametrize("name", MODELS)
@EXAMPLES
@given(
    **SHAPES, spread=st.sampled_from([1e-4, 0.3, 1, 10]), decov=st.sampled_from([*SETTINGS, None])
)
def test_the_density_and_its_gradient_are_the_dense_normals(
    name, sizes, shape, seed, spread, decov
):
    rng = np.random.default_rng(seed)
    problem = Problem(MODELS[name], sizes, rng, decov, **shape)
    point = rng.normal(0, 0.5, problem.density.dimension)
    point[1 : 1 + len(problem.priors.basis)] += np.log(spread)
    value, gradient = problem.density(point)
    assert value == pytest.approx(problem.dense_posterior(point), rel=1e-9)
    np.testing.assert_allclose(
        gradient, numerical_gradient(problem.dense_posterior, point), 1e-5, 1e-5
    )


@pytest.mark.parametrize("factor", ["g", "a", "h"])
def test_the_dense_normal_notices_one_row_in_the_wrong_group(factor):
    problem = Problem(MODELS["all at once"], [3, 5, 1, 4], np.random.default_rng(1))
    point = np.full(problem.density.dimension, 0.3)
    problem.table.loc[0, factor] = int(problem.table.loc[0, factor] == 0)
    assert problem.density(point)[0] != pytest.approx(problem.dense_posterior(point), rel=1e-4)


@pytest.mark.parametrize("name", MODELS)
@EXAMPLES
@given(**SHAPES, by=st.sampled_from(["w", "g", "a", "h"]))
def test_a_held_out_units_density_is_the_dense_normals(name, sizes, shape, seed, by):
    rng = np.random.default_rng(seed)
    problem = Problem(MODELS[name], [*sizes, 12], rng, **shape)
    sigma, loadings = problem.at(rng.normal(size=(2, problem.density.dimension)))
    unit = pd.factorize(problem.table[by])[0] - 1  # by w, each row; the first unit is not asked for
    expected = [
        [
            problem.dense(*at) - problem.dense(*at, unit != k)
            for at in zip(sigma, loadings, strict=True)
        ]
        for k in range(unit.max() + 1)
    ]
    found = held_out.log_densities(problem.regression, unit, sigma, loadings)
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("name", MODELS)
def test_coefficients_given_theta_follow_the_dense_normal(name):
    rng, size = np.random.default_rng(1), 20_000
    problem = Problem(MODELS[name], [3, 5, 1, 4, 2, 6, 2, 2, 3, 1, 4], rng, x_mean=FAR)
    sigma, loadings = problem.at(np.tile(rng.normal(size=problem.density.dimension), (size, 1)))
    columns, mean, prior = problem.all_coefficients(loadings[0])
    precision = np.linalg.inv(prior) + columns.T @ columns / sigma[0] ** 2
    mean += np.linalg.solve(precision, columns.T @ (problem.y - columns @ mean)) / sigma[0] ** 2

    def in_order(draws):
        factors, parts = list(dict.fromkeys(f for _, f in problem.terms)), [draws.beta]
        used = dict.fromkeys(factors, 0)
        for effects, factor in problem.terms:
            q = len(effects.removeprefix("0 + ").split(" + "))
            parts.append(draws.effects[factors.index(factor)][..., used[factor] : used[factor] + q])
            used[factor] += q
        return np.hstack([part.reshape(len(draws), -1) for part in parts])

    means = in_order(problem.regression.draw(sigma[:1], loadings[:1], None))
    np.testing.assert_allclose(means[0], mean, atol=1e-7)
    draws = in_order(problem.regression.draw(sigma, loadings, rng))
    white = (draws - mean) @ np.linalg.cholesky(precision)
    errors = (white.T @ white / size - np.eye(len(mean))) * np.sqrt(size / (1 + np.eye(len(mean))))
    assert_agree(pd.Series(errors.ravel()))


def test_pupils_in_schools_are_solved_a_few_schools_at_a_time():
    problem = Problem(MODELS["nested"], [3] * 40, np.random.default_rng(1))
    assert {len(batch.touched) for batch in problem.regression.batches} == {2 + 3 + 1}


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
    dimension = problem.density.dimension
    centre, scatter = np.zeros(dimension), 2 * np.eye(dimension)
    for _ in range(2):
        proposal = stats.multivariate_t(centre, scatter, df=6)
        points = proposal.rvs(size, rng).clip(-30, 30)
        density, (sigma_y, loadings) = list(map(problem.log_prior, points)), problem.at(points)
        weights = special.softmax(density - proposal.logpdf(points))
        centre, scatter = weights @ points, np.cov(points.T, aweights=weights)
    return weights, features(sigma_y, loadings @ loadings.mT)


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
    weights, found = weighted_draws(Problem(ONE_TERM[q], [3, 5, 1, 4], rng, decov, x_mean), rng)
    assert_agree(distances_from_definition(weights, found, q, asdict(decov), rng))


@pytest.mark.parametrize("setting", asdict(ch.Decov()))
def test_a_decov_density_with_one_wrong_setting_is_caught(setting):
    rng = np.random.default_rng(0)
    weights, found = weighted_draws(Problem(ONE_TERM[3], [3, 5, 1, 4], rng), rng)
    with pytest.raises(AssertionError, match="standard errors apart"):
        assert_agree(distances_from_definition(weights, found, 3, {setting: 1.25}, rng))


@pytest.mark.parametrize("q", ONE_TERM)
def test_prior_predictive_draws_follow_the_definition(q):
    rng, size, decov = np.random.default_rng(q), 20_000, SETTINGS[1]
    prior = ch.prior_predictive(
        Problem(ONE_TERM[q], [3, 5, 1, 4], rng).model, decov, draws=size, seed=q
    )
    found = features(prior.idata.prior["sigma"].to_numpy()[0], prior.covariance().to_numpy()[0])
    assert_agree(distances_from_definition(np.full(size, 1 / size), found, q, asdict(decov), rng))
