"""The order in which people expect labels: Jan before Feb, Monday before Friday, <25 before 25-29, 2 before 10."""

import re
import unicodedata
from collections.abc import Collection, Sequence

# English, German, French, Spanish, Portuguese, Italian and Dutch, without accents.
_MONTHS = (
    "january januar janner janvier enero janeiro gennaio januari",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
_WEEKDAYS = (
    "monday montag lundi lunes segunda-feira lunedi maandag",
    "tuesday dienstag mardi martes terca-feira martedi dinsdag",
    "wednesday weds mittwoch mercredi miercoles quarta-feira mercoledi woensdag",
    "thursday donnerstag jeudi jueves quinta-feira giovedi donderdag",
    "friday freitag vendredi viernes sexta-feira venerdi vrijdag",
    "saturday samstag sonnabend samedi sabado sabato zaterdag",
    "sunday sonntag dimanche domingo domenica zondag",
)
_MOST_IN_A_CALENDAR = 40
_MOST_ORDERED = 5000  # more levels than this are keys, whose order nobody reads
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]\d+)?"
_AMOUNT = re.compile(
    rf"""(?P<stem>\D*?) (?P<bound>(?:[<≤]=?|\b(?:under|below|less\ than|fewer\ than|up\ to))|
        (?P<above>[>≥]=?|\b(?:over|above|more\ than)))? \ ? [(\[]? (?P<money>[$€£¥])? \ ?
    (?P<minus>(?<![\w)])[-−])? (?P<number>{_NUMBER}|(?<=[-−])inf\b)
    (?:\ ?(?:[-–]|to)\ ?[$€£¥]?(?P<upper>{_NUMBER}))? \+? \ ? (?P<unit>[a-z]+)?""",
    re.IGNORECASE | re.VERBOSE,
)
_OF_MONEY = {"m": 1e6, "mn": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_UNITS = {
    "kg": 1e3, "km": 1e3, "cm": 0.01, "mm": 1e-3, "mg": 1e-3, "ml": 1e-3,
    "min": 1 / 1440, "minute": 1 / 1440, "h": 1 / 24, "hr": 1 / 24, "hour": 1 / 24,
    "week": 7, "wk": 7, "month": 30.5, "mo": 30.5, "year": 366, "yr": 366,
}  # fmt: skip


def natural_order(labels: Collection[str]) -> list[str]:
    """Labels that are neither months, weekdays nor amounts are sorted as text, as R sorts them."""
    ordered = sorted(labels)
    if places := _calendar_places(ordered):
        return sorted(ordered, key=places.__getitem__)
    if len(ordered) > _MOST_ORDERED:
        return ordered
    found = {label: _AMOUNT.match(" ".join(label.split())) for label in ordered}
    # One unit, as in 18-24, 25-34 and 65+ years, is that of them all.
    units = {(match["unit"] or "").lower().removesuffix("s") for match in found.values() if match} - {""}
    return sorted(ordered, key=lambda label: _by_amount(label, found[label], len(units) > 1))


def are_of_a_calendar(labels: Collection[str]) -> bool:
    """Whether they are months or weekdays."""
    return _calendar_places(labels) is not None


def _calendar_places(labels: Collection[str]) -> dict[str, int] | None:
    for calendar in (_MONTHS, _WEEKDAYS) if len(labels) <= _MOST_IN_A_CALENDAR else ():
        places = {label: _place_in(calendar, label) for label in labels}
        if 2 * sum(map(bool, places.values())) > len(labels):
            return {label: place or len(calendar) + 1 for label, place in places.items()}
    return None


def month_named(word: str) -> int | None:
    return _place_in(_MONTHS, word)


def _place_in(calendar: Sequence[str], word: str) -> int | None:
    """Counted from 1. Three letters or more will do, if they start only one of the names."""
    letters = unicodedata.normalize("NFD", word.lower().removesuffix("."))
    start = " " + "".join(char for char in letters if not unicodedata.combining(char))
    places = [place for place, names in enumerate(calendar, 1) if start in " " + names]
    return places[0] if len(places) == 1 and len(start) > 3 else None


def _by_amount(label: str, match: re.Match[str] | None, units_differ: bool) -> tuple[str, bool, float, int]:
    """The words before a label's first number, that number, and whether the label lies below or above it."""
    if not match:
        return label, False, 0, 0
    amount, upper = (float(text.replace(",", "")) for text in (match["number"], match["upper"] or "inf"))
    unit = (match["unit"] or "").lower().removesuffix("s")
    multiples = {"k": 1e3} | (_OF_MONEY if match["money"] else {})
    scales = _UNITS | multiples if units_differ else multiples
    amount *= scales.get(unit, 1) if amount <= upper else 1  # in 500-1k, the k is not that of 500
    side = 1 if match["above"] else -1 if match["bound"] else 0
    return match["stem"], True, -amount if match["minus"] else amount, side
