"""The explorer of pooling: one group's line as the spread between groups grows."""

import numpy as np
import pandas as pd

from chapter17.explorers import charts
from chapter17.explorers.charts import INK, Explorer, axis, mark, panel, stroke
from chapter17.explorers.subject import Subject, figures
from chapter17.plots.style import DATA, STYLES
from chapter17.results.posterior import Fit

# The slider's steps, as multiples of the posterior's standard deviations.
STEPS_A_DECADE = 4
MULTIPLES = np.array([0, *10 ** (np.arange(-10, 15) / STEPS_A_DECADE), 1e5])
STEPS = np.arange(len(MULTIPLES))
POSTERIOR_STEP = int(STEPS[MULTIPLES == 1][0])
PARTIAL = stroke(STYLES["varying slopes"], width=3)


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
    >>> explorers.pooling(slopes_fit)  # doctest: +SKIP
    """
    subject, design = Subject(fit), fit.design
    subject.require_straight_lines()
    same_terms = design.varying_names == design.common_names and not design.rows.offset.any()
    if len(design.varying_names) != 2 or not same_terms:
        raise ValueError(
            "The pooling explorer needs varying intercepts and slopes, as in y ~ x + (x | group)."
        )
    sigma_y = float(fit.idata.posterior["sigma"].mean())
    covariance = fit.covariance().mean(("chain", "draw")).to_numpy()
    spread = np.sqrt(subject.between(covariance, [subject.middle]).item())
    at_ends = subject.varying(subject.ends).T
    given = [fit.coefficients_given(sigma_y, k**2 * covariance) for k in MULTIPLES]
    heights = np.stack([each.loc[subject.groups].to_numpy() @ at_ends for each in given], axis=1)
    slopes = np.diff(heights)[..., 0] / np.ptp(subject.ends)  # (group, step)

    notes = {0: "complete pooling", POSTERIOR_STEP: "the posterior", STEPS[-1]: "no pooling"}
    spreads = [
        f"Between-{subject.group} spread {figures(k * spread)}"
        + (f" ({notes[step]})" if step in notes else "")
        for step, k in enumerate(MULTIPLES)
    ]
    shown = pd.DataFrame(
        {
            "group": group,
            "step": step,
            "slope": slopes[j, step],
            "text": [
                spreads[step],
                f"{subject.names[group]}: slope {figures(slopes[j, step])}",
            ],
        }
        for j, group in enumerate(subject.groups)
        for step in STEPS
    )
    by_group = pd.DataFrame({"group": subject.groups})
    ends = [subject.ends] * len(by_group)
    points = pd.DataFrame({"group": design.row_groups, "x": subject.x, "y": design.y})
    tables = {
        "shown": shown,
        "lines": shown[["group", "step"]].assign(x=ends * len(STEPS), y=[*heights.reshape(-1, 2)]),
        "limits": by_group.assign(x=ends, pooled=[*heights[:, 0]], own=[*heights[:, -1]]),
        "paths": by_group.assign(x=[STEPS] * len(by_group), y=[*slopes]),
        "points": points[points["group"].isin(subject.groups)],
        "posterior": pd.DataFrame({"x": [POSTERIOR_STEP]}),
    }
    controls = [
        charts.menu("group", subject.group_label, subject.groups),
        charts.slider("step", "Spread, in steps", STEPS, POSTERIOR_STEP),
    ]
    return Explorer(controls, tables, [_lines(subject), _path(subject, spread)])


def _lines(subject: Subject) -> charts.Spec:
    pooled, own = stroke(STYLES["complete pooling"]), stroke(STYLES["no pooling"])
    return panel(
        axis(subject.x_label, subject.ends),
        charts.fitted_axis(subject.y_label, limits=["pooled", "own"], points=["y"], lines=["y"]),
        [
            mark("line", "limits", "pooled", pooled, x="x", y="pooled"),
            mark("line", "limits", "own", own, x="x", y="own"),
            mark("symbol", "points", "observed", {"fill": DATA, "size": 50}, x="x", y="y"),
            mark("line", "lines", "partial", PARTIAL, x="x", y="y"),
        ],
        {"Complete pooling": pooled, "No pooling": own, "At this spread": PARTIAL},
    )


def _path(subject: Subject, spread: float) -> charts.Spec:
    powers = 10 ** np.arange(np.ceil(np.log10(spread)) - 2, np.log10(spread) + 3)
    places = POSTERIOR_STEP + STEPS_A_DECADE * np.log10(powers / spread)
    ticks = {0.0: "0"} | dict(
        zip(places.round(2).tolist(), map("{:g}".format, powers), strict=True)
    )
    journey = {"stroke": PARTIAL["stroke"], "strokeDash": [1, 0], "strokeWidth": 1.5}
    posterior = {"stroke": INK, "strokeDash": [4, 3], "strokeWidth": 1}
    dot = {"fill": PARTIAL["stroke"], "size": 130}
    return panel(
        charts.named_ticks(
            axis(f"Spread at {subject.predictor} {subject.middle:.12g} (log scale)", STEPS), ticks
        ),
        charts.fitted_axis("Slope", paths=["y"]),
        [
            mark("rule", "posterior", "marker", posterior, x="x"),
            mark("line", "paths", "journey", journey, x="x", y="y"),
            mark("symbol", "shown", "dot", dot, x="step", y="slope"),
        ],
        {"Slope at each spread": journey, "The posterior's spread": posterior},
    )
