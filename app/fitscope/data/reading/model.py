"""What a caller asks of the reader, and what it gets back."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fitscope.data.kinds import Kind, label_of
from fitscope.errors import InputError

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
HOURS_FIRST, MINUTES_FIRST = "h:mm", "m:ss"
EVERY_COLUMN = ""

# The options that choose between two ways to read a cell: each one's values, and how notes word them.
WAYS = {
    "decimal": {".": "with a decimal point", ",": "with a decimal comma"},
    "date_order": {DAY_FIRST: "day first", MONTH_FIRST: "month first"},
    "durations": {HOURS_FIRST: "as hours and minutes", MINUTES_FIRST: "as minutes and seconds"},
}

Codes = tuple[float, ...]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. Whatever is None is worked out from the file."""

    sheet: str | int | None = None  # a name, or an index from 0
    encoding: str | None = None
    separator: str | None = None  # " " stands for runs of white space
    header_row: int | None = None  # counted from 1; 0 means that there is no header
    decimal: str | None = None
    date_order: str | None = None
    keep_footer: bool | None = None  # True reads what looks like notes and totals as rows
    as_labels: tuple[str, ...] | None = None  # columns to read as categories, whatever their cells look like

    # The numbers that stand for "missing", by column. A list, a mapping or text may be given too.
    missing_codes: tuple[tuple[str, Codes], ...] | None = None
    durations: str | None = None  # what one such as 12:30 holds

    def __post_init__(self) -> None:
        if self.missing_codes is not None:
            object.__setattr__(self, "missing_codes", _codes_by_column(self.missing_codes))
        if self.as_labels is not None:
            names = (self.as_labels,) if isinstance(self.as_labels, str) else tuple(self.as_labels)
            object.__setattr__(self, "as_labels", names or None)
        for option, what in zip(WAYS, ("The decimal mark", "The date order", "Durations"), strict=True):
            one, other = WAYS[option]
            if (given := getattr(self, option)) not in (None, one, other):
                raise InputError(f'{what} must be "{one}" or "{other}", not "{given}".')
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"The separator must be one character, and no quote or line end, not {self.separator!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise InputError("The header row is counted from 1, and 0 means that there is none.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise InputError(f'"{self.encoding}" is not a known encoding. Try utf-8, utf-16 or cp1252.') from None

    def with_codes(self, codes: Mapping[str, Codes]) -> tuple[tuple[str, Codes], ...]:
        """`missing_codes`, with these columns' replaced."""
        return tuple({**dict(self.missing_codes or ()), **codes}.items())

    @property
    def codes_text(self) -> str:
        """`missing_codes` as they are typed."""
        parts = [(name, ", ".join(map(label_of, codes)) or "none") for name, codes in self.missing_codes or ()]
        return "; ".join(f"{name} = {codes}" if name else codes for name, codes in parts)


def _codes_by_column(given: Any) -> tuple[tuple[str, Codes], ...]:
    """From a number, a list, a mapping or its pairs, or text such as "999, -99; age = 0; price = none"."""

    def each(codes: Any) -> list[Any]:
        if isinstance(codes, str):
            return [code for code in re.split(r"[\s,]+", codes.replace("−", "-").lower()) if code not in ("", "none")]
        return list(codes) if isinstance(codes, Iterable) else [] if codes is False else [codes]

    pairs: list[Any]
    if isinstance(given, str):
        pairs = [part.rpartition("=")[::2] for part in given.split(";") if part.strip()]
    elif isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        items = each(given)
        pairs = items if any(isinstance(item, tuple | list) for item in items) else [(EVERY_COLUMN, items)]
    by_column = defaultdict[str, set[float]](set)
    try:
        for name, codes in pairs:
            by_column[str(name).strip()].update(map(float, each(codes)))
    except (TypeError, ValueError):
        raise InputError(f"Codes for missing values must be numbers, such as 999 or -99, not {given!r}.") from None
    return tuple((name, tuple(sorted(codes))) for name, codes in by_column.items())


@dataclass(frozen=True)
class ColumnFormat:
    """How a column was read, so that another file or a typed cell can be read alike."""

    kind: Kind
    decimal: str | None = None
    date_order: str | None = None
    levels: tuple[str, ...] = ()  # a category's spellings
    unit: str | None = None  # what was dropped from the numbers; "" if they were bare, and None if that is unknown
    multiples: bool = False  # whether some were written like 900k
    last_year: int | None = None  # of the hundred that two-digit years stand for
    missing_codes: Codes = ()
    missing_range: tuple[float, ...] = ()  # the lowest and highest of some more codes
    value_labels: tuple[tuple[float, str], ...] = ()  # the codes that stood for a category's levels
    durations: str | None = None  # if the numbers were durations: what a cell such as 12:30 holds, "h:mm" or "m:ss"
    formula: str = ""  # if it was not read but worked out
    made_from: tuple[str, ...] = ()  # and the columns that went into it, at any remove
    is_guess: bool = False  # all the durations were like 12:30, and nothing settled which is meant
    seconds: float = 1.0  # in one unit of the column, if it is given durations
    time_column: str | None = None  # the one whose time of day was added to these dates
    description: str = ""  # as the file gives it
    is_index: bool = False  # of a DataFrame

    def __post_init__(self) -> None:  # JSON gives back a plain string and a list
        object.__setattr__(self, "kind", Kind(self.kind))
        object.__setattr__(self, "value_labels", tuple(map(tuple, self.value_labels)))
        for name in ("levels", "missing_codes", "missing_range", "made_from"):
            object.__setattr__(self, name, tuple(getattr(self, name)))

    def codes_for(self, numbers: np.ndarray) -> Codes:
        """`missing_codes`, with those of `numbers` that lie in `missing_range`."""
        return codes_for(numbers, self.missing_codes, self.missing_range)

    def labels_by_code(self) -> dict[str, str]:
        """For new rows that give a category by its codes."""
        return {label_of(code): label for code, label in self.value_labels if label_of(code) not in self.levels}


def codes_for(numbers: np.ndarray, codes: Iterable[float], span: tuple[float, ...]) -> Codes:
    within = np.unique(numbers[(numbers >= span[0]) & (numbers <= span[1])]).tolist() if span else []
    return tuple(sorted({*codes, *within}))


Formats = Mapping[str, ColumnFormat]


@dataclass(frozen=True)
class Declared:
    """What a file says of a column, beyond its cells."""

    kind: Kind | None = None  # a category or text; numbers and dates are judged by their cells
    levels: tuple[str, ...] = ()  # in their order
    value_labels: Mapping[float, str] = field(default_factory=dict)  # what its numbers are called as labels
    missing_codes: Codes = ()
    missing_range: tuple[float, ...] = ()
    description: str = ""
    is_duration: bool = False  # its numbers are seconds
    is_quoted: bool = False  # its digits are written as text, while other columns have bare numbers


UNDECLARED = Declared()


@dataclass(frozen=True)
class Choice:
    """Another way to read the file: set the field `option` of ReadOptions to `value`."""

    label: str
    option: str
    value: Any

    def applied_to(self, options: ReadOptions) -> ReadOptions:
        return replace(options, **{self.option: self.value})


@dataclass(frozen=True)
class Note:
    """Something that was skipped, merged or assumed."""

    code: str
    text: str
    columns: tuple[str, ...] = ()
    choices: tuple[Choice, ...] = ()
    doubt: bool = False  # both choices fit and give different values; the frame holds the first
    merge: tuple[tuple[str, ...], ...] = ()  # groups of labels that were kept apart, in each of `columns`
    examples: tuple[str, ...] = ()  # for a doubt, a cell from each of `columns`
    prominent: bool = False  # it may change the answer, so the window shows it unasked


@dataclass(frozen=True, eq=False)
class Reading:
    """A table, and how it was read."""

    frame: pd.DataFrame
    options: ReadOptions
    sheets: tuple[str, ...]
    formats: dict[str, ColumnFormat]
    notes: tuple[Note, ...]

    def require_certain(self, columns: Iterable[str] | None = None) -> None:
        """Refuse to go on if one of `columns`, by default any, could as well have been read another way."""
        wanted = set(self.frame.columns if columns is None else columns)
        for note in self.notes:
            for column, example in zip(note.columns, note.examples, strict=False):
                if note.doubt and column in wanted:
                    raise InputError(_ask_to_settle(column, example, note.choices))


def _ask_to_settle(column: str, example: str, choices: tuple[Choice, ...]) -> str:
    option = choices[0].option
    labels = " or ".join(choice.label.lower() for choice in choices)
    values = " or ".join(f'{option}="{choice.value}"' for choice in choices)
    return (
        f'"{example}" in the column "{column}" can be read in two ways: {labels}. '
        f"Say which with {values} (--{option.replace('_', '-')} on the command line)."
    )
