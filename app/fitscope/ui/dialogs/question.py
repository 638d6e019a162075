"""A question that must be answered before anything else."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

Answer = QMessageBox.StandardButton


def ask(parent: QWidget, title: str, text: str, *answers: tuple[Answer | str, Callable[[], object]]) -> None:
    """The first of the `answers` is the safest. Cancel is offered too, and does nothing."""
    box = QMessageBox(QMessageBox.Icon.Question, title, text, Answer.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    role = QMessageBox.ButtonRole.AcceptRole
    buttons = [box.addButton(name, role) if isinstance(name, str) else box.addButton(name) for name, _ in answers]
    box.setDefaultButton(buttons[0])
    actions = {button: action for button, (_, action) in zip(buttons, answers, strict=True)}
    box.finished.connect(lambda: actions.get(box.clickedButton(), lambda: None)())  # type: ignore[call-overload]
    box.open()
