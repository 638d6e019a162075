"""From a source of rows to a frame, by the same steps for text, workbooks and the clipboard."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fitscope.data.kinds import Kind
from fitscope.data.reading.cells.cell_types import COLUMNS_JUDGED, CellType, Row, cell_type
from fitscope.data.reading.cells.columns import Values, Words, judge
from fitscope.data.reading.cells.context import date_of_clock, in_context, with_time_of_day
from fitscope.data.reading.cells.typist import Typist
from fitscope.data.reading.formats.plain import PlainNumbers
from fitscope.data.reading.formats.source import Source
from fitscope.data.reading.formats.typed import TypedTable
from fitscope.data.reading.grid import Column, Grid, Part, stack
from fitscope.data.reading.layout.body import NO_ROWS, data_rows
from fitscope.data.reading.layout.names import match_names, matches, unique_names
from fitscope.data.reading.layout.start import Layout, find_layout
from fitscope.data.reading.model import EVERY_COLUMN, Choice, ColumnFormat, Formats, Note, Reading, ReadOptions
from fitscope.data.reading.phrases import named
from fitscope.data.reading.strings import TEXT, name_key
from fitscope.errors import InputError
from fitscope.progress import steps
from fitscope.wording import counted

_ROWS_SAMPLED = 100


def read_source(source: Source, options: ReadOptions, preview: int | None, like: Formats) -> Reading:
    header_row = _row_naming(like, source.head) if options.header_row is None else options.header_row
    layout = find_layout(source.head, header_row, in_sheet=source.separator is None, known=like)
    names = unique_names(layout.names)[0]
    formats = match_names(names, like)
    kinds_known = any(formats)
    formats, asked = _with_labels(names, formats, options)
    typist = Typist(options, source.separator)
    if source.separator:
        typist.observe(map(judge, _sample_columns(layout.sample)))
    mark = typist.agreed("decimal")
    if not (mark or typist.evident[","]) and source.separator == ",":
        mark = "."
    as_text = _unlike_numbers(layout)
    as_text |= {at for at, known in enumerate(formats) if known and known.kind is not Kind.NUMBER}
    while True:
        grid, whole = _gather(source, layout, PlainNumbers(len(layout.names), as_text, mark), preview)
        rows, notes = data_rows(grid, layout, whole=whole, keep_footer=options.keep_footer, kinds_known=kinds_known)
        grid = replace(grid.take(rows), declared=source.declared(layout))
        for at, text in layout.descriptions.items():
            grid.declared[at] = replace(grid.column(at).declared, description=text)
        judged = _judge_columns(grid, formats)
        # Far down a long file, a column may turn out not to be the plain numbers that its first blocks were taken for.
        hasty = {at for at in grid.texts if source.separator and _was_hasty(grid.column(at), judged[at], mark)}
        if hasty <= as_text:
            break
        as_text |= hasty
    reading = _type_columns(grid, layout.names, judged, formats, typist, preview)
    header_row = 0 if layout.header is None else layout.header + 1
    return replace(
        reading,
        options=replace(reading.options, separator=source.separator, header_row=header_row),
        notes=(*layout.notes, *source.notes(names), *notes, *asked, *reading.notes),
    )


def read_typed(table: TypedTable, options: ReadOptions, preview: int | None, like: Formats) -> Reading:
    """A table whose layout needs no judging."""
    formats = match_names(table.names, like)
    for at, declared in table.grid.declared.items():
        if declared.kind and not formats[at]:
            formats[at] = ColumnFormat(declared.kind, levels=declared.levels)
    formats, asked = _with_labels(table.names, formats, options)
    typist = Typist(replace(options, sheet=None, separator=None, header_row=None, keep_footer=None), ",")
    reading = _type_columns(table.grid, table.names, _judge_columns(table.grid, formats), formats, typist, preview)
    return replace(reading, notes=(*table.notes, *asked, *reading.notes))


def _with_labels(
    names: Sequence[str], formats: Sequence[ColumnFormat | None], options: ReadOptions
) -> tuple[list[ColumnFormat | None], list[Note]]:
    """`formats`, with the columns that the user wants as labels made so, and notes that offer to undo it."""
    found = dict(zip(options.as_labels or (), matches(names, options.as_labels or ()), strict=True))
    undo, notes = (Choice("Work out the kinds", "as_labels", None),), []
    if present := tuple(names[at] for at in found.values() if at is not None):
        notes.append(Note("as-labels", f"Read {named(present)} as labels, as asked.", present, undo))
    if absent := [name for name, at in found.items() if at is None]:
        notes.append(Note("no-such-column", f"There is no column {named(absent)} to read as labels.", (), undo))
    return [ColumnFormat(Kind.CATEGORY) if at in found.values() else known for at, known in enumerate(formats)], notes


def _row_naming(like: Formats, head: Sequence[Row]) -> int | None:
    """The first row, counted from 1, that holds only known names, since a row or two of data say little."""
    known = set(map(name_key, like))
    for number, row in enumerate(head[:_ROWS_SAMPLED] if like else (), 1):
        names = {name_key(cell) for cell in row[:COLUMNS_JUDGED]} - {""}
        if names <= known and len(names) == len(row[:COLUMNS_JUDGED]) == len(head[-1][:COLUMNS_JUDGED]):
            return number
    return None


def _sample_columns(sample: Sequence[Row]) -> list[Column]:
    """Some of the first columns with a point or comma, which may show the decimal mark."""
    rows = [row[:COLUMNS_JUDGED] for row in sample[:_ROWS_SAMPLED]]
    marked = [cells for cells in zip_longest(*rows, fillvalue="") if any("." in cell or "," in cell for cell in cells)]
    marked = marked[:: len(marked) // 12 + 1]
    return [Column(len(cells), text=pa.array([cell or None for cell in cells], TEXT)) for cells in marked]


def _unlike_numbers(layout: Layout) -> set[int]:
    """The columns that are not worth trying as plain numbers."""
    width = len(layout.names)
    found = [{at for at, cell in enumerate(row[:width]) if not _may_be_plain(cell)} for row in layout.sample[:2]]
    return set.intersection(*found) if found else set()


def _may_be_plain(cell: str) -> bool:
    return not cell.lstrip("+-").strip("0123456789.,") or cell_type(cell) in (CellType.NUMBER, CellType.MISSING)


def _gather(source: Source, layout: Layout, plain: PlainNumbers, preview: int | None) -> tuple[Grid, bool]:
    """The rows, and whether they are all that there are."""
    with closing(source.parts(layout, plain, hurry=preview is not None)) as parts:
        grid = stack(parts if preview is None else _first(parts, preview))
        whole = next(parts, None) is None
    if grid is None:
        raise InputError(NO_ROWS)
    return grid, whole


def _first(parts: Iterator[Part], rows: int) -> Iterator[Part]:
    for part, _ in parts:
        yield part, 1.0  # no room is to be reserved for the rest
        if (rows := rows - int(np.count_nonzero(part.filled))) < 0:
            return


def _was_hasty(column: Column, judged: Values | Words, mark: str | None) -> bool:
    if not column.has_numbers():
        return False
    return isinstance(judged, Words) or bool(mark and judged.cells and judged.cells.evident not in (None, mark))


def _judge_columns(grid: Grid, formats: Sequence[ColumnFormat | None]) -> list[Values | Words]:
    return [judge(grid.column(at), known) for at, known in enumerate(steps("Studying the columns", formats))]


def _type_columns(
    grid: Grid,
    written: Sequence[str],
    judged: Sequence[Values | Words],
    formats: Sequence[ColumnFormat | None],
    typist: Typist,
    preview: int | None,
) -> Reading:
    """Give each column its name and its values."""
    with_text = grid.texts.keys() | grid.missing.keys()
    used = [at for at, name in enumerate(written) if name or at in with_text or grid.column(at).has_numbers()]
    names, notes = unique_names([written[at] for at in used])
    if inner := used[-1] - used[0] + 1 - len(used):
        notes.append(Note("blank-columns", f"Skipped {counted(inner, 'column')} with no name and no values."))
    typist.observe(judged)
    typist.observe_codes(cells := list(grid.columns(used)))
    columns, found = {}, {}
    for name, at, column in zip(names, steps("Reading the columns", used), cells, strict=True):
        typist.remarks.cite("missing", name, sorted(grid.missing.get(at, ())))
        own = judged[at] if formats[at] else in_context(name, column, judged[at], judged[max(at - 1, 0) : at + 2])
        values, found[name] = typist.read(name, column, own, formats[at])
        columns[name] = grid.numeric[at] if at in grid.numeric and values is column.numbers else values
        if column.declared.description:
            found[name] = replace(found[name], description=column.declared.description)
    for name, clock in _times_of_day(columns, [formats[at] for at in used], found):
        if (dates := with_time_of_day(np.asarray(columns[name]), pd.Series(columns[clock]))) is not None:
            columns[name], found[name] = dates, replace(found[name], time_column=clock)
            typist.remarks.cite("time-of-day", name, [clock])
    notes += _absent_codes(names, typist.options)
    options = replace(
        typist.options,
        decimal=typist.options.decimal or _commonest([known.decimal for known in found.values()]),
        date_order=typist.options.date_order or _commonest([known.date_order for known in found.values()]),
    )
    frame = _frame(columns, grid.numbers)
    notes += typist.remarks.notes(typist.options)
    return Reading(frame if preview is None else frame.head(preview), options, (), found, tuple(notes))


def _times_of_day(
    columns: Mapping[str, Any], trained: Sequence[ColumnFormat | None], found: Formats
) -> Iterator[tuple[str, str]]:
    """Columns of dates, with the labels that may hold their time of day: as in training, or else a neighbour."""
    names, kinds = list(columns), [found[name].kind for name in columns]
    for at, known in enumerate(trained) if Kind.DATE in kinds else ():
        if kinds[at] is Kind.DATE and known and known.time_column:
            place = matches(names, [known.time_column])[0]
            if place is not None and kinds[place] in (Kind.CATEGORY, Kind.TEXT):
                yield names[at], names[place]
        elif kinds[at] in (Kind.CATEGORY, Kind.TEXT):
            beside = [names[near] for near in (at - 1, at + 1) if 0 <= near < len(names) and not trained[near]]
            dates = {name: columns[name] for name in beside if found[name].kind is Kind.DATE}
            if name := date_of_clock(names[at], dates):
                yield name, names[at]


def _absent_codes(names: Sequence[str], options: ReadOptions) -> list[Note]:
    asked = [name for name, _ in options.missing_codes or () if name != EVERY_COLUMN]
    absent = [name for name, at in zip(asked, matches(names, asked), strict=True) if at is None]
    undo = Choice("Work out the codes", "missing_codes", None)
    text = f"There is no column {named(absent)} to have codes for missing values."
    return [Note("no-such-column", text, (), (undo,))] if absent else []


def _commonest(values: list[str | None]) -> str | None:
    return next((value for value, _ in Counter(values).most_common() if value), None)


def _frame(columns: Mapping[str, Any], numbers: np.ndarray) -> pd.DataFrame:
    """Columns that are given as indexes into `numbers` share its memory, which keeps wide tables quick."""
    pieces = []
    offsets = [values - at if isinstance(values, int) else None for at, values in enumerate(columns.values())]
    for offset, run in groupby(zip(offsets, columns, strict=True), key=lambda pair: pair[0]):
        names = [name for _, name in run]
        if offset is None:
            pieces.append(pd.DataFrame({name: columns[name] for name in names}, copy=False))
        else:
            block = numbers[columns[names[0]] :][: len(names)]
            pieces.append(pd.DataFrame(block.T, columns=names, copy=False))
    return pd.concat(pieces, axis=1)
