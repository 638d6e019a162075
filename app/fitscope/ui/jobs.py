"""Work off the GUI thread. A lane runs one job at a time, and its newest request wins."""

import gc
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from fitscope.progress import Cancelled, Progress, report, watching

T = TypeVar("T")


@dataclass(eq=False)
class Job:
    """`work` runs on the lane's thread. `deliver` gets what it yields; all callbacks run on the GUI thread."""

    label: str
    work: Callable[[], Iterable[Any]]
    deliver: Callable[[Any], None] = lambda _: None
    done: Callable[[], None] = lambda: None
    failed: Callable[[Exception], None] | None = None  # None: the lane's own `failed` signal
    writes: bool = False  # it neither displaces other jobs nor is displaced by them
    must_finish: bool = False  # closing the window waits for it
    progress: Progress = field(default_factory=Progress)
    started: float = 0.0


def once(work: Callable[..., Any], *arguments: Any) -> Callable[[], list[Any]]:
    """The work of a job that has one stage."""
    return lambda: [work(*arguments)]


class Lane(QObject):
    failed = Signal(object)
    busy_changed = Signal()
    _posted = Signal(object)
    _working: ClassVar[set["Lane"]] = set()

    def __init__(self, name: str, parent: QObject) -> None:
        super().__init__(parent)
        self.running: Job | None = None
        self._waiting: list[Job] = []
        self._when_idle: list[Callable[[], object]] = []
        self._closed = False
        self._thread = ThreadPoolExecutor(1, f"fitscope-{name}")
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def submit(self, job: Job, interrupt: bool = True) -> None:
        """Unless `interrupt`, the running job is finished and delivered first, as a drag needs."""
        if self._closed:
            return
        if not job.writes:
            self._waiting = [waiting for waiting in self._waiting if waiting.writes]
            if interrupt and self.running and not self.running.writes:
                self.running.progress.cancelled = True
        self._waiting.append(job)
        self._start_next()

    def when_idle(self, then: Callable[[], object]) -> None:
        if self.running or self._waiting:
            self._when_idle.append(then)
        else:
            then()

    def cancel(self) -> None:
        self._waiting = []
        if self.running:
            self.running.progress.cancelled = True

    def close(self) -> None:
        """Cancel what may be cancelled, and wait for the thread. Nothing is delivered after this."""
        self._closed = True
        if self.running and not self.running.must_finish:
            self.running.progress.cancelled = True
        for job in self._waiting:
            if job.must_finish:
                self._thread.submit(self._run, job)
        self._thread.shutdown()
        self._waiting = []
        self._set_running(None)

    @property
    def is_writing(self) -> bool:
        return any(job and job.writes and not job.progress.cancelled for job in (self.running, *self._waiting))

    def on_gui(self, work: Callable[[], T]) -> T:
        """From a job: have the GUI thread do `work`, and wait for it."""
        answer: Future[T] = Future()

        def call() -> None:
            try:
                answer.set_result(work())
            except Exception as error:
                answer.set_exception(error)

        self._posted.emit(call)
        while not answer.done():
            report("Drawing")
            with suppress(TimeoutError):
                answer.exception(timeout=0.05)
        return answer.result()

    def _start_next(self) -> None:
        if self.running is None and self._waiting:
            job = self._waiting.pop(0)
            job.started = time.perf_counter()
            self._set_running(job)
            self._thread.submit(self._run, job)

    def _set_running(self, job: Job | None) -> None:
        """The cycle collector is off while any lane works, since it could destroy widgets on a worker thread."""
        self.running = job
        (Lane._working.add if job else Lane._working.discard)(self)
        (gc.disable if Lane._working else gc.enable)()
        self.busy_changed.emit()

    def _run(self, job: Job) -> None:
        error = None
        try:
            with watching(job.progress):
                job.progress.label = job.label
                for value in job.work():
                    self._posted.emit(partial(self._deliver, job, value))
                    report(job.progress.label, job.progress.fraction)
        except Cancelled:
            pass
        except Exception as raised:
            error = raised
        self._posted.emit(partial(self._end, job, error))

    def _call(self, work: Callable[[], None]) -> None:
        if not self._closed:
            work()

    def _deliver(self, job: Job, value: Any) -> None:
        if not job.progress.cancelled:
            job.deliver(value)

    def _end(self, job: Job, error: Exception | None) -> None:
        self._set_running(None)
        wanted = not job.progress.cancelled
        try:
            if wanted and error is not None:
                (job.failed or self.failed.emit)(error)
            elif wanted:
                job.done()
        finally:
            self._start_next()
        while self._when_idle and not (self.running or self._closed):
            self._when_idle.pop(0)()
