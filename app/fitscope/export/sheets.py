"""Writing the sheets of an .xlsx file. Text is always stored as text, and only a `Formula` is calculated."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from numbers import Real
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError, FileSizeError

from fitscope.data.kinds import date_text
from fitscope.errors import InputError
from fitscope.export.sheet_rows import markup
from fitscope.progress import report, steps
from fitscope.wording import shortened

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_575, 16_384, 32_767  # Excel's limits, less a row for the names
FIRST_DATE = datetime(1900, 3, 1)  # Excel's calendar is wrong or absent before it
BLOCK_CELLS, FEW_ROWS = 50_000, 50
A4 = 9
LINE_POINTS, MOST_POINTS = 15, 409  # of a row's height
UPRIGHT_WIDTH, WIDEST_PAGE = 125, 220  # in characters; a wider sheet would be too small to read on one page
DAY, TIME = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"
HEADING = {"bold": True, "bg_color": "#E3EEFA", "bottom": 1, "bottom_color": "#1668B3"}
STYLES: dict[str, dict[str, Any]] = {
    "": {},
    "title": {"bold": True, "font_size": 14},
    "heading": HEADING,
    "number heading": HEADING | {"align": "right"},
    "prose": {"text_wrap": True, "valign": "top", "align": "left"},
    "note": {"font_color": "#647082"},
    "input": {"bg_color": "#FDF3DC", "border": 1, "border_color": "#D8DDE5", "align": "right"},
}


@dataclass(frozen=True)
class Formula:
    text: str
    value: float | str  # shown by programs that do not calculate


@dataclass(frozen=True)
class Styled:
    value: Any
    style: str
    number_format: str = "General"


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0")


class Book:
    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._formats: dict[tuple[str, str], Any] = {}

    def add(self, name: str, rows: Iterable[Sequence[Any]], widths: Sequence[float]) -> Any:
        sheet = self._workbook.add_worksheet(name)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        sheet.set_paper(A4)
        if sum(widths) > UPRIGHT_WIDTH:
            sheet.set_landscape()
        if sum(widths) <= WIDEST_PAGE:
            sheet.fit_to_pages(1, 0)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                self._write(sheet, row, column, cell)
            if isinstance(next(iter(cells), None), Styled) and (lines := _prose_lines(cells, widths)) > 1:
                sheet.set_row(row, min(LINE_POINTS * lines, MOST_POINTS))
        return sheet

    def add_table(self, name: str, frame: pd.DataFrame) -> None:
        if len(frame) > MOST_ROWS or len(frame.columns) > MOST_COLUMNS:
            raise InputError(
                f"A sheet holds at most {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns, and this table has "
                f"{len(frame):,} and {len(frame.columns):,}. Save it as .csv."
            )
        first = frame.head(20).to_numpy(object).T
        widths = [_width([label, *cells]) for label, cells in zip(frame.columns, first, strict=True)]
        names = [headings(str(name), numeric=dtype.kind in "fiuM")[0] for name, dtype in frame.dtypes.items()]
        sheet, length = self.add(name, [names], widths), max(BLOCK_CELLS // max(len(frame.columns), 1), 1)
        sheet.freeze_panes(1, 0)
        for start in steps("Writing the rows", range(0, len(frame), length)):
            self._write_rows(sheet, start + 1, frame.iloc[start : start + length])

    def _write_rows(self, sheet: Any, first: int, block: pd.DataFrame) -> None:
        """XlsxWriter holds a row back until a later one begins, so those between can go in ahead of it."""
        last = block.iloc[-1:].to_numpy(object)[0]
        is_quick = len(block) > FEW_ROWS and any(not pd.isna(cell) and cell != "" for cell in last)
        above = markup(block.iloc[:-1], first + 1, self._date_style) if is_quick else None
        skipped = 0 if above is None else len(block) - 1
        for row, cells in enumerate(block.iloc[skipped:].to_numpy(object).tolist(), first + skipped):
            for column, cell in enumerate(cells):
                self._write(sheet, row, column, cell)
        sheet.row_data_fh.write(above or "")

    def _date_style(self, has_time: bool) -> int:
        return int(self._format("", TIME if has_time else DAY)._get_xf_index())

    def _write(self, sheet: Any, row: int, column: int, cell: Any, style: str = "", shown: str = "General") -> None:
        if isinstance(cell, Styled):
            return self._write(sheet, row, column, cell.value, cell.style, cell.number_format)
        if isinstance(cell, float | Real) and math.isfinite(cell):
            sheet.write_number(row, column, _Exact(cell), self._format(style, shown))
        elif isinstance(cell, Formula):
            sheet.write_formula(row, column, cell.text, self._format(style, shown), cell.value)
        elif pd.isna(cell) or cell == "":
            sheet.write_blank(row, column, None, self._format(style, shown))
        elif isinstance(cell, datetime) and cell >= FIRST_DATE:
            shown = DAY if cell.time() == datetime.min.time() else TIME
            sheet.write_datetime(row, column, cell, self._format(style, shown))
        else:
            text = date_text(cell) if isinstance(cell, datetime) else str(cell)
            self._write_text(sheet, row, column, text, self._format(style, shown))
        return None

    def _write_text(self, sheet: Any, row: int, column: int, text: str, format: Any) -> None:
        if len(text) > MOST_CHARACTERS:
            raise InputError(
                f"A cell holds at most {MOST_CHARACTERS:,} characters, and “{shortened(text, 30)}” has more. "
                "Save the table as .csv."
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
            sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [format]))
        else:
            sheet.write_string(row, column, text, format)

    def _format(self, style: str, shown: str) -> Any:
        if not style and shown == "General":
            return None
        if (style, shown) not in self._formats:
            self._formats[style, shown] = self._workbook.add_format(STYLES[style] | {"num_format": shown})
        return self._formats[style, shown]


@contextmanager
def book_in(file: BinaryIO) -> Iterator[Book]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        workbook = Workbook(file, {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True})
        try:
            yield Book(workbook)
            report("Packing the workbook")
            with suppress(FileSizeError):  # dropping it closes XlsxWriter's archive while the file is still open
                workbook.close()
                return
            raise InputError("A sheet holds at most 2 GB, and this table is too large. Save it as .csv.")
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in workbook.worksheets():
                sheet.row_data_fh.close()


def headings(*names: str, numeric: bool = False) -> list[Styled]:
    return [Styled(name, "number heading" if numeric else "heading") for name in names]


def _prose_lines(cells: Sequence[Any], widths: Sequence[float]) -> int:
    """The lines that a row's wrapped text takes, since not every spreadsheet makes room for them."""
    return max(
        (
            sum(len(textwrap.wrap(line, int(width))) or 1 for line in str(cell.value).splitlines())
            for cell, width in zip(cells, widths, strict=False)
            if isinstance(cell, Styled) and cell.style == "prose"
        ),
        default=1,
    )


def _width(cells: Sequence[Any]) -> float:
    return min(max(10 if isinstance(cell, float) else len(str(cell)) for cell in cells), 60) + 3
