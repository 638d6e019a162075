"""The predictions for new rows."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QApplication, QWidget

from fitscope.data.reading import Choice
from fitscope.export.predictions import Predicted
from fitscope.ui.dialogs.dialog import Dialog, framed
from fitscope.ui.widgets.banner import Banner
from fitscope.ui.widgets.basics import button, label, row
from fitscope.ui.widgets.listing import local_cells
from fitscope.ui.widgets.sheet_view import SheetView

MOST_COPIED = 100_000  # cells


class PredictionsDialog(Dialog):
    def __init__(
        self, predicted: Predicted, parent: QWidget, save: Callable[[], None], reread: Callable[[Choice], None]
    ) -> None:
        super().__init__("Predictions", parent)
        frame, given = predicted.frame, len(predicted.reading.frame.columns)
        added = frame.shape[1] - given
        self.table, question = SheetView("Predictions"), Banner()
        self.table.show_frame(frame.iloc[:, [*range(given, given + added), *range(given)]], added)
        self.table.setColumnWidth(added - 1, 340)  # the note

        def choose(choice: Choice) -> None:
            reread(choice)
            self.reject()

        for note in predicted.reading.notes:
            if note.doubt and set(note.columns) & set(predicted.columns_used):
                question.tell(note.text, [(choice.label, partial(choose, choice)) for choice in note.choices])
        tip = "Copy every row, to paste into a spreadsheet."
        copy = button("Copy", tip, lambda: QApplication.clipboard().setText(local_cells(frame)))
        copy.setEnabled(frame.size <= MOST_COPIED)
        saving = button("Save…", "Save the rows with their predictions, as CSV or a workbook.", save, "primary")
        buttons = row(None, button("Close", "Close this window.", self.reject), copy, saving)
        self.fill(question, label(predicted.summary, wrap=True), framed(self.table), buttons)
        self.resize(960, 560)
