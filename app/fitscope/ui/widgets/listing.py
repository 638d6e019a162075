"""A small sortable table of numbers, which copies into a spreadsheet."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QLocale, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from fitscope.analysis.listing import Listing, Measure
from fitscope.export.cells import as_cells
from fitscope.plots.drawing.painting import elided
from fitscope.plots.marks import Colour
from fitscope.ui.look import look
from fitscope.ui.widgets.basics import tooltip
from fitscope.wording import number

Index = QModelIndex | QPersistentModelIndex
Role, Align = Qt.ItemDataRole, Qt.AlignmentFlag
ROOT = QModelIndex()
MOST_UNFOLDED, INDENT = 14, 8  # rows, and pixels


def local_cells(frame: pd.DataFrame) -> str:
    """With the decimal mark that the user's spreadsheet expects."""
    return as_cells(frame, QLocale().decimalPoint())


class RowsView(QTableView):
    """A table whose rows are all of one height, and are selected whole."""

    def __init__(self, name: str) -> None:
        super().__init__(wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def selected_positions(self) -> np.ndarray:
        """By ranges, since asking for each selected index is slow in a long table."""
        selection = self.selectionModel().selection()
        spans = [np.arange(span.top(), span.bottom() + 1) for span in map(selection.at, range(selection.count()))]
        return np.sort(np.concatenate([np.zeros(0, int), *spans]))

    def copy_with(self, copy: Callable[[], None]) -> None:
        action = self.addAction("Copy", QKeySequence(QKeySequence.StandardKey.Copy), copy)
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)


class ListingModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.listing = Listing("", [], {})
        self.headings: list[str] = []
        self.cells: list[Any] = []
        self.order = np.zeros(0, int)
        self.toggled: set[str] = set()  # the features that are folded otherwise than at first
        self._sorting = (-1, Qt.SortOrder.AscendingOrder)

    def set_listing(self, listing: Listing) -> bool:
        """Returns whether its shape changed."""
        headings = [listing.title, *listing.columns]
        order = self._arranged(listing)
        reshaped = headings != self.headings or len(order) != len(self.order)
        if reshaped:
            self.beginResetModel()
        self.listing, self.headings, self.cells = listing, headings, [listing.names, *listing.columns.values()]
        self.order = order
        if reshaped:
            self.endResetModel()
        return reshaped

    def text(self, position: int, column: int) -> str:
        value = self.cells[column][self.order[position]]
        if self.is_head(entry := self.order[position]) and (column == 0 or pd.isna(value)):
            return "" if column else f"{'▾' if self._is_open(self.listing, entry) else '▸'} {value}"
        if isinstance(value, str):
            return str(value)
        return self._writer(position, column)(value)

    def is_head(self, entry: int) -> bool:
        heads = self.listing.heads
        return heads is not None and entry + 1 < len(heads) and heads[entry + 1] == entry

    def toggle(self, entry: int) -> None:
        self.toggled ^= {self.listing.names[entry]}
        self.set_listing(self.listing)

    def is_nothing(self, position: int, column: int) -> bool:
        """Whether the cell is a missing number or a plain zero."""
        value = self.cells[column][self.order[position]]
        return pd.isna(value) or (value == 0 and self._writer(position, column) is number)

    def is_worded(self, column: int) -> bool:
        return bool(len(self.order)) and isinstance(self.cells[column][0], str)

    def rowCount(self, _: Index = ROOT) -> int:
        return len(self.order)

    def columnCount(self, _: Index = ROOT) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.ToolTipRole:
            value = self.cells[index.column()][self.order[index.row()]]
            return tooltip(getattr(value, "meaning", value) if isinstance(value, str) else number(value, 12))
        return self.text(index.row(), index.column()) if role == Role.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= len(self.headings):
            return None
        if role == Role.TextAlignmentRole:
            return Align.AlignVCenter | (Align.AlignLeft if self.is_worded(section) else Align.AlignRight)
        if role == Role.ToolTipRole:
            return tooltip(getattr(self.headings[section], "meaning", ""))
        return str(self.headings[section]) if role == Role.DisplayRole else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._sorting = column, order
        self.order = self._arranged(self.listing)
        self.endResetModel()

    def _writer(self, position: int, column: int) -> Callable[[float], str]:
        labels = self.cells[0][self.order[position]], self.headings[column]
        return next((label.write for label in labels if isinstance(label, Measure)), number)

    @property
    def every(self) -> np.ndarray:
        """`order`, with nothing folded away."""
        return self.order if self._sorting[0] >= 0 else np.arange(len(self.listing.names))

    def _is_open(self, listing: Listing, head: int) -> bool:
        return (len(listing.names) <= MOST_UNFOLDED) != (listing.names[head] in self.toggled)

    def _arranged(self, listing: Listing) -> np.ndarray:
        """Sorted, the terms stand alone."""
        (column, order), heads = (
            self._sorting,
            np.full(len(listing.names), -1) if listing.heads is None else listing.heads,
        )
        if 0 <= column <= len(listing.columns):
            cells, rising = listing.to_frame().iloc[:, column], order == Qt.SortOrder.AscendingOrder
            return (
                cells.drop(np.unique(heads[heads >= 0])).sort_values(ascending=rising, kind="stable").index.to_numpy()
            )
        shown = [head for head in np.unique(heads).tolist() if head < 0 or self._is_open(listing, head)]
        return np.flatnonzero(np.isin(heads, shown))


class ListingView(RowsView):
    folded = Signal()
    category_chosen = Signal(str)

    def __init__(self, name: str, sortable: bool = True) -> None:
        super().__init__(name)
        self.setShowGrid(False)
        self.contents = ListingModel()
        self.colours: Sequence[Colour | None] = ()
        self.longest_bar, self._pressed_at = 0.0, -1.0
        self.setModel(self.contents)
        self.setItemDelegate(_Cells(self))
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(10)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(sortable)
        self.copy_with(self.copy)
        self.clicked.connect(self._choose)
        look().changed.connect(self._fit_columns, Qt.ConnectionType.QueuedConnection)

    def height_for(self, rows: int) -> int:
        """With room for a scroll bar, if the columns need one."""
        header = self.horizontalHeader()
        bar = self.horizontalScrollBar().sizeHint().height() if header.length() > self.width() else 0
        return rows * self.verticalHeader().defaultSectionSize() + header.sizeHint().height() + bar + 2

    def show_listing(self, listing: Listing, colours: Sequence[Colour | None] = (), steady: bool = False) -> None:
        """While `steady`, the columns keep their widths."""
        self.colours = colours
        self.longest_bar = 0.0 if listing.bars is None else float(np.nan_to_num(np.abs(listing.bars)).max(initial=0))
        if self.contents.set_listing(listing) or not steady:
            self._fit_columns()
        self.viewport().update()

    def copy(self) -> None:
        """The selected rows or, if there is at most one, all of them; at full precision."""
        chosen = self.selected_positions()
        order = self.contents.order[chosen] if len(chosen) > 1 else self.contents.every
        QApplication.clipboard().setText(local_cells(self.contents.listing.to_frame().iloc[order]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position().x()
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return) and self.currentIndex().isValid():
            self._pressed_at = 0 if event.key() == Qt.Key.Key_Space else -1
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _choose(self, index: QModelIndex) -> None:
        """Choosing a category shows its means, and does not also hide its levels unless its arrow is hit."""
        contents = self.contents
        entry, categories = int(contents.order[index.row()]), contents.listing.categories
        category = categories[entry] if categories else None
        is_arrow = index.column() == 0 and 0 <= self._pressed_at < 20
        if contents.is_head(entry) and (is_arrow or not category or contents.text(index.row(), 0).startswith("▸")):
            contents.toggle(entry)
            self.setCurrentIndex(contents.index(index.row(), 0))
            self._fit_columns()
            self.folded.emit()
        if category and not is_arrow:
            self.category_chosen.emit(category)

    def sizeHint(self) -> QSize:
        return QSize(200, self.minimumHeight())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """As many whole columns as fit, stretched to fill the width; the rest scroll."""
        contents, metrics, room = self.contents, self.fontMetrics(), self.viewport().width()
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 5)
        widths = []
        for column, heading in enumerate(contents.headings):
            texts = [contents.text(position, column) for position in range(min(contents.rowCount(), 60))]
            texts += [heading] + (["-0.000"] if column > 0 else [])
            swatch = 12 + INDENT if column == 0 and len(self.colours) else 0
            widths.append(max(map(metrics.horizontalAdvance, texts)) + 11 + swatch)
        if widths:
            share = room * (13 if contents.is_worded(len(widths) - 1) else 9) // 20
            widths[0] = min(widths[0], max(room - sum(widths[1:]), share))
            whole = max(int(np.searchsorted(np.cumsum(widths), room, side="right")), 1)
            spare = max(room - sum(widths[:whole]), 0) // whole
            for column, width in enumerate(widths):
                self.setColumnWidth(column, width + (spare if column < whole else 0))


class _Cells(QStyledItemDelegate):
    """Paints each cell in one call, which keeps the table live during a drag."""

    def __init__(self, view: ListingView) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, contents, theme = self._view, self._view.contents, look().theme
        column, entry, rect = index.column(), contents.order[index.row()], QRectF(option.rect)
        colour = view.colours[entry] if entry < len(view.colours) else None
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, theme.colour("wash"))
        rect.adjust(5, 0, -5, 0)
        if column == 0 and len(view.colours):
            rect.adjust(
                INDENT if contents.listing.heads is not None and contents.listing.heads[entry] >= 0 else 0, 0, 0, 0
            )
            if colour is not None:
                painter.fillRect(QRectF(rect.left(), rect.center().y() - 4, 7, 8), theme.colour(colour))
            rect.adjust(0 if contents.is_head(entry) else 12, 0, 0, 0)
        if column == 1 and contents.listing.bars is not None and (size := abs(contents.listing.bars[entry])) > 0:
            bar = rect.adjusted(rect.width() * (1 - size / view.longest_bar), 2, 2, -2)
            painter.fillRect(bar, theme.colour("accent" if colour is None else colour, 0.2))
        text, worded = contents.text(index.row(), column), contents.is_worded(column)
        painter.setPen(theme.colour("absent" if contents.is_nothing(index.row(), column) else "text"))
        if worded:
            text = elided(option.fontMetrics, text, rect.width() + 1)
        align = Align.AlignVCenter | (Align.AlignLeft if worded else Align.AlignRight)
        painter.drawText(rect, align | Qt.TextFlag.TextDontClip, text)
