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
from fitscope.data.reading.formats.merges import MergedCells
from fitscope.data.reading.formats.plain import PlainNumbers
from fitscope.data.reading.grid import Grid, Part
from fitscope.data.reading.layout.start import HEAD_ROWS, Layout
from fitscope.data.reading.model import Note, ReadOptions
from fitscope.data.reading.strings import PADDING, TEXT
from fitscope.errors import InputError
from fitscope.progress import report

_CELLS_AT_ONCE = 50_000
# From a stream, calamine reports a locked workbook as one of unknown format. These mark a locked xlsx and xls.
_ENCRYPTED = re.compile("EncryptedPackage".encode("utf-16-le") + rb"|\x09\x08\x10\x00.{16}\x2f\x00", re.DOTALL)
_ABOUT = re.compile(r"\W*(notes?|read ?me|about|cover|info|meta ?data|contents|instructions|legend|codebook)\b", re.I)


class Workbook:
    """The chosen sheet of a workbook."""

    separator = None

    def __init__(self, stream: IO[bytes], options: ReadOptions) -> None:
        report("Opening the workbook")
        with _refusing_damage(stream):
            book = calamine.CalamineWorkbook.from_filelike(stream)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        self.names = tuple(sheet.name for sheet in sheets)
        if not sheets:
            raise InputError("The workbook has no sheet of cells.")
        if options.sheet is not None:
            candidates = [choose_sheet(self.names, options.sheet)]
        else:
            hidden = {sheet.name for sheet in sheets if sheet.visible != calamine.SheetVisibleEnum.Visible}
            candidates = sorted(self.names, key=lambda name: (name in hidden, bool(_ABOUT.match(name))))
        with _refusing_damage(stream):
            self._sheet, self.head = _first_table(book, candidates, options.header_row or 0)
        self._merged = MergedCells(self._sheet)
        self.name = self._sheet.name
        if not any(map(filled, self.head)):
            raise InputError(f'There is no table: the sheet "{self.name}" is empty.')

    def parts(self, layout: Layout, plain: PlainNumbers, *, hurry: bool) -> Generator[Part]:
        width, done = len(layout.names), layout.start
        rows = self._merged.filling(islice(_rows(self._sheet), layout.start, None), layout.start)
        while batch := list(islice(rows, _CELLS_AT_ONCE // width + 1)):
            done += len(batch)
            yield _grid(batch, width), min(1, done / (self._sheet.total_height + 1))

    def notes(self, names: Sequence[str]) -> list[Note]:
        return self._merged.notes(names)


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


def _first_table(
    book: calamine.CalamineWorkbook, names: Sequence[str], skipped: int
) -> tuple[calamine.CalamineSheet, Sequence[Row]]:
    """The first sheet with a table of values, or else the fullest, and its first rows."""
    seen = []
    for name in names:
        report("Opening the sheet")
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        except calamine.MergedCellsNotSupported:  # ods
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        count = skipped + min(HEAD_ROWS, max(20, _CELLS_AT_ONCE // max(1, sheet.width)))
        head = [[_text(cell) for cell in row] for row in islice(_rows(sheet), count)]
        table = [row for row in head if filled(row) > 1]
        if len(table) > 2 and ValueColumns(table[1:]).types:
            return sheet, head
        seen.append((sheet, head))
    return max(seen, key=lambda pair: sum(map(filled, pair[1])))


def _rows(sheet: calamine.CalamineSheet) -> Iterator[Sequence[object]]:
    """The rows from the sheet's first, and the columns from the first that is used."""
    return sheet.iter_rows(preserve_errors=True) if sheet.start else iter(())


def _grid(rows: Sequence[Sequence[object]], width: int) -> Grid:
    numbers = np.full((width, len(rows)), np.nan)
    texts = defaultdict[int, list[str | None]](lambda: [None] * len(rows))
    counts = np.zeros(len(rows), np.int32)
    for at, row in enumerate(rows):
        count = 0
        for column, cell in enumerate(row):
            if type(cell) is float or type(cell) is int:
                numbers[column, at] = cell
            elif text := _text(cell):
                texts[column][at] = text
            else:
                continue
            count += 1
        counts[at] = count
    arrays = {column: pa.array(cells, TEXT) for column, cells in texts.items()}
    return Grid({at: at for at in range(width)}, numbers, arrays, counts, short=np.zeros(len(rows), bool))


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
            minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
            return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        case calamine.CellError():
            return cell.value
        case _:
            return str(cell)
