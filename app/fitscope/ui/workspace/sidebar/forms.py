"""The forms of each model and of validation, made from the option table, and that of the sandbox."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from PySide6.QtWidgets import QSlider, QWidget

from fitscope.analysis.options import FLAG, OPTIONS, OneOf, Option, Range, Stage
from fitscope.analysis.registry import ModelKind
from fitscope.analysis.spec import LEAVE_ONE_OUT, Spec
from fitscope.data.kinds import Kind
from fitscope.data.sandbox import SHAPES, Recipe
from fitscope.plots.chart import named
from fitscope.project.view import Tab
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import button, row
from fitscope.ui.widgets.form import Form
from fitscope.ui.widgets.picker import Choices

SLIDERS = {"trees": sorted({int(float(f"{k:.2g}")) for k in np.geomspace(1, 2000, 70)} | {100, 500, 1000})}
ALSO_WHEN: dict[str, Callable[[Spec], object]] = {
    "order_by": lambda spec: spec.validation == "ordered" or spec.order_by,
    "folds": lambda spec: spec.folds != LEAVE_ONE_OUT,
}
CORRELATIONS = [*(step / 20 for step in range(20)), 0.99]
ROW_STOPS = [5, 8, 10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 500, 1000, 2000, 5000, 10_000]


def dragging(slider: QSlider, session: Session) -> QSlider:
    slider.sliderPressed.connect(session.begin_drag)
    slider.sliderReleased.connect(session.end_drag)
    return slider


def model_form(session: Session, kind: ModelKind) -> Form:
    return _form_of(session, [OPTIONS[name] for name in kind.options if OPTIONS[name].stage is not Stage.ROWS])


def validation_form(session: Session) -> Form:
    return _form_of(session, [option for option in OPTIONS.values() if option.stage is Stage.ROWS])


def _form_of(session: Session, options: list[Option[Any]]) -> Form:
    form = Form(lambda: session.state.spec, session.set)
    for are_flags, run in groupby((option for option in options if option.label), lambda option: option.values is FLAG):
        if not are_flags:
            for option in run:
                _add(form, option, session)
        elif checks := [form.check(option.name, option.label, option.tip) for option in run]:
            for first in range(0, len(checks), 2):
                form.add("", row(*checks[first : first + 2]))
    return form


def _add(form: Form, option: Option[Any], session: Session) -> None:
    def applies(spec: Spec) -> object:
        return spec.uses(option.name) and ALSO_WHEN.get(option.name, bool)(spec)

    def clocks() -> Choices:
        kinds, chosen = session.state.table.kinds, getattr(session.state.spec, option.name)
        names = [name for name, kind in kinds.items() if kind in (Kind.DATE, Kind.NUMBER)][:500]
        return ((None, "automatic"), *named(list(dict.fromkeys([*names, *filter(None, [chosen])]))))

    about, values = (option.name, option.label, option.tip), option.values
    control: QWidget
    if not isinstance(values, Range):
        control = form.choice(*about, tuple(values.labels.items()) if isinstance(values, OneOf) else clocks)
    elif values.type is int:
        control = form.spin(*about, int(values.least), int(min(values.most, 2**31 - 1)), values.unset)
    elif values.most <= 1:
        control = form.spin(*about, int(100 * values.least), int(100 * values.most), scale=100)
        control.setSuffix("%")
        control.setSingleStep(5)
    else:
        control = form.number(*about)
    form.add(option.label, control, applies)
    if option.name in SLIDERS:
        slider = form.slider(option.name, f"{option.label} slider", option.tip, SLIDERS[option.name])
        form.add("", dragging(slider, session))
    if isinstance(values, Range) and LEAVE_ONE_OUT in values.words:
        tip = "Make every row a fold of its own."
        alone = form.check(option.name, "Leave one out", tip, (option.default, LEAVE_ONE_OUT))
        alone.setObjectName("leave_one_out")
        form.add("", alone, lambda spec: spec.kind.most_folds == math.inf or spec.folds == LEAVE_ONE_OUT)


def sandbox_form(session: Session) -> Form:
    def recipe() -> Recipe:
        return session.state.source.recipe or Recipe()

    def change(**changes: Any) -> None:
        session.change("Change the sandbox", lambda state: state.remade(replace(recipe(), **changes)))
        if changes.get("shape") == "blank":
            session.look(editing=True, tab=Tab.FIT, enlarged="fit")

    form = Form(recipe, change)
    again = button("Redraw", "Draw new random rows.", lambda: change(seed=recipe().seed + 1), "link")
    shape = form.choice("shape", "Shape", "The true function that the rows follow.", tuple(SHAPES.items()))
    form.add("", row(shape, again))
    for field, name, tip, stops in (
        ("rows", "Rows", "How many rows to make.", ROW_STOPS),
        ("noise", "Noise", "The standard deviation of the normal noise.", [step / 10 for step in range(41)]),
        ("outliers", "Outliers", "How many rows are thrown far off.", list(range(11))),
        ("useless", "Useless", "How many features have no effect on y.", [*range(11), 15, 20, 30, 50, 100, 200]),
        ("correlation", "Correlation", "How closely the useless features follow x.", CORRELATIONS),
    ):
        form.add(
            name, row(dragging(form.slider(field, name, tip, stops), session), form.readout(field)), _applies(field)
        )
    return form


def _applies(field: str) -> Any:
    return lambda recipe: recipe.shape != "blank" and (field != "correlation" or recipe.useless)
