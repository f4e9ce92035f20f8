"""The explorers' values, held against other routes to the same numbers."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import chapter17 as ch
from chapter17 import explorers
from tests.drawn import trial_table


def at(explorer, table, **setting):
    """The one row of a table that a setting of the controls shows."""
    rows = explorer.tables[table]
    (row,) = rows[(rows[list(setting)] == pd.Series(setting)).all(axis=1)].itertuples()
    return row


@pytest.fixture(scope="module")
def pooling(slopes_fit):
    return explorers.pooling(slopes_fit)


@pytest.fixture(scope="module")
def prediction(slopes_fit):
    return explorers.prediction(slopes_fit, new="Miles")


def test_no_spread_gives_every_runner_the_pooled_regression(pooling, slopes_fit, running):
    design = np.column_stack([np.ones(len(running)), running["age"] - running["age"].mean()])
    noise = float(slopes_fit.idata.posterior["sigma"].mean()) ** 2
    precision = design.T @ design / noise + np.diag([1 / 10**2, 1 / 1**2])
    _, slope = np.linalg.solve(precision, design.T @ running["net"] / noise + [100 / 10**2, 2.5])
    assert pooling.tables["shown"].query("step == 0")["slope"].to_numpy() == pytest.approx(slope)


def test_every_pooling_readout_says_that_sigma_y_is_held(pooling, slopes_fit):
    held = f"residual sd held at {float(slopes_fit.idata.posterior['sigma'].mean()):.2f}"
    assert all(text[1].endswith(held) for text in pooling.tables["shown"]["text"])


def test_the_largest_spread_gives_each_runner_their_own_least_squares(pooling, running):
    last = pooling.tables["shown"]["step"].max()
    for runner, races in running.groupby("runner"):
        line = at(pooling, "lines", group=str(runner), step=last)
        own = np.polyval(np.polyfit(races["age"], races["net"], 1), line.x)
        assert line.y == pytest.approx(own, abs=0.01)
        assert at(pooling, "limits", group=str(runner)).own == pytest.approx(own, abs=0.01)


def test_the_slider_starts_at_the_mark_where_lines_are_the_posteriors(pooling, slopes_fit):
    start = pooling.controls[1]["value"]
    assert pooling.tables["posterior"]["x"].tolist() == [start]
    shown = pooling.tables["shown"].query("step == @start")
    slopes = slopes_fit.coefficients().sel(coefficient="age", group=shown["group"].tolist())
    # Fixing Sigma at its mean is not averaging over it, but it is near on the posterior's scale.
    gap = np.abs(shown["slope"].to_numpy() - slopes.mean(("chain", "draw")))
    assert (gap < 0.1 * slopes.std(("chain", "draw"))).all()


@pytest.mark.parametrize(("rho", "sigma_1"), [(-0.9, 2.0), (0.0, 0.2), (0.5, 1.0)])
def test_the_fan_and_the_ellipse_have_the_chosen_covariance(intercepts_fit, rho, sigma_1):
    explorer = explorers.covariance(intercepts_fit)
    sigma_0 = float(np.sqrt((intercepts_fit.idata.posterior["1|runner_sigma"] ** 2).mean()))
    product = rho * sigma_0 * sigma_1
    wanted = np.array([[sigma_0**2, product], [product, sigma_1**2]])
    fan = at(explorer, "groups", rho=rho, sigma_1=sigma_1)
    levels = fan.left + (55 - 50) * fan.slope
    assert fan.right == pytest.approx(fan.left + (61 - 50) * fan.slope)
    assert np.cov(levels, fan.slope) == pytest.approx(wanted, abs=1e-9)

    slopes = at(explorer, "edge", rho=rho, sigma_1=sigma_1).slope - fan.slope.mean()
    drawn = explorer.panels[1]["marks"][0]["encode"]["update"]["x"]["signal"]
    edge = np.array([json.loads(drawn.removesuffix("[datum.i]")) - levels.mean(), slopes])
    distances = np.sum(edge * np.linalg.solve(wanted, edge), axis=0)
    assert distances == pytest.approx(stats.chi2.ppf(0.95, 2))


@pytest.mark.parametrize(("runner", "age"), [("1", 61), ("10", 50), ("Miles", 61), ("Miles", 64)])
def test_predictions_agree_with_predictive_draws(prediction, slopes_fit, runner, age):
    draws = slopes_fit.predict(pd.DataFrame({"runner": [runner], "age": age})).to_numpy().ravel()
    shown = at(prediction, "shown", group=runner, at=age)
    # Four standard errors at the explorer's 2,000 draws, as if the noise were simulated too.
    error = 4 * draws.std() / np.sqrt(2000)
    assert shown.mean == pytest.approx(draws.mean(), abs=error)
    assert [shown.lower, shown.upper] == pytest.approx(np.quantile(draws, [0.1, 0.9]), abs=error)
    assert np.sqrt(shown.noise + shown.line + shown.between) == pytest.approx(
        draws.std(), abs=error
    )
    assert (shown.between > 0) == (runner == "Miles")


def test_densities_share_one_scale(prediction):
    curves = prediction.tables["curve"]
    areas = curves["height"].map(np.sum) * curves["sd"]
    assert areas.to_numpy() == pytest.approx(areas.mean(), rel=0.01)


def test_an_explorer_shows_the_same_bytes_each_time_and_has_a_still(pooling, slopes_fit):
    data, _ = pooling._repr_mimebundle_()
    assert json.dumps(data) == json.dumps(explorers.pooling(slopes_fit)._repr_mimebundle_()[0])
    assert set(data) == {explorers.MIME_TYPE, "image/png", "text/plain"}


@pytest.mark.parametrize(("unit", "origin"), [(1, 1900), (0.001, 0), (3e7, 1e9)])
def test_every_setting_has_its_row_in_any_unit(running, unit, origin):
    table = running.assign(age=running["age"] * unit + origin)
    fit = ch.fit(ch.model("net ~ age + (age | runner)", table), seed=1)
    for explorer in (explorers.pooling(fit), explorers.covariance(fit), explorers.prediction(fit)):
        (stored,) = (data for data in explorer.chart()["data"] if data["name"] == "shown")
        settings = pd.DataFrame(json.loads(stored["values"]))
        assert settings.notna().all(axis=None)
        for control in explorer.controls:
            bind, found = control["bind"], set(settings[control["name"]])
            if bind["input"] == "range":  # browsers step a slider in decimal arithmetic
                low, high, step = (Decimal(str(bind[key])) for key in ("min", "max", "step"))
                assert found == {float(low + k * step) for k in range(int((high - low) / step) + 1)}
            assert control["value"] in found


def test_models_that_an_explorer_cannot_show_are_refused(pooled_fit, intercepts_fit, running):
    with pytest.raises(ValueError, match="grouping factor"):
        explorers.covariance(pooled_fit)
    with pytest.raises(ValueError, match="varying intercepts and slopes"):
        explorers.pooling(intercepts_fit)
    with pytest.raises(ValueError, match="is a runner in the data"):
        explorers.prediction(intercepts_fit, new="10")
    bent = ch.fit(ch.model("net ~ age + I(age ** 2) + (1 | runner)", running), seed=1)
    with pytest.raises(ValueError, match="straight in 'age'"):
        explorers.covariance(bent)
    voices = ch.fit(ch.model("pitch ~ attitude + (1 | subject)", ch.load("voices")), seed=1)
    with pytest.raises(ValueError, match="numeric"):
        explorers.prediction(voices)
    far = running.assign(age=running["age"] + 1e9)
    with pytest.raises(ValueError, match="far from 0"):
        explorers.prediction(ch.fit(ch.model("net ~ age + (age | runner)", far), seed=1))


@pytest.mark.parametrize("explore", [explorers.covariance, explorers.prediction])
def test_no_group_is_moved_along_a_group_level_predictor(explore):
    fit = ch.fit(ch.model("y ~ weight + (1 | patient)", trial_table()), seed=1)
    with pytest.raises(ValueError, match="varies within groups"):
        explore(fit)


@pytest.mark.parametrize(("factor", "label"), [("C(patient)", "4"), ("dose:bed", "10:1")])
def test_a_computed_factor_predicts_for_the_group_that_it_names(factor, label):
    table = trial_table()
    fit = ch.fit(ch.model(f"y ~ day + (day | {factor})", table), seed=1)
    own = np.polyfit(*table.loc[table.patient == 4, ["day", "y"]].T.to_numpy(), 1)
    shown = at(explorers.prediction(fit), "shown", group=label, at=6)
    assert shown.mean == pytest.approx(np.polyval(own, 6), abs=0.1)


@pytest.mark.parametrize("explore", [explorers.pooling, explorers.covariance, explorers.prediction])
def test_later_changes_to_the_table_or_to_idata_change_no_explorer(explore):
    table = trial_table().query("patient < 6")
    fit = ch.fit(ch.model("y ~ day + (day | patient)", table), seed=1)
    before = explore(fit).chart()
    fit.idata.posterior["sigma"] *= 10
    fit.model.data["day"] *= 2
    fit.model.data.attrs["labels"] = {"y": "Something else"}
    assert explore(fit).chart() == before
