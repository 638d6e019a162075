"""Takes a window through the lessons' steps, until the user leaves or opens something else in it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDockWidget, QWidget

from fitscope.project.lessons import Goal, Step, lessons
from fitscope.project.view import View
from fitscope.ui.files.documents import Documents
from fitscope.ui.files.saving import Saving
from fitscope.ui.flow.session import Session
from fitscope.ui.lessons.panel import Panel
from fitscope.ui.lessons.pointer import Pointer
from fitscope.ui.lessons.veil import Veil
from fitscope.ui.shell.frame import Frame
from fitscope.ui.workspace.layout import Workspace


class Guide(QObject):
    def __init__(
        self, window: Frame, session: Session, documents: Documents, saving: Saving, workspace: Workspace
    ) -> None:
        super().__init__(window)
        self.window, self._documents, self._saving = window, documents, saving
        self._session, self.pointer, course = session, Pointer(window), lessons()
        self._places = [(lesson, index) for lesson in course for index in range(len(lesson.steps))]
        self._place, self._is_setting_up = 0, False
        self._goals: list[Goal] = []  # still to be reached
        self._start = session.state, session.view  # as they were when the first of those was set
        self._guess: str | None = None
        self._were_right: dict[int, bool] = {}  # the first guess at each place
        self.panel = Panel(course)
        self._veils = Veil(workspace.tabs, "Make your guess, and then see."), Veil(workspace.results)
        self._dock = QDockWidget("Lesson", features=QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self._dock.setTitleBarWidget(QWidget())
        self._dock.toggleViewAction().setVisible(False)
        self._dock.setWidget(self.panel)
        window.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, self._dock)
        self.panel.chooser.chosen.connect(self.start)
        self.panel.moved.connect(lambda by: self._go(self._place + by))
        self.panel.left.connect(window.close)
        self.panel.guessed.connect(self._take_guess)
        self.panel.helped.connect(self._do_it)
        self.panel.opening.connect(lambda: window.run("open"))
        for signal in (session.changed, session.viewed):
            signal.connect(self._watch)
        saving.is_disposable = True
        documents.begun.connect(self._give_way)

    @property
    def is_guiding(self) -> bool:
        return self._saving.is_disposable

    @property
    def _step(self) -> Step:
        lesson, index = self._places[self._place]
        return lesson.steps[index]

    def start(self, key: str | None) -> None:
        self._go(next((place for place, (lesson, _) in enumerate(self._places) if lesson.key == key), 0))

    def _go(self, place: int) -> None:
        self._place, self._goals, self._guess = place, [], None
        self._point_at((), place < len(self._places) and self._step.is_veiled)
        if place == len(self._places):
            self.panel.show_end(sum(self._were_right.values()), len(self._were_right))
            return
        lesson, index = self._places[place]
        step, self._is_setting_up = lesson.steps[index], True
        self.panel.show_step(lesson, index)
        try:
            self._documents.begin(step.make_state(), view := step.make_view())
            self._select_row(view)
        finally:
            self._is_setting_up = False
        self._goals, self._start = list(step.goals), (self._session.state, self._session.view)

    def _select_row(self, view: View) -> None:
        self._session.select(None if view.row is None else np.array([view.row]))

    def _take_guess(self, guess: str) -> None:
        self._guess = guess
        self._were_right.setdefault(self._place, guess == self._step.answer)
        self._show_progress()

    def _watch(self) -> None:
        """Someone who acts without guessing is noticed all the same."""
        now = self._session.state, self._session.view
        if self._goals and self.is_guiding and self._goals[0].is_reached(self._start, now):
            self._goals, self._start = self._goals[1:], now
            self._show_progress()

    def _do_it(self) -> None:
        for goal in self._goals[:1]:
            self._session.change("Show me", goal.done_in)
            view = goal.seen_in(self._session.view)
            self._session.look(**{name: getattr(view, name) for name in goal.view})
            if "row" in goal.view:
                self._select_row(view)
            if self._goals and self._goals[0] is goal:  # the learner has made it something that cannot be done
                self._goals = self._goals[1:]
                self._show_progress()

    def _show_progress(self) -> None:
        self.panel.show_progress(self._guess, is_done=not self._goals)
        self._point_at(self._goals[0].controls if self._goals else ())

    def _point_at(self, controls: Sequence[str], is_veiled: bool = False) -> None:
        self.pointer.point_at(controls)
        for veil in self._veils:
            veil.setVisible(is_veiled)

    def _give_way(self) -> None:
        """What the user opens is their own work: the window becomes an ordinary one, and no step can replace it."""
        if self.is_guiding and not self._is_setting_up:
            self._saving.is_disposable = False
            self._point_at(())
            self.window.removeDockWidget(self._dock)
            self._dock.deleteLater()
