"""Compile a function with Numba, and keep the machine code on disk."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))

# For a function with one caller. Numba would optimise all that it calls once more.
inlined = numba.njit(inline="always")


def compiled(function: Callable, c_signature: Any = None) -> Any:
    """Compile at the first call, or at once as a C function with this signature."""
    # Numba would not notice an edit to a function that this one calls from another file.
    function.__qualname__ += "_" + sha256(_SOURCES).hexdigest()[:8]
    if c_signature is None:
        return numba.njit(cache=True, error_model="numpy")(function)
    return numba.cfunc(c_signature, cache=True, error_model="numpy")(function)
