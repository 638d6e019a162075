"""The quick way for columns of plain numbers: all of a block's are converted at once, and their text is dropped.

A column with anything else in the block stays text there, and the full rules read it later.
"""

from collections import defaultdict
from collections.abc import Set

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.reading.cells.missing import AMONG_VALUES_ARRAY
from fitscope.data.reading.cells.numbers import EXACT_DIGITS
from fitscope.data.reading.formats.splitting import Block
from fitscope.data.reading.grid import Grid
from fitscope.data.reading.strings import blanked, buffers, flags, from_buffers, lengths, trimmed

_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
# Arrow knows only the decimal point, so a decimal comma becomes one, and a point that is not one becomes a letter.
_RESPELL = {",": bytes.maketrans(b",.", b".x"), None: bytes.maketrans(b".", b"x")}


class PlainNumbers:
    """Tries all of `width` columns but those that are kept `as_text`.

    While the decimal `mark` is open (None), only whole numbers are plain.
    """

    def __init__(self, width: int, as_text: Set[int], mark: str | None) -> None:
        self.width, self.mark = width, mark
        self._as_text = sorted(as_text)
        self._is_tried = ~np.isin(np.arange(width), self._as_text)
        self._columns = np.flatnonzero(self._is_tried)
        self._numeric = {at: place for place, at in enumerate(self._columns.tolist())}

    def grid(self, block: Block) -> Grid:
        grid = Grid(
            self._numeric,
            numbers=np.empty((len(self._numeric), block.height)),
            texts={},
            filled=np.zeros(block.height, np.int32),
            short=flags(block.column(self.width - 1).is_null()),
            overlong=block.overlong,
        )
        left_over = self._convert(block.only(self._is_tried), grid) if self._numeric and block.height else []
        for at in [*self._as_text, *left_over]:
            if (text := trimmed(block.column(at))).null_count < block.height:
                grid.texts[at] = text
                grid.filled += flags(text.is_valid())
        return grid

    def _convert(self, block: Block, grid: Grid) -> list[int]:
        """Fill in the grid's numbers, and return the columns that turned out not to be plain."""
        columns, cells = self._columns, block.cells
        written, plain, gaps = lengths(cells) > 0, np.ones(len(columns), bool), defaultdict(set)
        numbers = None if _has_padding_or_words(cells) else self._cast(cells)
        if numbers is None:
            cells = trimmed(cells)
            written, missing = lengths(cells) > 0, flags(pc.is_in(cells, AMONG_VALUES_ARRAY))
            spellings = cells.filter(missing).dictionary_encode()
            places, codes = block.columns_of(np.flatnonzero(missing)), spellings.indices.to_numpy()
            for code, spelling in enumerate(spellings.dictionary.to_pylist()):
                for place in np.flatnonzero(np.bincount(places[codes == code])):
                    gaps[place].add(spelling)
            cells = blanked(cells, missing)
            numbers = self._cast(cells)
        if numbers is None:
            odd = flags(pc.invert(pc.match_substring_regex(self._respelled(cells), _PLAIN)))
            plain &= ~block.as_columns(odd).any(axis=1)
            numbers = self._cast(cells := blanked(cells, odd))
        assert numbers is not None
        plain[block.columns_of(_may_be_codes(cells, numbers))] = False
        grid.numbers = np.ascontiguousarray(block.as_columns(numbers))
        if gaps:  # with no number beside it, "None" may be a label
            plain &= ~np.isnan(grid.numbers).all(axis=1)
        if not plain.all():
            grid.numbers = np.where(plain[:, None], grid.numbers, np.nan)
        grid.filled += (
            int(plain.sum()) if written.all() else block.as_columns(written)[plain].sum(axis=0, dtype=np.int32)
        )
        grid.missing = {int(columns[place]): spellings for place, spellings in gaps.items() if plain[place]}
        return columns[~plain].tolist()

    def _respelled(self, cells: pa.Array) -> pa.Array:
        offsets, data = buffers(cells)
        written = offsets[1:] > offsets[:-1]
        if cells.null_count:
            written &= flags(cells.is_valid())
        respelled = data if self.mark == "." else data.tobytes().translate(_RESPELL[self.mark])
        return from_buffers(offsets, respelled, None if written.all() else written)

    def _cast(self, cells: pa.Array) -> np.ndarray | None:
        try:
            return self._respelled(cells).cast(pa.float64()).to_numpy(zero_copy_only=False, writable=False)
        except pa.ArrowInvalid:
            return None


def _has_padding_or_words(cells: pa.Array) -> bool:
    """Whether the cast is bound to fail, which takes as long as one that works, or would take "nan" for a number."""
    data = buffers(cells)[1]
    if data.min(initial=255) <= ord(" "):
        return True
    return bool(data.max(initial=0) > ord("9") and ((data > ord("9")) & (data | 0x20 != ord("e"))).any())


def _may_be_codes(cells: pa.Array, numbers: np.ndarray) -> np.ndarray:
    """The cells that have a leading zero, or more digits than a float keeps."""
    offsets, data = buffers(cells)
    if not len(data):
        return np.empty(0, int)
    starts_with_zero = data.take(offsets[:-1], mode="clip") == ord("0")
    return np.flatnonzero((starts_with_zero & (numbers >= 1)) | (np.abs(numbers) >= 10.0**EXACT_DIGITS))
