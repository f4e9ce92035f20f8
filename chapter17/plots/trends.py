"""The response against a predictor: the data, and models' lines through them."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from . import canvas, curves
from .scene import Fits, Scene, kind, named
from .style import DATA, FAINT, SPARE

if TYPE_CHECKING:
    from chapter17.results.draws import Draws

DEFAULT_PANELS, MAX_PANELS, MAX_LINES = 36, 120, 500


def data(table: pd.DataFrame, x: str | None, y: str, group: str | None = None) -> Figure:
    """Plot the response against a predictor, joining the rows of each group.

    Parameters
    ----------
    table : pandas.DataFrame
        Rows with a blank in one of the three columns are left out.
    x, y : str
        The predictor, which may be categorical, and the response.
    group : str, optional
        Where a group has several rows at one value of ``x``, its line passes through their mean.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> plots.data(ch.load("running"), "age", "net", group="runner")  # doctest: +SKIP
    """
    scene = Scene.of_table(table, x, y, group)
    figure, (ax,) = canvas.side_by_side()
    _draw_rows(ax, scene, scene.y)
    _finish(figure, scene)
    return figure


def data_panels(
    table: pd.DataFrame, x: str | None, y: str, group: str, groups: Sequence | None = None
) -> Figure:
    """Plot each group's rows in a panel of its own, on common scales.

    Parameters
    ----------
    table : pandas.DataFrame
    x, y, group : str
        The predictor, the response and the grouping column.
    groups : list, optional
        The groups to show. By default all, or 36 that span the range of the groups' means.

    Returns
    -------
    matplotlib.figure.Figure
    """
    scene = Scene.of_table(table, x, y, group)
    return _panel_frame(scene, scene.pick(groups, DEFAULT_PANELS), {}, "")


def panels(
    fits: Fits,
    groups: Sequence | None = None,
    *,
    x: str | None = None,
    group: str | None = None,
    population: bool = False,
) -> Figure:
    """Plot each group's rows in a panel, with each model's posterior median line.

    Parameters
    ----------
    fits : Fit or dict of Fit
        The keys name the models in the legend.
    groups : list, optional
        The groups to show. By default all, or 36 that span the range of the groups' means.
    x : str, optional
        The predictor on the axis. The others stand at the group's median or commonest value.
    group : str, optional
        The grouping column, if no model names it.
    population : bool
        Add the global line of each hierarchical model, thin and solid.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> plots.panels({"Complete pooling": pooled, "Varying slopes": fit}, [1, 10])  # doctest: +SKIP
    """
    models = named(fits, group, overlaid=True)
    drawn = [fit for _, fit, _ in models]
    scene = Scene.of_fits(drawn, x, group)
    shown = scene.pick(groups, DEFAULT_PANELS)
    looks: dict[str, dict] = {}
    paths = {}
    for name, fit, style in models:
        looks[name] = style.line | {"linewidth": 1.5 if len(shown) > 9 else 2}
        paths[name] = curves.median_lines(fit, scene, shown)
        if population and fit.design.group:
            label = f"{name}, global"
            looks[label] = {"color": style.color, "linewidth": 0.9}
            paths[label] = curves.median_lines(fit, scene, shown, population=True)
    figure = _panel_frame(scene, shown, looks, curves.held_note(scene, drawn, by_group=True))
    for name, path in paths.items():
        for ax, line in zip(figure.axes, path, strict=True):
            ax.plot(*line.T, gid=name, **looks[name])
    return figure


def lines(
    fits: Fits,
    groups: Sequence | None = None,
    n: int = 200,
    *,
    x: str | None = None,
    group: str | None = None,
) -> Figure:
    """Plot plausible lines, one for each of ``n`` draws from the prior or the posterior.

    Parameters
    ----------
    fits : Fit, prior draws, or a dict of them
        Several stand side by side on shared axes.
    groups : list, optional
        Show the lines and rows of up to four groups, not the global line and all rows.
    n : int
        How many lines.
    x : str, optional
        The predictor on the axis. The others stand at their median or commonest value.
    group : str, optional
        The grouping column, if no model names it.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> plots.lines(fit, groups=[4, 5], n=100)  # doctest: +SKIP
    """
    models = named(fits, group)
    drawn = [fit for _, fit, _ in models]
    scene = Scene.of_fits(drawn, x, group)
    shown = [] if groups is None else scene.pick(groups, len(SPARE))
    if len(shown) > len(SPARE):
        raise ValueError(f"Show at most {len(SPARE)} groups here; plots.panels shows more.")
    figure, axes = canvas.side_by_side(len(models))
    positions, entries = scene.scattered(), {}
    for ax, (name, fit, style) in zip(axes, models, strict=True):
        for label, look in zip(shown, cycle(SPARE)) if shown else [(None, style)]:
            bundle = curves.drawn_lines(fit, scene, label, n)
            alpha = float(np.clip(20 / len(bundle), 0.03, 0.7))
            _add_lines(ax, bundle, "draws", color=look.color, alpha=alpha, linewidth=0.8)
            median = curves.median_lines(fit, scene, None if label is None else [label])[0]
            (line,) = ax.plot(*median.T, gid="median", linewidth=2.2, zorder=3, **look.line)
            line.set_path_effects(canvas.HALO)
            if label is not None:
                own = np.asarray(scene.row_groups == label)
                marks: dict = {"marker": look.marker, "color": look.color, "mec": "white"}
                ax.plot(positions[own], scene.y[own], ls="", ms=8, zorder=4, gid="data", **marks)
                entries[scene.group_name(label)] = canvas.sample(ms=8, **look.line | marks)
        if not shown:
            canvas.dots(ax, positions, scene.y, FAINT, zorder=0)
        if len(models) > 1:
            canvas.title(ax, name, 30)
    canvas.key(figure, entries)
    _finish(figure, scene, curves.held_note(scene, drawn, by_group=bool(shown)))
    return figure


def group_lines(
    fits: Fits,
    population: "Draws | None" = None,
    *,
    x: str | None = None,
    group: str | None = None,
) -> Figure:
    """Plot every group's posterior median line, and the global line over them.

    A no-pooling line knows nothing beyond its own group's rows, so it is drawn only across those.

    Parameters
    ----------
    fits : Fit or dict of Fit
        Several stand side by side on shared axes. Beyond 500 groups, 500 are shown.
    population : Fit, optional
        Whose global line to draw. By default each model's own; no pooling has none.
    x : str, optional
        The predictor on the axis. The others stand at the group's median or commonest value.
    group : str, optional
        The grouping column, if no model names it.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> plots.group_lines(no_pooling, population=intercepts)  # doctest: +SKIP
    """
    models = named(fits, group)
    drawn = [fit for _, fit, _ in models] + ([population] if population else [])
    scene = Scene.of_fits(drawn, x, group)
    grouped = any(kind(fit.design, scene.group) != "complete pooling" for _, fit, _ in models)
    shown = scene.pick(None, MAX_LINES) if grouped else []
    figure, axes = canvas.side_by_side(len(models))
    entries = {}
    for ax, (name, fit, style) in zip(axes, models, strict=True):
        unpooled = kind(fit.design, scene.group) == "no pooling"
        if unpooled or fit.design.group:
            paths = list(curves.median_lines(fit, scene, shown))
            if unpooled and not scene.levels:
                paths = curves.within_own_rows(paths, scene, shown)
            look = {"color": style.color, "linewidth": 1, "alpha": _opacity(len(shown))}
            _add_lines(ax, paths, "groups", **look)
            entries[f"{name}: each {scene.group}"] = canvas.sample(**look | {"alpha": 0.7})
        if population or not unpooled:
            whose, _, look_of = named(population)[0] if population else (name, fit, style)
            path = curves.median_lines(population or fit, scene)[0]
            (line,) = ax.plot(*path.T, gid="global", linewidth=3, **look_of.line)
            line.set_path_effects(canvas.HALO)
            entries[f"{whose}: global line"] = line
        if len(models) > 1:
            canvas.title(ax, name, 30)
    if len(models) == 1:
        canvas.key(figure, entries)
    note = curves.held_note(scene, drawn, by_group=bool(shown))
    _finish(figure, scene, _share(scene, shown, note))
    return figure


def simulations(fit: "Draws", n: int = 5, *, x: str | None = None) -> Figure:
    """Plot the data beside ``n`` data sets that the model simulates for the same rows.

    Parameters
    ----------
    fit : Fit or prior draws
    n : int
        How many data sets, at most 11.
    x : str, optional
        The predictor on the axis.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if not 1 <= n <= 11:
        raise ValueError(f"Show 1 to 11 simulated data sets, not {n}.")
    ((_, _, style),) = named(fit)
    scene = Scene.of_fits([fit], x, None)
    simulated = curves.flat(fit.thin(n).predict())[:n]
    figure, axes = canvas.side_by_side(len(simulated) + 1, height=3.2)
    _draw_rows(axes[0], scene, scene.y)
    canvas.title(axes[0], "Observed")
    for number, (ax, y) in enumerate(zip(axes[1:], simulated, strict=True), start=1):
        _draw_rows(ax, scene, y, style.color)
        canvas.title(ax, f"Simulation {number}")
    _finish(figure, scene)
    return figure


def _draw_rows(ax: Axes, scene: Scene, y: np.ndarray, color: str = DATA) -> None:
    if scene.group:
        rows = pd.DataFrame({"x": scene.positions(), "y": y, "group": scene.row_groups.codes})
        means = rows.groupby(["group", "x"], as_index=False).mean()
        paths = np.split(means[["x", "y"]].to_numpy(), np.flatnonzero(np.diff(means["group"])) + 1)
        _add_lines(ax, paths, "groups", color=color, linewidth=0.7, alpha=_opacity(len(paths)) / 2)
    canvas.dots(ax, scene.scattered(), y, color)


def _add_lines(ax: Axes, paths: Sequence | np.ndarray, gid: str, **look: Any) -> None:
    ax.add_collection(LineCollection(list(paths), gid=gid, zorder=1, **look))
    ax.autoscale_view()


def _opacity(count: int) -> float:
    return float(np.clip(3.3 / np.sqrt(count), 0.06, 0.7))


def _share(scene: Scene, shown: Sequence[str], note: str) -> str:
    total = len(scene.groups)
    part = f"{len(shown)} of {total:,} groups" if 9 < len(shown) < total else ""
    return "; ".join(filter(None, [note, part]))


def _finish(figure: Figure, scene: Scene, note: str = "") -> None:
    for ax in figure.axes:
        scene.label_x(ax, canvas.room(ax))
    canvas.label_axes(figure, scene.x_label(note), scene.y_label)


def _panel_frame(scene: Scene, shown: list[str], looks: dict[str, dict], note: str) -> Figure:
    if len(shown) > MAX_PANELS:
        raise ValueError(f"Too many panels: {len(shown):,}, and the limit is {MAX_PANELS}.")
    note = _share(scene, shown, note)
    figure, axes = canvas.small_multiples(
        len(shown), len(looks), lambda room: 0.6 * scene.is_crowded(room) + 0.15 * bool(note)
    )
    positions = scene.scattered()
    limits = canvas.padded(scene.y[scene.row_groups.isin(shown)], 0.1 if len(shown) > 9 else 0.22)
    for ax, label in zip(axes, shown, strict=True):
        own = np.asarray(scene.row_groups == label)
        canvas.dots(ax, positions[own], scene.y[own], zorder=3, large=len(shown) <= 9)
        ax.set_ylim(limits)
        name = scene.group_name(label)
        fits_above = len(name) <= canvas.room(ax)
        canvas.title(ax, name if fits_above else label, canvas.room(ax), 9)
    canvas.key(figure, {name: canvas.sample(**look) for name, look in looks.items()})
    _finish(figure, scene, note)
    return figure
