"""Fades a widget while what it shows is out of date."""

from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from fitscope.plots.plot import Feed
from fitscope.ui.flow.session import Session
from fitscope.ui.look import look


class Fading(QWidget):
    """A veil that falls over a widget whose feed has been out of date for a moment."""

    def __init__(self, widget: QWidget, session: Session, feed: Feed[Any]) -> None:
        super().__init__(widget)
        self._widget, self._session, self._feed = widget, session, feed
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(16_000, 16_000)  # Qt clips it to the widget, whatever size that takes
        self.hide()
        self._timer = QTimer(self, singleShot=True, interval=250)
        self._timer.timeout.connect(self._fade)
        session.changed.connect(self.watch)
        session.viewed.connect(self.watch)
        session.follow(feed, lambda _: self.restore())

    def watch(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def restore(self) -> None:
        self._timer.stop()
        self.hide()

    def paintEvent(self, _: object) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), look().theme.colour("card", 0.6))

    def _fade(self) -> None:
        session = self._session
        if not self._widget.isVisible() or session.value(self._feed) is None:
            return
        is_growing = session.result and session.result.is_growing
        if (session.fitting.running and not session.is_current and not is_growing) or not session.is_fresh(self._feed):
            self.raise_()
            self.show()
        else:
            self.restore()
        if not session.is_idle:
            self._timer.start()
