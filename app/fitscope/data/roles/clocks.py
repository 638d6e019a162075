"""The columns that tell the time, and whether the rows make a series along one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitscope.data.kinds import Kind, days_of
from fitscope.data.levels import natural_order
from fitscope.data.reading import convert, with_time_of_day
from fitscope.data.roles import names
from fitscope.data.roles.values import (
    are_whole,
    distinct,
    is_evenly_spaced,
    lag_one,
    numbered,
    present,
    runs_one_way,
    without_trend,
)
from fitscope.data.table import Table, once_per_table
from fitscope.errors import InputError

MANY_TIMES = 10
MOST_TRIED = 8  # clocks, and columns that might tell a panel's series apart
WRITTEN_DATE = re.compile(
    r"\s*(\d{4}([-/.]\d\d?\b|[- ]?[QMW]\d)|\d\d?([-/.])(\d\d?\3\d\d|\d{4})|(\d+\W)?([^\W\d]{3,9}\W+\d\d|Q\d\W\d{4}))"
)


@dataclass(frozen=True)
class Clock:
    column: str
    then_by: tuple[str, ...] = ()  # finer ones that break its ties, such as the month within the year

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column, *self.then_by)

    def __str__(self) -> str:
        return " and ".join(self.columns)


@dataclass(frozen=True)
class Series:
    clock: Clock
    units: tuple[str, ...] = ()  # in a panel, the columns that tell its series apart
    is_calendar: bool = True  # or else a counter, which each subject may start afresh


def is_time(table: Table, name: str) -> bool:
    """Whether it holds dates or calendar years."""
    if table.kinds[name] is not Kind.NUMBER:
        return table.kinds[name] is Kind.DATE
    is_named = names.has(name, names.CLOCKS)
    low, high = (1000, 2500) if is_named else (1800, 2100)
    if not _seems_within(table, name, low, high):
        return False
    if not low <= (values := present(table.values(name))).min() <= values.max() <= high:
        return False
    if is_named or not (are_whole(values) and np.ptp(values)) or names.is_id(name):
        return is_named
    return bool((np.diff(np.unique(values)) == 1).mean() > 0.8)  # year after year


def tells_time(table: Table, name: str) -> bool:
    """Whether it holds dates or calendar years, however they are written."""
    return _tells_dates(table, name) or is_time(table, name)


def clock_from(table: Table, name: str) -> Clock:
    """With the finer columns that go with it."""
    if name not in table.kinds or _own_times(table, name) is None:
        table.require([name])
        raise InputError(f"Rows cannot be ordered by {name}, which is text. Choose a date or a number.")
    units, clock = list(names.UNITS), Clock(name)
    own = [unit for unit in units if names.has(name, names.UNITS[unit][0])][-1:]
    above = "day" if _tells_dates(table, name) else own[0] if own else "year" if is_time(table, name) else "time"
    for unit in units[units.index(above) + 1 :]:
        finer = next((other for other in _timely(table) if other not in clock.columns and _is(table, other, unit)), "")
        refined = Clock(name, (*clock.then_by, finer))
        if finer and _moments(table, refined) > 1.5 * _moments(table, clock):
            clock = refined
    return clock


@once_per_table
def times_of(table: Table, clock: Clock) -> np.ndarray:
    """A number for each row that rises with time, in even steps where time does; NaN where there is none."""
    times = _own_times(table, clock.column)
    assert times is not None
    for name in clock.then_by:
        finer = _finer_values(table, name)
        if len(known := present(finer)):
            share = (finer - known.min()) / (np.ptp(known) + _least_step(known))
            times = times + np.where(np.isfinite(share), share, 0) * _least_step(times)
    return times


@once_per_table
def find_series(table: Table, target: str | None, subject: str | None, copies: bool) -> Series | None:
    """The finest clock along which the rows make a series, or one for each of several units."""
    clocks = [clock_from(table, name) for name in _candidates(table) if name != target][:MOST_TRIED]
    along = (series_along(table, clock, target, subject, copies) for clock in clocks if target not in clock.then_by)
    if len(found := list(filter(None, along))) > 1:
        found.sort(key=lambda own: (-_moments(table, own.clock), not own.is_calendar, -len(own.clock.then_by)))
    return next(iter(found), None)


def units_of(table: Table, units: tuple[str, ...]) -> np.ndarray:
    """The series that each row of a panel belongs to, as a number."""
    codes = np.zeros(len(table), int)
    for name in units:
        codes = codes * (len(table) + 1) + table.codes(name) + 1
        codes = numbered(codes) if len(units) > 1 else codes
    return codes


@once_per_table
def series_along(table: Table, clock: Clock, target: str | None, subject: str | None, copies: bool) -> Series | None:
    every, panels = times_of(table, clock), list(_possible_units(table, clock, target, subject))
    head = present(every[table.kept[:2000]])
    is_calendar = tells_time(table, clock.column)
    is_dated = is_calendar and (bool(clock.then_by) or not _holds_years(table, clock.column))
    drifts = is_dated and not subject and _drifts(table, target, every)
    if not (copies or panels or drifts or distinct(head) >= 0.8 * len(head) or runs_one_way(head, 0.2)):
        return None
    rows = table.kept[np.isfinite(every[table.kept])]
    times = every[rows]
    moments = np.unique(times)
    if len(moments) < MANY_TIMES:
        return None
    is_even = is_evenly_spaced(moments)
    is_sorted = is_dated and runs_one_way(times, 0.01 if subject else 0.1)
    if not (is_even or is_dated):
        return None
    if copies or len(moments) >= 0.9 * len(rows):
        is_single = len(moments) >= (0.2 if copies else 0.9) * len(rows)
        if is_single and not subject and (is_sorted or is_even):
            return Series(clock, (), is_calendar)

    def visits(codes: np.ndarray) -> int:
        return distinct(codes * float(len(moments)) + np.searchsorted(moments, times))

    for units in panels if is_even or is_sorted else ():
        codes = units_of(table, units)[rows]
        if not 0.9 * len(rows) <= (codes.max() + 1) * len(moments):
            continue
        cells = visits(codes)
        is_filled = cells >= 0.5 * distinct(codes) * len(moments)
        if cells >= 0.9 * len(rows) and is_filled and distinct(codes) > 1:
            return Series(clock, units, is_calendar)
    if is_sorted and subject:  # unless it is the date on which each subject enrolled
        codes = table.codes(subject)[rows]
        return Series(clock, (subject,)) if visits(codes) > distinct(codes) else None
    return Series(clock) if is_sorted or drifts else None


def _drifts(table: Table, target: str | None, times: np.ndarray) -> bool:
    """Uneven or repeated dates in no order are a series only if the target shows it, by more than a trend."""
    if target not in table.kinds or table.kinds[target] is not Kind.NUMBER:
        return False
    rows = table.kept[:: len(table) // 10_000 + 1]
    rows = np.random.default_rng(0).permutation(rows[np.isfinite(times[rows])])  # a sort must not order the ties
    values = present(table.values(target)[rows[np.argsort(times[rows], kind="stable")]])
    return len(values) >= 20 and lag_one(without_trend(values)) > max(0.1, 3.5 / np.sqrt(len(values)))


def _possible_units(table: Table, clock: Clock, target: str | None, subject: str | None) -> Iterator[tuple[str, ...]]:
    """Each column of labels alone, and then all of them together."""
    whole = dict(zip(table.names, are_whole(table.overview).tolist(), strict=True))
    labels = [subject] if subject else []
    for name in table.names[:200]:
        is_label = names.noun(name) in names.CODES or names.is_subject(name) or names.has(name, names.IDS)
        is_label = table.kinds[name] is Kind.CATEGORY or (is_label and whole[name])
        if is_label and name not in (target, subject, *clock.columns) and not names.is_about_time(name):
            labels.append(name)
    yield from ((name,) for name in labels[:MOST_TRIED])
    if 1 < len(labels) <= 4:
        yield tuple(labels)


@once_per_table
def _candidates(table: Table) -> list[str]:
    low, high = (
        np.fmin.reduce(table.overview, axis=1, initial=np.nan),
        np.fmax.reduce(table.overview, axis=1, initial=0),
    )
    may_be_dates = (((low >= 1000) & (high <= 2500)) | ((low >= 180_001) & (high <= 21_001_231))).tolist()
    timely, found = set(_timely(table)), []
    for name, may_be in zip(table.names, may_be_dates, strict=True):
        is_number = table.kinds[name] is Kind.NUMBER
        if (may_be or not is_number or name in timely) and not names.has(name, names.PAST_EVENTS):
            is_counter = names.is_clock(name) and not _is(table, name, "month")  # of no year
            is_counter = is_counter and (is_number or _written_counts(table, name) is not None)
            if is_counter or tells_time(table, name):
                found.append(name)
    return found


@once_per_table
def _timely(table: Table) -> list[str]:
    return [name for name in table.names[:200] if names.is_clock(name)]


def _is(table: Table, name: str, unit: str) -> bool:
    """Whether it counts that unit inside a larger one."""
    words, most = names.UNITS[unit]
    if not (names.words(name) and set(names.words(name)) <= words | names.SERIALS | {"of", "year", "iso"}):
        return False
    if not names.has(name, words) or table.kinds[name] is Kind.DATE:
        return False
    if table.kinds[name] is Kind.NUMBER or (table.kinds[name] is Kind.CATEGORY and unit in ("month", "quarter")):
        values = present(table.values(name))
        return bool(len(values) and 0 <= values.min() <= values.max() <= most)
    return _time_of_day(table, name) is not None


def _finer_values(table: Table, name: str) -> np.ndarray:
    if (of_day := _time_of_day(table, name)) is not None:
        return of_day
    if labels := table.column(name).labels:  # whose own order may be that of the alphabet
        places = {label: place for place, label in enumerate(natural_order(labels))}
        return np.array([*map(places.get, labels), np.nan], float)[table.codes(name)]
    return table.values(name)


def has_written_dates(table: Table) -> bool:
    return any(table.kinds[name] in (Kind.TEXT, Kind.CATEGORY) for name in _candidates(table))


def _moments(table: Table, clock: Clock) -> int:
    return table.memo((_moments, clock), lambda: distinct(times_of(table, clock)))


def _least_step(times: np.ndarray) -> float:
    steps = np.diff(np.unique(present(times)))
    return float(steps.min()) if len(steps) else 1.0


def _holds_years(table: Table, name: str) -> bool:
    return not _tells_dates(table, name) and bool(are_whole(table.values(name)))


def _tells_dates(table: Table, name: str) -> bool:
    """As dates, timestamps, 200001 or 20000131, or text."""
    if table.kinds[name] is not Kind.NUMBER:
        return table.kinds[name] is Kind.DATE or _written_dates(table, name) is not None
    is_stamp = names.is_clock(name) and _seems_within(table, name, 1e8, np.inf)
    return _packed_dates(table, name) is not None or (is_stamp and bool(np.fmin.reduce(table.values(name)) > 1e8))


def _seems_within(table: Table, name: str, low: float, high: float) -> bool:
    """A glimpse rules most columns out."""
    seen = present(table.overview[table.position[name]])
    return bool(len(seen) and low <= seen.min() <= seen.max() <= high)


def _own_times(table: Table, name: str) -> np.ndarray | None:
    kind = table.kinds[name]
    decoded = None if kind is Kind.DATE else (_packed_dates if kind is Kind.NUMBER else _written_dates)(table, name)
    decoded = _written_counts(table, name) if decoded is None and kind is not Kind.NUMBER else decoded
    return table.values(name) if decoded is None and kind is not Kind.TEXT else decoded


@once_per_table
def _packed_dates(table: Table, name: str) -> np.ndarray | None:
    """The days that 200001 or 20000131 stand for."""
    if not _seems_within(table, name, 180_001, 21_001_231):
        return None
    known = present(values := table.values(name))
    months, days = np.divmod(values, 100) if known.min() > 18_000_000 else (values, np.ones(len(values)))
    years, months = np.divmod(months, 100)
    is_wrong = (years < 1800) | (years > 2100) | (months < 1) | (months > 12) | (days < 1) | (days > 31)
    is_short = distinct(years * 12 + months) <= 12 and known.min() < 18_000_000  # ids from 200001 up look the same
    if is_wrong.any() or not are_whole(known) or (is_short and not names.is_clock(name)):
        return None
    counted = np.nan_to_num((years - 1970) * 12 + months - 1).astype(np.int64)
    return days_of(counted.astype("datetime64[M]").astype("datetime64[s]")) + days - 1 + 0 * values


@once_per_table
def _written_dates(table: Table, name: str) -> np.ndarray | None:
    """A DataFrame's dates are often still text."""
    first = next((cell for cell in table.frame[name].array[:20] if not pd.isna(cell)), "")
    if not WRITTEN_DATE.match(str(first)):
        return None
    try:
        dates = convert(table.frame[name], Kind.DATE)
    except InputError:
        return None
    return days_of(dates.to_numpy()) if dates.count() > 0.9 * table.frame[name].count() else None


@once_per_table
def _written_counts(table: Table, name: str) -> np.ndarray | None:
    """Labels such as Week 12 or 2020-W01, by the numbers in them; and times of day."""
    if table.kinds[name] is Kind.DATE or not names.is_clock(name):
        return None
    if (of_day := _time_of_day(table, name)) is not None:
        return of_day
    codes, labels = pd.factorize(table.frame[name])
    if len({re.sub(r"\d+", "0", str(label)) for label in labels[:1000]}) != 1 or len(labels) < MANY_TIMES:
        return None
    keys = [tuple(map(int, re.findall(r"\d+", str(label)))) for label in labels]
    return np.append(np.argsort(sorted(range(len(keys)), key=keys.__getitem__)), np.nan)[codes]


@once_per_table
def _time_of_day(table: Table, name: str) -> np.ndarray | None:
    """Labels such as 8:30, in days."""
    if table.kinds[name] in (Kind.NUMBER, Kind.DATE):
        return None
    moments = with_time_of_day(np.zeros(len(table), "datetime64[us]"), pd.Series(table.frame[name], dtype="str"))
    return None if moments is None else days_of(moments)
