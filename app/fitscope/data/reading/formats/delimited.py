"""Delimited and aligned text, read in blocks on several threads."""

import re
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pyarrow as pa

from fitscope.data.reading.cells.cell_types import CellType, Row, cell_type
from fitscope.data.reading.formats.containers import SAVE_AS
from fitscope.data.reading.formats.plain import PlainNumbers
from fitscope.data.reading.formats.separators import choose_splitter
from fitscope.data.reading.formats.splitting import lines_of
from fitscope.data.reading.grid import Part
from fitscope.data.reading.layout.start import HEAD_ROWS, Layout
from fitscope.data.reading.limits import MOST_ROW_BYTES, require_size
from fitscope.data.reading.model import Declared, Note, ReadOptions
from fitscope.errors import InputError

Chunks = Callable[[int], Iterator[bytes]]  # a text as UTF-8 from its start, in pieces of about so many bytes

BLOCK_BYTES = 1 << 20
HEAD_BYTES = 1 << 17
_BYTES_PER_COLUMN = 800  # a block costs time for each column, so those of a wide table are larger
_FEWEST_HEAD_LINES = 12
_LINES_FOR_QUOTES = 100
_MARK = "\ue000"  # a character for private use
_QUOTED, _QUOTED_DIGITS = re.compile(r'"[^"]*"'), re.compile(r'(?<!")"(\d+)"(?!")')
_BARE_NUMBER = re.compile(r"(^|[\s,;|])[-+]?\d[\d.]*($|[\s,;|])")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|head|meta|table[\s>])", re.IGNORECASE)


class DelimitedText:
    def __init__(self, chunks: Chunks, share_read: Callable[[], float], options: ReadOptions, pasted: bool) -> None:
        self._chunks, self._share_read = chunks, share_read
        self._raw_lines = self._first_lines(options.header_row or 0)
        lines = lines_of(b"".join(self._raw_lines))
        if _MARKUP.match("".join(lines[:5])):
            raise InputError(f"The file is a web page or XML, not a table. {SAVE_AS}")
        separator = options.separator
        if lines and (declared := _SEPARATOR_LINE.fullmatch(lines[0])):
            separator, lines[0] = separator or declared[1], ""
        self._splitter = choose_splitter(lines[max(0, (options.header_row or 0) - 1) :], separator, pasted)
        self.separator: str | None = self._splitter.separator
        records = list(self._splitter.records(lines))
        self.head: Sequence[Row] = [cells for cells, _ in records]
        self._lines_before = [0, *(count for _, count in records)]

    def _first_lines(self, skipped: int) -> list[bytes]:
        lines: list[bytes] = []
        size = 0
        for block in whole_lines(self._chunks(HEAD_BYTES)):
            lines += block.splitlines(keepends=True)
            size += len(block)
            if size >= HEAD_BYTES and len(lines) >= skipped + _FEWEST_HEAD_LINES:
                break
        return lines[: skipped + HEAD_ROWS]

    def declared(self, layout: Layout) -> dict[int, Declared]:
        """R, pandas and others quote labels and not numbers, which tells the label "1" from the number 1."""
        lines = lines_of(b"".join(self._raw_lines[self._lines_before[layout.start] :][:_LINES_FOR_QUOTES]))
        marked = [_QUOTED_DIGITS.sub(rf"{_MARK}\1", line) for line in lines]
        if marked == lines:
            return {}
        cells = [(at, cell) for row, _ in self._splitter.records(marked) for at, cell in enumerate(row)]
        quoted = {at for at, cell in cells if cell.startswith(_MARK)}
        bare = {at for at, cell in cells if cell_type(cell) is CellType.NUMBER}
        has_bare = any(_BARE_NUMBER.search(_QUOTED.sub('""', line)) for line in lines) and bare - quoted
        return dict.fromkeys(quoted - bare, Declared(is_quoted=True)) if has_bare else {}

    def notes(self, names: Sequence[str]) -> list[Note]:
        return []

    def parts(self, layout: Layout, plain: PlainNumbers, *, hurry: bool) -> Generator[Part]:
        width = len(layout.names)
        size = HEAD_BYTES if hurry else BLOCK_BYTES
        size = max(size, min(_BYTES_PER_COLUMN * width, 8 * size))
        skip = sum(map(len, self._raw_lines[: self._lines_before[layout.start]]))
        blocks = whole_lines(_without_first(skip, self._chunks(size)), self._splitter.ends_in_quotes)

        def read(data: bytes, share: float) -> Part:
            return plain.grid(self._splitter.block(data, width)), share

        if hurry:
            yield from (read(data, self._share_read()) for data in blocks)
            return
        threads = min(8, pa.cpu_count())
        with ThreadPoolExecutor(threads) as pool:
            coming = (pool.submit(read, data, self._share_read()) for data in blocks)
            pending = deque(islice(coming, threads + 1))
            while pending:
                pending.extend(islice(coming, 1))
                yield pending.popleft().result()


def _without_first(count: int, chunks: Iterator[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[count:]
        count = max(0, count - len(chunk))


def whole_lines(chunks: Iterator[bytes], is_open: Callable[[bytes], bool] = lambda _: False) -> Iterator[bytes]:
    """Cut `chunks` anew, at line ends where no quoted cell `is_open`."""
    rest = b""
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        block = b"".join([rest, memoryview(chunk)[:end]]) if end else b""
        if block and (len(block) > MOST_ROW_BYTES / 4 or not is_open(block)):  # a quote open for so long is a stray
            yield block
            rest = chunk[end:]
        else:
            rest += chunk
            require_size(len(rest), MOST_ROW_BYTES, "A row of the file")
    if rest:
        yield rest
