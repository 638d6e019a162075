"""Weka's ARFF files, rewritten as CSV on their way to the rules for text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from fitscope.data.kinds import Kind
from fitscope.data.reading.formats.containers import SAVE_AS
from fitscope.data.reading.formats.delimited import HEAD_BYTES, Chunks, whole_lines
from fitscope.data.reading.formats.splitting import lines_of
from fitscope.data.reading.model import ColumnFormat
from fitscope.data.reading.phrases import quoted
from fitscope.errors import InputError

_START = re.compile(rb"(?:\s|%[^\r\n]*)*+@relation\s", re.IGNORECASE)
_WORD = re.compile(r"""%.*|'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|(\{|[^\s,%{]+)""")
_ESCAPE = re.compile(r"\\(.)")
_KINDS = {"{": Kind.CATEGORY, "string": Kind.TEXT}  # numbers and dates are judged like any others
_CELLS_AT_ONCE = 10_000


def is_arff(chunks: Chunks) -> bool:
    return bool(_START.match(next(chunks(HEAD_BYTES), b"")))


class Arff:
    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        attributes = _attributes(self._lines(HEAD_BYTES))
        self._names = [name for name, _ in attributes]
        self.formats = {name: ColumnFormat(_KINDS[kind]) for name, kind in attributes if kind in _KINDS}

    def as_csv(self, size: int) -> Iterator[bytes]:
        yield _csv([self._names])
        lines = self._lines(size)
        _attributes(lines)  # the rows follow them
        while rows := list(islice(lines, _CELLS_AT_ONCE // len(self._names) + 1)):
            for row in rows:
                if len(row) != len(self._names) or row[0] == "{":
                    raise InputError(
                        f"The ARFF file is sparse, weighted or damaged: the row {quoted(' '.join(row))} does not have "
                        f"one value for each of its {len(self._names):,} attributes. {SAVE_AS}"
                    )
            yield _csv(rows)

    def _lines(self, size: int) -> Iterator[list[str]]:
        """The words of each line that has any."""
        return filter(None, (_words(line) for block in whole_lines(self._chunks(size)) for line in lines_of(block)))


def _attributes(lines: Iterator[list[str]]) -> list[tuple[str, str]]:
    """Each one's name and the first word of its type. This takes the `lines` up to the rows."""
    attributes = []
    for keyword, *words in lines:
        if keyword.lower() == "@attribute" and len(words) > 1:
            attributes.append((words[0], words[1].lower()))
        elif keyword.lower() == "@data" and attributes:
            return attributes
    raise InputError("The ARFF file is damaged or incomplete: it lacks its @attribute or @data lines.")


def _words(line: str) -> list[str]:
    return [_unescaped(word[word.lastindex]) for word in _WORD.finditer(line) if word.lastindex]


def _unescaped(word: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in "nrt" else match[1], word) if "\\" in word else word


def _csv(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
