"""Opening tables and projects, and reading a table again in another way."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from fitscope.data.reading import SUFFIXES, Note, ReadOptions
from fitscope.data.sandbox import Recipe
from fitscope.errors import InputError
from fitscope.project.atomic import Stamp, stamp_of
from fitscope.project.file import SUFFIX, Project, open_project
from fitscope.project.source import Source
from fitscope.project.state import State
from fitscope.project.view import View
from fitscope.ui import preferences
from fitscope.ui.dialogs.files import ask_which
from fitscope.ui.dialogs.reading import ReadingDialog
from fitscope.ui.files.recovery import Abandoned
from fitscope.ui.files.saving import Saving
from fitscope.ui.flow.session import Session
from fitscope.ui.jobs import Job, once
from fitscope.ui.shell.frame import Frame
from fitscope.ui.widgets.banner import Way
from fitscope.ui.widgets.sheet_view import SheetView
from fitscope_resources import samples

ProjectFile = tuple[str | None, Stamp | None]
TABLES = " ".join(f"*{suffix}" for suffix in (*SUFFIXES, ".RData", ".Rda", ".RDS", ".Rds"))


class Documents(QObject):
    begun = Signal()

    def __init__(self, window: Frame, session: Session, saving: Saving) -> None:
        super().__init__(window)
        self._window, self._session, self._saving = window, session, saving
        self._doubted: Source | None = None
        saving.changed.connect(self._follow)

    def begin(
        self, state: State, view: View | None = None, file: ProjectFile = (None, None), saved: bool = True
    ) -> None:
        self._saving.begin(state if saved else None, *file)
        self.begun.emit()
        self._session.begin(state, view or View())

    def open(self, path: str | None = None) -> None:
        if path is None:
            path = ask_which(self._window, "Open", f"Tables and projects ({TABLES} *{SUFFIX})")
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
            focus.contents.setData(focus.currentIndex(), text.strip())
        elif text.strip() and not is_one_cell:
            self._read(Source("Pasted cells", pasted=text))
        else:
            self._window.report(InputError("There is no table to paste. Copy some rows, with their header, first."))

    def sandbox(self, shape: str) -> None:
        state = State.of_recipe(Recipe(shape, rows={"classes": 200, "visits": 100}.get(shape, 40)))
        self._load(lambda: Project(state, View(editing=True, enlarged="fit") if shape == "blank" else View()))

    def reload(self, options: ReadOptions | None = None) -> None:
        """An undoable step, so that edits that cannot carry over are not lost."""
        session, before = self._session, self._session.state

        def adopt(fresh: State) -> None:
            if session.state is before:
                session.change("Read the file again", lambda state: fresh)
                if lost := before.lost_in(fresh):
                    self._window.message.tell(f"Read again. {lost}", [("Undo", session.undo)])
            elif session.state.source is before.source:
                self.reload(options)  # so that what was changed meanwhile carries over too

        self._window.files.submit(Job("Reading", once(before.read_again, options or before.source.asked), adopt))

    def show_reading(self) -> None:
        dialog = ReadingDialog(self._session.state.source, self._window, self.reload)
        dialog.merge_requested.connect(self._merge)
        dialog.open()

    def offer_recovery(self) -> None:
        if (found := self._saving.recovery.abandoned()) is not None:
            ways = ("Recover it", partial(self._recover, found)), ("Discard it", partial(self._discard, found))
            self._window.offer.tell(f"fitscope stopped before your work on {found.name} was saved.", ways)

    def _discard(self, found: Abandoned) -> None:
        found.discard()
        self.offer_recovery()  # several windows may have been open

    def _recover(self, found: Abandoned) -> None:
        def begin(project: Project) -> None:
            self.begin(project.state, project.view, saved=False)
            self._saving.recovery.take_over(found)
            self.offer_recovery()

        self._window.files.submit(Job("Recovering", once(open_project, found.path, True), self._asking_first(begin)))

    def _read(self, source: Source) -> None:
        def choose() -> None:
            ReadingDialog(source, self._window, lambda options: self._read(replace(source, asked=options))).open()

        def failed(error: Exception) -> None:
            if isinstance(error, InputError) and source.name not in str(error):
                error = InputError(f"{source.name}: {error}")
            readable = source.pasted or Path(source.path or "").is_file()
            ways = [("Choose how to read it…", choose)] if readable else []
            self._window.report(error, [*ways, ("Open another…", self.open)])

        self._load(lambda: Project(State.of_source(source)), failed=failed)

    def _load(
        self, make: Callable[[], Project], project: str | None = None, failed: Callable[[Exception], None] | None = None
    ) -> None:
        """Ask about unsaved work only after reading, so that none is given up for a file that will not open."""
        file = project, stamp_of(project) if project else None

        def begin(loaded: Project) -> None:
            if project and stamp_of(project) != file[1]:  # the user has just saved over it, for example
                self._load(make, project, failed)
                return
            self.begin(loaded.state, loaded.view, file)
            if path := project or loaded.state.source.path:
                preferences.remember_file(path)

        self._window.files.submit(Job("Reading", once(make), self._asking_first(begin), failed=failed))

    def _asking_first(self, begin: Callable[[Project], None]) -> Callable[[Project], None]:
        return lambda project: self._saving.after_asking(partial(begin, project))

    def _merge(self, note: Note) -> None:
        for name in note.columns:
            self._session.edit("merge", column=name, groups=note.merge)

    def _follow(self) -> None:
        source, saving = self._session.state.source, self._saving
        name = (Path(saving.path).name if saving.path else source.name).replace("[*]", "[*][*]")
        self._window.setWindowTitle(f"{name}[*] – fitscope{' lessons' if saving.is_disposable else ''}")
        self._window.setWindowModified(saving.is_unsaved)
        if source is not self._doubted and (source.notes or self._doubted is None or self._doubted.notes):
            self._doubted = source
            # Whoever saved a project has seen what stood out in its file.
            is_new = saving.path is None
            urgent = [note for note in source.notes if note.doubt or (note.prominent and is_new)]
            self._ask_about(source, sorted(urgent, key=lambda note: not note.doubt))

    def _ask_about(self, source: Source, notes: list[Note]) -> None:
        """Where the file could be read in another way, one click settles it."""
        if not notes:
            self._window.question.hide()
            return
        choices = notes[0].choices if source.can_be_read else ()
        ways: list[Way] = [(c.label, partial(self.reload, c.applied_to(source.asked))) for c in choices]
        if len(notes) > 1:
            ways.append((f"Next of {len(notes)}", partial(self._ask_about, source, [*notes[1:], notes[0]])))
        self._window.question.tell(notes[0].text, ways)
