"""Keep linear algebra on one thread.

The matrices here are small. More threads only wait for each other, which can make a fit ten times
slower, and they would make the last digits depend on the number of cores.
"""

from collections.abc import Callable
from functools import wraps

import scipy.linalg  # noqa: F401  (Numba uses SciPy's BLAS, which must be loaded to be found)
from threadpoolctl import ThreadpoolController

_LIBRARIES = ThreadpoolController()


def one_thread[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Run the function with one BLAS thread, and leave the user's setting as it was."""

    @wraps(function)
    def limited(*args: P.args, **kwargs: P.kwargs) -> R:
        with _LIBRARIES.limit(limits=1, user_api="blas"):
            return function(*args, **kwargs)

    return limited
