"""The training features, coded once so that growing a tree compares small whole numbers and never sorts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitscope.compiling import kernel
from fitscope.errors import InputError
from fitscope.forest.workers import run_all, spans
from fitscope.memory import require_memory

MISSING = 0  # the key of a missing cell; the others start at 1
MOST_FEATURES = 2**16 - 1  # a node names its feature in two bytes
BYTES_PER_CELL = 16
CELLS_PER_JOB = 2**16
FEWEST_ROWS = 256  # worth slicing every column for
LARGEST = np.finfo(np.float64).max


class Ranks(NamedTuple):
    """A cell's key is its rank among the column's distinct values, or its category's code plus one."""

    by_feature: np.ndarray  # features × rows of keys: large nodes read along a column
    by_row: np.ndarray  # rows × features of keys: small nodes find all their cells in a few cache lines
    table: np.ndarray  # rows × features of the values themselves
    offsets: np.ndarray  # see `level_offsets`
    plain: bool  # see `is_plain`

    @property
    def nbytes(self) -> int:
        return self.by_feature.nbytes + self.by_row.nbytes + self.table.nbytes


def rank_features(columns: Sequence[np.ndarray], levels: Sequence[int], threads: int | None = None) -> Ranks:
    """Code the columns. `levels[j]` is 0 for a number, or else the count of a category's codes. NaN is missing."""
    if len(columns) == 0 or len(columns[0]) == 0:
        raise InputError("A forest needs at least one feature and one row.")
    features, rows = len(columns), len(columns[0])
    if len(levels) != features or any(len(column) != rows for column in columns):
        raise ValueError("The columns must be equally long, with one count of levels for each.")
    if features > MOST_FEATURES:
        raise InputError(f"A forest takes at most {MOST_FEATURES:,} features, and this one has {features:,}.")
    require_room_to_rank(rows, features)
    by_feature, by_row = np.empty((features, rows), np.int32), np.empty((rows, features), np.int32)
    table, counts, offsets = np.empty((rows, features)), np.array(levels, np.int64), level_offsets(levels)

    def rank(span: range, stop: np.ndarray) -> None:
        part = slice(span.start, span.stop)
        values = _stack(columns[part])
        order = np.argsort(np.fmin(values, np.inf))  # NaN becomes infinity: it would rule out the fast sort
        _write_keys(values, order, counts[part], by_feature[part])

    def transpose(span: range, stop: np.ndarray) -> None:
        part = slice(span.start, span.stop)
        by_row[part] = by_feature[:, part].T
        fill_table(columns, span, table[part])

    run_all("Ranking the features", rank, spans(0, features, CELLS_PER_JOB // rows), threads, rows < 10**6)
    run_all("Ranking the features", transpose, _blocks(range(rows), features), threads, brief=True)
    return Ranks(by_feature, by_row, table, offsets, is_plain(table, offsets))


def require_room_to_rank(rows: int, features: int) -> None:
    require_memory(BYTES_PER_CELL * rows * features, "Preparing the table for a forest", "Use fewer rows or features.")


def is_plain(table: np.ndarray, offsets: np.ndarray) -> bool:
    """Whether there is no category and no missing cell, so that routing need not look for them."""
    return not (offsets[-1] or np.isnan(table.min(initial=0)))


def level_offsets(levels: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each feature starts in a tree's `places`: a category has a slot for each key, a number has none."""
    counts = np.asarray(levels, np.int64)
    return np.concatenate([[0], np.cumsum(counts + (counts > 0))])


def fill_table(columns: Sequence[np.ndarray], rows: range, table: np.ndarray) -> None:
    """Write those rows of the columns to `table`, which is rows × features."""
    for block in _blocks(rows, len(columns)):
        values = _stack([column[block.start : block.stop] for column in columns])
        table[block.start - rows.start : block.stop - rows.start] = values.T


def _blocks(rows: range, features: int) -> list[range]:
    """Pieces that can be transposed within the cache."""
    return spans(rows.start, rows.stop, max(FEWEST_ROWS, CELLS_PER_JOB // features))


def _stack(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Features × rows. Infinities become finite, which leaves them free to be thresholds beyond every value."""
    values = np.array(columns, np.float64, order="C")
    return values.clip(-LARGEST, LARGEST, out=values)


@kernel
def _write_keys(values: np.ndarray, order: np.ndarray, levels: np.ndarray, keys: np.ndarray) -> None:
    for feature in range(len(values)):
        rank, previous = 0, -np.inf
        for row in order[feature]:
            value = values[feature, row]
            rank += value != previous
            previous = value
            if levels[feature]:
                keys[feature, row] = int(value) + 1 if 0 <= value < levels[feature] else MISSING
            else:
                keys[feature, row] = MISSING if np.isnan(value) else rank
