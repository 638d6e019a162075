"""A drop-down list of values."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, QStringListModel, Qt, Signal
from PySide6.QtGui import QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QListView, QStyle, QStyleOptionComboBox, QStylePainter

from fitscope.abridging import Boilerplate, abridged, boilerplate_of
from fitscope.ui.widgets.basics import describe, tooltip

Choices = Sequence[tuple[Any, str]]


class WheelNeedsFocus:
    """Scrolling a panel must not change a control that happens to pass under the pointer."""

    def wheelEvent(self: Any, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)  # type: ignore[misc]
        else:
            event.ignore()


class Picker(WheelNeedsFocus, QComboBox):
    """As wide as about `letters` letters, whatever its items. A long one is elided, and whole on hover."""

    chosen = Signal(object)

    def __init__(self, name: str, tip: str, letters: int = 6) -> None:
        super().__init__(minimumContentsLength=letters, maxVisibleItems=20)
        self._choices: Choices = ()
        self._boilerplate: Boilerplate = ()
        self._tip, self._texts = tip, QStringListModel(self)
        self.setModel(self._texts)
        self.setView(QListView(uniformItemSizes=True))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.view().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        describe(self, name, tip)
        self.currentIndexChanged.connect(lambda _: self.chosen.emit(self.value))

    @property
    def value(self) -> Any:
        return self._choices[self.currentIndex()][0] if self.currentIndex() >= 0 else None

    def offer(self, choices: Choices, current: Any) -> None:
        choices = tuple(choices)
        if (choices, current) == (self._choices, self.value):
            return
        with QSignalBlocker(self):
            if choices != self._choices:
                self._choices = choices
                texts = [text.replace("\n", " ") for _, text in choices]
                self._boilerplate, longest = boilerplate_of(texts), max(texts, key=len, default="")
                self._texts.setStringList(texts)
                self.view().setMinimumWidth(min(max(self.fontMetrics().horizontalAdvance(longest) + 30, 190), 700))
            self.setCurrentIndex(next((index for index, (value, _) in enumerate(choices) if value == current), -1))
        self.setToolTip(tooltip(f"{self.currentText()}\n{self._tip}".strip()))

    def paintEvent(self, _: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        room, width = self.width() - 26, self.fontMetrics().horizontalAdvance
        option.currentText = abridged(option.currentText[:1000], lambda text: width(text) <= room, self._boilerplate)
        with (painter := QStylePainter(self)):
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
