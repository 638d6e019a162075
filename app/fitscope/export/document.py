"""A report as plain data. The web page, the PDF and the workbook are each laid out from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fitscope.analysis.listing import Listing
from fitscope.plots.plot import Plot, Scene


@dataclass(frozen=True)
class Facts:
    entries: dict[str, str]


@dataclass(frozen=True)
class Bullets:
    title: str
    items: Sequence[str]
    warns: bool = False


@dataclass(frozen=True)
class Equation:
    target: str
    terms: Sequence[tuple[float, str]]  # each multiple and its term; the intercept's is ""
    is_whole: bool
    note: str


@dataclass(frozen=True)
class Table:
    name: str  # a word, which names its sheet in a workbook
    listing: Listing


@dataclass(frozen=True)
class Figures:
    """Not yet worked out, since a workbook has no use for them."""

    plots: Sequence[Plot]
    scene: Scene


Block = Facts | Bullets | Equation | Table | Figures


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    answer: str
    headline: str
    detail: str
    sections: dict[str, list[Block]]

    def blocks(self) -> Iterator[Block]:
        return (block for blocks in self.sections.values() for block in blocks)
