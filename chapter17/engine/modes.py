"""Find the modes of theta's posterior.

NUTS explores the mode that it starts in, and its diagnostics cannot see another. A second mode is
real when a predictor's slope between groups differs from its slope within them: one mode explains
the data by the first slope and small group effects, the other by the second and large ones. A prior
that the data contradict does the same.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy import optimize, stats

type Density = Callable[[np.ndarray], tuple[float, np.ndarray]]

LADDER = np.log(10) * np.arange(-1.5, 6)  # log ratios of an sd to the scatter within groups
STRONG = 3  # a correlation of 0.995, unbounded
GENTLE = 100  # how far below the best mode, in log density, the search starts to flatten it
NEGLIGIBLE = 10  # a mode with e^-10 of the best one's mass would get one draw in 22,000


@dataclass(frozen=True)
class Mode:
    """A local maximum, with the Normal (Laplace) approximation around it."""

    point: np.ndarray
    precision: np.ndarray
    log_height: float

    @property
    def log_mass(self) -> float:
        """The log of the approximation's integral, up to a constant."""
        return self.log_height - 0.5 * np.linalg.slogdet(self.precision)[1]

    def squared_distance(self, points: np.ndarray) -> np.ndarray:
        """How far points lie from the mode, in its own standard deviations, squared."""
        steps = points - self.point
        return np.sum(steps @ self.precision * steps, axis=-1)

    def nearby(self, rng: np.random.Generator) -> np.ndarray:
        """A start for a chain: twice as dispersed as the mode, but not as far as the next one."""
        factor = np.linalg.cholesky(np.linalg.inv(self.precision))
        return self.point + np.clip(2 * factor @ rng.standard_normal(len(factor)), -1, 1)


def find_modes(density: Density, noise: np.ndarray, correlations: int) -> list[Mode]:
    """Every mode that the search finds, the heaviest first.

    ``noise`` holds the log sds, sigma_y first, at which each source alone would give the scatter
    within groups. The search climbs from a ladder of multiples of these. From each good mode it
    then moves one coordinate at a time and climbs again.
    """
    found: list[Mode] = []
    for lean, rung in product([0, -STRONG, STRONG] if correlations else [0], LADDER):
        _climb(density, np.r_[noise[0], noise[1:] + rung, np.full(correlations, lean)], found)
    searched = 0
    while searched < len(found):
        mode, searched = found[searched], searched + 1
        if mode.log_mass > max(other.log_mass for other in found) - NEGLIGIBLE:
            for start in _moves(mode.point, noise):
                _climb(density, start, found)
    if not found:
        raise ValueError("The posterior has no peak. Check the priors against the data's scale.")
    return sorted(found, key=lambda mode: -mode.log_mass)


def with_mass(modes: list[Mode]) -> list[Mode]:
    """Those of `find_modes` that are worth sampling."""
    return [mode for mode in modes if mode.log_mass > modes[0].log_mass - NEGLIGIBLE]


def region(points: np.ndarray, modes: list[Mode]) -> np.ndarray:
    """For each point, the number of the mode whose approximation is highest there."""
    return np.argmax([m.log_height - m.squared_distance(points) / 2 for m in modes], axis=0)


def fitted_t(points: np.ndarray, mode: Mode) -> Any:
    """A t distribution like these points of a mode, however few they are."""
    scatter = np.cov(points.T, ddof=0) + np.linalg.inv(mode.precision) / 10
    return stats.multivariate_t(points.mean(0), scatter, df=4)


def _moves(point: np.ndarray, noise: np.ndarray) -> Iterator[np.ndarray]:
    for k in range(len(point)):
        for value in noise[k] + LADDER[::2] if k < len(noise) else (-STRONG, STRONG):
            yield np.r_[point[:k], value, point[k + 1 :]]


def _climb(density: Density, start: np.ndarray, found: list[Mode]) -> None:
    """Add the mode above ``start``, unless the way leads to a known one."""

    def is_known(point: np.ndarray) -> bool:
        return any(mode.squared_distance(point) < 1 for mode in found)

    def stop_if_known(point: np.ndarray) -> None:
        if is_known(point):
            raise StopIteration

    def depth(point: np.ndarray) -> tuple[float, np.ndarray]:
        # The same minima as -density, without the cliffs far from them that would derail a step.
        value, gradient = density(point)
        if not (np.isfinite(value) and np.isfinite(gradient).all()):
            return GENTLE * np.arcsinh(1e300), 0 * point
        gap = (level - value) / GENTLE
        return GENTLE * np.arcsinh(gap), -gradient / np.hypot(1, gap)

    level = max((mode.log_height for mode in found), default=density(start)[0])
    top = optimize.minimize(depth, start, jac=True, method="L-BFGS-B", callback=stop_if_known).x
    if not is_known(top):
        precision = -optimize.approx_fprime(top, lambda point: density(point)[1], 1e-5)
        precision = np.atleast_2d(precision + precision.T) / 2
        if np.isfinite(precision).all() and np.linalg.eigvalsh(precision)[0] > 0:
            found.append(Mode(top, precision, density(top)[0]))
