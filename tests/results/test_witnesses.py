"""Hold the helper to exact quadrature, to rstanarm and to real refits."""

from dataclasses import replace
from functools import cache

import arviz as az
import numpy as np
import pandas as pd
import pytest

import chapter17 as ch
from chapter17.results.leaving_out import REFIT_DRAWS
from tests import on_trial
from tests.witnesses import exact
from tests.witnesses.agreement import (
    LIMIT,
    STATISTICS,
    assert_agree,
    describe,
    distances,
    published,
    r_fit,
    rstanarm_summary,
    score_distances,
)
from tests.witnesses.cases import CASES, FITTED_IN_R
from tests.witnesses.definitions import response_covariance

GROUPED = [name for name, case in CASES.items() if case.group]


@cache
def truth(name):
    return exact.posterior(CASES[name])


@cache
def fitted(name):
    return on_trial.fit_case(CASES[name])


@cache
def ours(name):
    return summarise(fitted(name), CASES[name])


def summarise(fit, case):
    draws = on_trial.parameters(fit) | on_trial.predictions(fit, case.new_rows)
    if case.group:
        shares, coefficients = fit.variance_shares(), fit.coefficients()
        draws |= {"between": shares["between"], "pi_0": shares["pi"].isel(coefficient=0)}
        draws["thin_arm"] = draws["sigma_0"] > 5
        for k in range(case.q):
            draws |= on_trial.by_label(f"coefficient_{k}", coefficients.isel(coefficient=k))
    return describe(draws)


@cache
def least_ess(name):
    """The effective sample size of the variance parameters, at its lowest."""
    idata = fitted(name).idata
    theta = [variable for variable in idata.posterior if variable.endswith(("sigma", "_corr"))]
    sizes = [az.ess(idata, var_names=theta, method=method) for method in ("bulk", "tail")]
    return min(float(size[variable].min()) for size in sizes for variable in theta)


@cache
def our_loo(name, by):
    """Each unit's ELPD, with the Monte Carlo error that the exact posterior implies for it."""
    loo = fitted(name).loo(by=by)
    expected = truth(name).loo[by]
    expected = expected if by == "row" else expected.loc[loo.elpd_i[by].to_numpy()]
    refitted = np.asarray(loo.influence_pareto_k) > 0.7
    shorter = np.sqrt(on_trial.DRAWS / REFIT_DRAWS)
    sd = np.where(refitted, shorter * expected["sd_refitted"], expected["sd_reweighted"])
    error = sd / np.sqrt(least_ess(name))
    table = pd.DataFrame({"elpd": loo.elpd_i.to_numpy(), "mcse": error}, expected.index)
    assert loo.elpd == pytest.approx(table["elpd"].sum())
    return table


# The witnesses themselves


@pytest.mark.parametrize("name", ["running_intercepts", "running_literal_prior", "running_slopes"])
def test_quadrature_gives_the_published_posterior(name):
    expected = published("quadrature", name)
    for by, units in truth(name).loo.items():
        assert units["elpd"].sum() == pytest.approx(expected.loc[f"elpd_{by}", "mean"], abs=0.2)
    expected = expected.dropna(subset="sd")
    gap = (truth(name).summary.loc[expected.index] - expected).div(expected["sd"], axis=0)
    # Those figures are good to 0.01 posterior sd, and rounded by as much again.
    assert gap.abs().max(axis=None) < 0.02


def test_quadrature_does_not_depend_on_its_grid():
    usual = truth("sleepstudy_slopes")
    other = exact.posterior(CASES["sleepstudy_slopes"], step=0.19, correlations=13)
    gap = (usual.summary - other.summary).div(usual.summary["sd"], axis=0)
    assert gap.abs().max(axis=None) < 0.005
    assert np.allclose(usual.loo["group"]["elpd"], other.loo["group"]["elpd"], rtol=0, atol=0.005)


@pytest.mark.parametrize("name", FITTED_IN_R)
def test_the_two_witnesses_agree(name):
    witness = rstanarm_summary(name)
    assert_agree(distances(witness, truth(name).summary.loc[witness.index]))


# The posterior


@pytest.mark.parametrize("name", CASES)
def test_posterior_and_predictions_are_the_exact_ones(name):
    assert_agree(distances(ours(name), truth(name).summary))


@pytest.mark.parametrize("name", FITTED_IN_R)
def test_posterior_and_predictions_are_rstanarms(name):
    assert_agree(distances(ours(name), rstanarm_summary(name)))


@pytest.mark.parametrize("name", FITTED_IN_R)
def test_the_summary_table_is_the_exact_one(name):
    table = fitted(name).summary().rename(columns={"lower": "q10", "median": "q50", "upper": "q90"})
    shown = ours(name).loc[table.index].assign(**table[["q10", "q50", "q90"]])
    assert_agree(distances(shown, truth(name).summary.loc[table.index]))


def test_the_thin_arm_is_visited_as_often_as_it_should_be():
    share = truth("running_slopes").summary.loc["thin_arm", "mean"]
    assert round(share, 3) == 0.013
    arm = ours("running_slopes").loc["thin_arm"]
    assert abs(arm["mean"] - share) < LIMIT * arm["mcse_mean"] < share / 2


@pytest.mark.parametrize("name", CASES)
def test_the_sampler_is_healthy(name):
    diagnostics = fitted(name).diagnostics()
    assert diagnostics["divergences"] == 0
    assert diagnostics["max_r_hat"] < 1.01
    # A poor sampler would have large errors, and so agree with anything.
    assert diagnostics["min_ess_bulk"] > 2000


# Leaving out


@pytest.mark.parametrize(
    ("name", "by"), [*((name, "row") for name in CASES), *((name, "group") for name in GROUPED)]
)
def test_each_units_elpd_is_the_exact_one(name, by):
    loo = our_loo(name, by)
    assert_agree((loo["elpd"] - truth(name).loo[by]["elpd"]) / loo["mcse"])


@pytest.mark.parametrize("name", FITTED_IN_R)
def test_elpd_is_rstanarms_on_the_rows_where_that_is_sound(name):
    witness = r_fit(name)["elpd"]
    loo = our_loo(name, "row").drop(witness["unsound_rows"])
    error = np.hypot(witness["mcse"], np.linalg.norm(loo["mcse"]))
    assert loo["elpd"].sum() == pytest.approx(witness["sound_rows"], abs=LIMIT * error)


def held_out_density(fit, case, rows):
    """For each draw, the joint density of rows that the fit has not seen."""
    fit = fit.thin(4000)
    unseen = not set(case.labels(rows)) & set(fit.design.factor().groups)
    gap = rows[case.response].to_numpy() - fit.expected(rows, population=unseen).to_numpy()[0]
    sigma_y, between = fit.idata.posterior["sigma"].to_numpy()[0], fit.covariance().to_numpy()[0]
    z, group = case.varying_columns(rows), case.labels(rows)
    covariance = response_covariance(z, group, sigma_y, between * unseen)
    squares = np.sum(gap * np.linalg.solve(covariance, gap[..., None])[..., 0], axis=1)
    return np.exp(-0.5 * squares) / np.sqrt(np.linalg.det(2 * np.pi * covariance))


@pytest.mark.parametrize(
    ("name", "by", "units"),
    [
        ("running_intercepts", "row", [0, 82, 124]),
        ("running_intercepts", "group", ["1", "17", "29"]),
        ("sleepstudy_slopes", "row", [0, 9, 59]),
        ("sleepstudy_slopes", "group", ["308", "335"]),
    ],
)
def test_loo_is_what_real_refits_give(name, by, units):
    case, loo, z = CASES[name], our_loo(name, by), {}
    table = ch.load(case.data).reset_index(drop=True)
    for unit in units:
        out = table.index == unit if by == "row" else case.labels(table) == unit
        refit = on_trial.fit_case(case, table[~out], draws=1000)
        density = describe({unit: held_out_density(refit, case, table[out])}).loc[unit]
        error = np.hypot(density["mcse_mean"] / density["mean"], loo.loc[unit, "mcse"])
        z[unit] = (loo.loc[unit, "elpd"] - np.log(density["mean"])) / error
    assert_agree(pd.Series(z))


@pytest.mark.parametrize("name", FITTED_IN_R)
def test_prediction_summary_follows_its_definition_and_is_rstanarms(name):
    fit = fitted(name)
    fold = fit.predict(seed=1).to_numpy(), fit.design.y
    assert_agree(score_distances(fit.prediction_summary(), [fold]))
    assert_agree(score_distances(published("rstanarm", name)["mean"], [fold]))


def first_groups(case, count):
    table = ch.load(case.data)
    labels = np.unique(case.labels(table))[:count]
    return table[np.isin(case.labels(table), labels)], set(labels.tolist())


def real_folds(case, table, folds, fit=None):
    """Predictions for each fold's groups from a fit without them, or from the fit given."""
    for labels in folds:
        out = np.isin(case.labels(table), list(labels))
        refit = fit or on_trial.fit_case(case, table[~out], draws=1000)
        yield refit.predict(table[out]).to_numpy(), table[case.response][out].to_numpy()


@pytest.mark.parametrize("name", ["voices", "sleepstudy_slopes"])
def test_cross_validation_is_what_real_refits_give(name):
    case = CASES[name]
    table, labels = first_groups(case, 6)
    fit, folds = on_trial.fit_case(case, table, draws=1000), [{label} for label in sorted(labels)]
    result = fit.cross_validate(k=len(folds))
    assert_agree(score_distances(result, list(real_folds(case, table, folds))))
    with pytest.raises(AssertionError, match="mae"):
        assert_agree(score_distances(result, list(real_folds(case, table, folds, fit))))


def test_cross_validation_with_larger_folds_is_one_way_to_deal_whole_groups():
    case = CASES["sleepstudy_intercepts"]
    table, labels = first_groups(case, 4)
    result = on_trial.fit_case(case, table, draws=1000).cross_validate(k=2)
    first, *others = sorted(labels)
    deals = [[{first, other}, labels - {first, other}] for other in others]
    z = [score_distances(result, list(real_folds(case, table, folds))) for folds in deals]
    assert sum(each.abs().max() <= LIMIT for each in z) == 1


# The comparisons can fail


@pytest.mark.parametrize(
    ("change", "caught_in"),
    [
        ({"prior_mean": [100, 3]}, "beta_1"),
        ({"sigma_rate": 0.7}, "sigma_y"),
        ({"sigma_0_rate": 0.072}, "sigma_0"),
    ],
)
def test_a_slightly_different_prior_is_caught_by_both_witnesses(change, caught_in):
    case = replace(CASES["running_intercepts"], **change)
    wrong = summarise(on_trial.fit_case(case), case)
    for witness in truth("running_intercepts").summary, rstanarm_summary("running_intercepts"):
        with pytest.raises(AssertionError, match=caught_in):
            assert_agree(distances(wrong, witness))


def test_a_sampler_that_missed_the_thin_arm_is_caught():
    sigma_0 = on_trial.parameters(fitted("running_slopes"))["sigma_0"]
    wrong = describe({"sigma_0": sigma_0[sigma_0 < 5][:19000]})
    with pytest.raises(AssertionError, match="sigma_0"):
        assert_agree(distances(wrong, truth("running_slopes").summary.loc[["sigma_0"]]))


@pytest.mark.parametrize("name", GROUPED)
def test_a_shift_of_a_tenth_of_an_sd_in_any_mean_is_caught(name):
    wrong, witness = ours(name).copy(), truth(name).summary.dropna(subset="sd")
    away = np.sign(wrong["mean"] - witness["mean"])
    wrong["mean"] += 0.1 * away * witness["sd"]
    assert distances(wrong, witness[STATISTICS[:1]]).abs().min() > LIMIT


@pytest.mark.parametrize("by", ["row", "group"])
def test_the_elpd_of_a_slightly_different_model_is_caught(by):
    loo = our_loo("running_literal_prior", by)
    with pytest.raises(AssertionError, match="standard errors apart"):
        assert_agree((loo["elpd"] - truth("running_intercepts").loo[by]["elpd"]) / loo["mcse"])
