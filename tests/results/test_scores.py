"""Prediction summaries, folds and comparisons."""

from unittest.mock import Mock

import arviz as az
import bambi as bmb
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import chapter17 as ch
from chapter17.engine.evidence import bridge
from chapter17.engine.regression import Regression
from chapter17.results import leaving_out
from chapter17.results.leaving_out import leave_one_out


def test_the_prediction_summary_is_that_of_the_predictive_draws(intercepts_fit, running):
    draws, y = intercepts_fit.predict().to_numpy().reshape(-1, len(running)), running.net
    distance = np.abs(y - draws.mean(0))
    inside = [y.between(*np.quantile(draws, [a, 1 - a], axis=0)).mean() for a in (0.25, 0.025)]
    found = intercepts_fit.prediction_summary()
    assert found.mae == pytest.approx(distance.median(), rel=0.03)
    assert found.mae_scaled == pytest.approx((distance / draws.std(0)).median(), rel=0.03)
    np.testing.assert_allclose(found[["within_50", "within_95"]], inside, atol=3.5 / len(y))


def test_the_bridge_finds_an_outliers_density():
    # theta ~ N(0, 1) and y ~ N(theta, 1/4), at y = 4.
    rng = np.random.default_rng(1)
    with_y, without_y = rng.normal(3.2, np.sqrt(0.2), 20_000), rng.normal(size=4000)
    found = bridge(stats.norm.logpdf(4, with_y, 0.5), stats.norm.logpdf(4, without_y, 0.5))
    assert found == pytest.approx(stats.norm.logpdf(4, 0, np.sqrt(1.25)), abs=0.4)


def test_runner_17_is_refitted_and_still_shown(intercepts_fit):
    loo = intercepts_fit.loo("group")
    assert loo.influence_pareto_k.idxmax() == "17"
    assert loo.pareto_k.sel(group="17") == 0
    assert not loo.warning


def test_compare_agrees_with_arviz_and_leaves_the_fits_alone(intercepts_fit, pooled_fit):
    fits = {"pooled": pooled_fit, "intercepts": intercepts_fit}
    ours = ch.compare(fits, by="group", group="runner")
    theirs = az.compare({n: fit.loo("group", "runner") for n, fit in fits.items()}, round_to="none")
    columns = ["elpd", "se", "elpd_diff", "dse", "weight"]
    pd.testing.assert_frame_equal(ours[columns], theirs[columns], atol=1e-3)
    assert list(ours.index) == ["intercepts", "pooled"]


def test_groups_too_large_to_exponentiate_still_get_weights():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"g": np.repeat(range(30), 300), "x": rng.normal(size=9000)})
    table["y"] = 100 * (table.x + rng.normal(size=9000))
    fits = {f: ch.fit(bmb.Model(f, table), seed=1) for f in ("y ~ 1", "y ~ x")}
    assert ch.compare(fits, "group", "g").weight["y ~ x"] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    "change", [lambda t: t[1:], lambda t: t[::-1], lambda t: t.assign(net=np.log(t.net))]
)
def test_fits_of_different_rows_are_not_compared(running, pooled_fit, change):
    other = ch.fit(bmb.Model("net ~ age", change(running)), seed=1)
    with pytest.raises(ValueError, match="different rows or values of net"):
        ch.compare({"a": pooled_fit, "b": other})


def test_fits_of_different_responses_are_not_told_to_drop_rows(running, pooled_fit):
    logged = ch.fit(bmb.Model("log(net) ~ age", running), seed=1)
    with pytest.raises(ValueError, match=r"different responses, net and log\(net\)") as error:
        ch.compare({"a": pooled_fit, "b": logged})
    assert "drop" not in str(error.value)


def test_k_is_zero_only_for_a_unit_that_was_refitted():
    # A heavy tail, but of weights that are nearly equal; and weights that are all but equal.
    heavy = np.random.default_rng(0).pareto(1 / 1.2, 4000)
    held_out = -np.log1p(np.array([3 * heavy / heavy.max(), 1e-9 * heavy / heavy.max()]))
    loo = leave_one_out(lambda units: held_out[units], pytest.fail, False, [0, 1], "row", 4000)
    assert loo.pareto_k[0] == loo.influence_pareto_k[0] > 0.7
    assert np.isnan(loo.pareto_k[1])


def test_fits_with_different_groups_are_not_compared_by_group(running, intercepts_fit):
    other = ch.fit(bmb.Model("net ~ 1 + (1 | age)", running), seed=1)
    with pytest.raises(ValueError, match="different groups"):
        ch.compare({"a": intercepts_fit, "b": other}, by="group")


def test_groups_line_up_with_the_rows_that_bambi_kept(running):
    raw = ch.load("running", raw=True).set_index("year")
    dropped = ch.fit(bmb.Model("net ~ age", raw, dropna=True), seed=1)
    clean = ch.fit(bmb.Model("net ~ age", running), seed=1)
    assert dropped.loo("group", "runner").elpd_i.equals(clean.loo("group", "runner").elpd_i)


@pytest.mark.filterwarnings("ignore::chapter17.ConvergenceWarning")
def test_too_few_draws_for_loo_are_named(pooled_fit):
    with pytest.raises(ValueError, match="25 draws or more, and the fit has 24"):
        ch.fit(pooled_fit.model, draws=24, chains=1, seed=1).loo()


def test_bad_arguments_are_named(intercepts_fit, pooled_fit):
    for call, cause in [
        (lambda: intercepts_fit.cross_validate(k=37), "there are 36"),
        (lambda: intercepts_fit.cross_validate(k=1), "2 or more"),
        (lambda: intercepts_fit.loo("runner"), "'row' or 'group'"),
        (lambda: intercepts_fit.coefficients("age"), r"no factor.*\['runner'\]"),
        (lambda: pooled_fit.loo("group"), "Say which column"),
        (lambda: pooled_fit.cross_validate(group="runer"), "Did you mean 'runner'"),
        (lambda: pooled_fit.coefficients(), "no group term"),
        (lambda: ch.compare({"a": pooled_fit}), "two or more"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_most_folds_need_no_refit_and_have_a_refits_theta(monkeypatch):
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(100), 5)
    table = pd.DataFrame({"g": group, "y": rng.normal(size=100)[group] + rng.normal(size=500)})
    fit = ch.fit(ch.model("y ~ 1 + (1 | g)", table), seed=1)
    means, draw = [], Regression.draw

    def noting_theta(self, sigma, loadings, *arguments, **options):
        means.append([sigma.mean(), loadings.mean()])
        return draw(self, sigma, loadings, *arguments, **options)

    monkeypatch.setattr(Regression, "draw", noting_theta)
    monkeypatch.setattr(leaving_out, "sample", refits := Mock(wraps=leaving_out.sample))
    fit.cross_validate()
    assert refits.call_count <= 1  # one fold's effective share is near the limit, the rest over 0.5
    monkeypatch.setattr(leaving_out, "EVEN_ENOUGH", 2)
    fit.cross_validate()
    assert refits.call_count >= 10
    reweighted, refitted = np.reshape(means, (2, 10, 2))
    whole = fit.summary().loc[["sigma_y", "sigma_0"]]
    sd = (whole["upper"] - whole["lower"]).to_numpy() / 2.56
    error = sd * np.sqrt(1 / 1000 + 1 / 2000)  # from floors of the two effective sample sizes
    assert np.abs((reweighted - refitted) / error).max() < 5
    assert np.abs((refitted - refitted.mean(0)) / error).max() > 10
