"""How many threads the linear algebra libraries use."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, which must be loaded to be found
from threadpoolctl import ThreadpoolController


def blas_threads(most: int | None) -> AbstractContextManager[object]:
    """Takes effect at once, for the whole process, and until it is exited."""
    limiter: AbstractContextManager[object] = _libraries().limit(limits=most, user_api="blas")
    return limiter


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
