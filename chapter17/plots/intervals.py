"""An interval for each group."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from . import canvas, curves
from .scene import Scene, axis_label, named, response_label, typical

if TYPE_CHECKING:
    from chapter17.results.draws import Draws

MAX_NAMED, MAX_INTERVALS = 50, 500


def group_intervals(
    fit: "Draws",
    coefficient: str | None = None,
    groups: Sequence | None = None,
    *,
    at: Mapping[str, object] | None = None,
    prob: float = 0.8,
    group: str | None = None,
) -> Figure:
    """Plot each group's median and equal-tailed interval, from the highest median down.

    Parameters
    ----------
    fit : Fit
    coefficient : str, optional
        A varying coefficient, such as ``"Intercept"`` or ``"age"``. By default, the groups'
        expected responses are shown.
    groups : list, optional
        By default all, or 500 that span the range. Up to 50 are named on the axis.
    at : dict, optional
        Where to take the expected response, such as ``{"age": 55}``. Other predictors stand at
        their median or commonest value, the same for every group.
    prob : float
        The probability inside the interval.
    group : str, optional
        The grouping column, if the model does not name it.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> plots.group_intervals(fit, "Intercept", groups=[4, 5])  # doctest: +SKIP
    >>> plots.group_intervals(fit, groups=[4, 5], at={"age": 55})  # doctest: +SKIP
    """
    note = canvas.interval_note(prob)
    ((_, _, style),) = named(fit, group)
    scene = Scene.of_fits([fit], None, group)
    shown = scene.pick(groups, MAX_INTERVALS)
    if coefficient is None:
        draws, label = _responses(fit, scene, shown, at or {})
    elif at:
        raise ValueError("Give a coefficient or `at`, not both: a coefficient has no position.")
    else:
        check_varying(fit, coefficient)
        thinned = curves.some_draws(fit, len(scene.groups))
        draws = curves.flat(thinned.coefficients().sel(coefficient=coefficient, group=shown))
        label = coefficient_label(fit, coefficient)
    ends = curves.interval(draws, prob)
    order = np.argsort(-ends[1], kind="stable")
    low, median, high = ends[:, order]

    few = len(shown) <= MAX_NAMED
    figure, (ax,) = canvas.side_by_side(height=max(2, 1.2 + 0.16 * len(shown)) if few else 4.5)
    places = np.arange(len(shown))
    ax.hlines(places, low, high, style.color, lw=1.8 if few else 0.5, alpha=0.7, gid="interval")
    ax.plot(median, places, style.marker, color=style.color, ms=4.5 if few else 1.5, gid="median")
    canvas.name_rows(ax, [shown[j] for j in order] if few else [], wrap=False)
    ax.set_ylim(len(shown) - 0.3, -0.7)
    ax.grid(axis="y", color="#EEEEEE")
    ax.set_axisbelow(True)
    who = axis_label(scene.table, str(scene.group))
    count = "" if few else f" ({len(shown):,} of {len(scene.groups):,})"
    canvas.label_axes(figure, f"{label}\n({note})", who + count)
    return figure


def check_varying(fit: "Draws", name: str) -> None:
    """Raise a ValueError unless this coefficient varies between groups."""
    if name not in fit.design.varying_names:
        raise ValueError(
            f"{name!r} does not vary between groups in this model. "
            f"The coefficients that do are {fit.design.varying_names}."
        )


def coefficient_label(fit: "Draws", name: str) -> str:
    """A varying coefficient with its unit."""
    response = response_label(fit)
    if name == "Intercept":
        label = f"Intercept: {response}"
    elif name in fit.design.predictors:
        label = f"Slope: {response} per unit of {axis_label(fit.model.data, name)}"
    else:
        label = f"Coefficient of {name}: {response}"
    has_global = fit.design.own_weights()[..., fit.design.varying_names.index(name)].any()
    return label if has_global else f"{label}, less the global one"


def _responses(
    fit: "Draws", scene: Scene, shown: list[str], at: Mapping[str, object]
) -> tuple[np.ndarray, str]:
    predictors = [name for name in fit.design.predictors if name != scene.group]
    for name in set(at) - set(predictors):
        raise ValueError(f"{name!r} is no predictor. Choose from {predictors}.")
    values = {name: at.get(name, typical(scene.table[name])) for name in predictors}
    rows = curves.held_still(scene, shown).assign(**values)
    draws = curves.expected(curves.some_draws(fit, len(rows)), rows, population=False)
    return draws, scene.y_label + (f" at {curves.settings(values)}" if values else "")
