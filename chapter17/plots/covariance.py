"""The plane of two varying coefficients: what a correlation means, and how groups shrink."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from chapter17.modelling.view import View
from chapter17.plots import canvas
from chapter17.plots.fits import NamedFit, averaging_note, flat, named_fits
from chapter17.plots.geometry import circle, correlated, standardised
from chapter17.plots.intervals import coefficient_label, response_label
from chapter17.plots.style import DATA, SPARE, STYLES, Style
from chapter17.results.draws import Draws

SHARES = (0.5, 0.8, 0.95)
# In the data's own units, with slim heads.
ARROWS: dict = {"angles": "xy", "scale_units": "xy", "scale": 1}
ARROWS |= {"headwidth": 6, "headlength": 8, "headaxislength": 7}


def correlations(rhos: Sequence[float] = (-0.9, 0, 0.9)) -> Figure:
    """Show what the correlation of intercepts and slopes does, on made-up groups.

    The upper panels hold the groups' coefficients, and the lower panels their lines. The groups
    have the same intercepts in every column, and the same spread of slopes.

    Parameters
    ----------
    rhos : list of float
        One column for each, from -1 to 1.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = ch.plots.correlations([-0.5, 0.5])
    """
    if not len(rhos) or not np.all(np.abs(rhos) <= 1):
        raise ValueError(f"Give correlations from -1 to 1, not {rhos}.")
    count, color = 14, STYLES["varying slopes"].color
    scores = ndtri((np.arange(count) + 0.5) / count)
    standard = standardised(np.array([scores, scores[np.arange(count) * 5 % count]]))
    centre, sds, x = np.array([10, 1]), np.array([2, 0.4]), np.array([0, 5])

    figure = canvas.blank(4.9)
    grid = figure.subplots(2, len(rhos), sharex="row", sharey="row", squeeze=False)
    for (above, below), rho in zip(grid.T, rhos, strict=True):
        intercepts, slopes = centre[:, None] + correlated(standard, sds, rho)
        outline = centre[:, None] + correlated(circle(SHARES[-1]), sds, rho)
        above.fill(*outline, fc=(color, 0.08), ec=(color, 0.5), lw=0.7)
        above.plot(intercepts, slopes, "o", color=color, markersize=4, gid="groups")
        below.plot(x, intercepts + np.outer(x, slopes), color=color, linewidth=1, gid="groups")
        below.plot(x, centre[0] + centre[1] * x, "--", color=DATA, lw=2, path_effects=canvas.HALO)
        canvas.title(above, f"\N{GREEK SMALL LETTER RHO} = {rho:g}".replace("-", "\N{MINUS SIGN}"))
        above.set_xlabel("Intercept")
        below.set(xlabel="Predictor", xlim=x)
    grid[0, 0].set_ylabel("Slope")
    grid[1, 0].set_ylabel("Response")
    for ax in grid.flat:
        canvas.tidy(ax)
    return figure


def shrinkage(
    fit: Draws,
    mark: Sequence | None = None,
    coefficients: Sequence[str] | None = None,
    *,
    group: str | None = None,
) -> Figure:
    """Draw an arrow for each group, from its own least-squares estimate to its posterior mean.

    Behind the arrows lie the ellipses that hold 50%, 80% and 95% of the population, by the
    posterior mean of Sigma. Where group-level predictors move its centre, they are drawn at each
    setting of those. With over four settings, or if the groups lie in larger ones, each group is
    drawn as a departure from its own centre. The intercept is taken at the mean of the other
    predictors, where the data are, and at the commonest categories. Coefficients that do not vary,
    and the effects of larger and crossed groups, stay at their posterior means. A group with too
    few rows for an estimate of its own has no arrow.

    Parameters
    ----------
    fit : Fit
        With a group term.
    mark : list, optional
        Groups to name in the figure.
    coefficients : list of str, optional
        One or two varying coefficients; by default the first two. With one, the groups stand in
        order of their estimates, and the ellipses become bands.
    group : str, optional
        The factor, if there are several.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = ch.plots.shrinkage(fit, mark=[1, 10])
    """
    (model,) = named_fits(fit, group=group)
    view = model.view
    if not view.varying_names:
        raise ValueError("This model has no group term, so nothing shrinks.")
    names = view.varying_names[:2] if coefficients is None else np.ravel(coefficients).tolist()
    labels = [coefficient_label(view, name) for name in names]
    if len(names) not in (1, 2) or len(set(names)) < len(names):
        raise ValueError(f"Name one or two different coefficients, not {names}.")
    everyone = view.pick(None, len(view.groups))
    marked = [] if mark is None else view.pick(mark, len(everyone))
    means = {q: view.rows[q].mean() for q in view.quantities if q not in view.group_level}
    values = view.shared_values(means)
    unpooled, pooled, centres, covariance = _estimates(model, values, names)
    populations, ending = _populations(view, centres, covariance), ""
    if view.larger_factors or len(populations) > len(SPARE):
        unpooled, pooled, populations = unpooled - centres, pooled - centres, {"": 0 * centres[0]}
        basis = dict.fromkeys(view.larger_factors + view.group_level)
        ending = f", less what is expected for its {', '.join(basis)}"
        view = replace(view, group_level=[])  # the departures no longer depend on them
    if "Intercept" in names:
        labels[names.index("Intercept")] = response_label(view, values, list(means))
    labels, notes = [label + ending for label in labels], averaging_note([model])

    figure, (ax,) = canvas.side_by_side(height=4.6)
    key = _draw_populations(ax, populations, covariance, model.style.color)
    if len(names) == 1:
        rank = np.argsort(np.argsort(np.where(np.isnan(unpooled), pooled, unpooled)[:, 0])) + 1
        unpooled, pooled = np.column_stack([rank, unpooled]), np.column_stack([rank, pooled])
        ax.set_xticks([])
        order = f"the {len(rank):,} groups, in order of their own estimates"
        labels.insert(0, f"{view.label(view.group)}: {order}")
    canvas.key(figure, _draw_arrows(ax, unpooled, pooled, model.style) | key)

    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    out_of_view = ((unpooled < low) | (high < unpooled)).any(axis=1)
    if out_of_view.any():
        notes.append(f"no-pooling estimates out of view: {out_of_view.sum()}")
    if len(names) == 2 and view.other_factors:
        notes.insert(0, f"an arrow for each {view.group}")
    labels[0] += canvas.note(notes)
    look: dict = {"fontsize": 9, "zorder": 6, "path_effects": canvas.HALO}
    for label in marked:
        j = everyone.index(label)
        has_start = not out_of_view[j] and np.isfinite(unpooled[j]).all()
        name = canvas.text(view.group_name(label), 30)
        point = unpooled[j] if has_start else pooled[j]
        ax.annotate(name, tuple(point), (5, 4), textcoords="offset points", **look)
    return canvas.label_axes(figure, *labels)


def _estimates(model: NamedFit, at: dict[str, object], names: list[str]) -> tuple[np.ndarray, ...]:
    """Each group's unpooled and pooled coefficients, the centre that it is drawn around, and Sigma.

    The intercept is moved to where the predictors have the values ``at``.
    """
    view, draws = model.view, model.thinned(len(model.view.rows))
    pooled = flat(draws.coefficients(view.group)).mean(axis=0)
    centres = pooled - flat(draws.effects(view.group)).mean(axis=0)
    covariance = flat(draws.covariance(view.group)).mean(axis=0)
    columns = view.varying_columns().copy()
    if view.varying_names[0] == "Intercept":
        rows = view.typical_rows(view.groups).assign(**at)
        pooled[:, 0] = flat(draws.expected(rows, view.averaged_over)).mean(axis=0)
        without_own = [view.factor.name, *view.averaged_over]
        centres[:, 0] = flat(draws.expected(rows, without_own)).mean(axis=0)
        move = np.eye(len(covariance))
        move[0] = view.varying_columns(rows).mean(axis=0)
        columns[:, 1:] -= move[0, 1:]
        covariance = move @ covariance @ move.T

    # Least squares on a group's residuals gives the step back from its pooled estimate.
    # The effects of smaller groups inside it stay in, or they would have explained that step.
    inside = [f.name for f in view.other_factors if f.constant(view.row_groups.codes)]
    left_in = [name for name in inside if name not in view.larger_factors]
    residuals = view.y - flat(draws.expected(population=left_in)).mean(axis=0)
    scale = np.abs(columns).max(axis=0)
    unpooled = np.full_like(pooled, np.nan)
    for j, label in enumerate(view.groups):
        own = view.members[label]
        step, _, rank, _ = np.linalg.lstsq(columns[own] / scale, residuals[own], rcond=1e-8)
        if rank == len(scale):
            unpooled[j] = pooled[j] + step / scale
    k = [view.varying_names.index(name) for name in names]
    return unpooled[:, k], pooled[:, k], centres[:, k], covariance[np.ix_(k, k)]


def _populations(view: View, centres: np.ndarray, covariance: np.ndarray) -> dict[str, np.ndarray]:
    """Each setting of the group-level predictors with its centre, from the lowest up."""
    if np.all(np.ptp(centres, axis=0) < 1e-3 * np.sqrt(np.diag(covariance))):
        return {"": centres[0]}
    rows = view.typical_rows(view.groups)[view.group_level].astype(object)
    distinct = rows.iloc[np.argsort(centres[:, 0])].drop_duplicates().index
    return {canvas.settings(rows.loc[j]): centres[j] for j in distinct}


def _draw_populations(
    ax: Axes, centres: dict[str, np.ndarray], covariance: np.ndarray, color: str
) -> dict[str, dict]:
    """Shade ellipses, or bands for one coefficient, around each centre. Return their key."""
    sds, shade = np.sqrt(np.diag(covariance)), (color, 0.08 / len(centres))
    key = {"50%, 80%, 95% of the population": {"color": color, "alpha": 0.2, "linewidth": 8}}
    for (setting, centre), spare in zip(centres.items(), SPARE, strict=False):
        look: dict = {"color": spare.color if setting else "black", "gid": "centre"}
        if len(sds) == 2:
            rho = np.clip(covariance[0, 1] / sds.prod(), -1, 1)
            for share in SHARES:
                outline = centre[:, None] + correlated(circle(share), sds, rho)
                ax.fill(*outline, fc=shade, ec=(color, 0.5), lw=0.7, gid="ellipse")
            look |= {"marker": "+", "ms": 13, "mew": 2, "linestyle": ""}
            ax.plot(*centre, zorder=5, **look)
        else:
            for reach in ndtri((1 + np.array(SHARES)) / 2) * sds[0]:
                ax.axhspan(centre[0] - reach, centre[0] + reach, color=shade, lw=0)
            look |= {"linestyle": spare.linestyle, "linewidth": 1}
            ax.axhline(centre[0], **look)
        if setting:
            key[setting] = look
    return key


def _draw_arrows(ax: Axes, unpooled: np.ndarray, pooled: np.ndarray, style: Style) -> dict:
    """Draw both estimates of each group, and set the scale. Return their key."""
    crowded = len(pooled) > 100
    dot: dict = {"linestyle": "", "ms": 2.5 if crowded else 5}
    end_look = style._asdict() | dot
    start_look: dict = STYLES["no pooling"]._asdict() | dot | {"mfc": "white"}
    ax.plot(*pooled.T, zorder=3, gid="pooled", **end_look)
    has_start = np.isfinite(unpooled).all(axis=1)
    if not has_start.any():
        return {"Partial pooling": end_look}
    start, step = unpooled[has_start], (pooled - unpooled)[has_start]
    # Two rows close together can give any slope. One such group must not set the scale.
    corners = np.transpose([ax.get_xlim(), ax.get_ylim()])
    low, high = np.quantile(np.vstack([start, corners]), [0.1, 0.9], axis=0, method="nearest")
    near = (np.abs(start - (low + high) / 2) <= 2.5 * (high - low)).all(axis=1)
    x, y = np.vstack([corners, start[near]]).T
    ax.plot(*start.T, gid="unpooled", **start_look)
    alpha, width = (0.25, 0.0012) if crowded else (0.65, 0.0018)
    ax.quiver(*start.T, *step.T, color=DATA, alpha=alpha, width=width, zorder=2.5, **ARROWS)
    ax.set(xlim=canvas.padded(x, 0.04), ylim=canvas.padded(y, 0.04))
    return {"No pooling": start_look, "Partial pooling": end_look}
