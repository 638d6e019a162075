"""Small makers of widgets. Qt reads text as HTML and `&` as a shortcut, so all of a user's words pass through here."""

import html
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QLayout, QPushButton, QScrollArea, QSizePolicy, QWidget

from fitscope.wording import shortened

Item = QWidget | QLayout | None  # None stretches
Margins = tuple[int, int, int, int]


def tooltip(text: str) -> str:
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def literal(text: str) -> str:
    """For a button or a menu."""
    return " ".join(text.split()).replace("&", "&&")


def describe(widget: QWidget, name: str, tip: str) -> None:
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(tip)
    widget.setToolTip(tooltip(tip))


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setObjectName(style)
    if wrap:
        made.setMinimumWidth(40)  # or one long word would widen the whole panel
    return made


def button(text: str, tip: str, action: Callable[[], object], style: str = "") -> QPushButton:
    made = QPushButton(literal(text), autoDefault=False)
    made.setObjectName(style)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    describe(made, text, tip)
    made.clicked.connect(lambda: action())
    return made


def link(text: str, letters: int, action: Callable[[], object]) -> QPushButton:
    """Cut to `letters`, and whole on hover."""
    return button(shortened(text, letters), text, action, "link")


def _box(way: QBoxLayout.Direction, *items: Item, spacing: int = 6, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    layout = QBoxLayout(way)
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


row, column = partial(_box, QBoxLayout.Direction.LeftToRight), partial(_box, QBoxLayout.Direction.TopToBottom)


def holding(layout: QLayout, style: str = "") -> QFrame:
    frame = QFrame()
    frame.setObjectName(style)
    frame.setLayout(layout)
    return frame


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setObjectName("plain")
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def clear(layout: QLayout) -> None:
    """Empty a layout that holds only widgets."""
    while (item := layout.takeAt(0)) and (widget := item.widget()):
        widget.hide()
        widget.deleteLater()


class ElidedLabel(QWidget):
    """One line of text, elided to fit, with all of it on hover. Changing it never moves its neighbours."""

    def __init__(self, text: str = "", style: str = "", tip: str = "") -> None:
        super().__init__()
        self._text, self._tip, self._first = "", tip, text
        self.setObjectName(style)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setText(text)

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.setAccessibleName(text)
            self.setToolTip(tooltip("\n".join(filter(None, [text, self._tip]))))
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance(self._first) + 6, self.fontMetrics().height() + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(140, 1000))

    def paintEvent(self, _: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(" ".join(self._text.split()), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, shown)
