"""Where a table starts among the first rows of a file or sheet, and what its columns are called."""

from collections.abc import Sequence
from dataclasses import dataclass

from fitscope.data.reading.cell_types import Row, filled, is_rule
from fitscope.data.reading.head import Head
from fitscope.data.reading.limits import require_width
from fitscope.data.reading.model import Choice, Note
from fitscope.data.reading.names import header_names
from fitscope.data.reading.phrases import named, quoted, rows_named
from fitscope.errors import InputError

HEAD_ROWS = 1000  # a header is looked for this far down


@dataclass(frozen=True)
class Layout:
    """Rows are counted from 0."""

    header: int | None
    start: int  # the first row below the header and its units
    names: list[str]  # one for each column, and empty if it has none
    sample: Sequence[Row]  # some rows of data
    notes: list[Note]


def find_layout(rows: Sequence[Row], header_row: int | None = None) -> Layout:
    """Judge `rows`, whose cells are trimmed. `header_row` is the user's word, as in ReadOptions."""
    if header_row and header_row > len(rows):
        raise InputError(f"Row {header_row:,} cannot be the header: there are only {len(rows):,} rows.")
    head = Head(rows, max(0, (header_row or 0) - 1))
    if header_row is None:
        first = head.first_of_table()
        header = head.find_header(head.used[first])
    else:
        first, header = head.past_prose(head.first_full()), header_row - 1 if header_row else None
    below = head.used[first:] if header is None else [at for at in head.used if at > header]
    units = head.units(below) if header is not None else []
    sample = [rows[at] for at in below[len(units) :]]
    start = below[0] if header is None else max([header, *units]) + 1
    while start < len(rows) and is_rule(rows[start]):
        start += 1

    notes = []
    if above := [at for at in range(start if header is None else header) if filled(rows[at])]:
        text = f"Skipped {rows_named(above)} above the table, starting {quoted(' '.join(rows[above[0]]))}."
        notes.append(Note("above", text))
    if units:
        cells = [cell for cell in rows[units[0]] if cell]
        notes.append(Note("units", f"Skipped {rows_named(units)}, with units or descriptions: {named(cells)}."))
    if header is None:
        names = [""] * max(map(len, sample))
        if header_row is None:
            choice = Choice(f"Row {start + 1} holds the names", "header_row", start + 1)
            notes.append(
                Note("no-header", "The first row looks like data, so the columns were numbered.", (), (choice,))
            )
    else:
        names = header_names(rows, header, sample)
    require_width(len(names))
    return Layout(header, start, names, sample, notes)
