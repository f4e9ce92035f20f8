"""The response against a predictor: the data, and models' lines through them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from chapter17.modelling.view import View, evenly, table_view
from chapter17.plots import canvas
from chapter17.plots.fits import Fits, NamedFit, averaging_note, named_fits, shared_view
from chapter17.plots.style import DATA, FAINT, SPARE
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
    >>> figure = ch.plots.data(running, "age", "net", group="runner")
    """
    view = table_view(table, x, y, group)
    figure, (ax,) = canvas.side_by_side()
    _draw_rows(ax, view, view.y)
    return _finish(figure, view)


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

    Examples
    --------
    >>> figure = ch.plots.data_panels(running, "age", "net", "runner", groups=[1, 10])
    """
    view = table_view(table, x, y, group)
    return _data_panels(view, view.pick(groups, DEFAULT_PANELS), {}, [])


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
        The predictor on the axis. The others stand at the group's typical values.
    group : str, optional
        The factor, if there are several, or the grouping column, if no model names one.
    population : bool
        Add each hierarchical model's global line at the group's predictors, thin and solid.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = ch.plots.panels({"Partial pooling": fit}, [1, 10], population=True)
    """
    models = named_fits(fits, x=x, group=group, overlaid=True)
    view = shared_view(models, by_group=True)
    shown = view.pick(groups, DEFAULT_PANELS)
    looks: dict[str, dict] = {}
    paths = {}
    for model in models:
        looks[model.name] = model.style.line | {"linewidth": 1.5 if len(shown) > 9 else 2}
        paths[model.name] = model.median_lines(shown)
        if population and model.draws.design.factors:
            label = f"{model.name}, global"
            looks[label] = {"color": model.style.color, "linewidth": 0.9}
            paths[label] = model.median_lines(shown, population=True)
    figure = _data_panels(view, shown, looks, _own_note(models))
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
        The predictor on the axis. The others stand at typical values, which the axis gives.
    group : str, optional
        The factor, if there are several, or the grouping column, if no model names one.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = ch.plots.lines(fit, groups=[4, 5], n=100)
    """
    models = named_fits(fits, x=x, group=group)
    view = shared_view(models, by_group=groups is not None)
    shown = [] if groups is None else view.pick(groups, len(SPARE))
    if len(shown) > len(SPARE):
        raise ValueError(f"Show at most {len(SPARE)} groups here; plots.panels shows more.")
    figure, axes = canvas.side_by_side([model.name for model in models])
    positions, key = _jittered(view), {}
    for ax, model in zip(axes, models, strict=True):
        if not shown:
            _draw_bundle(ax, model, None, n, model.style.line)
            canvas.dots(ax, positions, view.y, FAINT, zorder=0)
        for label, style in zip(shown, SPARE, strict=False):
            _draw_bundle(ax, model, [label], n, style.line)
            marks: dict = {"marker": style.marker, "color": style.color, "ms": 8, "mec": "white"}
            own = view.members[label]
            ax.plot(positions[own], view.y[own], linestyle="", zorder=4, gid="data", **marks)
            key[view.group_name(label)] = style.line | marks
    canvas.key(figure, key)
    return _finish(figure, view, _own_note(models) if shown else _global_note(models, "lines"))


def group_lines(
    fits: Fits,
    population: Draws | None = None,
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
        The predictor on the axis. The others stand at the group's typical values.
    group : str, optional
        The factor, if there are several, or the grouping column, if no model names one.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = ch.plots.group_lines(fit)
    """
    every = named_fits(fits, *([population] if population else []), x=x, group=group)
    models = every[:-1] if population else every
    grouped = [model for model in models if model.view.kind != "Complete pooling"]
    view = shared_view(every)
    shown = shared_view(grouped, by_group=True).pick(None, MAX_LINES) if grouped else []
    figure, axes = canvas.side_by_side([model.name for model in models])
    key, with_global = {}, []
    for ax, model in zip(axes, models, strict=True):
        if model in grouped:
            paths = model.median_lines(shown)
            if model.view.kind == "No pooling":
                paths = _across_own_rows(paths, view, shown)
            look: dict = {"color": model.style.color, "linewidth": 1}
            _add_lines(ax, paths, "groups", alpha=_opacity(len(shown)), **look)
            key[f"{model.name}: each {view.group}"] = look | {"alpha": 0.7}
        overall = every[-1] if population else model
        if population or model.view.kind != "No pooling":
            look = overall.style.line | {"linewidth": 3, "path_effects": canvas.HALO}
            ax.plot(*overall.median_lines(None)[0].T, gid="global", **look)
            key[f"{overall.name}: global line"] = look
            with_global.append(overall)
    if len(models) == 1:
        canvas.key(figure, key)
    notes = _own_note(grouped) if shown else []
    notes += _global_note(with_global, "global line") + _selection_note(view, shown)
    return _finish(figure, view, notes)


def simulations(
    fit: Draws, n: int = 5, *, x: str | None = None, group: str | None = None
) -> Figure:
    """Plot the data beside ``n`` data sets that the model simulates for the same rows.

    Parameters
    ----------
    fit : Fit or prior draws
    n : int
        How many data sets, at most 11.
    x : str, optional
        The predictor on the axis.
    group : str, optional
        The factor or column whose groups' rows are joined. By default the first factor.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = ch.plots.simulations(ch.prior_predictive(fit.model, seed=1), n=2)
    """
    if not 1 <= n <= 11:
        raise ValueError(f"Show 1 to 11 simulated data sets, not {n}.")
    (model,) = named_fits(fit, x=x, group=group)
    view, simulated = model.view, model.simulated(n)
    titles = [f"Simulation {number + 1}" for number in range(len(simulated))]
    figure, (first, *others) = canvas.side_by_side(["Observed", *titles], height=3.2)
    _draw_rows(first, view, view.y)
    for ax, y in zip(others, simulated, strict=True):
        _draw_rows(ax, view, y, model.style.color)
    has_lines = view.x is not None and view.x not in view.group_level
    notes = [f"a line for each {view.group}"] if has_lines and view.other_factors else []
    return _finish(figure, view, notes)


def _data_panels(view: View, shown: list[str], key: dict[str, dict], notes: list[str]) -> Figure:
    if len(shown) > MAX_PANELS:
        raise ValueError(f"Too many panels: {len(shown):,}, and the limit is {MAX_PANELS}.")
    notes = notes + _selection_note(view, shown)

    def below(room: int) -> float:
        return (0.6 if _is_crowded(view, room) else 0) + (0.15 if notes else 0)

    figure, axes = canvas.small_multiples(len(shown), key, below)
    positions, y, few = _jittered(view), view.y, len(shown) <= 9
    limits = canvas.padded(y[view.row_groups.isin(shown)], 0.22 if few else 0.1)
    names, room = [view.group_name(label) for label in shown], canvas.room(axes[0])
    titles = names if max(map(len, names)) <= room else shown
    for ax, label, title in zip(axes, shown, titles, strict=True):
        own = view.members[label]
        canvas.dots(ax, positions[own], y[own], zorder=3, large=few)
        ax.set_ylim(limits)
        canvas.title(ax, title, room, 9)
    canvas.key(figure, key)
    return _finish(figure, view, notes)


def _draw_rows(ax: Axes, view: View, y: np.ndarray, color: str = DATA) -> None:
    if view.group:
        rows = pd.DataFrame({"x": view.positions(), "y": y, "group": view.row_groups.codes})
        means = rows.groupby(["group", "x"], as_index=False).mean()
        paths = np.split(means[["x", "y"]].to_numpy(), np.flatnonzero(np.diff(means["group"])) + 1)
        _add_lines(ax, paths, "groups", color=color, linewidth=0.7, alpha=_opacity(len(paths)) / 2)
    canvas.dots(ax, _jittered(view), y, color)


def _draw_bundle(ax: Axes, model: NamedFit, groups: list[str] | None, n: int, look: dict) -> None:
    bundle, (median,) = model.drawn_lines(groups, n), model.median_lines(groups)
    alpha = float(np.clip(20 / len(bundle), 0.03, 0.7))
    _add_lines(ax, bundle, "draws", color=look["color"], alpha=alpha, linewidth=0.8)
    ax.plot(*median.T, gid="median", linewidth=2.2, zorder=3, path_effects=canvas.HALO, **look)


def _add_lines(ax: Axes, paths: Sequence | np.ndarray, gid: str, **look: Any) -> None:
    ax.add_collection(LineCollection(list(paths), gid=gid, zorder=1, **look))
    ax.autoscale_view()


def _across_own_rows(paths: np.ndarray, view: View, groups: list[str]) -> np.ndarray:
    """Cut each group's line to the range of a numeric predictor in that group."""
    if view.levels or view.x in view.group_level:
        return paths
    positions, cut = view.positions(), []
    for label, (x, y) in zip(groups, paths.mT, strict=True):
        own = positions[view.members[label]]
        inside = x.clip(own.min(), own.max())
        cut.append([inside, np.interp(inside, x, y)])
    return np.array(cut).mT


def _jittered(view: View) -> np.ndarray:
    """The data's positions, spread a little within a category so that dots do not pile up."""
    reach = 0.12 if view.levels else 0
    return view.positions() + np.random.default_rng(0).uniform(-reach, reach, len(view.rows))


def _opacity(count: int) -> float:
    return float(np.clip(3.3 / np.sqrt(count), 0.06, 0.7))


def _own_note(models: list[NamedFit]) -> list[str]:
    view = models[0].view
    others = [name for name in view.predictors if name not in (view.x, view.group)]
    how = "own" if set(others) <= set(view.group_level) else "typical"
    what = ", ".join(others) if len(others) <= 3 else "other predictors"
    places = [f"at each group's {how} {what}"] if others else []
    places += averaging_note(models)
    return [f"lines {', '.join(places)}"] if places else []


def _global_note(models: list[NamedFit], what: str) -> list[str]:
    values: dict[str, object] = {}
    for model in models:
        typical, used = model.view.typical_rows(), model.draws.design.predictors
        values |= {name: typical[name][0] for name in used if name != model.view.x}
    return [f"{what} at {canvas.settings(values)}"] if values else []


def _selection_note(view: View, shown: list[str]) -> list[str]:
    total = len(view.groups)
    return [f"{len(shown)} of {total:,} groups"] if 9 < len(shown) < total else []


def _finish(figure: Figure, view: View, notes: Sequence[str] = ()) -> Figure:
    """Set each panel's horizontal axis, and label both axes."""
    positions, levels = view.positions(), view.levels
    is_whole = bool((positions % 1 == 0).all())
    for ax in figure.axes:
        room = canvas.room(ax)
        if levels:
            places = evenly(range(len(levels)), max(3, room // 2))
            limit, angle = (10, 90) if _is_crowded(view, room) else (room, 0)
            ax.set_xticks(places, [canvas.text(levels[k], limit) for k in places], rotation=angle)
            ax.set_xlim(-0.5, len(levels) - 0.5)
        else:
            ax.set_xlim(canvas.padded(positions))
            ax.locator_params(axis="x", integer=is_whole)
    if not levels and len(figure.axes) > 2:  # last, as panels may share their ticks
        for ax in figure.axes:
            canvas.thin_ticks(ax, is_whole)
    return canvas.label_axes(
        figure, view.label(view.x) + canvas.note(notes), view.label(view.response)
    )


def _is_crowded(view: View, room: int) -> bool:
    """Whether the categories' names need more than ``room`` characters side by side."""
    return len(view.levels) * (max(map(len, view.levels), default=0) + 1) > room
