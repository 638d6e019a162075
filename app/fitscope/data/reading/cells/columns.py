"""What kind a column is, judged from all its cells."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.kinds import TRUTHS, Kind
from fitscope.data.reading.cells.cell_types import VALUES, cell_type
from fitscope.data.reading.cells.dates import DateCells
from fitscope.data.reading.cells.durations import DurationCells, duration_form
from fitscope.data.reading.cells.missing import AMONG_LABELS, AMONG_VALUES_ARRAY
from fitscope.data.reading.cells.numbers import INFINITY, NumberCells
from fitscope.data.reading.cells.shapes import Shapes, shape_of
from fitscope.data.reading.grid import Column
from fitscope.data.reading.model import HOURS_FIRST, ColumnFormat, Declared
from fitscope.data.reading.phrases import quoted
from fitscope.data.reading.strings import TEXT, flags

_SAMPLE = 50
_MOST_STRAYS = 0.2
_FEW_LEVELS = 10


@dataclass(frozen=True)
class Values:
    """A column of numbers, dates or durations. Its `cells`, at `rows`, still await a decimal mark or a date order."""

    cells: NumberCells | DateCells | DurationCells | None
    rows: np.ndarray
    missing: list[str]  # the spellings of "no value" in the other rows


@dataclass(frozen=True)
class Words:
    """A column of labels. If it looks like numbers or dates, `code` and `details` say why it is not."""

    code: str = ""
    details: tuple[str, ...] = ()
    numbers: NumberCells | None = None  # those among the labels, in case the user changes the column's kind


def judge(column: Column, like: ColumnFormat | None = None) -> Values | Words:
    """Decide between numbers, dates and labels, unless the column is to be `like` another."""
    wanted = like.kind if like else None
    if wanted in (Kind.CATEGORY, Kind.TEXT):
        return Words()
    if column.text is None:
        return Values(None, np.empty(0, int), [])
    known = np.empty(0) if column.numbers is None else column.numbers[~np.isnan(column.numbers)]
    is_missing = pc.is_in(column.text, AMONG_VALUES_ARRAY)
    rows = np.flatnonzero(flags(column.text.is_valid()) & ~flags(is_missing))
    cells = column.text.take(rows) if len(rows) < len(column.text) else column.text
    if not (wanted or len(known) >= len(rows) or _has_values(cells)):
        return Words()
    missing = pc.unique(column.text.filter(is_missing)).to_pylist()
    if not len(rows):
        are_labels = not (wanted or len(known)) and any(map(str.isalpha, set(missing) - AMONG_LABELS))
        return Words() if are_labels else Values(None, rows, missing)

    shapes = Shapes(_as_zeros_and_ones(cells) if wanted is Kind.NUMBER else cells)
    numbers, dates = NumberCells(shapes, known, like), DateCells(shapes)
    as_numbers = numbers.values(numbers.evident)
    is_number, is_date = ~np.isnan(as_numbers), ~np.isnat(dates.values(dates.evident))
    if wanted is not Kind.DATE and (durations := _durations(shapes, len(known), like, column.declared)):
        return Values(durations, rows, missing)
    if wanted:
        return Values(dates if wanted is Kind.DATE and is_date.any() else numbers, rows, missing)
    if is_date.sum() > is_number.sum() + len(known):
        strays = cells.filter(~is_date)
        if dates.are_seasons and is_date.sum() > 1:
            return Words()
        are_few = _are_few(len(strays) + len(known), is_date.sum())
        return Values(dates, rows, missing) if are_few else _mixed(strays, rows)
    good, strays = np.concatenate([known, as_numbers[is_number]]), cells.filter(~is_number)
    if not _are_strays(strays, good):
        return replace(_mixed(strays, rows, len(known)), numbers=numbers)
    if numbers.flags and _are_grades(good):
        return Words("mixed", (quoted(numbers.flagged_example),), numbers)
    if numbers.clash:
        return Words("mixed-units", tuple(map(quoted, numbers.clash)))
    if (code := numbers.code_example) and (known % 1 == 0).all():
        return Words("codes", (quoted(code),))
    return Values(numbers, rows, missing)


def _has_values(cells: pa.Array) -> bool:
    """A cheap look that spares columns of words the full study."""
    sample = cells if len(cells) <= _SAMPLE else cells.take(np.linspace(0, len(cells) - 1, _SAMPLE).astype(int))
    distinct = set(sample.to_pylist())
    return 3 * sum(cell_type(c) in VALUES or bool(duration_form(shape_of(c))) for c in distinct) >= len(distinct)


def _as_zeros_and_ones(cells: pa.Array) -> pa.Array:
    """If all `cells` are true or false."""
    if cells[0].as_py().lower() not in TRUTHS:
        return cells
    truths = pc.index_in(pc.utf8_lower(cells), pa.array(TRUTHS, TEXT))
    return cells if truths.null_count else truths.cast(TEXT)


def _durations(shapes: Shapes, others: int, like: ColumnFormat | None, declared: Declared) -> DurationCells | None:
    """A column that held plain numbers in training may have had any unit, so it takes no durations."""
    if not any(map(duration_form, shapes.names)):
        return None
    cells = DurationCells(shapes)
    if like and (like.durations or declared.is_duration):
        return cells
    good = int(np.isfinite(cells.seconds(HOURS_FIRST)).sum())
    is_open = like is None or like.unit is None
    return cells if is_open and not cells.could_be_codes and _are_few(len(shapes.cells) + others - good, good) else None


def _are_few(strays: int, good: int) -> bool:
    return strays <= _MOST_STRAYS * (strays + good) or (strays == 1 and good > 1)


def _are_strays(cells: pa.Array, numbers: np.ndarray) -> bool:
    """Whether the `cells` that are not numbers are slips and remarks, rather than signs of a column of labels."""
    if not len(cells):
        return True
    words = pc.unique(cells)
    if len(words) > 3:
        return _are_few(len(cells), len(numbers))
    if pc.count_distinct(numbers).as_py() >= _FEW_LEVELS or all(map(INFINITY.fullmatch, words.to_pylist())):
        return len(numbers) > 0  # one remark, such as "<0.1", may stand in many cells
    if len(cells) > 2 * len(words) and all(word[0].isdigit() for word in words.to_pylist()):
        return False  # 0, 1, 2 and 3+
    return _are_few(len(cells), len(numbers))


def _are_grades(numbers: np.ndarray) -> bool:
    """Whether these are a few repeated whole numbers, among which 2* is a grade of its own."""
    distinct = np.unique(numbers)
    return len(distinct) < _FEW_LEVELS and 2 * len(distinct) <= len(numbers) and not (distinct % 1).any()


def _mixed(strays: pa.Array, rows: np.ndarray, known: int = 0) -> Words:
    mostly_values = 0 < 2 * len(strays) <= len(rows) + known
    return Words("mixed", (quoted(strays[0].as_py()),)) if mostly_values else Words()


def rough_numbers(column: Column) -> np.ndarray:
    """The column's numbers, judged without its neighbours."""
    values = judge(column, ColumnFormat(Kind.NUMBER))
    numbers = column.known_numbers().copy()
    if isinstance(values, Values) and isinstance(values.cells, NumberCells):
        numbers[values.rows] = values.cells.values(values.cells.evident)
    return numbers
