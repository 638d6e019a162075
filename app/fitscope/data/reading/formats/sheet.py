"""The rows of one sheet, as a person sees them in a spreadsheet."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import python_calamine as calamine

from fitscope.data.reading.cells.durations import DAY
from fitscope.data.reading.formats.sheet_markup import SheetMarkup
from fitscope.data.reading.model import Note
from fitscope.data.reading.phrases import named, places_named

_DAY_ZERO = dt.datetime(1899, 12, 30)


class Sheet:
    """Rows count from the sheet's first, and columns from the first that is used."""

    def __init__(self, cells: calamine.CalamineSheet, markup: SheetMarkup) -> None:
        self._cells, self._markup = cells, markup
        self.name, self.height, self.width = cells.name, cells.total_height + 1, cells.width
        self._left = cells.start[1] if cells.start else 0
        self._merged = defaultdict[int, list[tuple[int, int]]](list)  # by top row: the column, and the bottom row
        self._uncalculated = defaultdict[int, list[int]](list)  # by row
        self._filled_down = set[int]()
        self._early_days = cache(markup.early_days)
        with suppress(calamine.MergedCellsNotLoaded, calamine.MergedCellsNotSupported):  # an ods has them in `markup`
            markup.merges = cells.merged_cell_ranges
        for (top, left), (bottom, _) in markup.merges:
            if bottom > top and 0 <= left - self._left < self.width:
                self._merged[top].append((left - self._left, bottom))
        for row, column in markup.uncalculated:
            if 0 <= column - self._left < self.width:
                self._uncalculated[row].append(column - self._left)

    def rows(self, fill_from: int | None = None) -> Iterator[list[Any]]:
        """From the row `fill_from` on, a cell that is merged downwards gives its value to each row that it covers."""
        above: dict[int, tuple[int, object]] = {}
        rows: Iterable[list[Any]] = self._cells.iter_rows(preserve_errors=True) if self._cells.start else []
        for at, row in enumerate(rows):
            for column in self._uncalculated.get(at, ()):
                row[column] = ""
            above = above and {column: held for column, held in above.items() if held[0] >= at}
            if above and row.count("") < len(row):  # an empty row stays so: it only makes the row above it taller
                row = [above[column][1] if column in above else cell for column, cell in enumerate(row)]
                self._filled_down.update(above)
            for column, bottom in self._merged.get(at, ()) if fill_from is not None and at >= fill_from else ():
                if row[column] != "":
                    above[column] = bottom, row[column]
            yield row

    def time_at(self, row: int, column: int, time: dt.time) -> dt.time | dt.datetime:
        """calamine gives a date before 1900, which LibreOffice stores as a negative number, as a time of day."""
        days = self._early_days().get((row, column + self._left), 0)
        return _DAY_ZERO + dt.timedelta(seconds=round(DAY * days)) if days and days > -693_000 else time

    def notes(self, names: Sequence[str], start: int) -> list[Note]:
        """On the rows from `start` on, whose columns have these `names`."""
        notes = []
        if columns := tuple(names[at] for at in sorted(self._filled_down)):
            text = f"Cells merged downwards in {named(columns)} gave their value to each row that they cover."
            notes.append(Note("merged-cells", text, columns))
        unknown = {column for row, columns in self._uncalculated.items() if row >= start for column in columns}
        if columns := tuple(names[at] for at in sorted(unknown)):
            text = (
                f"The formulas in {named(columns)} were never calculated, so they were read as missing. "
                "Open the workbook in a spreadsheet, recalculate it and save it."
            )
            notes.append(Note("uncalculated", text, columns, prominent=True))
        if hidden := [at for span in self._markup.hidden_rows for at in span if start <= at < self.height]:
            text = f"Read {places_named(hidden, in_sheet=True)} too, though hidden or filtered out there."
            notes.append(Note("hidden-rows", text, prominent=True))
        return notes
