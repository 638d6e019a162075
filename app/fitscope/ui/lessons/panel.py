"""The strip above the workspace: the choice of lesson, and a step's idea, what to try and what to notice."""

import html
import re
from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QPushButton, QWidget

from fitscope.project.lessons import Lesson
from fitscope.ui.lessons.formula import Formula
from fitscope.ui.look import look
from fitscope.ui.widgets.basics import ElidedLabel, button, column, holding, label, row, scrolling
from fitscope.ui.widgets.picker import Picker

LARGER = 1.22  # than the window's own text, to be read from the back of a room
LINES = 5  # every step is written to fit, so the plots stay still from one to the next
MOST_OF_WINDOW = 0.3
AROUND = 21  # pixels of margins and borders, above and below


class Panel(QWidget):
    moved = Signal(int)  # by this many steps; 0 starts the step again
    left = Signal()

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        super().__init__()
        self._lessons = lessons
        self.chooser = Picker("Lesson", "Choose a lesson.", 30)
        self._title, self._count, self.formula = ElidedLabel(style="title"), label(style="muted"), Formula()
        self._idea, self._do, self._notice = (label(wrap=True) for _ in range(3))
        for part in (self._idea, self._do, self._notice):
            part.setTextFormat(Qt.TextFormat.RichText)
        self._back = self._mover("Back", "Go to the step before", -1, "Alt+Left")
        self._next = self._mover("Next", "Go to the next step", 1, "Alt+Right", "primary")
        reset = self._mover("Reset step", "Undo all that you did in this step", 0, "Alt+Home", "link")
        leave = button("Leave lessons", "Close this window. Your own work is as you left it.", self.left.emit, "link")
        self._header = row(self.chooser, self._title, leave, reset, self._count, self._back, self._next, spacing=10)
        columns = row(spacing=22)
        for share, *parts in ((6, self._idea, self.formula), (5, self._do), (7, self._notice)):
            columns.addLayout(column(*parts, None, spacing=3), share)
        self._words = holding(columns)
        self.body = scrolling(self._words)
        card = holding(column(self._header, self.body, spacing=4, margins=(10, 6, 10, 4)), "card")
        self.setLayout(column(card, margins=(6, 4, 6, 1)))
        look().changed.connect(self._restyle)
        self._step = lessons[0].steps[0]

    def show_step(self, lesson: Lesson, index: int) -> None:
        self._step = step = lesson.steps[index]
        choices = [(each.key, f"{number}. {each.title}") for number, each in enumerate(self._lessons, 1)]
        self.chooser.offer(choices, lesson.key)
        self._title.setText(step.title)
        self._count.setText(f"Step {index + 1} of {len(lesson.steps)}")
        self._back.setEnabled(lesson is not self._lessons[0] or index > 0)
        self._next.setEnabled(lesson is not self._lessons[-1] or index < len(lesson.steps) - 1)
        self.formula.show_formula(step.formula)
        self._restyle()
        self.body.verticalScrollBar().setValue(0)

    def showEvent(self, _: object) -> None:
        self._next.setFocus()

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._fit_height()

    def _mover(self, text: str, tip: str, by: int, key: str, style: str = "") -> QPushButton:
        shortcut = QKeySequence(key)
        tip += f" ({shortcut.toString(QKeySequence.SequenceFormat.NativeText)})."

        def move() -> None:
            self._next.setFocus()  # first, or a half-typed number would be entered into the new step
            self.moved.emit(by)

        made = button(text, tip, move, style)
        made.setShortcut(shortcut)
        return made

    def _restyle(self) -> None:
        step, font = self._step, QApplication.font()
        font.setPointSizeF(LARGER * font.pointSizeF())
        for part in (self._idea, self._do, self._notice, self.formula):
            part.setFont(font)
        self._idea.setText(_rich(step.idea))
        self._do.setText(_rich(step.do, "Try"))
        self._notice.setText(_rich(step.notice, "Notice"))
        self._fit_height()

    def _fit_height(self) -> None:
        """Large text makes the panel taller, up to a point; past that it scrolls, so that the plots keep their room."""
        needed = self._words.heightForWidth(self.body.width())
        least = LINES * self._idea.fontMetrics().lineSpacing() + 4
        height = max(least, min(needed, round(MOST_OF_WINDOW * self.window().height())))
        self.setFixedHeight(self._header.sizeHint().height() + height + AROUND)


def _rich(text: str, lead: str = "") -> str:
    """A control's label, written between stars, is set in bold."""
    body = re.sub(r"\*(.+?)\*", r"<b>\1</b>", html.escape(text))
    return f'<b style="color: {look().theme.roles["accent"]}">{lead}</b>&nbsp; {body}' if lead else body
