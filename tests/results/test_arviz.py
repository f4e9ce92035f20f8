"""All of ArviZ reads a fit, and the tools of Bambi that the docs recommend are right on it."""

import arviz as az
import bambi as bmb
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import chapter17 as ch
from tests.conftest import lecture_model

CROSSED = "pitch ~ attitude + (attitude | subject) + (1 | scenario)"


@pytest.fixture(scope="module")
def crossed():
    return ch.fit(ch.model(CROSSED, ch.load("voices")), seed=1)


@pytest.mark.filterwarnings("ignore:Estimated shape parameter of Pareto")
def test_arviz_loo_is_ours_where_its_weights_are_sound(crossed):
    theirs, ours = az.loo(crossed.to_arviz(), pointwise=True), crossed.loo()
    sound = theirs.pareto_k.values < 0.5
    assert sound.mean() > 0.9
    np.testing.assert_allclose(theirs.elpd_i[sound], ours.elpd_i[sound], atol=0.1)
    assert theirs.p == pytest.approx(ours.p, abs=0.5)


def test_the_groups_hold_what_their_names_say(crossed):
    tree = crossed.to_arviz()
    np.testing.assert_array_equal(tree["posterior_predictive"]["pitch"], crossed.predict())
    rate = 1 / crossed.design.y.std(ddof=1)
    for name in ("sigma", "1|scenario_sigma"):
        assert stats.kstest(tree["prior"][name][0], stats.expon(0, 1 / rate).cdf).pvalue > 1e-4
    noise = (
        tree["prior_predictive"]["pitch"]
        - crossed.model.predict(tree.assign(posterior=tree["prior"]), inplace=False)["posterior"][
            "mu"
        ]
    )
    assert (noise / tree["prior"]["sigma"]).std() == pytest.approx(1, abs=0.02)


def test_arviz_draws_its_checks(crossed):
    tree = crossed.to_arviz()
    for plot in az.plot_ppc_dist(tree), az.plot_prior_posterior(tree, var_names=["sigma"]):
        figure = plot.viz["figure"].item()
        assert len(figure.axes[0].lines) >= 2
        plt.close(figure)


def test_the_log_prior_is_that_of_the_stated_priors(running):
    priors = {
        "Intercept": bmb.Prior("Normal", mu=100, sigma=10),
        "age": bmb.Prior("Normal", mu=2.5, sigma=1),
        "sigma": bmb.Prior("Exponential", lam=0.072),
        "1|runner": bmb.Prior("Normal", mu=0, sigma=bmb.Prior("HalfNormal", sigma=9)),
    }
    tree = ch.fit(bmb.Model("net ~ age + (1 | runner)", running, priors=priors), seed=1).to_arviz()
    draws = tree["posterior"]
    expected = {
        "Intercept": stats.norm(100, 10).logpdf(draws.Intercept + running.age.mean() * draws.age),
        "age": stats.norm(2.5, 1).logpdf(draws.age),
        "sigma": stats.expon(0, 1 / 0.072).logpdf(draws.sigma),
        "Sigma|runner": stats.halfnorm(0, 9).logpdf(draws["1|runner_sigma"]),
    }
    assert list(tree["log_prior"].data_vars) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(tree["log_prior"][name], values)


def test_the_log_prior_under_decov_follows_its_definition(running):
    fit = ch.fit(
        lecture_model("net ~ age + (age | runner)", running), ch.Decov(3, 2, 4, 0.5), seed=1
    )
    tree, covariance = fit.to_arviz(), fit.covariance().to_numpy()
    trace = np.trace(covariance, axis1=2, axis2=3)
    expected = stats.gamma(4).logpdf(np.sqrt(trace / 2) / 0.5 / fit.noise())
    expected += stats.beta(2, 2).logpdf(covariance[..., 0, 0] / trace)
    expected += stats.beta(3, 3, -1, 2).logpdf(tree["posterior"]["runner_corr"][..., 0])
    assert np.ptp(tree["log_prior"]["Sigma|runner"].values - expected) < 1e-6


def test_the_default_log_prior_does_not_move_with_a_predictors_origin(running):
    totals = []
    for table in running, running.assign(age=running.age * 12 + 5000):
        fit = ch.fit(ch.model("net ~ age + (age | runner)", table), seed=1)
        totals.append(fit.to_arviz()["log_prior"].dataset.to_dataarray().sum("variable").values)
    assert totals[0].std() == pytest.approx(totals[1].std(), rel=0.1)


@pytest.mark.parametrize(("scale", "least", "most"), [(0.02, 0.5, 0.75), (5, 0, 0.05)])
def test_sensitivity_shows_a_prior_that_drags_sigma_0(running, scale, least, most):
    model = lecture_model("net ~ age + (1 | runner)", running)
    tree = ch.fit(model, ch.Decov(scale=scale), seed=1).to_arviz()
    table = az.psense_summary(tree, var_names=["1|runner_sigma"], prior_var_names=["Sigma|runner"])
    assert least <= table["prior"].item() < most


def test_bambi_is_right_on_known_groups(crossed):
    model, rows, idata = crossed.model, crossed.design.data[::7], crossed.to_arviz()
    mean = model.predict(idata, data=rows, inplace=False)["posterior"]["mu"]
    np.testing.assert_allclose(mean, crossed.expected(rows))
    line = model.predict(idata, data=rows, inplace=False, include_group_specific=False)
    np.testing.assert_allclose(line["posterior"]["mu"], crossed.expected(rows, population=True))
    drawn = model.predict(idata, kind="response", inplace=False, random_seed=1)
    noise = drawn["posterior_predictive"]["pitch"] - crossed.expected().values
    assert (noise / crossed.noise()).std() == pytest.approx(1, abs=0.01)
    theirs = model.compute_log_likelihood(crossed.idata, inplace=False)["log_likelihood"]["pitch"]
    np.testing.assert_allclose(theirs, idata["log_likelihood"]["pitch"])


@pytest.mark.filterwarnings("ignore:'sample_new_groups'", "ignore:Constructing a Categorical")
def test_bambi_gives_all_new_groups_one_effect_as_the_docs_say(intercepts_fit):
    rows = pd.DataFrame({"runner": ["Ada", "Miles"], "age": 61})
    options = {"sample_new_groups": True, "inplace": False}
    mean = intercepts_fit.model.predict(intercepts_fit.idata, data=rows, **options)["posterior"][
        "mu"
    ]
    np.testing.assert_array_equal(mean[..., 0], mean[..., 1])
