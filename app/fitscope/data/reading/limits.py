"""How much the reader takes on."""

from fitscope.errors import InputError
from fitscope.memory import require_memory

MOST_TEXT_BYTES = 20e9  # unpacked
MOST_WORKBOOK_BYTES = 4e9  # unpacked
MOST_SHEET_CELLS = 100_000_000  # between its corners
MOST_SPARSE_CELLS = 20_000_000  # the same, if nearly all are empty
MOST_ROW_BYTES = 32e6
MOST_COLUMNS = 200_000

_WAY_OUT = "Save a part of it, with fewer rows or columns, and open that."


def require_size(size: float, most: float, what: str) -> None:
    if size > most:
        raise InputError(f"{what} is larger than the limit of {most / 1e6:,.0f} MB. {_WAY_OUT}")


def require_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. {_WAY_OUT}")


def require_room(needed: float) -> None:
    require_memory(needed, "Reading this table", _WAY_OUT)
