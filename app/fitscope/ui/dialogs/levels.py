"""Putting a category's levels in order."""

from collections.abc import Callable

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QWidget

from fitscope.data.levels import natural_order
from fitscope.data.table import Column
from fitscope.ui.dialogs.dialog import Dialog, framed
from fitscope.ui.widgets.basics import button, column, label, row
from fitscope.wording import shortened


class LevelsDialog(Dialog):
    def __init__(self, category: Column, parent: QWidget, reorder: Callable[..., None]) -> None:
        super().__init__(f"Order of {shortened(category.name, 40)}", parent)
        self._list = QListWidget()
        self._list.setUniformItemSizes(True)
        self._list.setAccessibleName("Levels")
        self._list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self._show(category.labels)
        for keys, step in (("Alt+Up", -1), ("Alt+Down", 1)):
            QShortcut(QKeySequence(keys), self, lambda step=step: self._move(step))
        moves = column(
            button("Up", "Move the level up (Alt+Up).", lambda: self._move(-1)),
            button("Down", "Move the level down (Alt+Down).", lambda: self._move(1)),
            button("Reverse", "Put the last level first.", lambda: self._show(self.levels[::-1])),
            button("Sort", "By month, weekday or amount, or else by name.", self._sort),
            None,
        )
        hint = label("Drag the levels into order. Linear models compare the others with the first.", "muted", wrap=True)
        apply = button("Apply", "Use this order in tables and plots.", self.accept, "primary")
        apply.setDefault(True)
        buttons = row(None, button("Cancel", "Keep the order as it is.", self.reject), apply)
        self.fill(hint, row(framed(self._list), moves, spacing=10), buttons)
        self.resize(380, 380)
        self.accepted.connect(lambda: reorder(levels=self.levels) if self.levels != category.labels else None)

    @property
    def levels(self) -> list[str]:
        return [self._list.item(at).text() for at in range(self._list.count())]

    def _show(self, levels: list[str]) -> None:
        self._list.clear()
        self._list.addItems(levels)
        self._list.setCurrentRow(0)

    def _sort(self) -> None:
        self._show(natural_order(self.levels))

    def _move(self, step: int) -> None:
        at = self._list.currentRow()
        if 0 <= at + step < self._list.count():
            self._list.insertItem(at + step, self._list.takeItem(at))
            self._list.setCurrentRow(at + step)
