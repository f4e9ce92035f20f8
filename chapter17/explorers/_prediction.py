"""The explorer of prediction: a predictive distribution and the parts of its variance."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special

from chapter17.explorers import charts
from chapter17.explorers.charts import INK, Explorer, axis, mark, panel, significant, stroke
from chapter17.explorers.controls import menu, slider
from chapter17.explorers.one_predictor import MAX_GROUPS, between_variance, explorable, landmarks
from chapter17.plots.fits import flat
from chapter17.plots.style import DATA, Style, style_of
from chapter17.results.posterior import Fit

DRAWS = 2000
PROBABILITY = 0.8
GRID = np.linspace(-4.5, 4.5, 31)  # in predictive standard deviations
PARTS = {
    "noise": ["Around", "the line"],
    "line": ["Uncertain", "line"],
    "between": ["Between", "groups"],
}


def prediction(fit: Fit, new: str = "New") -> Explorer:
    """Choose a group and a value of the predictor; see the prediction and why it is uncertain.

    The density is a mixture of one Normal for each of 2,000 posterior draws. Its variance is the
    sum of sigma_y^2, the posterior variance of the line, and, for a new group alone, the variance
    between the groups' lines.

    Parameters
    ----------
    fit : Fit
        A model with a group term and one numeric predictor, which varies within groups. The menu
        offers at most 40 groups.
    new : str, optional
        A name for a group that the fit has not seen.

    Returns
    -------
    Explorer

    Examples
    --------
    >>> from chapter17 import explorers
    >>> explorer = explorers.prediction(fit, new="Miles")
    """
    view, draws, new = explorable(fit, straight=False), fit.thin(DRAWS), str(new)
    if new in view.groups:
        raise ValueError(f"{new!r} is a {view.group} in the data. Give `new` another name.")
    (low, high), _ = landmarks(view)
    places = charts.round_steps(low, high + 0.2 * (high - low), 15)
    places = places[places >= low]  # a term such as log(x) may not exist below the data
    noise = flat(draws.noise())[:, None] ** 2
    between = between_variance(view, flat(draws.covariance()), places)

    groups = view.pick(None, MAX_GROUPS)
    overall = flat(draws.expected(view.line_rows(along=places), population=True))
    own = flat(draws.expected(view.line_rows(groups, along=places)))
    summaries = [_predictive(overall, noise, between).assign(group=new, at=places)]
    for group, line in zip(groups, np.hsplit(own, len(groups)), strict=True):
        summaries.append(_predictive(line, noise, 0 * between).assign(group=group, at=places))
    shown = pd.concat(summaries)
    names = {group: view.group_name(group) for group in groups} | {new: new}
    shown["text"] = [
        [f"{names[row.group]}, {view.x} {row.at:.12g}", _in_words(row)]
        for row in shown.itertuples()
    ]
    # The density's axis has no numbers, so whole thousandths of the highest peak will do.
    densities = np.stack(shown.pop("density").to_list())
    heights = np.rint(1000 * densities / densities.max()).astype(int)
    curves = shown[["group", "at", "mean", "sd"]].assign(height=[*heights])
    tables = {
        "shown": shown.drop(columns="sd"),
        "curve": curves,
        "stranger": curves[curves["group"] == new].drop(columns="group"),
    }

    style = style_of(view.kind)
    controls = [
        menu("group", view.label(view.group), [new, *groups]),
        slider("at", view.label(view.x), places, high),
    ]
    density = _density(view.label(view.response), shown, new, style)
    return Explorer(controls, tables, [density, _bars(shown, style.color)])


def _predictive(line: np.ndarray, noise: np.ndarray, between: np.ndarray) -> pd.DataFrame:
    """Summarise N(line, noise + between), mixed over draws. All are indexed (draw, place)."""
    parts = pd.DataFrame({"noise": noise.mean(), "line": line.var(0), "between": between.mean(0)})
    mean, sd = line.mean(0), np.sqrt(parts.sum(axis=1).to_numpy())
    centres, widths = (line - mean) / sd, np.sqrt(noise + between) / sd

    def quantile(p: float) -> np.ndarray:
        start = np.full(len(mean), special.ndtri(p))
        z = optimize.newton(
            lambda z: special.ndtr((z - centres) / widths).mean(0) - p, start, tol=1e-5
        )
        return mean + sd * z

    kernels = np.exp(-0.5 * ((GRID[:, None, None] - centres) / widths) ** 2) / widths
    return parts.assign(
        mean=mean,
        sd=sd,
        lower=quantile((1 - PROBABILITY) / 2),
        upper=quantile((1 + PROBABILITY) / 2),
        density=[*(kernels.mean(1) / sd / np.sqrt(2 * np.pi)).T],
    )


def _in_words(row: Any) -> str:
    mean, lower, upper = (significant(x, 2, row.sd / 2) for x in (row.mean, row.lower, row.upper))
    return f"Mean {mean}, {PROBABILITY:.0%} interval {lower} to {upper}"


def _density(label: str, shown: pd.DataFrame, new: str, style: Style) -> charts.Spec:
    chosen, smooth = stroke(**style.line, width=2.5), {"interpolate": "monotone"}
    stranger, interval = stroke(DATA, width=1), stroke(INK, width=5)
    shade = smooth | {"fill": style.color, "fillOpacity": 0.15}
    x = {"signal": f"datum.mean + datum.sd * {charts.each(GRID)}"}
    reach = [shown["mean"] - 3 * shown["sd"], shown["mean"] + 3 * shown["sd"]]
    return panel(
        axis(label, reach, margin=0),
        axis("Predictive density", [0, 1000], labels=False, ticks=False),
        [
            mark("line", "stranger", "unseen", stranger | smooth, x=x, y="height"),
            mark("area", "curve", "shade", shade, x=x, y="height"),
            mark("line", "curve", "density", chosen | smooth, x=x, y="height"),
            mark("rule", "shown", "interval", interval, x="lower", x2="upper", y={"value": -15}),
        ],
        {
            "This prediction": chosen,
            f"{PROBABILITY:.0%} interval": interval,
            f"{new} (unseen)": stranger,
        },
    )


def _bars(shown: pd.DataFrame, color: str) -> charts.Spec:
    marks = []
    for at, part in enumerate(PARTS):
        sides = {"x": {"value": at - 0.3}, "x2": {"value": at + 0.3}, "y2": {"value": 0.0}}
        marks.append(mark("rect", "shown", part, {"fill": color}, y=part, **sides))
        above, text = {"align": "center", "dy": -6}, {"signal": f"format(datum.{part}, ',.3~r')"}
        marks.append(
            mark("text", "shown", f"{part}_label", above, x={"value": at}, y=part, text=text)
        )
    sources = axis("Source of variance", [-0.5, len(PARTS) - 0.5], margin=0, titlePadding=3)
    return panel(
        charts.named_ticks(sources, dict(enumerate(PARTS.values()))),
        axis("Variance", [0, 1.1 * shown[list(PARTS)].max(axis=None)], margin=0),
        marks,
    )
