"""The forms of each model and of validation, made from the option table, and that of the sandbox."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from PySide6.QtWidgets import QSlider, QWidget

from fitscope.analysis.options import FLAG, OPTIONS, ColumnNames, OneOf, Option, Range, Stage
from fitscope.analysis.registry import ModelKind
from fitscope.analysis.spec import LEAVE_ONE_OUT, Spec
from fitscope.data.kinds import Kind
from fitscope.data.sandbox import SHAPES, Recipe
from fitscope.plots.chart import named
from fitscope.project.state import State
from fitscope.project.view import Tab
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import button, row
from fitscope.ui.widgets.form import Form
from fitscope.ui.widgets.picker import Choices

SLIDERS = {"trees": sorted({int(float(f"{k:.2g}")) for k in np.geomspace(1, 2000, 70)} | {100, 500, 1000})}
Found = Mapping[str, Any]  # the values in force of options that were left to fitscope
ALSO_WHEN: dict[str, Callable[[Spec, Found], object]] = {
    "order_by": lambda spec, found: spec.order_by or found.get("validation", spec.validation) == "ordered",
    "folds": lambda spec, _: spec.folds != LEAVE_ONE_OUT,
}
CORRELATIONS = [*(step / 20 for step in range(20)), 0.99]
ROW_STOPS = [5, 8, 10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 500, 1000, 2000, 5000, 10_000]


def dragging(slider: QSlider, session: Session) -> QSlider:
    slider.sliderPressed.connect(session.begin_drag)
    slider.sliderReleased.connect(session.end_drag)
    return slider


def model_form(session: Session, kind: ModelKind) -> Form:
    return _form_of(session, [OPTIONS[name] for name in kind.options if not _is_of_rows(OPTIONS[name])], {})


def rows_form(session: Session, found: Found) -> Form:
    """`found` may change, and is read at each refresh."""
    return _form_of(session, list(filter(_is_of_rows, OPTIONS.values())), found)


def _is_of_rows(option: Option[Any]) -> bool:
    return option.stage is Stage.ROWS or option.of_rows


def _form_of(session: Session, options: list[Option[Any]], found: Found) -> Form:
    form = Form(lambda: session.state.spec, session.set)
    for are_flags, run in groupby(
        (option for option in options if option.label and not option.of_target), lambda option: option.values is FLAG
    ):
        if not are_flags:
            for option in run:
                _add(form, option, session, found)
        elif checks := [form.check(option.name, option.label, option.tip) for option in run]:
            for first in range(0, len(checks), 2):
                form.add("", row(*checks[first : first + 2]))
    return form


def _add(form: Form, option: Option[Any], session: Session, found: Found) -> None:
    def applies(spec: Spec) -> object:
        return spec.uses(option.name) and (option.name not in ALSO_WHEN or ALSO_WHEN[option.name](spec, found))

    about, values = (option.name, option.label, option.tip), option.values
    control: QWidget
    if not isinstance(values, Range):
        control = form.choice(*about, lambda: _choices(option, session.state, found))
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
        form.add(
            "",
            alone,
            lambda spec: (
                (spec.kind.most_folds == math.inf and session.state.family == "gaussian") or spec.folds == LEAVE_ONE_OUT
            ),
        )


def _choices(option: Option[Any], state: State, found: Found) -> Choices:
    """The automatic one says what it came to."""
    chosen, values = getattr(state.spec, option.name), option.values
    labels: dict[Any, str]
    if isinstance(values, ColumnNames):
        barred = {"order_by": (Kind.CATEGORY, Kind.TEXT), "weights": (Kind.CATEGORY, Kind.TEXT, Kind.DATE)}.get(
            option.name, ()
        )
        names = [name for name, kind in state.table.kinds.items() if kind not in barred and name != state.spec.target]
        labels = {None: "automatic", False: values.off} if values.off else {None: "none"}
        labels |= dict(named([*names[:500], *filter(None, [chosen])]))
    else:
        assert isinstance(values, OneOf)
        labels = dict(values.labels)
        if option.name == "covariance" and chosen != "cluster" and not found.get("group"):
            del labels["cluster"]
    if chosen is None and (value := found.get(option.name)) is not None:
        labels[None] = f"auto: {labels.get(value, value)}"
    return tuple(labels.items())


def sandbox_form(session: Session) -> Form:
    def recipe() -> Recipe:
        return session.state.source.recipe or Recipe()

    def change(**changes: Any) -> None:
        session.change(
            f"Change the sandbox's {next(iter(changes))}", lambda state: state.remade(replace(recipe(), **changes))
        )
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
