"""What calamine does not tell of a sheet, taken from the XML inside an xlsx or ods file."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from html import unescape
from typing import IO

from fitscope.data.reading.formats.containers import WORKBOOK_PART
from fitscope.data.reading.limits import MOST_SHEET_CELLS, MOST_SPARSE_CELLS, require_room
from fitscope.data.reading.phrases import quoted
from fitscope.errors import InputError
from fitscope.progress import report

Cell = tuple[int, int]  # a row and a column, counted from 0

_BYTES_PER_CELL = 32  # calamine holds every cell between a sheet's corners
_SPREADSHEET = "application/vnd.oasis.opendocument.spreadsheet"
_DAYS_TO_1904 = 1462

_ATTRIBUTE = re.compile(rb"""(\w+)=(?:"([^"]*)"|'([^']*)')""")
_HIDDEN = re.compile(rb'hidden="(?:1|true)"')
_CELL_START = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"')
_ROW_START = re.compile(rb'<(?:\w+:)?row [^>]*?\br="(\d+)"')
_FILLED = re.compile(_CELL_START.pattern + rb"[^>]*(?<!/)><(?!/)")
_CALCULATED = re.compile(
    _CELL_START.pattern
    + rb"([^>]*)(?<!/)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</[^>]*>)\s*(?:<(?:\w+:)?v\b[^>/]*>([^<]*))?"
)
_NEGATIVE = re.compile(_CELL_START.pattern + rb"[^>]*(?<!/)>(?:<f[^<]*(?:</f>)?)?<(?:\w+:)?v>(-[\d.]+)<")
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell([^>]*)>")
_ODS_REPEAT = re.compile(rb'number-columns-repeated="(\d+)"')


@dataclass
class SheetMarkup:
    hidden_rows: list[range] = field(default_factory=list)
    merges: list[tuple[Cell, Cell]] = field(default_factory=list)  # the first cell of each, and the last
    uncalculated: list[Cell] = field(default_factory=list)  # formulas that have no value, or a 0 in its place
    early_days: Callable[[], dict[Cell, float]] = dict  # finds the numbers below 0, as days since 1899-12-30


class Markup:
    """Refuses a sheet whose corners lie so far apart that opening it would fill the memory."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream  # as calamine can open it
        self._sheets: dict[str, SheetMarkup] = {}
        self._parts: dict[str, str] = {}
        self._book = b""
        if not zipfile.is_zipfile(stream):
            return
        self._archive = zipfile.ZipFile(stream)
        self._names = {name.replace("\\", "/").lstrip("/").lower(): name for name in self._archive.namelist()}
        main = next(filter(WORKBOOK_PART.fullmatch, self._names), "")
        if main == "content.xml":  # calamine opens all the sheets of an ods at once
            self._sheets = _ods_sheets(self._read(main))
            self.stream = stream if "mimetype" in self._names else _with_mimetype(stream)
        elif main.endswith(".xml"):
            self._book = self._read(main)
            links = _elements(self._read(f"xl/_rels/{posixpath.basename(main)}.rels"), "Relationship")
            targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
            sheets = _elements(self._book, "sheet")
            self._parts = {each.get("name", ""): targets.get(each.get("id"), "") for each in sheets}

    def of(self, sheet: str) -> SheetMarkup:
        if sheet in self._parts:
            xml = self._read(posixpath.normpath(self._parts.pop(sheet)).lstrip("/").lower())
            self._sheets[sheet] = _xlsx_sheet(sheet, xml, self._book)
        return self._sheets.get(sheet) or SheetMarkup()

    def _read(self, part: str) -> bytes:
        return self._archive.read(self._names[part]) if part in self._names else b""


def _with_mimetype(stream: IO[bytes]) -> IO[bytes]:
    stream.seek(0)
    copy = io.BytesIO(stream.read())
    with zipfile.ZipFile(copy, "a") as archive:
        archive.writestr("mimetype", _SPREADSHEET)
    return copy


def _attributes(tag: bytes) -> dict[str, str]:
    """Keyed by the last word of each name: table:number-rows-repeated is "repeated"."""
    return {
        name.decode(): unescape((one + other).decode(errors="replace")) for name, one, other in _ATTRIBUTE.findall(tag)
    }


def _elements(xml: bytes, name: str) -> list[dict[str, str]]:
    return list(map(_attributes, re.findall(rb"""<(?:\w+:)?%b (?:[^>"]|"[^"]*")*""" % name.encode(), xml)))


def _require_extent(sheet: str, first: Cell, last: Cell, written: int) -> None:
    """`written` is the size of the sheet's XML, which takes many bytes for each cell that is filled."""
    cells = (last[0] - first[0] + 1) * (last[1] - first[1] + 1)
    if cells > MOST_SHEET_CELLS or cells > max(MOST_SPARSE_CELLS, written):
        raise InputError(
            f"The sheet {quoted(sheet)} reaches to row {last[0] + 1:,} and column {last[1] + 1:,}, which is too far. "
            "Delete any stray cells far from the table, and save it again."
        )
    require_room(_BYTES_PER_CELL * cells)


def _cell(letters: bytes, row: bytes) -> Cell:
    column = 0
    for letter in letters:
        column = 26 * column + letter - ord("A") + 1
    return int(row) - 1, column - 1


def _xlsx_sheet(name: str, xml: bytes, book: bytes) -> SheetMarkup:
    _require_xlsx_extent(name, xml)
    markup = SheetMarkup()
    for hidden in _HIDDEN.finditer(xml):
        if row := _ROW_START.match(xml, xml.rfind(b"<", 0, hidden.start())):
            markup.hidden_rows.append(range(int(row[1]) - 1, int(row[1])))
    is_final = not re.search(rb'fullCalcOnLoad="(1|true)"', book)
    markup.uncalculated = _uncalculated(xml, is_final) if b"f>" in xml else []
    markup.early_days = partial(_early_days, xml, _DAYS_TO_1904 if re.search(rb'date1904="(1|true)"', book) else 0)
    return markup


def _require_xlsx_extent(name: str, xml: bytes) -> None:
    """The size that a sheet declares may be lacking, or count cells that have only a format."""
    declared = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', xml[:4096])
    rows, columns = _cell(*declared.groups()) if declared else (0, 2**14)
    rows = max([rows, *map(int, _ROW_START.findall(xml, max(0, len(xml) - 2**16)))])
    if (rows + 1) * (columns + 1) > min(MOST_SPARSE_CELLS, len(xml)) and (cells := _FILLED.findall(xml)):
        columns_used = [_cell(letters, b"1")[1] for letters in {letters for letters, _ in cells}]
        first, last = (int(cells[0][1]) - 1, min(columns_used)), (int(cells[-1][1]) - 1, max(columns_used))
        _require_extent(name, first, last, len(xml))


def _uncalculated(xml: bytes, is_final: bool) -> list[Cell]:
    """A program that cannot calculate writes nothing for a formula's value, or else 0 and asks to have it redone."""
    by_column = defaultdict(list)
    for letters, row, tag, value in _CALCULATED.findall(xml):
        by_column[letters].append((row, b"text" if b't="str"' in tag and is_final else value))
    blanks = {b""} if is_final else {b"", b"0"}
    unknown = [letters for letters, cells in by_column.items() if all(value in blanks for _, value in cells)]
    return [_cell(letters, row) for letters in unknown for row, _ in by_column[letters]]


def _early_days(xml: bytes, epoch: int) -> dict[Cell, float]:
    return {_cell(letters, row): float(days) + epoch for letters, row, days in _NEGATIVE.findall(xml)}


def _ods_sheets(xml: bytes) -> dict[str, SheetMarkup]:
    starts = [match.start() for match in re.finditer(rb"<table:table ", xml)]
    tables = (xml[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))
    return dict(map(_ods_sheet, tables))


def _ods_sheet(xml: bytes) -> tuple[str, SheetMarkup]:
    top, *rows = re.split(rb"<table:table-row(?=[ >/])", xml)
    name, markup = _elements(top, "table")[0].get("name", ""), SheetMarkup()
    at, first, last, width = 0, None, 0, 0
    for row in rows:
        report("Opening the workbook")
        tag = row[: row.find(b">")]
        count = int(_attributes(tag).get("repeated", 1)) if b"repeated" in tag else 1
        if (end := row.rfind(b"office:value-type=")) >= 0:
            before = row[: row.rfind(b"<", 0, end)]  # the cells before the last one that is filled
            repeats = _ODS_REPEAT.findall(row, 0, row.find(b">", end))
            cells = before.count(b"<table:table-cell") + before.count(b"<table:covered-table-cell") + 1
            first, last = at if first is None else first, at + count - 1
            width = max(width, cells + sum(map(int, repeats)) - len(repeats))
            if b'visibility="collapse"' in tag or b'visibility="filter"' in tag:
                markup.hidden_rows.append(range(at, at + count))
        if b"rows-spanned" in row or b"table:formula" in row:
            _mark_ods_cells(row, at, markup)
        at += count
    _require_extent(name, (first or 0, 0), (last, width - 1), len(xml))
    return name, markup


def _mark_ods_cells(row: bytes, at: int, markup: SheetMarkup) -> None:
    column = 0
    for tag in _ODS_CELL.findall(row):
        if span := re.search(rb'rows-spanned="(\d+)"', tag):
            markup.merges.append(((at, column), (at + int(span[1]) - 1, column)))
        if b"table:formula=" in tag and tag.endswith(b"/") and b"value" not in tag:
            markup.uncalculated.append((at, column))
        column += int(repeat[1]) if (repeat := _ODS_REPEAT.search(tag)) else 1
