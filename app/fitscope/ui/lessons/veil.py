"""A cover over the plots and results, while they would give a guess away."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QLabel, QWidget

from fitscope.ui.widgets.basics import describe


class Veil(QLabel):
    def __init__(self, covered: QWidget, text: str = "") -> None:
        super().__init__(text, covered, alignment=Qt.AlignmentFlag.AlignCenter)
        self._covered = covered
        self.setObjectName("veil")
        describe(self, "Veil", "Click to see without guessing.")
        covered.installEventFilter(self)
        self.hide()

    def setVisible(self, is_visible: bool) -> None:
        super().setVisible(is_visible)
        self.setGeometry(self._covered.rect())
        self.raise_()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self._covered.rect())
        return False

    def mousePressEvent(self, _: object) -> None:
        self.hide()
