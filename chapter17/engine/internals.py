"""All that the engine uses of nutpie beyond its documented interface.

pyproject.toml caps nutpie for this file's sake, and tests/engine/test_internals.py says which
assumption an upgrade has broken.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numba import types
from nutpie.compile_pymc import CompiledPyMCModel

from chapter17.engine.compiling import compiled

_DOUBLES, _ADDRESSES = types.CPointer(types.double), types.CPointer(types.voidptr)
# (dimension, point, gradient, value, data), with this status where a step is to count as divergent
DENSITY_SIGNATURE = types.int64(types.uint64, _DOUBLES, _DOUBLES, _DOUBLES, _ADDRESSES)
NOT_FINITE = 4


def nutpie_model(
    function: Any, data: np.ndarray, dimension: int, start: Callable[[int], np.ndarray]
) -> CompiledPyMCModel:
    """A model for ``nutpie.sample`` from a C function, which is called with ``data``'s address.

    nutpie's public routes cost more than the sampling: one compiles anew in every process, and the
    other takes Python's lock at every step.
    """
    return CompiledPyMCModel(
        compiled_logp_func=function,
        compiled_expand_func=_keep_point(),
        initial_point_func=start,
        user_data=data,
        n_expanded=dimension,
        shape_info=(["point"], None, [(dimension,)]),
        _n_dim=dimension,
        _shapes={"point": (dimension,)},
        _coords={},
        dims={},
        shared_data={},
        shared_var_keys={},
        logp_func=None,
        expand_func=None,
    )


def read_trace(trace: Any, tune: int, names: list[str]) -> dict[str, np.ndarray]:
    """The points and the named statistics of a raw trace, chain after chain, without the tuning.

    nutpie's own conversion takes as long as a short run.
    """
    points, records = (
        [pa.record_batch(chain)[tune:] for chain in chains] for chains in trace.get_arrow_trace()
    )
    columns = {name: np.concatenate([chain[name] for chain in records]) for name in names}
    flat = np.concatenate([chain["point"].flatten() for chain in points])
    return columns | {"point": flat.reshape(sum(map(len, points)), -1)}


def _copy(dimension: int, expanded: int, point: Any, kept: Any, data: Any) -> int:
    for k in range(dimension):
        kept[k] = point[k]
    return 0


@cache
def _keep_point() -> Any:
    signature = types.int64(types.uint64, types.uint64, _DOUBLES, _DOUBLES, types.voidptr)
    return compiled(_copy, signature)
