"""The result panel: how good the fit is, what it says, and whether to trust it."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QHelpEvent, QPainter
from PySide6.QtWidgets import QFrame, QToolTip, QWidget

from fitscope.analysis.finding import Finding
from fitscope.analysis.listing import Measure
from fitscope.analysis.overview import Overview
from fitscope.errors import InputError, Remedy
from fitscope.ui.flow.feeds import FIRST_OVERVIEW, OVERVIEW
from fitscope.ui.flow.session import Session
from fitscope.ui.look import look
from fitscope.ui.widgets.basics import ElidedLabel, button, clear, column, holding, label, link, row, scrolling, tooltip
from fitscope.ui.widgets.listing import ListingView
from fitscope.ui.workspace.asked import Means, Suggestions
from fitscope.ui.workspace.fading import Fading
from fitscope.wording import shortened

LEAST_ROWS = 5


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


class Findings(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._list = session, column(spacing=5, margins=(0, 3, 2, 0))
        self.shown: list[Finding] | None = None
        self.setLayout(self._list)

    def show_findings(self, findings: list[Finding] | None) -> None:
        if findings == self.shown:
            return
        self.shown = findings
        clear(self._list)
        if findings == []:
            self._list.addWidget(label("The checks found nothing to worry about.", "muted", wrap=True))
        for finding in findings or ():
            ways = [link(remedy.label, 30, partial(self._apply, remedy)) for remedy in finding.remedies]
            if finding.rows:
                select = partial(self._select, np.array(finding.rows))
                ways.insert(0, button("Show", "Select these rows in every plot.", select, "link"))
            rows = [row(*ways[first : first + 2], None, spacing=2) for first in range(0, len(ways), 2)]
            text = label(shortened(finding.text, 600), wrap=True)
            self._list.addWidget(holding(column(text, *rows, spacing=1, margins=(8, 5, 6, 5)), "notice"))

    def _apply(self, remedy: Remedy) -> None:
        """A remedy holds rows and features of the fit that it was found in, so it waits for the current one."""
        if self._session.is_current and self._session.is_fresh(OVERVIEW):
            self._session.remedy(remedy)
        else:
            self._session.failed.emit(InputError("That finding is about an earlier fit, so nothing was done."))

    def _select(self, rows: np.ndarray) -> None:
        if self._session.knows_rows(OVERVIEW):
            self._session.select(rows)


class ResultPanel(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setObjectName("card")
        self.title = ElidedLabel(style="title")
        tip = "The error on rows that the model had not seen, ± one standard error."
        self.headline = ElidedLabel(style="headline", tip=tip)
        self.detail, self._note = label(style="muted", wrap=True), label(style="muted", wrap=True)
        self.errors, self.listing = ListingView("Errors", sortable=False), ListingView("Coefficients or importances")
        self.errors.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.statistics, self.findings = Statistics(), Findings(session)
        self._alternative: Remedy | None = None
        self._switch = button("Other errors", "Change the kind of standard error.", self._take_alternative, "link")
        tables = self.errors, self.statistics, self.listing, self._note, row(self._switch, None)
        self.suggestions, self.means = Suggestions(session), Means(session)
        self.listing.folded.connect(self._size_listing)
        self.listing.category_chosen.connect(lambda name: session.look(means=name, against=name))
        parts = self.headline, self.detail, self.suggestions, self.means, *tables, self.findings
        layout = column(*parts, None, spacing=5)
        layout.setStretchFactor(self.listing, 1000)  # it takes what the findings leave, up to its own length
        self._body = holding(layout)
        pinning = button("Pin", "Keep this model, to rank it against others on the Compare tab.", session.pin, "link")
        self.setLayout(column(row(self.title, pinning), scrolling(self._body), spacing=2, margins=(10, 7, 6, 8)))
        Fading(self._body, session, FIRST_OVERVIEW)
        self._findings_fading = Fading(self.findings, session, OVERVIEW)
        session.follow(FIRST_OVERVIEW, self._show_first)
        session.follow(OVERVIEW, self._show_complete)
        look().changed.connect(self._restyle, Qt.ConnectionType.QueuedConnection)
        session.refused.connect(self._refused)
        self._show_first(None)

    def minimumSizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0" * 34), 100)

    def _size_listing(self) -> None:
        rows = self.listing.contents.rowCount()
        self.listing.setMinimumHeight(self.listing.height_for(min(rows, LEAST_ROWS)))
        self.listing.setMaximumHeight(self.listing.height_for(rows))

    def _take_alternative(self) -> None:
        if self._alternative:
            self._session.remedy(self._alternative)

    def _restyle(self) -> None:
        self._session.fed.emit(OVERVIEW if self._session.is_fresh(OVERVIEW) else FIRST_OVERVIEW)

    def _refused(self, reason: Exception | None) -> None:
        if reason is not None and self._session.result is None:
            self.title.setText("No fit")

    def _show_first(self, value: object) -> None:
        if isinstance(value, tuple):
            self._show(*value)
        else:
            self.title.setText("Fitting…" if value is None else "No fit")
            self._body.hide()

    def _show_complete(self, value: object) -> None:
        if isinstance(value, tuple) and self._session.is_fresh(FIRST_OVERVIEW):
            self._show(*value)
        else:
            reason = [Finding("", (), value)] if isinstance(value, str) and self._session.result else None
            self.findings.show_findings(reason)

    def _show(self, seen: Overview, colours: list[int | None]) -> None:
        steady = self._session.gesture is not None
        self._body.show()
        self.title.setText(seen.title)
        self.headline.setText(seen.headline)
        self.detail.setText(seen.detail)
        self.errors.show_listing(replace(seen.errors, title=""), steady=steady)
        self.errors.setFixedHeight(self.errors.height_for(len(seen.errors.names)))
        self.statistics.show_values(seen.statistics)
        self.listing.show_listing(seen.listing, colours, steady)
        self._size_listing()
        self._note.setText(seen.listing.note)
        self._note.setVisible(bool(seen.listing.note))
        self._alternative = seen.listing.alternative
        self._switch.setText(self._alternative.label if self._alternative else "")
        self._switch.setVisible(self._alternative is not None)
        if seen.findings is None:
            self._findings_fading.watch()
        else:
            self.findings.show_findings(seen.findings)
