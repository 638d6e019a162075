"""What the menus and the welcome view can ask for, and how the window follows its session."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication, QMessageBox

from fitscope import __version__
from fitscope.analysis.spec import Spec
from fitscope.analysis.threads import blas_threads
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.export.paper import PaperTable, paper_table
from fitscope.lazy import lazy
from fitscope.project.column_edits import ChangeKind
from fitscope.project.source import Source
from fitscope.project.state import State
from fitscope.project.view import Tab, View
from fitscope.ui import preferences
from fitscope.ui.dialogs.manual import Manual
from fitscope.ui.files.documents import Documents
from fitscope.ui.files.exporting import Exporting
from fitscope.ui.files.saving import Saving
from fitscope.ui.flow.session import Interrupted, Session
from fitscope.ui.jobs import Job
from fitscope.ui.shell.frame import Frame
from fitscope.ui.widgets.banner import Way
from fitscope.ui.widgets.basics import literal
from fitscope.ui.workspace.layout import Workspace
from fitscope.wording import counted, shortened


class Commands:
    """Each public method is a command."""

    def __init__(self, window: Frame, lessons: Callable[..., object]) -> None:
        self._window = window
        window.while_any_is_open.enter_context(blas_threads(1))  # idle BLAS threads spin and slow the window
        self.session = session = Session(State(Source(""), Table(pd.DataFrame()), Spec()), View(), window)
        self.saving = saving = Saving(window, session)
        self.documents = documents = Documents(window, session, saving)
        self.exporting = exporting = Exporting(window, session, saving)
        self.workspace = Workspace(session, window.width(), exporting.figure, documents.show_reading, self.welcome)
        window.pages.addWidget(self.workspace)
        window.status.watch(saving.lane, *session.lanes)
        documents.begun.connect(self._show_workspace)
        session.failed.connect(lambda error: window.report(error, self._remedies(error)))
        session.refused.connect(self._show_refusal)
        session.changed.connect(self._announce)
        for signal in (session.changed, session.viewed, session.selected, session.refused):
            signal.connect(self._follow)

        self.open, self.sample, self.paste = documents.open, documents.sample, documents.paste
        self.sandbox, self.reload, self.reading = documents.sandbox, documents.reload, documents.show_reading
        self.offer_recovery, self.lessons = documents.offer_recovery, lessons
        self.save, self.save_as, self.export = saving.save, saving.save_as, exporting.export
        self.predict_file, self.predict_pasted = exporting.predict_file, exporting.predict_pasted
        self.undo, self.redo, self.toggle_selection = session.undo, session.redo, session.toggle_selection
        self.pin, self.try_all = session.pin, session.try_all

    def quit(self) -> None:
        """Close each window in turn, unless the user keeps one."""

        def close_and_go_on() -> None:
            self._window.close_now()
            if self._window.open_windows:
                self._window.open_windows[0].run("quit")

        self.before_closing(close_and_go_on)

    def before_closing(self, close: Callable[[], object]) -> None:
        self.exporting.after_asking(partial(self.saving.after_asking, close))

    def has_loose_ends(self) -> bool:
        """Whether closing now would lose something."""
        self.saving.take_typing()
        return self.saving.is_unsaved or bool(self.session.editing.running) or self._window.files.is_writing

    def cancel(self) -> None:
        """Cancel the reading or writing of a file if there is any, and otherwise the fit."""
        if (job := self._window.files.running) and job.label:
            self._window.files.cancel()
        elif not self.session.is_idle:
            self.session.cancel()

    def copy_for_paper(self, form: str) -> None:
        """As "html", "latex" or "markdown"."""

        def copy(table: PaperTable) -> None:
            content = QMimeData()
            content.setText(table.latex() if form == "latex" else table.markdown())
            if form == "html":
                content.setHtml(table.html())
            QApplication.clipboard().setMimeData(content)
            self._window.message.tell("Copied the table of effects.")

        project = self.session.project
        self.session.errands.submit(Job("Copying", lambda: [paper_table(project.result)], copy))

    def welcome(self) -> None:
        """The work stays open behind it."""
        self._window.welcome.refresh(self.session.state.source.name)
        self._window.pages.setCurrentWidget(self._window.welcome)
        self._window.menus.set_table_shown(False)
        self._window.status.summary.setText("")

    def resume(self) -> None:
        self._show_workspace()
        self._follow()

    def tab(self, name: str) -> None:
        self.session.look(tab=Tab(name), enlarged=None)

    def edit_points(self) -> None:
        self.session.look(editing=not self.session.view.editing, tab=Tab.FIT)

    def escape(self) -> None:
        if self.session.selection is not None:
            self.session.select(None)
        else:
            self.session.look(enlarged=None, trial=None, editing=False)

    def bring_all_back(self) -> None:
        if (left_out := self.session.state.table.left_out) is not None:
            self.session.edit("bring_back", rows=np.flatnonzero(left_out))

    def delete_selection(self) -> None:
        if self.session.selection is not None:
            self.session.edit("delete_rows", rows=np.flatnonzero(self.session.selection))

    def full_screen(self) -> None:
        window = self._window
        window.showNormal() if window.isFullScreen() else window.showFullScreen()

    def manual(self) -> None:
        self._manual.show()
        self._manual.raise_()

    def about(self) -> None:
        text = f"fitscope {__version__}\n\nExplore regression by point and click.\nIt never touches the network."
        QMessageBox(QMessageBox.Icon.NoIcon, "About fitscope", text, parent=self._window).open()

    def close(self) -> None:
        if self.session.state.table.names and not self.saving.is_disposable:
            preferences.settings().setValue("panels", self.workspace.saveState())
        self.session.close()
        self.saving.close()

    @lazy
    def _manual(self) -> Manual:
        return Manual(self._window)

    def _show_workspace(self) -> None:
        if self._window.pages.currentWidget() is not self.workspace:
            self._window.pages.setCurrentWidget(self.workspace)
            self.workspace.tabs.setFocus()  # not the target's list, where an arrow key would change the fit
        self._window.menus.set_table_shown(True)

    def _announce(self) -> None:
        """Hide the banners about the previous state. Changing a column's kind can lose cells, so offer to undo it."""
        self._window.refusal.hide()
        self._window.message.hide()
        if (edit := self.session.history.latest_edit) and isinstance(edit.of_column, ChangeKind):
            self._window.message.tell(f"{edit.text}.", [("Undo", self.session.undo)])

    def _remedies(self, error: Exception) -> list[Way]:
        remedies = error.remedies if isinstance(error, InputError) else ()
        return [(remedy.label, partial(self.session.remedy, remedy)) for remedy in remedies]

    def _show_refusal(self, reason: Exception | None) -> None:
        session, banner = self.session, self._window.refusal
        undo = [("Undo", session.undo)] if session.history.undo_name else []
        if reason is None:
            banner.hide()
        elif isinstance(reason, Interrupted):
            banner.tell(str(reason), [("Go on", session.go_on), *undo])
        else:
            self._window.report(reason, self._remedies(reason) + undo, banner)

    def _follow(self) -> None:
        if self._window.pages.currentWidget() is not self.workspace:
            return
        session, actions = self.session, self._window.menus.actions
        state, selection, result, history = session.state, session.selection, session.result, session.history
        for command, text, name in (("undo", "&Undo", history.undo_name), ("redo", "&Redo", history.redo_name)):
            actions[command].setText(f"{text}: {literal(shortened(name, 50))}" if name else text)
            actions[command].setEnabled(name is not None)
        actions["edit_points"].setChecked(session.view.editing)
        actions["toggle_selection"].setEnabled(selection is not None)
        actions["delete_selection"].setEnabled(selection is not None and session.view.editing)
        actions["bring_all_back"].setEnabled(state.table.left_out is not None)
        actions["reload"].setEnabled(state.source.path is not None)
        actions["reading"].setEnabled(state.source.can_be_read or bool(state.source.notes))

        parts = []
        if result is not None:
            took = f"{session.seconds * 1000:.0f} ms" if session.seconds < 1 else f"{session.seconds:.1f} s"
            parts += [f"{counted(len(result.problem.rows), 'row')} used", f"fitted in {took}"]
        if state.pins:
            parts.append(f"{len(state.pins)} pinned")
        if selection is not None:
            parts.append(f"{counted(int(selection.sum()), 'row')} selected: X leaves out or brings back, Esc clears")
        elif session.view.editing:
            parts.append("editing: drag a point, click to add one, right-click to delete one")
        self._window.status.summary.setText("  ·  ".join(parts))
