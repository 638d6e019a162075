"""Compiling with Numba, and keeping what was compiled for the next run where there is a folder for that."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler import Compiler


class _ForInlining(Compiler):
    """Numba optimises each function and makes machine code of it, which is wasted on one that is only ever inlined."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = target.codegen().create_library("step")
        finalize = library._finalize_final_module

        def without_code() -> None:
            library._finalized = True
            library._get_module_for_linking()  # a copy, which keeps the bodies for the callers
            for function in library._final_module.functions:
                function.linkage = function.linkage if function.is_declaration else "available_externally"
            finalize()

        library._optimize_final_module, library._finalize_final_module = lambda: None, without_code
        super().__init__(typing, target, library, *rest)


# Called from compiled code only. A step counts no references, so passing arrays to it is free;
# but it cannot allocate, and must never return an array to a kernel.
step = njit(
    forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False,
    pipeline_class=_ForInlining,
)  # fmt: skip


def kernel_with(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher = njit(nogil=True, error_model="numpy", **options)(function)
        with suppress(RuntimeError):  # no folder can be written, so each run compiles afresh
            dispatcher._cache = _KernelCache(function)
        return dispatcher

    return compiled


kernel = kernel_with()  # called from Python


class _KernelCache(FunctionCache):
    """Numba's own notices changes to a kernel's file only, not to the files of the steps that it calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()  # the executable has no source, and its kernels no stamp
        stamp = stamp and _digest(Path(function.__code__.co_filename).parent)
        self._cache_file = IndexDataCacheFile(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # cut short, or written by a version whose classes have since moved
            with suppress(OSError):
                os.unlink(self._cache_file._index_path)
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk costs the next run time, and this one nothing
            super().save_overload(signature, compiled)


@cache
def _digest(package: Path) -> str:
    sources = [Path(__file__), *sorted(package.glob("*.py"))]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
