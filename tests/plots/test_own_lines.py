"""A group is drawn at its own group-level predictors, and a figure shows only what it says."""

from functools import cache

import bambi as bmb
import numpy as np
import pandas as pd
import pytest

import chapter17 as ch
from chapter17 import plots
from tests.drawn import parts, paths, points, slope, texts, trial_table

TRIAL = trial_table()
PATIENTS = TRIAL.groupby("patient").first()
ON_DRUG = (PATIENTS.arm == "drug").to_numpy()
# Each patient's least-squares level on the mean day, and slope.
OWN = np.array(
    [np.polyfit(p.day - TRIAL.day.mean(), p.y, 1)[::-1] for _, p in TRIAL.groupby("patient")]
)
BY_ARM = "y ~ arm * day + (day | patient)"


@cache
def fitted(formula):
    return ch.fit(ch.model(formula, TRIAL), seed=1)


def words(figure):
    return " ".join(texts(figure))


def interval_medians(figure):
    """The medians that `group_intervals` shows, in the order of the patients."""
    (ax,) = figure.axes
    labels = [int(label.get_text()) for label in ax.get_yticklabels()]
    return points(ax, "median")[np.argsort(labels), 0]


def centres_in_key(ax):
    """The last word of each setting that the key names, with its colour."""
    (key,) = ax.figure.legends
    entries = zip([text.get_text() for text in key.texts], key.legend_handles, strict=True)
    return {text.split()[-1]: line.get_color() for text, line in entries if "=" in text}


def test_intervals_show_each_patients_own_slope_and_level():
    assert interval_medians(plots.group_intervals(fitted(BY_ARM), "day")) == pytest.approx(
        OWN[:, 1], abs=0.06
    )
    figure = plots.group_intervals(fitted(BY_ARM), at={"day": TRIAL.day.mean()})
    assert interval_medians(figure) == pytest.approx(OWN[:, 0], abs=0.1)
    assert "each group's own arm" in words(figure)


def test_a_group_level_predictor_is_set_only_on_request_and_never_renames_a_group():
    own, asked = (plots.group_intervals(fitted(BY_ARM), at=at) for at in ({}, {"arm": "drug"}))
    moved = ~np.isclose(interval_medians(own), interval_medians(asked))
    assert np.array_equal(moved, ~ON_DRUG)
    assert "arm = drug" in words(asked) and "own" not in words(asked)
    with pytest.raises(ValueError, match="'dose' is no predictor to set"):
        plots.group_intervals(fitted("y ~ C(dose) * day + (1 | dose:bed)"), at={"dose": 0})


def test_groups_nested_in_a_predictor_keep_their_level_of_it():
    fit = fitted("y ~ C(dose) * day + (1 | dose:bed)")
    (ax,) = plots.group_intervals(fit, at={"day": TRIAL.day.mean()}).axes
    labels = [label.get_text() for label in ax.get_yticklabels()]
    own = pd.Series(OWN[:, 0], PATIENTS.dose.astype(str) + ":" + PATIENTS.bed.astype(str))
    assert points(ax, "median")[:, 0] == pytest.approx(own[labels].to_numpy(), abs=0.15)


def test_each_arm_shrinks_toward_a_centre_of_its_own():
    (ax,) = plots.shrinkage(fitted(BY_ARM)).axes
    assert np.allclose(points(ax, "unpooled"), OWN)
    assert np.allclose(points(ax, "pooled"), OWN, atol=0.1)
    centres = [line.get_xydata()[0] for line in parts(ax, "centre")]
    assert np.allclose(centres, [OWN[~ON_DRUG].mean(axis=0), OWN[ON_DRUG].mean(axis=0)], atol=0.1)
    assert list(centres_in_key(ax)) == ["placebo", "drug"]
    assert list(centres_in_key(ax).values()) == [line.get_color() for line in parts(ax, "centre")]


def test_groups_with_many_centres_are_drawn_as_departures_from_their_own():
    fit = fitted("y ~ weight + day + (1 | patient)")
    (ax,) = plots.shrinkage(fit).axes
    effects = fit.thin(2000).effects().mean(["chain", "draw"])[:, 0]
    assert not points(ax, "centre")[:, 1].any()
    assert np.allclose(points(ax, "pooled")[:, 1], effects)
    assert "less what is expected for its weight" in words(ax.figure)


def test_a_coefficient_beside_a_square_is_not_called_a_slope_and_its_curve_is_smooth():
    assert "Slope of y on day" in words(plots.group_intervals(fitted(BY_ARM), "day"))
    model = ch.model("y ~ day + I(day ** 2) + (day | patient)", TRIAL.query("day in [0, 1, 2, 7]"))
    prior = ch.prior_predictive(model, draws=5, seed=1)
    assert "Coefficient of day" in words(plots.group_intervals(prior, "day"))
    assert np.diff(points(plots.lines(prior).axes[0], "median")[:, 0]).max() < 0.3


def test_numbers_that_are_categories_get_an_axis_of_categories():
    prior = ch.prior_predictive(ch.model("y ~ C(dose) + (1 | patient)", TRIAL), draws=5, seed=1)
    (ax,) = plots.lines(prior).axes
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0", "10", "20"]


def test_the_origin_of_a_predictor_does_not_move_the_centre():
    table = TRIAL.assign(year=TRIAL.day + 2000)
    (ax,) = plots.shrinkage(ch.fit(ch.model("y ~ year + (year | patient)", table), seed=1)).axes
    assert np.allclose(points(ax, "unpooled"), OWN)
    # The posterior sds are 1.2 and 0.15, and 2,000 draws give their means to a fortieth of that.
    level, gain = points(ax, "centre")[0]
    assert level == pytest.approx(OWN[:, 0].mean(), abs=0.1)
    assert gain == pytest.approx(OWN[:, 1].mean(), abs=0.015)


def test_shrinkage_takes_no_mean_of_numbers_that_are_categories():
    table = TRIAL.assign(week=TRIAL.day // 5)
    prior = ch.prior_predictive(ch.model("y ~ 1 + (C(week) | patient)", table), seed=1)
    figure = plots.shrinkage(prior)
    first_week = table[table.week == 0].groupby("patient").y.mean()
    assert "at week = 0" in words(figure)
    assert np.allclose(points(figure.axes[0], "unpooled")[:, 0], first_week)


def test_lines_are_the_patients_own_and_the_global_line_names_its_arm():
    figure = plots.group_lines(fitted(BY_ARM))
    (ax,) = figure.axes
    assert ax.get_xlabel().startswith("day")
    assert list(map(slope, paths(ax, "groups"))) == pytest.approx(OWN[:, 1], abs=0.06)
    assert slope(points(ax, "global")) == pytest.approx(OWN[ON_DRUG, 1].mean(), abs=0.03)
    assert "lines at each group's own arm; global line at arm = drug" in words(figure)


def test_a_global_line_is_not_said_to_be_one_groups():
    unpooled = fitted("y ~ 0 + day + C(patient)")
    figure = plots.group_lines(unpooled, population=fitted("y ~ day + (1 | patient)"))
    assert figure.axes[0].get_xlabel() == "day"
    assert len(paths(plots.group_lines(unpooled).axes[0], "groups")) == len(PATIENTS)


@pytest.mark.parametrize(("x", "own"), [("weight", PATIENTS.weight), ("arm", 1 - ON_DRUG)])
def test_no_group_is_drawn_along_a_group_level_predictor(x, own):
    fit = fitted("y ~ weight + arm * day + (day | patient)")
    in_panels = [points(ax, "Varying slopes") for ax in plots.panels(fit, x=x).axes]
    for strokes in (paths(plots.group_lines(fit, x=x).axes[0], "groups"), in_panels):
        left, right = np.transpose(strokes, (1, 2, 0))
        assert np.allclose((left[0] + right[0]) / 2, own)
        assert np.array_equal(left[1], right[1])
        assert np.allclose(left[1], OWN[:, 0], atol=0.8)  # on the median day, not the mean one
    bundle = paths(plots.lines(fit, [3], n=5, x=x).axes[0], "draws")
    assert np.allclose(np.mean(bundle, axis=1)[:, 0], np.asarray(own)[3])


def test_the_global_line_stands_at_values_that_occur_together():
    # The commonest arm is "drug" and the commonest site is "a", but no one at "a" had the drug.
    sites = pd.Series([*"aaaaaaab", *"bbbbccccccdddddd"], PATIENTS.sort_values("dose").index)
    table = TRIAL.assign(site=TRIAL.patient.map(sites))
    prior = ch.prior_predictive(ch.model("y ~ day + arm + site + dose", table), seed=1)
    assert "arm = placebo, dose = 0, site = a" in words(plots.lines(prior, n=2))


@pytest.mark.parametrize(
    "draw",
    [
        plots.predictive_check,
        plots.lines,
        plots.panels,
        plots.group_lines,
        lambda fits: plots.predictions(fits, TRIAL[:2]),
        lambda fits: plots.group_lines(fits["a"], population=fits["b"]),
    ],
)
def test_other_responses_and_other_rows_share_no_axis(draw):
    others = {
        "different responses, y and log": ch.model("log(y) ~ day + (1 | patient)", TRIAL),
        "different rows": ch.model("y ~ day + (1 | patient)", TRIAL[1:]),
    }
    for message, model in others.items():
        with pytest.raises(ValueError, match=message):
            draw({"a": fitted(BY_ARM), "b": ch.prior_predictive(model, draws=5)})


def test_a_column_with_two_meanings_is_no_common_axis():
    shifted = ch.prior_predictive(ch.model(BY_ARM, TRIAL.assign(day=TRIAL.day - 4)), draws=5)
    fits = {"a": fitted(BY_ARM), "b": shifted}
    for draw in (plots.panels, lambda fits: plots.predictions(fits, TRIAL[:2])):
        with pytest.raises(ValueError, match="different values of 'day'"):
            draw(fits)
    assert len(plots.predictive_check(fits, n=2).axes) == 2


def test_one_patients_line_does_not_pass_for_another_kind_of_groups():
    fits = {"a": fitted(BY_ARM), "b": fitted("y ~ day + (1 | bed)")}
    with pytest.raises(ValueError, match="different groups"):
        plots.panels(fits)
    with pytest.raises(ValueError, match=r"no factor.*\['patient'\]"):
        plots.panels(fits["a"], group="bed")
    assert len(plots.lines(fits, n=2).axes) == 2


def test_later_changes_to_the_table_change_no_figure():
    table = TRIAL.copy()
    table.attrs["labels"] = {"y": "Score"}
    prior = ch.prior_predictive(bmb.Model("y ~ day", table), seed=1)
    table.loc[:, "y"] = table["y"].to_numpy()[::-1].copy()
    table.attrs["labels"]["y"] = "Something else"
    figure = plots.panels(prior, [5], group="patient")
    assert np.array_equal(
        points(figure.axes[0], "data"), TRIAL.loc[TRIAL.patient == 5, ["day", "y"]]
    )
    assert "Score" in texts(figure)
