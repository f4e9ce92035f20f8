"""The explorer of pooling: one group's line as the spread between groups grows."""

from itertools import product

import numpy as np
import pandas as pd

from chapter17.explorers import charts
from chapter17.explorers.charts import INK, Explorer, axis, mark, panel, significant, stroke
from chapter17.explorers.controls import menu, slider
from chapter17.explorers.one_predictor import MAX_GROUPS, between_variance, explorable, landmarks
from chapter17.modelling.view import View
from chapter17.plots.style import DATA, STYLES
from chapter17.results.posterior import Fit

# The slider's steps, as multiples of the posterior's standard deviations.
STEPS_A_DECADE = 4
MULTIPLES = np.array([0, *10 ** (np.arange(-10, 15) / STEPS_A_DECADE), 1e5])
STEPS = np.arange(len(MULTIPLES))
POSTERIOR_STEP = int(STEPS[MULTIPLES == 1][0])
STYLE = STYLES["varying slopes"]


def pooling(fit: Fit) -> Explorer:
    """Move the spread between groups, and watch a line go from complete pooling to no pooling.

    The slider scales the posterior mean of Sigma, with sigma_y held at its posterior mean. Each
    line is the exact conditional mean given both. The spread shown is the standard deviation of
    the groups' lines at the predictor's mean.

    Parameters
    ----------
    fit : Fit
        A model of the form ``y ~ x + (x | group)``. The menu offers at most 40 groups.

    Returns
    -------
    Explorer

    Examples
    --------
    >>> from chapter17 import explorers
    >>> explorer = explorers.pooling(fit)
    """
    view, design = explorable(fit, straight=True), fit.design
    same_terms = view.varying_names == design.common_names and not design.rows.offset.any()
    if len(view.varying_names) != 2 or not same_terms:
        raise ValueError(
            "The pooling explorer needs varying intercepts and slopes, as in y ~ x + (x | group)."
        )
    groups, (ends, middle) = view.pick(None, MAX_GROUPS), landmarks(view)
    sigma_y = float(fit.noise().mean())
    covariance = fit.covariance().mean(("chain", "draw")).to_numpy()
    spread = np.sqrt(between_variance(view, covariance, middle).item())
    at_ends = view.varying_columns(view.line_rows(along=ends)).T
    given = [fit.coefficients_given(sigma_y, k**2 * covariance) for k in MULTIPLES]
    heights = np.stack([each.loc[groups].to_numpy() @ at_ends for each in given], axis=1)
    slopes = np.diff(heights)[..., 0] / np.ptp(ends)  # (group, step)

    spreads = [f"Between-{view.group} spread {significant(k * spread)}" for k in MULTIPLES]
    spreads[0] += " (complete pooling)"
    spreads[POSTERIOR_STEP] += " (the posterior)"
    spreads[-1] += " (no pooling)"
    shown = pd.DataFrame(product(groups, STEPS), columns=["group", "step"])
    shown["slope"] = slopes.ravel()
    held = f"with the residual sd held at {significant(sigma_y)}"
    shown["text"] = [
        [spreads[step], f"{view.group_name(group)}: slope {significant(slope)}, {held}"]
        for group, step, slope in shown.itertuples(index=False)
    ]
    by_group = pd.DataFrame({"group": groups, "x": [ends] * len(groups)})
    points = pd.DataFrame({"group": view.row_groups, "x": view.positions(), "y": view.y})
    tables = {
        "shown": shown,
        "lines": shown[["group", "step"]].assign(
            x=[ends] * len(shown), y=[*heights.reshape(-1, 2)]
        ),
        "limits": by_group.assign(pooled=[*heights[:, 0]], own=[*heights[:, -1]]),
        "paths": by_group.assign(x=[STEPS] * len(by_group), y=[*slopes]),
        "points": points[points["group"].isin(groups)],
        "posterior": pd.DataFrame({"x": [POSTERIOR_STEP]}),
    }
    controls = [
        menu("group", view.label(view.group), groups),
        slider("step", "Spread between groups", STEPS, POSTERIOR_STEP, numbered=False),
    ]
    return Explorer(controls, tables, [_lines(view, ends), _path(view, middle, spread)])


def _lines(view: View, ends: np.ndarray) -> charts.Spec:
    pooled, own = stroke(**STYLES["complete pooling"].line), stroke(**STYLES["no pooling"].line)
    partial = stroke(**STYLE.line, width=3)
    return panel(
        axis(view.label(view.x), ends),
        charts.fitted_axis(
            view.label(view.response), limits=["pooled", "own"], points=["y"], lines=["y"]
        ),
        [
            mark("line", "limits", "pooled", pooled, x="x", y="pooled"),
            mark("line", "limits", "own", own, x="x", y="own"),
            mark("symbol", "points", "observed", {"fill": DATA, "size": 50}, x="x", y="y"),
            mark("line", "lines", "partial", partial, x="x", y="y"),
        ],
        {"Complete pooling": pooled, "No pooling": own, "At this spread": partial},
    )


def _path(view: View, middle: float, spread: float) -> charts.Spec:
    powers = 10 ** np.arange(np.ceil(np.log10(spread)) - 2, np.log10(spread) + 3)
    places = POSTERIOR_STEP + STEPS_A_DECADE * np.log10(powers / spread)
    ticks = {round(float(at), 2): f"{power:g}" for at, power in zip(places, powers, strict=True)}
    spreads = axis(f"Spread at {view.x} {middle:.12g} (log scale)", STEPS)
    journey, posterior = (
        stroke(STYLE.color, width=1.5),
        stroke(INK, width=1) | {"strokeDash": [4, 3]},
    )
    dot = {"fill": STYLE.color, "size": 130}
    return panel(
        charts.named_ticks(spreads, {0.0: "0"} | ticks),
        charts.fitted_axis("Slope", paths=["y"]),
        [
            mark("rule", "posterior", "marker", posterior, x="x"),
            mark("line", "paths", "journey", journey, x="x", y="y"),
            mark("symbol", "shown", "dot", dot, x="step", y="slope"),
        ],
        {"Slope at each spread": journey, "The posterior's spread": posterior},
    )
