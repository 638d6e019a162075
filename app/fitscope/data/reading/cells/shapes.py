"""Cells grouped by shape: "$1,204.50" and "$7,311.25" are both "$9,999.99".

A million numbers or dates have a few dozen shapes. The rules read each shape once, in Python, and say where its digits
stand; numpy then picks those digits out of all the cells at once.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.reading.strings import buffers, from_buffers

Places = tuple[int, ...]  # positions in a cell's UTF-8 bytes

_ZERO, _NINE = np.uint8(ord("0")), np.uint8(ord("9"))
_WIDE_DIGIT = "[０-９]"
_NOT_LEADING_ZERO = re.compile(r"[1-9]|(?<=[0-9])0")


def shape_of(cell: str) -> str:
    """Every digit becomes 9, except a zero that begins a run of digits, which tells codes and fractions apart."""
    if not cell.isascii() and re.search(_WIDE_DIGIT, cell):
        cell = unicodedata.normalize("NFKC", cell)
    return _NOT_LEADING_ZERO.sub("9", cell)


def digit_places(shape: str, start: int, end: int) -> Places:
    return tuple(len(shape[:at].encode()) for at in range(start, end) if shape[at] in "09")


class Shapes:
    """The shapes of `cells`, none of which is null or empty."""

    def __init__(self, cells: pa.Array) -> None:
        self.cells = cells
        if buffers(cells)[1].max(initial=0) > 127:
            cells = pc.if_else(pc.match_substring_regex(cells, _WIDE_DIGIT), pc.utf8_normalize(cells, "NFKC"), cells)
        offsets, self._data = buffers(cells)
        self._starts = offsets[:-1]
        digit = self._data - _ZERO < 10
        follows_digit = np.roll(digit, 1)
        follows_digit[self._starts] = False
        masked = np.where(digit & (follows_digit | (self._data != _ZERO)), _NINE, self._data)
        encoded = from_buffers(offsets, masked).dictionary_encode()
        self.names: list[str] = [shape.as_py() for shape in encoded.dictionary]
        self._codes = encoded.indices.to_numpy()
        self.counts: list[int] = np.bincount(self._codes).tolist()

    def groups(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each shape, with the positions of its cells."""
        order, end = pc.sort_indices(self._codes).to_numpy(), 0
        for shape, count in zip(self.names, self.counts, strict=True):
            yield shape, order[end : (end := end + count)]

    def having(self, shapes: Collection[str]) -> np.ndarray:
        """Which cells have one of `shapes`."""
        return np.array([name in shapes for name in self.names])[self._codes]

    def example(self, shape: str) -> str:
        return str(self.cells[int(np.argmax(self._codes == self.names.index(shape)))].as_py())

    def digits(self, rows: np.ndarray, places: Sequence[int]) -> pa.Array:
        """The digits at `places` in each of `rows`, as text."""
        picked = self._data[self._starts[rows, None] + np.array(places)]
        return from_buffers(np.arange(len(rows) + 1, dtype=np.int64) * len(places), picked)

    def integers(self, rows: np.ndarray, places: Sequence[int]) -> np.ndarray:
        """The digits at `places` in each of `rows`, as a whole number; 0 if there are no places."""
        starts, total = self._starts[rows], np.zeros(len(rows), np.int64)
        for place in places:
            total = total * 10 + (self._data[starts + place] - _ZERO)
        return total
