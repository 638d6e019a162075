"""A plot in its frame: the title, its own controls, and a menu to export it."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QWidget

from fitscope.plots.catalogue import plots_of
from fitscope.plots.chart import Change, Chart, Option
from fitscope.plots.drawing.touch import TouchView
from fitscope.plots.plot import Plot
from fitscope.ui.flow.session import Session
from fitscope.ui.look import look
from fitscope.ui.widgets.basics import ElidedLabel, button, clear, column, holding, row
from fitscope.ui.widgets.form import Spin
from fitscope.ui.widgets.note import show_note
from fitscope.ui.widgets.picker import Picker
from fitscope.ui.workspace.fading import Fading

WAITING, STOPPED = Chart([], message="Working…"), Chart([], message="Not worked out.")
Export = Callable[["Card", str], None]  # takes "copy", "save" or "numbers"


class Card(QFrame):
    def __init__(self, session: Session, plot: Plot, export: Export) -> None:
        super().__init__()
        self.session, self.plot, self._export = session, plot, export
        self.setObjectName("card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.view = view = TouchView(look().theme)
        view.setObjectName(plot.key)
        view.setAccessibleName(plot.title)
        view.setAccessibleDescription(plot.tip)
        self._controls: dict[str, Picker | Spin] = {}
        self._options = row(spacing=3)
        self._holder = holding(self._options)
        self._more = button("⋯", "Enlarge, hide, copy or save this plot.", lambda: self._menu(None), "link")
        self._more.setAccessibleName(f"Menu of {plot.title}")
        self._help = button("?", "How to read this.", self._explain, "link")
        self._help.setAccessibleName(f"How to read {plot.title}")
        self._looked: tuple[Any, ...] = ()
        self._title = ElidedLabel(plot.title, "title", plot.tip)
        self._header = header = row(self._title, self._holder, self._help, self._more, spacing=1, margins=(8, 2, 2, 0))
        self._below = row(margins=(8, 0, 8, 0))
        header.addStrut(self.fontMetrics().height() + 10)
        self.setLayout(column(header, self._below, self.view, spacing=1, margins=(3, 2, 3, 4)))
        Fading(self.view, session, plot)

        view.changed.connect(self._apply)
        view.drag_started.connect(session.begin_drag)
        view.drag_ended.connect(session.end_drag)
        view.rows_picked.connect(self._pick)
        view.double_clicked.connect(self.toggle_size)
        view.menu_requested.connect(self._menu)
        session.follow(plot, self._fed)
        session.selected.connect(self._select)
        session.stepping.connect(self._remember)
        session.restarted.connect(view.forget)
        session.viewed.connect(self._viewed)
        session.refused.connect(self._refused)
        look().changed.connect(self._restyle)

    @property
    def chart(self) -> Chart:
        return self.view.chart

    def refresh(self) -> None:
        value = self.session.value(self.plot)
        awaited = STOPPED if self.session.is_stopped else WAITING
        chart = awaited if value is None else Chart([], message=value) if isinstance(value, str) else value
        self.view.editing = self.session.view.editing
        self.view.show_chart(chart, steady=self.session.gesture is not None)
        self._show_options(chart)

    def follow(self, widget: QWidget) -> QWidget:
        """Come after `widget` in the order of the Tab key. Returns the card's own last widget."""
        chain: list[QWidget] = [widget, *self._controls.values(), self._help, self._more, self.view]
        for before, after in pairwise(chain):
            self.setTabOrder(before, after)
        return self.view

    def toggle_size(self) -> None:
        self.session.look(enlarged=None if self.session.view.enlarged == self.plot.key else self.plot.key)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.view.hasFocus():
            self.toggle_size()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, _: object) -> None:
        self._place_options()

    def showEvent(self, _: object) -> None:
        self.refresh()
        self._select()

    def _fed(self, value: object) -> None:
        if self.isVisible() or value is None:
            self.refresh()

    def _remember(self, is_new_control: bool) -> None:
        self.view.remember(is_new_control) if self.isVisible() else self.view.forget()

    def _viewed(self) -> None:
        """Axes are held across changes of the fit, but not when the plot is asked to show something else."""
        was, self._looked = self._looked, tuple(getattr(self.session.view, name) for name in self.plot.uses)
        if was and was != self._looked and self.session.gesture is None:
            self.view.let_go()

    def _explain(self) -> None:
        show_note(self._help, "How to read this", f"{self.plot.tip}\n\n{self.plot.reading}".strip())

    def _hide(self) -> None:
        self.session.look(hidden=(*self.session.view.hidden, self.plot.key))

    def _refused(self) -> None:
        if self.session.value(self.plot) is None:
            self.refresh()

    def _apply(self, change: Change) -> None:
        names_rows = change.edit is not None and change.edit[0] != "add_row"
        if names_rows and not self.session.knows_rows(self.plot):
            self.session.refuse_old_rows()
        else:
            self.session.apply(change)

    def _pick(self, rows: np.ndarray, adding: bool) -> None:
        if self.session.knows_rows(self.plot):
            self.session.select(rows, adding)

    def _select(self) -> None:
        self.view.select(self.session.selection)

    def _restyle(self) -> None:
        self.view.set_theme(look().theme)

    def _show_options(self, chart: Chart) -> None:
        if chart in (WAITING, STOPPED):
            return
        if [option.name for option in chart.options] != list(self._controls):
            clear(self._options)
            self._controls = {option.name: self._control(option) for option in chart.options}
            self._place_options()
        for option, control in zip(chart.options, self._controls.values(), strict=True):
            if isinstance(control, Picker):
                control.offer(option.choices, option.value)
                wanted = min(max(len(control.currentText()) * 2 // 3, 1), 12)
                if wanted != control.minimumContentsLength():
                    control.setMinimumContentsLength(wanted)
            elif not control.hasFocus():
                with QSignalBlocker(control):
                    control.setRange(*option.span)
                    control.setValue(option.value)

    def _place_options(self) -> None:
        """Beside the title if they can be read there, and otherwise in a row of their own."""
        least = self.fontMetrics().horizontalAdvance("0" * 10) * len(self._controls)
        beside = not self._controls or self._title.sizeHint().width() + least + 60 <= self.width()
        if beside != (self._header.indexOf(self._holder) >= 0):
            old, new = (self._below, self._header) if beside else (self._header, self._below)
            old.removeWidget(self._holder)
            new.insertWidget(1 if beside else 0, self._holder)

    def _control(self, option: Option) -> Picker | Spin:
        def choose(value: Any) -> None:
            settled = {other.name: other.value for other in self.chart.options if other.settles}
            self.session.look(**settled | {option.name: value})

        name = option.name.replace("_", " ")
        control: Picker | Spin
        if option.choices:
            control = Picker(name, option.tip)
            control.chosen.connect(choose)
            control.setMinimumWidth(44)
        else:
            control = Spin(name, option.tip, *option.span)
            control.setPrefix(option.prefix)
            control.setFixedWidth(control.fontMetrics().horizontalAdvance(option.prefix + "000") + 28)
            control.valueChanged.connect(choose)
        control.setObjectName(option.name)
        self._options.addWidget(control)
        self.setTabOrder(self._help.previousInFocusChain() or self, control)
        return control

    def _menu(self, at: QPoint | None) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        is_enlarged = self.session.view.enlarged == self.plot.key
        menu.addAction("Show &all plots" if is_enlarged else "&Enlarge", self.toggle_size)
        if len(plots_of(self.session.view.tab, self.session.scene)) > 1:
            menu.addAction("&Hide, to give the others room", self._hide)
        menu.addAction("&Reset zoom", self.view.reset_zoom).setEnabled(
            not all(own.is_fitted for own in self.view.panels)
        )
        menu.addSeparator()
        for text, how in (("&Copy figure", "copy"), ("&Save figure…", "save"), ("Save its &numbers…", "numbers")):
            menu.addAction(text, partial(self._export, self, how)).setEnabled(bool(self.chart.panels))
        menu.popup(at or self._more.mapToGlobal(self._more.rect().bottomLeft()))
