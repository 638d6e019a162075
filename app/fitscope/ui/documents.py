"""Opening and saving, and never losing the user's work on the way."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from fitscope.data.reading import SUFFIXES, Note, ReadOptions
from fitscope.data.sandbox import Recipe
from fitscope.errors import InputError
from fitscope.project.file import SUFFIX, Project, open_project
from fitscope.project.state import Source, State
from fitscope.project.view import View
from fitscope.ui import preferences
from fitscope.ui.dialogs.files import ask_where
from fitscope.ui.dialogs.reading import ReadingDialog
from fitscope.ui.jobs import Job, once
from fitscope.ui.recovery import Abandoned, Recovery
from fitscope.ui.session import Session
from fitscope.ui.tabs.sheet_view import SheetView
from fitscope.ui.widgets.banner import Way
from fitscope_resources import samples

if TYPE_CHECKING:
    from fitscope.ui.window import MainWindow

Answer = QMessageBox.StandardButton
TABLES = " ".join(f"*{suffix}" for suffix in SUFFIXES)


class Documents(QObject):
    begun = Signal()

    def __init__(self, window: "MainWindow", session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self.path: str | None = None  # of the project
        self.is_disposable = False  # a lesson's changes are not work to keep
        self._saved: State | None = session.state
        self._doubted: Source | None = None
        self._recovery = Recovery(window.files, lambda: Project(session.state, session.view), self)
        session.changed.connect(self._follow)

    @property
    def is_unsaved(self) -> bool:
        return self._session.state is not self._saved and not self.is_disposable

    def begin(self, state: State, view: View | None = None, path: str | None = None, saved: bool = True) -> None:
        self.path, self._saved = path, state if saved else None
        self.begun.emit()
        self._session.begin(state, view or View())

    def open(self, path: str | None = None) -> None:
        if path is None:
            kinds = f"Tables and projects ({TABLES} *{SUFFIX});;All files (*)"
            path = QFileDialog.getOpenFileName(self._window, "Open", str(preferences.last_folder()), kinds)[0]
        if path and Path(path).suffix.lower() == SUFFIX:
            self._load(partial(open_project, path), project=str(Path(path).absolute()))
        elif path:
            self._read(Source.of_file(path))

    def sample(self, key: str) -> None:
        self._load(lambda: Project(State.of_sample(key), View.of(samples()[key].view)))

    def paste(self) -> None:
        text, focus = QApplication.clipboard().text(), QApplication.focusWidget()
        is_one_cell = len(text.strip().splitlines()) == 1
        if is_one_cell and isinstance(focus, SheetView) and focus.currentIndex().isValid() and "\t" not in text:
            focus.lines.setData(focus.currentIndex(), text.strip())
        elif text.strip() and not is_one_cell:
            self._read(Source("Pasted cells", pasted=text))
        else:
            self._window.report(InputError("There is no table to paste. Copy some rows, with their header, first."))

    def sandbox(self, shape: str) -> None:
        state = State.of_recipe(Recipe(shape, rows=200 if shape == "classes" else 40))
        self._load(lambda: Project(state, View(editing=True, enlarged="fit") if shape == "blank" else View()))

    def reload(self, options: ReadOptions | None = None) -> None:
        """An undoable step, so that edits to cells and rows, which cannot carry over, are not lost."""
        before = self._session.state

        def adopt(fresh: State) -> None:
            if self._session.state is not before and self._session.state.source is before.source:
                self.reload(options)  # so that what was changed meanwhile carries over too
            elif self._session.state is before:
                self._session.change("Read the file again", lambda state: fresh)
                if lost := before.lost_in(fresh):
                    self._window.message.tell(f"Read again. {lost}", [("Undo", self._session.undo)])

        self._window.files.submit(Job("Reading", once(before.read_again, options or before.source.asked), adopt))

    def show_reading(self) -> None:
        dialog = ReadingDialog(self._session.state.source, self._window)
        dialog.chosen.connect(self.reload)
        dialog.merge_requested.connect(self._merge)
        dialog.open()

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if self.path is None:
            self.save_as(then)
        else:
            self.save_to(self.path, then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        if path := ask_where(
            self._window, "Save the project", self._session.state.source, {SUFFIX: "fitscope project"}
        ):
            self.save_to(path, then)

    def save_to(self, path: str, then: Callable[[], object] = lambda: None) -> None:
        project, history = Project(self._session.state, self._session.view), self._session.history

        def saved() -> None:
            preferences.remember_file(path)
            if self._session.history is history:
                self.path, self._saved = path, project.state
                self._follow()
            self._window.status.showMessage(f"Saved {Path(path).name}", 4000)
            then()

        self._window.files.submit(Job("Saving", once(project.save, path), done=saved, writes=True, must_finish=True))

    def after_asking(self, then: Callable[[], object]) -> None:
        """Do `then`, which would lose unsaved work, once the user has said what to do with that."""
        if not self.is_unsaved:
            then()
            return
        text = f"Save your work on {self._session.state.source.name} as a project?"
        box = QMessageBox(
            QMessageBox.Icon.Question, "Unsaved work", text, Answer.Save | Answer.Discard | Answer.Cancel, self._window
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        actions: dict[Answer, Callable[[], object]] = {
            Answer.Save: partial(self.save, partial(self.after_asking, then)),
            Answer.Discard: then,
        }
        box.finished.connect(lambda answer: actions.get(Answer(answer), lambda: None)())
        box.open()

    def offer_recovery(self) -> None:
        if (found := self._recovery.abandoned()) is not None:
            ways: list[Way] = [("Recover it", partial(self._recover, found)), ("Discard it", found.discard)]
            self._window.offer.tell(f"fitscope stopped before your work on {found.name} was saved.", ways)

    def close(self) -> None:
        self._recovery.close()

    def _recover(self, found: Abandoned) -> None:
        def begin(project: Project) -> None:
            self.begin(project.state, project.view, saved=False)
            self._recovery.take_over(found)

        self.after_asking(
            lambda: self._window.files.submit(Job("Recovering", once(open_project, found.path, True), begin))
        )

    def _read(self, source: Source) -> None:
        def choose() -> None:
            dialog = ReadingDialog(source, self._window)
            dialog.chosen.connect(lambda options: self._read(replace(source, asked=options)))
            dialog.open()

        def failed(error: Exception) -> None:
            if isinstance(error, InputError) and source.name not in str(error):
                error = InputError(f"{source.name}: {error}")
            readable = source.pasted or Path(source.path or "").is_file()
            self._window.report(
                error, [("Choose how to read it…", choose)] * bool(readable) + [("Open another…", self.open)]
            )

        self._load(lambda: Project(State.of_source(source)), failed=failed)

    def _load(
        self, make: Callable[[], Project], project: str | None = None, failed: Callable[[Exception], None] | None = None
    ) -> None:
        """Read first and ask after, so that nothing is given up for a file that will not open."""

        def begin(loaded: Project) -> None:
            self.begin(loaded.state, loaded.view, project)
            if path := project or loaded.state.source.path:
                preferences.remember_file(path)

        job = Job("Reading", once(make), lambda loaded: self.after_asking(partial(begin, loaded)), failed=failed)
        self._window.files.submit(job)

    def _merge(self, note: Note) -> None:
        for name in note.columns:
            self._session.edit("merge", column=name, groups=note.merge)

    def _follow(self) -> None:
        source = self._session.state.source
        name = Path(self.path).name if self.path else source.name
        self._window.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – fitscope{' lessons' * self.is_disposable}")
        self._window.setWindowModified(self.is_unsaved)
        self._recovery.keep(self.is_unsaved)
        if source is not self._doubted and (source.notes or self._doubted is None or self._doubted.notes):
            self._doubted = source
            self._ask_about(source)

    def _ask_about(self, source: Source) -> None:
        """Where the file could be read in two ways, one click settles it."""
        doubt = next((note for note in source.notes if note.doubt), None)
        if doubt is None:
            self._window.question.hide()
        else:
            settled = [(c.label, partial(self.reload, c.applied_to(source.asked))) for c in doubt.choices]
            self._window.question.tell(doubt.text, settled if source.can_be_read else [])
