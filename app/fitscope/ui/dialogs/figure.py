"""A plot as a figure: on white, with a title and axis labels of the user's own."""

from dataclasses import replace

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QApplication, QFormLayout, QLabel, QLineEdit, QWidget

from fitscope.errors import InputError
from fitscope.export.figures import Labels, figure_image, save_figure
from fitscope.plots.chart import Chart
from fitscope.project.source import Source
from fitscope.ui.dialogs.dialog import Dialog
from fitscope.ui.dialogs.files import ask_where
from fitscope.ui.widgets.banner import Banner
from fitscope.ui.widgets.basics import button, describe, row

KINDS = {".png": "PNG at 300 dpi", ".svg": "SVG", ".pdf": "PDF"}
SIZE = (640, 420)


class FigureDialog(Dialog):
    saved = Signal(str)

    def __init__(self, chart: Chart, labels: Labels, source: Source, key: str, parent: QWidget) -> None:
        super().__init__("Save the figure", parent)
        self._chart, self._source, self._key, self.labels = chart, source, key, labels
        self._preview, self._trouble, form = QLabel(), Banner(), QFormLayout()
        self._preview.setFixedSize(*SIZE)
        self._timer = QTimer(self, singleShot=True, interval=120)
        self._timer.timeout.connect(self._draw)
        for field, name in (("title", "Title"), ("x", "Horizontal axis"), ("y", "Vertical axis")):
            edit = QLineEdit(getattr(labels, field) or "")
            describe(edit, name, "As it will stand on the figure.")
            edit.textEdited.connect(lambda text, field=field: self._relabel(field, text))
            form.addRow(name, edit)
        buttons = row(
            None,
            button("Close", "Close without saving.", self.reject),
            button("Copy", "Copy the figure as an image.", self._copy),
            button("Save…", "Save as PNG, SVG or PDF.", self._save, "primary"),
        )
        self.fill(self._trouble, self._preview, form, buttons)
        self._draw()

    def _relabel(self, field: str, text: str) -> None:
        self.labels = replace(self.labels, **{field: text})
        self._timer.start()

    def _draw(self) -> None:
        ratio = self.devicePixelRatioF()
        picture = QPixmap.fromImage(figure_image(self._chart, self.labels, SIZE, round(96 * ratio)))
        picture.setDevicePixelRatio(ratio)
        self._preview.setPixmap(picture)

    def _copy(self) -> None:
        QApplication.clipboard().setImage(figure_image(self._chart, self.labels, SIZE))
        self.accept()

    def _save(self) -> None:
        if path := ask_where(self, "Save the figure", self._source, KINDS, self._key):
            try:
                save_figure(self._chart, self.labels, path, SIZE)
            except InputError as error:
                self._trouble.tell(str(error))
                return
            self.saved.emit(path)
            self.accept()
