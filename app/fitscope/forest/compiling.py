"""The two ways in which this package compiles a function."""

from numba import njit

# Called from Python. Its cache notices changes to its own file only, not to the files of the steps that it calls.
kernel = njit(cache=True, nogil=True, error_model="numpy")

# Called from compiled code only. A step counts no references, so passing arrays to it is free;
# but it cannot allocate, and must never return an array to a kernel.
step = njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
