"""Progress and cancelling. Long work calls `report`; whoever started it watches, and may stop it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


class Cancelled(BaseException):
    """Raised inside work that is no longer wanted. Like KeyboardInterrupt, `except Exception` lets it pass."""


@dataclass
class Progress:
    """Written by the work and read by its watcher, except `cancelled`, which goes the other way."""

    label: str = ""
    fraction: float | None = None
    cancelled: bool = False


_current: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def watching(progress: Progress) -> Iterator[None]:
    """Send this thread's reports to `progress`."""
    token = _current.set(progress)
    try:
        yield
    finally:
        _current.reset(token)


def report(label: str, fraction: float | None = None) -> None:
    """Say how far the work is, and stop here if it was cancelled. Does nothing when nobody watches."""
    progress = _current.get()
    if progress is None:
        return
    if progress.cancelled:
        raise Cancelled
    progress.label, progress.fraction = label, fraction


def heed_cancel() -> None:
    """Stop here if the work was cancelled, and leave what it last reported."""
    if (progress := _current.get()) is not None:
        report(progress.label, progress.fraction)


def if_at_hand(work: Callable[[], T]) -> T | None:
    """What `work` gives if that is worked out already. At its first report of progress it is given up."""
    with watching(Progress(cancelled=True)), suppress(Cancelled):
        return work()
    return None


def steps(label: str, items: Sequence[T]) -> Iterator[T]:
    """Go through `items`, reporting before each."""
    for done, item in enumerate(items):
        report(label, done / len(items))
        yield item
