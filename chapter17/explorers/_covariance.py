"""The explorer of Sigma: what rho and sigma_1 do to a fan of lines."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from chapter17.explorers.charts import (
    INK,
    Explorer,
    axis,
    each,
    mark,
    panel,
    round_steps,
    slider,
    stroke,
)
from chapter17.explorers.subject import Subject, figures
from chapter17.plots.style import STYLES
from chapter17.results.posterior import Fit

RHOS = np.arange(-10, 11) / 10
LINES = 20
PROBABILITY = 0.95
RHO, SIGMA = "\N{GREEK SMALL LETTER RHO}", "\N{GREEK SMALL LETTER SIGMA}"


def covariance(fit: Fit) -> Explorer:
    """Move rho and sigma_1, and watch a fan of made-up groups' lines and Sigma's ellipse.

    The intercept is a line's height at the predictor's mean. The global line, and sigma_0 at that
    place, are the fit's. The made-up groups have exactly the covariance that the controls say.

    Parameters
    ----------
    fit : Fit
        A model with a group term and one numeric predictor.

    Returns
    -------
    Explorer

    Examples
    --------
    >>> explorers.covariance(slopes_fit)  # doctest: +SKIP
    """
    subject = Subject(fit)
    subject.require_straight_lines()
    ends, distances = subject.ends, subject.ends - subject.middle
    line = fit.expected(subject.rows(ends), population=True).median(("chain", "draw")).to_numpy()
    beta_1 = np.diff(line).item() / np.ptp(ends)
    beta_0 = line[0] - beta_1 * distances[0]
    sigma_0 = np.sqrt(subject.between(fit.covariance().to_numpy(), [subject.middle]).mean())
    sigmas = round_steps(0, 1.5 * sigma_0 / np.ptp(ends), 10)

    angles = np.linspace(0, 2 * np.pi, 41)
    circle = np.sqrt(stats.chi2.ppf(PROBABILITY, 2)) * np.array([np.cos(angles), np.sin(angles)])
    cloud = _standard_cloud()
    shown = pd.DataFrame(product(RHOS, sigmas), columns=["rho", "sigma_1"])
    # The second row of Sigma's Cholesky factor. The first is (sigma_0, 0) at every setting.
    rows = shown[["sigma_1"]].to_numpy() * np.column_stack([shown.rho, np.sqrt(1 - shown.rho**2)])
    levels, slopes = beta_0 + sigma_0 * cloud[0], beta_1 + rows @ cloud
    left, right = (levels + distance * slopes for distance in distances)
    edge_levels, edge_slopes = beta_0 + sigma_0 * circle[0], beta_1 + rows @ circle
    texts = [
        [
            f"{RHO} = {figures(rho, 2, of=1)}, sd of slopes {sigma_1:g}, "
            f"of intercepts {figures(sigma_0)}",
            _gist(rho, sigma_1),
        ]
        for rho, sigma_1 in shown.to_numpy()
    ]
    tables = {
        "shown": shown.assign(text=texts),
        "groups": shown.assign(slope=[*slopes], left=[*left], right=[*right]),
        "edge": shown.assign(slope=[*edge_slopes]),
        "centre": pd.DataFrame({"x": ends, "y": line}),
    }

    colour = STYLES["varying slopes"].color
    thin = {"stroke": colour, "strokeDash": [1, 0], "strokeWidth": 1.2}
    edge = stroke(STYLES["varying slopes"])
    average = edge | {"stroke": INK, "strokeWidth": 3}
    first, last = ({"value": end} for end in ends.tolist())
    fan = panel(
        axis(subject.x_label, ends),
        axis(subject.y_label, [left, right], margin=0.02),
        [
            mark("rule", "groups", "fan", thin, x=first, x2=last, y="left", y2="right"),
            mark("line", "centre", "average", average, x="x", y="y"),
        ],
        {f"A made-up {subject.group}": thin, "The global line": average},
    )
    ellipse = panel(
        axis(f"Intercept at {subject.predictor} {subject.middle:.12g}", edge_levels),
        axis("Slope", edge_slopes),
        [
            mark("line", "edge", "ellipse", edge, x={"signal": each(edge_levels)}, y="slope"),
            mark(
                "symbol",
                "groups",
                "dots",
                {"fill": colour, "size": 40},
                x={"signal": each(levels)},
                y="slope",
            ),
        ],
        {f"Holds {PROBABILITY:.0%} of the population": edge},
    )
    controls = [
        slider("rho", f"Correlation {RHO}", RHOS, 0.7),
        slider("sigma_1", f"Spread of slopes {SIGMA}₁", sigmas, 0.6 * sigmas[-1]),
    ]
    return Explorer(controls, tables, [fan, ellipse])


def _standard_cloud() -> np.ndarray:
    """A sunflower of points, indexed (axis, point), with mean 0 and covariance I exactly."""
    k = np.arange(LINES)
    radii, angles = np.sqrt(stats.chi2.ppf((k + 0.5) / LINES, 2)), k * np.pi * (3 - np.sqrt(5))
    points = radii * np.array([np.cos(angles), np.sin(angles)])
    points -= points.mean(axis=1, keepdims=True)
    return np.linalg.solve(np.linalg.cholesky(np.cov(points)), points)


def _gist(rho: float, sigma_1: float) -> str:
    if sigma_1 == 0:
        return "The lines are parallel"
    if rho == 0:
        return "A line's height says nothing of its slope"
    return f"Higher lines have {'larger' if rho > 0 else 'smaller'} slopes"
