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
_AMOUNT = re.compile(
    r"""(?P<stem>\D*?) (?P<bound>(?:[<≤]=?|\b(?:under|below|less\ than|fewer\ than|up\ to))|
        (?P<above>[>≥]=?|\b(?:over|above|more\ than)))? \s* [(\[]? [$€£¥]? \s*
    (?P<minus>(?<![\w)])[-−])? (?P<whole>\d{1,3}(?:,\d{3})+(?!\d)|\d+) (?P<fraction>\.\d+)? (?P<thousands>k\b)?""",
    re.IGNORECASE | re.VERBOSE,
)


def natural_order(labels: Collection[str]) -> list[str]:
    """Labels that are neither months, weekdays nor amounts are sorted as text, as R sorts them."""
    ordered = sorted(labels)
    if len(ordered) <= _MOST_IN_A_CALENDAR:
        for calendar in (_MONTHS, _WEEKDAYS):
            places = {label: _place_in(calendar, label) for label in ordered}
            if 2 * sum(map(bool, places.values())) > len(ordered):
                return sorted(ordered, key=lambda label: places[label] or len(calendar) + 1)
    return sorted(ordered, key=_by_amount) if len(ordered) <= _MOST_ORDERED else ordered


def month_named(word: str) -> int | None:
    return _place_in(_MONTHS, word)


def _place_in(calendar: Sequence[str], word: str) -> int | None:
    """Counted from 1. Three letters or more will do, if they start only one of the names."""
    letters = unicodedata.normalize("NFD", word.lower().removesuffix("."))
    start = " " + "".join(char for char in letters if not unicodedata.combining(char))
    places = [place for place, names in enumerate(calendar, 1) if start in " " + names]
    return places[0] if len(places) == 1 and len(start) > 3 else None


def _by_amount(label: str) -> tuple[str, float, int]:
    """The words before a label's first number, that number, and whether the label lies below or above it."""
    if not (match := _AMOUNT.match(label)):
        return label, -float("inf"), 0
    amount = float(match["whole"].replace(",", "") + (match["fraction"] or "")) * (1000 if match["thousands"] else 1)
    side = 1 if match["above"] else -1 if match["bound"] else 0
    return match["stem"], -amount if match["minus"] else amount, side
