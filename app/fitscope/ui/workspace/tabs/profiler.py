"""Typing a feature's value into the Profiler, or the target's, which then solves for that feature."""

import math
from dataclasses import replace

import pandas as pd
from PySide6.QtWidgets import QFrame, QLineEdit

from fitscope.analysis.plot_data import slices
from fitscope.analysis.plot_data.solving import Solution, solve
from fitscope.analysis.result import Result
from fitscope.data.kinds import Kind, days_of
from fitscope.data.reading import ColumnFormat, matches, parse_cell
from fitscope.errors import InputError
from fitscope.plots.chart import named
from fitscope.plots.common import feature_choices
from fitscope.plots.general.along import leading_features
from fitscope.project.view import Tab
from fitscope.ui.flow.feeds import FIRST_OVERVIEW
from fitscope.ui.flow.session import Session
from fitscope.ui.jobs import Job
from fitscope.ui.widgets.basics import ElidedLabel, button, column, describe, label, row
from fitscope.ui.widgets.picker import Picker
from fitscope.wording import counted, listed, shortened


class Typing(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._solved = session, (object(), object())
        self.setObjectName("card")
        self._feature = Picker("Feature to set", "The feature to set, or to solve for.", 12)
        self._value, self._target, self._asks, self.answer = (
            QLineEdit(),
            QLineEdit(),
            label(),
            ElidedLabel(style="title"),
        )
        describe(self._value, "Feature's value", "Type a value, and press Enter.")
        describe(
            self._target, "Target's value", "Type the target, or the event's probability, to solve for the feature."
        )
        for edit in (self._value, self._target):
            edit.setMaximumWidth(110)
        self._reset = button("Reset", "Go back to typical values.", self._to_typical, "link")
        typing = row(self._feature, label("="), self._value, self._asks, self._target, None, self._reset)
        self.setLayout(column(typing, self.answer, spacing=2, margins=(8, 4, 8, 4)))
        self._feature.chosen.connect(self._refresh)
        self._value.returnPressed.connect(self._set)
        self._target.returnPressed.connect(self._solve)
        session.viewed.connect(self._refresh)
        session.follow(FIRST_OVERVIEW, self._refresh)
        self._refresh()

    def _refresh(self, _: object = None) -> None:
        result, view = self._session.result, self._session.view
        self.setEnabled(result is not None)
        self.answer.setVisible(self._solved == (result, view.profile))
        self._reset.setVisible(bool(view.profile) or view.row is not None)
        if result is None or view.tab != Tab.PROFILER:
            return
        names, problem = feature_choices(result), result.problem
        leading = problem.features[leading_features(result)[0]]
        self._feature.offer(named(names), self._feature.value if self._feature.value in names else leading)
        own = problem.columns[at := problem.features.index(self._feature.value)]
        if not self._value.isModified():
            self._value.setText(own.text(slices.point_of(problem, view.profile, view.row)[at]))
        target = "the probability" if problem.target.levels else shortened(result.family.predicted, 20)
        self._asks.setText(f"or solve for it where {target} =")
        for widget in (self._asks, self._target):
            widget.setVisible(not own.levels and len(problem.target.levels) <= 2)

    def _to_typical(self) -> None:
        self._session.select(None)
        self._session.look(profile={})

    def _set(self) -> None:
        if (result := self._session.result) is not None:
            try:
                self._move(self._feature.value, self._typed_value(result))
            except InputError as error:
                self._session.failed.emit(error)

    def _typed_value(self, result: Result) -> float:
        problem, name, text = result.problem, self._feature.value, self._value.text()
        own = problem.columns[problem.features.index(name)]
        if not own.levels:
            return _amount(text, result.table.formats.get(name), own.kind)
        labels = [own.labels[code] for code in problem.domain.seen[name]]
        if (at := matches(labels, [text])[0]) is None:
            raise InputError(f"{name} must be {listed(labels, 8, 'or')}, not “{text}”.")
        return float(problem.domain.seen[name][at])

    def _move(self, name: str, value: float) -> None:
        self._value.setModified(False)
        self._session.look(profile={**self._session.view.profile, name: value})

    def _solve(self) -> None:
        session, name, text = self._session, self._feature.value, self._target.text().strip()
        if (result := session.result) is None:
            return
        at, point = (
            result.problem.features.index(name),
            slices.point_of(result.problem, session.view.profile, session.view.row),
        )

        def work() -> list[Solution]:
            is_share = bool(result.problem.target.levels) and text.endswith("%")
            target = _amount(text.removesuffix("%"), None, Kind.NUMBER) / (100 if is_share else 1)
            return [solve(result, point, at, target)]

        def show(found: Solution) -> None:
            value, low, high = (
                result.problem.columns[at].text(own, 4) if math.isfinite(own) else "" for own in found[:3]
            )
            ends = f"95%: {low} to {high}" if low and high else "these rows give it no closed interval"
            others = f". {counted(found.others, 'other value')} would too" if found.others else ""
            self.answer.setText(f"{text} is predicted at {name} = {value} ({ends}){others}.")
            self._solved = result, {**session.view.profile, name: found.value}
            self._move(name, found.value)
            self._refresh()

        session.errands.submit(Job("Solving", work, show))


def _amount(text: str, written: ColumnFormat | None, kind: Kind) -> float:
    value = parse_cell(text, kind, replace(written or ColumnFormat(kind), kind=kind, decimal=None))
    value = days_of(value.to_datetime64()) if isinstance(value, pd.Timestamp) else value
    if not isinstance(value, float) or not math.isfinite(value):
        raise InputError(f"Type a {kind}.")
    return float(value)
