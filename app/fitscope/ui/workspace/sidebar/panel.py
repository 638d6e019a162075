"""The sidebar as a whole. Only the controls of the chosen model show."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QButtonGroup, QFrame, QSizePolicy, QWidget

from fitscope.analysis.registry import KINDS, kind_for
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import ElidedLabel, button, column, describe, holding, row, scrolling
from fitscope.ui.widgets.section import Section
from fitscope.ui.workspace.sidebar.columns import Columns
from fitscope.ui.workspace.sidebar.forms import model_form, sandbox_form
from fitscope.ui.workspace.sidebar.penalty import PenaltyControls
from fitscope.ui.workspace.sidebar.rows import Rows
from fitscope.wording import counted


class _AsTallAs(QWidget):
    """The same height for every model, where there is room, so that the buttons above it stay under the pointer."""

    def __init__(self, *forms: QWidget) -> None:
        super().__init__()
        self._forms, self._is_tight = forms, False
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def set_tight(self, is_tight: bool) -> None:
        self._is_tight = is_tight
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        if self._is_tight:
            return super().sizeHint()
        return super().sizeHint().expandedTo(QSize(0, max(form.sizeHint().height() for form in self._forms) + 4))


class Sidebar(QFrame):
    def __init__(self, session: Session, show_reading: Callable[[], None], go_home: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        self.setObjectName("card")
        self._name, self._shape = ElidedLabel(style="title"), ElidedLabel(style="muted")
        self._notes = button("notes", "What was skipped, merged or assumed in reading.", show_reading, "link")
        home = button("Start page", "Open something else. This table stays open until you do.", go_home, "link")
        self._models, group = {}, QButtonGroup(self)
        for model, kind in ((model, kind) for model, kind in KINDS.items() if not kind.stands_for):
            self._models[model] = button(kind.label, kind.tip, partial(self._choose, model), "segment")
            self._models[model].setCheckable(True)
            group.addButton(self._models[model])
        self._columns, self._penalty = Columns(session), PenaltyControls(session)
        self._forms = {model: model_form(session, kind) for model, kind in KINDS.items()}
        self._rows, self._recipe = Rows(session), sandbox_form(session)
        self._sandbox = Section("Sandbox", "The generator of this made-up table.", self._recipe, is_open=True)
        settings = _AsTallAs(*self._forms.values())
        settings.setLayout(column(self._penalty, *self._forms.values(), None, spacing=2))
        self._rows.toggled.connect(settings.set_tight)
        layout = column(
            column(row(self._name, home), row(self._shape, self._notes), spacing=0),
            self._sandbox,
            self._columns,
            row(*self._models.values(), spacing=3),
            settings,
            self._rows,
            spacing=8,
            margins=(9, 7, 9, 7),
        )
        layout.setStretchFactor(self._columns, 1)
        self.setLayout(column(scrolling(holding(layout)), margins=(1, 1, 1, 1)))
        self._shown: tuple[object, ...] = ()
        session.changed.connect(self._refresh)

    def minimumSizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0" * 31), 100)

    def _choose(self, button: str) -> None:
        self._session.set(model=kind_for(button, self._session.state.family))

    def _refresh(self) -> None:
        state, before = self._session.state, self._shown
        self._shown = state.table, state.source, state.target_is_guess, state.spec.but(penalty=0.0, budget=None)
        if self._shown == before:  # as all through a drag of λ
            self._penalty.refresh()
            return
        self._name.setText(state.source.name)
        self._shape.setText(f"{counted(len(state.table), 'row')} × {len(state.table.names):,}")
        self._notes.setText(counted(len(state.source.notes), "note"))
        self._notes.setVisible(bool(state.source.notes))
        self._models[state.spec.kind.stands_for or state.spec.model].setChecked(True)
        for model, control in self._models.items():
            if (kind := KINDS[kind_for(model, state.family)]).label != control.text():
                control.setText(kind.label)
                describe(control, kind.label, kind.tip)
        self._sandbox.setVisible(state.source.recipe is not None)
        self._penalty.setVisible("penalty" in state.spec.kind.options)
        for model, form in self._forms.items():
            form.setVisible(model == state.spec.model)
        for part in (self._columns, self._penalty, self._forms[state.spec.model], self._rows, self._recipe):
            part.refresh()
