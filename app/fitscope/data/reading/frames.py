"""DataFrames that are given to fit or to predict, held to the same conventions as files."""

import re
from contextlib import suppress
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from fitscope.data.kinds import Kind, holds_durations, kind_of, label_of, standardised
from fitscope.data.reading.cells.context import with_time_of_day
from fitscope.data.reading.cells.conversion import convert
from fitscope.data.reading.cells.durations import MINUTE
from fitscope.data.reading.layout.names import match_names, matches
from fitscope.data.reading.model import HOURS_FIRST, ColumnFormat, Formats
from fitscope.errors import InputError

_ISO_DATE = re.compile(r"\d{4}-\d\d")
_NOTED = "fitscope.formats"


def with_formats_noted(frame: pd.DataFrame, formats: Formats) -> pd.DataFrame:
    """Keep `formats` in `frame.attrs`, so that a model reads new rows as the file was read."""
    if noted := {name: asdict(format) for name, format in formats.items() if _has_conventions(format)}:
        frame.attrs[_NOTED] = noted
    return frame


def formats_of(frame: pd.DataFrame) -> dict[str, ColumnFormat]:
    """The formats of the columns that have codes, labels, durations or a time of day."""
    may_be_durations = (name for name, dtype in frame.dtypes.items() if dtype.kind in "mO")
    timed = [name for name in may_be_durations if holds_durations(frame[name])]
    return _noted(frame) | dict.fromkeys(timed, ColumnFormat(Kind.NUMBER, unit="", durations=HOURS_FIRST))


def with_index_as_columns(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The levels of its index that hold dates or have a name may say when or who, so they become its first columns."""
    index, taken, added = frame.index, set(frame.columns), {}
    for level in () if isinstance(index, pd.RangeIndex) else map(index.get_level_values, range(index.nlevels)):
        is_dated = isinstance(level, pd.DatetimeIndex | pd.PeriodIndex)
        is_dated = is_dated or (level.dtype.kind == "O" and len(level) > 0 and bool(_ISO_DATE.match(str(level[0]))))
        unnamed = "index" if is_dated else "time" if isinstance(level, pd.TimedeltaIndex) else None
        name = unnamed if level.name is None else str(level.name)
        if name is not None and name not in taken and name not in added:
            added[name] = level
    frame = frame.reset_index(drop=True)
    for at, (name, level) in enumerate(added.items()):
        frame.insert(at, name, level)
    return frame, list(added)


def in_formats(frame: pd.DataFrame, formats: Formats) -> pd.DataFrame:
    """New rows as the training table's were read: its codes, labels, units and times of day apply."""
    if not (formats and isinstance(frame, pd.DataFrame)):
        return frame
    frame, names, own = frame.copy(deep=False), list(map(str, frame.columns)), _noted(frame)
    for at, (format, dtype) in enumerate(zip(match_names(names, formats), frame.dtypes, strict=True)):
        if not format or not (_has_conventions(format) or (format.kind is Kind.NUMBER and dtype.kind == "O")):
            continue
        cells = frame.iloc[:, at]
        with suppress(InputError):  # no cell fits, and each row's note will say so
            if format.kind is Kind.NUMBER:
                cells = _as_numbers(cells, format, own.get(names[at]))
            elif format.kind is Kind.CATEGORY:
                labels = format.labels_by_code() | dict.fromkeys(map(label_of, format.missing_codes))
                cells = cells.astype(object).map(label_of, na_action="ignore").replace(labels)
            elif format.time_column and (clock := matches(names, [format.time_column])[0]) is not None:
                days = convert(standardised(cells), Kind.DATE, format).to_numpy()
                dates = with_time_of_day(days, frame.iloc[:, clock])
                cells = cells if dates is None else dates
        frame.isetitem(at, cells)
    return frame


def _as_numbers(cells: pd.Series, format: ColumnFormat, own: ColumnFormat | None) -> pd.Series:
    """Cells that are no numbers stay, to be named in their rows' notes."""
    given = standardised(cells)
    if holds_durations(cells):
        return given / format.seconds
    numbers = convert(given, Kind.NUMBER, replace(format, decimal=None))
    if own and own.is_guess and format.durations not in (None, own.durations):  # its own file could not tell
        numbers = numbers / MINUTE if own.durations == HOURS_FIRST else numbers * MINUTE
    is_stray = numbers.isna() & given.notna()
    numbers = numbers.mask(numbers.isin(format.codes_for(np.asarray(numbers))))
    return numbers.map(label_of, na_action="ignore").astype(object).mask(is_stray, given) if is_stray.any() else numbers


def _has_conventions(format: ColumnFormat) -> bool:
    coded = format.missing_codes or format.missing_range or format.value_labels
    return bool(coded or format.durations or format.seconds != 1 or format.time_column)


def _noted(frame: pd.DataFrame) -> dict[str, ColumnFormat]:
    """The formats in `frame.attrs`, for columns that are still there and of the same kind."""
    formats = {name: ColumnFormat(**fields) for name, fields in frame.attrs.get(_NOTED, {}).items() if name in frame}
    return {name: format for name, format in formats.items() if kind_of(frame[name]) is format.kind}
