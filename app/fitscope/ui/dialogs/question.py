"""A question that must be answered before anything else."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

Answer = QMessageBox.StandardButton


def ask(parent: QWidget, title: str, text: str, answers: Mapping[Answer | str, Callable[[], object]]) -> None:
    """The first of the `answers` is the safest. Cancel is offered too, and does nothing."""
    box = QMessageBox(QMessageBox.Icon.Question, title, text, Answer.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    role = QMessageBox.ButtonRole.AcceptRole
    buttons = [box.addButton(name, role) if isinstance(name, str) else box.addButton(name) for name in answers]
    box.setDefaultButton(buttons[0])
    actions = dict(zip(buttons, answers.values(), strict=True))
    box.finished.connect(lambda: actions.get(box.clickedButton(), lambda: None)())  # type: ignore[call-overload]
    box.open()
