"""Densities of draws, and how a model's predictions compare with its data."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from chapter17.plots import canvas
from chapter17.plots.fits import Fits, flat, interval, named_fits, shared_view
from chapter17.plots.style import DATA, FAINT, SPARE, Style, style_of
from chapter17.results.draws import Draws

MAX_DENSITIES = 40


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
    >>> figure = ch.plots.densities({"Age": fit.idata.posterior["age"]}, "Minutes a year", 0)
    """
    _check_count(len(draws))
    ridges = [
        [(np.ravel(values).astype(float), style_of(name, style))] for name, values in draws.items()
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
        Several, of the same rows and response, are drawn over each other.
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
    >>> figure = ch.plots.predictions(fit, new, ["Runner 1", "Runner 10", "Miles"])
    """
    models, rows = named_fits(fits, overlaid=True), pd.DataFrame(rows)
    view = shared_view(models)
    if labels is None:
        used = [name for name in rows if name in view.predictors + view.id_columns]
        differing = [name for name in used if rows[name].nunique() > 1] or used
        labels = [canvas.settings(row[differing]) for _, row in rows.astype(object).iterrows()]
    if len(labels) != len(rows):
        raise ValueError(f"There are {len(rows)} rows but {len(labels)} labels.")
    _check_count(len(rows))
    predicted = [(flat(model.draws.predict(rows)), model.style) for model in models]
    ridges = [[(draws[:, k], style) for draws, style in predicted] for k in range(len(rows))]
    figure = _draw_ridges(ridges, labels, view.label(view.response), prob)
    if len(models) > 1:
        canvas.key(figure, {model.name: model.style._asdict() for model in models})
    return figure


def predictive_check(fits: Fits, n: int = 50) -> Figure:
    """Plot the density of the response over those of ``n`` data sets that a model simulates.

    Parameters
    ----------
    fits : Fit, prior draws, or a dict of them
        Several, of the same rows and response, stand side by side on shared axes.
    n : int
        How many simulated data sets.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = ch.plots.predictive_check(fit, n=20)
    """
    models = named_fits(fits)
    view = models[0].view
    figure, axes = canvas.side_by_side([model.name for model in models], height=3.4)
    observed = _density(view.y, tails=True)
    bold: dict = {"color": DATA, "linewidth": 2.4}
    reach, peaks = [view.y.min(), view.y.max()], [observed[:, 1].max()]
    for ax, model in zip(axes, models, strict=True):
        simulated, color = model.simulated(n), model.style.color
        paths = [_density(y, tails=True) for y in simulated]
        ax.add_collection(LineCollection(paths, color=color, lw=0.7, alpha=0.25, gid="draws"))
        ax.plot(*observed.T, path_effects=canvas.HALO, gid="data", **bold)
        reach.extend(np.quantile(simulated, [0.002, 0.998]))
        # One narrow data set from a vague prior must not flatten all the others.
        tops = [path[:, 1].max() for path in paths]
        peaks.append(min(max(tops), 1.5 * np.quantile(tops, 0.8)))
    axes[0].set(xlim=canvas.padded(np.array(reach)), ylim=(0, 1.05 * max(peaks)), yticks=[])
    thin = {"color": models[0].style.color if len(models) == 1 else FAINT, "linewidth": 0.8}
    canvas.key(figure, {"Observed": bold, "Simulated": thin})
    return canvas.label_axes(figure, view.label(view.response), "Density")


def residuals(fit: Draws) -> Figure:
    """Plot each row's distance from its posterior mean, against that mean.

    Parameters
    ----------
    fit : Fit

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = ch.plots.residuals(fit)
    """
    (model,) = named_fits(fit)
    view, fitted = model.view, model.fitted()
    figure, (ax,) = canvas.side_by_side(height=3.2)
    canvas.dots(ax, fitted, view.y - fitted)
    ax.axhline(0, **model.style.line)
    return canvas.label_axes(
        figure, f"Fitted: {view.label(view.response)}", "Observed minus fitted"
    )


def _density(values: np.ndarray, tails: bool = False) -> np.ndarray:
    """A kernel estimate as (point, xy). Without ``tails`` it ends where the values end."""
    low, first, third, high = np.quantile(values, [0.0005, 0.25, 0.75, 0.9995], method="nearest")
    if not np.isfinite(values).all() or low == high:
        raise ValueError("A density needs finite draws that are not all the same.")
    x, height, _ = array_stats.kde(
        values[(low <= values) & (values <= high)],  # a far value would take up the whole grid
        bw="silverman" if first < third else "scott",  # the first uses the interquartile range
        bw_fct=1.1,
        bound_correction=not tails,
        extend=tails,
        extend_fct=0.75,
    )
    return np.column_stack([x, height])


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_DENSITIES:
        raise ValueError(f"One figure holds 1 to {MAX_DENSITIES} densities, not {count:,}.")


def _draw_ridges(
    ridges: list[list[tuple[np.ndarray, Style]]], names: Sequence[str], label: str, prob: float
) -> Figure:
    """For each name, a row with one or more densities and their intervals beneath."""
    shapes = [[_density(draws) for draws, _ in row] for row in ridges]
    tallest = np.array(shapes)[..., 1].max()
    row_height = 0.65 if len(names) < 5 else 0.4
    figure, (ax,) = canvas.side_by_side(height=1.45 + len(names) * row_height)
    for place, row in enumerate(ridges):
        for k, (draws, style) in enumerate(row):
            x, height = shapes[place][k].T
            top, level = place - 0.75 * height / tallest, place + 0.05 + 0.2 * k / len(row)
            low, median, high = interval(draws, prob)
            color, _, marker = style
            ax.plot(x, top, linewidth=1.4, gid="density", **style.line)
            ax.fill_between(x, place, top, (low <= x) & (x <= high), color=color, alpha=0.2, lw=0)
            ax.plot([low, high], [level, level], color=color, linewidth=2.4, gid="interval")
            ax.plot(median, level, marker, color=color, mec="white", ms=7, gid="median")
    canvas.name_rows(ax, names)
    ax.set_ylim(len(names) - 0.65, -0.85)
    ax.spines["left"].set_visible(False)
    return canvas.label_axes(figure, f"{label}\n{canvas.interval_note(prob)}", "")
