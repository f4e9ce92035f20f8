"""The log posterior of theta and its gradient, as one C function that serves every model.

A C function takes one pointer to its data. So all its arrays are packed end to end, between a table
of their addresses and one of their shapes.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numba import carray

from chapter17.engine import marginal, theta
from chapter17.engine.compiling import compiled
from chapter17.engine.internals import DENSITY_SIGNATURE, NOT_FINITE
from chapter17.engine.marginal import Reduced
from chapter17.engine.splitting import log_responsibility
from chapter17.engine.theta import PriorArrays
from chapter17.engine.warp import Warp, backward, forward

ARRAYS = len(PriorArrays._fields) + len(Reduced._fields) + len(Warp._fields) + 1


@dataclass
class Density:
    """The density for one prior and one data set. Call it with a point.

    With ``rivals`` it is one mode's part of that, and with a ``warp`` it is called with u.
    """

    prior: PriorArrays
    data: Reduced
    warp: Warp | None = None
    rivals: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.dimension = len(self.prior.sds) + len(self.prior.pairs)
        warp = self.warp or Warp.identity(self.dimension)
        rivals = np.empty((0, 0)) if self.rivals is None else self.rivals
        self.packed = _packed([np.atleast_2d(a) for a in (*self.prior, *self.data, *warp, rivals)])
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


def _packed(matrices: list[np.ndarray]) -> np.ndarray:
    """The addresses point into the result itself, so it holds all that they need."""
    shapes = np.array([matrix.shape for matrix in matrices], dtype=np.int64)
    parts = [matrix.ravel().view(np.int64) for matrix in (*matrices, shapes)]
    starts = np.cumsum([len(parts), *map(len, parts[:-1])])
    packed = np.concatenate([starts, *parts])
    packed[: len(parts)] = packed.ctypes.data + packed.itemsize * starts
    return packed


def _log_posterior(count: int, at: Any, to_gradient: Any, to_value: Any, addresses: Any) -> int:
    shapes = carray(addresses[ARRAYS], (ARRAYS, 2), np.int64)

    def matrix(number: int, kind: type) -> np.ndarray:
        return carray(addresses[number], (shapes[number, 0], shapes[number, 1]), kind)

    real, whole = np.float64, np.int64
    prior = PriorArrays(
        to_prior=matrix(0, real),
        pairs=matrix(1, whole),
        lkj_shapes=matrix(2, real)[0],
        sds=matrix(3, real),
        blocks=matrix(4, real),
    )
    data = Reduced(
        within=matrix(5, real),
        prior_mean=matrix(6, real)[0],
        blocks=matrix(7, real)[0],
        touched=matrix(8, whole)[0],
        batches=matrix(9, whole),
        factors=matrix(10, whole),
        rows=matrix(11, whole)[0, 0],
    )
    warp, rivals = Warp(matrix(12, real), matrix(13, real), matrix(14, real)), matrix(15, real)
    u, by_u = carray(at, count), carray(to_gradient, count)

    point, value, steps = forward(warp, u)
    gradient = np.zeros(len(point))
    value += log_responsibility(point, rivals, gradient)
    cholesky = theta.cholesky_factor(point, prior.pairs)
    of_data, by_log_sigma, by_cholesky = marginal.log_likelihood(np.exp(point[0]), cholesky, data)
    gradient[0] += by_log_sigma
    value += of_data + theta.log_prior(point, cholesky, prior, gradient, by_cholesky)
    theta.add_through_cholesky(gradient, by_cholesky, point, cholesky, prior.pairs)
    backward(warp, u, steps, gradient, by_u)
    to_value[0] = value
    return 0 if np.isfinite(value + by_u.sum()) else NOT_FINITE


@cache
def _c_function() -> Any:
    return compiled(_log_posterior, DENSITY_SIGNATURE)
