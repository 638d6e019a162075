"""The error in large type, and beside it what it was before the last change."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from fitscope.analysis.family import Family
from fitscope.analysis.metrics import Score
from fitscope.ui.flow.session import Session
from fitscope.ui.look import look


class Headline(QWidget):
    """It paints itself, so that new values cause no new layout."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.text, self.change = "", ""
        self._now: tuple[str, float] | None = None  # the measure, and its value
        self._before: tuple[str, float] | None = None
        self.setObjectName("headline")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        session.stepping.connect(self._remember)
        session.restarted.connect(self._forget)

    def show_score(self, family: Family, score: Score) -> None:
        self._now, self.text, self.change = (family.short_name, score.error), family.text(score), ""
        if self._before and self._before[0] == family.short_name:
            now, _, was = family.figures(score, self._before[1])
            self.change = "" if was == now or "–" in (was, now) else f"{'▼▲'[score.error > self._before[1]]} from {was}"
        self.setAccessibleName(f"{self.text} {self.change}".strip())
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + 2)

    def paintEvent(self, _: object) -> None:
        small, font = QApplication.font(), self.font()
        room = self.width() - QFontMetrics(small).horizontalAdvance(f"    {self.change}")
        font.setPointSizeF(font.pointSizeF() * min(1, room / (self.fontMetrics().horizontalAdvance(self.text) + 4)))
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self.text)
            painter.setFont(small)
            painter.setPen(look().theme.colour("muted"))
            painter.drawText(
                self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, f"{self.change} "
            )

    def _remember(self) -> None:
        self._before = self._now

    def _forget(self) -> None:
        self._now = self._before = None
