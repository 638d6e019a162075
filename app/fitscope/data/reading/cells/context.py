"""Columns whose cells alone do not say what they are: quoted digits, and cells such as 14:30."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.kinds import holds_durations, nearly_unique
from fitscope.data.reading.cells.columns import Values, Words
from fitscope.data.reading.cells.date_forms import date_form
from fitscope.data.reading.cells.dates import DateCells
from fitscope.data.reading.cells.durations import DurationCells
from fitscope.data.reading.cells.numbers import NumberCells, number_form
from fitscope.data.reading.cells.shapes import Shapes, shape_of
from fitscope.data.reading.grid import Column
from fitscope.data.reading.strings import TEXT, mentions

_MOST_CODES = 20
_CLOCK = r"\w*(time|zeit)|hours?|hr|clock|heure|hora|ora|tijd|utc|gmt|hh:?mm\S*|column"
_SOME_DAY = "1970-01-01 "


def in_context(name: str, column: Column, judged: Values | Words, beside: Sequence[Values | Words]) -> Values | Words:
    """`judged`, or labels after all. `beside` is how the neighbouring columns were judged."""
    if isinstance(judged, Words):
        return judged
    if column.declared.is_quoted and _are_codes(column, judged):
        return Words("quoted")
    cells = judged.cells
    if isinstance(cells, DurationCells) and not column.declared.is_duration and cells.may_be_times_of_day(name):
        are_results = cells.are_brief and not _repeat(cells.shapes.cells)  # as those of a race are
        dates = [other.cells for other in beside if isinstance(other, Values) and isinstance(other.cells, DateCells)]
        if not are_results or any(_repeat(days.shapes.cells) for days in dates):
            return Words()
    return judged


def _repeat(cells: pa.Array) -> bool:
    return not nearly_unique(pc.count_distinct(cells).as_py(), len(cells))


def _are_codes(column: Column, judged: Values) -> bool:
    """Whether these are codes for groups: whole, repeated, and few or counted from 0 or 1. Years are not."""
    numbers, cells = column.known_numbers(), judged.cells
    if isinstance(cells, NumberCells) and all(map(str.isdigit, filter(number_form, cells.shapes.names))):
        numbers = np.concatenate([numbers, cells.values(None)])
    elif cells:
        return False
    numbers = numbers[~np.isnan(numbers)]
    codes = np.unique(numbers)
    if not len(codes) or (codes % 1).any() or codes[0] < 0 or 2 * len(codes) > len(numbers):
        return False
    are_years = len(codes) >= 10 and codes[0] >= 1800 and codes[-1] <= 2100
    return (len(codes) <= _MOST_CODES and not are_years) or (codes[0] <= 1 and codes[-1] - codes[0] < len(codes))


def date_of_clock(clock: str, dates: Mapping[str, np.ndarray]) -> str | None:
    """Which of the `dates` beside it, the left one first, the column `clock` may give the time of day for."""
    words = re.findall(r"[^\W_]+", clock)
    by_kinship = sorted(dates, key=lambda name: not any(mentions(name, word) for word in words))
    fitting = (name for name in by_kinship if mentions(clock, _CLOCK) or _repeat(pa.array(dates[name])))
    return next(fitting, None)


def with_time_of_day(dates: np.ndarray, times: pd.Series) -> np.ndarray | None:
    """`dates` at the `times` beside them. None unless those are times of day, and the dates have none of their own."""
    if (dates > dates.astype("datetime64[D]")).any():
        return None
    if holds_durations(times):
        return dates + pd.to_timedelta(times).fillna(pd.Timedelta(0)).to_numpy()
    first = times.iloc[:100].dropna()
    if not len(first) or not date_form(shape_of(f"{_SOME_DAY}{first.iloc[0]}")):
        return None
    codes, distinct = pd.factorize(times)
    offsets = DateCells(Shapes(pa.array([f"{_SOME_DAY}{time}" for time in distinct], TEXT))).values(None)
    is_unread = np.isnat(offsets)
    if is_unread.mean() > 0.2:
        return None
    return dates + np.append(np.where(is_unread, 0, offsets.view(np.int64)), 0).astype("timedelta64[us]")[codes]
