"""What the dialogs share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QDialog, QWidget

from fitscope.ui.widgets.basics import Item, column, holding


class Dialog(QDialog):
    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def fill(self, *items: Item, spacing: int = 10) -> QBoxLayout:
        self.setLayout(layout := column(*items, spacing=spacing, margins=(14, 14, 14, 14)))
        return layout


def framed(view: QWidget) -> QWidget:
    return holding(column(view, margins=(4, 4, 4, 4)), "card")
