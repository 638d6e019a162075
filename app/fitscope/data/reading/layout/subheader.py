"""A second row of the header, which holds no data though it is as wide as the rows that do."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from fitscope.data.reading.cells.cell_types import CellType, Row, ValueColumns, cell_type

_FEWEST_ROWS = 3
_ANSWER = re.compile(r"(?i)(open-ended )?response")  # what SurveyMonkey writes below a question
_NAMES_THE_HEADER = re.compile(r"(?i)(time|year|period|date)s?([ _]period)?|.*\(labels\)")


def is_subheader(header: Row, row: Row, data: Sequence[Row], values: ValueColumns) -> bool:
    """Whether `row`, which lies between the `header` and the `data`, belongs to the header."""
    if len(data) < _FEWEST_ROWS or values.fitting(row):
        return False
    if _names_the_rows(header, row, values):
        return True
    columns = list(zip_longest(*data, fillvalue=""))
    words = {at: cell for at, cell in enumerate(row[: len(columns)]) if cell_type(cell) is CellType.WORD}
    unseen = [at for at, word in words.items() if word not in columns[at]]
    if any(_ANSWER.fullmatch(words[at]) for at in unseen):
        return True
    # In a column of numbers, or of labels that recur, a word that never comes again is not data.
    strange = [at for at in unseen if at in values.types or 2 * len(set(columns[at])) <= len(data)]
    lacks_key = any(all(columns[at]) and not any(row[at : at + 1]) for at in values.types if at < len(columns))
    fills_gaps = any(not any(header[at : at + 1]) for at in words if at)
    return lacks_key and (fills_gaps or (not row[0] and len(strange) > 1 and 2 * len(strange) > len(words)))


def are_answers(header: Row, row: Row) -> bool:
    """Whether `row` is what a survey's export puts below its questions, however many more cells it fills."""
    return bool(header[0] and not row[0]) and any(map(_ANSWER.fullmatch, row))


def _names_the_rows(header: Row, row: Row, values: ValueColumns) -> bool:
    """Whether this is a cross table, whose corner labels the header (TIME) and, in `row`, the rows (GEO)."""
    is_across = len(values.fitting(header)) > 1 or sum(cell_type(name) is CellType.DATE for name in header) > 1
    return bool(is_across and _NAMES_THE_HEADER.fullmatch(header[0]) and row[0] and not values.foreign(row))


def joined_names(names: Sequence[str], below: Row, values: ValueColumns) -> list[str]:
    """A question that spans several columns is put before each one's option."""
    pairs = list(zip_longest(names, below[: len(names)], fillvalue=""))
    if _names_the_rows(names, below, values):
        return [own or name for name, own in pairs]
    joined, question = [], ""
    for at, (name, own) in enumerate(pairs):
        question = name or question
        spans = not name or (not any(names[at + 1 : at + 2]) and any(below[at + 1 : at + 2]))
        joined.append(f"{question} {own}".strip() if own and spans and not _ANSWER.fullmatch(own) else name)
    return joined
