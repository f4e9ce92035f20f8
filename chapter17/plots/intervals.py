"""An interval for each group."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from chapter17.modelling.view import View
from chapter17.plots import canvas
from chapter17.plots.fits import averaging_note, flat, interval, named_fits
from chapter17.results.draws import Draws

MAX_NAMED, MAX_INTERVALS = 50, 500


def group_intervals(
    fit: Draws,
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
        one typical value for all groups, but a group keeps its own group-level predictors.
    prob : float
        The probability inside the interval.
    group : str, optional
        The factor, if there are several, or the grouping column, if the model names none.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = ch.plots.group_intervals(fit, "age", groups=[4, 5])
    >>> figure = ch.plots.group_intervals(fit, groups=[4, 5], at={"age": 55})
    """
    if coefficient and at:
        raise ValueError("Give a coefficient or `at`, not both: a coefficient has no position.")
    (model,) = named_fits(fit, group=group)
    view, style = model.view, model.style
    shown = view.pick(groups, MAX_INTERVALS)
    if coefficient:
        label = coefficient_label(view, coefficient)
        coefficients = model.thinned(len(view.groups)).coefficients(view.group)
        draws = flat(coefficients.sel(coefficient=coefficient, group=shown))
    else:
        values = view.shared_values(at or {})
        label = response_label(view, values)
        draws = model.line_heights(view.typical_rows(shown).assign(**values))
    ends = interval(draws, prob)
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
    count = "" if few else f" ({len(shown):,} of {len(view.groups):,})"
    label = ", ".join([label, *averaging_note([model])])
    label = f"{label}\n{canvas.interval_note(prob)}"
    return canvas.label_axes(figure, label, view.label(view.group) + count)


def coefficient_label(view: View, name: str) -> str:
    """A varying coefficient with its unit. Any other name is refused."""
    if name not in view.varying_names:
        raise ValueError(
            f"{name!r} does not vary between groups in this model. "
            f"The coefficients that do are {view.varying_names}."
        )
    response = view.label(view.response)
    if name == "Intercept":
        label = f"Intercept: {response}"
    elif view.is_slope(name):
        label = f"Slope of {response} on {view.label(name)}"
    else:
        label = f"Coefficient of {name}: {response}"
    return label if view.has_common_part(name) else f"{label}, less the global one"


def response_label(view: View, values: Mapping[str, object], means: Sequence[str] = ()) -> str:
    """The response, and where the predictors stand: at ``values``, or at each group's own."""
    stated = {name: value for name, value in values.items() if name not in means}
    own = [name for name in view.group_level if name not in values and name != view.group]
    places = ["the mean of the predictors"] if means else []
    places += [canvas.settings(stated)] if stated else []
    places += [f"each group's own {' and '.join(own)}"] if own else []
    return view.label(view.response) + (f" at {', '.join(places)}" if places else "")
