"""Asking where to write."""

import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from fitscope.project.source import Source
from fitscope.ui import preferences

TABLE_KINDS = {".csv": "CSV", ".xlsx": "Excel workbook"}


def ask_where(parent: QWidget, title: str, source: Source, kinds: Mapping[str, str], ending: str = "") -> str | None:
    """A path with one of the suffixes in `kinds`, first offered beside the source and named after it."""
    stem = re.sub(r'[\s<>:"/\\|?*]+', "-", "-".join(filter(None, [Path(source.name).stem, ending])))
    folder = Path(source.path).parent if source.path else preferences.last_folder()
    filters = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    path, chosen = QFileDialog.getSaveFileName(
        parent, title, str(folder / stem) + next(iter(kinds)), ";;".join(filters)
    )
    if not path or Path(path).suffix.lower() in kinds:
        return path or None
    path += filters.get(chosen, next(iter(kinds)))
    if Path(path).exists():  # the file dialog asked only about the name as it was typed
        answers = QMessageBox.StandardButton
        box = QMessageBox(
            QMessageBox.Icon.Question, title, f"Replace {Path(path).name}?", answers.Yes | answers.No, parent
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        return path if box.exec() == answers.Yes else None
    return path
