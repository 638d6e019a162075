"""The refusals that fitscope gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import psutil


@dataclass(frozen=True)
class Remedy:
    """A way out that one click can take."""

    label: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    leave_out: tuple[int, ...] = ()
    logarithm: str | None = None


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and, where there is one, the way out."""

    def __init__(self, message: str, *remedies: Remedy) -> None:
        super().__init__(message)
        self.remedies = remedies


class NotApplicable(Exception):
    """A picture that this fit does not have. The message says why, and is shown in its place."""


def require_memory(needed: float, work: str, way_out: str) -> None:
    """Refuse `work` before it starts if its `needed` bytes would not fit."""
    if needed < 50e6:  # asking the system takes longer than such work
        return
    free = free_memory()
    if needed > 0.8 * free:
        raise InputError(
            f"{work} would need about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. {way_out}"
        )


def free_memory() -> float:
    """The bytes that this process can still take, within its own limit if it has one."""
    free = psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            free = min(free, limit - process.memory_info().vms)
    return float(free)
