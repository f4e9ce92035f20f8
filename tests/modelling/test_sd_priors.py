"""Each family of prior for a standard deviation is PyMC's family of that name."""

import numpy as np
import pymc as pm
import pytest
from scipy import integrate, stats

from chapter17.engine import theta
from chapter17.modelling.sd_priors import FAMILIES, SdPrior

PRIORS = [
    SdPrior(family, dict(zip(names, [2.7, 1.6], strict=False)))
    for family, forms in FAMILIES.items()
    for names in forms
]
SDS = np.geomspace(0.05, 30, 9)


@pytest.mark.parametrize("prior", PRIORS, ids=str)
def test_the_density_is_pymcs(prior):
    expected = pm.logp(getattr(pm, prior.family).dist(**prior.args), SDS).eval(mode="FAST_COMPILE")
    np.testing.assert_allclose(prior.log_density(SDS), expected, rtol=1e-6)


@pytest.mark.parametrize("prior", PRIORS, ids=str)
def test_the_engine_has_that_density_on_the_log_scale(prior):
    def expected(log_sd):
        return prior.log_density(np.exp(log_sd)) + log_sd

    at = np.log(SDS)
    value, slope = np.array([theta.log_sd_density(u, np.array(prior.numbers)) for u in at]).T
    assert np.ptp(value - expected(at)) < 1e-8
    np.testing.assert_allclose(
        slope, (expected(at + 1e-5) - expected(at - 1e-5)) / 2e-5, 1e-6, 1e-6
    )


@pytest.mark.parametrize("prior", PRIORS, ids=str)
def test_draws_follow_it(prior):
    grid = np.linspace(-20, 20, 8001)
    density = np.exp(prior.log_density(np.exp(grid)) + grid)
    below = integrate.cumulative_trapezoid(density, grid, initial=0)
    draws = np.log(prior.draw(20_000, np.random.default_rng(0)))
    assert stats.kstest(draws, lambda u: np.interp(u, grid, below)).pvalue > 1e-4
