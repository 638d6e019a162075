"""A window's fixed parts: menus, banners, the status bar and the welcome view. Commands work through these."""

import logging
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, ClassVar

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from fitscope.errors import InputError
from fitscope.ui import preferences
from fitscope.ui.jobs import Lane
from fitscope.ui.shell.menus import Menus
from fitscope.ui.shell.status import Status
from fitscope.ui.shell.welcome import Welcome
from fitscope.ui.widgets.banner import Banner, Way
from fitscope.ui.widgets.basics import column, holding


class Frame(QMainWindow):
    closed = Signal()
    open_windows: ClassVar[list[Any]] = []
    while_any_is_open: ClassVar = ExitStack()  # puts back the settings of the whole process that windows need

    def __init__(self) -> None:
        super().__init__()
        self._may_close, self.files = False, Lane("files", self)
        self.setWindowTitle("fitscope")
        self.setAcceptDrops(True)
        # In order: recovering unsaved work, an error, a doubt about the file, and why there is no fit.
        banners = [Banner() for _ in range(4)]
        self.offer, self.message, self.question, self.refusal = banners
        self.pages, self.welcome = QStackedWidget(), Welcome(self.run)
        self.pages.addWidget(self.welcome)
        self.setCentralWidget(holding(column(*banners, self.pages, margins=(6, 4, 6, 0))))
        self.menus, self.status = Menus(self.menuBar(), self.run), Status(lambda: self.run("cancel"))
        self.setStatusBar(self.status)
        self.status.watch(self.files)
        self.files.failed.connect(self.report)
        saved = preferences.settings().value("window")
        if not (isinstance(saved, QByteArray) and self.restoreGeometry(saved)):
            room = self.screen().availableSize() - QSize(16, 48)  # for the frame, whose size is not known yet
            self.resize(room.boundedTo(QSize(1600, 960)))
        Frame.open_windows.append(self)
        self.while_any_is_open.callback(sys.setswitchinterval, sys.getswitchinterval())
        # The GUI thread gives up Python's lock at each call to Qt, and must get it back soon. Windows counts in ms.
        sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.00005)

    def run(self, command: str, argument: object = None) -> None:
        raise NotImplementedError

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

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        _take_file(event)

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _take_file(event):
            self.run("open", path)


def _take_file(event: QDropEvent) -> str | None:
    path = next((url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()), None)
    if path:
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would let the source delete the file
        event.accept()
    return path
