"""How this file was read, and reading it another way against a live preview."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from fitscope.data.reading import Note, Reading, ReadOptions
from fitscope.errors import InputError
from fitscope.plots.chart import named
from fitscope.project.source import Source
from fitscope.ui.dialogs.dialog import Dialog, framed
from fitscope.ui.jobs import Job, Lane, once
from fitscope.ui.widgets.basics import button, clear, column, describe, holding, label, link, row, scrolling
from fitscope.ui.widgets.form import Form
from fitscope.ui.widgets.picker import Choices
from fitscope.ui.widgets.sheet_view import SheetView

PREVIEW_ROWS = 200
CHOICES: dict[str, tuple[str, str, Choices]] = {
    "encoding": ("Encoding", "How the file's bytes stand for letters.", named(
        ["utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp850",
         "mac-roman", "shift-jis", "gb18030", "big5", "euc-kr"])),
    "separator": ("Separator", "What stands between the cells of a row.",
                  ((",", "comma"), (";", "semicolon"), ("\t", "tab"), ("|", "bar"), (" ", "spaces"))),
    "decimal": ("Decimal mark", "Whether one and a half is 1.5 or 1,5.", ((".", "point: 1.5"), (",", "comma: 1,5"))),
    "date_order": ("Dates", "Whether 01/02 is in February or in January.",
                   (("day-first", "day first"), ("month-first", "month first"))),
}  # fmt: skip


class ReadingDialog(Dialog):
    merge_requested = Signal(object)  # a Note

    def __init__(self, source: Source, parent: QWidget, read: Callable[[ReadOptions], None]) -> None:
        super().__init__("How this file was read", parent)
        self._source, self.options = source, source.asked
        self._found, self._sheets = source.options, source.sheets
        self.lane = Lane("preview", self)
        self._form = form = Form(lambda: self.options, self._change)
        self.preview, self._trouble, self._notes = SheetView("Preview"), label(wrap=True), column(spacing=4)
        tip = "The sheet that holds the table."
        sheet = form.choice("sheet", "Sheet", tip, lambda: self._offered("sheet", named(self._sheets)))
        form.add("Sheet", sheet, lambda _: len(self._sheets) > 1)
        for field, (name, tip, choices) in CHOICES.items():
            control = form.choice(field, name, tip, partial(self._offered, field, choices))
            form.add(name, control, partial(self._applies, field))
        tip = "The line of the file that names the columns; 0 if none does."
        header = form.spin("header_row", "Header row", tip, 0, 100_000, "automatic")
        form.add("Header row", header, partial(self._applies, "header_row"))
        self._codes = QLineEdit(self.options.codes_text, placeholderText="automatic")
        tip = "Numbers that stand for a missing value: 999, -99 for all columns, age = 999 for one, or none."
        describe(self._codes, "Missing codes", f"{tip} Put semicolons between columns.")
        self._codes.textEdited.connect(self._type_codes)
        form.add("Missing codes", self._codes)
        form.setMinimumWidth(280)
        form.setEnabled(source.can_be_read)
        self._apply = button("Read it this way", "Read the whole file with these settings.", self.accept, "primary")
        top = row(column(form, None), scrolling(holding(column(self._notes, None))), spacing=16)
        top.setStretch(1, 1)
        buttons = row(None, button("Close", "Keep the table as it is.", self.reject), self._apply)
        layout = self.fill(top, self._trouble, framed(self.preview), buttons, spacing=6)
        layout.setStretch(0, 2)
        layout.setStretch(2, 3)
        self.resize(900, 580)
        self.accepted.connect(lambda: read(self.options))
        self.finished.connect(self.lane.close)
        self._list(source.notes)
        self._change()

    def _applies(self, field: str, _: object) -> bool:
        """Whether the option means anything for this kind of file. All do until the file has been read."""
        found = self._found
        is_read = found.header_row is not None or bool(self._source.formats)
        needs = {"encoding": found.encoding, "separator": found.separator, "header_row": found.header_row}
        return not is_read or needs.get(field, True) is not None

    def _offered(self, field: str, choices: Choices) -> Choices:
        found, asked = getattr(self._found, field), getattr(self.options, field)
        automatic = f"automatic ({dict(choices).get(found, found)})" if found and asked is None else "automatic"
        unlisted = [] if asked is None or asked in dict(choices) else [(asked, str(asked))]
        return (None, automatic), *choices, *unlisted

    def _type_codes(self, text: str) -> None:
        try:
            self._change(missing_codes=text.strip() or None)
        except InputError as error:
            self.lane.cancel()
            self._refuse(error)

    def _change(self, **changes: Any) -> None:
        self.options = replace(self.options, **changes)
        if not isinstance(changes.get("missing_codes"), str):
            self._codes.setText(self.options.codes_text)
        self._form.refresh()
        self._apply.setEnabled(self.options != self._source.asked)
        if self._source.can_be_read:
            read = once(self._source.read, self.options, PREVIEW_ROWS)
            self.lane.submit(Job("Preview", read, self._show, failed=self._refuse))

    def _show(self, reading: Reading) -> None:
        self._found, self._sheets = reading.options, reading.sheets
        self._trouble.hide()
        self.preview.setEnabled(True)
        self.preview.show_frame(reading.frame)
        self._form.refresh()
        is_as_read = self.options == self._source.asked and self._source.formats
        self._list(self._source.notes if is_as_read else reading.notes)

    def _refuse(self, error: Exception) -> None:
        self._trouble.setText(str(error))
        self._trouble.show()
        self.preview.setEnabled(False)
        self._apply.setEnabled(False)
        if not isinstance(error, InputError):
            raise error

    def _list(self, notes: tuple[Note, ...]) -> None:
        clear(self._notes)
        if not notes:
            self._notes.addWidget(label("Nothing was skipped, merged or assumed.", "muted"))
        for note in notes:
            ways = [link(c.label, 24, partial(self._change, **{c.option: c.value})) for c in note.choices[:4]]
            if note.merge and note in self._source.notes:
                ways.append(button("Merge them", "Treat these labels as one.", partial(self._merge, note), "link"))
            layout = column(label(note.text, wrap=True), row(*ways, None), spacing=1, margins=(8, 5, 8, 5))
            self._notes.addWidget(holding(layout, "notice" if note.doubt else "card"))

    def _merge(self, note: Note) -> None:
        self.merge_requested.emit(note)
        self.reject()
