"""A smooth change of coordinates that makes theta's posterior close to a standard Normal.

The log of a small sd has a long tail on one side and a wall on the other, so NUTS would need many
short steps there. It moves in u instead. A matrix gives u the posterior's correlations, and a
rising curve gives each coordinate its marginal distribution. The Jacobian is counted, so a poor
warp costs time but leaves the posterior as it is.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special, stats

from chapter17.engine.compiling import compiled

KNEE = 1.5  # the Normal score at which a curve turns from its middle to a tail
LEAST_SLOPE = 0.4  # of a tail, in sds, so that points which missed the tail cannot close it off


class Warp(NamedTuple):
    """Coordinate k of a point is `curve` at ``(mixing @ u)[k]``, with ``weights[k]``."""

    mixing: np.ndarray
    weights: np.ndarray

    @classmethod
    def identity(cls, dimension: int) -> "Warp":
        """The warp that changes nothing."""
        return cls(np.eye(dimension), np.tile([0, 0, 0.5, 0, 0.5, 0], (dimension, 1)))

    @classmethod
    def fitted(cls, points: np.ndarray) -> "Warp":
        """The warp that follows these points' Normal quantile plots, by least squares."""
        scores = special.ndtri((stats.rankdata(points, axis=0) - 0.5) / len(points)) / KNEE
        weights = []
        for values, v in zip(points.T, scores.T, strict=True):
            with np.errstate(invalid="ignore"):  # the constant term alone has no log slope
                terms = curve.py_func(v[:, None], np.eye(6))[0]
            least = LEAST_SLOPE * values.std() * KNEE / 2
            bounds = [-np.inf, 0, least, 0, least, 0], np.inf
            weights.append(optimize.lsq_linear(terms, values, bounds, method="bvls").x)
        # Chains that never moved would make this singular.
        covariance = scores.T @ scores / len(points) + 1e-6 * np.eye(len(weights))
        return cls(np.linalg.cholesky(covariance), np.array(weights))

    def points(self, u: np.ndarray) -> np.ndarray:
        """The point for each row of u."""
        return curve.py_func(u @ self.mixing.T, self.weights.T)[0]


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
