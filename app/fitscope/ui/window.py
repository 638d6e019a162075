"""The main window. It opens on the welcome view with Qt alone, and the rest is imported behind it."""

import gc
from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent

from fitscope.lazy import lazy
from fitscope.ui import preferences
from fitscope.ui.jobs import Job, Lane
from fitscope.ui.shell.frame import Frame

if TYPE_CHECKING:
    from fitscope.project.state import State
    from fitscope.project.view import View
    from fitscope.ui.commands import Commands
    from fitscope.ui.flow.session import Session


class MainWindow(Frame):
    """A `scripted` one was opened from Python: a program can close it without being asked about unsaved work."""

    def __init__(self, scripted: bool = False) -> None:
        super().__init__()
        self.scripted, self._queued, self._starting = scripted, list[tuple[str, object]](), Lane("start", self)
        self._starting.failed.connect(self.report)

    @lazy
    def commands(self) -> "Commands":
        from fitscope.ui.commands import Commands

        return Commands(self, self.open_lessons)

    @property
    def session(self) -> "Session":
        return self.commands.session

    @property
    def is_idle(self) -> bool:
        return not (self.files.running or self._queued or self.commands.saving.lane.running) and self.session.is_idle

    def start(self, path: str | None = None) -> None:
        """Once on screen: import the rest, open `path`, and get the kernels ready. Commands wait for the imports."""
        self._queued = [("open", path)] if path else []
        self._queued.append(("offer_recovery", None))
        QTimer.singleShot(30, self, lambda: self._starting.submit(Job("", _get_ready, self._catch_up)))

    def begin(self, state: "State", view: "View | None" = None) -> None:
        self.commands.documents.begin(state, view)

    def run(self, command: str, argument: object = None) -> None:
        if self._queued:
            self._queued.append((command, argument))
        else:
            getattr(self.commands, command)(*([] if argument is None else [argument]))

    def open_lessons(self, key: str | None = None) -> Frame:
        """In a window of their own, so that the user's work is never touched. With no `key`, an open lesson stays."""
        from fitscope.ui.lessons.guide import Guide

        guides = (window.findChild(Guide) for window in self.open_windows)
        if (guide := next((guide for guide in guides if guide and guide.is_guiding), None)) is None:
            window = MainWindow()
            window.restoreGeometry(self.saveGeometry())
            window.closed.connect(window.deleteLater)
            guide = Guide(
                window, window.session, window.commands.documents, window.commands.saving, window.commands.workspace
            )
            guide.start(key)
        elif key is not None:
            guide.start(key)
        guide.window.setWindowState(guide.window.windowState() & ~Qt.WindowState.WindowMinimized)
        guide.window.show()
        guide.window.raise_()
        guide.window.activateWindow()
        return guide.window

    def closeEvent(self, event: QCloseEvent) -> None:
        commands = vars(self).get("commands")  # without making them
        may_ask = not self._may_close and (event.spontaneous() or not self.scripted)
        if commands and may_ask and commands.has_loose_ends():
            event.ignore()
            commands.before_closing(self.close_now)
        elif self in self.open_windows:
            self.open_windows.remove(self)
            if not (commands and commands.saving.is_disposable):
                preferences.settings().setValue("window", self.saveGeometry())
            self.hide()
            self.files.close()
            self._starting.close()
            if commands:
                commands.close()
            if not self.open_windows:
                self.while_any_is_open.close()
            self.closed.emit()

    def _catch_up(self, _: None) -> None:
        gc.freeze()  # or every full collection would walk through all that was just imported
        queued, self._queued = self._queued, []
        for command, argument in queued:
            self.run(command, argument)


def _get_ready() -> Iterator[None]:
    import_module("fitscope.ui.commands")
    yield None
    import_module("fitscope.analysis.warming").warm_up()
    yield None
