"""The log posterior of theta and its gradient, as one C function that serves every model.

A C function takes one pointer to its data. So the arrays of the warp, the prior and the regression
are packed end to end, behind a table of where each starts.
"""

from functools import cache
from typing import Any

import numba
import numpy as np

from chapter17.engine import marginal, theta
from chapter17.engine.compiling import compiled
from chapter17.engine.internals import DENSITY_SIGNATURE, NOT_FINITE
from chapter17.engine.marginal import Reduced
from chapter17.engine.theta import PriorArrays
from chapter17.engine.warp import Warp, curve

ARRAYS = len(Warp._fields) + len(PriorArrays._fields) + len(Reduced._fields)


class Density:
    """The density for one prior and one data set. Call it with a point, or with a warp's u."""

    def __init__(self, prior: PriorArrays, data: Reduced, warp: Warp | None = None) -> None:
        self.prior, self.data, self.dimension = prior, data, len(prior.sds) + len(prior.pairs)
        self.warp = warp or Warp.identity(self.dimension)
        parts = [np.ravel(array).view(float) for array in (*self.warp, *prior, *data)]
        starts = np.cumsum([ARRAYS + 1, *map(len, parts)], dtype=np.int64)
        self.packed = np.concatenate([starts.view(float), *parts])
        self.function = _c_function()
        self._point, self._gradient = np.empty((2, self.dimension))
        self._value = np.empty(1)
        call = self.function.ctypes
        arrays = self._point, self._gradient, self._value, self.packed
        self._pointers = [
            a.ctypes.data_as(t) for a, t in zip(arrays, call.argtypes[1:], strict=True)
        ]

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        self._point[:] = point
        self.function.ctypes(self.dimension, *self._pointers)
        return self._value[0], self._gradient.copy()


@compiled
def _part(packed: np.ndarray, number: int) -> np.ndarray:
    starts = packed[: ARRAYS + 1].view(np.int64)
    return packed[starts[number] : starts[number + 1]]


def _log_posterior(count: int, at: Any, to_gradient: Any, to_value: Any, address: Any) -> int:
    dimension = np.int64(count)  # it comes unsigned
    end = numba.carray(address, ARRAYS + 1, np.int64)[ARRAYS]
    packed = numba.carray(address, end, np.float64)
    parts = [_part(packed, number) for number in range(ARRAYS)]
    mixing, weights = parts[0].reshape(dimension, dimension), parts[1].reshape(dimension, 6)
    to_prior, pairs, lkj_shapes, sds, sigma_blocks = parts[2:7]
    within, prior_mean, blocks, touched, batches, factors, rows = parts[7:]
    size, m = len(sds) // 4 - 1, len(prior_mean) + 1
    prior = PriorArrays(
        to_prior.reshape(size, size),
        pairs.view(np.int64).reshape(-1, 2),
        lkj_shapes,
        sds.reshape(-1, 4),
        sigma_blocks.reshape(-1, 6),
    )
    data = Reduced(
        within.reshape(m, m),
        prior_mean,
        blocks,
        touched.view(np.int64),
        batches.view(np.int64).reshape(-1, 4),
        factors.view(np.int64).reshape(-1, 3),
        rows.view(np.int64)[0],
    )

    point, gradient, slope, bend = np.zeros((4, dimension))
    for k in range(dimension):
        v = 0.0
        for j in range(k + 1):
            v += mixing[k, j] * at[j]
        point[k], slope[k], bend[k] = curve(v, weights[k])

    cholesky = theta.cholesky_factor(point, prior.pairs)
    value, gradient[0], by_cholesky = marginal.log_likelihood(np.exp(point[0]), cholesky, data)
    value += theta.log_prior(point, cholesky, prior, gradient, by_cholesky)
    theta.add_through_cholesky(gradient, by_cholesky, point, cholesky, prior.pairs)

    is_finite = True
    for j in range(dimension):
        value += np.log(slope[j])
        to_gradient[j] = 0.0
        for k in range(j, dimension):
            to_gradient[j] += mixing[k, j] * (gradient[k] * slope[k] + bend[k])
        is_finite &= np.isfinite(value + to_gradient[j])
    to_value[0] = value
    return 0 if is_finite else NOT_FINITE


@cache
def _c_function() -> Any:
    return compiled(_log_posterior, DENSITY_SIGNATURE)
