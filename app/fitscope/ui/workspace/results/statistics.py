"""All the statistics, folded away until they are asked for."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QHelpEvent, QPainter
from PySide6.QtWidgets import QToolTip, QWidget

from fitscope.analysis.essentials import particulars
from fitscope.analysis.listing import Measure
from fitscope.analysis.overview import Overview
from fitscope.ui.flow.session import Session
from fitscope.ui.look import look
from fitscope.ui.widgets.basics import button, column, holding, label, row, tooltip
from fitscope.ui.widgets.listing import ListingView
from fitscope.ui.widgets.section import Section

MOST_ROWS = 10


class AllStatistics(Section):
    def __init__(self, session: Session) -> None:
        errors, rest = ListingView("Errors", sortable=False), ListingView("More on each term")
        statistics, method = Statistics(), label(style="muted", wrap=True)
        switch = button("Other errors", "Change the kind of standard error.", self._take_alternative, "link")
        content = holding(column(errors, statistics, method, rest, row(switch, None), spacing=5))
        super().__init__("All statistics", "Every measure of error, and the tests.", content)
        self._session, self._is_behind = session, True
        self._seen: Overview | None = None
        self.errors, self.statistics, self._method, self._rest, self._switch = errors, statistics, method, rest, switch
        errors.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.toggled.connect(lambda is_open: session.look(statistics=is_open))
        session.viewed.connect(self._follow_view)

    def show_overview(self, seen: Overview) -> None:
        self._seen = seen
        self._refresh()

    def _follow_view(self) -> None:
        if self._session.view.statistics != self.is_open:
            self.set_open(self._session.view.statistics)
        if self._is_behind:
            self._refresh()

    def _refresh(self) -> None:
        self._is_behind = not self.is_open
        if self.is_open and (seen := self._seen):
            steady, alternative = self._session.gesture is not None, seen.listing.alternative
            self.errors.show_listing(replace(seen.errors, title=""), steady=steady)
            self.errors.set_rows(len(seen.errors.names), len(seen.errors.names))
            self.statistics.show_values(seen.statistics)
            self._method.setText(seen.method)
            self._rest.show_listing(rest := particulars(seen.listing), steady=steady)
            self._rest.set_rows(MOST_ROWS, MOST_ROWS)
            self._rest.setVisible(bool(rest.columns))
            self._switch.setText(alternative.label if alternative else "")
            self._switch.setVisible(alternative is not None)

    def _take_alternative(self) -> None:
        if self._seen and (alternative := self._seen.listing.alternative):
            self._session.remedy(alternative)


class Statistics(QWidget):
    """Names and values, in two columns where they fit. It paints itself, so that new values cause no new layout."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: dict[Measure, str] = {}
        self.setAccessibleName("Statistics")

    def show_values(self, values: dict[Measure, float]) -> None:
        self.texts = {name: name.write(value) for name, value in values.items()}
        self.setAccessibleDescription(", ".join(map(" ".join, self.texts.items())))
        self.resizeEvent(None)
        self.update()

    def resizeEvent(self, _: object) -> None:
        self.setFixedHeight(max((box.bottom() + 1 for box in self._boxes().values()), default=0))

    def paintEvent(self, _: object) -> None:
        with QPainter(self) as painter:
            for name, box in self._boxes().items():
                painter.setPen(look().theme.colour("muted"))
                painter.drawText(box, Qt.AlignmentFlag.AlignLeft, name)
                painter.setPen(look().theme.colour("text"))
                painter.drawText(box, Qt.AlignmentFlag.AlignRight, self.texts[name])

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        under = [name.meaning for name, box in self._boxes().items() if box.contains(event.pos())]
        QToolTip.showText(event.globalPos(), tooltip("".join(under)), self)
        return True

    def _boxes(self) -> dict[Measure, QRect]:
        metrics, room = self.fontMetrics(), self.width() - 10
        needs = [metrics.horizontalAdvance(f"{name} {'0' * max(len(text), 7)}") for name, text in self.texts.items()]
        left, right, row_height = max(needs[::2], default=0), max(needs[1::2], default=0), metrics.height() + 2
        half = (room - left - right - 12) // 2  # of the spare room
        spans = [(5, left + half), (5 + room - right - half, right + half)] if half >= 0 else [(5, room)]
        places = (divmod(index, len(spans)) for index in range(len(needs)))
        return {
            name: QRect(spans[x][0], y * row_height, spans[x][1], row_height)
            for name, (y, x) in zip(self.texts, places, strict=True)
        }
