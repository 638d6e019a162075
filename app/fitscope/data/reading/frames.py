"""DataFrames that are given to fit or to predict, held to the same conventions as files."""

from contextlib import suppress

import pandas as pd

from fitscope.data.kinds import Kind, holds_durations, standardised
from fitscope.data.reading.cells.context import with_time_of_day
from fitscope.data.reading.cells.conversion import convert
from fitscope.data.reading.cells.durations import HOURS_FIRST
from fitscope.data.reading.layout.names import matches
from fitscope.data.reading.model import ColumnFormat, Formats
from fitscope.errors import InputError

_CODES = "fitscope.missing_codes"


def with_codes_noted(frame: pd.DataFrame, formats: Formats) -> pd.DataFrame:
    """So that a model of `frame` knows the codes for missing values when it meets them in new rows."""
    if codes := {name: list(format.missing_codes) for name, format in formats.items() if format.missing_codes}:
        frame.attrs[_CODES] = codes
    return frame


def formats_of(frame: pd.DataFrame) -> dict[str, ColumnFormat]:
    """For those of its columns that have conventions."""
    codes = frame.attrs.get(_CODES, {})
    formats = {name: ColumnFormat(Kind.NUMBER, missing_codes=codes[name]) for name in codes if name in frame}
    may_be_durations = (name for name, dtype in frame.dtypes.items() if dtype.kind in "mO")
    timed = [name for name in may_be_durations if holds_durations(frame[name])]
    return formats | dict.fromkeys(timed, ColumnFormat(Kind.NUMBER, unit="", durations=HOURS_FIRST))


def in_formats(frame: pd.DataFrame, formats: Formats) -> pd.DataFrame:
    """New rows without the training table's codes for missing, and with its units and times of day."""
    special = {name: f for name, f in formats.items() if f.missing_codes or f.seconds != 1 or f.time_column}
    if not special or not isinstance(frame, pd.DataFrame):
        return frame
    frame, names = frame.copy(deep=False), list(map(str, frame.columns))
    for format, at in zip(special.values(), matches(names, list(special)), strict=True):
        if at is None:
            continue
        cells, (clock,) = frame.iloc[:, at], matches(names, [format.time_column or ""])
        with suppress(InputError):  # no cell fits, and each row's note will say so
            if holds_durations(cells):
                cells = standardised(cells) / format.seconds
            elif format.missing_codes:
                cells = cells.mask(convert(standardised(cells), Kind.NUMBER).isin(format.missing_codes))
            if format.time_column and clock is not None:
                days = convert(standardised(cells), Kind.DATE, format).to_numpy()
                dates = with_time_of_day(days, frame.iloc[:, clock])
                cells = cells if dates is None else dates
        frame.isetitem(at, cells)
    return frame
