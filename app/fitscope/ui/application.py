"""Starting the application. Nothing slow is imported before the window is on screen."""

import logging
import os
import signal
import sys
import warnings
from logging.handlers import RotatingFileHandler
from types import TracebackType
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QEventLoop, QLocale, QObject
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from fitscope import __version__
from fitscope.errors import InputError
from fitscope.ui import preferences
from fitscope.ui.look import look
from fitscope.ui.window import MainWindow
from fitscope_resources import ICON

if TYPE_CHECKING:
    import pandas as pd


def run(path: str | None = None) -> int:
    app = application()
    app.setApplicationName("fitscope")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("fitscope")
    _catch_faults()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = MainWindow()
    window.show()
    window.start(path)
    if sys.platform == "darwin":
        os.environ.setdefault("LANGUAGE", QLocale.system().name())  # unset under the Finder; reading files uses it
        app.installEventFilter(_FinderFiles(window))
    return app.exec()


def show(frame: "pd.DataFrame", block: bool = False, **options: Any) -> MainWindow:
    """Open the window on `frame`, with any of the options of `fit`. With `block`, return once it is closed."""
    from fitscope.project.source import Source
    from fitscope.project.state import State

    state = State.of_frame(frame, Source("DataFrame"), **options)
    for ignored in state.spec.ignored(options):
        warnings.warn(ignored, stacklevel=2)
    application()
    window = MainWindow(scripted=True)
    window.begin(state)
    window.show()
    if block:
        loop = QEventLoop()
        window.closed.connect(loop.quit)
        loop.exec()
    return window


def application() -> QApplication:
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        # Without a display Qt aborts the whole process, and blames a library.
        if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
            raise InputError("There is no display to open the window on. The commands need none: see --help.")
        app = QApplication(sys.argv[:1])
    app.setWindowIcon(QIcon(str(ICON)))
    look()
    return app


class _FinderFiles(QObject):
    """macOS hands over a file as an event, and not as an argument."""

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and isinstance(window := self.parent(), MainWindow):
            window.run("open", event.file())
        return False


def _catch_faults() -> None:
    """An unexpected exception is logged and shown, and the app goes on."""
    logger = logging.getLogger("fitscope")
    logger.addHandler(logging.StreamHandler())
    handler = RotatingFileHandler(preferences.log_path(), maxBytes=2**20, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger.addHandler(handler)

    def hook(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        active = QApplication.activeWindow()
        if window := active if isinstance(active, MainWindow) else next(iter(MainWindow.open_windows), None):
            window.report(error)
        else:
            logger.error("Unexpected error", exc_info=error)

    sys.excepthook = hook
