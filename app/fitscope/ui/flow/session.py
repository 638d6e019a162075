"""The one place where things change: the state, with its undo, the view and the selection."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from fitscope.analysis.compare import all_models
from fitscope.analysis.spec import Spec
from fitscope.analysis.structure import default_features
from fitscope.errors import InputError, Remedy
from fitscope.plots.chart import Change, Chart
from fitscope.project.file import Project
from fitscope.project.history import History
from fitscope.project.state import State
from fitscope.project.view import Tab, View
from fitscope.ui.flow.feeds import feeds_for
from fitscope.ui.flow.refitting import Refitter
from fitscope.ui.jobs import Job, Lane, once

LONG = 50_000  # rows; an edit of a longer table is made off the GUI thread
REPEATING = 0.25  # seconds
Make = Callable[[State], State]


class Interrupted(Exception):
    def __init__(self, is_current: bool) -> None:
        super().__init__("Cancelled." if is_current else "Cancelled. What is shown is from before the last change.")


class Session(Refitter):
    changed = Signal()  # the state
    selected = Signal()
    stepping = Signal(bool)  # the fit is about to change, and whether by another control than last time
    restarted = Signal()  # the next fit has nothing to do with the last

    def __init__(self, state: State, view: View, parent: QObject) -> None:
        super().__init__(state, view, parent)
        self.selection: np.ndarray | None = None
        self._last_move: tuple[str, object, float] = ("", None, 0.0)  # its name, its gesture and its time
        self._cut_short: State | None = None  # the state that Cancel made of a growing forest
        self.errands = Lane("errands", self)  # Try all, and copying: a refit must not cancel them
        self.editing = Lane("edits", self)  # edits of a long table; saves wait for them, so they share no lane
        self.errands.failed.connect(self.failed)
        self.editing.failed.connect(self.failed)
        self.lanes = self.fitting, self.editing, self.errands, self.analysing

    @property
    def is_idle(self) -> bool:
        return super().is_idle and not (self.errands.running or self.editing.running)

    @property
    def project(self) -> Project:
        return Project(self.state, self.view, self.result if self.is_current else None)

    def begin(self, state: State, view: View) -> None:
        """Start on another table."""
        self.errands.cancel()
        self.editing.cancel()
        self.history, self.view, self.gesture = History(state), replace(view, row=None), None
        self._forget()
        self.restarted.emit()
        self.select(None)
        self._state_changed(state)
        self.viewed.emit()

    def change(self, name: str, make: Make) -> None:
        """One undoable step. If it is refused, nothing changes."""
        before = self.state
        try:
            state = make(before)
        except InputError as error:
            self.failed.emit(error)
            return
        if any(getattr(state, part) != getattr(before, part) for part in ("table", "spec", "pins", "target_is_guess")):
            self.history.push(name or state.edits[-1].text, state, self.gesture)
            self._announce_step(name, before)
            self._state_changed(before)

    def change_table(self, name: str, make: Make) -> None:
        """The same, for a change whose cost grows with the table. The window stays live meanwhile."""
        if len(self.state.table) <= LONG or self.gesture:
            self.change(name, make)
            return
        before = self.state

        def made() -> State:
            state = make(before)
            default_features(state.table, state.spec)  # which the sidebar is about to ask for
            return state

        def adopt(state: State) -> None:
            if self.state is before:
                self.change(name, lambda _: state)
            elif self.state.table.numbering is before.table.numbering:
                self.change_table(name, make)
            else:
                self.refuse_old_rows()

        self.editing.submit(Job("Changing the table", once(made), adopt, writes=True))

    def set(self, **settings: Any) -> None:
        name = "Change " + (next(iter(settings)).replace("_", " ") if len(settings) == 1 else "the model")
        self.change(name, lambda state: state.setting(**settings))

    def edit(self, action: str, **arguments: Any) -> None:
        self.change_table("", lambda state: state.editing(action, **arguments))

    def remedy(self, remedy: Remedy) -> None:
        change = self.change_table if remedy.leave_out else self.change
        change(remedy.label, lambda state: state.remedied(remedy))

    def refuse_old_rows(self) -> None:
        self.failed.emit(InputError("The table's rows have changed since that was shown, so nothing was done."))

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

    def pin(self) -> None:
        if self.is_current:
            self.change("Pin", lambda state: state.pinning(state.spec))

    def try_all(self) -> None:
        """Finding the polynomial's degree takes work, so this too is a job."""
        table, spec = self.state.table, self.state.spec

        def add(specs: list[Spec]) -> None:
            if self.state.table is table:
                self.change("Try all", lambda state: state.pinning(*specs))

        self.look(tab=Tab.COMPARE, enlarged=None)
        self.errands.submit(Job("Trying all", lambda: [all_models(table, spec)], add))

    def undo(self) -> None:
        self._step(self.history.undo)

    def redo(self) -> None:
        self._step(self.history.redo)

    def begin_drag(self) -> None:
        """Until `end_drag`, changes make one step, axes stay still, and plots keep the choices that they made."""
        self.gesture = object()
        charts = (chart for chart in map(self.value, feeds_for(self.scene)) if isinstance(chart, Chart))
        chosen = {option.name: option.value for chart in charts for option in chart.options if option.settles}
        self.view = replace(self.view, **chosen)

    def end_drag(self) -> None:
        self.gesture = None
        for feed in feeds_for(self.scene):
            self.fed.emit(feed)
        self._refresh(interrupt=False)

    def select(self, rows: np.ndarray | None, adding: bool = False) -> None:
        keeps = adding and self.selection is not None
        chosen = np.array(self.selection) if keeps else np.zeros(len(self.state.table), bool)
        if rows is not None:
            chosen[rows] = True
        self.selection = chosen if chosen.any() else None
        if chosen.sum() == 1:
            self.look(row=int(chosen.argmax()), profile={}, branch=None)
        elif self.view.row is not None:
            self.look(row=None)
        self.selected.emit()

    def toggle_selection(self) -> None:
        """Leave the selected rows out or, if they all are, bring them back."""
        if self.selection is not None:
            left_out = self.state.table.left_out
            back = left_out is not None and left_out[self.selection].all()
            self.edit("bring_back" if back else "leave_out", rows=np.flatnonzero(self.selection))

    def cancel(self) -> None:
        """A forest keeps the trees that it has, and K is set to their number."""
        result, running = self.result, self.fitting.running
        if running and result and result.is_growing and result.table is self.state.table:
            shorter = self.state.setting(trees=result.spec.trees)
            if shorter.spec.effective == result.spec != self.state.spec.effective:
                self._cut_short = shorter
                self.history.push("Cancel", shorter)
                self.seconds = time.perf_counter() - running.started
                self.changed.emit()
        self.errands.cancel()
        self.editing.cancel()
        self._stop()
        if running and self.is_current:
            self._analyse(slow=False)  # the pictures of the trees that were kept
        self.refused.emit(Interrupted(self.is_current))

    def go_on(self) -> None:
        if self.state is self._cut_short:
            self.undo()
        else:
            self.resume()

    def close(self) -> None:
        self._stop()
        for lane in self.lanes:
            lane.close()

    def _step(self, move: Callable[[], None]) -> None:
        before = self.state
        move()
        self._announce_step("Undo", before)
        self._state_changed(before)

    def _announce_step(self, name: str, before: State) -> None:
        """A drag is one step, and so is a key that is held down."""
        if (before.table, before.spec) == (self.state.table, self.state.spec):
            return
        (last, gesture, then), self._last_move = self._last_move, (name, self.gesture, now := time.perf_counter())
        if before.spec.target != self.state.spec.target:
            self.restarted.emit()
        elif gesture is not self.gesture or not (self.gesture or (name == last and now - then < REPEATING)):
            self.stepping.emit(name != last)

    def _state_changed(self, before: State) -> None:
        if self.selection is not None and before.table.numbering is not self.state.table.numbering:
            self.select(None)
        self._refresh()
        self.changed.emit()
