"""What delimited text and workbooks have in common, so that one set of rules reads both."""

from collections.abc import Generator, Sequence
from typing import Protocol

from fitscope.data.reading.cells.cell_types import Row
from fitscope.data.reading.formats.plain import PlainNumbers
from fitscope.data.reading.grid import Part
from fitscope.data.reading.layout.start import Layout
from fitscope.data.reading.model import Declared, Note


class Source(Protocol):
    head: Sequence[Row]  # the first rows, as trimmed text
    separator: str | None  # None for a sheet

    def parts(self, layout: Layout, plain: PlainNumbers, *, hurry: bool) -> Generator[Part]:
        """The rows from `layout.start` on. In a `hurry` only the first parts are wanted, so none is read ahead."""

    def declared(self, layout: Layout) -> dict[int, Declared]:
        """What the source says of the columns in those rows, beyond their cells."""

    def notes(self, names: Sequence[str]) -> list[Note]:
        """What was assumed in giving those rows, whose columns have these `names`."""
