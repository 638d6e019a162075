"""A ring round the control that a lesson asks for."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QRect, Qt, QTimer
from PySide6.QtGui import QPainter, QPen, QRegion
from PySide6.QtWidgets import QMainWindow, QScrollArea, QWidget

from fitscope.ui.look import look
from fitscope.ui.widgets.basics import ElidedLabel

THICKNESS = 3


class Pointer(QWidget):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window, self._names = window, list[str]()
        self.target: QWidget | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._timer = QTimer(self, interval=120)  # controls come, go and move with each fit
        self._timer.timeout.connect(self.follow)
        self.hide()

    def point_at(self, names: Sequence[str]) -> None:
        """At the first that is on screen, by its accessible name or its object name. With none, it hides."""
        self._names = list(names)
        self._timer.start() if names else self._timer.stop()
        self.follow()

    def follow(self) -> None:
        within = self._window.centralWidget() if self._names else None
        shown = (
            [own for own in within.findChildren(QWidget) if own.isVisible() and not isinstance(own, ElidedLabel)]
            if within
            else []
        )
        named = (own for name in self._names for own in shown if name in (own.accessibleName(), own.objectName()))
        was, self.target = self.target, next(named, None)
        self.setVisible(self.target is not None)
        if self.target is None:
            return
        for area in shown if self.target is not was else ():
            if isinstance(area, QScrollArea) and area.isAncestorOf(self.target):
                area.ensureWidgetVisible(self.target)
        seen = self.target.visibleRegion().boundingRect() or self.target.rect()
        place = seen.translated(self.target.mapTo(self._window, QPoint())).adjusted(-4, -4, 4, 4)
        if place != self.geometry():
            self.setGeometry(place)
            whole = QRect(QPoint(), place.size())
            self.setMask(QRegion(whole) - QRegion(whole.adjusted(5, 5, -5, -5)))  # so a plot inside repaints alone
        self.raise_()

    def paintEvent(self, _: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(look().theme.colour("selected"), THICKNESS))
            painter.drawRoundedRect(self.rect().adjusted(2, 2, -2, -2), 6, 6)
