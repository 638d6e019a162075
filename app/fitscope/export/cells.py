"""A table as delimited text, for CSV files and the clipboard. A spreadsheet finds no formula in it."""

import codecs
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from fitscope.data.kinds import date_text, label_of
from fitscope.data.reading import FORMULA_START
from fitscope.progress import steps

BLOCK_CELLS = 2**18
SIGNED_NUMBER = r"^\s*[-+][$€£¥]?[\d.,\s]*([eE][-+]?\d+)?\s*[%‰$€£¥]?$"


def as_cells(frame: pd.DataFrame, decimal: str = ".") -> str:
    """Tab-separated text, with a line of names, that pastes into a spreadsheet as cells."""
    table = _as_values(frame)
    columns = [
        pc.replace_substring(column.cast(pa.string()), ".", decimal if pa.types.is_floating(column.type) else ".")
        for column in table.columns
    ]
    texts = pd.DataFrame({at: column.to_pandas() for at, column in enumerate(columns)})
    # Some versions of Python quote a cell for a carriage return only if the lines end in one.
    lines: str = texts.to_csv(sep="\t", index=False, header=table.column_names, lineterminator="\r\n")
    return lines.replace("\r\n", "\n")


def write_csv(frame: pd.DataFrame, file: BinaryIO) -> None:
    """Numbers take the fewest digits that read back exactly."""
    table, threads = _as_values(frame), min(8, pa.cpu_count())
    file.write(codecs.BOM_UTF8)  # without it, Excel assumes the system's legacy encoding
    file.write(_lines(table.slice(0, 0), header=True))
    length = max(BLOCK_CELLS // max(table.num_columns, 1), 64)
    starts = range(0, len(table), length)
    with ThreadPoolExecutor(threads) as pool:
        for first in steps("Writing the rows", range(0, len(starts), 2 * threads)):
            blocks = [table.slice(start, length) for start in starts[first : first + 2 * threads]]
            file.writelines(pool.map(partial(_lines, header=False), blocks))


def _lines(table: pa.Table, header: bool) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    csv.write_csv(table, sink, csv.WriteOptions(include_header=header))
    return sink.getvalue()


def _as_values(frame: pd.DataFrame) -> pa.Table:
    names = _as_text(pa.array([str(name) for name in frame.columns], pa.string()))
    return pa.table([_column(cells) for _, cells in frame.items()], names=names.to_pylist())


def _column(cells: pd.Series) -> pa.Array:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes = cells.cat.codes.to_numpy()
        return _column(cells.cat.categories.to_series()).take(pa.array(codes, mask=codes < 0))
    if cells.dtype.kind == "O" and not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.map(_written, na_action="ignore").astype("str")
    values = pa.array(cells, from_pandas=True)
    if cells.dtype.kind == "M":
        if _is_daily(cells):
            return values.cast(pa.date32())
        return _cast_if_exact(values, pa.timestamp("s", values.type.tz))
    if cells.dtype.kind == "f":  # as a float, a long id would be written with an exponent
        first = cells.to_numpy(float, na_value=np.nan)[:100]
        return values if (np.modf(first)[0] > 0).any() else _cast_if_exact(values, pa.int64())
    return _as_text(values) if cells.dtype.kind == "O" else values


def _written(cell: object) -> str:
    return date_text(cell) if isinstance(cell, pd.Timestamp) else label_of(cell)


def _is_daily(dates: pd.Series) -> bool:
    return bool((dates.isna() | (dates == dates.dt.normalize())).all())


def _cast_if_exact(values: pa.Array, to: pa.DataType) -> pa.Array:
    try:
        return values.cast(to)
    except pa.ArrowInvalid:
        return values


def _as_text(texts: pa.Array) -> pa.Array:
    """An apostrophe goes before whatever a spreadsheet would calculate."""
    if not pc.any(risky := pc.match_substring_regex(texts, f"^{FORMULA_START}")).as_py():
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, SIGNED_NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
