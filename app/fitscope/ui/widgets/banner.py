"""A message across the window, with buttons for what the user can do about it."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from fitscope.ui.widgets.basics import button, clear, label, row
from fitscope.wording import shortened

Way = tuple[str, Callable[[], object]]


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._text, self._ways = label(wrap=True), row()
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = button("Dismiss", "Hide this message.", self.hide, "link")
        layout = row(self._text, self._ways, dismiss, margins=(12, 6, 8, 6))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self._text.text()

    def tell(self, text: str, ways: Sequence[Way] = ()) -> None:
        self._text.setText(shortened(text, 700))
        self.setAccessibleName(text)
        clear(self._ways)
        for name, action in ways:
            self._ways.addWidget(button(shortened(name, 36), name, partial(self._take, action)))
        self.show()

    def _take(self, action: Callable[[], object]) -> None:
        self.hide()
        action()
