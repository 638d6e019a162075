"""The result panel, which reads downwards: the answer, the headline, what to worry about, the effects, the rest."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame

from fitscope.analysis.essentials import essentials
from fitscope.analysis.finding import Finding
from fitscope.ui.flow.feeds import ANSWER, FIRST_OVERVIEW, OVERVIEW, Seen
from fitscope.ui.flow.session import Session
from fitscope.ui.look import look
from fitscope.ui.widgets.basics import ElidedLabel, button, column, holding, label, row, scrolling, tooltip
from fitscope.ui.widgets.listing import MOST_UNFOLDED, ListingView
from fitscope.ui.workspace.fading import Fading
from fitscope.ui.workspace.results.asked import Means, Suggestions
from fitscope.ui.workspace.results.findings import Findings
from fitscope.ui.workspace.results.headline import Headline
from fitscope.ui.workspace.results.statistics import AllStatistics

LEAST_ROWS, ANSWER_LINES = 5, 3


class ResultPanel(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setObjectName("card")
        self.title, self.answer = ElidedLabel(style="title"), label(style="answer", wrap=True)
        self.answer.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.answer.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.headline, self.findings = Headline(session), Findings(session)
        self.detail, self._note = label(style="muted", wrap=True), label(style="muted", wrap=True)
        self.listing, self.more = ListingView("Effects"), AllStatistics(session)
        self.suggestions, self.means = Suggestions(session), Means(session)
        self.listing.set_rows(LEAST_ROWS, MOST_UNFOLDED)
        self.listing.category_chosen.connect(lambda name: session.look(means=name, against=name))
        measured = column(self.headline, self.detail, spacing=0)
        effects = self.suggestions, self.means, self.listing, self._note
        layout = column(self.answer, measured, self.findings, *effects, self.more, None, spacing=6)
        layout.setStretchFactor(self.listing, 1000)  # it takes what the rest leave, up to its own length
        self._body = holding(layout)
        self._area = scrolling(self._body)
        pinning = button("Pin", "Keep this model, to rank it against others on the Compare tab.", session.pin, "link")
        self.setLayout(column(row(self.title, pinning), self._area, spacing=2, margins=(10, 7, 6, 8)))
        Fading(self._body, session, FIRST_OVERVIEW)
        self._fadings = Fading(self.findings, session, OVERVIEW), Fading(self.answer, session, ANSWER)
        session.follow(FIRST_OVERVIEW, self._show_first)
        session.follow(ANSWER, self._show_answer)
        session.follow(OVERVIEW, self._show_complete)
        self._area.verticalScrollBar().rangeChanged.connect(self._reveal_statistics, Qt.ConnectionType.QueuedConnection)
        look().changed.connect(self._restyle, Qt.ConnectionType.QueuedConnection)
        session.refused.connect(self._refused)
        self._show_first(None)
        self._show_answer(None)

    def minimumSizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0" * 38), 100)

    def _reveal_statistics(self) -> None:
        """As much of them as fits. They stay in sight as the parts above them change."""
        if self.more.is_open:
            below = self.more.statistics.mapTo(self._body, self.more.statistics.rect().bottomLeft()).y()
            needed, bar = below + 4 - self._area.viewport().height(), self._area.verticalScrollBar()
            bar.setValue(0 if needed <= 0 else self.more.y())

    def _restyle(self) -> None:
        if isinstance(
            seen := self._session.value(OVERVIEW if self._session.is_fresh(OVERVIEW) else FIRST_OVERVIEW), Seen
        ):
            self._show(seen)

    def _refused(self, reason: Exception | None) -> None:
        if reason is not None and self._session.result is None:
            self.title.setText("No fit")

    def _show_first(self, value: object) -> None:
        if isinstance(value, Seen):
            self._show(value)
        else:
            self.title.setText("Fitting…" if value is None else "No fit")
            self._body.hide()

    def _show_answer(self, value: object) -> None:
        result = self._session.result
        if isinstance(value, tuple) and result:
            self.answer.setText(value[0])
            if self._session.is_timely(ANSWER) and self._session.gesture is None:
                self.headline.show_score(result.family, value[1])
        else:  # the blank lines keep the headline where it will be
            self.answer.setText(f"{value or 'Working out the answer…'}" + "\n" * (ANSWER_LINES - 1))

    def _show_complete(self, value: object) -> None:
        if isinstance(value, Seen):
            if self._session.is_timely(OVERVIEW):
                self._show(value)
        else:
            reason = [Finding("", (), value)] if isinstance(value, str) and self._session.result else None
            self.findings.show_findings(reason)

    def _show(self, value: Seen) -> None:
        seen = value.overview
        self._body.show()
        self.title.setText(seen.title)
        self.headline.show_score(value.family, seen.score)
        self.headline.setToolTip(tooltip(seen.method))
        self.detail.setText(seen.detail)
        self.listing.show_listing(essentials(seen.listing), value.colours, self._session.gesture is not None)
        self._note.setText(seen.listing.note)
        self._note.setVisible(bool(seen.listing.note))
        self.more.show_overview(seen)
        if seen.findings is None:
            for fading in self._fadings:
                fading.watch()
        else:
            self.findings.show_findings(seen.findings, seen.all_clear)
