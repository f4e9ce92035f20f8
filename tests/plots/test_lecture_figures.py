"""What the course's figures draw, held to the fits and to the raw data."""

import bambi as bmb
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import same_color
from matplotlib.quiver import Quiver
from scipy import stats

import chapter17 as ch
from chapter17 import plots
from tests.drawn import parts, paths, points, slope, texts


@pytest.fixture(scope="module")
def unpooled_fit(running):
    priors = {
        "C(runner)": bmb.Prior("Normal", mu=90, sigma=35),
        "C(runner):I(age - 55)": bmb.Prior("Normal", mu=0, sigma=15),
    }
    formula = "net ~ 0 + C(runner) + C(runner):I(age - 55)"
    return ch.fit(bmb.Model(formula, running, priors=priors), seed=1)


def races(running, runner):
    return running.loc[running.runner == runner, ["age", "net"]].to_numpy(float)


def test_data_shows_every_race_and_joins_each_runner(running):
    (ax,) = plots.data(running, "age", "net", "runner").axes
    assert np.array_equal(points(ax, "data"), running[["age", "net"]])
    assert len(paths(ax, "groups")) == 36
    assert np.array_equal(paths(ax, "groups")[3], races(running, 4))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Age (years)", "Net time (minutes)")


def test_data_leaves_out_blank_rows():
    (ax,) = plots.data(ch.load("running", raw=True), "age", "net").axes
    assert len(points(ax, "data")) == 185


def test_each_runner_has_a_panel_on_common_scales(running):
    figure = plots.data_panels(running, "age", "net", "runner")
    assert [ax.get_title() for ax in figure.axes] == [f"Runner {j}" for j in range(1, 37)]
    assert np.array_equal(points(figure.axes[9], "data"), races(running, 10))
    assert len({(ax.get_xlim(), ax.get_ylim()) for ax in figure.axes}) == 1
    assert figure.get_supylabel() == "Net time (minutes)"


def test_panels_draw_each_model_in_its_own_style(running, pooled_fit, unpooled_fit, slopes_fit):
    fits = {"a": pooled_fit, "b": unpooled_fit, "c": slopes_fit}
    first, tenth = plots.panels(fits, ["1", 10.0], population=True).axes
    assert tenth.get_title() == "Runner 10"
    slopes = {name: slope(points(first, name)) for name in [*fits, "c, global"]}
    own = slope(races(running, 1))
    assert slopes == pytest.approx({"a": 0.65, "b": own, "c": 1.06, "c, global": 1.32}, abs=0.15)
    assert points(tenth, "c")[-1, 1] - points(first, "c")[-1, 1] > 35
    for name, kind in zip(fits, ["complete pooling", "no pooling", "varying slopes"], strict=True):
        (line,) = parts(first, name)
        assert (line.get_color(), line.get_linestyle()) == plots.STYLES[kind][:2]


def test_two_fits_of_one_kind_differ_only_where_they_overlap(slopes_fit):
    fits = {"a": slopes_fit, "b": slopes_fit}
    (ax,) = plots.panels(fits, [1]).axes
    a, b = (parts(ax, name)[0] for name in fits)
    assert a.get_color() != b.get_color() and a.get_linestyle() != b.get_linestyle()
    left, right = (parts(ax, "global")[0] for ax in plots.group_lines(fits).axes)
    assert left.get_color() == right.get_color() == a.get_color()


def test_no_two_models_share_a_colour_line_style_or_marker():
    assert [len(set(cue)) for cue in zip(*plots.STYLES.values(), strict=True)] == [4, 4, 4]


def test_lines_are_draws_of_the_global_line(intercepts_fit):
    (ax,) = plots.lines(intercepts_fit, n=200).axes
    drawn = intercepts_fit.thin(200).idata.posterior
    expected = np.column_stack([drawn["age"][0], drawn["Intercept"][0]])
    assert np.allclose([np.polyfit(*path.T, 1) for path in paths(ax, "draws")], expected)


def test_lines_of_chosen_runners_pass_through_their_races(running, intercepts_fit):
    figure = plots.lines(intercepts_fit, [4, 5], n=100)
    (ax,) = figure.axes
    assert len(paths(ax, "draws")) == 200
    for runner, line, dots in zip([4, 5], parts(ax, "median"), parts(ax, "data"), strict=True):
        age, net = races(running, runner).mean(axis=0)
        assert np.interp(age, *line.get_xydata().T) == pytest.approx(net, abs=1)
        assert np.array_equal(dots.get_xydata(), races(running, runner))
    assert {"Runner 4", "Runner 5"} <= set(texts(figure))


def test_prior_and_posterior_share_their_axes(intercepts_fit):
    prior = ch.prior_predictive(intercepts_fit.model, ch.Decov(), seed=1)
    left, right = plots.lines({"Prior": prior, "Posterior": intercepts_fit}).axes
    assert left.get_ylim() == right.get_ylim()
    assert slope(points(left, "median")) == pytest.approx(2.5, abs=0.25)
    assert slope(points(right, "median")) == pytest.approx(1.3, abs=0.05)


def test_varying_intercepts_give_parallel_lines(intercepts_fit):
    (ax,) = plots.group_lines(intercepts_fit).axes
    assert list(map(slope, paths(ax, "groups"))) == pytest.approx([1.3] * 36, abs=0.05)
    assert np.std([path[0, 1] for path in paths(ax, "groups")]) > 12


def test_unpooled_lines_stay_over_their_own_races(running, unpooled_fit, intercepts_fit):
    (ax,) = plots.group_lines(unpooled_fit, population=intercepts_fit).axes
    ages = running.groupby("runner")["age"].agg(["min", "max"])
    assert np.array_equal([path[[0, -1], 0] for path in paths(ax, "groups")], ages)
    assert slope(points(ax, "global")) == pytest.approx(1.3, abs=0.05)
    assert not parts(plots.group_lines(unpooled_fit).axes[0], "global")


def test_simulations_stand_beside_the_data(running, intercepts_fit):
    observed, *simulated = plots.simulations(intercepts_fit, n=4).axes
    assert np.array_equal(points(observed, "data")[:, 1], running.net)
    expected = intercepts_fit.thin(4).predict()[0]
    assert np.array_equal([points(ax, "data")[:, 1] for ax in simulated], expected)


def test_made_up_groups_have_the_stated_correlation():
    rhos = (-1, -0.9, 0, 0.6)
    above, below = np.reshape(plots.correlations(rhos).axes, (2, -1))
    for rho, plane, fan in zip(rhos, above, below, strict=True):
        coefficients = points(plane, "groups")
        lines = [line.get_xydata() for line in parts(fan, "groups")]
        assert np.corrcoef(coefficients.T)[0, 1] == pytest.approx(rho, abs=1e-9)
        assert np.allclose([(p[0, 1], slope(p)) for p in lines], coefficients)


def test_arrows_lead_from_least_squares_to_the_posterior(running, slopes_fit):
    figure = plots.shrinkage(slopes_fit, mark=[10])
    (ax,), middle = figure.axes, running.age.mean()
    fitted = [np.polyfit(*(races(running, j) - [middle, 0]).T, 1)[::-1] for j in range(1, 37)]
    intercept, per_year = slopes_fit.coefficients().mean(["chain", "draw"]).values.T
    pooled = np.column_stack([intercept + middle * per_year, per_year])
    (arrows,) = ax.findobj(Quiver)
    assert np.allclose(np.column_stack([arrows.X, arrows.Y]), fitted)
    assert np.allclose(arrows.X + arrows.U, pooled[:, 0], atol=0.25)
    assert np.allclose(arrows.Y + arrows.V, pooled[:, 1], atol=0.03)
    assert points(ax, "centre")[0] == pytest.approx(pooled.mean(axis=0), rel=0.02)
    (label,) = ax.texts
    assert (label.get_text(), label.xy) == ("Runner 10", pytest.approx(fitted[9]))


def test_ellipses_hold_the_stated_shares_of_the_population():
    sleep = ch.load("sleepstudy")
    fit = ch.fit(ch.model("Reaction ~ Days + (Days | Subject)", sleep), seed=1)
    (ax,) = plots.shrinkage(fit).axes
    sigma = fit.covariance().mean(["chain", "draw"]).values
    effects = np.random.default_rng(1).multivariate_normal([0, 0], sigma, 20_000)
    groups = points(ax, "centre") + effects @ [[1, 0], [sleep.Days.mean(), 1]]
    shares = [shape.get_path().contains_points(groups).mean() for shape in parts(ax, "ellipse")]
    assert shares == pytest.approx([0.5, 0.8, 0.95], abs=0.02)


def test_intercepts_alone_shrink_toward_the_centre(intercepts_fit):
    (ax,) = plots.shrinkage(intercepts_fit).axes
    own, pooled, centre = (points(ax, gid)[:, 1] for gid in ("unpooled", "pooled", "centre"))
    assert 0.93 < np.polyfit(own, pooled, 1)[0] < 0.99
    assert centre[0] == pytest.approx(pooled.mean(), abs=1)


def test_intervals_are_sorted_and_keep_their_labels(intercepts_fit):
    (ax,) = plots.group_intervals(intercepts_fit, "Intercept", [5, 4], prob=0.5).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["4", "5"]
    draws = intercepts_fit.coefficients().sel(group=["4", "5"], coefficient="Intercept")
    expected = draws.quantile([0.25, 0.75], ["chain", "draw"]).T
    assert np.allclose([path[:, 0] for path in paths(ax, "interval")], expected, atol=1.5)
    assert "50% interval" in ax.get_xlabel()


def test_intervals_at_another_age_move_along_the_line(intercepts_fit):
    young, old = (plots.group_intervals(intercepts_fit, at={"age": age}) for age in (50, 60))
    gain = points(old.axes[0], "median") - points(young.axes[0], "median")
    assert gain[:, 0] == pytest.approx([13] * 36, abs=0.5)
    assert "Net time (minutes) at age = 60" in texts(old)


def test_densities_have_the_right_shape_interval_and_style():
    normal = stats.norm.ppf(np.linspace(0.0001, 0.9999, 5000))
    draws = {"No pooling, again": normal, "wide": 5 + 2 * normal}
    (ax,) = plots.densities(draws, "Minutes", reference=3, prob=0.9).axes
    narrow, wide = parts(ax, "density")
    x, y = wide.get_xydata().T
    assert np.allclose((1 - y) / (1 - y).max(), np.exp(-0.5 * ((x - 5) / 2) ** 2), atol=0.02)
    assert -narrow.get_ydata().min() / (1 - y).max() == pytest.approx(2, rel=0.02)
    assert parts(ax, "interval")[1].get_xdata() == pytest.approx([1.71, 8.29], abs=0.01)
    assert narrow.get_color() == plots.STYLES["no pooling"].color != wide.get_color()
    assert points(ax, "reference")[0, 0] == 3


def test_a_positive_quantity_has_no_density_below_zero():
    draws = np.random.default_rng(1).exponential(size=2000)
    assert points(plots.densities({"sd": draws}, "Minutes").axes[0], "density")[:, 0].min() >= 0


def test_a_long_tail_does_not_flatten_the_peak():
    shares = np.linspace(0.005, 0.995, 4000)
    draws = {"long": stats.t.ppf(shares, 2), "short": stats.norm.ppf(shares)}
    long, short = parts(plots.densities(draws, "").axes[0], "density")
    ratio = -long.get_ydata().min() / (1 - short.get_ydata().min())
    assert ratio == pytest.approx(stats.t.pdf(0, 2) / stats.norm.pdf(0), rel=0.02)


def test_a_response_that_is_mostly_one_value_has_a_density():
    figure = plots.densities({"a": [0] * 90 + [1] * 10}, "")
    x, top = points(figure.axes[0], "density").T
    assert x[top.argmin()] == pytest.approx(0, abs=0.01)


def test_predictions_mark_the_intervals_that_predict_gives(intercepts_fit):
    rows = pd.DataFrame({"runner": [1, 10, "Miles"], "age": 61, "unused": [7, 8, 9]})
    figure = plots.predictions(intercepts_fit, rows)
    expected = intercepts_fit.predict(rows).quantile([0.1, 0.9], ["chain", "draw"]).T
    assert np.allclose([bar.get_xdata() for bar in parts(figure.axes[0], "interval")], expected)
    assert {"runner = 1", "runner = Miles"} <= set(texts(figure))


def test_predictive_checks_are_densities_on_shared_axes(running, pooled_fit, intercepts_fit):
    left, right = plots.predictive_check({"a": pooled_fit, "b": intercepts_fit}, n=30).axes
    assert (left.get_xlim(), left.get_ylim()) == (right.get_xlim(), right.get_ylim())
    x, height = points(left, "data").T
    assert np.allclose(height, stats.gaussian_kde(running.net)(x), atol=3e-4)
    means = [np.trapezoid(x * y, x) for x, y in map(np.transpose, paths(right, "draws"))]
    assert np.allclose(means, intercepts_fit.thin(30).predict()[0].mean("row"), atol=0.3)
    assert same_color(
        parts(right, "draws")[0].get_color()[0, :3], plots.STYLES["varying intercepts"].color
    )


def test_residuals_add_up_to_the_data(running, intercepts_fit):
    fitted, left = points(plots.residuals(intercepts_fit).axes[0], "data").T
    assert np.allclose(fitted + left, running.net)
    assert np.allclose(fitted, intercepts_fit.expected().mean(["chain", "draw"]), atol=0.3)


def test_elpd_shows_the_errors_of_the_differences():
    row = pd.DataFrame({"elpd": [-10, -14, -30], "se": 99, "dse": [0, 1, 5]}, ["a", "b", "c"])
    group = pd.DataFrame({"elpd": [-20, -27], "se": 99, "dse": [0, 2]}, ["c", "a"])
    left, right = plots.elpd({"Row": row, "Group": group}).axes
    assert points(left, "c").tolist() == [[-20, 2]]
    assert [path[:, 0].tolist() for path in paths(left, "error")[-2:]] == [[-25, -15], [-30, -10]]
    assert points(right, "a").tolist() == [[-7, 0]]
    assert not parts(right, "b")


def test_plotting_leaves_matplotlib_as_it_was(intercepts_fit):
    plt.get_backend()
    before = dict(plt.rcParams), plt.get_fignums()
    plots.lines(intercepts_fit)
    plots.axes()
    assert (dict(plt.rcParams), plt.get_fignums()) == before


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda fit, _: plots.panels(fit, [99]), "no group '99'"),
        (lambda fit, _: plots.panels(fit, []), "groups is empty"),
        (lambda fit, _: plots.panels({}), "no fits"),
        (lambda _, pooled: plots.panels(pooled), 'group="'),
        (lambda _, pooled: plots.panels(pooled, group="runer"), "Did you mean 'runner'"),
        (lambda fit, _: plots.lines(fit, x="net"), "'net' is no predictor"),
        (lambda fit, _: plots.lines(fit, range(1, 6)), "at most 4"),
        (lambda fit, _: plots.simulations(fit, 50), "1 to 11"),
        (lambda _, pooled: plots.shrinkage(pooled), "nothing shrinks"),
        (lambda fit, _: plots.shrinkage(fit, coefficients=["age"]), "'age' does not vary"),
        (lambda fit, _: plots.group_intervals(fit, at={"aeg": 1}), "'aeg' is no predictor"),
        (lambda fit, _: plots.group_intervals(fit, "Intercept", at={"age": 1}), "not both"),
        (lambda fit, _: plots.group_intervals(fit, prob=80), "between 0 and 1"),
        (lambda fit, _: plots.predictions(fit, fit.design.data), "1 to 40 densities"),
        (lambda fit, _: plots.predictions(fit, fit.design.data[:2], ["a"]), "2 rows but 1 label"),
        (lambda fit, _: plots.data(fit.design.data, "age", "runner"), "does not hold numbers"),
        (lambda *_: plots.densities({"a": [1, np.nan]}, ""), "finite draws"),
        (lambda *_: plots.correlations([2]), "from -1 to 1"),
    ],
)
def test_bad_input_names_its_cause(intercepts_fit, pooled_fit, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(intercepts_fit, pooled_fit)
