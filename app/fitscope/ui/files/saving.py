"""Saving the project, and never losing the user's work on the way."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit

from fitscope.project.atomic import Overtaken, Stamp
from fitscope.project.file import SUFFIX
from fitscope.project.state import State
from fitscope.ui import preferences
from fitscope.ui.dialogs.files import ask_where
from fitscope.ui.dialogs.question import Answer, ask
from fitscope.ui.files.recovery import Recovery
from fitscope.ui.flow.session import Session
from fitscope.ui.jobs import Job, Lane, once
from fitscope.ui.shell.frame import Frame

Then = Callable[[], object]


class Saving(QObject):
    changed = Signal()  # the project's file, or whether there is unsaved work

    def __init__(self, window: Frame, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self.lane = Lane("saving", self)  # its own, so that neither a save nor a copy ever waits for other work
        self.recovery = Recovery(self.lane, lambda: session.project, self)
        self.path: str | None = None
        self.is_disposable = False  # a lesson's changes are not work to keep
        self._saved: State | None = session.state
        self._stamp: Stamp | None = None  # of the file, as this window last read or wrote it
        session.changed.connect(self.changed)
        self.changed.connect(lambda: self.recovery.keep(self.is_unsaved))

    @property
    def is_unsaved(self) -> bool:
        return self._session.state is not self._saved and not self.is_disposable

    def begin(self, saved: State | None, path: str | None, stamp: Stamp | None) -> None:
        self._saved, self.path, self._stamp = saved, path, stamp

    def save(self, then: Then = lambda: None) -> None:
        self.when_settled(lambda: self.save_to(self.path, then) if self.path else self.save_as(then))

    def save_as(self, then: Then = lambda: None) -> None:
        self.take_typing()
        source = self._session.state.source
        if path := ask_where(self._window, "Save the project", source, {SUFFIX: "fitscope project"}):
            self.when_settled(partial(self.save_to, path, then))

    def save_to(self, path: str, then: Then = lambda: None, replacing_changes: bool = False) -> None:
        project, history, stamps = self._session.project, self._session.history, list[Stamp | None]()
        is_own = self.path is not None and os.path.realpath(self.path) == os.path.realpath(path)
        expected = self._stamp if is_own and not replacing_changes else None

        def done() -> None:
            if self._session.history is history:
                self.begin(project.state, path, *stamps)
                self.changed.emit()
            preferences.remember_file(path)
            self._window.status.announce_saved(path)
            then()

        def failed(error: Exception) -> None:
            if isinstance(error, Overtaken) and self._session.history is history:
                self._ask_about_changes(path, then)
            else:
                self._window.report(error)

        work = once(lambda: stamps.append(project.save(path, expected=expected)))
        self.lane.submit(Job("Saving", work, done=done, failed=failed, writes=True, must_finish=True))

    def take_typing(self) -> None:
        """Enter what is being typed into a cell or a field, as leaving it would."""
        if isinstance(field := self._window.focusWidget(), QLineEdit | QAbstractSpinBox):
            field.clearFocus()
            QApplication.sendPostedEvents(None, QEvent.Type.MetaCall)
            if field.isVisible():
                field.setFocus()

    def when_settled(self, then: Then) -> None:
        """Do `then` once all that the user has typed is in the state, and any save has ended."""
        self.take_typing()
        if busy := [lane for lane in (self.lane, self._session.editing) if lane.running]:
            busy[0].when_idle(partial(self.when_settled, then))
        else:
            then()

    def after_asking(self, then: Then) -> None:
        """Do `then`, which would lose unsaved work, once the user has said what to do with that."""
        self.when_settled(lambda: self._ask_to_save(then) if self.is_unsaved else then())

    def close(self) -> None:
        self.lane.close()
        self.recovery.close()

    def _ask_to_save(self, then: Then) -> None:
        text = f"Save your work on {self._session.state.source.name} as a project?"
        saving = partial(self.save, partial(self.after_asking, then))
        ask(self._window, "Unsaved work", text, (Answer.Save, saving), (Answer.Discard, then))

    def _ask_about_changes(self, path: str, then: Then) -> None:
        text = f"{Path(path).name} has been saved from another window or program. Replacing it loses those changes."
        replacing = partial(self.save_to, path, then, replacing_changes=True)
        keeping = partial(self.save_as, then)
        ask(self._window, "Changed elsewhere", text, ("Save as…", keeping), ("Replace it", replacing))
