"""A smooth change of coordinates that makes theta's posterior close to a standard Normal.

The log of a small sd has a long tail on one side and a wall on the other, and the smaller it is the
less is known of its correlations. NUTS would need many short steps there, so it moves in u instead.
The Jacobian is counted: a poor warp costs time, but leaves the posterior as it is.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special, stats

from chapter17.engine.compiling import compiled

KNEE = 1.5  # the Normal score at which the middle turns into a tail
LEAST_SLOPE = 0.4  # of a tail, in sds, so that points which missed the tail cannot close it off


class Warp(NamedTuple):
    """Three steps lead from u to a point."""

    widening: np.ndarray  # lets each coordinate's spread depend on the earlier ones
    mixing: np.ndarray  # gives them their correlations
    weights: np.ndarray  # a row for each one's `curve`, which gives it its marginal distribution

    @classmethod
    def identity(cls, dimension: int) -> "Warp":
        """The warp that changes nothing."""
        line = np.tile([0, 0, 0.5, 0, 0.5, 0], (dimension, 1))
        return cls(np.zeros((dimension, dimension)), np.eye(dimension), line)

    @classmethod
    def fitted(cls, points: np.ndarray) -> "Warp":
        """The warp that turns Normal draws into points like these."""
        count, dimension = points.shape
        scores = special.ndtri((stats.rankdata(points, axis=0) - 0.5) / count)
        weights = [_fitted_curve(*pair) for pair in zip(scores.T / KNEE, points.T, strict=True)]
        # The small addition is for chains that never moved.
        cholesky = np.linalg.cholesky(scores.T @ scores / count + 1e-6 * np.eye(dimension))
        white = np.linalg.solve(cholesky, scores.T).T
        # Regress each variance on each level. Near 1, a log sd changes half as much.
        levels = np.tanh(white / KNEE)
        widening = (white**2 - 1).T @ levels / (1 + np.sum(levels**2, axis=0)) / 2
        return cls(np.tril(widening, -1), cholesky / KNEE, np.array(weights))

    def points(self, u: np.ndarray) -> np.ndarray:
        """The point for each row of u."""
        widened = u * np.exp(np.tanh(u / KNEE) @ self.widening.T)
        return curve.py_func(widened @ self.mixing.T, self.weights.T)[0]


def _fitted_curve(v: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The weights that follow a Normal quantile plot, by least squares."""
    with np.errstate(invalid="ignore"):  # the constant term alone has no log slope
        terms = curve.py_func(v[:, None], np.eye(6))[0]
    least = LEAST_SLOPE * values.std() * KNEE / 2
    bounds = [-np.inf, 0, least, 0, least, 0], np.inf
    return optimize.lsq_linear(terms, values, bounds, method="bvls").x


@compiled
def curve(v: Any, weights: np.ndarray) -> tuple[Any, Any, Any]:
    """The curve's value, its slope, and the derivative of its log slope.

    Far to the right e grows like v, and far to the left 1 / e like -v. So on each side the square
    gives an exponential tail, the plain term a Normal one, and the logarithm a wall.
    """
    root, log_e = np.sqrt(1 + v**2), np.arcsinh(v)
    e = np.exp(log_e)
    far_left, left = weights[1] / e**2, weights[2] / e
    right, far_right = weights[4] * e, weights[5] * e**2
    value = weights[0] - far_left - left + weights[3] * log_e + right + far_right
    by_log_e = 2 * far_left + left + weights[3] + right + 2 * far_right
    twice_by_log_e = -4 * far_left - left + right + 4 * far_right
    return value, by_log_e / root, (twice_by_log_e / by_log_e - v / root) / root


@compiled
def forward(warp: Warp, u: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """`Warp.points` for one u, with the log Jacobian and the steps that `backward` needs."""
    steps, log_jacobian = np.empty((5, len(u))), 0.0
    level, width, slope, bend, point = steps[0], steps[1], steps[2], steps[3], steps[4]
    for k in range(len(u)):
        level[k], log_width, v = np.tanh(u[k] / KNEE), 0.0, 0.0
        for j in range(k):
            log_width += warp.widening[k, j] * level[j]
        width[k] = np.exp(log_width)
        for j in range(k + 1):
            v += warp.mixing[k, j] * width[j] * u[j]
        point[k], slope[k], bend[k] = curve(v, warp.weights[k])
        log_jacobian += np.log(width[k] * slope[k])
    return point, log_jacobian, steps


@compiled
def backward(
    warp: Warp, u: np.ndarray, steps: np.ndarray, by_point: np.ndarray, by_u: np.ndarray
) -> None:
    """Turn a log density's gradient by the point into one by u, the log Jacobian's included."""
    level, width, slope, bend = steps[0], steps[1], steps[2], steps[3]
    for j in range(len(u)):
        by_u[j] = 0.0
        for k in range(j, len(u)):
            by_u[j] += width[j] * warp.mixing[k, j] * (by_point[k] * slope[k] + bend[k])
        by_log_width = 1 + by_u[j] * u[j]
        for earlier in range(j):
            by_level = by_log_width * warp.widening[j, earlier]
            by_u[earlier] += by_level * (1 - level[earlier] ** 2) / KNEE
