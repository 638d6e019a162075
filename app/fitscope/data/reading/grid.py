"""A table's cells before its columns have kinds. Those that can only be numbers are numbers already."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.kinds import label_of
from fitscope.data.reading.limits import require_room
from fitscope.data.reading.model import UNDECLARED, Declared
from fitscope.data.reading.strings import TEXT, spelled
from fitscope.progress import report, steps

_ROOM_TO_SPARE = 1.05


@dataclass(frozen=True)
class Column:
    """Each cell is in `numbers`, or in `text`, or empty (NaN and null)."""

    height: int
    numbers: np.ndarray | None = None
    text: pa.Array | None = None
    declared: Declared = UNDECLARED
    extremes: tuple[float, float] | None = None  # of `numbers`, if they are known

    def known_numbers(self) -> np.ndarray:
        return np.full(self.height, np.nan) if self.numbers is None else self.numbers

    def has_numbers(self) -> bool:
        return self.numbers is not None and not np.isnan(self.numbers).all()

    def extremes_of(self, numbers: np.ndarray) -> tuple[float, float]:
        return (numbers is self.numbers and self.extremes) or (np.fmin.reduce(numbers), np.fmax.reduce(numbers))

    def cell(self, at: int) -> str:
        if self.text is not None and (text := self.text[at].as_py()):
            return str(text)
        return "" if self.numbers is None or np.isnan(self.numbers[at]) else label_of(self.numbers[at])

    def as_text(self) -> pa.Array:
        if self.numbers is None:
            return pa.nulls(self.height, TEXT) if self.text is None else self.text
        labels = spelled(self.numbers, self.declared.value_labels)
        return labels if self.text is None else pc.coalesce(self.text, labels)


@dataclass
class Grid:
    """Some or all of a table's rows."""

    numeric: dict[int, int]  # for each column that is in `numbers`, its index on the first axis
    numbers: np.ndarray
    texts: dict[int, pa.Array]  # trimmed; only for columns that have any
    filled: np.ndarray  # for each row, how many of its cells hold something
    short: np.ndarray  # for each row, whether it ended before the last column
    overlong: dict[int, str] = field(default_factory=dict)  # rows with too many cells; they are blank in the grid
    missing: dict[int, set[str]] = field(default_factory=dict)  # by column, the spellings that became NaN
    declared: dict[int, Declared] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.filled)

    def column(self, at: int, extremes: tuple[float, float] | None = None) -> Column:
        numbers = self.numbers[self.numeric[at]] if at in self.numeric else None
        return Column(len(self), numbers, self.texts.get(at), self.declared.get(at, UNDECLARED), extremes)

    def columns(self, places: Sequence[int]) -> Iterator[Column]:
        """With their extremes, which for a wide table are far quicker to find all at once."""
        ends = (pick.reduce(self.numbers, axis=1).tolist() for pick in (np.fmin, np.fmax))
        extremes = dict(zip(self.numeric, zip(*ends, strict=True), strict=True))
        return (self.column(at, extremes.get(at)) for at in places)

    def row(self, at: int, width: int) -> list[str]:
        """The first `width` cells of a row, as text."""
        return [self.column(column).cell(at) for column in range(width)]

    def take(self, rows: np.ndarray) -> "Grid":
        """The grid of the ascending `rows`."""
        if len(rows) == len(self):
            return self
        unbroken = rows[-1] - rows[0] + 1 == len(rows)
        numbers = self.numbers[:, rows[0] : rows[-1] + 1] if unbroken else self.numbers.take(rows, axis=1)
        texts = {at: text.take(rows) for at, text in self.texts.items()}
        texts = {at: text for at, text in texts.items() if text.null_count < len(text)}
        return Grid(self.numeric, numbers, texts, self.filled[rows], self.short[rows], {}, self.missing, self.declared)


Part = tuple[Grid, float]  # some rows, and the share of the source that has been read by their end


def stack(parts: Iterable[Part]) -> Grid | None:
    """Put grids with the same columns one below the other.

    Numbers go straight to their place in room reserved for the whole table, so they are never in memory twice.
    """
    grids, height, text_bytes = list[Grid](), 0, 0
    numbers, overlong, missing = np.empty((0, 0)), dict[int, str](), dict[int, set[str]]()
    for part, share in parts:
        report("Reading the rows", share)
        start, height = height, height + len(part)
        text_bytes += sum(text.nbytes for text in part.texts.values())
        if not grids or height > numbers.shape[1]:
            room = max(int(_ROOM_TO_SPARE * height / share) if share < 1 else height, start + start // 2)
            require_room(8 * room * len(part.numeric) + 2 * text_bytes / share)
            numbers, earlier = np.empty((len(part.numeric), room)), numbers
            if grids:
                numbers[:, :start] = earlier[:, :start]
        numbers[:, start:height] = part.numbers
        grids.append(replace(part, numbers=np.empty((0, 0))))
        overlong |= {start + row: text for row, text in part.overlong.items()}
        for at, spellings in part.missing.items():
            missing.setdefault(at, set()).update(spellings)
    if not height:
        return None
    texts = {}
    for at in steps("Joining the rows", sorted({at for grid in grids for at in grid.texts})):
        pieces = [grid.texts.pop(at) if at in grid.texts else pa.nulls(len(grid), TEXT) for grid in grids]
        texts[at] = pa.concat_arrays(pieces)
    filled, short = np.concatenate([grid.filled for grid in grids]), np.concatenate([grid.short for grid in grids])
    return Grid(grids[0].numeric, numbers[:, :height], texts, filled, short, overlong, missing)
