"""Densities of draws, and how a model's predictions compare with its data."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from . import canvas, curves
from .scene import Fits, named, response_label
from .style import DATA, FAINT, SPARE, STYLES, Style, kind_in

if TYPE_CHECKING:
    from chapter17.results.draws import Draws

MAX_DENSITIES = 40


class Ridge(NamedTuple):
    """One density, on row ``place`` of its figure, with its interval ``drop`` further down."""

    place: int
    draws: np.ndarray
    style: Style
    drop: float = 0


def densities(
    draws: Mapping[str, ArrayLike],
    label: str,
    reference: float | None = None,
    prob: float = 0.8,
    style: Style = SPARE[0],
) -> Figure:
    """Plot the densities of several quantities, one above the other on a common axis.

    Each has its median and equal-tailed interval marked beneath it.

    Parameters
    ----------
    draws : dict of array-like
        The draws of each quantity, in any shape. A name that holds a key of `STYLES`, in any
        case, gets that style.
    label : str
        What the axis measures, with its unit.
    reference : float, optional
        Where to draw a vertical line, such as at 0.
    prob : float
        The probability inside the interval.
    style : Style, optional
        For the other names, such as ``STYLES["varying slopes"]``.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> plots.densities({"Age": fit.idata.posterior["age"]}, "Minutes a year", 0)  # doctest: +SKIP
    """
    _check_count(len(draws))
    ridges = [
        Ridge(place, np.ravel(np.asarray(values, float)), STYLES.get(kind_in(name), style))
        for place, (name, values) in enumerate(draws.items())
    ]
    figure = _draw_ridges(ridges, list(draws), label, prob)
    if reference is not None:
        figure.axes[0].axvline(reference, color=DATA, linewidth=0.8, zorder=0, gid="reference")
    return figure


def predictions(
    fits: Fits, rows: pd.DataFrame, labels: Sequence[str] | None = None, prob: float = 0.8
) -> Figure:
    """Plot the posterior predictive density of each new row, with its median and interval.

    Parameters
    ----------
    fits : Fit or dict of Fit
        Several are drawn over each other.
    rows : pandas.DataFrame
        As for ``fit.predict``; at most 40.
    labels : list of str, optional
        One for each row. By default, the values that differ between the rows.
    prob : float
        The probability inside the equal-tailed interval.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> new = pd.DataFrame({"runner": [1, 10, "Miles"], "age": 61})
    >>> plots.predictions(fit, new, ["Runner 1", "Runner 10", "Miles"])  # doctest: +SKIP
    """
    models, rows = named(fits, overlaid=True), pd.DataFrame(rows)
    if labels is None:
        designs = [fit.design for _, fit, _ in models]
        used = rows.loc[
            :, [any(name in d.group_columns + d.predictors for d in designs) for name in rows]
        ]
        differing = used.loc[:, used.nunique() > 1] if (used.nunique() > 1).any() else used
        labels = [curves.settings(row.to_dict()) for _, row in differing.astype(object).iterrows()]
    if len(labels) != len(rows):
        raise ValueError(f"There are {len(rows)} rows but {len(labels)} labels.")
    _check_count(len(rows))
    ridges = [
        Ridge(place, values, style, drop=0.2 * order / len(models))
        for order, (_, fit, style) in enumerate(models)
        for place, values in enumerate(curves.flat(fit.predict(rows)).T)
    ]
    figure = _draw_ridges(ridges, labels, response_label(models[0][1]), prob)
    if len(models) > 1:
        canvas.key(figure, {name: canvas.sample(**style._asdict()) for name, _, style in models})
    return figure


def predictive_check(fits: Fits, n: int = 50) -> Figure:
    """Plot the density of the response over those of ``n`` data sets that a model simulates.

    Parameters
    ----------
    fits : Fit, prior draws, or a dict of them
        Several stand side by side on shared axes.
    n : int
        How many simulated data sets.

    Returns
    -------
    matplotlib.figure.Figure
    """
    models = named(fits)
    figure, axes = canvas.side_by_side(len(models), height=3.4)
    everything, peak = [], 0.0
    for ax, (name, fit, style) in zip(axes, models, strict=True):
        simulated = curves.flat(fit.thin(n).predict())[:n]
        paths, observed = list(map(_density, simulated)), _density(fit.design.y)
        ax.add_collection(LineCollection(paths, color=style.color, lw=0.7, alpha=0.25, gid="draws"))
        ax.plot(*observed.T, color=DATA, linewidth=2.4, path_effects=canvas.HALO, gid="data")
        everything += [*np.quantile(simulated, [0.002, 0.998]), *fit.design.y]
        # One narrow data set from a vague prior must not flatten all the others.
        tops = [path[:, 1].max() for path in paths]
        peak = max(peak, min(max(tops), 1.5 * np.quantile(tops, 0.8)), observed[:, 1].max())
        if len(models) > 1:
            canvas.title(ax, name, 30)
    axes[0].set(xlim=canvas.padded(np.array(everything)), ylim=(0, 1.05 * peak), yticks=[])
    thin = canvas.sample(color=models[0][2].color if len(models) == 1 else FAINT, linewidth=0.8)
    canvas.key(figure, {"Observed": canvas.sample(color=DATA, linewidth=2.4), "Simulated": thin})
    canvas.label_axes(figure, response_label(models[0][1]), "Density")
    return figure


def residuals(fit: "Draws") -> Figure:
    """Plot each row's distance from its posterior mean, against that mean.

    Parameters
    ----------
    fit : Fit

    Returns
    -------
    matplotlib.figure.Figure
    """
    ((_, _, style),) = named(fit)
    fitted = curves.flat(curves.some_draws(fit, len(fit.design.y)).expected()).mean(axis=0)
    figure, (ax,) = canvas.side_by_side(height=3.2)
    canvas.dots(ax, fitted, fit.design.y - fitted)
    ax.axhline(0, **style.line)
    canvas.label_axes(figure, f"Fitted: {response_label(fit)}", "Observed minus fitted")
    return figure


def _density(values: np.ndarray) -> np.ndarray:
    """A Gaussian kernel estimate as (point, xy), binned to be quick on many draws."""
    if not np.isfinite(values).all() or np.ptp(values) == 0:
        raise ValueError("A density needs finite draws that are not all the same.")
    low, first, third, high = np.quantile(values, [0.0005, 0.25, 0.75, 0.9995], method="nearest")
    bandwidth = min(values.std(), (third - first) / 1.34 or np.inf) * len(values) ** -0.2
    counts, edges = np.histogram(values, 256, (low - 2 * bandwidth, high + 2 * bandwidth))
    step = edges[1] - edges[0]
    heights = gaussian_filter1d(counts / len(values) / step, bandwidth / step, mode="constant")
    return np.column_stack([edges[:-1] + step / 2, heights])


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_DENSITIES:
        raise ValueError(f"One figure holds 1 to {MAX_DENSITIES} densities, not {count:,}.")


def _draw_ridges(ridges: list[Ridge], names: Sequence[str], label: str, prob: float) -> Figure:
    note = canvas.interval_note(prob)
    shapes = [_density(ridge.draws) for ridge in ridges]
    tallest = max(shape[:, 1].max() for shape in shapes)
    figure, (ax,) = canvas.side_by_side(
        height=1.45 + len(names) * (0.65 if len(names) < 5 else 0.4)
    )
    for (place, draws, style, drop), shape in zip(ridges, shapes, strict=True):
        # Cut where the draws end, so that a standard deviation shows no density below zero.
        x, height = shape[(draws.min() <= shape[:, 0]) & (shape[:, 0] <= draws.max())].T
        top, level = place - 0.75 * height / tallest, place + 0.05 + drop
        low, median, high = curves.interval(draws, prob)
        ax.plot(x, top, linewidth=1.4, gid="density", **style.line)
        ax.fill_between(x, place, top, (low <= x) & (x <= high), color=style.color, alpha=0.2, lw=0)
        ax.plot([low, high], [level, level], color=style.color, linewidth=2.4, gid="interval")
        ax.plot(median, level, style.marker, color=style.color, mec="white", ms=7, gid="median")
    canvas.name_rows(ax, names)
    ax.set_ylim(len(names) - 0.65, -0.85)
    ax.spines["left"].set_visible(False)
    canvas.label_axes(figure, f"{label}\n({note})", "")
    return figure
