"""Guided lessons, in a window of their own so that the user's work is never touched."""

from PySide6.QtCore import Qt

from fitscope.ui.lessons.guide import Guide
from fitscope.ui.window import MainWindow


def open_lessons(origin: MainWindow, key: str | None = None) -> MainWindow:
    """Without a `key`, a new window starts on the first lesson, and one that is open stays where it is."""
    guides = (window.findChild(Guide) for window in MainWindow.open_windows)
    guide = next((guide for guide in guides if guide and guide.is_guiding), None)
    if guide is None:
        window = MainWindow()
        window.restoreGeometry(origin.saveGeometry())
        window.closed.connect(window.deleteLater)
        guide = Guide(window)
        guide.start(key)
    elif key is not None:
        guide.start(key)
    window = guide.window
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.show()
    window.raise_()
    window.activateWindow()
    return window
