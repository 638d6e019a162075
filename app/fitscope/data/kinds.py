"""The four kinds of column, and how any pandas column becomes one of them."""

import math
from collections.abc import Iterable
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from fitscope.data.levels import natural_order

EPOCH = np.datetime64("1970-01-01", "s")
DAY = np.timedelta64(1, "D")
TRUTHS = ("false", "true")  # as numbers, 0 and 1


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    TEXT = "text"


def kind_of(column: pd.Series) -> Kind:
    return kind_of_dtype(column.dtype)


def kind_of_dtype(dtype: Any) -> Kind:
    if isinstance(dtype, pd.CategoricalDtype):
        return Kind.CATEGORY
    if types.is_datetime64_any_dtype(dtype):
        return Kind.DATE
    return Kind.NUMBER if types.is_numeric_dtype(dtype) else Kind.TEXT


def nearly_unique(distinct: int, filled: int) -> bool:
    """Whether labels repeat too little to stand for groups."""
    return (distinct > 20 and distinct > filled / 2) or (filled >= 5 and distinct >= 0.9 * filled)


def as_labels(column: pd.Series) -> pd.Series:
    """Words as a category or, if they hardly repeat or are long and varied, as free text."""
    column = column.astype("str")
    if len(column) > 50_000:  # labels that come twice on average would meet hundreds of times in this sample
        some = column.take(np.unique(np.random.default_rng(0).integers(len(column), size=40 * math.isqrt(len(column)))))
        if not some.hasnans and some.nunique() > len(some) - 20:
            return column
    levels = column.dropna().unique()
    prose = len(levels) > 20 and pd.Series(levels[:200]).str.len().mean() > 60
    return column if prose or nearly_unique(len(levels), column.count()) else as_category(column)


def as_category(words: pd.Series, first: Iterable[str] = ()) -> pd.Series:
    """The levels that are among `first` come in its order, and the others after them, in their natural order."""
    column = words.astype("category")
    found = column.cat.categories.tolist()
    levels = list(dict.fromkeys([*filter(set(found).__contains__, first), *natural_order(found)]))
    return column if levels == found else column.cat.reorder_categories(levels)


def is_standard(dtype: Any) -> bool:
    """Whether `standardised` would leave a column of this type alone."""
    if isinstance(dtype, pd.CategoricalDtype):  # levels of mixed types, such as 1 and "1", may read the same
        return bool(dtype.categories.dtype != object)
    is_usual = isinstance(dtype, np.dtype) and dtype.isnative and dtype not in (np.half, np.longdouble)
    return (is_usual and dtype.kind in "fiuM") or dtype == np.float64


def standardised(column: pd.Series) -> pd.Series:
    """Any column as plain numbers, a category, dates without a time zone, or text. Durations become seconds."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _with_distinct_labels(column)
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column.array.__arrow_array__().to_pandas().set_axis(column.index)
        return column if is_standard(column.dtype) else standardised(column)
    if isinstance(column.dtype, np.dtype) and not column.dtype.isnative:
        column = pd.Series(column.to_numpy().astype(column.dtype.newbyteorder("=")), column.index)
    held = types.infer_dtype(column, skipna=True)
    if held in ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"):
        with np.errstate(over="ignore"):  # a long double may be too large, and is then refused as infinite
            return pd.Series(column.to_numpy(float, na_value=np.nan), index=column.index)
    if held in ("datetime64", "datetime", "date"):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if holds_durations(column):
        return pd.to_timedelta(column).dt.total_seconds()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    return as_labels(column)


def holds_durations(column: pd.Series) -> bool:
    return column.dtype.kind == "m" or (column.dtype == object and types.infer_dtype(column) == "timedelta")


def _with_distinct_labels(column: pd.Series) -> pd.Series:
    labels = [label_of(level) for level in column.cat.categories]
    if len(set(labels)) == len(labels):
        return column
    codes, distinct = pd.factorize(pd.Index(labels, dtype="str"))
    return pd.Series(pd.Categorical.from_codes(np.append(codes, -1)[column.cat.codes], distinct), column.index)


def label_of(level: object) -> str:
    """A level as text. A number that stands for a class reads 1, not 1.0."""
    return str(int(level)) if isinstance(level, float | np.floating) and float(level).is_integer() else str(level)


def days_of(dates: np.ndarray) -> np.ndarray:
    """Dates enter a model as days since 1970-01-01."""
    return (dates - EPOCH) / DAY


def dates_of(days: Any) -> Any:
    return EPOCH + np.round(np.asarray(days) * 86_400_000).astype("timedelta64[ms]")


def date_text(date: Any) -> str:
    return str(pd.Timestamp(date).round("s")).removesuffix(" 00:00:00")
