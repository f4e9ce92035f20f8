"""Predictions for seen and unseen groups."""

import bambi as bmb
import numpy as np
import pandas as pd
import pytest

import chapter17 as ch
from chapter17.modelling import ids


def at_61(*runners):
    return pd.DataFrame({"runner": list(runners), "age": 61})


def flat(draws):
    return draws.to_numpy().reshape(-1, draws.sizes["row"])


def test_an_id_is_the_same_group_however_it_is_typed(slopes_fit):
    lines = flat(slopes_fit.expected(at_61(1, "1", 1.0, " 1 ", "1.0", np.int8(1))))
    own = slopes_fit.coefficients().sel(group="1").to_numpy().reshape(-1, 2) @ [1, 61]
    np.testing.assert_allclose(lines, np.tile(own[:, None], 6))


def test_ids_that_only_look_alike_stay_apart():
    known = ["007", "7", "9007199254740993"]
    asked = pd.Series(["007", 7, 9007199254740992], name="id", dtype=object)
    assert ids.match(asked, known) == ["007", "7", 9007199254740992]
    with pytest.raises(ValueError, match="could be any of"):
        ids.match(pd.Series([7.0], name="id"), known)


def test_each_unseen_group_has_its_own_draw_which_its_rows_share(slopes_fit):
    rows = at_61("newA", "newA", "newB")
    effects = flat(slopes_fit.expected(rows) - slopes_fit.expected(rows, population=True))
    np.testing.assert_array_equal(effects[:, 0], effects[:, 1])
    sd = np.sqrt(slopes_fit.covariance().to_numpy().reshape(-1, 2, 2) @ [1, 61] @ [1, 61])
    np.testing.assert_allclose(np.cov(effects[:, 1:].T / sd), np.eye(2), atol=0.05)


def test_the_same_call_repeats_and_other_calls_are_independent(intercepts_fit):
    miles, ada = (flat(intercepts_fit.predict(at_61(name)))[:, 0] for name in ("Miles", "Ada"))
    np.testing.assert_array_equal(miles, flat(intercepts_fit.predict(at_61("Miles")))[:, 0])
    assert abs(np.corrcoef(miles, ada)[0, 1]) < 0.1  # they share only the global line
    assert not np.allclose(miles, flat(intercepts_fit.predict(at_61("Miles"), seed=1))[:, 0])


@pytest.mark.parametrize("ordered", [False, True])
def test_an_unused_level_is_an_unseen_group(running, ordered):
    runner = pd.Categorical(running.runner, categories=range(1, 38), ordered=ordered)
    fit = ch.fit(bmb.Model("net ~ age + (1 | runner)", running.assign(runner=runner)), seed=1)
    unused, new = flat(fit.predict(at_61(37, "Miles"))).std(0)
    assert unused == pytest.approx(new, rel=0.07)
    assert len(fit.design.factor().groups) == fit.coefficients().sizes["group"] == 36
    assert fit.loo("group").n_data_points == 36


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (at_61(1, None), "'runner' is blank in the row with index 1"),
        (at_61(np.nan), "'runner' is blank"),
        (at_61(" "), "'runner' is blank"),
        (at_61(), "no rows"),
        (pd.DataFrame({"runner": [1], "Age": [61]}), "no column 'age'. Did you mean 'Age'"),
        (pd.DataFrame({"age": [61]}), "no column 'runner'"),
        (pd.DataFrame({"runner": [1], "age": ["?"]}), "'age' needs a number"),
        (pd.DataFrame({"runner": [1], "age": [np.nan]}), "'age' needs a number"),
        (pd.DataFrame({"runner": [1], "age": [np.inf]}), "'age' is inf"),
        (at_61(*range(13_000)), "Too many draws x rows"),
    ],
)
def test_bad_rows_are_named(intercepts_fit, rows, cause):
    with pytest.raises(ValueError, match=cause):
        intercepts_fit.predict(rows)


@pytest.mark.parametrize("dtype", ["category", int])
def test_no_pooling_knows_its_runners_and_no_others(running, dtype):
    fit = ch.fit(bmb.Model("net ~ 0 + C(runner) + age", running.astype({"runner": dtype})), seed=1)
    lines = flat(fit.expected(at_61(1, "1", 1.0)))
    assert np.ptp(lines, axis=1).max() < 1e-9
    with pytest.raises(ValueError, match="never saw"):
        fit.predict(at_61(99))
    for new_runner in (fit.cross_validate, lambda group: fit.loo("group", group)):
        with pytest.raises(ValueError, match="cannot predict a new runner"):
            new_runner(group="runner")


def test_predicting_changes_nothing_in_the_fit(running):
    model = bmb.Model("net ~ age + (1 | runner)", running)
    used, fresh = ch.fit(model, seed=1), ch.fit(model, seed=1)
    used.predict(at_61(1, "Miles"))
    assert used.idata.identical(fresh.idata)
    model.predict(used.idata, data=running[:3], kind="response")  # Bambi overwrites its input
    assert used.loo().elpd == fresh.loo().elpd
    assert used.prediction_summary().equals(fresh.prediction_summary())
    assert used.diagnostics().equals(fresh.diagnostics())
