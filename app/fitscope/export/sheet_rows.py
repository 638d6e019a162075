"""Plain rows as a sheet's own markup, many at a time. XlsxWriter takes several microseconds over each cell."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name

DAY_0 = np.datetime64("1899-12-30")
FIRST_DAY = 61  # Excel's calendar is wrong or absent before it
NEEDS_CARE = r"[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]|_x[[:xdigit:]]{4}_"
LONGEST = 32_000  # bytes


def markup(frame: pd.DataFrame, first: int, style_of: Callable[[bool], int]) -> str | None:
    """For rows numbered from `first`, or None if a cell is not plain. `style_of` a date asks if it has a time."""
    numbers = pa.array(np.arange(first, first + len(frame))).cast(pa.string())
    cells = []
    for at in range(frame.shape[1]):
        if (inside := _inside(frame.iloc[:, at], style_of)) is None:
            return None
        cells.append(_joined(f'<c r="{xl_col_to_name(at)}', numbers, '"', inside, "</c>").fill_null(""))
    return "".join(_joined('<row r="', numbers, '">', *cells, "</row>").to_pylist())


def _inside(column: pd.Series, style_of: Callable[[bool], int]) -> pa.Array | None:
    """What follows each cell's address; null for a blank."""
    if column.dtype.kind == "M" and isinstance(column.dtype, np.dtype):
        days = (column.to_numpy() - DAY_0) / np.timedelta64(1, "D")
        styles = pa.array(np.where(days % 1 > 0, style_of(True), style_of(False))).cast(pa.string())
        return None if (days < FIRST_DAY).any() else _joined(' s="', styles, '"><v>', _digits(days), "</v>")
    if column.dtype.kind in "fiu":
        values = column.to_numpy(float, na_value=np.nan)
        return None if np.isinf(values).any() else _joined("><v>", _digits(values), "</v>")
    if column.dtype.kind == "b" and not column.hasnans:
        return _inside(column.astype(float), style_of)
    column = (
        column.astype(column.cat.categories.dtype)
        if column.dtype == "category" and column.cat.categories.dtype == "str"
        else column
    )
    if column.dtype != "str":
        return None
    text = pa.array(column.tolist(), pa.string(), from_pandas=True)
    is_odd = pc.or_(pc.match_substring_regex(text, NEEDS_CARE), pc.greater(pc.binary_length(text), LONGEST))
    if pc.any(is_odd).as_py():
        return None
    text = pc.if_else(pc.equal(text, ""), None, text)
    for sign, name in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        text = pc.replace_substring(text, sign, name)
    return _joined(' t="inlineStr"><is><t xml:space="preserve">', text, "</t></is>")


def _digits(values: np.ndarray) -> pa.Array:
    return pa.array(values, from_pandas=True).cast(pa.string())


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
