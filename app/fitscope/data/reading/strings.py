"""Arrays of text. Arrow and numpy do the work on whole arrays, since both let go of the GIL."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.kinds import label_of

TEXT = pa.large_string()
PADDING = " \t\r\n\v\f\0\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
FORMULA_START = r"\s*[-+=@]"  # a spreadsheet calculates such text, so exports put an apostrophe before it

_GUARD = re.compile(rf"^'(?={FORMULA_START})\s*")
_NULL = pa.scalar(None, TEXT)
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")


def tidy(text: str) -> str:
    """`text` in one Unicode form, with single spaces and no invisible characters."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def name_key(name: str) -> str:
    """What two names share if they differ only in case, padding, Unicode form and an export's apostrophe."""
    return _GUARD.sub("", tidy(unicodedata.normalize("NFKC", name))).casefold()


def mentions(name: str, words: str) -> bool:
    """Whether a whole word of `name`, as in lap_time or lapTime, matches the pattern `words`."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|[\d_]", " ", name)
    return bool(re.search(rf"(?<!\w)(?:{words})(?!\w)", apart, re.IGNORECASE))


def trimmed(cells: pa.Array) -> pa.Array:
    """`cells` without padding; those that held nothing else are null."""
    cells = pc.utf8_trim(cells.cast(TEXT), PADDING)
    return blanked(cells, lengths(cells) == 0)


def blanked(cells: pa.Array, where: np.ndarray) -> pa.Array:
    return pc.if_else(where, _NULL, cells) if where.any() else cells


def flags(mask: pa.Array) -> np.ndarray:
    """A boolean Arrow array for numpy, with null as False."""
    return (mask.fill_null(False) if mask.null_count else mask).to_numpy(zero_copy_only=False)


def buffers(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell starts, with the last one's end, and the bytes that those offsets point into."""
    _, offsets, data = cells.buffers()
    offsets = np.frombuffer(offsets, np.int64 if cells.type == TEXT else np.int32)[cells.offset :][: len(cells) + 1]
    return offsets, np.frombuffer(data or b"", np.uint8, offsets[-1])


def lengths(cells: pa.Array) -> np.ndarray:
    return np.diff(buffers(cells)[0])


def from_buffers(offsets: np.ndarray, data: np.ndarray | bytes, valid: np.ndarray | None = None) -> pa.Array:
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    kind = TEXT if offsets.dtype == np.int64 else pa.string()
    return pa.Array.from_buffers(kind, len(offsets) - 1, [bitmap, pa.py_buffer(offsets), pa.py_buffer(data)])


def spelled(numbers: np.ndarray, names: Mapping[float, str]) -> pa.Array:
    """Numbers as labels, by their `names` where they have any, with null for NaN."""
    distinct = pa.array(numbers, from_pandas=True).dictionary_encode()
    labels = [names.get(number) or label_of(number) for number in distinct.dictionary.to_pylist()]
    return pa.array(labels, TEXT).take(distinct.indices)


def renamed(cells: pa.Array, names: Mapping[str, str]) -> pa.Array:
    places = pc.index_in(cells, pa.array(list(names), cells.type))
    return pc.coalesce(pa.array(list(names.values()), cells.type).take(places), cells)
