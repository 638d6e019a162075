"""Changing a column's kind, and reading a typed cell, by the rules for files."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from fitscope.data.kinds import Kind, as_category, days_of, kind_of, label_of
from fitscope.data.reading.cells.columns import Values, judge
from fitscope.data.reading.cells.missing import AMONG_VALUES
from fitscope.data.reading.cells.numbers import NumberCells
from fitscope.data.reading.cells.typist import Typist
from fitscope.data.reading.grid import Column
from fitscope.data.reading.model import ColumnFormat, ReadOptions
from fitscope.data.reading.phrases import named, quoted
from fitscope.data.reading.strings import TEXT, tidy, trimmed
from fitscope.errors import InputError


def convert(series: pd.Series, kind: Kind, format: ColumnFormat | None = None) -> pd.Series:
    """`series` as a column of `kind`. Cells that do not fit become missing; a date becomes days since 1970."""
    was, kind = kind_of(series), Kind(kind)
    if was is kind:
        return series
    if was is Kind.DATE and kind is Kind.NUMBER:
        return pd.Series(days_of(series.to_numpy()), series.index, name=series.name)
    if {was, kind} == {Kind.CATEGORY, Kind.TEXT}:
        return as_category(series) if kind is Kind.CATEGORY else series.astype("str")
    if was is Kind.NUMBER:
        column = Column(len(series), series.to_numpy(float, na_value=np.nan))
    else:
        column = Column(len(series), text=trimmed(pa.array(series.astype("str"), TEXT, from_pandas=True)))
    converted = _read(str(series.name), column, kind, format).set_axis(series.index).rename(series.name)
    if converted.isna().all() and series.notna().any():
        example = quoted(column.cell(int(series.notna().argmax())))
        raise InputError(f'The cells of "{series.name}", such as {example}, cannot be read as a {kind}.')
    if was is Kind.NUMBER and kind is Kind.CATEGORY:  # 2 comes before 10
        return converted.cat.reorder_categories([label_of(number) for number in np.unique(series.dropna())])
    return converted


def parse_cell(text: str, kind: Kind, format: ColumnFormat | None = None) -> float | pd.Timestamp | str | None:
    """The value that `text` has in a column of `kind`, or None if it stands for no value."""
    kind = Kind(kind)
    value = _read("", Column(1, text=trimmed(pa.array([text], TEXT))), kind, format).iloc[0]
    if not pd.isna(value):
        return float(value) if kind is Kind.NUMBER else value
    if kind in (Kind.NUMBER, Kind.DATE) and tidy(text) and tidy(text) not in AMONG_VALUES:
        example = "12.5" if kind is Kind.NUMBER else "2024-01-31"
        raise InputError(f"{quoted(text)} is not a {kind}. Write it like {example}, or leave it empty for no value.")
    return None


def _read(name: str, column: Column, kind: Kind, format: ColumnFormat | None) -> pd.Series:
    like = replace(format, kind=kind, missing_codes=(), missing_range=()) if format else ColumnFormat(kind)
    judged = judge(column, like)
    cells = judged.cells if isinstance(judged, Values) else None
    if kind is Kind.NUMBER and isinstance(cells, NumberCells) and cells.clash:
        raise InputError(
            f"The cells of {quoted(name)} are in different units, such as {named(cells.clash)}, so they cannot be "
            "compared as numbers. Write them in one unit, with a minus sign where they are negative."
        )
    return pd.Series(Typist(ReadOptions(), None).read(name, column, judged, like)[0])
