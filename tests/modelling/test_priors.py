"""A prior that the user set is honoured, or refused by name."""

from functools import partial

import bambi as bmb
import numpy as np
import pytest
from bambi import Prior
from scipy import stats

import chapter17 as ch

INTERCEPTS, SLOPES = "net ~ age + (1 | runner)", "net ~ age + (age | runner)"


def group_prior(family, **args):
    return Prior("Normal", mu=0, sigma=Prior(family, **args))


def follows(draws, distribution):
    return stats.kstest(np.ravel(draws), distribution.cdf).pvalue > 1e-4


def test_the_prior_predictive_draws_from_the_stated_priors(running):
    priors = {
        "Intercept": Prior("Normal", mu=100, sigma=10),
        "age": Prior("Normal", mu=2.5, sigma=1),
        "sigma": Prior("Exponential", lam=0.072),
    }
    model = bmb.Model(INTERCEPTS, running, priors=priors)
    simulated = ch.prior_predictive(model, ch.Decov(), draws=4000, seed=1)
    prior = simulated.idata.prior
    assert follows(prior["Intercept"] + running.age.mean() * prior["age"], stats.norm(100, 10))
    assert follows(prior["age"], stats.norm(2.5, 1))
    assert follows(prior["sigma"], stats.expon(scale=1 / 0.072))
    assert follows(prior["1|runner_sigma"] / prior["sigma"], stats.expon())
    assert follows(prior["1|runner"] / prior["1|runner_sigma"], stats.norm())
    assert follows((simulated.predict() - simulated.expected()) / prior["sigma"], stats.norm())


def test_priors_on_group_sds_speak_of_raw_coefficients_with_a_flat_correlation(running):
    priors = {
        "1|runner": group_prior("Gamma", alpha=3, beta=0.5),
        "age|runner": group_prior("HalfNormal", sigma=2),
    }
    prior = ch.prior_predictive(bmb.Model(SLOPES, running, priors=priors), seed=1).idata.prior
    assert follows(prior["1|runner_sigma"], stats.gamma(3, scale=2))
    assert follows(prior["age|runner_sigma"], stats.halfnorm(scale=2))
    assert follows(prior["runner_corr"], stats.uniform(-1, 2))


@pytest.mark.parametrize(
    ("term", "prior", "symbol", "value"),
    [
        ("age", Prior("Normal", mu=-3, sigma=0.001), "beta_1", -3),
        ("common", Prior("Normal", mu=-3, sigma=0.001), "beta_1", -3),
        ("sigma", Prior("LogNormal", mu=np.log(9), sigma=0.001), "sigma_y", 9),
        ("1|runner", group_prior("Gamma", mu=4, sigma=0.004), "sigma_0", 4),
        ("age|runner", group_prior("Gamma", mu=4, sigma=0.004), "sigma_1", 4),
    ],
)
def test_a_sharp_prior_pins_its_parameter(running, term, prior, symbol, value):
    fit = ch.fit(bmb.Model(SLOPES, running, priors={term: prior}), seed=1)
    assert fit.summary()["median"][symbol] == pytest.approx(value, rel=0.005)
    assert "yours" in set(fit.priors.source)


def test_without_centring_the_intercepts_prior_is_at_zero(running):
    priors = {"Intercept": Prior("Normal", mu=40, sigma=0.01)}
    fit = ch.fit(bmb.Model("net ~ age", running, priors=priors, center_predictors=False), seed=1)
    assert fit.summary()["median"].beta_0 == pytest.approx(40, abs=0.01)


def test_each_level_of_a_category_can_have_its_own_prior():
    priors = {"genre": Prior("Normal", mu=[1, 2, 3, 4, 5], sigma=0.001)}
    fit = ch.fit(bmb.Model("danceability ~ genre", ch.load("spotify"), priors=priors), seed=1)
    np.testing.assert_allclose(fit.summary()["median"][1:6], [1, 2, 3, 4, 5], atol=0.001)


@pytest.mark.parametrize("name", ["age", "sigma"])
def test_set_priors_never_passes_automatic_priors_off_as_the_users(running, name):
    model = bmb.Model(SLOPES, running, priors={"age": Prior("Normal", mu=2.5, sigma=1)})
    model.set_priors({name: Prior("Normal" if name == "age" else "HalfNormal", sigma=2)})
    with pytest.raises(ValueError, match=r"After set_priors.*priors="):
        ch.fit(model)


def test_set_priors_is_honoured_if_it_names_them_all(running):
    priors = {"Intercept": Prior("Normal", mu=9, sigma=2), "sigma": Prior("HalfNormal", sigma=2)}
    model = bmb.Model("net ~ 1", running)
    model.set_priors(priors)
    at_once = ch.prior_predictive(bmb.Model("net ~ 1", running, priors=priors))
    assert ch.prior_predictive(model).priors.equals(at_once.priors)


def test_the_table_of_priors_can_be_typed_back_in():
    songs, formula = ch.load("spotify"), "danceability ~ valence + genre + (valence | artist)"
    table = ch.prior_predictive(ch.model(formula, songs)).priors.drop("covariance")
    families = {name: partial(Prior, name) for name in ("Normal", "Exponential")}
    typed = {name: eval(text, families) for name, text in table.prior.items()}
    again = ch.prior_predictive(ch.model(formula, songs, typed)).priors.drop("covariance")
    assert list(again.index) == list(table.index)
    assert set(again.source) == {"yours"}
    with pytest.raises(ValueError, match=r"covariance=ch\.Decov"):
        ch.model(formula, songs, {"covariance": ch.Decov()})


@pytest.mark.parametrize(
    ("term", "prior"),
    [
        ("age", Prior("StudentT", nu=3, mu=0, sigma=1)),
        ("age", Prior("Normal", mu=0, tau=1)),
        ("age", Prior("Normal", mu=0, sigma=-1)),
        ("age", Prior("Normal", mu=[0, 1], sigma=1)),
        ("Intercept", Prior("Flat")),
        ("sigma", Prior("Uniform", lower=0, upper=50)),
        ("sigma", Prior("Exponential", rate=1)),
        ("sigma", 5),
        ("1|runner", Prior("Normal", mu=3, sigma=Prior("HalfNormal", sigma=1))),
        ("1|runner", Prior("Normal", mu=Prior("Normal", mu=0, sigma=1), sigma=1)),
        ("1|runner", Prior("StudentT", nu=3, sigma=Prior("HalfNormal", sigma=1))),
        ("1|runner", group_prior("HalfNormal", sigma=Prior("Exponential", lam=1))),
    ],
)
def test_a_prior_that_cannot_be_honoured_is_refused_by_name(running, term, prior):
    with pytest.raises(ValueError) as error:
        ch.fit(bmb.Model(INTERCEPTS, running, priors={term: prior}))
    assert f"on {term!r}" in str(error.value)


def test_a_misspelt_prior_is_an_error_in_plain_bambi_too(running):
    with pytest.raises(ValueError, match="agee"):
        bmb.Model(INTERCEPTS, running, priors={"agee": Prior("Normal", mu=0, sigma=1)})


def test_decov_is_refused_where_it_would_be_ignored(running):
    model = bmb.Model(INTERCEPTS, running, priors={"1|runner": group_prior("Exponential", lam=1)})
    with pytest.raises(ValueError, match="Keep one of the two"):
        ch.fit(model, ch.Decov())
    with pytest.raises(ValueError, match="no group term"):
        ch.fit(bmb.Model("net ~ age", running), ch.Decov())
    with pytest.raises(ValueError, match="scale must be a positive number"):
        ch.Decov(scale=0)
