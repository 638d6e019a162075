"""The one place where things change. It keeps the user's state, refits it, and feeds what is on screen."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from fitscope.analysis.models import start
from fitscope.analysis.result import Result, Run
from fitscope.errors import InputError, Remedy
from fitscope.plots.chart import Change
from fitscope.plots.plot import Feed, Scene
from fitscope.project.history import History
from fitscope.project.state import State
from fitscope.project.view import View
from fitscope.ui.feeds import feeds_for
from fitscope.ui.jobs import Job, Lane

EARLIER_RUNS = 5
PAUSE = 150  # ms without movement, in a drag, before slow work starts
Fed = tuple[Feed[Any], tuple[Any, ...], Any, bool]  # a feed, its inputs, a value, and whether that is its last


class Session(QObject):
    changed = Signal()  # the state
    viewed = Signal()  # the view, or the kind of result and so the plots
    fed = Signal(object)  # a feed has a new value, or none
    selected = Signal()
    refused = Signal(object)  # why the fit does not match the state: an exception, or None once it does
    failed = Signal(object)

    def __init__(self, state: State, view: View, parent: QObject) -> None:
        super().__init__(parent)
        self.fitting, self.analysing = Lane("fit", self), Lane("analysis", self)
        self.errands = Lane("errands", self)  # what the user asked for outright, which a refit must not displace
        self.analysing.failed.connect(self.failed)
        self.errands.failed.connect(self.failed)
        self._slow_timer = QTimer(self, singleShot=True)
        self._slow_timer.timeout.connect(self._analyse)
        self.result: Result | None = None
        self.selection: np.ndarray | None = None
        self.seconds = 0.0  # that the last fit took
        self.gesture: object | None = None
        self._values: dict[Feed[Any], Any] = {}
        self._inputs: dict[Feed[Any], tuple[Any, ...]] = {}
        self._runs: tuple[Run, ...] = ()
        self._attempted: tuple[Any, ...] | None = None
        self.history, self.view = History(state), view

    @property
    def state(self) -> State:
        return self.history.state

    @property
    def scene(self) -> Scene:
        return Scene(self.state, self.view, self.result, self._runs)

    @property
    def is_current(self) -> bool:
        """Whether the result on screen is that of the state."""
        return self.result is not None and (self.result.table, self.result.spec) == self._wanted

    @property
    def lanes(self) -> tuple[Lane, ...]:
        return self.fitting, self.errands, self.analysing

    @property
    def is_idle(self) -> bool:
        return not (any(lane.running for lane in self.lanes) or self._slow_timer.isActive())

    def value(self, feed: Feed[Any]) -> Any:
        """The feed's latest value, a string that says why it has none, or None while it is awaited."""
        return self._values.get(feed)

    def is_fresh(self, feed: Feed[Any]) -> bool:
        return self._inputs.get(feed) == feed.inputs(self.scene)

    def begin(self, state: State, view: View) -> None:
        """Start on another table."""
        self.history, self.view, self.gesture = History(state), view, None
        self.result, self._runs, self._inputs, self._attempted = None, (), {}, None
        for feed in list(self._values):
            del self._values[feed]
            self.fed.emit(feed)
        self.select(None)
        self._state_changed()
        self.viewed.emit()

    def change(self, name: str, make: Callable[[State], State]) -> None:
        """One undoable step. If it is refused, nothing changes."""
        before = self.state
        try:
            state = make(before)
        except InputError as error:
            self.failed.emit(error)
            return
        if (state.table, state.spec, state.pins) != (before.table, before.spec, before.pins):
            self.history.push(name or state.edits[-1].text, state, self.gesture)
            self._state_changed(before)

    def set(self, **settings: Any) -> None:
        name = "Change " + (next(iter(settings)).replace("_", " ") if len(settings) == 1 else "the model")
        self.change(name, lambda state: state.setting(**settings))

    def edit(self, action: str, **arguments: Any) -> None:
        self.change("", lambda state: state.editing(action, **arguments))

    def remedy(self, remedy: Remedy) -> None:
        self.change(remedy.label, lambda state: state.remedied(remedy))

    def look(self, **settings: Any) -> None:
        if (view := replace(self.view, **settings)) != self.view:
            self.view = view
            self.viewed.emit()
            self._refresh()

    def apply(self, change: Change) -> None:
        if change.view:
            self.look(**change.view)
        if change.settings:
            self.set(**change.settings)
        if change.edit:
            self.edit(change.edit[0], **change.edit[1])

    def undo(self) -> None:
        before = self.state
        self.history.undo()
        self._state_changed(before)

    def redo(self) -> None:
        before = self.state
        self.history.redo()
        self._state_changed(before)

    def begin_drag(self) -> None:
        """Until `end_drag`, changes make one step, axes stay still, and plots keep the choices that they made."""
        self.gesture = object()
        charts = (self.value(feed) for feed in feeds_for(self.scene))
        chosen = {o.name: o.value for chart in charts for o in getattr(chart, "options", ()) if o.settles}
        self.view = replace(self.view, **chosen)

    def end_drag(self) -> None:
        self.gesture = None
        for feed in feeds_for(self.scene):
            self.fed.emit(feed)
        self._refresh(interrupt=False)

    def select(self, rows: np.ndarray | None, adding: bool = False) -> None:
        chosen = (
            self.selection.copy() if adding and self.selection is not None else np.zeros(len(self.state.table), bool)
        )
        if rows is not None:
            chosen[rows[rows < len(chosen)]] = True
        self.selection = chosen if chosen.any() else None
        self.selected.emit()

    def toggle_selection(self) -> None:
        """Leave the selected rows out or, if they all are, bring them back."""
        if self.selection is not None:
            left_out = self.state.table.left_out
            back = left_out is not None and left_out[self.selection].all()
            self.edit("bring_back" if back else "leave_out", rows=np.flatnonzero(self.selection))

    def cancel(self) -> None:
        """A forest keeps the trees that it has, and K is set to their number."""
        interrupted, result = self.fitting.running is not None, self.result
        for lane in self.lanes:
            lane.cancel()
        self._slow_timer.stop()
        self._attempted = self._wanted
        if interrupted and result and result.is_growing and result.table is self.state.table:
            shorter = self.state.setting(trees=result.spec.trees)
            if shorter.spec == result.spec:
                self.history.push("Cancel", shorter)
                self._attempted = self._wanted
                self.changed.emit()
        self.refused.emit(Interrupted(self.is_current))

    def resume(self) -> None:
        self._attempted = None
        self._refresh()

    def close(self) -> None:
        self._slow_timer.stop()
        for lane in self.lanes:
            lane.close()

    @property
    def _wanted(self) -> tuple[Any, ...]:
        return self.state.table, self.state.spec

    def _state_changed(self, before: State | None = None) -> None:
        if before is not None and len(before.table) != len(self.state.table) and self.selection is not None:
            self.select(None)
        self._refresh()
        self.changed.emit()

    def _refresh(self, interrupt: bool = True) -> None:
        self.analysing.cancel()
        self._slow_timer.stop()
        refit = self._attempted != self._wanted
        if refit:
            self._attempted = None
        wanted, work = self._wanted, partial(_fit_and_feed, self.scene, refit, dict(self._inputs))
        job = Job("Fitting", work, self._receive)
        job.done, job.failed = partial(self._fitted, job, wanted, refit), partial(self._refuse, wanted, refit)
        # A drag lets a quick fit finish, so that it keeps painting; a long one would only fall behind.
        running = self.fitting.running
        overdue = running is not None and time.perf_counter() - running.started > 0.5
        self.fitting.submit(job, (interrupt and self.gesture is None) or overdue)

    def _receive(self, delivery: tuple[Result | None, list[Fed]]) -> None:
        result, values = delivery
        before, self.result = self.result, result
        if result is not before:
            self._runs = _runs_after(self._runs, before, result)
            scene = self.scene
            showing = feeds_for(scene)
            for feed in [feed for feed in self._values if feed not in showing and not self.is_fresh(feed)]:
                del self._values[feed]
                self._inputs.pop(feed, None)
                self.fed.emit(feed)
            if before is None or showing != feeds_for(replace(scene, fit=before)):
                self.viewed.emit()
            if before is None or not before.is_growing:
                self.refused.emit(None)
        self._feed(values)

    def _feed(self, values: list[Fed]) -> None:
        for feed, inputs, value, finished in values:
            if finished:
                self._inputs[feed] = inputs
            if value is not None:
                self._values[feed] = value
                self.fed.emit(feed)

    def _fitted(self, job: Job, wanted: tuple[Any, ...], refit: bool) -> None:
        if refit:
            self.seconds = time.perf_counter() - job.started
        if wanted == self._wanted:
            self._attempted = wanted
            if refit:
                self.refused.emit(None)
            self._slow_timer.start(PAUSE if self.gesture else 0)

    def _refuse(self, wanted: tuple[Any, ...], refit: bool, error: Exception) -> None:
        """What was on screen stays, unless it is a sandbox whose points have gone."""
        if wanted != self._wanted:
            return
        if not refit:
            self.failed.emit(error)
            return
        self._attempted = wanted
        is_canvas = self.state.source.recipe is not None and len(self.state.table) < 3
        if is_canvas:
            self._receive((None, []))
            self.viewed.emit()
        self.refused.emit(None if is_canvas else error)
        self._refresh()

    def _analyse(self) -> None:
        scene = self.scene
        if feeds := [feed for feed in feeds_for(scene) if not self.is_fresh(feed)]:
            self.analysing.submit(Job("Analysing", partial(_feed_slowly, scene, feeds), self._feed))


class Interrupted(Exception):
    def __init__(self, is_current: bool) -> None:
        super().__init__("Cancelled." if is_current else "Cancelled. What is shown is from before the last change.")


def _runs_after(runs: tuple[Run, ...], before: Result | None, result: Result | None) -> tuple[Run, ...]:
    """The runs to draw `result` against: those on the same problem with other settings."""
    if before is None or result is None or before.problem is not result.problem:
        return ()
    if (run := before.run) and result.run and run.settings != result.run.settings:
        return (*(old for old in runs if old.settings != run.settings), run)[-EARLIER_RUNS:]
    return runs


def _fit_and_feed(
    scene: Scene, refit: bool, known: dict[Feed[Any], tuple[Any, ...]]
) -> Iterator[tuple[Result | None, list[Fed]]]:
    """Each stage of the fit, with all that is quick to work out from it, so that they appear together."""
    earlier = scene.fit
    for result in start(scene.state.table, scene.state.spec).stages() if refit else [earlier]:
        runs = _runs_after(scene.earlier, earlier, result)
        stage = replace(scene, fit=result, earlier=runs)
        due = [feed for feed in feeds_for(stage) if feed.is_quick(stage) and known.get(feed) != feed.inputs(stage)]
        yield result, [(feed, feed.inputs(stage), list(feed.stages(stage))[-1], True) for feed in due]


def _feed_slowly(scene: Scene, feeds: list[Feed[Any]]) -> Iterator[list[Fed]]:
    """A fault in one feed must not leave the others waiting for ever."""
    fault = None
    for feed in feeds:
        inputs = feed.inputs(scene)
        try:
            for value in feed.stages(scene):
                yield [(feed, inputs, value, False)]
            yield [(feed, inputs, None, True)]
        except Exception as error:
            fault = fault or error
            yield [(feed, inputs, "This could not be worked out.", True)]
    if fault:
        raise fault
