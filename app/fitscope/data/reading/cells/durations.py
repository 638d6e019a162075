"""Lengths of time, which are read as seconds: 3:30:00, 2 days 04:00:00, 1h 30m, PT1H30M."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fitscope.data.reading.cells.shapes import Places, Shapes, digit_places
from fitscope.data.reading.model import HOURS_FIRST, MINUTES_FIRST
from fitscope.data.reading.strings import mentions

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
_SHORT = r"pace|laps?(time)?|splits?|songs?|tracks?|mins?|minutes|secs?|seconds|mm?:ss"
_LENGTH = r"durat\w*|elapsed|length|run ?time|pace|laps?(time)?|splits?|wait\w*|spent|taken|\w*dauer|durée|duraci.n"
_BRIEF = 7 * HOUR  # times of day are seldom all earlier


@dataclass(frozen=True)
class DurationForm:
    parts: dict[str, tuple[Places, int]]  # each one's digits, and how many of them are decimals
    negative: bool
    counts_on: bool  # as in pandas' "-1 days +23:00:00", where only the days are negative
    is_clock: bool  # a time of day could be written so
    is_letter: bool  # it is like 3m, with no more than one letter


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
    is_clock = ":" in shape and not negative and "day" not in parts
    return DurationForm(parts, negative, "+" in shape, is_clock, sum(map(str.isalpha, shape)) == 1)


class DurationCells:
    """A column's cells, taken as durations."""

    evident = None  # they say nothing of the table's decimal mark or date order

    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self._groups = [(form, rows) for shape, rows in shapes.groups() if (form := duration_form(shape))]
        self._forms = [form for form, _ in self._groups]
        self._units = {unit for form in self._forms for unit in form.parts}

    @property
    def could_be_codes(self) -> bool:
        """5 m may be metres, 3m beside 7d months, and 12D a seat. Durations have several units, and skip none."""
        if len(self._units) > 1 and not all(form.is_letter for form in self._forms):
            return False
        places = [at for at, unit in enumerate(_UNITS) if unit in self._units]
        are_seats = any(shape.isupper() for shape in self.shapes.names)
        return len(places) < 2 or places[-1] - places[0] >= len(places) or are_seats

    @property
    def open_example(self) -> str | None:
        """A cell such as 12:30, unless the others show that it is minutes and seconds."""
        pairs = [shape for shape in self.shapes.names if (form := duration_form(shape)) and "first" in form.parts]
        has_decimals = any(form.parts["last"][1] for form in self._forms if "last" in form.parts)
        return self.shapes.example(pairs[0]) if pairs and not (has_decimals or "hour" in self._units) else None

    def pair_units(self, name: str) -> str:
        """What a cell such as 12:30 most likely holds. A spreadsheet takes it for hours and minutes."""
        return MINUTES_FIRST if mentions(name, _SHORT) or self.are_minutes_evident else HOURS_FIRST

    @property
    def are_minutes_evident(self) -> bool:
        return "first" in self._units and not self.open_example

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
        return are_clocks and not mentions(name, _LENGTH) and not (self.seconds(HOURS_FIRST) > DAY).any()

    @property
    def are_brief(self) -> bool:
        return not (self.seconds(self.pair_units("")) >= _BRIEF).any()
