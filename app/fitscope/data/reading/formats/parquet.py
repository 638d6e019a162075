"""Parquet files, read as the DataFrames that most of them came from."""

import json
from collections.abc import Container
from itertools import chain, islice
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fitscope.data.kinds import Kind
from fitscope.data.reading.formats.typed import TypedTable, Variable, as_index, table_of
from fitscope.data.reading.model import UNDECLARED, Declared
from fitscope.data.reading.strings import TEXT, tidy
from fitscope.errors import InputError

_CELLS_AT_ONCE = 1_000_000
_UNNAMED_INDEX = "__index_level_"
_PERIOD = "pandas.period"


def read_parquet(stream: IO[bytes], preview: int | None, wanted: Container[str]) -> TypedTable:
    """pandas' row numbers are left out, unless they are among the columns that are `wanted`."""
    try:
        # Old writers' timestamps (INT96) wrap round as nanoseconds, which end in 2262.
        file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 16, coerce_int96_timestamp_unit="us")
        return _read(file, preview, wanted)
    except (pa.ArrowException, OSError, json.JSONDecodeError) as error:
        raise InputError(f"The Parquet file is damaged or incomplete ({error}).") from error


def _read(file: pq.ParquetFile, preview: int | None, wanted: Container[str]) -> TypedTable:
    schema = file.schema_arrow
    kept = [(at, field) for at, field in enumerate(schema) if field.name in wanted or not _is_row_numbers(field)]
    height = min(file.metadata.num_rows, preview or file.metadata.num_rows)
    size = max(1, min(height, max(100, _CELLS_AT_ONCE // max(len(kept), 1))))
    stored = islice(file.iter_batches(size), None if preview is None else -(-height // size))
    batches = ([_without_periods(field, batch.column(at)) for at, field in kept] for batch in stored)
    first = next(batches, [])
    written = {column.get("field_name"): column for column in (schema.pandas_metadata or {}).get("columns", ())}
    variables = [
        Variable(_name(field, wanted), cells, _declared(field, cells, written.get(field.name, {})))
        for (_, field), cells in zip(kept, first, strict=False)
    ]
    parts = enumerate(chain([first], batches), 1)
    return table_of(variables, ((batch, min(1, count * size / max(height, 1))) for count, batch in parts))


def _is_row_numbers(field: pa.Field) -> bool:
    return field.name.startswith(_UNNAMED_INDEX) and as_index(field.type) is None and _frequency(field) is None


def _name(field: pa.Field, wanted: Container[str]) -> str:
    return "" if field.name.startswith(_UNNAMED_INDEX) and field.name not in wanted else str(field.name)


def _declared(field: pa.Field, cells: pa.Array, by_pandas: dict[str, Any]) -> Declared:
    if field.name.startswith(_UNNAMED_INDEX):
        return as_index(cells.type) or UNDECLARED
    is_categorical = by_pandas.get("pandas_type") == "categorical"
    if not pa.types.is_dictionary(cells.type):  # Parquet gives back categories of numbers as plain numbers
        return Declared(Kind.CATEGORY) if is_categorical else UNDECLARED
    # Other writers list the labels as they come.
    has_order = (is_categorical or cells.type.ordered) and "binary" not in str(cells.type)
    levels = cells.dictionary.cast(TEXT).drop_null().to_pylist() if has_order else []
    return Declared(Kind.CATEGORY, tuple(map(tidy, levels)))


def _frequency(field: pa.Field) -> str | None:
    """That of a column of pandas periods. It is in the metadata until pandas registers the type with Arrow."""
    if getattr(field.type, "extension_name", None) == _PERIOD:
        return str(field.type.freq)
    notes = field.metadata or {}
    is_period = notes.get(b"ARROW:extension:name") == _PERIOD.encode()
    return json.loads(notes[b"ARROW:extension:metadata"])["freq"] if is_period else None


def _without_periods(field: pa.Field, cells: pa.Array) -> pa.Array:
    if (frequency := _frequency(field)) is None:
        return cells
    ordinals = getattr(cells, "storage", cells).fill_null(pd.NaT.value).to_numpy()
    return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp())
