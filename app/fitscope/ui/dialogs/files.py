"""Asking which file to read, and where to write."""

import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from fitscope.project.source import Source
from fitscope.ui import preferences
from fitscope.ui.dialogs.question import Answer

TABLE_KINDS = {".csv": "CSV", ".xlsx": "Excel workbook"}


def ask_which(parent: QWidget, title: str, kinds: str) -> str:
    return QFileDialog.getOpenFileName(parent, title, str(preferences.last_folder()), f"{kinds};;All files (*)")[0]


def ask_where(parent: QWidget, title: str, source: Source, kinds: Mapping[str, str], ending: str = "") -> str | None:
    """A path with one of the suffixes in `kinds`, first offered beside the source and named after it."""
    stem = re.sub(r'[\s<>:"/\\|?*]+', "-", "-".join(filter(None, [Path(source.name).stem, ending])))
    folder = Path(source.path).parent if source.path else preferences.last_folder()
    filters = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    first = next(iter(kinds))
    path, chosen = QFileDialog.getSaveFileName(parent, title, str(folder / stem) + first, ";;".join(filters))
    if not path or Path(path).suffix.lower() in kinds:
        return path or None
    path += filters.get(chosen, first)
    if Path(path).exists():  # the file dialog asked only about the name as it was typed
        text = f"Replace {Path(path).name}?"
        box = QMessageBox(QMessageBox.Icon.Question, title, text, Answer.Yes | Answer.No, parent)
        box.setTextFormat(Qt.TextFormat.PlainText)
        return path if box.exec() == Answer.Yes else None
    return path
