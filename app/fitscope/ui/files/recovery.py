"""A copy of unsaved work, offered back after a crash. Each window holds a lock on its own, which dies with it."""

import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from fitscope.project.atomic import remove_dead_drafts
from fitscope.project.file import SUFFIX, Project, name_in
from fitscope.ui import preferences
from fitscope.ui.jobs import Job, Lane, once

SOONEST = 1.0  # seconds after a change
SHARE = 0.1  # of the time, at most, goes to writing copies


@dataclass(frozen=True)
class Abandoned:
    path: Path
    name: str
    lock: QLockFile

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        self.lock.unlock()


class Recovery(QObject):
    def __init__(self, lane: Lane, project: Callable[[], Project], parent: QObject) -> None:
        super().__init__(parent)
        self._lane, self._project = lane, project
        self._path = preferences.data_folder() / f"unsaved-{uuid.uuid4().hex}{SUFFIX}"
        self._lock = _lock_of(self._path)
        self._wanted, self._seconds = False, 0.0
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._write)

    def keep(self, wanted: bool) -> None:
        """Call on every change, with whether there is unsaved work."""
        if wanted and not self._timer.isActive():
            self._timer.start(round(1000 * max(SOONEST, self._seconds / SHARE)))
        elif not wanted and self._wanted:
            self._timer.stop()
            self._lane.submit(Job("", once(self._path.unlink, True), failed=_log, writes=True))
        self._wanted = wanted

    def abandoned(self) -> Abandoned | None:
        """The latest copy whose window is gone. Whatever else such windows left is cleared away."""
        remove_dead_drafts(self._path.parent)
        for left in self._path.parent.glob(f"unsaved-*{SUFFIX}.lock"):
            if not left.with_suffix("").exists() and (lock := _lock_of(left.with_suffix(""))).tryLock(0):
                lock.unlock()
        for path in sorted(self._path.parent.glob(f"unsaved-*{SUFFIX}"), key=lambda path: -path.stat().st_mtime):
            if path != self._path and (lock := _lock_of(path)).tryLock(0):
                return Abandoned(path, name_in(path), lock)
        return None

    def take_over(self, found: Abandoned) -> None:
        self._lock.tryLock(0)
        found.path.replace(self._path)
        found.lock.unlock()

    def close(self) -> None:
        self._timer.stop()
        with suppress(OSError):
            self._path.unlink()
        self._lock.unlock()

    def _write(self) -> None:
        project = self._project()
        self._lock.tryLock(0)

        def write() -> None:
            started = time.perf_counter()
            project.save(self._path, as_copy=True)
            self._seconds = time.perf_counter() - started

        # A copy that cannot be written is no reason to interrupt the user, who still has the work itself.
        self._lane.submit(Job("", once(write), failed=_log, writes=True))


def _log(error: Exception) -> None:
    logging.getLogger("fitscope").warning("Could not keep a copy of unsaved work: %s", error)


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # only a dead process makes it stale, never its age
    return lock
