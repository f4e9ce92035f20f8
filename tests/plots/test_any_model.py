"""Every plot on every kind of model, with labels that look like markup or math."""

from functools import cache

import bambi as bmb
import numpy as np
import pytest

import chapter17 as ch
from chapter17 import plots
from tests.drawn import ODD_LABELS, awkward_table, parts, paths, points, slope, texts

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "error::RuntimeWarning", "ignore::chapter17.ConvergenceWarning"
)
THREE_VARYING = "y ~ x + z + kind + (x + z | g)"
MODELS = [
    (THREE_VARYING, 500),
    ("y ~ kind + (kind | g)", 8),
    ("np.log(y) ~ log(x) + C(dose) + flag + (1 | g)", 8),
    ("y ~ flag + bs(x, df=4) + offset(z) + (0 + flag | g)", 8),
    ("y ~ 1 + (1 | g)", 8),
    ("y ~ x + (1 | g:flag)", 5),
    ("y ~ x * flag + (x | g:flag)", 8),
    ("y ~ x * kind", 8),
    ("y ~ 0 + g + x", 8),
]


@cache
def fitted(formula, groups):
    return ch.fit(ch.model(formula, awkward_table(groups)), draws=250, seed=1)


def assert_inside(figure):
    texts(figure)
    box, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert min(box.x0, box.y0, width - box.x1, height - box.y1) > -0.05


@pytest.mark.parametrize(("formula", "groups"), MODELS)
def test_every_plot_draws_the_model(formula, groups):
    fit = fitted(formula, groups)
    design, group = fit.design, None if fit.design.factors else "g"
    labels = design.factor().groups if design.factors else []
    count = len(labels) or groups
    figures = {
        "panels": plots.panels(fit, group=group, population=True),
        "lines": plots.lines(fit, n=20),
        "group_lines": plots.group_lines(fit, group=group),
        "intervals": plots.group_intervals(fit, group=group),
        "simulations": plots.simulations(ch.prior_predictive(fit.model, seed=1), n=1),
        "check": plots.predictive_check(fit, n=7),
        "residuals": plots.residuals(fit),
        "predictions": plots.predictions(fit, design.data.iloc[[0, -1]]),
    }
    first = {name: figure.axes[0] for name, figure in figures.items()}
    assert len(figures["panels"].axes) == min(count, 36)
    assert len(paths(first["lines"], "draws")) == 20
    assert np.array_equal(points(first["lines"], "data")[:, 1], design.y)
    assert design.y.min() < points(first["lines"], "median")[:, 1].mean() < design.y.max()
    assert len(paths(first["group_lines"], "groups")) == (count if "g" in design.data else 0)
    assert len(paths(first["intervals"], "interval")) == count
    assert np.array_equal(points(first["simulations"], "data")[:, 1], design.y)
    assert len(paths(first["check"], "draws")) == 7
    assert np.allclose(points(first["residuals"], "data").sum(axis=1), design.y)
    assert len(parts(first["predictions"], "density")) == 2
    if design.factors:
        figures["shrinkage"] = plots.shrinkage(fit, mark=labels[:2])
        assert len(points(figures["shrinkage"].axes[0], "pooled")) == count
    for figure in figures.values():
        assert_inside(figure)


def test_labels_stay_text():
    table = awkward_table(5).rename(columns={"y": "$y$"})
    table.attrs["labels"] = {"kind": "Price, $ to $", "g": "$g$"}
    fit = ch.fit(ch.model("`$y$` ~ kind + (1 | g)", table), draws=250, seed=1)
    odd = set(ODD_LABELS)
    shown = texts(plots.panels(dict.fromkeys(["$a$", "_b"], fit)))
    assert odd | {"$y$", "Price, $ to $", "$a$", "_b"} <= set(shown)
    assert odd | {"$g$"} <= set(texts(plots.group_intervals(fit)))
    assert odd <= set(texts(plots.shrinkage(fit, mark=ODD_LABELS)))
    assert odd <= set(texts(plots.predictions(fit, table[:5], ODD_LABELS)))
    assert odd <= set(texts(plots.predictive_check(dict.fromkeys(ODD_LABELS, fit), n=2)))
    assert {"$5 & $6", r"$\oops$"} <= set(texts(plots.lines(fit, ODD_LABELS[:4], n=2)))


def test_long_labels_keep_their_ends():
    table = awkward_table(8).assign(g=lambda t: "A school with a very long name, " + t.g)
    figure = plots.data_panels(table, "x", "y", "g")
    assert len({ax.get_title() for ax in figure.axes}) == 8
    assert_inside(figure)


def test_a_key_of_long_names_stays_inside():
    names = [f"Varying slopes with the priors of study {k}" for k in range(5)]
    assert_inside(plots.panels(dict.fromkeys(names, fitted("y ~ kind + (kind | g)", 8))))


def test_the_axis_can_show_any_predictor_and_says_where_the_others_stand():
    fit = fitted(THREE_VARYING, 500)
    along_z = plots.lines(fit, x="z").axes[0]
    assert slope(points(along_z, "median")) == pytest.approx(2, abs=0.2)
    assert f"= {fit.design.data.kind.mode()[0]}" in " ".join(texts(along_z.figure))
    by_kind = plots.lines(fit, x="kind")
    assert [text for text in texts(by_kind) if text in ODD_LABELS] == ["$5 & $6", "<b>", "Beyoncé"]
    heights = points(by_kind.axes[0], "median")[:, 1]
    assert heights - heights[0] == pytest.approx([0, 3, 0], abs=0.3)


def test_a_selection_of_many_groups_holds_both_extremes():
    table = awkward_table(500)
    shown = texts(plots.data_panels(table, "x", "y", "g"))
    means = table.groupby("g").y.mean()
    assert {means.idxmin(), means.idxmax(), "(36 of 500 groups)"} <= set(shown)
    with pytest.raises(ValueError, match="limit is 120"):
        plots.data_panels(table, "x", "y", "g", groups=means.index)


def test_groups_too_small_for_their_own_estimate_have_no_arrow():
    fit = fitted(THREE_VARYING, 500)
    (ax,) = plots.shrinkage(fit, coefficients=["z", "x"]).axes
    assert len(points(ax, "unpooled")) == (fit.design.data.g.value_counts() >= 3).sum()
    assert points(ax, "centre")[0] == pytest.approx([2, 1], abs=0.2)


def test_one_wild_estimate_does_not_set_the_scale():
    table = awkward_table(24)
    table.loc[table.g == "_first", "x"] = [5, 5.0001]
    figure = plots.shrinkage(ch.fit(ch.model("y ~ x + (x | g)", table), draws=250, seed=1))
    assert np.abs(points(figure.axes[0], "unpooled")[:, 1]).max() > 1000
    assert np.abs(figure.axes[0].get_ylim()).max() < 30
    assert any("out of view" in text for text in texts(figure))


def test_dropped_rows_and_a_repeated_index_keep_rows_in_their_groups():
    table = awkward_table(5)
    table.loc[0, "x"] = np.nan
    prior = ch.prior_predictive(bmb.Model("y ~ x", table.set_axis([0] * len(table)), dropna=True))
    (ax,) = plots.panels(prior, ["Beyoncé"], group="g").axes
    assert np.array_equal(points(ax, "data"), table.loc[table.g == "Beyoncé", ["x", "y"]])


def test_wide_tick_labels_do_not_collide_in_narrow_panels():
    table = awkward_table(12).assign(x=lambda t: 2000 + 2 * t.x, y=lambda t: t.y + 1e9)
    figure = plots.data_panels(table, "x", "y", "g")
    figure.draw_without_rendering()
    first, second = figure.axes[6:8]
    labels = [*first.get_xticklabels(), *second.get_xticklabels()]
    assert len(labels) >= 4
    boxes = [t.get_window_extent() for t in [*labels, first.title, first.yaxis.get_offset_text()]]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


@pytest.mark.parametrize(("low", "high"), [(95, 1000), (-3.8, 2.7), (-0.88, 0.53), (1951, 1961)])
def test_a_narrow_panel_keeps_two_ticks(low, high):
    table = awkward_table(12).assign(x=lambda t: np.linspace(low, high, len(t)))
    assert len(plots.data_panels(table, "x", "y", "g").axes[-1].get_xticks()) >= 2
