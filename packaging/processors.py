"""The executable carries compiled kernels for several levels of processor, and runs the best that it can."""

import os
import platform
from pathlib import Path

# LLVM's names, oldest first, and NumPy's. NumPy itself does not run on anything older.
X86_LEVELS = {"x86-64-v2": "X86_V2", "x86-64-v3": "X86_V3", "x86-64-v4": "X86_V4"}


def usable_levels() -> list[str]:
    """Those that this processor and its operating system can run, oldest first."""
    import numpy as np

    if platform.machine().lower() not in ("x86_64", "amd64"):
        return ["generic"]
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    found = {*extensions.get("baseline", ()), *extensions.get("found", ()), "X86_V2"}
    return [level for level, name in X86_LEVELS.items() if name in found]


def best_level(kernels: Path) -> str:
    oldest, *newer = usable_levels()
    return next((level for level in reversed(newer) if (kernels / level).is_dir()), oldest)


def numba_settings(kernels: Path, level: str) -> dict[str, str]:
    return {
        "NUMBA_CPU_NAME": level,
        "NUMBA_CPU_FEATURES": ",",  # none beyond the level's own; Windows would drop an empty variable
        "NUMBA_CACHE_DIR": str(kernels / level),
        "NUMBA_CACHE_LOCATOR_CLASSES": "kernel_cache.Locator",
    }


class ChooseOnImport:
    """An import hook. Numba reads its settings when imported, and choosing any sooner would hold up the window."""

    def __init__(self, kernels: Path) -> None:
        self._kernels = kernels

    def find_spec(self, name: str, *_: object) -> None:
        if name == "numba":
            os.environ.update(numba_settings(self._kernels, best_level(self._kernels)))
