"""Labelled controls that hold no setting: each shows a field of some object, and asks for changes to it."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import QLocale, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLayout, QLineEdit, QSlider, QSpinBox, QWidget

from fitscope.ui.widgets.basics import describe, label, row
from fitscope.ui.widgets.picker import Choices, Picker, WheelNeedsFocus
from fitscope.wording import number

W = TypeVar("W", bound=QWidget)


class Spin(WheelNeedsFocus, QSpinBox):
    def __init__(self, name: str, tip: str, low: int, high: int) -> None:
        super().__init__()
        self.setKeyboardTracking(False)
        self.setAccelerated(True)
        self.setRange(low, high)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCorrectionMode(QSpinBox.CorrectionMode.CorrectToNearestValue)
        self.setMinimumWidth(56)
        describe(self, name, tip)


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


def plain_slider(name: str, tip: str, steps: int) -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setMaximum(steps)
    slider.setPageStep(max(steps // 10, 1))
    slider.setSingleStep(max(steps // 100, 1))
    describe(slider, name, tip)
    return slider


class Form(QWidget):
    """`read` gives the object whose fields are shown, and `write` takes changes as keywords."""

    def __init__(self, read: Callable[[], Any], write: Callable[..., object]) -> None:
        super().__init__()
        self._read, self._write = read, write
        self._bound: list[tuple[QWidget, str, Callable[[Any], object]]] = []
        self._conditions: list[tuple[QWidget, Callable[[Any], object]]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(0)
        self._grid.setColumnStretch(1, 1)

    def refresh(self) -> None:
        shown = self._read()
        for control, field, show in self._bound:
            with QSignalBlocker(control):
                show(getattr(shown, field))
        for part, when in self._conditions:
            part.setVisible(bool(when(shown)))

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
            self._conditions += [(part, when) for part in parts]

    def spin(self, field: str, name: str, tip: str, low: int, high: int, unset: str = "", scale: int = 1) -> Spin:
        """With `unset`, the step below `low` shows that text and means None. It shows the field times `scale`."""
        spin = Spin(name, tip, low - 1 if unset else low, high)
        spin.setSpecialValueText(unset)

        def show(value: object) -> None:
            spin.setValue(min(round(value * scale), high) if isinstance(value, int | float) else low - 1)

        spin.valueChanged.connect(lambda n: self._write(**{field: None if n < low else n if scale == 1 else n / scale}))
        return self._bind(spin, field, show)

    def slider(self, field: str, name: str, tip: str, stops: Sequence[float]) -> QSlider:
        slider = plain_slider(name, tip, len(stops) - 1)
        slider.valueChanged.connect(lambda position: self._write(**{field: stops[position]}))
        positions = range(len(stops))
        return self._bind(slider, field, lambda to: slider.setValue(min(positions, key=lambda i: abs(stops[i] - to))))

    def readout(self, field: str) -> QWidget:
        text = label(style="muted")
        text.setFixedWidth(text.fontMetrics().horizontalAdvance("00000"))
        self._bound.append((text, field, lambda value: text.setText(number(value))))
        return text

    def choice(self, field: str, name: str, tip: str, choices: Choices | Callable[[], Choices]) -> Picker:
        box = Picker(name, tip)
        box.chosen.connect(lambda value: self._write(**{field: value}))
        return self._bind(box, field, lambda value: box.offer(choices() if callable(choices) else choices, value))

    def check(self, field: str, name: str, tip: str, values: tuple[Any, Any] = (False, True)) -> QCheckBox:
        box = QCheckBox(name)
        describe(box, name, tip)
        box.toggled.connect(lambda on: self._write(**{field: values[on]}))
        return self._bind(box, field, lambda value: box.setChecked(value == values[1]))

    def number(self, field: str, name: str, tip: str) -> NumberField:
        edit = NumberField(name, tip)
        edit.entered.connect(lambda value: self._write(**{field: value}))
        return self._bind(edit, field, edit.show_number)

    def _bind(self, control: W, field: str, show: Callable[[Any], object]) -> W:
        control.setObjectName(field)
        self._bound.append((control, field, show))
        return control
