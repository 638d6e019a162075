"""A table's cells before its columns have kinds. Those that can only be numbers are numbers already."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.kinds import label_of
from fitscope.data.reading.strings import TEXT, spelled
from fitscope.progress import steps


@dataclass(frozen=True)
class Column:
    """Each cell is in `numbers`, or in `text`, or empty (NaN and null)."""

    height: int
    numbers: np.ndarray | None = None
    text: pa.Array | None = None

    def known_numbers(self) -> np.ndarray:
        return np.full(self.height, np.nan) if self.numbers is None else self.numbers

    def cell(self, at: int) -> str:
        if self.text is not None and (text := self.text[at].as_py()):
            return str(text)
        return "" if self.numbers is None or np.isnan(self.numbers[at]) else label_of(self.numbers[at])

    def as_text(self) -> pa.Array:
        if self.numbers is None:
            return pa.nulls(self.height, TEXT) if self.text is None else self.text
        return spelled(self.numbers) if self.text is None else pc.coalesce(self.text, spelled(self.numbers))


@dataclass
class Grid:
    """Some or all of a table's rows."""

    numeric: dict[int, int]  # for the columns that have a line in `numbers`, which one
    numbers: np.ndarray
    texts: dict[int, pa.Array]  # trimmed; only for columns that have any
    filled: np.ndarray  # for each row, how many of its cells hold something
    short: np.ndarray  # for each row, whether it ended before the last column
    overlong: dict[int, str] = field(default_factory=dict)  # rows with too many cells; they are blank in the grid
    missing: dict[int, set[str]] = field(default_factory=dict)  # by column, the spellings that became NaN

    def __len__(self) -> int:
        return len(self.filled)

    def column(self, at: int) -> Column:
        return Column(len(self), self.numbers[self.numeric[at]] if at in self.numeric else None, self.texts.get(at))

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
        return Grid(self.numeric, numbers, texts, self.filled[rows], self.short[rows], missing=self.missing)


def stack(parts: Sequence[Grid]) -> Grid:
    """Put grids with the same columns one below the other."""
    if len(parts) == 1:
        return replace(parts[0], numbers=np.require(parts[0].numbers, requirements="W"))
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    numbers = np.empty((len(parts[0].numeric), starts[-1]))
    with ThreadPoolExecutor(min(4, pa.cpu_count())) as pool:  # the time goes into touching new memory, which scales
        targets = np.split(numbers, starts[1:-1], axis=1)
        list(pool.map(np.copyto, targets, [part.numbers for part in parts]))
    texts = {
        at: pa.concat_arrays([part.texts[at] if at in part.texts else pa.nulls(len(part), TEXT) for part in parts])
        for at in steps("Joining the rows", sorted({at for part in parts for at in part.texts}))
    }
    overlong, missing = dict[int, str](), defaultdict[int, set[str]](set)
    for start, part in zip(starts, parts, strict=False):
        overlong |= {start + row: text for row, text in part.overlong.items()}
        for at, spellings in part.missing.items():
            missing[at] |= spellings
    filled, short = np.concatenate([part.filled for part in parts]), np.concatenate([part.short for part in parts])
    return Grid(parts[0].numeric, numbers, texts, filled, short, overlong, dict(missing))
