"""The table of rows, read straight from pandas, so that its length costs nothing."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QEvent, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QHelpEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QTableView, QToolTip

from fitscope.analysis.plot_data.columns import Profile
from fitscope.data.kinds import date_text, kind_of, label_of
from fitscope.data.table import Table
from fitscope.plots.drawing.painting import elided
from fitscope.plots.plot import boilerplate_in
from fitscope.project.sheet import Sheet
from fitscope.ui.look import look
from fitscope.ui.widgets.basics import tooltip
from fitscope.ui.widgets.listing import ROOT, Align, Index, Role, RowsView
from fitscope.ui.widgets.sparkline import paint_bars, summary_of
from fitscope.wording import number

# Qt asks for several roles in every cell, and comparing with its enums is slow.
DISPLAY, EDIT, ALIGNMENT = int(Role.DisplayRole), int(Role.EditRole), int(Role.TextAlignmentRole)
FOREGROUND, BACKGROUND, TOOLTIP = int(Role.ForegroundRole), int(Role.BackgroundRole), int(Role.ToolTipRole)
RIGHT = int(Align.AlignRight | Align.AlignVCenter)
FIXED = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
EDITABLE = FIXED | Qt.ItemFlag.ItemIsEditable


class SheetModel(QAbstractTableModel):
    cell_typed = Signal(object, int, str, str)  # the table that was shown, a row and a column of it, and the text

    def __init__(self) -> None:
        super().__init__()
        self.sheet = Sheet(Table(pd.DataFrame()), pd.DataFrame(), 0, None)
        self.selection: np.ndarray | None = None
        self.names: list[str] = []
        self._length = 0
        self._columns: dict[int, Any] = {}

    def set_sheet(self, sheet: Sheet) -> None:
        """If its shape is the same, the view keeps its place."""
        names = sheet.frame.columns.tolist()
        reshaped = names != self.names or len(sheet) != self._length
        if reshaped:
            self.beginResetModel()
        self.sheet, self.names, self._length, self._columns = sheet, names, len(sheet), {}
        if reshaped:
            self.endResetModel()

    def row_at(self, position: int) -> int:
        return position if self.sheet.order is None else int(self.sheet.order[position])

    def rowCount(self, _: Index = ROOT) -> int:
        return self._length

    def columnCount(self, _: Index = ROOT) -> int:
        return len(self.names)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return EDITABLE if index.column() >= self.sheet.added else FIXED

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role in (DISPLAY, EDIT, TOOLTIP):
            cell = self._cells(index.column())[self.row_at(index.row())]
            digits = 15 if role != DISPLAY else 4 if index.column() < self.sheet.added else 8
            text = "" if pd.isna(cell) else _text(cell, digits)
            return tooltip(text if len(text) > 12 else "") if role == TOOLTIP else text
        if role == ALIGNMENT:
            return RIGHT if self._cells(index.column()).dtype.kind in "fiu" else None
        if role == FOREGROUND:
            left_out = self.sheet.table.left_out
            if left_out is not None and left_out[self.row_at(index.row())]:
                return look().theme.colour("absent")
            return look().theme.colour("accent") if index.column() < self.sheet.added else None
        if role == BACKGROUND and self.selection is not None:
            row = self.row_at(index.row())
            return look().theme.colour("wash") if row < len(self.selection) and self.selection[row] else None
        return None

    def setData(self, index: Index, value: Any, role: int = EDIT) -> bool:
        if index.column() >= self.sheet.added and value != self.data(index, EDIT):
            self.cell_typed.emit(self.sheet.table, self.row_at(index.row()), self.names[index.column()], value)
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role != DISPLAY:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return self.names[section]
        return str(self.row_at(section) + 1) if section < self._length else None

    def _cells(self, column: int) -> Any:
        if column not in self._columns:
            self._columns[column] = self.sheet.frame.iloc[:, column].array
        return self._columns[column]


class SheetHeader(QHeaderView):
    """Each column's name, kind, missing count and histogram."""

    def __init__(self, contents: SheetModel, with_bars: bool) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._contents, self._with_bars = contents, with_bars
        self.profiles: Mapping[str, Profile] = {}
        self.sorted_by: tuple[str, bool] | None = None
        self.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("0" * 15))

    def sizeHint(self) -> QSize:
        return QSize(100, 2 * self.fontMetrics().height() + 8 + (20 if self._with_bars else 0))

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        theme, metrics, sheet = look().theme, self.fontMetrics(), self._contents.sheet
        name, text_height = self._contents.names[section], metrics.height()
        profile = self.profiles.get(name) if section >= sheet.added else None
        painter.fillRect(rect, theme.colour("card"))
        painter.setPen(theme.colour("border"))
        painter.drawLine(rect.bottomLeft(), rect.bottomRight())
        painter.drawLine(rect.topRight(), rect.bottomRight())
        box = QRectF(rect.adjusted(6, 3, -6, -4))
        arrow = {(name, False): "▲ ", (name, True): "▼ "}.get(self.sorted_by or ("", False), "")
        kind = "from the fit" if section < sheet.added else str(kind_of(sheet.frame.iloc[:, section]))
        heading = arrow + name, "accent" if section < sheet.added else "text"
        for text, colour in (heading, (kind, "muted")):
            painter.setPen(theme.colour(colour))
            painter.drawText(box, 0, elided(metrics, text, box.width(), boilerplate_in(sheet.table)))
            box.adjust(0, text_height, 0, 0)
        if profile and profile.missing:
            gaps = f"{profile.missing:,} missing"
            painter.setPen(theme.colour("warning"))
            painter.drawText(box, Align.AlignRight | Align.AlignBottom, gaps)
            box.adjust(0, 0, -metrics.horizontalAdvance(gaps) - 4, 0)
        if profile:
            paint_bars(painter, box.adjusted(0, 2, 0, 0), profile.bars)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (section := self.logicalIndexAt(event.pos())) >= 0:
            name = self._contents.names[section]
            QToolTip.showText(event.globalPos(), tooltip(summary_of(name, self.profiles.get(name))), self)
            return True
        return super().viewportEvent(event)


class SheetView(RowsView):
    def __init__(self, name: str, editable: bool = False) -> None:
        super().__init__(name)
        self.setCornerButtonEnabled(False)
        self.contents = SheetModel()
        self.header = SheetHeader(self.contents, with_bars=editable)
        self.setHorizontalHeader(self.header)
        self.setModel(self.contents)
        triggers = QTableView.EditTrigger
        self.setEditTriggers(triggers.DoubleClicked | triggers.EditKeyPressed if editable else triggers.NoEditTriggers)
        self.verticalHeader().setHighlightSections(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)

    def show_sheet(self, sheet: Sheet) -> None:
        names = self.contents.names
        self.contents.set_sheet(sheet)
        if self.contents.names != names:
            self._make_room_for_times(sheet.frame.head(100))
        self.verticalHeader().setFixedWidth(self.fontMetrics().horizontalAdvance(f"{len(sheet.frame)}0") + 8)
        for part in (self, self.header, self.verticalHeader()):
            part.viewport().update()

    @property
    def is_editing(self) -> bool:
        return self.state() == QTableView.State.EditingState

    def show_frame(self, frame: pd.DataFrame, added: int = 0) -> None:
        self.show_sheet(Sheet(Table(frame.iloc[:0, :0]), frame, added, None))

    def _make_room_for_times(self, first: pd.DataFrame) -> None:
        for at, dtype in enumerate(first.dtypes.tolist()):
            if dtype.kind == "M" and (first.iloc[:, at] > first.iloc[:, at].dt.normalize()).any():
                self.setColumnWidth(at, self.fontMetrics().horizontalAdvance("0" * 20))

    def selected_rows(self) -> np.ndarray:
        return self.contents.sheet.rows(self.selected_positions())


def _text(cell: Any, digits: int) -> str:
    if isinstance(cell, float | np.floating):
        cell = float(cell)
        return label_of(cell) if abs(cell) < 1e15 and cell.is_integer() else number(cell, digits).replace(",", "")
    return date_text(cell) if isinstance(cell, pd.Timestamp) else str(cell)
