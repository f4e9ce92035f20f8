"""Split a posterior with several modes into parts with one each, and weigh the parts.

A mode's part is the posterior times the mode's *responsibility*: its own Normal approximation over
the sum of all. So the parts add up to the posterior, and a chain in one cannot stray into another.
"""

import numpy as np
from scipy import special

from chapter17.engine.compiling import compiled
from chapter17.engine.modes import Density, Mode, fitted_t

WEIGHING_DRAWS = 20_000


def rivals_of(own: Mode, modes: list[Mode]) -> np.ndarray:
    """A matrix M for each other mode, one below the other.

    With x = [point, 1], that mode's approximation over the own one is ``exp(x'Mx / 2)``.
    """

    def quadratic(mode: Mode) -> np.ndarray:
        step = np.column_stack([np.eye(len(mode.point)), -mode.point])
        matrix = -step.T @ mode.precision @ step
        matrix[-1, -1] += 2 * mode.log_height
        return matrix

    matrices = [quadratic(mode) - quadratic(own) for mode in modes if mode is not own]
    return np.reshape(matrices, (-1, len(own.point) + 1))


@compiled
def log_responsibility(point: np.ndarray, rivals: np.ndarray, gradient: np.ndarray) -> float:
    """The log of one mode's responsibility for a point. ``gradient`` enters as zeros."""
    last, log_total = len(point), 0.0
    for start in range(0, len(rivals), last + 1):
        slope = np.empty(last + 1)
        log_ratio = 0.0
        for a in range(last + 1):
            slope[a] = rivals[start + a, last]
            for b in range(last):
                slope[a] += rivals[start + a, b] * point[b]
            log_ratio += slope[a] * (point[a] if a < last else 1) / 2
        log_total = np.logaddexp(log_total, log_ratio)
        share = np.exp(log_ratio - log_total)
        for a in range(last):
            gradient[a] = (1 - share) * gradient[a] - share * slope[a]
    return -log_total


def log_mass(part: Density, mode: Mode, points: np.ndarray, rng: np.random.Generator) -> float:
    """A part's mass, by importance sampling with a t distribution like its points."""
    proposal = fitted_t(points, mode)
    tries = proposal.rvs(WEIGHING_DRAWS, rng).reshape(WEIGHING_DRAWS, -1)
    log_weights = np.array([part(point)[0] for point in tries]) - proposal.logpdf(tries)
    return special.logsumexp(log_weights[np.isfinite(log_weights)]) - np.log(WEIGHING_DRAWS)
