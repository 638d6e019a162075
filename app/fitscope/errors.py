"""The refusals that fitscope gives."""

import psutil


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and, where there is one, the way out."""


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
