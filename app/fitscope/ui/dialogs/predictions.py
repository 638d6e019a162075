"""The predictions for new rows."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from fitscope.data.reading import ReadOptions
from fitscope.export.predictions import Predicted
from fitscope.ui.widgets.banner import Banner
from fitscope.ui.widgets.basics import button, column, holding, label, row
from fitscope.ui.widgets.listing import local_cells
from fitscope.ui.widgets.sheet_view import SheetView

MOST_COPIED = 100_000  # cells


class PredictionsDialog(QDialog):
    save_requested = Signal()
    reread_requested = Signal(object)  # ReadOptions

    def __init__(self, predicted: Predicted, options: ReadOptions, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Predictions")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        frame, given = predicted.frame, len(predicted.reading.frame.columns)
        self.table, self.summary, question = SheetView("Predictions"), label(predicted.summary, wrap=True), Banner()
        self.table.show_frame(
            frame.iloc[:, [*range(given, frame.shape[1]), *range(given)]], added=frame.shape[1] - given
        )
        self.table.setColumnWidth(frame.shape[1] - given - 1, 340)  # the note
        for note in predicted.reading.notes:
            if note.doubt and set(note.columns) & set(predicted.columns_used):
                ways = [(c.label, partial(self._reread, c.applied_to(options))) for c in note.choices]
                question.tell(note.text, ways)
        copy = button(
            "Copy",
            "Copy every row, to paste into a spreadsheet.",
            lambda: QApplication.clipboard().setText(local_cells(frame)),
        )
        copy.setEnabled(frame.size <= MOST_COPIED)
        save = button(
            "Save…", "Save the rows with their predictions, as CSV or a workbook.", self.save_requested.emit, "primary"
        )
        buttons = row(None, button("Close", "Close this window.", self.reject), copy, save)
        table = holding(column(self.table, margins=(4, 4, 4, 4)), "card")
        self.setLayout(column(question, self.summary, table, buttons, spacing=10, margins=(14, 14, 14, 14)))
        self.resize(960, 560)

    def _reread(self, options: ReadOptions) -> None:
        self.reread_requested.emit(options)
        self.reject()
