"""Where a table starts among the first rows of a file or sheet, and what its columns are called."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fitscope.data.reading.cells.cell_types import Row, filled, is_rule
from fitscope.data.reading.layout.head import Head
from fitscope.data.reading.layout.names import header_names, unique_names
from fitscope.data.reading.layout.subheader import is_subheader, joined_names
from fitscope.data.reading.limits import require_width
from fitscope.data.reading.model import Choice, Note
from fitscope.data.reading.phrases import named, places_named, quoted
from fitscope.data.reading.strings import tidy
from fitscope.errors import InputError

HEAD_ROWS = 1000  # a header is looked for this far down
_ROWS_COMPARED = 200  # with a second row of the header


@dataclass(frozen=True)
class Layout:
    """Rows are counted from 0."""

    header: int | None
    start: int  # the first row below the header and its units
    names: list[str]  # one for each column, and empty if it has none
    sample: Sequence[Row]  # some rows of data
    notes: list[Note]
    in_sheet: bool
    descriptions: dict[int, str]  # by column, from the row below the header


def find_layout(rows: Sequence[Row], header_row: int | None, *, in_sheet: bool, known: Collection[str]) -> Layout:
    """Judge `rows`, whose cells are trimmed. `header_row` is the user's choice, as in ReadOptions.

    With `known` names, as for rows to predict, a sparse first row of a table with no header is data, not a title.
    """
    if header_row and header_row > len(rows):
        place = places_named([header_row - 1], in_sheet).capitalize()
        raise InputError(f"{place} cannot be the header: there are only {len(rows):,}.")
    head = Head(rows, max(0, (header_row or 0) - 1))
    if header_row is None:
        first = head.first_of_table()
        header = head.find_header(head.used[first])
    else:
        first, header = head.past_prose(head.first_full()), header_row - 1 if header_row else None
    while header is None and known and first and len(rows[head.used[first - 1]]) == head.length:
        first -= 1
    below = head.used[first:] if header is None else [at for at in head.used if at > header]
    units = head.units(below) if header is not None else []
    first_row, *later = [rows[at] for at in below[:_ROWS_COMPARED]] or [[]]
    second = header is not None and is_subheader(rows[header], first_row, later, head.values)
    units = units or (below[:1] if second else [])
    sample = [rows[at] for at in below[len(units) :]]
    start = below[0] if header is None else max([header, *units]) + 1
    while header is None and known and start and len(rows[start - 1]) == head.length:
        start -= 1  # so that empty first rows are mentioned
    while start < len(rows) and is_rule(rows[start]):
        start += 1

    notes = []
    if above := [at for at in range(start if header is None else header) if filled(rows[at])]:
        text = f"Skipped {places_named(above, in_sheet)} above the table, starting {quoted(' '.join(rows[above[0]]))}."
        notes.append(Note("above", text))
    if units:
        cells = [cell for cell in rows[units[0]] if cell]
        what = "more of the header" if second else "units or descriptions"
        notes.append(Note("units", f"Skipped {places_named(units, in_sheet)}, with {what}: {named(cells)}."))
    if header is None:
        names = [""] * max(map(len, sample))
        if header_row is None:
            choice = Choice("It holds the names", "header_row", start + 1)
            text = "The first row looks like data, so the columns were numbered."
            notes.append(Note("no-header", text, (), (choice,)))
    else:
        names = header_names(rows, header, sample)
        if second:  # a model may have been trained on the names of the first row alone
            spellings = joined_names(names, list(map(tidy, rows[units[0]])), head.values), names
            names = max(spellings, key=lambda names: sum(name in known for name in unique_names(names)[0]))
    require_width(len(names))
    described = enumerate(rows[units[0]][: len(names)]) if units and not second else ()
    return Layout(header, start, names, sample, notes, in_sheet, {at: tidy(cell) for at, cell in described if cell})
