"""Hold nested and crossed models to rstanarm, to quadrature and to real refits."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import chapter17 as ch
from tests import on_trial
from tests.witnesses.agreement import (
    LIMIT,
    assert_agree,
    describe,
    distances,
    r_fit,
    rstanarm_summary,
    score_distances,
)
from tests.witnesses.several import CASES, Quadrature

INTERCEPTS = [name for name, case in CASES.items() if set(case.varying) == {"1"}]
FACTORS = [(name, factor) for name in INTERCEPTS for factor in CASES[name].group]
DRAWS = 2500


def fit_case(name, table=None, draws=DRAWS, decov=None):
    model = on_trial.several_model(CASES[name], table)
    return ch.fit(model, decov or ch.Decov(), draws=draws, seed=on_trial.SEED)


@cache
def fitted(name):
    return fit_case(name)


@cache
def truth(name):
    return Quadrature(CASES[name])


@cache
def least_ess(name):
    return fitted(name).diagnostics()["min_ess_bulk"]


def from_rstanarm(fit, name):
    draws = on_trial.parameters(fit) | on_trial.predictions(fit, pd.DataFrame(CASES[name].new))
    return distances(describe(draws), rstanarm_summary(name))


@pytest.mark.parametrize("name", CASES)
def test_posterior_and_predictions_are_rstanarms(name):
    assert least_ess(name) > 1000  # or large errors would agree with anything
    assert_agree(from_rstanarm(fitted(name), name))


def test_another_prior_on_one_factor_is_caught():
    wrong = fit_case("oats", decov={"Block": ch.Decov(scale=0.5), "Block:Variety": ch.Decov()})
    with pytest.raises(AssertionError, match=r"sigma_0\[Block\]"):
        assert_agree(from_rstanarm(wrong, "oats"))


@pytest.mark.parametrize("name", INTERCEPTS)
def test_sds_and_variance_shares_are_the_exact_ones(name):
    exact, fit = truth(name), fitted(name)
    total = 1 + np.sum(exact.tau**2, axis=1, keepdims=True)
    means = {"sigma_y": exact.mean(exact.sigma), "within": exact.mean(1 / total)}
    for factor, tau in zip(CASES[name].group, exact.tau.T[..., None], strict=True):
        means[f"sigma_0[{factor}]"] = exact.mean(tau * exact.sigma)
        means[factor] = exact.mean(tau**2 / total)
    draws = on_trial.variance_parameters(fit) | dict(fit.variance_shares().drop_vars("pi"))
    assert_agree(distances(describe(draws), pd.DataFrame({"mean": means})))


def test_variance_shares_with_a_slope_follow_their_definition():
    fit, nitro = fitted("oats_slopes"), CASES["oats_slopes"].table["nitro"]
    z = np.column_stack([np.ones(len(nitro)), nitro])
    parts = {
        "Block": np.einsum("na,cdab,nb->cd", z, fit.covariance("Block"), z) / len(z),
        "Block:Variety": fit.covariance("Block:Variety").to_numpy()[..., 0, 0],
        "within": fit.noise().to_numpy() ** 2,
    }
    shares, total = fit.variance_shares(), sum(parts.values())
    for name, part in (parts | {"between": total - parts["within"]}).items():
        np.testing.assert_allclose(shares[name], part / total)


# Leaving out


def elpd_distances(name, loo, units):
    """``units`` holds each unit's place in ``loo``, and which rows it is."""
    z = {}
    for place, out in units.items():
        elpd, sd = truth(name).elpd(out)
        if loo.pareto_k[place] == 0:  # refitted, which must be as good as weights with an sd of 1
            sd = 1
        z[place] = (float(loo.elpd_i[place]) - elpd) / sd * np.sqrt(least_ess(name))
    return pd.Series(z)


@pytest.mark.parametrize("name", INTERCEPTS)
def test_the_first_and_the_worst_rows_have_the_exact_elpd(name):
    loo = fitted(name).loo()
    rows = np.arange(loo.n_data_points)
    chosen = [0, *np.argsort(loo.elpd_i.to_numpy())[:2]]
    assert_agree(elpd_distances(name, loo, {row: rows == row for row in chosen}))


@pytest.mark.parametrize("name", CASES)
def test_elpd_is_rstanarms_on_the_rows_where_that_is_sound(name):
    witness = r_fit(name)["elpd"]
    ours = np.delete(fitted(name).loo().elpd_i.to_numpy(), witness["unsound_rows"])
    # Ours reweights theta alone, so rstanarm's error bounds it.
    assert ours.sum() == pytest.approx(witness["sound_rows"], abs=LIMIT * witness["mcse"])


def group_distances(name, factor, labels):
    loo = fitted(name).loo("group", factor)
    places = np.argsort(loo.elpd_i.to_numpy())[[0, 1, -1]]
    named = loo.elpd_i["group"].to_numpy()
    return elpd_distances(name, loo, {place: labels(named[place]) for place in places})


@pytest.mark.parametrize(("name", "factor"), FACTORS)
def test_the_worst_and_the_best_groups_have_the_exact_elpd(name, factor):
    assert_agree(group_distances(name, factor, lambda label: CASES[name].labels(factor) == label))


def test_a_block_left_out_without_one_of_its_rows_is_caught():
    blocks = CASES["oats"].labels("Block")
    stays = np.arange(len(blocks)) % 12 == 0
    with pytest.raises(AssertionError, match="standard errors apart"):
        assert_agree(group_distances("oats", "Block", lambda label: (blocks == label) & ~stays))


@pytest.mark.parametrize(
    ("name", "factor", "column", "kept"),
    [
        ("oats", "Block", "Block", ["I", "II", "V"]),  # its plots go with it
        ("voices_crossed", "scenario", "scenario", ["A", "B", "C"]),  # the subjects stay known
    ],
)
def test_cross_validation_is_what_real_refits_give(name, factor, column, kept):
    case = CASES[name]
    chosen = case.table[column].isin(kept)
    table, labels = case.table[chosen], case.labels(factor)[chosen]
    fit, folds = fit_case(name, table, 1000), [labels == label for label in np.unique(labels)]
    result = fit.cross_validate(len(folds), factor)

    def predicted(by, out):
        return by.predict(table[out]).to_numpy(), table[case.response][out].to_numpy()

    unseen = [predicted(fit_case(name, table[~out], 1000), out) for out in folds]
    assert_agree(score_distances(result, unseen))
    with pytest.raises(AssertionError, match="mae"):
        assert_agree(score_distances(result, [predicted(fit, out) for out in folds]))


# Own lines and prediction


def test_a_plots_line_includes_its_blocks():
    fit = fitted("oats_slopes")
    posterior, own = fit.idata.posterior, fit.coefficients("Block:Variety").sel(group="V:Victory")
    block, plot = fit.effects("Block").sel(group="V"), fit.effects("Block:Variety")
    expected = posterior["Intercept"] + block[..., 0] + plot.sel(group="V:Victory")[..., 0]
    np.testing.assert_allclose(own[..., 0], expected)
    row = pd.DataFrame({"Block": ["V"], "Variety": "Victory", "nitro": 0})
    np.testing.assert_allclose(own, fit.expected(row))


def test_a_subjects_line_includes_no_scenarios():
    fit = fitted("voices_crossed")
    expected = fit.idata.posterior["Intercept"] + fit.effects("subject")
    np.testing.assert_allclose(fit.coefficients("subject"), expected)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        (
            "oats_slopes",
            {"Block": ["I", "I", "II", "X", "X", "X", "Y"], "Variety": list("aaaaaba")},
        ),
        # One label in two factors names two things.
        ("voices_crossed", {"subject": list("AXXXYYB"), "scenario": list("XAXYXBY")}),
    ],
)
def test_rows_share_the_draws_of_the_new_levels_that_they_share(name, rows):
    fit = fitted(name)
    rows = pd.DataFrame(rows).assign(nitro=np.linspace(-1, 2, 7), attitude="polite")
    rest = (fit.expected(rows) - fit.expected(rows, population=True)).to_numpy()
    covariance = 0
    for factor, varying in zip(CASES[name].group, CASES[name].varying, strict=True):
        z = rows.assign(**{"1": 1})[list(dict.fromkeys(["1", varying]))].to_numpy()
        labels, effects = rows[factor.split(":")].agg(":".join, axis=1), fit.effects(factor)
        known = effects.reindex(group=labels, fill_value=0).to_numpy()
        rest = rest - np.sum(known * z, axis=-1)
        shared = np.equal.outer(*[labels.to_numpy()] * 2) & ~np.isin(labels, effects["group"])
        covariance = covariance + shared * (z @ fit.covariance(factor).to_numpy() @ z.T)
    # Draw by draw, what is left must be Normal with that covariance.
    sds = np.sqrt(np.diagonal(covariance, 0, -2, -1))
    excess = rest[..., None] * rest[..., None, :] - covariance
    excess = (excess / (sds[..., None] * sds[..., None, :])).reshape(-1, len(rows) ** 2)
    assert_agree(pd.Series(excess.mean(0) / excess.std(0) * np.sqrt(len(excess))))
