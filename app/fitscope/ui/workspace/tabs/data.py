"""The rows themselves: sorting, filtering, and every change that can be made to them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from PySide6.QtCore import QPoint, QSignalBlocker, Qt
from PySide6.QtWidgets import QApplication, QFrame, QInputDialog, QLineEdit, QMenu

from fitscope.data.kinds import Kind
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.plots.chart import named
from fitscope.project.filtering import CONDITIONS
from fitscope.project.sheet import Sheet
from fitscope.ui.dialogs.formula import FormulaDialog
from fitscope.ui.dialogs.levels import LevelsDialog
from fitscope.ui.flow.feeds import PROFILES, SHEET
from fitscope.ui.flow.session import Session
from fitscope.ui.jobs import Job
from fitscope.ui.widgets.basics import ElidedLabel, button, column, describe, label, literal, row
from fitscope.ui.widgets.listing import local_cells
from fitscope.ui.widgets.picker import Picker
from fitscope.ui.widgets.sheet_view import SheetView
from fitscope.ui.workspace.fading import Fading
from fitscope.wording import counted, shortened

MOST_COPIED = 2_000_000  # cells
MOST_LEVELS_LISTED = 60
NEED_NO_VALUE = ("is missing", "is not missing")  # of CONDITIONS


class Rows(QFrame):
    def __init__(self, session: Session, show_reading: Callable[[], None]) -> None:
        super().__init__()
        self._session, self._selecting = session, False
        self.setObjectName("card")
        self.table, self._count = SheetView("The table", editable=True), ElidedLabel(style="muted")
        self._column = Picker("Filter column", "Show only the rows that meet a condition on this column.", 10)
        self._condition = Picker("Filter condition", "The condition that a row must meet.", 8)
        self._value = QLineEdit(placeholderText="value", clearButtonEnabled=True)
        self._value.setMaximumWidth(130)
        describe(self._value, "Filter value", "The value to compare with.")
        tip = "Leave every row that the filter shows out of the fit."
        self._leave = button("Leave these out", tip, self._leave_out)
        self._change = button("Column ▾", "Rename or change the current column.", lambda: self._column_menu(None))
        self._reading = button("How it was read…", "What was skipped, merged or assumed.", show_reading)
        condition = label("Show"), self._column, self._condition, self._value
        filtering = row(*condition, self._leave, None, self._change, self._reading)
        self.setLayout(column(filtering, self.table, self._count, spacing=4, margins=(8, 6, 8, 4)))

        self._condition.offer(named(CONDITIONS), CONDITIONS[0])
        for signal in (self._column.chosen, self._condition.chosen, self._value.textChanged):
            signal.connect(self._filter)
        header = self.table.header
        header.setSectionsClickable(True)
        header.sectionPressed.disconnect()  # a click sorts, and does not also select a million cells
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(self._sort)
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._column_menu)
        self.table.contents.cell_typed.connect(self._type, Qt.ConnectionType.QueuedConnection)
        self.table.selectionModel().selectionChanged.connect(self._select)
        self.table.copy_with(self._copy)
        self.table.addAction("Leave out, or bring back\tX", session.toggle_selection)
        self.table.itemDelegate().closeEditor.connect(self._edited, Qt.ConnectionType.QueuedConnection)
        Fading(self.table, session, SHEET)
        for feed, show in ((SHEET, self._show_sheet), (PROFILES, self._show_profiles)):
            session.follow(feed, show)
            show(session.value(feed))
        session.selected.connect(self._show_selection)

    def _show_profiles(self, value: object) -> None:
        self.table.header.profiles = value if isinstance(value, dict) else {}
        self.table.header.viewport().update()

    def _show_sheet(self, value: object) -> None:
        if not isinstance(value, Sheet):
            self.table.show_frame(pd.DataFrame())
        elif not self.table.is_editing:  # the rows must not move under an open editor
            self.table.header.sorted_by = self._session.view.sort
            self.table.show_sheet(value)
            self._show_filter(value)
            self._show_selection()

    def _show_filter(self, sheet: Sheet) -> None:
        source, chosen = self._session.state.source, self._session.view.filter
        name = chosen[0] if chosen else self._column.value
        self._column.offer((("", "all rows"), *named(sheet.table.names)), name if name in sheet.table.kinds else "")
        if chosen and not self._value.hasFocus():
            self._condition.offer(named(CONDITIONS), chosen[1])
            with QSignalBlocker(self._value):
                self._value.setText(chosen[2])
        self._enable_filter()
        filtered = chosen is not None and not sheet.trouble and chosen[0] in sheet.table.kinds
        self._leave.setVisible(filtered)
        self._leave.setEnabled(len(sheet) > 0)
        self._reading.setVisible(source.can_be_read or bool(source.notes))
        left_out = int(np.count_nonzero(sheet.table.is_out))
        count = (f"{len(sheet):,} of " if filtered else "") + counted(len(sheet.table), "row")
        count += f", {left_out:,} left out" if left_out else ""
        hint = "Double-click a cell to edit it; right-click a heading for more."
        self._count.setText(sheet.trouble or f"{count}. {hint}")

    def _enable_filter(self) -> None:
        self._condition.setVisible(self._column.currentIndex() > 0)
        self._value.setVisible(self._column.currentIndex() > 0 and self._condition.value not in NEED_NO_VALUE)

    def _filter(self) -> None:
        self._enable_filter()
        name, condition, text = self._column.value, self._condition.value, self._value.text()
        is_complete = name and (text.strip() or condition in NEED_NO_VALUE)
        self._session.look(filter=(name, condition, text) if is_complete else None)

    def _leave_out(self) -> None:
        sheet, chosen = self.table.contents.sheet, self._session.view.filter
        if chosen and sheet.order is not None and self._session.is_fresh(SHEET):
            why = " ".join(chosen[:2] if chosen[1] in NEED_NO_VALUE else chosen)
            self._session.edit("leave_out", rows=sheet.order, why=why)

    def _sort(self, section: int) -> None:
        name = self.table.contents.names[section]
        after = {(name, False): (name, True), (name, True): None}
        self._session.look(sort=after.get(self._session.view.sort or ("", False), (name, False)))

    def _select(self) -> None:
        if not self._selecting and self.table.contents.sheet.table.numbering is self._session.state.table.numbering:
            self._selecting = True
            self._session.select(self.table.selected_rows())
            self._selecting = False

    def _show_selection(self) -> None:
        selection = self.table.contents.selection = self._session.selection
        if not self._selecting and (selection is None or not self._is_highlighted(selection)):
            self._selecting = True
            self.table.clearSelection()
            self._selecting = False
            if selection is not None and self.table.contents.sheet.order is None:
                self.table.scrollTo(self.table.contents.index(int(selection.argmax()), max(self.table.columnAt(0), 0)))
        self.table.viewport().update()

    def _is_highlighted(self, selection: np.ndarray) -> bool:
        own = self.table.selected_rows()
        return bool(len(own) == selection.sum() and selection.take(own, mode="clip").all())

    def _type(self, shown: Table, at: int, name: str, text: str) -> None:
        if shown.numbering is self._session.state.table.numbering:
            self._session.change_table("", lambda state: state.typing(at, name, text))
        else:
            self._session.refuse_old_rows()

    def _edited(self) -> None:
        self._session.fed.emit(SHEET)

    def _copy(self) -> None:
        sheet, selection = self.table.contents.sheet, self._session.selection
        rows = sheet.rows(np.arange(len(sheet)))
        rows = rows if selection is None else rows[selection.take(rows, mode="clip")]
        if len(rows) * len(sheet.frame.columns) > MOST_COPIED:
            error = InputError(f"That is over {MOST_COPIED:,} cells, too many to copy. Export the table.")
            self._session.failed.emit(error)
        else:
            job = Job("Copying", lambda: [local_cells(sheet.frame.take(rows))], QApplication.clipboard().setText)
            self._session.errands.submit(job)

    def _column_menu(self, at: QPoint | None) -> None:
        contents, session = self.table.contents, self._session
        section = self.table.currentIndex().column() if at is None else self.table.header.logicalIndexAt(at)
        section = max(section, contents.sheet.added) if at is None else section
        if (
            not contents.sheet.added <= section < len(contents.names)
            or contents.names[section] not in session.state.table.kinds
        ):
            return
        own = session.state.table.column(contents.names[section])
        edit = partial(session.edit, column=own.name)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(literal(shortened(own.name, 40))).setEnabled(False)
        menu.addAction("&Predict this", lambda: session.set(target=own.name))
        menu.addAction("&Sort", lambda: self._sort(section))
        menu.addAction("&Rename…", lambda: self._ask_name(own.name, edit))
        menu.addAction("&New column…", lambda: FormulaDialog(session, self).open())
        kinds = menu.addMenu("&Kind")
        for kind in Kind:
            action = kinds.addAction(kind.capitalize(), partial(edit, "kind", kind=str(kind)))
            action.setCheckable(True)
            action.setChecked(kind is own.kind)
            action.setEnabled(kind is not own.kind)
        if len(own.levels) > MOST_LEVELS_LISTED:
            menu.addAction("Re&ference level…", lambda: self._ask_level(own.labels, edit))
        elif own.levels:
            levels = menu.addMenu("Re&ference level")
            for level in own.labels:
                action = levels.addAction(literal(shortened(level, 40)), partial(edit, "reference", level=level))
                action.setCheckable(True)
                action.setChecked(level == own.labels[0])
        if len(own.levels) > 1:
            menu.addAction("&Order of levels…", lambda: LevelsDialog(own, self, partial(edit, "order")).open())
        anchor, point = (self.table.header, at) if at else (self._change, self._change.rect().bottomLeft())
        menu.popup(anchor.mapToGlobal(point))

    def _ask_name(self, name: str, edit: Callable[..., None]) -> None:
        dialog = self._question("Rename the column", "New name:", lambda new: edit("rename", name=new))
        dialog.setTextValue(name)
        dialog.open()

    def _ask_level(self, labels: list[str], edit: Callable[..., None]) -> None:
        text = "The level that the others are compared with:"
        dialog = self._question("Reference level", text, lambda level: edit("reference", level=level))
        dialog.setComboBoxItems(labels)
        dialog.open()

    def _question(self, title: str, text: str, answered: Callable[[str], None]) -> QInputDialog:
        dialog = QInputDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(title)
        dialog.setLabelText(text)
        dialog.textValueSelected.connect(answered)
        return dialog
