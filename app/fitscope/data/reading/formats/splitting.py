"""Text into cells."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fitscope.data.reading.cells.cell_types import VALUES, cell_type
from fitscope.data.reading.limits import MOST_ROW_BYTES
from fitscope.data.reading.strings import PADDING, from_buffers

csv.field_size_limit(max(csv.field_size_limit(), int(MOST_ROW_BYTES)))


_WIDE = 2000  # columns; beyond this Arrow's CSV reader spends more on each column than on its cells


@dataclass(frozen=True)
class Block:
    """Some rows as text. A short row ends in nulls; one with too many cells is blank, and set aside."""

    cells: pa.Array
    width: int
    by_rows: bool = False  # whether `cells` runs row after row, or else column after column
    overlong: dict[int, str] = field(default_factory=dict)

    @property
    def height(self) -> int:
        return len(self.cells) // self.width

    def column(self, at: int) -> pa.Array:
        if self.by_rows:
            return self.cells.take(np.arange(at, len(self.cells), self.width))
        return self.cells.slice(at * self.height, self.height)

    def only(self, columns: np.ndarray) -> "Block":
        """The block of the `columns` that are True."""
        if columns.all():
            return self
        picked = np.tile(columns, self.height) if self.by_rows else np.repeat(columns, self.height)
        return Block(self.cells.filter(picked), int(columns.sum()), self.by_rows)

    def as_columns(self, values: np.ndarray) -> np.ndarray:
        """A value for each cell, in an array of shape (width, height)."""
        return values.reshape(-1, self.width).T if self.by_rows else values.reshape(self.width, -1)

    def columns_of(self, cells: np.ndarray) -> np.ndarray:
        return cells % self.width if self.by_rows else cells // self.height


def lines_of(data: bytes) -> list[str]:
    """Unlike str.splitlines, this breaks only where Arrow does."""
    return [line.decode() for line in data.splitlines()]


def is_wrapped(line: str) -> bool:
    return len(line) > 1 and line[0] == line[-1] == '"' and '"' not in line[1:-1].replace('""', "")


@dataclass(frozen=True)
class Splitter:
    separator: str  # " " stands for runs of white space
    cuts: tuple[int, ...] = ()  # for aligned text, the blank position before each column but the first
    wrapped: bool = False  # each line is in quotes as a whole, as after a spreadsheet took it for a single cell

    def records(self, lines: Sequence[str], width: int | None = None) -> Iterator[tuple[list[str], int]]:
        """The trimmed cells of each row, and the count of lines up to its end."""
        if self.cuts:
            yield from ((self._cut(line), count) for count, line in enumerate(lines, 1))
            return
        if self.wrapped:
            lines = [line[1:-1].replace('""', '"') if is_wrapped(line) else line for line in lines]
        if self.separator == " ":
            lines = [line.replace("\t", " ").strip() for line in lines]
        done, widths = 0, {width} if width else set()
        while done < len(lines):
            start = done
            rest = (lines[at] + "\n" for at in range(start, len(lines)))
            reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    if (end := start + reader.line_num) > done + 1 and self._are_rows(lines[done:end], widths):
                        raise csv.Error
                    done = end
                    widths.add(len(cells))
                    yield [cell.strip(PADDING) for cell in cells], done
            except csv.Error:  # a stray quote must not swallow the rows below it
                done += 1
                yield self._split_leniently(lines[done - 1]), done

    def _are_rows(self, lines: Sequence[str], widths: set[int]) -> bool:
        """Whether `lines`, which a pair of quotes would join, are really separate rows: alike, and of one of the
        `widths` above. The quotes are then ditto marks, inches or slips."""
        lines = [line for line in lines if line.strip()]
        rows = list(map(self._split_leniently, lines))
        spacings = Counter(
            (len(row), line.count(", ") if self.separator == "," else 0) for row, line in zip(rows, lines, strict=True)
        )
        (width, _), count = spacings.most_common(1)[0]
        if width < 2 or width not in (widths or {width}) or count < max(2, 0.8 * len(rows)):
            return False
        ends = zip(rows[0], rows[-1], strict=False)
        values = [(cell_type(top) in VALUES) + (cell_type(end) in VALUES) for top, end in ends]
        return values.count(2) >= max(values.count(1), self.separator == " ")

    def _split_leniently(self, line: str) -> list[str]:
        line = line.replace('\\"', '""')  # as R and MySQL write a quote
        cells = next(csv.reader([line + "\n"], delimiter=self.separator, skipinitialspace=True))
        if cells[-1].endswith("\n"):  # its quote was never closed
            cells[-1:] = f'"{cells[-1]}'.split(None if self.separator == " " else self.separator)
        return [cell.strip(PADDING) for cell in cells]

    def _cut(self, line: str) -> list[str]:
        line = line.expandtabs()
        if any(line[cut : cut + 1].strip() for cut in self.cuts):  # prose, or a row that is not aligned
            return [line.strip()]
        return [line[start:end].strip(PADDING) for start, end in pairwise([0, *self.cuts, None])]

    def ends_in_quotes(self, data: bytes) -> bool:
        """Whether `data`, which starts with a row, ends inside a quoted cell."""
        if self.cuts:
            return False
        openers = b"\r\n" + (b" \t" if self.separator == " " else self.separator.encode())
        inside, end = False, len(data)
        while (last := data.rfind(b'"', 0, end)) >= 0:
            end = last
            while end and data[end - 1] == ord('"'):
                end -= 1
            if (last - end) % 2:  # pairs of quotes change nothing
                continue
            before = data[max(0, end - 20) : end]
            if (before if self.separator == " " else before.rstrip(b" "))[-1:] not in openers:
                break  # a quote that follows text closes a cell or is part of it, so no cell is open after it
            inside = not inside
        return inside

    def block(self, data: bytes, width: int) -> Block:
        """Split whole rows. There are ways many times faster than `records`, which serve wherever they agree."""
        separator = self.separator
        if not (self.cuts or self.wrapped) and separator.isascii() and data:
            if separator == " " and b'"' not in data:
                separator, data = "\t", _with_single_tabs(data)
            if (cells := _split_evenly(data, separator, width)) is not None:
                return Block(cells, width, by_rows=True)
            if (cells := _split_with_arrow(data, separator, width)) is not None:
                return Block(cells, width)
        rows, overlong = list[list[str]](), dict[int, str]()
        for row, _ in self.records(lines_of(data), width):
            if any(row[width:]) or (self.cuts and len(row) == 1):
                overlong[len(rows)], row = self.separator.join(row), []
            rows.append(row[:width])
        return Block(_by_column(pa.array(rows, pa.list_(pa.string())), width), width, overlong=overlong)


def _split_evenly(data: bytes, separator: str, width: int) -> pa.Array | None:
    """Rows of equal length with no quotes need only have their separators taken out."""
    if b'"' in data:
        return None
    data = data.replace(b"\r\n", b"\n") if b"\r" in data else data
    text = np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8)
    is_end = text == ord("\n")
    height = np.count_nonzero(is_end)
    is_end |= text == ord(separator)
    ends = np.flatnonzero(is_end)
    if b"\r" in data or len(ends) != width * height or (text[ends[width - 1 :: width]] != ord("\n")).any():
        return None
    offsets = np.arange(1, -len(ends), -1, dtype=np.int32)  # each cell moves up by the separators before it
    offsets[0] = 0
    offsets[1:] += ends.astype(np.int32)
    kept = pa.Array.from_buffers(pa.bool_(), len(text), [None, pa.py_buffer(np.packbits(~is_end, bitorder="little"))])
    return from_buffers(offsets, pa.array(text).filter(kept).to_numpy())


def _split_with_arrow(data: bytes, separator: str, width: int) -> pa.Array | None:
    has_quotes = b'"' in data
    if has_quotes and (separator == " " or not _is_well_quoted(data, separator)):
        return None
    if width > _WIDE and not has_quotes:
        rows = pc.split_pattern(pa.array(data.splitlines(), pa.string()), separator)
        return _by_column(rows, width) if pc.max(pc.list_value_length(rows)).as_py() <= width else None
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=[str(at) for at in range(width)]
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=False, pad_short_rows=True
            ),
            pyarrow.csv.ConvertOptions(default_column_type=pa.string(), check_utf8=False),
        )
    except pa.ArrowInvalid:  # a row with too many cells
        return None
    cells = pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
    if has_quotes and len(table) < max(data.count(b"\n", 0, -1), data.count(b"\r", 0, -2)) + 1:
        broken = cells.filter(pc.match_substring_regex(cells, r"[\r\n]"))
        return None if pc.any(pc.match_substring(broken, separator)).as_py() else cells  # it may hold whole rows
    return cells


def _by_column(rows: pa.Array, width: int) -> pa.Array:
    offsets = rows.offsets.to_numpy()
    places = offsets[:-1] + np.arange(width, dtype=np.int32)[:, None]
    return rows.values.take(pa.array(places.ravel(), mask=(places >= offsets[1:]).ravel()))


def _is_well_quoted(data: bytes, separator: str) -> bool:
    """Whether each quote that opens a cell stands right after the separator, and is closed right before the next."""
    end = rf"\x{ord(separator):02x}\r\n"
    cell = rf'(?:"(?:[^"]|"")*"| *(?:[^ "{end}][^{end}]*)?)'
    return bool(pc.match_substring_regex(pa.scalar(data), rf"^(?:{cell}[{end}])*{cell}$").as_py())


def _with_single_tabs(data: bytes) -> bytes:
    """One tab for each run of white space within a line, and none at its ends."""
    text = np.frombuffer(b"\n" + data + b"\n", np.uint8)
    text = np.where(text == ord(" "), np.uint8(ord("\t")), text)
    for side in (-1, 1):
        beside = np.roll(text, side)
        text = text[(text != ord("\t")) | ((beside != ord("\t")) & (beside != ord("\n")) & (beside != ord("\r")))]
    return text[1:-1].tobytes()
