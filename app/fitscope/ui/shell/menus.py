"""The menus. An item names a command, which is looked up only when it is chosen, so that menus cost no imports."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from fitscope.ui import preferences
from fitscope.ui.look import SCHEMES, look
from fitscope.ui.widgets.basics import literal
from fitscope.wording import shortened
from fitscope_resources import lesson_titles, samples

Key = QKeySequence.StandardKey
TABS = {"fit": "&Fit", "diagnostics": "&Diagnostics", "data": "D&ata", "profiler": "&Profiler", "compare": "&Compare"}
SANDBOXES = {
    "line": "&Line",
    "curve": "&Curve",
    "step": "&Step",
    "classes": "&Two classes",
    "visits": "Repeated &visits",
    "blank": "&Blank canvas",
}
NEED_NO_TABLE = {"open", "sample", "quit", "paste", "full_screen", "cancel", "sandbox", "lessons", "manual", "about"}


class Menus:
    def __init__(self, bar: QMenuBar, run: Callable[..., None]) -> None:
        self._run = run
        self.actions: dict[str, QAction] = {}
        self._need_table: list[QAction] = []
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._view(bar.addMenu("&View"))
        self._model(bar.addMenu("&Model"))
        self._learn(bar.addMenu("&Learn"))
        help_ = bar.addMenu("&Help")
        self._add(help_, "&Manual", "manual", Key.HelpContents)
        self._add(help_, "&About fitscope", "about").setMenuRole(QAction.MenuRole.AboutRole)

    def set_table_shown(self, is_shown: bool) -> None:
        for action in self._need_table:
            action.setEnabled(is_shown)

    def _file(self, menu: QMenu) -> None:
        self._add(menu, "S&tart page", "welcome", "Ctrl+Shift+H")
        self._add(menu, "&Open…", "open", Key.Open)
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        listed = menu.addMenu("Open a sa&mple")
        for sample in samples().values():
            self._add(listed, sample.title, "sample", argument=sample.key)
        self._add(menu, "Re&load", "reload", "F5")
        self._add(menu, "&How this file was read…", "reading")
        menu.addSeparator()
        self._add(menu, "&Save project", "save", Key.Save)
        self._add(menu, "Save project &as…", "save_as", "Ctrl+Shift+S")
        export = menu.addMenu("&Export")
        for suffix, text in (
            (".html", "Report as &HTML…"),
            (".pdf", "Report as &PDF…"),
            (".xlsx", "&Workbook…"),
            (".py", "Python &script…"),
            (".csv", "The &table with its predictions…"),
        ):
            self._add(export, text, "export", argument=suffix)
        menu.addSeparator()
        self._add(menu, "&Quit", "quit", "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _edit(self, menu: QMenu) -> None:
        self._add(menu, "&Undo", "undo", Key.Undo)
        self._add(menu, "&Redo", "redo", "Ctrl+Shift+Z", "Ctrl+Y")
        menu.addSeparator()
        paper = menu.addMenu("Copy for a p&aper")
        for form, text in (("html", "For &Word"), ("latex", "As &LaTeX"), ("markdown", "As &Markdown")):
            self._add(paper, text, "copy_for_paper", argument=form)
        self._add(menu, "&Paste as a new table", "paste", Key.Paste)
        menu.addSeparator()
        self._add(menu, "&Leave the selection out, or bring it back", "toggle_selection", "X")
        self._add(menu, "&Bring all rows back", "bring_all_back")
        self._add(menu, "&Clear the selection", "escape", "Esc")
        menu.addSeparator()
        self._add(menu, "&Edit points", "edit_points", "Ctrl+E").setCheckable(True)
        self._add(menu, "&Delete the selected points", "delete_selection", "Del", "Backspace")

    def _view(self, menu: QMenu) -> None:
        for number, (tab, text) in enumerate(TABS.items(), 1):
            self._add(menu, text, "tab", f"Ctrl+{number}", argument=tab)
        menu.addSeparator()
        themes = menu.addMenu("&Theme")
        group = QActionGroup(themes)
        for scheme, text in SCHEMES.items():
            action = group.addAction(themes.addAction(text, partial(look().set_scheme, scheme)))
            action.setCheckable(True)
            action.setChecked(scheme == look().scheme)
        larger = menu.addAction("&Larger text", lambda: look().set_zoom(look().zoom + 0.15))
        larger.setShortcuts([QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")])
        menu.addAction("&Smaller text", QKeySequence("Ctrl+-"), lambda: look().set_zoom(look().zoom - 0.15))
        menu.addAction("&Normal text", QKeySequence("Ctrl+0"), lambda: look().set_zoom(1))
        self._add(menu, "F&ull screen", "full_screen", "F11")

    def _model(self, menu: QMenu) -> None:
        self._add(menu, "&Pin this fit", "pin", "Ctrl+P")
        self._add(menu, "&Try all", "try_all", "Ctrl+T")
        menu.addSeparator()
        self._add(menu, "Predict a &file…", "predict_file", "Ctrl+R")
        self._add(menu, "Predict pasted &rows", "predict_pasted", "Ctrl+Shift+V")
        menu.addSeparator()
        self._add(menu, "&Cancel the work in progress", "cancel", "Ctrl+.")

    def _learn(self, menu: QMenu) -> None:
        sandbox = menu.addMenu("&Sandbox")
        for shape, text in SANDBOXES.items():
            self._add(sandbox, text, "sandbox", argument=shape)
        menu.addSeparator()

        def list_lessons() -> None:
            for key, title in lesson_titles().items():
                self._add(menu, literal(title), "lessons", argument=key)

        menu.aboutToShow.connect(list_lessons, Qt.ConnectionType.SingleShotConnection)

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in preferences.recent_files():
            menu.addAction(literal(shortened(path, 70)), partial(self._run, "open", path))
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)

    def _add(self, menu: QMenu, text: str, command: str, *keys: Any, argument: str | None = None) -> QAction:
        action = self.actions[command] = menu.addAction(text, lambda: self._run(command, argument))
        action.setShortcuts([QKeySequence(key) for key in keys])
        if command not in NEED_NO_TABLE:
            action.setEnabled(False)
            self._need_table.append(action)
        return action
