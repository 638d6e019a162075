"""A heading that folds its content away."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from fitscope.ui.widgets.basics import button, column
from fitscope.wording import shortened


class Section(QWidget):
    toggled = Signal(bool)

    def __init__(self, title: str, tip: str, content: QWidget, is_open: bool = False) -> None:
        super().__init__()
        self._title, self._content, self._summary = title, content, ""
        self._heading = button(title, tip, lambda: self.set_open(not self.is_open), "section")
        self._heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(column(self._heading, content, spacing=0))
        self.set_open(is_open)

    @property
    def is_open(self) -> bool:
        return not self._content.isHidden()

    def set_open(self, is_open: bool) -> None:
        self._content.setVisible(is_open)
        self.summarise(self._summary)
        self.toggled.emit(is_open)

    def summarise(self, summary: str) -> None:
        """What the heading says is in force."""
        self._summary, title = summary, f"{self._title}: {summary}" if summary else self._title
        self._heading.setText(f"{'▸' if self._content.isHidden() else '▾'} {shortened(title, 30).replace('&', '&&')}")
