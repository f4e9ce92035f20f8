"""With no priors given, units and origins do not matter and the estimates are lme4's."""

from functools import cache

import bambi as bmb
import numpy as np
import pandas as pd
import pytest

import chapter17 as ch
from tests import on_trial
from tests.witnesses.agreement import assert_agree, describe, distances, r_fit
from tests.witnesses.cases import CASES

FORMULAS = {
    "pooled": "net ~ age",
    "intercepts": "net ~ age + (1 | runner)",
    "slopes": "net ~ age + (age | runner)",
    "interactions": "net ~ age * previous + age * half + (age | runner)",
}
# Each column becomes unit * value + origin.
CHANGES = {
    "age minus 55": {"age": (1, -55)},
    "age in days": {"age": (365.25, 0)},
    "age plus 1900": {"age": (1, 1900)},
    "time in seconds from a far origin": {"net": (60, 1e9)},
    "everything at once": {"age": (-1e-3, 2.025), "previous": (1e4, -7), "net": (-1e-6, 1e-3)},
}
# The last age is far outside the data, where a prior on the slopes shows most.
NEW = pd.DataFrame(
    {
        "runner": ["1", "10", "Miles", "Miles"],
        "age": [61, 50, 55, 80],
        "previous": [4, 0, 2, 1],
        "half": ["even", "odd", "odd", "even"],
    }
)


def changed(table, change):
    moved = {
        name: unit * table[name] + origin
        for name, (unit, origin) in change.items()
        if name in table
    }
    return table.assign(**moved)


def results(formula, change, seed, covariance=None):
    """Predictions and sigma_y from changed data, brought back to minutes."""
    table = ch.load("running", raw=True).dropna(subset="net")
    table["half"] = pd.Categorical(np.where(table["year"] % 2, "odd", "even"))
    model = bmb.Model(formula, changed(table, change), categorical="runner")
    fit = ch.fit(model, covariance=covariance, seed=seed)
    assert fit.diagnostics()["divergences"] == 0
    unit, origin = change.get("net", (1, 0))
    predicted = on_trial.predictions(fit, changed(NEW, change))
    draws = {name: (values - origin) / unit for name, values in predicted.items()}
    return describe(draws | {"sigma_y": fit.idata.posterior["sigma"] / abs(unit)})


@cache
def unchanged(formula):
    return results(formula, {}, seed=1)


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)
def test_predictions_do_not_depend_on_unit_or_origin(formula, change):
    assert_agree(distances(results(formula, change, seed=2), unchanged(formula)))


def test_decov_on_raw_columns_does_depend_on_the_origin():
    raw, centred = (
        results(FORMULAS["slopes"], change, seed, ch.Decov())
        for seed, change in enumerate([{}, CHANGES["age minus 55"]])
    )
    with pytest.raises(AssertionError, match="prediction"):
        assert_agree(distances(raw, centred))


def beside_lme4(name, draws=1000):
    """Draws of each parameter under the default priors, lme4's estimates, and its errors."""
    fit = ch.fit(on_trial.bambi_model(CASES[name], priors=False), None, draws, on_trial.SEED)
    assert not fit.idata.sample_stats["diverging"].any()
    lme4 = r_fit(name)["lme4"]
    estimates = {f"beta_{k}": value for k, value in enumerate(lme4["beta"])}
    errors = dict(zip(estimates, lme4["beta_se"], strict=True))
    estimates |= {f"sigma_{k}": value for k, value in enumerate(lme4["sd"])}
    estimates |= {"sigma_y": lme4["sigma_y"]} | dict(zip(["rho"], lme4["rho"], strict=False))
    return on_trial.parameters(fit), estimates, errors


@pytest.mark.parametrize(
    "name", ["sleepstudy_intercepts", "sleepstudy_slopes", "voices", "spotify_intercepts"]
)
def test_estimates_are_close_to_lme4s(name):
    # With slopes, sigma_0's median is about 0.487 sds away. Fewer draws could not tell.
    draws, estimates, errors = beside_lme4(name, 40_000 if name == "sleepstudy_slopes" else 1000)
    for parameter, estimate in estimates.items():
        ours = draws[parameter]
        allowed = 0.25 * errors[parameter] if parameter in errors else 0.5 * ours.std()
        assert np.median(ours) == pytest.approx(estimate, abs=allowed), parameter


def test_lme4s_estimates_near_a_boundary_lie_inside_the_posterior():
    # lme4 puts rho at -0.97 here. A mode that near the edge is not the middle of a posterior.
    draws, estimates, _ = beside_lme4("spotify_slopes")
    for parameter, estimate in estimates.items():
        assert 0.025 < np.mean(draws[parameter] < estimate) < 0.975, parameter
