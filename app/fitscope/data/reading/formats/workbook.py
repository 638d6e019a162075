"""Sheets of xlsx, xls and ods workbooks."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import python_calamine as calamine

from fitscope.data.kinds import label_of
from fitscope.data.reading.cells.cell_types import Row, ValueColumns, filled
from fitscope.data.reading.formats.containers import PASSWORD, choose_sheet
from fitscope.data.reading.formats.plain import PlainNumbers
from fitscope.data.reading.formats.sheet import Sheet
from fitscope.data.reading.formats.sheet_markup import Markup
from fitscope.data.reading.grid import Grid, Part
from fitscope.data.reading.layout.start import HEAD_ROWS, Layout
from fitscope.data.reading.model import Declared, Note, ReadOptions
from fitscope.data.reading.strings import PADDING, TEXT
from fitscope.errors import InputError
from fitscope.progress import report

_CELLS_AT_ONCE = 50_000
_LABEL_COLUMNS = 10
_FEW_ROWS = 10
# From a stream, calamine reports a locked workbook as one of unknown format. These mark a locked xlsx and xls.
_ENCRYPTED = re.compile("EncryptedPackage".encode("utf-16-le") + rb"|\x09\x08\x10\x00.{16}\x2f\x00", re.DOTALL)
_ABOUT = re.compile(r"\W*(notes?|read ?me|about|cover|info|meta ?data|contents|instructions|legend|codebook)\b", re.I)
_MAY_BE_CONTENTS = re.compile(
    r"\W*(index|toc|table of contents|summary|overview|structure|inhalt\w*|sommaire)\W*", re.I
)


class Workbook:
    """The chosen sheet of a workbook."""

    separator: str | None = None

    def __init__(self, stream: IO[bytes], options: ReadOptions) -> None:
        report("Opening the workbook")
        self._markup = Markup(stream)
        self._markup.stream.seek(0)
        with _refusing_damage(stream):
            self._book = calamine.CalamineWorkbook.from_filelike(self._markup.stream)
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        self.names = tuple(sheet.name for sheet in sheets)
        if not sheets:
            raise InputError("The workbook has no sheet of cells.")
        if options.sheet is not None:
            candidates = [choose_sheet(self.names, options.sheet)]
        else:
            hidden = {sheet.name for sheet in sheets if sheet.visible != calamine.SheetVisibleEnum.Visible}
            candidates = sorted(self.names, key=lambda name: (name in hidden, bool(_ABOUT.match(name))))
        with _refusing_damage(stream):
            self._sheet, self.head = self._first_table(candidates, options.header_row or 0)
        self.name, self._start, self._durations = self._sheet.name, 0, set[int]()
        if not any(map(filled, self.head)):
            raise InputError(f'There is no table: the sheet "{self.name}" is empty.')

    def parts(self, layout: Layout, plain: PlainNumbers, *, hurry: bool) -> Generator[Part]:
        width = len(layout.names)
        self._start = done = layout.start
        rows = islice(self._sheet.rows(fill_from=done), done, None)
        while batch := list(islice(rows, _CELLS_AT_ONCE // width + 1)):
            yield self._grid(batch, done, width), min(1, (done := done + len(batch)) / self._sheet.height)

    def declared(self, layout: Layout) -> dict[int, Declared]:
        return dict.fromkeys(self._durations, Declared(is_duration=True))

    def notes(self, names: Sequence[str]) -> list[Note]:
        return self._sheet.notes(names, self._start)

    def _first_table(self, names: Sequence[str], skipped: int) -> tuple[Sheet, Sequence[Row]]:
        """The first sheet with a table of values that is no list of the others, or else the fullest, and its head."""
        seen, to_beat = [], 0
        for name in names:
            sheet = self._open(name)
            count = skipped + min(HEAD_ROWS, max(20, _CELLS_AT_ONCE // max(1, sheet.width)))
            head = [list(map(_text, row)) for row in islice(sheet.rows(), count)]
            table = [row for row in head if filled(row) > 1]
            columns = len(ValueColumns(table[1:]).types) if len(table) > 2 else 0
            values, is_data = len(table) * columns, len(table) > _FEW_ROWS and 2 * columns > filled(table[-1])
            others = set(names) - {name}
            listed = others.intersection(cell for row in head for cell in row[:_LABEL_COLUMNS])
            if (_MAY_BE_CONTENTS.fullmatch(name) and not is_data) or 2 * len(listed) > len(others):
                to_beat = max(to_beat, values)  # an index may be one of prices, and a summary the table itself
            elif values > to_beat:
                return sheet, head
            seen.append(((values, sum(map(filled, head))), sheet, head))
        return max(seen, key=lambda found: found[0])[1:]

    def _open(self, name: str) -> Sheet:
        report("Opening the sheet")
        markup = self._markup.of(name)
        try:
            return Sheet(self._book.get_sheet_by_name(name, load_merged_cells=True), markup)
        except calamine.MergedCellsNotSupported:  # ods
            return Sheet(self._book.get_sheet_by_name(name, load_merged_cells=False), markup)

    def _grid(self, rows: Sequence[list[object]], start: int, width: int) -> Grid:
        numbers = np.full((width, len(rows)), np.nan)
        texts = defaultdict[int, list[str | None]](lambda: [None] * len(rows))
        counts = np.zeros(len(rows), np.int32)
        for at, row in enumerate(rows):
            count = 0
            for column, cell in enumerate(row) if row[0] != "" or row.count("") < len(row) else ():
                if type(cell) is float or type(cell) is int:
                    numbers[column, at] = cell
                elif text := _text(self._sheet.time_at(start + at, column, cell) if type(cell) is dt.time else cell):
                    texts[column][at] = text
                    if type(cell) is dt.timedelta:
                        self._durations.add(column)
                else:
                    continue
                count += 1
            counts[at] = count
        arrays = {column: pa.array(cells, TEXT) for column, cells in texts.items()}
        return Grid({at: at for at in range(width)}, numbers, arrays, counts, short=np.zeros(len(rows), bool))


@contextmanager
def _refusing_damage(stream: IO[bytes]) -> Iterator[None]:
    try:
        yield
    except calamine.CalamineError as error:
        stream.seek(0)
        if isinstance(error, calamine.PasswordError) or _ENCRYPTED.search(stream.read()):
            raise InputError(PASSWORD) from None
        if "limit" in str(error):
            raise InputError(f"The sheet is too large ({error}). Delete any stray cells far from the table.") from error
        raise InputError(f"The file is damaged, or is not a workbook ({error}).") from error


def _text(cell: object) -> str:
    """A cell in a spelling that the rules for text can read in only one way."""
    match cell:
        case str():
            return cell.strip(PADDING)
        case bool():
            return str(cell).upper()
        case float() | int():
            return label_of(cell)
        case dt.timedelta():
            minutes, seconds = divmod(round(abs(cell.total_seconds()), 3), 60)
            clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
            return f"-{clock}" if cell.days < 0 else clock
        case calamine.CellError():
            return cell.value
        case _:
            return str(cell)
