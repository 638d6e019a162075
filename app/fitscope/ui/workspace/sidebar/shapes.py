"""Shaping the model feature by feature."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from fitscope.data import shapes
from fitscope.data.kinds import Kind
from fitscope.data.roles.values import distinct
from fitscope.data.shapes import Shape
from fitscope.ui.dialogs.formula import FormulaDialog
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import button, clear, column, holding, link, literal, row
from fitscope.wording import shortened

MOST_OFFERED, MOST_LISTED, MOST_LABELS = 60, 6, 1000
WORDS = {"line": "line", "log": "log", "log1p": "log", "spline": "curve", "category": "labels"}


def word_for(terms: Sequence[str], name: str, kind: Kind, has_shapes: bool) -> str:
    """What a feature's own button says; nothing if it has no choices."""
    shape = shapes.shape_of(terms, name)
    if not has_shapes:
        return "" if kind is not Kind.NUMBER else "labels" if shape.form == "category" else "number"
    if Shape(name, "season") in shapes.shapes_in(terms):
        return "season"
    return "labels" if kind is Kind.CATEGORY else WORDS.get(shape.form) or f"x^{shape.order}"


def shape_menu(session: Session, name: str, features: Sequence[str], parent: QWidget) -> QMenu:
    table, terms, has_shapes = session.state.table, session.state.spec.terms, session.state.spec.uses("degree")
    kind, now, menu = table.kinds[name], shapes.shape_of(terms, name), QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def offer(within: QMenu, text: str, is_on: bool, then: tuple[str, ...]) -> None:
        action = within.addAction(text, lambda: session.set(terms=then))
        action.setCheckable(True)
        action.setChecked(is_on)

    def offer_shape(within: QMenu, text: str, form: str, order: int | None = None) -> None:
        offer(within, text, now == (shape := Shape(name, form, order)), shapes.reshaped(terms, shape))

    def offer_effect(within: QMenu, text: str, effect: shapes.Effect) -> None:
        fewer = _without(terms, effect)
        offer(within, text, fewer != terms, shapes.adding(terms, effect) if fewer == terms else fewer)

    if kind is not Kind.CATEGORY:
        offer_shape(menu, "&Line" if has_shapes else "&Number", "line")
    if kind is Kind.NUMBER and has_shapes:
        offer_shape(menu, "L&ogarithm", "log1p" if now.form == "log1p" else "log")
    if kind is not Kind.CATEGORY and has_shapes:
        powers = menu.addMenu("&Power")
        for power in range(2, 7):
            offer_shape(powers, f"Up to {power}", "power", power)
        offer_shape(menu, "&Spline", "spline")
        knots = menu.addMenu("Spline with &knots")
        for count in (1, 2, 3, 4, 6, 8, 12):
            offer_shape(knots, str(count), "spline", count)
    if kind is Kind.NUMBER and (now.form == "category" or distinct(table.values(name)[:5000]) <= MOST_LABELS):
        offer_shape(menu, "L&abels", "category")
    if has_shapes:
        menu.addSeparator()
        if kind is Kind.DATE:
            offer_effect(menu, "S&eason", (Shape(name, "season"),))
        if others := [other for other in features if other != name][:MOST_OFFERED]:
            partners = menu.addMenu("&Interact with")
            for other in others:
                offer_effect(partners, literal(shortened(other, 90)), shapes.interaction(terms, name, other))
    return menu


def _without(terms: Sequence[str], effect: shapes.Effect) -> tuple[str, ...]:
    """An interaction goes whatever its columns' shapes, and takes those that contain it along."""
    names = {shape.column for shape in effect}
    if len(effect) == 1:
        return shapes.without(terms, lambda own: effect[0] in own)
    return shapes.without(terms, lambda own: len(own) > 1 and names <= {shape.column for shape in own})


class Terms(QWidget):
    """Under the features: their interactions, and the ways to more terms."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._list, self._shown = session, column(spacing=0), list[shapes.Effect]()
        tip = "Rank the curves, logarithms and interactions that would lower the error."
        self._suggest = button("Suggest terms", tip, lambda: session.look(suggests=True), "link")
        new = button(
            "New column…", "Work a column out by a formula.", lambda: FormulaDialog(session, self).open(), "link"
        )
        self.setLayout(column(self._list, row(self._suggest, None, new, spacing=0), spacing=0))

    def refresh(self, features: Sequence[str]) -> None:
        spec = self._session.state.spec
        self._suggest.setVisible(spec.uses("degree"))
        effects = shapes.effects_among(features, spec.terms) if spec.terms and spec.uses("degree") else []
        if (products := [effect for effect in effects if len(effect) > 1]) == self._shown:
            return
        self._shown = products
        clear(self._list)
        for effect in products[-MOST_LISTED:]:
            text = " × ".join(shapes.spoken((shape,)) for shape in effect)
            remove = link(f"✓ {text}", 30, partial(self._remove, effect))
            remove.setAccessibleDescription("Take this interaction out.")
            self._list.addWidget(holding(row(remove, None)))

    def _remove(self, effect: shapes.Effect) -> None:
        self._session.set(terms=_without(self._session.state.spec.terms, effect))
