"""The main window. It opens on the welcome view with Qt alone, and the rest is imported behind it."""

import gc
import logging
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from fitscope.errors import InputError
from fitscope.lazy import lazy
from fitscope.ui import preferences
from fitscope.ui.jobs import Job, Lane
from fitscope.ui.shell.menus import Menus
from fitscope.ui.shell.status import Status
from fitscope.ui.shell.welcome import Welcome
from fitscope.ui.widgets.banner import Banner, Way
from fitscope.ui.widgets.basics import column, holding

if TYPE_CHECKING:
    from fitscope.project.state import State
    from fitscope.project.view import View
    from fitscope.ui.commands import Commands
    from fitscope.ui.flow.session import Session


class MainWindow(QMainWindow):
    """A `scripted` one was opened from Python: a program can close it without being asked about unsaved work."""

    closed = Signal()
    open_windows: ClassVar[list["MainWindow"]] = []

    def __init__(self, scripted: bool = False) -> None:
        super().__init__()
        self.scripted, self._may_close, self._queued = scripted, False, list[tuple[str, object]]()
        self.setWindowTitle("fitscope")
        self.setAcceptDrops(True)
        self.files, self._starting = Lane("files", self), Lane("start", self)
        banners = [Banner() for _ in range(4)]
        self.offer, self.message, self.question, self.refusal = banners  # of recovery; an error; a doubt; the fit's
        self.pages, welcome = QStackedWidget(), Welcome()
        self.pages.addWidget(welcome)
        self.setCentralWidget(holding(column(*banners, self.pages, margins=(6, 4, 6, 0))))
        self.menus, self.status = Menus(self.menuBar(), self.run), Status(lambda: self.run("cancel"))
        self.setStatusBar(self.status)
        self.status.watch(self.files)
        welcome.asked.connect(self.run)
        for lane in (self.files, self._starting):
            lane.failed.connect(self.report)
        saved = preferences.settings().value("window")
        if not (isinstance(saved, QByteArray) and self.restoreGeometry(saved)):
            room = self.screen().availableSize() - QSize(16, 48)  # for the frame, whose size is not known yet
            self.resize(room.boundedTo(QSize(1600, 960)))
        MainWindow.open_windows.append(self)

    @lazy
    def commands(self) -> "Commands":
        from fitscope.ui.commands import Commands

        return Commands(self)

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

    def report(self, error: BaseException, ways: Sequence[Way] = (), banner: Banner | None = None) -> None:
        text = str(error)
        if isinstance(error, MemoryError):
            text = "There is not enough memory for that. Choose fewer features, or close other programs."
        elif not isinstance(error, InputError):
            logging.getLogger("fitscope").error("Unexpected error", exc_info=error)
            text = f"Something went wrong ({type(error).__name__}: {error}). Your work is as it was. "
            text += f"The details are in {preferences.log_path()}."
        (banner or self.message).tell(text, ways)

    def close_now(self) -> None:
        self._may_close = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        commands = vars(self).get("commands")
        if (
            commands
            and not self._may_close
            and (event.spontaneous() or not self.scripted)
            and commands.has_loose_ends()
        ):
            event.ignore()
            commands.before_closing(self.close_now)
            return
        if self in MainWindow.open_windows:
            MainWindow.open_windows.remove(self)
            if not (commands and commands.saving.is_disposable):
                preferences.settings().setValue("window", self.saveGeometry())
            self.hide()
            self.files.close()
            self._starting.close()
            if commands:
                commands.close()
            self.closed.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        _take_file(event)

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _take_file(event):
            self.run("open", path)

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


def _take_file(event: QDropEvent) -> str | None:
    path = next((url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()), None)
    if path:
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would let the source delete the file
        event.accept()
    return path
