"""Labelled controls that hold no setting: each shows a field of some object, and asks for changes to it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QLocale, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLayout, QLineEdit, QSlider, QSpinBox, QWidget

from fitscope.ui.widgets.basics import describe, label, row
from fitscope.ui.widgets.picker import Choices, Picker
from fitscope.wording import number


class Spin(QSpinBox):
    def __init__(self, name: str, tip: str, low: int, high: int) -> None:
        super().__init__()
        self.setKeyboardTracking(False)
        self.setAccelerated(True)
        self.setRange(low, high)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCorrectionMode(QSpinBox.CorrectionMode.CorrectToNearestValue)
        self.setMinimumWidth(56)
        describe(self, name, tip)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling a panel must not change what happens to pass under the pointer."""
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class NumberField(QLineEdit):
    """Takes 0.05, 5e-2 or, as the user's locale writes it, 0,05."""

    entered = Signal(float)

    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        self._shown = ""
        describe(self, name, tip)
        self.setMinimumWidth(50)
        self.editingFinished.connect(self._finish)

    def show_number(self, value: float | None) -> None:
        self._shown = "" if value is None else number(value).replace(",", "")
        if not self.isModified():
            self.setText(self._shown)
            self.setCursorPosition(0)

    def _finish(self) -> None:
        typed, modified = self.text().strip(), self.isModified()
        self.setText(self._shown)
        readings = [QLocale.c().toDouble(typed.replace(",", "."))]
        if "," in typed and not typed.startswith("0"):  # 1,000 is whatever it is in the user's locale
            readings.insert(0, QLocale().toDouble(typed))
        if modified and (values := [value for value, is_number in readings if is_number]):
            self.entered.emit(values[0])


class Form(QWidget):
    """`read` gives the object whose fields are shown, and `write` takes changes as keywords."""

    drag_started = Signal()
    drag_ended = Signal()

    def __init__(self, read: Callable[[], Any], write: Callable[..., object]) -> None:
        super().__init__()
        self._read, self._write = read, write
        self._updates: list[Callable[[Any], object]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(0)
        self._grid.setColumnStretch(1, 1)

    def refresh(self) -> None:
        shown = self._read()
        for update in self._updates:
            update(shown)

    def add(self, name: str, control: QWidget | QLayout, when: Callable[[Any], object] | None = None) -> None:
        """Add a row. With `when`, it shows only while `when(object)` is true."""
        at, holder = self._grid.rowCount(), QWidget()
        holder.setLayout(row(control, margins=(0, 3, 0, 3)))
        parts = [holder]
        if name:
            parts.append(label(name))
            parts[1].setToolTip(control.toolTip() if isinstance(control, QWidget) else "")
            self._grid.addWidget(parts[1], at, 0)
        self._grid.addWidget(holder, at, 1 if name else 0, 1, 1 if name else 2)
        if when:
            self._updates += [partial(_show_when, part, when) for part in parts]

    def spin(self, field: str, name: str, tip: str, low: int, high: int, unset: str = "", scale: int = 1) -> Spin:
        """With `unset`, the step below `low` shows that text and means None. It shows the field times `scale`."""
        spin = Spin(name, tip, low - 1 if unset else low, high)
        spin.setSpecialValueText(unset)
        spin.valueChanged.connect(lambda n: self._write(**{field: None if n < low else n if scale == 1 else n / scale}))
        self._show(
            spin,
            field,
            lambda value: spin.setValue(min(round(value * scale), high) if isinstance(value, int | float) else low - 1),
        )
        return spin

    def slider(self, field: str, name: str, tip: str, stops: Sequence[float]) -> QSlider:
        slider = self.plain_slider(name, tip, len(stops) - 1)
        slider.valueChanged.connect(lambda position: self._write(**{field: stops[position]}))
        self._show(
            slider, field, lambda value: slider.setValue(min(range(len(stops)), key=lambda i: abs(stops[i] - value)))
        )
        return slider

    def plain_slider(self, name: str, tip: str, steps: int) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setMaximum(steps)
        slider.setPageStep(max(steps // 10, 1))
        slider.setSingleStep(max(steps // 100, 1))
        describe(slider, name, tip)
        slider.sliderPressed.connect(self.drag_started)
        slider.sliderReleased.connect(self.drag_ended)
        return slider

    def readout(self, field: str) -> QWidget:
        text = label(style="muted")
        text.setFixedWidth(text.fontMetrics().horizontalAdvance("00000"))
        self._updates.append(lambda shown: text.setText(number(getattr(shown, field))))
        return text

    def choice(self, field: str, name: str, tip: str, choices: Choices | Callable[[], Choices]) -> Picker:
        box = Picker(name, tip)
        box.chosen.connect(lambda value: self._write(**{field: value}))
        self._show(box, field, lambda value: box.offer(choices() if callable(choices) else choices, value))
        return box

    def check(self, field: str, name: str, tip: str, values: tuple[Any, Any] = (False, True)) -> QCheckBox:
        box = QCheckBox(name)
        describe(box, name, tip)
        box.toggled.connect(lambda on: self._write(**{field: values[on]}))
        self._show(box, field, lambda value: box.setChecked(value == values[1]))
        return box

    def number(self, field: str, name: str, tip: str) -> NumberField:
        edit = NumberField(name, tip)
        edit.entered.connect(lambda value: self._write(**{field: value}))
        self._show(edit, field, edit.show_number)
        return edit

    def _show(self, control: QWidget, field: str, show: Callable[[Any], object]) -> None:
        def update(shown: Any) -> None:
            with QSignalBlocker(control):
                show(getattr(shown, field))

        control.setObjectName(field)
        self._updates.append(update)


def _show_when(part: QWidget, when: Callable[[Any], object], shown: Any) -> None:
    part.setVisible(bool(when(shown)))
