"""The two ways in which this package compiles a function."""

from contextlib import suppress
from pathlib import Path

from numba import njit


def _drop_stale_kernels(package: Path) -> None:
    """Numba's cache notices changes to a kernel's own file only, not to the files of the steps that it calls."""
    edited = max((source.stat().st_mtime for source in package.glob("*.py")), default=0)
    for index in package.glob("__pycache__/*.nbi"):
        with suppress(OSError):
            if index.stat().st_mtime < edited:
                index.unlink()


_drop_stale_kernels(Path(__file__).parent)

# Called from Python.
kernel = njit(cache=True, nogil=True, error_model="numpy")

# Called from compiled code only. A step counts no references, so passing arrays to it is free;
# but it cannot allocate, and must never return an array to a kernel.
step = njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
