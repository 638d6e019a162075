"""A small sortable table of numbers, which copies into a spreadsheet."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QLocale, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from fitscope.abridging import Boilerplate, boilerplate_of
from fitscope.analysis.essentials import SIZE
from fitscope.analysis.listing import Listing
from fitscope.export.cells import as_cells
from fitscope.plots.drawing.painting import elided
from fitscope.plots.marks import Colour
from fitscope.ui.look import look
from fitscope.ui.widgets.basics import tooltip
from fitscope.wording import number

Index = QModelIndex | QPersistentModelIndex
Role, Align = Qt.ItemDataRole, Qt.AlignmentFlag
ROOT = QModelIndex()
MOST_UNFOLDED = 14  # rows
INDENT, PADDING = 8, 4  # pixels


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
        self.is_untitled = False  # the names' heading has no room
        self.is_brief = False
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
        value = self.cells[column][entry := int(self.order[position])]
        if self.is_head(entry) and (column == 0 or pd.isna(value)):
            return "" if column else f"{'▾' if self._is_open(self.listing, entry) else '▸'} {value}"
        if self.is_brief and self.headings[column] in self.listing.briefer:
            return self.listing.briefer[self.headings[column]](entry)
        return self.listing.text(entry, self.headings[column]) if column else str(value)

    @property
    def is_nested(self) -> bool:
        return self.listing.heads is not None and bool((self.listing.heads >= 0).any())

    def is_head(self, entry: int) -> bool:
        heads = self.listing.heads
        return heads is not None and entry + 1 < len(heads) and heads[entry + 1] == entry

    def toggle(self, entry: int) -> None:
        self.toggled ^= {self.listing.names[entry]}
        self.set_listing(self.listing)

    def is_nothing(self, position: int, column: int) -> bool:
        """Whether the cell is a missing number or a plain zero."""
        value = self.cells[column][self.order[position]]
        return pd.isna(value) or (value == 0 and self.text(position, column) == "0")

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
            side = Align.AlignLeft if self.is_worded(section) else Align.AlignRight
            return Align.AlignVCenter | (Align.AlignHCenter if self.headings[section] == SIZE else side)
        if role == Role.ToolTipRole:
            return tooltip(getattr(self.headings[section], "meaning", ""))
        return str(self.headings[section]) if role == Role.DisplayRole and (section or not self.is_untitled) else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._sorting = column, order
        self.order = self._arranged(self.listing)
        self.endResetModel()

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
            cells, rising = (
                pd.Series([listing.names, *listing.columns.values()][column]),
                order == Qt.SortOrder.AscendingOrder,
            )
            return (
                cells.drop(np.unique(heads[heads >= 0])).sort_values(ascending=rising, kind="stable").index.to_numpy()
            )
        shown = [head for head in np.unique(heads).tolist() if head < 0 or self._is_open(listing, head)]
        return np.flatnonzero(np.isin(heads, shown))


class ListingView(RowsView):
    category_chosen = Signal(str)

    def __init__(self, name: str, sortable: bool = True) -> None:
        super().__init__(name)
        self.setShowGrid(False)
        self.contents = ListingModel()
        self.colours: Sequence[Colour | None] = ()
        self.boilerplate: Boilerplate = ()
        self.is_stacked = False  # each name has a line to itself, above its numbers
        self.longest_bar, self.is_signed, self._pressed_at = 0.0, False, -1.0
        self._rows: tuple[int, int] | None = None
        self.setModel(self.contents)
        self.setItemDelegate(_Cells(self))
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(10)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(1)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(sortable)
        self.copy_with(self.copy)
        self.clicked.connect(self._choose)
        look().changed.connect(self._fit_columns, Qt.ConnectionType.QueuedConnection)

    def set_rows(self, least: int, most: int) -> None:
        """Be tall enough for `least` rows, but for no more than `most` or than there are."""
        self._rows = least, most
        self._fit_height()

    def _fit_height(self) -> None:
        if self._rows:
            count, (least, most) = self.contents.rowCount(), self._rows
            self.setMinimumHeight(self._height_for(min(count, least)))
            self.setMaximumHeight(self._height_for(min(count, most)))

    def _height_for(self, rows: int) -> int:
        """With room for a scroll bar, if the columns need one."""
        header = self.horizontalHeader()
        bar = self.horizontalScrollBar().sizeHint().height() if header.length() > self.width() else 0
        return rows * self.verticalHeader().defaultSectionSize() + header.sizeHint().height() + bar + 4

    def show_listing(self, listing: Listing, colours: Sequence[Colour | None] = (), steady: bool = False) -> None:
        """While `steady`, the columns keep their widths."""
        named_alike = (self.contents.listing.names, list(self.colours)) == (listing.names, list(colours))
        self.colours, order = colours, self.contents.order
        bars = np.nan_to_num(np.zeros(0) if listing.bars is None else listing.bars)
        self.longest_bar, self.is_signed = (
            listing.reach or float(np.abs(bars).max(initial=0)),
            listing.terms is not None,
        )
        if self.contents.set_listing(listing) or not steady:
            self.boilerplate = boilerplate_of(listing.names)
            self._fit_columns()
        is_calm = steady and named_alike and not self.is_stacked and np.array_equal(order, self.contents.order)
        self.viewport().update(
            self.viewport().rect().adjusted(self.columnViewportPosition(1) if is_calm else 0, 0, 0, 0)
        )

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
        if category and not is_arrow:
            self.category_chosen.emit(category)

    def sizeHint(self) -> QSize:
        return QSize(200, self.minimumHeight())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """The numbers are whole, and the names take the rest. Where that is too little, they go above the numbers."""
        contents, metrics, room = self.contents, self.fontMetrics(), self.viewport().width()
        digit = metrics.horizontalAdvance("0")
        for contents.is_brief in (False, True)[: 1 + bool(contents.listing.briefer)]:  # noqa: B020
            widths = self._widths()
            left = room - sum(widths[1:])
            if not widths or left >= min(widths[0], 16 * digit):
                break
        self.is_stacked = bool(widths) and left < 0.75 * min(widths[0], 16 * digit)
        contents.is_untitled = self.is_stacked
        self.verticalHeader().setDefaultSectionSize(metrics.height() * (1 + self.is_stacked) + 5)
        if widths:
            widths[0] = max(left, 0) if self.is_stacked else min(widths[0], left)
            spare = max(room - sum(widths), 0) // len(widths)
            for column, width in enumerate(widths):
                self.setColumnWidth(column, width + spare)
        self._fit_height()

    def _widths(self) -> list[int]:
        contents, widths = self.contents, []
        for column, heading in enumerate(contents.headings):
            texts = [contents.text(position, column)[:80] for position in range(min(contents.rowCount(), 60))]
            texts += [heading] + (["0" * (8 if heading == SIZE else 4)] if column > 0 else [])
            swatch = 12 + (INDENT if contents.is_nested else 0) if column == 0 and len(self.colours) else 0
            widths.append(max(map(self.fontMetrics().horizontalAdvance, texts)) + 2 * PADDING + 1 + swatch)
        return widths


class _Cells(QStyledItemDelegate):
    """Paints each cell in one call, which keeps the table live during a drag."""

    def __init__(self, view: ListingView) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, contents, theme = self._view, self._view.contents, look().theme
        position, column, rect = index.row(), index.column(), QRectF(option.rect)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, theme.colour("wash"))
        if view.is_stacked:  # any cell may be painted alone, so each paints its part of the name
            painter.save()
            painter.setClipRect(rect)
            self._name(painter, QRectF(0, rect.top() + 2, view.viewport().width(), rect.height() / 2 - 1), position)
            painter.restore()
            painter.fillRect(QRectF(rect.left(), rect.bottom() - 1, rect.width(), 1), theme.colour("grid"))
            rect.adjust(0, rect.height() / 2 - 2, 0, -1)
        inner = rect.adjusted(PADDING, 0, -PADDING, 0)
        if contents.headings[column] == SIZE:
            self._bar(painter, inner, int(contents.order[position]))
        elif column:
            painter.setPen(theme.colour("absent" if contents.is_nothing(position, column) else "text"))
            align = Align.AlignVCenter | (Align.AlignLeft if contents.is_worded(column) else Align.AlignRight)
            painter.drawText(inner, align | Qt.TextFlag.TextDontClip, contents.text(position, column))
        elif not view.is_stacked:
            self._name(painter, rect, position)

    def _name(self, painter: QPainter, rect: QRectF, position: int) -> None:
        view, contents, theme = self._view, self._view.contents, look().theme
        entry, heads = contents.order[position], contents.listing.heads
        rect = rect.adjusted(PADDING + (INDENT if heads is not None and heads[entry] >= 0 else 0), 0, -PADDING, 0)
        if len(view.colours) and not contents.is_head(entry):
            if (colour := view.colours[entry]) is not None:
                painter.fillRect(QRectF(rect.left(), rect.center().y() - 4, 7, 8), theme.colour(colour))
            rect.adjust(12, 0, 0, 0)
        text = elided(painter.fontMetrics(), contents.text(position, 0), rect.width() + 1, view.boilerplate)
        painter.setPen(theme.colour("text"))
        painter.drawText(rect, Align.AlignVCenter | Qt.TextFlag.TextDontClip, text)

    def _bar(self, painter: QPainter, rect: QRectF, entry: int) -> None:
        view, bars, theme = self._view, self._view.contents.listing.bars, look().theme
        zero, room = (rect.center().x(), rect.width() / 2) if view.is_signed else (rect.left(), rect.width())
        painter.fillRect(QRectF(round(zero), rect.top(), 1, rect.height()), theme.colour("border"))
        if bars is not None and view.longest_bar and abs(size := bars[entry]) > 0:
            colour = view.colours[entry] if len(view.colours) else None
            length = room * float(np.clip(size / view.longest_bar, -view.is_signed, 1))
            bar = QRectF(zero, rect.top() + 4, length, rect.height() - 8).normalized()
            painter.fillRect(bar, theme.colour("accent" if colour is None else colour, 0.75))
