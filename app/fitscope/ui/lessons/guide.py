"""Takes a window through the lessons' steps, until the user leaves or opens something else in it."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDockWidget, QWidget

from fitscope.project.lessons import lessons
from fitscope.ui.files.documents import Documents
from fitscope.ui.files.saving import Saving
from fitscope.ui.lessons.panel import Panel
from fitscope.ui.shell.frame import Frame


class Guide(QObject):
    def __init__(self, window: Frame, documents: Documents, saving: Saving) -> None:
        super().__init__(window)
        self.window, self._documents, self._saving = window, documents, saving
        course = lessons()
        self._places = [(lesson, index) for lesson in course for index in range(len(lesson.steps))]
        self._place, self._is_setting_up = 0, False
        self.panel = Panel(course)
        self._dock = QDockWidget("Lesson", features=QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self._dock.setTitleBarWidget(QWidget())
        self._dock.toggleViewAction().setVisible(False)
        self._dock.setWidget(self.panel)
        window.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, self._dock)
        self.panel.chooser.chosen.connect(self.start)
        self.panel.moved.connect(lambda by: self._go(self._place + by))
        self.panel.left.connect(window.close)
        saving.is_disposable = True
        documents.begun.connect(self._give_way)

    @property
    def is_guiding(self) -> bool:
        return self._saving.is_disposable

    def start(self, key: str | None) -> None:
        self._go(next((place for place, (lesson, _) in enumerate(self._places) if lesson.key == key), 0))

    def _go(self, place: int) -> None:
        self._place = place
        lesson, index = self._places[place]
        step = lesson.steps[index]
        self.panel.show_step(lesson, index)
        self._is_setting_up = True
        try:
            self._documents.begin(step.make_state(), step.make_view())
        finally:
            self._is_setting_up = False

    def _give_way(self) -> None:
        """What the user opens is their own work: the window becomes an ordinary one, and no step can replace it."""
        if self.is_guiding and not self._is_setting_up:
            self._saving.is_disposable = False
            self.window.removeDockWidget(self._dock)
            self._dock.deleteLater()
