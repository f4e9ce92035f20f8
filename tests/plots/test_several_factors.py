"""What is drawn for a chosen factor, against sums of the posterior's terms made by hand."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import chapter17 as ch
from chapter17 import plots
from tests.drawn import parts, paths, points, school_table, texts

pytestmark = pytest.mark.filterwarnings("ignore::chapter17.ConvergenceWarning")
TABLE = school_table()
NESTED = "y ~ x + (1 | district/school/pupil)"
MIXED = "y ~ x + (x | school) + (1 | school:pupil) + (1 | item)"
INDEPENDENT = "y ~ x + (1 | school) + (0 + x | school) + (1 | item)"
SCHOOL, PUPIL = "district:school", "district:school:pupil"
# A model, the factor chosen, and the terms that belong to a group's own line.
CHOICES = [
    (NESTED, "district", ["1|district"]),
    (NESTED, SCHOOL, ["1|district", f"1|{SCHOOL}"]),
    (NESTED, PUPIL, ["1|district", f"1|{SCHOOL}", f"1|{PUPIL}"]),
    (MIXED, "school", ["1|school", "x|school"]),
    (MIXED, "school:pupil", ["1|school", "x|school", "1|school:pupil"]),
    (MIXED, "item", ["1|item"]),
    (INDEPENDENT, "school", ["1|school", "x|school"]),
]


@cache
def fitted(formula):
    return ch.fit(ch.model(formula, TABLE), draws=500, seed=1)  # no more than a figure uses


def labels(factor):
    return TABLE[factor.split(":")].astype(str).agg(":".join, axis=1)


def heights(fit, terms, x):
    """Draws of the global line plus these terms, in each row's groups, as (draw, row)."""
    posterior = fit.idata.posterior.to_dataset().stack(sample=["chain", "draw"])
    total = posterior["Intercept"].values[:, None] + posterior["x"].values[:, None] * x
    total = np.broadcast_to(total, (len(total), len(TABLE)))
    for term in terms:
        column, factor = term.split("|")
        effects = posterior[term].sel({f"{factor}__factor_dim": labels(factor).to_numpy(str)})
        total = total + effects.values.T * (x if column == "x" else 1)
    return total


def by_group(fit, factor, values):
    """One of the rows' values for each group, in the fit's order."""
    return pd.Series(values).groupby(labels(factor)).first()[fit.design.factor(factor).groups]


@pytest.mark.parametrize(("formula", "factor", "terms"), CHOICES)
def test_a_groups_line_holds_its_own_and_the_larger_groups_effects(formula, factor, terms):
    fit = fitted(formula)
    lines = np.array(paths(plots.group_lines(fit, group=factor).axes[0], "groups"))
    for end in (0, -1):
        medians = np.median(heights(fit, terms, lines[0, end, 0]), axis=0)
        assert np.allclose(lines[:, end, 1], by_group(fit, factor, medians))

    last = fit.design.factor(factor).groups[-1]
    (panel,) = plots.panels({"Fit": fit}, [last], group=factor).axes
    assert np.allclose(points(panel, "Fit"), lines[-1])
    assert np.array_equal(points(panel, "data"), TABLE.loc[labels(factor) == last, ["x", "y"]])
    bundle = paths(plots.lines(fit, [last], n=2000, group=factor).axes[0], "draws")
    assert np.allclose(np.median(bundle, axis=0), lines[-1])


@pytest.mark.parametrize(("formula", "factor", "terms"), CHOICES)
def test_intervals_are_those_of_the_same_lines(formula, factor, terms):
    fit = fitted(formula)
    for choice, x in [({"at": {"x": 2}}, 2), ({"coefficient": "Intercept"}, 0)]:
        (ax,) = plots.group_intervals(fit, group=factor, **choice).axes
        names = [label.get_text() for label in ax.get_yticklabels()]
        ends = np.quantile(heights(fit, terms, x), [0.1, 0.9], axis=0)
        expected = [by_group(fit, factor, end)[names] for end in ends]
        assert np.allclose(np.array(paths(ax, "interval"))[..., 0].T, expected)


@pytest.mark.parametrize(
    ("formula", "factor", "larger", "crossed"),
    [
        (NESTED, "district", [], []),
        (NESTED, SCHOOL, ["1|district"], []),
        (MIXED, "school:pupil", ["1|school", "x|school"], ["1|item"]),
        (MIXED, "item", [], ["1|school", "x|school", "1|school:pupil"]),
    ],
)
def test_arrows_start_at_what_the_larger_and_crossed_groups_leave(formula, factor, larger, crossed):
    fit = fitted(formula)
    (ax,) = plots.shrinkage(fit, group=factor).axes
    left = TABLE.y - heights(fit, larger + crossed, TABLE.x.to_numpy()).mean(axis=0)
    unpooled = left.groupby(labels(factor)).mean()[fit.design.factor(factor).groups]
    effects = fit.effects(factor).mean(["chain", "draw"])[:, 0]
    centre = 0 if larger else heights(fit, [], TABLE.x.mean()).mean()
    assert points(ax, "centre")[:, 1] == pytest.approx(centre)
    assert np.allclose(points(ax, "unpooled")[:, 1], centre + unpooled)
    assert np.allclose(points(ax, "pooled")[:, 1], centre + effects)
    assert ("less what is expected" in " ".join(texts(ax.figure))) == bool(larger)


def test_independent_effects_are_correlated_away_from_the_origin():
    fit, x = fitted(INDEPENDENT), TABLE.x.mean()
    (ax,) = plots.shrinkage(fit, group="school").axes
    of_levels, of_slopes = (
        float((fit.idata.posterior[f"{name}|school_sigma"] ** 2).mean()) for name in ("1", "x")
    )
    covariance = [[of_levels + x**2 * of_slopes, x * of_slopes], [x * of_slopes, of_slopes]]
    edge = parts(ax, "ellipse")[0].get_xy() - points(ax, "centre")
    distances = np.sum(edge @ np.linalg.inv(covariance) * edge, axis=1)
    assert np.allclose(distances, -2 * np.log(0.5))


def test_a_figure_of_groups_asks_for_the_factor_and_names_those_it_leaves_out():
    fit = fitted(MIXED)
    for draw in (plots.panels, plots.group_lines, plots.group_intervals, plots.shrinkage):
        with pytest.raises(ValueError, match=r"\['school', 'school:pupil', 'item'\] as group="):
            draw(fit)
        assert "averaged over school:pupil and item" in " ".join(texts(draw(fit, group="school")))


def test_figures_of_rows_use_every_factor():
    fit = fitted(MIXED)
    every = ["1|school", "x|school", "1|school:pupil", "1|item"]
    means = heights(fit, every, TABLE.x.to_numpy()).mean(axis=0)
    assert np.allclose(points(plots.residuals(fit).axes[0], "data").T, [means, TABLE.y - means])
    assert len(paths(plots.simulations(fit, n=1, group="item").axes[1], "groups")) == 5
    rows = TABLE[:2].assign(x=5, item=["a", "unseen"])
    figure = plots.predictions(fit, rows)
    medians = [line.get_xdata()[0] for line in parts(figure.axes[0], "median")]
    assert np.allclose(medians, fit.predict(rows).median(["chain", "draw"]))
    assert "item = unseen" in texts(figure)


def test_a_model_that_lacks_the_factor_is_drawn_in_its_groups():
    fits = {"With": fitted(MIXED), "Without": fitted(INDEPENDENT)}
    (ax,) = plots.panels(fits, ["3:1"], group="school:pupil").axes
    (school,) = plots.panels({"Without": fits["Without"]}, [3], group="school").axes
    assert np.allclose(points(ax, "Without"), points(school, "Without"))
    assert not np.allclose(points(ax, "With"), points(ax, "Without"), atol=0.1)
