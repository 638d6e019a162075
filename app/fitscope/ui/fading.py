"""What is out of date must not pass for current."""

from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGraphicsOpacityEffect, QWidget

from fitscope.plots.plot import Feed
from fitscope.ui.session import Session


class Fading:
    """Fades a widget whose feed has been out of date for a moment."""

    def __init__(self, widget: QWidget, session: Session, feed: Feed[Any]) -> None:
        self._widget, self._session, self._feed = widget, session, feed
        self._timer = QTimer(widget, singleShot=True, interval=250)
        self._timer.timeout.connect(self._fade)
        for signal in (session.changed, session.viewed):
            signal.connect(self.watch)

    def watch(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def restore(self) -> None:
        self._timer.stop()
        if self._widget.graphicsEffect():
            self._widget.setGraphicsEffect(None)  # type: ignore[arg-type]

    def _fade(self) -> None:
        session = self._session
        if not self._widget.isVisible() or session.value(self._feed) is None or self._widget.graphicsEffect():
            return
        if not session.is_fresh(self._feed) or (session.fitting.running and not session.is_current):
            self._widget.setGraphicsEffect(QGraphicsOpacityEffect(self._widget, opacity=0.4))
        elif not session.is_idle:
            self._timer.start()
