"""Parquet files, whose layout and numbers need no judging."""

from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fitscope.data.kinds import Kind
from fitscope.data.reading.grid import Grid, stack
from fitscope.data.reading.limits import require_width
from fitscope.data.reading.model import ColumnFormat, Note
from fitscope.data.reading.phrases import named
from fitscope.data.reading.strings import tidy, trimmed
from fitscope.errors import InputError

_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class ParquetTable:
    names: list[str]
    grid: Grid
    declared: list[ColumnFormat | None]  # where the file says that a column is a category
    notes: list[Note]


def read_parquet(stream: IO[bytes], preview: int | None) -> ParquetTable:
    try:
        return _read(pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 16), preview)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is damaged or incomplete ({error}).") from error


def _read(file: pq.ParquetFile, preview: int | None) -> ParquetTable:
    schema = file.schema_arrow
    kept = [at for at, field in enumerate(schema) if _is_simple(field.type)]
    height = min(file.metadata.num_rows, preview or file.metadata.num_rows)
    if not kept or not height:
        raise InputError("There is no table: the file has no rows, or no column of single values.")
    require_width(len(kept))
    types = [schema.field(at).type for at in kept]
    numeric = {at: line for line, at in enumerate(at for at, kind in enumerate(types) if _is_number(kind))}
    size = min(height, max(100, _CELLS_AT_ONCE // len(kept)))
    batches = islice(file.iter_batches(size), None if preview is None else -(-height // size))
    grid = stack(
        (_grid([batch.column(at) for at in kept], numeric), min(1, count * size / height))
        for count, batch in enumerate(batches, 1)
    )
    assert grid is not None
    notes = []
    if skipped := [field.name for field in schema if not _is_simple(field.type)]:
        notes.append(Note("nested", f"Left out {named(skipped)}, whose cells are lists, records or binary data."))
    declared = [ColumnFormat(Kind.CATEGORY) if pa.types.is_dictionary(kind) else None for kind in types]
    return ParquetTable([tidy(schema.field(at).name) for at in kept], grid, declared, notes)


def _is_simple(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType))


def _is_number(kind: pa.DataType) -> bool:
    return any(test(kind) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_duration))


def _grid(columns: list[pa.Array], numeric: dict[int, int]) -> Grid:
    height = len(columns[0])
    numbers, texts = np.full((len(numeric), height), np.nan), {}
    for at, cells in enumerate(columns):
        if pa.types.is_duration(cells.type):
            numbers[numeric[at]] = cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
        elif at in numeric and _fits_a_float(cells):
            numbers[numeric[at]] = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        elif cells.null_count < height:
            texts[at] = trimmed(_without_named_zone(cells))
    return Grid(numeric, numbers, texts, np.ones(height, np.int32), short=np.zeros(height, bool))


def _without_named_zone(cells: pa.Array) -> pa.Array:
    """To spell a time in a named zone, Arrow needs a database of zones, which a system may lack."""
    is_zoned = pa.types.is_timestamp(cells.type) and cells.type.tz
    return cells.cast(pa.timestamp(cells.type.unit, "+00:00")) if is_zoned else cells


def _fits_a_float(cells: pa.Array) -> bool:
    """Infinities and long identifiers go the way of text, where they are pointed out."""
    most = 2**53 if pa.types.is_integer(cells.type) else np.inf
    return (pc.max(pc.abs(cells.cast(pa.float64(), safe=False))).as_py() or 0) < most or cells.null_count == len(cells)
