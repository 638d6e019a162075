"""Numba's cache, made to travel: filled by the build, and only read by the executable."""

import os
import sys
from typing import Any

from numba.core import caching, config

unshipped: list[str] = []  # the kernels that this run had to compile


class Locator:
    """Numba's own locators want a writable folder, and name it after the place where the source was."""

    def __init__(self, function: Any) -> None:
        self._function = function

    @classmethod
    def from_function(cls, function: Any, _: str) -> "Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        return config.CACHE_DIR

    def ensure_cache_path(self) -> None:
        os.makedirs(config.CACHE_DIR, exist_ok=True)

    def get_source_stamp(self) -> int:
        return 0  # none: every build compiles afresh, and its source never changes

    def get_disambiguator(self) -> str:
        return f"{self._function.__module__}-{self._function.__code__.co_firstlineno}"


def _note_unshipped(cache: Any, signature: Any, _: Any) -> None:
    unshipped.append(f"{cache!r} for {signature}")


if getattr(sys, "frozen", False):  # saving would raise in a read-only folder, and Numba has no setting for that
    caching.Cache.save_overload = _note_unshipped
