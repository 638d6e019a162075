"""A few sentences that pop up beside a button, until the next click or key."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget, QWidgetAction

from fitscope.ui.widgets.basics import column, holding, label

LETTERS = 48  # to a line


def show_note(beside: QWidget, title: str, text: str) -> None:
    """As a menu, which keeps itself on the screen and knows when to close."""
    menu, words = QMenu(beside), label(text, wrap=True)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.setAccessibleName(title)
    menu.setAccessibleDescription(text)
    width = beside.fontMetrics().horizontalAdvance("0" * LETTERS)
    words.setFixedSize(width, words.heightForWidth(width))
    action = QWidgetAction(menu)
    action.setDefaultWidget(holding(column(label(title, "title"), words, margins=(12, 10, 12, 12))))
    menu.addAction(action)
    menu.popup(beside.mapToGlobal(QPoint(beside.width() - width, beside.height())))
