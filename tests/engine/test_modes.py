"""The draws are the posterior, also where it has several modes. ``make hard-data`` tries more."""

import bambi as bmb
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import chapter17 as ch
from chapter17.engine import modes, sampling
from scripts import hard_fits
from tests.witnesses.agreement import assert_agree
from tests.witnesses.hard_data import KINDS


def two_slopes(groups=30, rows=20, reach=30, noise=0.1):
    """Within groups y rises by 1 with x, and by -2 with w. Between them it is flat."""
    rng = np.random.default_rng(0)
    g, (dx, dw) = np.repeat(np.arange(groups), rows), rng.normal(size=(2, groups * rows))
    x, w = rng.normal(0, reach, (2, groups))[:, g] + [dx, dw]
    y = dx + rng.normal(0, noise, len(g))
    return pd.DataFrame({"g": g, "x": x, "w": w, "y": y, "both": y - 2 * dw})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_varying_intercepts_on_hard_data_are_the_exact_posterior(kind, seed):
    assert_agree(hard_fits.trial(hard_fits.compare, "intercepts", kind, seed)[0])


@pytest.mark.parametrize(
    ("model", "kind", "seed"),
    [("nested", "outliers", 0), ("crossed", "two slopes", 1), ("independent", "two slopes", 0)],
)
def test_several_group_terms_on_hard_data_are_the_exact_posterior(model, kind, seed):
    # The first two tables give two modes.
    assert_agree(hard_fits.trial(hard_fits.compare, model, kind, seed)[0])


@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        ("imbalance", 0),  # the posteriors with and without the large group do not overlap
        ("outliers", 3),  # nor do those with and without an outlier
        ("outliers", 1),  # without one group there is a mode that the fit does not have
        ("huge ratio", 2),  # sigma_0 is 30,000 sigma_y, so the hat matrix is I up to rounding
    ],
)
def test_each_groups_elpd_on_hard_data_is_the_exact_one(kind, seed):
    gaps, _ = hard_fits.trial(hard_fits.compare_elpds, "intercepts", kind, seed)
    assert gaps.abs().max(skipna=False) < hard_fits.ELPD_LIMIT


def test_varying_slopes_in_the_far_mode_are_the_exact_posterior():
    assert_agree(hard_fits.compare(two_slopes(6, 5, reach=5, noise=0.05), "slopes", 1)[0])


@pytest.mark.parametrize(
    ("formula", "slope"),
    [("y ~ x + (1 | g)", 1), ("y ~ x + (x | g)", 1), ("both ~ w + x + (x + w | g)", -2)],
)
def test_the_slope_within_groups_is_found(formula, slope):
    summary = ch.fit(ch.model(formula, two_slopes()), seed=1).summary()["median"]
    assert summary.beta_1 == pytest.approx(slope, abs=0.02)
    assert summary.sigma_y == pytest.approx(0.1, abs=0.015)


def test_refits_find_it_too():
    fit = ch.fit(ch.model("y ~ x + (1 | g)", two_slopes()), seed=1)
    # In the wrong mode a new group's mean would be known to about 1, not to tens.
    assert fit.cross_validate(k=3).mae > 10


def test_modes_of_like_mass_that_no_chain_crosses_are_weighted(monkeypatch):
    table = two_slopes(groups=24, rows=3, reach=15)
    distances, warned = hard_fits.compare(table, "intercepts", 1)
    assert_agree(distances)
    assert not warned
    fit = ch.fit(ch.model("y ~ x + (1 | g)", table), seed=1)
    assert 0.1 < (fit.idata.posterior["x"] > 0.5).mean() < 0.9

    monkeypatch.setattr(sampling, "find_modes", lambda *args: modes.find_modes(*args)[:1])
    with pytest.raises(AssertionError, match="standard errors apart"):
        assert_agree(hard_fits.compare(table, "intercepts", 1)[0])


@pytest.mark.parametrize(("model", "seed"), [("intercepts", 12), ("crossed", 5)])
def test_modes_that_a_chain_would_soon_leave_keep_their_share(model, seed):
    distances, warned = hard_fits.trial(hard_fits.compare, model, "imbalance", seed)
    assert_agree(distances)
    assert not warned


@pytest.mark.parametrize("gap", [8, 14, 20])
def test_a_prior_that_the_data_contradict_gives_two_modes_without_groups(gap):
    y = gap + np.random.default_rng(0).normal(0, 0.1, 21)
    priors = {
        "Intercept": bmb.Prior("Normal", mu=0, sigma=1),
        "sigma": bmb.Prior("Exponential", lam=0.1),
    }
    fit = ch.fit(bmb.Model("y ~ 1", pd.DataFrame({"y": y}), priors=priors), seed=1)
    sigma = np.geomspace(0.01, 300, 500)
    density = [stats.multivariate_normal.logpdf(y, 0 * y, 1 + s**2 * np.eye(21)) for s in sigma]
    narrow = special.softmax(density + np.log(sigma) - 0.1 * sigma)[sigma < 1].sum()
    assert (fit.idata.posterior["sigma"] < 1).mean() == pytest.approx(narrow, abs=0.04)
