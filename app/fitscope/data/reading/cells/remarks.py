"""What was done to the cells of each column, gathered into one note for each matter."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice

from fitscope.data.reading.model import DAY_FIRST, MONTH_FIRST, Choice, Note
from fitscope.data.reading.phrases import first_few, named, quoted

_SENTENCES = {
    "strays": "Cells that do not fit their column's numbers or dates were read as missing: {details}.",
    "missing": "Read {details} as missing in {columns}.",
    "empty-columns": "There are no values in {columns}.",
    "percent": "Percentages in {columns} were read as fractions, so that 5% is 0.05.",
    "multiples": "In {columns}, K, M and B after a number were read as thousands, millions and billions.",
    "unit": "Dropped {details} from the numbers in {columns}.",
    "mixed-units": "Kept {columns} as labels, since the numbers are in different units: {details}.",
    "mixed": "Kept {columns} as labels, since too many cells are not numbers or dates, such as {details}.",
    "codes": "Kept {columns} as labels, since codes such as {details} would be changed by reading them as numbers.",
    "day-numbers": "The numbers in {columns} were read as dates, {details}.",
    "short-years": "Two-digit years in {columns} were read as {details}.",
    "year-first": "Dates in {columns} were read as year, month, day.",
    "time-zones": "Times in {columns} were converted to UTC.",
    "overruled": "The cells of {columns} can only be read {details}, so the option was not applied there.",
    "merged": "Labels that differ only in case were merged in {columns}: {details}.",
}
_CHOICES = {
    ".": Choice("Decimal point", "decimal", "."),
    ",": Choice("Decimal comma", "decimal", ","),
    DAY_FIRST: Choice("Day first", "date_order", DAY_FIRST),
    MONTH_FIRST: Choice("Month first", "date_order", MONTH_FIRST),
}
HOW = {".": "with a decimal point", ",": "with a decimal comma", DAY_FIRST: "day first", MONTH_FIRST: "month first"}
_DETAILS_KEPT = 10
_MOST_CHOICES = 4

Groups = tuple[tuple[str, ...], ...]


class Remarks:
    def __init__(self) -> None:
        self._columns = defaultdict[str, dict[str, None]](dict)
        self._details = defaultdict[str, dict[str, None]](dict)
        self._unlisted = Counter[str]()
        self._assumed = defaultdict[tuple[str, bool], dict[str, str]](dict)
        self._apart = defaultdict[Groups, list[str]](list)
        self._as_labels: list[Choice] = []

    def add(self, code: str, column: str, details: Iterable[str] = (), total: int = 0) -> None:
        """Remark on `column`. Of a `total` of many details, only the first are looked at."""
        shown = dict.fromkeys(islice(details, _DETAILS_KEPT))
        self._columns[code][column] = None
        self._details[code] |= shown
        self._unlisted[code] += max(0, total - len(shown))

    def assume(self, value: str, column: str, example: str, *, doubt: bool) -> None:
        """Record a decimal mark or date order that the column's own cells leave open."""
        self._assumed[value, doubt][column] = example

    def offer_labels(self, column: str, already: tuple[str, ...]) -> None:
        """Offer to keep a column's strays, by reading it as labels like those that are `already`."""
        if len(self._as_labels) < _MOST_CHOICES:
            self._as_labels.append(Choice(f"Read {column} as labels", "as_labels", (*already, column)))

    def keep_apart(self, column: str, groups: Groups) -> None:
        self._apart[groups].append(column)

    def notes(self) -> list[Note]:
        notes = [_assumption(value, examples, doubt) for (value, doubt), examples in self._assumed.items()]
        for code, sentence in _SENTENCES.items():
            if columns := tuple(self._columns.get(code, ())):
                details = first_few(self._details[code], len(self._details[code]) + self._unlisted[code])
                choices = tuple(self._as_labels) if code == "strays" else ()
                notes.append(Note(code, sentence.format(columns=named(columns), details=details), columns, choices))
        for groups, names in self._apart.items():
            text = f"Codes that differ only in case were kept apart in {named(names)}: {named(groups[0])}."
            notes.append(Note("case", text, tuple(names), merge=groups))
        return notes


def _assumption(value: str, examples: dict[str, str], doubt: bool) -> Note:
    taken = _CHOICES[value]
    other = next(choice for choice in _CHOICES.values() if choice.option == taken.option and choice != taken)
    text = f"Cells such as {quoted(next(iter(examples.values())))} in {named(examples)} were read {HOW[value]}"
    text += f", but could as well be read {HOW[str(other.value)]}." if doubt else "."
    code, choices = taken.option.replace("_", "-"), (taken, other) if doubt else (other,)
    return Note(code, text, tuple(examples), choices, doubt, examples=tuple(examples.values()))
