"""The first thing on screen: open a file, drop one, or pick a sample."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QWidget

from fitscope.ui import preferences
from fitscope.ui.widgets.basics import button, clear, column, describe, holding, label, literal, row
from fitscope.wording import shortened
from fitscope_resources import ICON, Sample, samples


class Welcome(QWidget):
    def __init__(self, run: Callable[..., None]) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(QIcon(str(ICON)).pixmap(56, 56))
        tip = "Open a CSV, a workbook, a file of SPSS, Stata, SAS or R, or a project."
        opening = button("Open a table…", tip, partial(run, "open"), "primary")
        opening.setMinimumSize(170, 38)
        for key in ("Return", "Enter"):
            QShortcut(QKeySequence(key), self, opening.click)
        sandbox = partial(run, "sandbox", "curve")
        others = [
            button("Paste cells", "Use the cells that you copied from a spreadsheet.", partial(run, "paste")),
            button("Sandbox", "Make up a table, or draw one, and watch models follow it.", sandbox),
            button("Lessons", "Short guided lessons in the real window.", partial(run, "lessons")),
        ]
        for other in others:
            other.setMinimumSize(110, 38)
        grid = QGridLayout()
        grid.setSpacing(10)
        for index, sample in enumerate(samples().values()):
            grid.addWidget(self._tile(sample, run), *divmod(index, 3))
        self._run, self._recent = run, row()
        self._back = button("Back", "Go back to the table that is open.", partial(run, "resume"), "link")
        self._back.addAction("Back", QKeySequence("Esc"), self._back.click)
        middle = column(
            row(None, logo, label("fitscope", "brand"), None, spacing=14),
            row(None, label("What predicts this column, how well, and can you trust it?"), None),
            holding(row(None, opening, *others, None, spacing=10, margins=(0, 18, 0, 0))),
            row(None, label("or drop a file anywhere on this window", "muted"), None),
            holding(column(label("Samples", "title"), grid, spacing=8, margins=(0, 20, 0, 0))),
            row(self._recent, None),
            spacing=10,
        )
        self.setLayout(column(row(self._back, None), None, row(None, middle, None), None))
        self.refresh()

    def refresh(self, table: str = "") -> None:
        """`table` names the one that is still open behind it."""
        self._back.setText(literal(f"← Back to {shortened(table, 60)}"))
        self._back.setVisible(bool(table))
        clear(self._recent)
        for count, path in enumerate(preferences.recent_files()[:4]):
            if not count:
                self._recent.addWidget(label("Recent", "title"))
            self._recent.addWidget(
                button(shortened(Path(path).name, 26), path, partial(self._run, "open", path), "link")
            )

    def _tile(self, sample: Sample, run: Callable[..., None]) -> QPushButton:
        tile = button("", "", partial(run, "sample", sample.key), "sample")
        describe(tile, sample.title, f"{sample.source} {sample.terms}")
        texts = label(sample.title, "title"), label(sample.shows, "muted", wrap=True)
        tile.setLayout(column(*texts, None, spacing=3, margins=(14, 11, 12, 8)))
        tile.setMinimumSize(self.fontMetrics().horizontalAdvance("0" * 30), 3 * self.fontMetrics().height() + 30)
        tile.setCursor(Qt.CursorShape.PointingHandCursor)
        return tile
