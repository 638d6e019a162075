"""The strip above the workspace: the choice of lesson, and a step's idea, question, experiment and moral."""

import html
import re
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QPushButton, QWidget

from fitscope.project.lessons import Lesson
from fitscope.ui.lessons.formula import Formula
from fitscope.ui.look import look
from fitscope.ui.widgets.basics import ElidedLabel, button, clear, column, holding, label, row, scrolling
from fitscope.ui.widgets.picker import Picker

LARGER = 1.22  # than the window's own text, to be read from the back of a room
LINES = 5  # every step is written to fit, so the plots stay still from one to the next
MOST_OF_WINDOW = 0.3
MORAL = (
    "Three habits carry over: judge a model on rows that it has not seen, hold it against a simple guess, "
    "and look at what it misses."
)
AROUND = 21  # pixels of margins and borders, above and below


class Panel(QWidget):
    moved = Signal(int)  # by this many steps; 0 starts the step again
    guessed = Signal(str)
    helped = Signal()
    opening = Signal()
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
        self._reset = self._mover("Reset step", "Undo all that you did in this step", 0, "Alt+Home", "link")
        leave = button("Leave lessons", "Close this window. Your own work is as you left it.", self.left.emit, "link")
        self._header = row(
            self.chooser, self._title, leave, self._reset, self._count, self._back, self._next, spacing=10
        )
        self._guesses, self._texts = column(spacing=4), tuple[str, ...](["", "", ""])
        self._help = button("Show me", "Have this done for you.", self.helped.emit, "link")
        self._open = button("Open a table of your own…", "In this window.", self.opening.emit, "primary")
        ends = row(self._guesses, self._open, None)
        self._header.insertWidget(2, self._help)
        columns = row(spacing=22)
        for share, *parts in ((6, self._idea, self.formula), (6, self._do), (7, self._notice, ends)):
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
        onward = "Finish" if lesson is self._lessons[-1] else "Next lesson"
        self._next.setText(onward if index == len(lesson.steps) - 1 else "Next")
        self.formula.show_formula(step.formula)
        self._show(step.idea, f"^Guess^ {step.ask}", "", guesses=step.guesses)

    def show_progress(self, guess: str | None, is_done: bool) -> None:
        step, notice = self._step, f"{self._step.ask} You guessed: {guess}." if guess else ""
        if is_done:
            verdict = "Notice" if guess is None else "Right." if guess == step.answer else "Not quite."
            notice = f"^{verdict}^ {step.notice}"
        self._show(step.idea, f"^Try^ {step.do}", notice, helps=not is_done)

    def show_end(self, right: int, guesses: int) -> None:
        self._title.setText("The end of the course")
        self._count.setText("")
        self.formula.show_formula("")
        score = f"You guessed right {right} times out of {guesses}. " if guesses > 1 else ""
        self._show(f"^That is all.^ {score}Any lesson can be taken again from the list.", MORAL, "", is_end=True)

    def _show(self, *texts: str, guesses: Sequence[str] = (), helps: bool = False, is_end: bool = False) -> None:
        self._texts = texts
        if self._words.isAncestorOf(QApplication.focusWidget() or self):
            self._next.setFocus()
        clear(self._guesses)
        for guess in guesses:
            self._guesses.addWidget(button(guess, "Make this your guess.", partial(self.guessed.emit, guess), "guess"))
        for part, is_shown in ((self._help, helps), (self._open, is_end), (self._notice, bool(texts[2]))):
            part.setVisible(is_shown)
        for part in (self._next, self._reset):
            part.setEnabled(not is_end)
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
        made.addAction(text, shortcut, made.click)  # a button forgets its own shortcut when its text changes
        return made

    def _restyle(self) -> None:
        font = QApplication.font()
        font.setPointSizeF(LARGER * font.pointSizeF())
        for part in (self._idea, self._do, self._notice, self.formula):
            part.setFont(font)
        for part, text in zip((self._idea, self._do, self._notice), self._texts, strict=True):
            part.setText(_rich(text))
        for guess in self._words.findChildren(QPushButton):
            guess.setFont(font)
        self._fit_height()

    def _fit_height(self) -> None:
        """Large text makes the panel taller, up to a point; past that it scrolls, so that the plots keep their room."""
        needed = self._words.heightForWidth(self.body.width())
        least = LINES * self._idea.fontMetrics().lineSpacing() + 4
        height = max(least, min(needed, round(MOST_OF_WINDOW * self.window().height())))
        self.setFixedHeight(self._header.sizeHint().height() + height + AROUND)


def _rich(text: str) -> str:
    """A control's label, written between stars, is set in bold; and a lead, between carets, in colour too."""
    body = re.sub(r"\*(.+?)\*", r"<b>\1</b>", html.escape(text))
    return re.sub(r"^\^(.+?)\^", rf'<b style="color: {look().theme.roles["accent"]}">\1</b>&nbsp;', body)
