"""A first look at single cells, from which the layout of a table is judged."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from itertools import zip_longest

from fitscope.data.reading.cells.date_forms import date_form
from fitscope.data.reading.cells.missing import AMONG_VALUES
from fitscope.data.reading.cells.numbers import number_form
from fitscope.data.reading.cells.shapes import shape_of

COLUMNS_JUDGED = 100  # the layout of a wide table shows in its first columns

_UNDETECTED = {"BDL", "BLQ", "BQL", "BLOQ", "<DL", "<MDL", "<LOD", "<LOQ", "<LLOQ"}  # as laboratories write it

Row = Sequence[str]


class CellType(Enum):
    EMPTY = "empty"
    MISSING = "missing"
    NUMBER = "number"
    AMOUNT = "amount"  # a number with a unit, as a name such as "10 yr" is too
    DATE = "date"
    WORD = "word"


VALUES = (CellType.NUMBER, CellType.AMOUNT, CellType.DATE)


@lru_cache(maxsize=1 << 15)
def cell_type(cell: str) -> CellType:
    if not cell:
        return CellType.EMPTY
    if cell in AMONG_VALUES or cell in _UNDETECTED:
        return CellType.MISSING
    if len(cell) > 60:
        return CellType.WORD
    shape = shape_of(cell)
    if date_form(shape):
        return CellType.DATE
    if form := number_form(shape):
        return CellType.AMOUNT if form.unit[:1].isalpha() else CellType.NUMBER
    return CellType.WORD


def filled(row: Row) -> int:
    return len(row) - row.count("")


def is_comment(cell: str) -> bool:
    """Whether a row that starts with `cell` may be a comment, or the fence around a table copied from Markdown."""
    return cell.startswith(("#", "//", "```", "% ", "%%")) and (cell == "#" or cell not in AMONG_VALUES)


def is_rule(row: Row) -> bool:
    """Whether the row is a rule drawn with dashes."""
    return any(len(cell) >= 3 for cell in row[:3]) and not any(cell.strip("-=_+:|─ ") for cell in row)


class ValueColumns:
    """The columns of `rows` that hold mostly numbers or mostly dates, as a yardstick for single rows."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.types: dict[int, CellType] = {}
        for column, cells in enumerate(zip_longest(*(row[:COLUMNS_JUDGED] for row in rows), fillvalue="")):
            counts = Counter(map(cell_type, cells))
            usual = max(VALUES, key=counts.__getitem__)
            if counts[usual] >= max(1, counts[CellType.WORD]):
                self.types[column] = usual

    def fitting(self, row: Row) -> list[str]:
        """The row's cells that are what their columns hold."""
        return [row[at] for at, usual in self.types.items() if at < len(row) and cell_type(row[at]) is usual]

    def foreign(self, row: Row) -> list[str]:
        """The row's cells that are something else, such as the name above a column of numbers."""
        return [
            row[at]
            for at, usual in self.types.items()
            if at < len(row) and cell_type(row[at]) not in (usual, CellType.EMPTY, CellType.MISSING)
        ]

    def are_names(self, row: Row) -> bool:
        return len(self.foreign(row)) >= max(1, len(self.fitting(row)))
