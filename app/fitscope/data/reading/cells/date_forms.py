"""The spellings of a date and its time of day."""

import re
from dataclasses import dataclass
from functools import lru_cache

from fitscope.data.levels import month_named
from fitscope.data.reading.cells.shapes import Places, digit_places

_YEAR, _ANY_YEAR, _SMALL = r"(?P<year>9999)", r"(?P<year>9999|[09]9)", r"[09]9?"
_MONTH, _DAY = rf"(?P<month>{_SMALL})", rf"(?P<day>{_SMALL})"
_NAME, _NTH = r"(?P<name>[^\W\d_]{3,10})\.?", r"(?:st|nd|rd|th|er|\.)?"
_GAP = r"(?:\sde\s|\sof\s|,?\s+|[-/.,])"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s|[^\W\d_]{2,10}\.?,\s)?"
_CLOCK = (
    rf"(?P<hour>{_SMALL})(?:[:.h](?P<minute>[09]9)(?:[:.](?P<second>[09]9)(?:[.,](?P<fraction>[09]+))?)?|(?=\s?[ap]))"
    r"(?:\s?(?P<half>[ap])\.?\s?m\.?)?"
)
_ZONE = (
    r"(?:\s?(?:Z|UTC|GMT|[ECMP][SD]T|CES?T|BST))?(?:\s?(?P<zone>[-+])(?P<zone_hour>[09]9):?(?P<zone_minute>[09]9)?)?"
)
_ANY_TIME = rf"(?:(?:T|,?\s+|\sat\s|\s-\s|[_:]){_CLOCK}{_ZONE})?"
_TIME = rf"(?!,\s+[09]+\.[09]+$){_ANY_TIME}"  # 12.45 after a comma is a number, unless the date has dots too
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}(?P<gap>[-/.]|\.\s){_MONTH}(?P=gap){_DAY}\.?{_TIME}",
        rf"{_WEEKDAY}(?P<first>{_SMALL})(?P<gap>[-/])(?P<middle>{_SMALL})(?P=gap){_ANY_YEAR}{_TIME}",
        rf"{_WEEKDAY}(?P<first>{_SMALL})(?P<gap>\.\s?)(?P<middle>{_SMALL})(?P=gap){_YEAR}{_ANY_TIME}",
        rf"(?P<first>[09]9)(?P<gap>\.)(?P<middle>[09]9)\.(?P<year>[09]9){_ANY_TIME}",  # but 1.2.10 is a version
        rf"{_WEEKDAY}{_DAY}{_NTH}{_GAP}?{_NAME}{_GAP}?{_ANY_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME}{_GAP}{_DAY}{_NTH}{_GAP}{_ANY_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME}\s+{_DAY}\s{_CLOCK}{_ZONE}\s{_YEAR}",
        rf"{_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY}{_TIME})?",
        rf"{_YEAR}[年년]\s?{_MONTH}[月월](?:\s?{_DAY}[日일]{_TIME})?",
        rf"{_YEAR}(?P<month>99)(?P<day>99)T(?P<hour>[09]9):?(?P<minute>[09]9):?(?P<second>[09]9){_ZONE}",
        rf"{_NAME}{_GAP}?{_YEAR}",
        rf"{_NAME}-(?P<year>[09]9)",
        rf"{_YEAR}(?:[-/]|-?M)(?P<month>[09]9)",
        rf"{_YEAR}M{_MONTH}",
        rf"{_MONTH}[-/]{_YEAR}",
        rf"{_YEAR}[-\s]?Q(?P<quarter>9)",
        rf"Q(?P<quarter>9)[-\s/]?{_YEAR}",
    )
]
_NUMERIC = "year quarter month day first middle hour minute second fraction zone_hour zone_minute"


@dataclass(frozen=True)
class DateForm:
    """What a shape says about the dates that have it. Day and month in an unknown order are "first" and "middle"."""

    places: dict[str, Places]
    month: int  # if it is given by name, else 0
    half: str  # "a" or "p" on a 12-hour clock
    zone_sign: int
    dotted: bool


@lru_cache(maxsize=4096)
def date_form(shape: str) -> DateForm | None:
    if len(shape) > 60 or "9" not in shape:
        return None
    for pattern in _PATTERNS:
        if not (match := pattern.fullmatch(shape)):
            continue
        part = {name: text for name, text in match.groupdict().items() if text}
        month = month_named(part["name"]) if "name" in part else 0
        if month is not None:
            return DateForm(
                {name: digit_places(shape, *match.span(name)) for name in _NUMERIC.split() if name in part},
                month,
                half=part.get("half", "").lower(),
                zone_sign={"+": 1, "-": -1, "": 0}[part.get("zone", "")],
                dotted="." in part.get("gap", ""),
            )
    return None
