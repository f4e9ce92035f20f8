"""The plane of two varying coefficients: what a correlation means, and how groups shrink."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.special import ndtri

from . import canvas, curves
from .intervals import check_varying, coefficient_label
from .scene import Scene, find_groups, named
from .style import DATA, STYLES, Style

if TYPE_CHECKING:
    from chapter17.results.draws import Draws

SHARES = (0.5, 0.8, 0.95)


class Estimates(NamedTuple):
    """Each group's coefficients alone and partly pooled, and the population's Normal."""

    own: np.ndarray
    pooled: np.ndarray
    centre: np.ndarray
    covariance: np.ndarray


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
    """
    if not len(rhos) or not np.all(np.abs(rhos) <= 1):
        raise ValueError(f"Give correlations from -1 to 1, not {rhos}.")
    count, color = 14, STYLES["varying slopes"].color
    scores = ndtri((np.arange(count) + 0.5) / count)
    # Made exactly uncorrelated, so that the groups drawn have the very correlation stated.
    pair = np.column_stack([scores, scores[np.arange(count) * 5 % count]])
    pair = pair @ np.linalg.inv(np.linalg.cholesky(np.cov(pair.T))).T
    centre, sd, x = np.array([10, 1]), np.array([2, 0.4]), np.array([0, 5])

    figure = canvas.blank(4.9)
    grid = figure.subplots(2, len(rhos), sharex="row", sharey="row", squeeze=False)
    for (above, below), rho in zip(grid.T, rhos, strict=True):
        root = sd[:, None] * np.array([[1, 0], [rho, np.sqrt(1 - rho**2)]])
        intercepts, slopes = (centre + pair @ root.T).T
        _ellipses(above, centre, root @ root.T, color, SHARES[-1:])
        above.plot(intercepts, slopes, "o", color=color, markersize=4, gid="groups")
        paths = curves.segments(x, intercepts[:, None] + slopes[:, None] * x)
        below.add_collection(LineCollection(list(paths), color=color, linewidth=1, gid="groups"))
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
    fit: "Draws", mark: Sequence | None = None, coefficients: Sequence[str] | None = None
) -> Figure:
    """Draw an arrow for each group, from its own least-squares estimate to its posterior mean.

    Behind the arrows lie the ellipses that hold 50%, 80% and 95% of the population, by the
    posterior mean of Sigma. The intercept is taken at the mean of the predictors, where the data
    are. Coefficients that do not vary stay at their posterior means. A group with too few rows
    for an estimate of its own has no arrow.

    Parameters
    ----------
    fit : Fit
        With a group term.
    mark : list, optional
        Groups to name in the figure.
    coefficients : list of str, optional
        One or two varying coefficients; by default the first two. With one, the groups stand in
        order of their estimates, and the ellipses become bands.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> plots.shrinkage(fit, mark=[1, 10])  # doctest: +SKIP
    """
    ((_, _, style),) = named(fit)
    design = fit.design
    if design.group is None:
        raise ValueError("This model has no group term, so nothing shrinks.")
    names = design.varying_names[:2] if coefficients is None else np.ravel(coefficients).tolist()
    for name in names:
        check_varying(fit, name)
    if len(names) not in (1, 2) or len(set(names)) < len(names):
        raise ValueError(f"Name one or two different coefficients, not {names}.")
    scene = Scene.of_fits([fit], None, None)
    marked = [] if mark is None else find_groups(mark, scene.groups)
    keep = [design.varying_names.index(name) for name in names]
    own, pooled, centre, covariance = _estimates(fit, scene)
    own, pooled, centre = own[:, keep], pooled[:, keep], centre[keep]
    covariance = covariance[np.ix_(keep, keep)]
    at_mean = f"{scene.y_label} at the mean of the predictors"
    labels = [at_mean if name == "Intercept" else coefficient_label(fit, name) for name in names]

    figure, (ax,) = canvas.side_by_side(height=4.6)
    if len(names) == 2:
        _ellipses(ax, centre, covariance, style.color, SHARES)
        ax.plot(*centre, "+", color="black", ms=13, mew=2, zorder=5, gid="centre")
    else:
        for reach in ndtri((1 + np.array(SHARES)) / 2) * np.sqrt(covariance[0, 0]):
            ax.axhspan(centre[0] - reach, centre[0] + reach, color=style.color, alpha=0.08, lw=0)
        ax.axhline(centre[0], color="black", linewidth=1, gid="centre")
        rank = np.argsort(np.argsort(np.where(np.isnan(own), pooled, own)[:, 0])) + 1
        own, pooled = np.column_stack([rank, own]), np.column_stack([rank, pooled])
        ax.set_xticks([])
        labels = [f"The {len(rank):,} groups, in order of their own estimates", *labels]
    _arrows(ax, own, pooled, style)
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    in_view = ((low <= own) & (own <= high)).all(axis=1)
    hidden = np.sum(~in_view & ~np.isnan(own).any(axis=1))
    note = f"\n(no-pooling estimates out of view: {hidden})" if hidden else ""
    for label in marked:
        j = scene.groups.index(label)
        ax.annotate(
            canvas.text(scene.group_name(label), 30),
            tuple(own[j] if in_view[j] else pooled[j]),
            (5, 4),
            textcoords="offset points",
            fontsize=9,
            zorder=6,
            path_effects=canvas.HALO,
        )
    canvas.label_axes(figure, labels[0] + note, labels[1])
    return figure


def _estimates(fit: "Draws", scene: Scene) -> Estimates:
    design = fit.design
    thinned = curves.some_draws(fit, len(design.y))
    fitted = curves.flat(thinned.expected()).mean(axis=0)
    pooled = curves.flat(thinned.coefficients().sel(group=scene.groups)).mean(axis=0)
    covariance = curves.flat(thinned.covariance()).mean(axis=0)
    beta = thinned.summary()["median"].to_numpy()[: len(design.common_names)]
    centre = beta @ design.own_weights()[:, :-1].mean(axis=0)
    columns = design.rows.varying.copy()
    if design.varying_names[0] == "Intercept":
        move = np.eye(len(centre))
        move[0] = columns.mean(axis=0)
        columns[:, 1:] -= move[0, 1:]
        effects, covariance = (pooled - centre) @ move.T, move @ covariance @ move.T
        centre[0] = np.mean(fitted - (columns * effects[scene.row_groups.codes]).sum(axis=1))
        pooled = centre + effects

    own, scale = np.full_like(pooled, np.nan), np.abs(columns).max(axis=0)
    for j, rows in enumerate(scene.members(scene.groups)):
        step, _, rank, _ = np.linalg.lstsq(columns[rows] / scale, (design.y - fitted)[rows], 1e-8)
        if rank == len(centre):
            own[j] = pooled[j] + step / scale
    return Estimates(own, pooled, centre, covariance)


def _ellipses(
    ax: Axes, centre: np.ndarray, covariance: np.ndarray, color: str, shares: Sequence[float]
) -> None:
    sd = np.sqrt(np.diag(covariance))
    lag = np.arccos(np.clip(covariance[0, 1] / sd.prod(), -1, 1))
    angle = np.linspace(0, 2 * np.pi, 120)
    unit = sd * np.column_stack([np.cos(angle), np.cos(angle - lag)])
    for share in shares:
        outline = centre + np.sqrt(-2 * np.log(1 - share)) * unit
        ax.fill(*outline.T, facecolor=(color, 0.08), edgecolor=(color, 0.5), lw=0.7, gid="ellipse")


def _arrows(ax: Axes, own: np.ndarray, pooled: np.ndarray, style: Style) -> None:
    alone, crowded = STYLES["no pooling"], len(own) > 100
    has_own = ~np.isnan(own).any(axis=1)
    start, size = own[has_own], 2.5 if crowded else 5
    (ends,) = ax.plot(*pooled.T, style.marker, color=style.color, ms=size, zorder=3, gid="pooled")
    ax.autoscale_view()
    frame = np.array([ax.get_xlim(), ax.get_ylim()]).T
    entries = {"Partial pooling": ends}
    if len(start):
        # Two rows close together can give any slope. One such group must not set the scale.
        first, third = np.quantile(np.vstack([start, frame]), [0.1, 0.9], axis=0, method="nearest")
        near = (np.abs(start - (first + third) / 2) <= 2.5 * (third - first)).all(axis=1)
        limits = [canvas.padded(np.append(frame[:, k], start[near, k]), 0.04) for k in (0, 1)]
        (starts,) = ax.plot(
            *start.T, alone.marker, color=alone.color, ms=size, mfc="white", gid="own"
        )
        ax.quiver(
            *start.T,
            *(pooled[has_own] - start).T,
            angles="xy",
            scale_units="xy",
            scale=1,
            color=DATA,
            alpha=0.25 if crowded else 0.65,
            width=0.0012 if crowded else 0.0018,
            headwidth=6,
            headlength=8,
            headaxislength=7,
            zorder=2.5,
        )
        ax.set(xlim=limits[0], ylim=limits[1])
        entries = {"No pooling": starts} | entries
    region = canvas.sample(color=style.color, alpha=0.2, linewidth=8)
    canvas.key(ax.figure, entries | {"50%, 80%, 95% of the population": region})
