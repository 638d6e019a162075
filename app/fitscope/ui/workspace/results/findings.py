"""What to worry about, the gravest first. A remedy is offered once it has been tried, with its effect."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from fitscope.abridging import briefly
from fitscope.analysis.finding import Finding
from fitscope.errors import InputError, Remedy
from fitscope.plots.drawing.painting import elided
from fitscope.plots.plot import boilerplate_in
from fitscope.project.trials import Trial
from fitscope.ui.flow.feeds import OVERVIEW, TRIALS, Tried
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import button, clear, column, describe, holding, label, literal
from fitscope.wording import counted, shortened

MOST_SHOWN = 3


class Findings(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._list = session, column(spacing=5, margins=(0, 3, 2, 0))
        self.shown: list[Finding] | None = None
        self._all_clear, self._is_unfolded, self._trials = "", False, dict[tuple[str, str], Trial]()
        self.setLayout(self._list)
        self._is_trying = True
        session.follow(TRIALS, lambda _: self.show_findings(self.shown, self._all_clear))
        session.refused.connect(lambda _: self.show_findings(self.shown, self._all_clear))
        session.restarted.connect(self._fold)

    def show_findings(self, findings: list[Finding] | None, all_clear: str = "") -> None:
        tried = self._session.value(TRIALS)
        trials = tried.trials if isinstance(tried, Tried) and tried.result is self._session.result else {}
        wanted = findings, all_clear, trials, not (self._session.is_stopped or isinstance(tried, str))
        if wanted != (self.shown, self._all_clear, self._trials, self._is_trying):
            self.shown, self._all_clear, self._trials, self._is_trying = wanted
            self._lay_out()

    def _lay_out(self) -> None:
        clear(self._list)
        findings = self.shown or []
        if self._all_clear:
            self._list.addWidget(label(self._all_clear, "muted", wrap=True))
        offered = set[str]()
        for finding in findings if self._is_unfolded else findings[:MOST_SHOWN]:
            remedies = tuple(remedy for remedy in finding.remedies if remedy.leave_out or remedy.label not in offered)
            offered |= {remedy.label for remedy in remedies}
            self._list.addWidget(self._box(replace(finding, remedies=remedies)))
        if rest := findings[MOST_SHOWN:]:
            more = counted(len(rest), "more note" if rest[0].is_note else "more finding")
            fold = button(
                "▾ Fewer" if self._is_unfolded else f"▸ {more}", "Show or hide the rest.", self._toggle, "remedy"
            )
            fold.setAccessibleName("More findings")
            self._list.addWidget(fold)

    def _box(self, finding: Finding) -> QWidget:
        ways = [way for remedy in finding.remedies if (way := self._way(finding, remedy))]
        if finding.rows:
            select = partial(self._select, np.array(finding.rows))
            ways.insert(0, button("Show", "Select these rows in every plot.", select, "remedy"))
        text, state = finding.text, self._session.state
        for name in sorted({*finding.columns, str(state.spec.target)}, key=len, reverse=True)[:50]:
            text = text.replace(name, briefly(name, boilerplate_in(state.table)))
        text = shortened(text, 600)
        if finding.is_note:
            return holding(column(label(text, "muted", wrap=True), *ways, spacing=0))
        return holding(column(label(text, wrap=True), *ways, spacing=1, margins=(8, 5, 6, 5)), "notice")

    def _way(self, finding: Finding, remedy: Remedy) -> QWidget | None:
        trial = self._trials.get((finding.text, remedy.label))
        if trial is None and remedy.is_cure and self._is_trying:
            return label(f"Trying: {remedy.label}…", "muted", wrap=True)
        if trial is None or trial.is_offered:
            return _RemedyButton(remedy.label, trial.effect if trial else "", partial(self._apply, remedy))
        said = f"“{remedy.label}” was tried, and does worse ({trial.effect})."
        return label(said, "muted", wrap=True) if trial.effect else None

    def _toggle(self) -> None:
        had_focus, self._is_unfolded = self.isAncestorOf(self.window().focusWidget()), not self._is_unfolded
        self._lay_out()
        if had_focus:
            self.findChildren(QPushButton)[-1].setFocus()

    def _fold(self) -> None:
        self._is_unfolded = False

    def _apply(self, remedy: Remedy) -> None:
        """A remedy holds rows and features of the fit that it was found in, so it waits for the current one."""
        if self._session.is_current and self._session.is_fresh(OVERVIEW):
            self._session.remedy(remedy)
        else:
            self._session.failed.emit(InputError("That finding is about an earlier fit, so nothing was done."))

    def _select(self, rows: np.ndarray) -> None:
        if self._session.knows_rows(OVERVIEW):
            self._session.select(rows)


class _RemedyButton(QPushButton):
    """Its name gives way, so that its effect is always in sight."""

    def __init__(self, name: str, effect: str, action: Callable[[], object]) -> None:
        super().__init__(literal(name), autoDefault=False)
        self._name, self._effect = name, f": {effect}" if effect else ""
        self.setObjectName("remedy")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        describe(self, name, name + self._effect)
        self.clicked.connect(lambda: action())

    def resizeEvent(self, _: object) -> None:
        room = self.width() - 6 - self.fontMetrics().horizontalAdvance(self._effect)
        self.setText(literal(elided(self.fontMetrics(), self._name, room) + self._effect))
