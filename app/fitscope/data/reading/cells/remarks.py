"""What was done to the cells of each column, gathered into one note for each matter."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from fitscope.data.kinds import label_of
from fitscope.data.reading.model import HOURS_FIRST, WAYS, Choice, Codes, Note, ReadOptions
from fitscope.data.reading.phrases import first_few, named, quoted
from fitscope.wording import counted, listed

_SENTENCES = {
    "strays": "Cells that do not fit their column's numbers or dates were read as missing: {details}.",
    "missing": "Read {details} as missing in {columns}.",
    "empty-columns": "There are no values in {columns}.",
    "percent": "Percentages in {columns} were read as fractions, so that 5% is 0.05.",
    "multiples": "In {columns}, K, M and B after a number were read as thousands, millions and billions.",
    "unit": "Dropped {details} from the numbers in {columns}.",
    "flags": "Dropped the flags {details} from the numbers in {columns}.",
    "durations": "Durations in {columns} were read as seconds.",
    "time-of-day": "The dates in {columns} took their time of day from {details}.",
    "quoted": "Kept {columns} as labels, since the few repeated codes are in quotes while other numbers are not.",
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
        self._codes_read = defaultdict[bool, dict[str, tuple[Codes, int]]](dict)
        self._codes_kept = defaultdict[bool, dict[str, tuple[Codes, Codes]]](dict)

    def add(self, code: str, column: str, details: Iterable[str] = (), total: int = 0) -> None:
        """Remark on `column`. Of a `total` of many details, only the first are looked at."""
        shown = dict.fromkeys(islice(details, _DETAILS_KEPT))
        self._columns[code][column] = None
        self._details[code] |= shown
        self._unlisted[code] += max(0, total - len(shown))

    def cite(self, code: str, column: str, texts: Sequence[str]) -> None:
        """Remark on `column` with `texts` in quotes, if there are any."""
        if texts:
            self.add(code, column, map(quoted, texts))

    def assume(self, value: str, column: str, example: str, *, doubt: bool) -> None:
        """Record a decimal mark, date order or unit of durations that the column's own cells leave open."""
        self._assumed[value, doubt][column] = example

    def offer_labels(self, column: str, already: tuple[str, ...]) -> None:
        """Offer to keep a column's strays, by reading it as labels along with the columns `already` read so."""
        if len(self._as_labels) < _MOST_CHOICES:
            self._as_labels.append(Choice(f"Read {column} as labels", "as_labels", (*already, column)))

    def read_codes(self, column: str, codes: Codes, cells: int, *, is_guess: bool) -> None:
        self._codes_read[is_guess][column] = codes, cells

    def suspect_codes(self, column: str, codes: Codes, missing: Codes, *, is_settled: bool) -> None:
        """Record `codes` that were kept as numbers, in a column where others may be `missing` already."""
        earlier = self._codes_kept[is_settled].get(column, ((), ()))[0]
        self._codes_kept[is_settled][column] = (*earlier, *codes), missing

    def keep_apart(self, column: str, groups: Groups) -> None:
        self._apart[groups].append(column)

    def notes(self, options: ReadOptions) -> list[Note]:
        notes = [_assumption(value, examples, doubt) for (value, doubt), examples in self._assumed.items()]
        notes += [_codes_read(found, is_guess, options) for is_guess, found in self._codes_read.items()]
        notes += [_codes_kept(found, is_settled, options) for is_settled, found in self._codes_kept.items()]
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
    option, how = next((option, how) for option, how in WAYS.items() if value in how)
    (other,) = how.keys() - {value}
    text = f"Cells such as {quoted(next(iter(examples.values())))} in {named(examples)} were read {how[value]}"
    text += f", but could as well be read {how[other]}." if doubt else "."
    labels = {way: how[way].removeprefix("with a ").removeprefix("as ").capitalize() for way in how}
    choices = tuple(Choice(labels[way], option, way) for way in ((value, other) if doubt else (other,)))
    prominent = value == HOURS_FIRST  # the other reading only changes the unit, so it is no cause to refuse
    return Note(
        option.replace("_", "-"), text, tuple(examples), choices, doubt, (), tuple(examples.values()), prominent
    )


def _codes_read(found: dict[str, tuple[Codes, int]], is_guess: bool, options: ReadOptions) -> Note:
    places = (f"{_codes(codes)} in {quoted(name)} ({counted(cells, 'cell')})" for name, (codes, cells) in found.items())
    why = ": such codes stand apart from the other values" if is_guess else ", as declared"
    undoing = _for_all_and_each("Keep as values", "Keep in", dict.fromkeys(found, ()), options)
    text = f"Read {first_few(places, len(found))} as missing{why}."
    return Note("missing-codes", text, tuple(found), undoing, prominent=is_guess)


def _codes_kept(found: dict[str, tuple[Codes, Codes]], is_settled: bool, options: ReadOptions) -> Note:
    places = (f"{_codes(codes)} in {quoted(name)}" for name, (codes, _) in found.items())
    wanted = {name: (*missing, *codes) for name, (codes, missing) in found.items()}
    text = f"Kept {first_few(places, len(found))}, which could be real, but may stand for missing values."
    choices = _for_all_and_each("Read as missing", "Missing in", wanted, options)
    return Note("possible-codes", text, tuple(found), choices, prominent=not is_settled)


def _for_all_and_each(label: str, each: str, codes: dict[str, Codes], options: ReadOptions) -> tuple[Choice, ...]:
    singly = {f"{each} {name}": {name: own} for name, own in codes.items() if 1 < len(codes) < _MOST_CHOICES}
    offered = {label: codes} | singly
    return tuple(Choice(text, "missing_codes", options.with_codes(own)) for text, own in offered.items())


def _codes(codes: Codes) -> str:
    return listed(map(label_of, codes))
