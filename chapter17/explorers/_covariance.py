"""The explorer of Sigma: what rho and sigma_1 do to a fan of lines."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from chapter17.explorers import charts
from chapter17.explorers.charts import INK, Explorer, axis, each, mark, panel, significant, stroke
from chapter17.explorers.controls import slider
from chapter17.explorers.one_predictor import between_variance, explorable, landmarks
from chapter17.plots.geometry import circle, correlated, standardised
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
        A model with a group term and one numeric predictor, which varies within groups.

    Returns
    -------
    Explorer

    Examples
    --------
    >>> from chapter17 import explorers
    >>> explorer = explorers.covariance(fit)
    """
    view = explorable(fit, straight=True)
    ends, middle = landmarks(view)
    line = fit.expected(view.line_rows(along=ends), population=True).mean(("chain", "draw")).values
    beta_0, beta_1 = np.interp(middle, ends, line), np.diff(line).item() / np.ptp(ends)
    sigma_0 = np.sqrt(between_variance(view, fit.covariance().to_numpy(), middle).mean())
    sigmas = charts.round_steps(0, 1.5 * sigma_0 / np.ptp(ends), 10)
    settings = list(product(RHOS, sigmas))

    def coefficients(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The intercepts, which no control moves, and the slopes at each setting."""
        points = np.array(
            [correlated(standard, np.array([sigma_0, sd]), rho) for rho, sd in settings]
        )
        return beta_0 + points[0, 0], beta_1 + points[:, 1]

    intercepts, slopes = coefficients(_sunflower())
    edge_intercepts, edge_slopes = coefficients(circle(PROBABILITY, count=41))
    left, right = (intercepts + (end - middle) * slopes for end in ends)
    shown = pd.DataFrame(settings, columns=["rho", "sigma_1"])
    tables = {
        "shown": shown.assign(text=[_heading(rho, sigma_0, sd) for rho, sd in settings]),
        "groups": shown.assign(slope=[*slopes], left=[*left], right=[*right]),
        "edge": shown.assign(slope=[*edge_slopes]),
        "centre": pd.DataFrame({"x": ends, "y": line}),
    }

    style = STYLES["varying slopes"]
    thin, edge, average = stroke(style.color, width=1.2), stroke(**style.line), stroke(INK, "--", 3)
    dot = {"fill": style.color, "size": 40}
    first, last = ({"value": end} for end in ends.tolist())
    fan = panel(
        axis(view.label(view.x), ends),
        axis(view.label(view.response), [left, right], margin=0.02),
        [
            mark("rule", "groups", "fan", thin, x=first, x2=last, y="left", y2="right"),
            mark("line", "centre", "average", average, x="x", y="y"),
        ],
        {f"A made-up {view.group}": thin, "The global line": average},
    )
    ellipse = panel(
        axis(f"Intercept at {view.x} {middle:.12g}", edge_intercepts),
        axis("Slope", edge_slopes),
        [
            mark("line", "edge", "ellipse", edge, x={"signal": each(edge_intercepts)}, y="slope"),
            mark("symbol", "groups", "dots", dot, x={"signal": each(intercepts)}, y="slope"),
        ],
        {f"Holds {PROBABILITY:.0%} of the population": edge},
    )
    controls = [
        slider("rho", f"Correlation {RHO}", RHOS, 0.7),
        slider("sigma_1", f"Spread of slopes {SIGMA}₁", sigmas, 0.6 * sigmas[-1]),
    ]
    return Explorer(controls, tables, [fan, ellipse])


def _sunflower() -> np.ndarray:
    """Points that cover a standard Normal evenly, a golden angle apart."""
    k = np.arange(LINES)
    radii, angles = np.sqrt(stats.chi2.ppf((k + 0.5) / LINES, 2)), k * np.pi * (3 - np.sqrt(5))
    return standardised(radii * np.array([np.cos(angles), np.sin(angles)]))


def _heading(rho: float, sigma_0: float, sigma_1: float) -> list[str]:
    sds = f"sd of slopes {sigma_1:g}, of intercepts {significant(sigma_0)}"
    if sigma_1 == 0:
        gist = "The lines are parallel"
    elif rho == 0:
        gist = "A line's height says nothing of its slope"
    else:
        gist = f"Higher lines have {'larger' if rho > 0 else 'smaller'} slopes"
    return [f"{RHO} = {significant(rho, 2, of=1)}, {sds}", gist]
