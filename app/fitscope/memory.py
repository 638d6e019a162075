"""How much memory there is for this process, which a container or `ulimit` may hold far below the machine's."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from fitscope.errors import InputError

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, for the two versions of Linux's control groups: the limit, the use, and the part that is only cache.
_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def hand_back() -> None:
    """glibc keeps what threads have freed, hundreds of megabytes of it, until it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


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
    return float(max(0, min(limit - used for limit, used in _limits())))


def total_memory() -> float:
    return float(min(limit for limit, _ in _limits()))


def _limits() -> Iterator[tuple[int, int]]:
    """Each limit that holds, and how much of it is in use."""
    machine = psutil.virtual_memory()
    yield machine.total, machine.total - machine.available
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            yield limit, process.memory_info().vms
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, group = line.split(":", 2)
        # A parent's limit holds too, and inside a container the group itself is mounted as the root.
        for level in [Path(group), *Path(group).parents] if controller in _FILES else ():
            with suppress(OSError, ValueError):  # no such group here, or a limit of "max"
                yield _limit_in(_GROUPS / controller / level.relative_to("/"), *_FILES[controller])


def _limit_in(folder: Path, limit: str, used: str, cache: str) -> tuple[int, int]:
    statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    return int((folder / limit).read_text()), int((folder / used).read_text()) - int(statistics.get(cache, 0))
