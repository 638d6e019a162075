"""A new column from a formula, with completion and a preview."""

import re

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QFormLayout, QLineEdit, QWidget

from fitscope.analysis.listing import Listing
from fitscope.data import formula
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.project.row_edits import cell_text
from fitscope.ui.dialogs.dialog import Dialog, framed
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import button, describe, label, row
from fitscope.ui.widgets.listing import ListingView

HELP = f'For example price / area, age >= 65 or town = "York". Functions: {", ".join(formula.FUNCTIONS)}.'
PREVIEWED, CHECKED = 6, 10_000  # rows


class FormulaDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("New column", parent)
        table = session.state.table
        self._session, self._head = session, Table(table.frame.head(CHECKED))
        self._formula, self._name, self._said = QLineEdit(), QLineEdit(), label(HELP, "muted", wrap=True)
        describe(self._formula, "Formula", HELP)
        describe(self._name, "Name", "What the column is called. By default, its formula.")
        self.preview, form = ListingView("Preview", sortable=False), QFormLayout()
        form.addRow("Formula", self._formula)
        form.addRow("Name", self._name)
        self.completer = QCompleter([*table.names, *(f"{name}(" for name in formula.FUNCTIONS)], self)
        self.completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.completer.setWidget(self._formula)
        self.completer.activated.connect(self._complete)
        self._add = button("Add", "Add the column, and use it as a feature.", self._finish, "primary")
        self._add.setDefault(True)
        self.fill(
            form, self._said, framed(self.preview), row(None, button("Cancel", "Add nothing.", self.reject), self._add)
        )
        self.resize(480, 340)
        self._formula.textEdited.connect(self._offer)
        for edit in (self._formula, self._name):
            edit.textChanged.connect(self._show)
        self._show()

    @property
    def _chosen_name(self) -> str:
        return self._name.text().strip() or self._name.placeholderText()

    def _offer(self) -> None:
        word = re.search(r"[^\W\d]\w*$", self._formula.text()[: self._formula.cursorPosition()])
        self.completer.setCompletionPrefix(word[0] if word else "")
        if word and word[0] not in self._head.kinds:
            self.completer.complete()
        elif popup := self.completer.popup():
            popup.hide()

    def _complete(self, name: str) -> None:
        self._formula.cursorBackward(True, len(self.completer.completionPrefix()))
        self._formula.insert(name)

    def _show(self) -> None:
        text, head = self._formula.text().strip(), self._head
        self._name.setPlaceholderText(text.replace("`", ""))
        self._add.setEnabled(False)
        try:
            values = formula.evaluate(spelled := formula.spelled(text, head), head, is_new=True)
            if self._chosen_name in head.kinds:
                raise InputError(f"There is already a column called “{self._chosen_name}”. Choose another name.")
        except InputError as error:
            self._said.setText(str(error) if text else HELP)
            self.preview.show_listing(Listing("", [], {}))
            return
        rows, missing = range(min(PREVIEWED, len(head))), int(np.isnan(values).sum())
        columns = {name: [cell_text(head, at, name) for at in rows] for name in formula.inputs_of(spelled)[:3]}
        self.preview.show_listing(
            Listing("row", [str(at + 1) for at in rows], {**columns, self._chosen_name: values[rows]})
        )
        self._said.setText(f"It has no value in {missing:,} of the first {len(head):,} rows." if missing else HELP)
        self._add.setEnabled(True)

    def _finish(self) -> None:
        self._session.edit("formula", column=self._chosen_name, formula=self._formula.text().strip())
        self.accept()
