"""Lengths of time, which are read as seconds: 3:30:00, 2 days 04:00:00, 1h 30m, PT1H30M."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fitscope.data.reading.cells.shapes import Places, Shapes, digit_places

HOURS_FIRST, MINUTES_FIRST = "h:mm", "m:ss"
DAY, HOUR, MINUTE = 86_400, 3600, 60

_WHOLE, _ANY = r"[09]{1,9}", r"[09]{1,9}(?:[.,][09]{1,9})?"
_SECONDS = r"[09]9(?:[.,][09]{1,9})?"
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"[-−]?(?:(?P<day>{_WHOLE}) ?d(?:ays?)?,? )?(?P<hour>{_WHOLE}):(?P<minute>[09]9):(?P<second>{_SECONDS})",
        rf"[-−](?P<day>{_WHOLE}) days?,? \+(?P<hour>{_WHOLE}):(?P<minute>[09]9):(?P<second>{_SECONDS})",
        rf"[-−]?(?P<first>{_WHOLE}):(?P<last>{_SECONDS})",
        rf"[-−]?P(?:(?P<day>{_ANY})D)?T(?:(?P<hour>{_ANY})H)?(?:(?P<minute>{_ANY})M)?(?:(?P<second>{_ANY})S)?",
        rf"[-−]?(?:(?P<day>{_ANY}) ?d(?:ays?)?,? ?)?(?:(?P<hour>{_ANY}) ?h(?:rs?|ours?)?,? ?)?"
        rf"(?:(?P<minute>{_ANY}) ?m(?:ins?|inutes?)?,? ?)?(?:(?P<second>{_ANY}) ?s(?:ecs?|econds?)?)?",
    )
]
_UNITS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": 1}
_PAIR_UNITS = {HOURS_FIRST: {"first": HOUR, "last": MINUTE}, MINUTES_FIRST: {"first": MINUTE, "last": 1}}
_NAMED = re.compile(
    r"(?i)durat|elapsed|length|run_? ?time|pace|(?<![a-z])(lap|split|wait)|spent|taken|dauer|durée|duraci"
)
_NAMED_SHORT = re.compile(r"(?i)min|sec|m:ss|pace|(?<![a-z])(lap|split)|song|track")
_BRIEF = 7 * HOUR  # times of day are seldom all earlier


@dataclass(frozen=True)
class DurationForm:
    parts: dict[str, tuple[Places, int]]  # each one's digits, and how many of them are decimals
    negative: bool
    counts_on: bool  # as in pandas' "-1 days +23:00:00", where only the days are negative
    is_clock: bool  # a time of day could be written so


@lru_cache(maxsize=4096)
def duration_form(shape: str) -> DurationForm | None:
    match = next(filter(None, (pattern.fullmatch(shape) for pattern in _PATTERNS)), None) if len(shape) < 60 else None
    if not (match and match.lastindex):
        return None
    parts = {
        name: (digit_places(shape, *match.span(name)), len(text.replace(",", ".").partition(".")[2]))
        for name, text in match.groupdict().items()
        if text
    }
    negative = shape[0] in "-−"
    return DurationForm(parts, negative, "+" in shape, ":" in shape and not negative and "day" not in parts)


class DurationCells:
    """A column's cells, taken as durations."""

    evident = None  # they say nothing of the table's decimal mark or date order

    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self._groups = [(form, rows) for shape, rows in shapes.groups() if (form := duration_form(shape))]
        self._forms = [form for form, _ in self._groups]
        self.has_pairs = any("first" in form.parts for form in self._forms)
        self.has_one_unit = len({name for form in self._forms for name in form.parts}) == 1  # as 5 m has

    def pair_units(self, name: str) -> str:
        """What a cell such as 12:30 holds. A spreadsheet takes it for hours and minutes, unless it has decimals."""
        has_hours = any("hour" in form.parts for form in self._forms)
        has_decimals = any(form.parts["last"][1] for form in self._forms if "last" in form.parts)
        return MINUTES_FIRST if has_hours or has_decimals or _NAMED_SHORT.search(name) else HOURS_FIRST

    def seconds(self, pair_units: str) -> np.ndarray:
        """NaN for cells that are no durations."""
        values, units = np.full(len(self.shapes.cells), np.nan), _UNITS | _PAIR_UNITS[pair_units]
        for form, rows in self._groups:
            parts = {n: self.shapes.integers(rows, at) / 10.0**decimals for n, (at, decimals) in form.parts.items()}
            total = sum(part * units[name] for name, part in parts.items())
            values[rows] = total - 2 * DAY * parts["day"] if form.counts_on else -total if form.negative else total
            for name in parts.keys() & {"minute", "second", "last"} if form.is_clock else ():
                values[rows[parts[name] >= 60]] = np.nan  # 3:75 is a ratio, or a verse
        return values

    def may_be_times_of_day(self, name: str) -> bool:
        """Whether neither the cells nor the column's `name` rule that out."""
        are_clocks = all(form.is_clock and not form.parts.get("last", ((), 0))[1] for form in self._forms)
        return are_clocks and not _NAMED.search(name) and not (self.seconds(HOURS_FIRST) > DAY).any()

    @property
    def are_brief(self) -> bool:
        return not (self.seconds(self.pair_units("")) >= _BRIEF).any()
