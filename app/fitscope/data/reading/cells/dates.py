"""Columns of dates, and whether their day or their month comes first."""

import re
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.reading.cells.date_forms import DateForm, date_form
from fitscope.data.reading.cells.shapes import Shapes
from fitscope.data.reading.model import DAY_FIRST, MONTH_FIRST

DATE = np.dtype("datetime64[us]")
NO_DATE = np.datetime64("NaT", "us")
YEARS_AHEAD = 10  # a two-digit year lies at most so far in the future, unless its column says otherwise

_YEAR_FIRST = "year-first"  # 24-01-31; taken only when the column shows it
_SHORTEST_RUN = 5  # fewer dates can be in order by chance
_OPEN_NAME = re.compile(r"(?i)^column \d+$|day|time|week|period")
_SECOND = 1_000_000
_SERIAL_ORIGIN = np.datetime64("1899-12-30", "us")


class DateCells:
    """A column's cells, taken as dates."""

    option = "date_order"

    def __init__(self, shapes: Shapes, last_year: int | None = None) -> None:
        self.shapes, self.last_year = shapes, last_year or date.today().year + YEARS_AHEAD
        self._groups = [(form, rows) for shape, rows in shapes.groups() if (form := date_form(shape))]
        forms = [form for form, _ in self._groups]
        self.short_years = any(len(form.places["year"]) == 2 for form in forms)
        self.zoned = any(form.zone_sign for form in forms)
        unordered = [form for form in forms if "first" in form.places]
        self._dotted = all(form.dotted for form in unordered)
        orders = [DAY_FIRST, MONTH_FIRST] if unordered else [DAY_FIRST]
        if unordered and all(len(form.places["year"]) == len(form.places["first"]) == 2 for form in unordered):
            orders.append(_YEAR_FIRST)
        self._readings = {order: self._read(order) for order in orders}
        self.evident = self._evident_order() if unordered else None

    def values(self, order: str | None) -> np.ndarray:
        """The dates, with NaT for cells that are none."""
        return self._readings.get(order or DAY_FIRST, self._readings[DAY_FIRST])

    @property
    def open_example(self) -> str | None:
        """A cell whose value depends on the order."""
        differs = self.values(DAY_FIRST).view(np.int64) != self.values(MONTH_FIRST).view(np.int64)
        return self.shapes.cells[int(differs.argmax())].as_py() if differs.any() else None

    @property
    def are_seasons(self) -> bool:
        """Whether the cells are spans such as 2009-10 and 2010-11, which only look like months."""
        return all(
            set(form.places) == {"year", "month"}
            and ((self._field(form, rows, "year") + 1) % 100 == self._field(form, rows, "month")).all()
            for form, rows in self._groups
        )

    def guess(self, separator: str | None) -> tuple[str, bool]:
        """The likelier order when every cell fits both, and whether a careful reader would rely on it."""
        if self._dotted:
            return DAY_FIRST, True
        day_first, month_first = orderliness(self.values(DAY_FIRST)), orderliness(self.values(MONTH_FIRST))
        if day_first != month_first:
            return DAY_FIRST if day_first > month_first else MONTH_FIRST, True
        if separator == ";":  # the list separator of places that write the day first
            return DAY_FIRST, True
        return min(DAY_FIRST, MONTH_FIRST, key=lambda order: np.ptp(_days(self.values(order))).item()), False

    def _evident_order(self) -> str | None:
        fitting = {order: int((~np.isnat(dates)).sum()) for order, dates in self._readings.items()}
        best = [order for order in fitting if fitting[order] == max(fitting.values())]
        if _YEAR_FIRST in best:
            best.pop()
            own = orderliness(self.values(_YEAR_FIRST))
            if all(own > orderliness(self.values(order)) for order in best):
                return _YEAR_FIRST
        return best[0] if len(best) == 1 else None

    def _field(self, form: DateForm, rows: np.ndarray, name: str) -> np.ndarray:
        return self.shapes.integers(rows, form.places.get(name, ()))

    def _read(self, order: str) -> np.ndarray:
        dates = np.full(len(self.shapes.cells), NO_DATE)
        for form, rows in self._groups:
            days = self._day(form, rows, order)
            dates[rows] = days + self._time(form, rows) if "hour" in form.places or form.zone_sign else days
        return dates

    def _day(self, form: DateForm, rows: np.ndarray, order: str) -> np.ndarray:
        names = ("year", "month", "day")
        if "first" in form.places:
            names = {
                DAY_FIRST: ("year", "middle", "first"),
                MONTH_FIRST: ("year", "first", "middle"),
                _YEAR_FIRST: ("first", "middle", "year"),
            }[order]
        year, month, day = (self._field(form, rows, name) for name in names)
        if len(form.places["year"]) == 2:
            year = self.last_year - (self.last_year - year) % 100
        if "quarter" in form.places:
            month = 3 * self._field(form, rows, "quarter") - 2
        dates = _calendar(year, month + form.month, day + (names[2] not in form.places))
        if set(form.places) == {"year", "month"}:  # 4711-03 is a part number
            dates[(year < 1600) | (year > 2200)] = NO_DATE
        return dates

    def _time(self, form: DateForm, rows: np.ndarray) -> np.ndarray:
        hour, minute, second, zone_hour, zone_minute = (
            self._field(form, rows, name) for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
        )
        valid = (60 * hour + minute <= 24 * 60) & (minute < 60) & (second <= 60)
        if form.half:
            hour = np.where(hour > 12, hour, hour % 12 + (12 if form.half == "p" else 0))
        minutes = 60 * hour + minute - form.zone_sign * (60 * zone_hour + zone_minute)
        fraction = form.places.get("fraction", ())[:6]
        micro = (60 * minutes + second) * _SECOND + self.shapes.integers(rows, fraction) * 10 ** (6 - len(fraction))
        return np.where(valid, micro.astype("timedelta64[us]"), np.timedelta64("NaT", "us"))


def _calendar(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    months = (year - 1970) * 12 + month - 1
    first = months.min(initial=0)
    starts = np.arange(first, months.max(initial=0) + 2).astype("datetime64[M]").astype("datetime64[D]")
    days = starts[months - first] + (day - 1).astype("timedelta64[D]")
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (days < starts[months - first + 1])
    return np.where(exists, days.astype(DATE), NO_DATE)


def _days(dates: np.ndarray) -> np.ndarray:
    """The distinct days, in the order in which they first appear."""
    return pc.unique(pa.array(dates[~np.isnat(dates)].astype("datetime64[D]").view(np.int64))).to_numpy()


def orderliness(dates: np.ndarray) -> int:
    """One point for dates that are sorted, and one for dates without jumps. The wrong order seldom earns either."""
    days = _days(dates)
    if len(days) < _SHORTEST_RUN:
        return 0
    steps, gaps = np.diff(days), np.diff(np.sort(days))
    return int((steps > 0).all() or (steps < 0).all()) + int(gaps.max() <= 5 * np.median(gaps))


def dates_from_numbers(numbers: np.ndarray, *, unprompted: bool = False) -> np.ndarray | None:
    """Dates kept as numbers: 20240131, a spreadsheet's count of days, a year, or Unix time. None if they are not.

    A guess that is `unprompted` takes only the first two, and only for likely years.
    """
    known = ~np.isnan(numbers)
    if not known.any():
        return None
    given = numbers[known]
    low, high, whole = given.min(), given.max(), (given % 1 == 0).all()
    if whole and low >= 1600_00_00 and high <= 2200_00_00:
        digits = given.astype(np.int64)
        found = _calendar(digits // 1_00_00, digits // 100 % 100, digits % 100)
    elif unprompted and (low < 20_000 or high > 60_000):
        return None
    elif whole and low >= 1000 and high <= 2500:
        found = (given.astype(np.int64) - 1970).astype("datetime64[Y]").astype(DATE)
    elif low >= 3000 and high < 110_000:
        found = _SERIAL_ORIGIN + np.rint(given * 86_400_000).astype("timedelta64[ms]")
    elif low >= 1e8 and high < 1e13:
        found = np.rint(given * (_SECOND if high < 1e10 else 1000)).astype(np.int64).astype(DATE)
    else:
        return None
    if np.isnat(found).any():
        return None
    dates = np.full(len(numbers), NO_DATE)
    dates[known] = found
    return dates


def is_run_of_days(name: str, numbers: np.ndarray) -> bool:
    """Whether numbers such as 20181102 are dates, though their `name` does not say so."""
    if not 1800_00_00 < numbers[0] < 2100_00_00 or (dates := dates_from_numbers(numbers, unprompted=True)) is None:
        return False
    # 20180101, 20180102 and so on may be a year's first customers, until they skip to the next month.
    spans_months = np.nanmax(numbers) // 100 > np.nanmin(numbers) // 100
    return orderliness(dates) > 0 and (spans_months or bool(_OPEN_NAME.search(name)))
