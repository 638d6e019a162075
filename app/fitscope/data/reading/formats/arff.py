"""Weka's ARFF files, rewritten as CSV on their way to the rules for text."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice

from fitscope.data.kinds import Kind
from fitscope.data.reading.formats.containers import SAVE_AS
from fitscope.data.reading.formats.delimited import HEAD_BYTES, Chunks, whole_lines
from fitscope.data.reading.formats.splitting import lines_of
from fitscope.data.reading.model import ColumnFormat
from fitscope.data.reading.phrases import quoted
from fitscope.errors import InputError

_START = re.compile(rb"(?:\s|%[^\r\n]*)*+@relation\s", re.IGNORECASE)
_WORD = re.compile(r"""%.*|'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|([{}]|[^\s,%{}]+)""")
_ESCAPE = re.compile(r"\\(.)")
_DATE_PART = re.compile(r"'([^']*)'|(([A-Za-z])\3*)|(.)")  # of a pattern of Java's, such as dd/MM/yyyy
_NAMED_PARTS = {"a": "[AaPp][Mm]", "E": r"[^\W\d]+", "Z": r"\S+", "X": r"\S+", "z": r"\S+"}
_YEARS_AHEAD = 20  # of a two-digit year, as Java has it
_CELLS_AT_ONCE = 10_000


def is_arff(chunks: Chunks) -> bool:
    return bool(_START.match(next(chunks(HEAD_BYTES), b"")))


class Arff:
    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        attributes = _attributes(self._records(HEAD_BYTES))
        self._names = [name for name, _, _ in attributes]
        self.formats: dict[str, ColumnFormat] = {}  # numbers are judged like any others
        self._dates: dict[int, Callable[[str], str]] = {}
        for at, (name, kind, details) in enumerate(attributes):
            if kind == "{":
                self.formats[name] = ColumnFormat(Kind.CATEGORY, levels=tuple(details[:-1]))
            elif kind == "string":
                self.formats[name] = ColumnFormat(Kind.TEXT)
            elif kind == "date" and details:
                self._dates[at] = _date_rewriter(name, " ".join(details))

    def as_csv(self, size: int) -> Iterator[bytes]:
        yield _csv([self._names])
        records = self._records(size)
        _attributes(records)  # the rows follow them
        while rows := list(islice(records, _CELLS_AT_ONCE // len(self._names) + 1)):
            for row in rows:
                if len(row) != len(self._names) or row[0] == "{":
                    raise InputError(
                        f"The ARFF file is sparse, weighted or damaged: the row {quoted(' '.join(row))} does not have "
                        f"one value for each of its {len(self._names):,} attributes. {SAVE_AS}"
                    )
                for at, rewritten in self._dates.items():
                    row[at] = rewritten(row[at])
            yield _csv(rows)

    def _records(self, size: int) -> Iterator[list[str]]:
        """The words of each line that has any."""
        return filter(None, (_words(line) for block in whole_lines(self._chunks(size)) for line in lines_of(block)))


def _attributes(records: Iterator[list[str]]) -> list[tuple[str, str, list[str]]]:
    """Each one's name, the first word of its type, and the other words. This reads `records` up to @data."""
    attributes = []
    for keyword, *words in records:
        if keyword.lower() == "@attribute" and len(words) > 1:
            attributes.append((words[0], words[1].lower(), words[2:]))
        elif keyword.lower() == "@data" and attributes:
            return attributes
    raise InputError("The ARFF file is damaged or incomplete: it lacks its @attribute or @data lines.")


def _date_rewriter(name: str, pattern: str) -> Callable[[str], str]:
    """A function that puts the year of a date in `pattern` first. Months by name leave no doubt, and stay."""
    parts = _DATE_PART.findall(pattern)
    letters = [letter for _, _, letter, _ in parts if letter]
    if "MMM" in pattern or "y" not in letters or len(letters) != len({*letters} & {*"yMdHhmsS", *_NAMED_PARTS}):
        return str
    form = re.compile("".join(_part_pattern(run) if run else re.escape(text + sign) for text, run, _, sign in parts))
    last_year = date.today().year + _YEARS_AHEAD

    def rewritten(cell: str) -> str:
        if cell == "?":
            return cell
        if not (match := form.fullmatch(cell)):
            raise InputError(f"The date {quoted(cell)} in {quoted(name)} does not fit its declared format, {pattern}.")
        get = match.groupdict().get
        year = last_year - (last_year - int(match["y"])) % 100 if len(match["y"]) <= 2 else int(match["y"])
        time = f"{get('H', get('h', 0))}:{get('m', 0):0>2}:{get('s', 0):0>2}.{get('S', 0):0>3}{get('a', '')}"
        return f"{year}-{get('M', 1)}-{get('d', 1)} {time}{get('Z', get('X', get('z', '')))}"

    return rewritten


def _part_pattern(run: str) -> str:
    most = {"y": 2 if run == "yy" else 4, "S": 3}.get(run[0], 2)
    digits = rf"\d{{1,{most}}}"
    return f"(?P<{run[0]}>{_NAMED_PARTS.get(run[0], digits)})"


def _words(line: str) -> list[str]:
    return [_unescaped(word[word.lastindex]) for word in _WORD.finditer(line) if word.lastindex]


def _unescaped(word: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in "nrt" else match[1], word) if "\\" in word else word


def _csv(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
