"""Keeps the result, and all that is on screen, in step with a state and a view."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from fitscope.analysis.models import start
from fitscope.analysis.result import Result, Run
from fitscope.plots.plot import Cost, Feed, Scene
from fitscope.project.history import History
from fitscope.project.state import State
from fitscope.project.view import View
from fitscope.ui.flow.feeds import feeds_for
from fitscope.ui.jobs import Job, Lane

EARLIER_RUNS = 5
PAUSE = 150  # ms without movement, in a drag, before slow work starts
OVERDUE = 0.5  # seconds; a drag lets a quicker fit finish, so that it keeps painting


class Fed(NamedTuple):
    feed: Feed[Any]
    inputs: tuple[Any, ...]
    numbering: object  # of the table that the value's row numbers refer to
    value: Any  # None keeps the previous value
    is_last: bool = True
    fault: Exception | None = None


class Refitter(QObject):
    viewed = Signal()  # the view has changed, or the kind of result and so the plots
    fed = Signal(object)  # a feed has a new value, or none
    refused = Signal(object)  # why the fit does not match the state: an exception, or None once it does
    failed = Signal(object)

    def __init__(self, state: State, view: View, parent: QObject) -> None:
        super().__init__(parent)
        self.history, self.view = History(state), view
        self.result: Result | None = None
        self.gesture: object | None = None  # the drag in progress
        self.seconds = 0.0  # how long the last fit took
        self.fitting, self.analysing = Lane("fit", self), Lane("analysis", self)
        self.analysing.failed.connect(self.failed)
        self._slow_timer = QTimer(self, singleShot=True)
        self._slow_timer.timeout.connect(self._analyse)
        self._shown: dict[Feed[Any], Fed] = {}
        self._runs: tuple[Run, ...] = ()
        self._attempted: tuple[Any, ...] | None = None  # the table and spec that need no more fitting
        self._under_way: tuple[Any, ...] | None = None
        self._cancelled = False

    @property
    def state(self) -> State:
        return self.history.state

    @property
    def scene(self) -> Scene:
        return Scene(self.state, self.view, self.result, self._runs)

    @property
    def is_current(self) -> bool:
        return self.scene.is_current

    @property
    def is_idle(self) -> bool:
        return not (self.fitting.running or self.analysing.running or self._slow_timer.isActive())

    @property
    def is_stopped(self) -> bool:
        """Whether what is missing will stay so: the work was cancelled, or there is no fit to work from."""
        return self._cancelled or (self.result is None and self._attempted == self._wanted)

    def value(self, feed: Feed[Any]) -> Any:
        """The feed's latest value, a string that says why it has none, or None while it is awaited."""
        return self._shown[feed].value if feed in self._shown else None

    def follow(self, feed: Feed[Any], show: Callable[[Any], object]) -> None:
        """Call `show` with the feed's value whenever that changes."""
        self.fed.connect(lambda fed: show(self.value(feed)) if fed is feed else None)

    def is_fresh(self, feed: Feed[Any]) -> bool:
        return self.is_timely(feed) and self._shown[feed].is_last

    def is_timely(self, feed: Feed[Any]) -> bool:
        """Whether its value is of this scene, though more of it may follow."""
        return feed in self._shown and self._shown[feed].inputs == feed.inputs(self.scene)

    def knows_rows(self, feed: Feed[Any]) -> bool:
        """Whether the row numbers in the feed's value still mean the same rows of the table."""
        return feed in self._shown and self._shown[feed].numbering is self.state.table.numbering

    def resume(self) -> None:
        self._attempted = self._under_way = None
        self._refresh()

    @property
    def _wanted(self) -> tuple[Any, ...]:
        return self.state.table, self.state.spec

    def _forget(self) -> None:
        self.result, self._runs, self._attempted, self._under_way = None, (), None, None
        self._drop(list(self._shown))

    def _stop(self) -> None:
        self.fitting.cancel()
        self.analysing.cancel()
        self._slow_timer.stop()
        self._attempted, self._under_way, self._cancelled = self._wanted, None, True
        self._drop([feed for feed, shown in self._shown.items() if shown.inputs != feed.inputs(self.scene)])

    def _refresh(self, interrupt: bool = True) -> None:
        self._cancelled = False
        self.analysing.cancel()
        self._slow_timer.stop()
        wanted, running = self._wanted, self.fitting.running
        overdue = running is not None and time.perf_counter() - running.started > OVERDUE
        if overdue and self._under_way == wanted:  # only the view has changed, and a long fit need not start again
            self._analyse(slow=False)
            return
        refit = self._attempted != wanted
        if refit:
            self._attempted, self._under_way = None, wanted
        known = {feed: shown.inputs for feed, shown in self._shown.items() if shown.is_last}
        work = partial(_fit_and_feed, self.scene, lambda: self.view, refit, known)
        done, failed = partial(self._fitted, wanted, refit, time.perf_counter()), partial(self._refuse, wanted, refit)
        job = Job("Fitting", work, self._receive, done, failed)
        self.fitting.submit(job, (interrupt and self.gesture is None) or overdue)

    def _receive(self, delivery: tuple[Result | None, list[Fed]]) -> None:
        before, (self.result, values) = self.result, delivery
        if self.result is not before:
            self._runs = _runs_after(self._runs, before, self.result)
            showing = feeds_for(self.scene)
            # Old values stay, faded, until replaced, but only if the model and the target are the same.
            alike = before and self.result and _subject(before) == _subject(self.result)
            staying = showing if alike else [fed.feed for fed in values]
            self._drop([feed for feed in self._shown if feed not in staying and not self.is_fresh(feed)])
            if before is None or showing != feeds_for(replace(self.scene, fit=before)):
                self.viewed.emit()
            if before is None or not before.is_growing:
                self.refused.emit(None)
        for fed in values:
            self._show(fed)

    def _show(self, fed: Fed) -> None:
        self._shown[fed.feed] = fed._replace(value=self.value(fed.feed) if fed.value is None else fed.value, fault=None)
        if fed.value is not None:
            self.fed.emit(fed.feed)
        if fed.fault:
            self.failed.emit(fed.fault)

    def _show_if_fresh(self, fed: Fed) -> None:
        if fed.inputs == fed.feed.inputs(self.scene):
            self._show(fed)

    def _drop(self, feeds: list[Feed[Any]]) -> None:
        for feed in feeds:
            del self._shown[feed]
            self.fed.emit(feed)

    def _fitted(self, wanted: tuple[Any, ...], refit: bool, asked: float) -> None:
        if wanted == self._wanted:
            self._attempted, self._under_way = wanted, None
            if refit:
                self.seconds = time.perf_counter() - asked
                self.refused.emit(None)
            self._slow_timer.start(PAUSE if self.gesture else 0)

    def _refuse(self, wanted: tuple[Any, ...], refit: bool, error: Exception) -> None:
        """The fit failed. Keep the last result on screen, except in a sandbox with fewer than three points."""
        if not refit:
            self.failed.emit(error)
        elif wanted == self._wanted:
            self._attempted, self._under_way = wanted, None
            is_canvas = self.state.source.recipe is not None and len(self.state.table) < 3
            if is_canvas:
                self._receive((None, []))
            self.refused.emit(None if is_canvas else error)
            self._refresh()

    def _analyse(self, slow: bool = True) -> None:
        scene = self.scene
        feeds = [f for f in feeds_for(scene) if not self.is_fresh(f) and (slow or f.cost is not Cost.SLOW)]
        if feeds:
            self.analysing.submit(Job("Analysing", partial(_stages, feeds, scene), self._show_if_fresh))


def _subject(result: Result) -> tuple[object, ...]:
    return result.spec.model, result.spec.target, result.family.key


def _runs_after(runs: tuple[Run, ...], before: Result | None, result: Result | None) -> tuple[Run, ...]:
    """The runs to draw `result` against: those on the same problem with other settings."""
    if before is None or result is None or before.problem is not result.problem:
        return ()
    if (run := before.run) and result.run and run.settings != result.run.settings:
        return (*(old for old in runs if old.settings != run.settings), run)[-EARLIER_RUNS:]
    return runs


def _fit_and_feed(
    scene: Scene, view: Callable[[], View], refit: bool, known: dict[Feed[Any], tuple[Any, ...]]
) -> Iterator[tuple[Result | None, list[Fed]]]:
    """Each stage of the fit, with all that is quick to work out from it, so that they appear together."""
    for result in start(scene.state.table, scene.state.spec).stages() if refit else [scene.fit]:
        stage = Scene(scene.state, view(), result, _runs_after(scene.earlier, scene.fit, result))
        due = [feed for feed in feeds_for(stage) if feed.is_quick(stage) and known.get(feed) != feed.inputs(stage)]
        yield result, list(_stages(due, stage))


def _stages(feeds: list[Feed[Any]], scene: Scene) -> Iterator[Fed]:
    """A fault in one feed must cost neither the fit nor the other feeds."""
    for feed in feeds:
        fed = Fed(feed, feed.inputs(scene), feed.table_in(scene).numbering, None)
        try:
            for value in feed.stages(scene):
                yield fed._replace(value=value, is_last=False)
            yield fed
        except Exception as fault:
            yield fed._replace(value="This could not be worked out.", fault=fault)
