"""Cells of a sheet that are merged downwards, whose value belongs to every row that they cover."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import python_calamine as calamine

from fitscope.data.reading.model import Note
from fitscope.data.reading.phrases import named


class MergedCells:
    def __init__(self, sheet: calamine.CalamineSheet) -> None:
        self._starting = defaultdict[int, list[tuple[int, int]]](list)  # by top row: the column, and the bottom row
        self._filled = set[int]()
        try:
            ranges = sheet.merged_cell_ranges
        except (calamine.MergedCellsNotLoaded, calamine.MergedCellsNotSupported):  # ods
            ranges = []
        for (top, left), (bottom, _) in ranges:
            if bottom > top and sheet.start and 0 <= left - sheet.start[1] < sheet.width:
                self._starting[top].append((left - sheet.start[1], bottom))

    def filling(self, rows: Iterator[Sequence[object]], start: int) -> Iterator[Sequence[object]]:
        """`rows`, which begin at `start`. An empty row stays so: it only makes the row above it taller."""
        above: dict[int, tuple[int, object]] = {}
        for at, row in enumerate(rows, start):
            above = {column: held for column, held in above.items() if held[0] >= at}
            if above and any(cell not in ("", None) for cell in row):
                row = [above[column][1] if column in above else cell for column, cell in enumerate(row)]
                self._filled.update(above)
            for column, bottom in self._starting.get(at, ()):
                if row[column] not in ("", None):
                    above[column] = bottom, row[column]
            yield row

    def notes(self, names: Sequence[str]) -> list[Note]:
        columns = tuple(names[at] for at in sorted(self._filled))
        text = f"Cells merged downwards in {named(columns)} gave their value to each row that they cover."
        return [Note("merged-cells", text, columns)] if columns else []
