"""A plot as a figure: on white, with a title and axis labels of the user's own."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QApplication, QDoubleSpinBox, QFormLayout, QLabel, QLineEdit, QWidget

from fitscope.errors import InputError
from fitscope.export.figures import Labels, figure_image, save_figure
from fitscope.plots.chart import Chart
from fitscope.project.source import Source
from fitscope.ui.dialogs.dialog import Dialog
from fitscope.ui.dialogs.files import ask_where
from fitscope.ui.widgets.banner import Banner
from fitscope.ui.widgets.basics import button, describe, label, row

KINDS = {".png": "PNG at 300 dpi", ".svg": "SVG", ".pdf": "PDF"}
SIZE, PER_CM = (639, 420), 96 / 2.54  # in pixels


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
        self._sides = [QDoubleSpinBox(minimum=6, maximum=50, decimals=1, suffix=" cm") for _ in SIZE]
        for side, name, pixels in zip(self._sides, ("Width", "Height"), SIZE, strict=True):
            describe(side, name, "On paper. Text keeps its size.")
            side.setValue(pixels / PER_CM)
            side.valueChanged.connect(lambda _: self._timer.start())
        form.addRow("Size", row(self._sides[0], label("×"), self._sides[1], None))
        self._preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(
            None,
            button("Close", "Close without saving.", self.reject),
            button("Copy", "Copy the figure as an image.", self._copy),
            button("Save…", "Save as PNG, SVG or PDF.", self._save, "primary"),
        )
        self.fill(self._trouble, self._preview, form, buttons)
        self._draw()

    @property
    def pixels(self) -> tuple[int, int]:
        width, height = (round(side.value() * PER_CM) for side in self._sides)
        return width, height

    def _relabel(self, field: str, text: str) -> None:
        self.labels = replace(self.labels, **{field: text})
        self._timer.start()

    def _draw(self) -> None:
        ratio, fit = self.devicePixelRatioF(), min(SIZE[0] / self.pixels[0], SIZE[1] / self.pixels[1], 1)
        picture = QPixmap.fromImage(figure_image(self._chart, self.labels, self.pixels, round(96 * ratio * fit)))
        picture.setDevicePixelRatio(ratio)
        self._preview.setPixmap(picture)

    def _copy(self) -> None:
        QApplication.clipboard().setImage(figure_image(self._chart, self.labels, self.pixels))
        self.accept()

    def _save(self) -> None:
        if path := ask_where(self, "Save the figure", self._source, KINDS, self._key):
            try:
                save_figure(self._chart, self.labels, path, self.pixels)
            except InputError as error:
                self._trouble.tell(str(error))
                return
            self.saved.emit(path)
            self.accept()
