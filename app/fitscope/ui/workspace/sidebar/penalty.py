"""The controls of λ."""

import math
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from fitscope.analysis.options import OPTIONS
from fitscope.ui.flow.feeds import PENALTIES, Penalties
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import button, column, label, row
from fitscope.ui.widgets.form import NumberField, plain_slider
from fitscope.ui.workspace.sidebar.forms import dragging

STEPS = 1000


class PenaltyControls(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._slider = plain_slider("Penalty λ", "More penalty, to the right, shrinks the coefficients.", STEPS)
        self._slider.setObjectName("penalty")
        self._penalty = NumberField("Penalty value", OPTIONS["penalty"].tip)
        self._budget = NumberField("Budget", OPTIONS["budget"].tip)
        self._rules = {
            rule: button(name, tip, partial(self._choose, rule))
            for rule, name, tip in (
                ("min", "best", "The λ with the least validation error."),
                ("1se", "simpler", "The simplest model that is about as good: the one-standard-error rule."),
            )
        }
        for rule in self._rules.values():
            rule.setCheckable(True)
        typed = row(label("λ"), self._penalty, label("c"), self._budget)
        self.setLayout(
            column(row(label("λ"), dragging(self._slider, session), *self._rules.values(), spacing=4), typed)
        )
        self._slider.valueChanged.connect(self._slide)
        self._penalty.entered.connect(lambda value: session.set(penalty=value))
        self._budget.entered.connect(lambda value: session.set(budget=value))
        session.follow(PENALTIES, self._show)

    def refresh(self) -> None:
        spec = self._session.state.spec
        for rule, control in self._rules.items():
            control.setChecked(spec.is_tuned and spec.penalty == rule)

    def _choose(self, rule: str) -> None:
        self._session.set(penalty=rule)
        self.refresh()

    def _slide(self, position: int) -> None:
        if isinstance(span := self._session.value(PENALTIES), Penalties):
            self._session.set(penalty=span.low * (span.high / span.low) ** (position / STEPS))

    def _show(self, span: Any) -> None:
        known = isinstance(span, Penalties)
        self._slider.setEnabled(known)
        self._penalty.show_number(span.penalty if known else None)
        self._budget.show_number(span.budget if known else None)
        if known and not self._slider.isSliderDown() and span.high > span.low:
            share = math.log(max(span.penalty, span.low) / span.low) / math.log(span.high / span.low)
            with QSignalBlocker(self._slider):
                self._slider.setValue(round(STEPS * min(share, 1)))
