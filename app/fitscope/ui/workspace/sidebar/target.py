"""Choosing the target, and what kind of thing it is."""

from typing import Any

import numpy as np
from PySide6.QtWidgets import QSizePolicy, QWidget

from fitscope.analysis.family import Classes
from fitscope.analysis.options import OPTIONS
from fitscope.analysis.outcome import families_for
from fitscope.data.kinds import Kind
from fitscope.plots.chart import named
from fitscope.project.state import FAMILY_NAMES
from fitscope.ui.flow.feeds import FAMILY
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import button, column, holding, label, row
from fitscope.ui.widgets.picker import Picker

LOGGED = "logged"
AS = {"gaussian": "a number", LOGGED: "its logarithm", "classes": "classes", "poisson": "a count"}


class Target(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.heading = session, label("Predict", "title")
        self._target, self._family = (
            Picker("Target", "The column to predict."),
            Picker("As", "What kind of thing the target is."),
        )
        self._event, self._exposure = (Picker(OPTIONS[name].label, OPTIONS[name].tip) for name in ("event", "exposure"))
        self.heading.setMinimumWidth(self.heading.sizeHint().width() + 4)
        self._target.setObjectName("target")
        keep = button("Keep it", "Go on with this target.", lambda: session.set(target=self._target.value), "link")
        self._guess = holding(row(label("That is only a guess.", "muted"), keep, None, spacing=0))
        self._guess.setObjectName("guess")
        self._as, self._odds_of, self._per = (
            self._row(*pair) for pair in (("as", self._family), ("odds of", self._event), ("per", self._exposure))
        )
        first = row(self.heading, self._target)
        first.setStretch(1, 1)
        self.setLayout(column(first, self._guess, self._as, self._odds_of, self._per, spacing=3))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._target.chosen.connect(lambda name: session.set(target=name))
        self._family.chosen.connect(
            lambda key: session.set(family=FAMILY_NAMES.get(key, "gaussian"), log_target=key == LOGGED)
        )
        self._event.chosen.connect(lambda event: session.set(event=event))
        self._exposure.chosen.connect(lambda name: session.set(exposure=name))
        session.follow(FAMILY, self._show_event)
        self._odds_of.hide()

    def refresh(self) -> None:
        state = self._session.state
        table, spec, family = state.table, state.spec, state.family
        self._target.offer(named(table.names), spec.target)
        self._guess.setVisible(state.target_is_guess)
        suited = families_for(table, spec.target)
        if "gaussian" in suited and np.fmin.reduce(table.values(str(spec.target))[table.kept[:5000]], initial=1) > 0:
            suited.append(LOGGED)
        now = LOGGED if spec.effective.log_target else family
        self._family.offer([(key, text) for key, text in AS.items() if key in (*suited, now)], now)
        self._as.setVisible(self._family.count() > 1)
        self._per.setVisible(family == "poisson")
        if family == "poisson":
            numbers = [name for name, kind in table.kinds.items() if kind is Kind.NUMBER and name != spec.target][:500]
            self._exposure.offer(((None, "row"), *named(numbers)), spec.exposure)

    def _row(self, text: str, picker: Picker) -> QWidget:
        name = label(text, "muted")
        name.setMinimumWidth(self.heading.minimumWidth())
        layout = row(name, picker)
        layout.setStretch(1, 1)
        return holding(layout)

    def _show_event(self, family: Any) -> None:
        are_two = isinstance(family, Classes) and family.are_two
        self._odds_of.setVisible(are_two)
        if are_two:
            self._event.offer(named(family.target.labels), family.target.labels[family.event])
