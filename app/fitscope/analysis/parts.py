"""Rows are dealt into *parts*, and a fold is a run of parts.

There are enough parts for the rows outside any fold to be divided again, which nested validation needs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

INNER_FOLDS = 10
Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Splits(Sequence[tuple[np.ndarray, np.ndarray]]):
    """For each fold, the parts to learn from and the parts to score on. Fold k is `parts[edges[k]:edges[k + 1]]`."""

    parts: np.ndarray
    edges: np.ndarray
    follows_time: bool

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, fold: Any) -> Any:
        start, stop = self.edges[fold], self.edges[fold + 1]
        before = self.parts[:start]
        return before if self.follows_time else np.concatenate([before, self.parts[stop:]]), self.parts[start:stop]

    def inside(self, parts: np.ndarray) -> "Splits":
        """The same kind of folds, within `parts`."""
        first = (len(parts) + 1) // 2 if self.follows_time else 0
        return replace(self, parts=parts, edges=even_edges(first, len(parts), INNER_FOLDS))

    def learned(self, totals: np.ndarray) -> np.ndarray:
        """What each fold learns from, given the `totals` of the rows that are in no fold, and then of each fold."""
        before, after = np.cumsum(totals[:-1], axis=0), np.cumsum(totals[:1:-1], axis=0)[::-1]
        return before if self.follows_time else before + np.concatenate([after, 0 * totals[:1]])


class Merged(np.ndarray):
    """Predictions for rows whose cases lie in several folds. They are judged share by share, since a cell's events and
    its other cases would otherwise be ranked by how they happened to be dealt."""

    by_share: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Shares:
    """What is dealt into parts: the training rows themselves, or shares of the cases that they count."""

    part: np.ndarray
    weights: np.ndarray | None
    row: np.ndarray | None = None  # the position of each among the training rows, if they are not those

    def of(self, values: np.ndarray) -> np.ndarray:
        """From the training rows' values."""
        return values if self.row is None else values[self.row]

    def apart(self, observed: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """What was observed and predicted for each share, and its weight."""
        own = predicted.by_share if isinstance(predicted, Merged) else None
        return self.of(observed), self.of(np.asarray(predicted)) if own is None else own, self.weights

    def by_row(self, loss: Loss, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return np.asarray(self.merged(loss(*self.apart(observed, predicted)[:2])))

    def merged(self, values: np.ndarray) -> np.ndarray:
        """For each training row, the mean of its shares' values."""
        if self.row is None or self.weights is None:
            return values
        starts, weights = np.flatnonzero(np.diff(self.row, prepend=-1)), self.weights * ~np.isnan(values.T)
        totals = np.add.reduceat(weights, starts, axis=-1)
        sums = np.add.reduceat(np.nan_to_num(values.T) * weights, starts, axis=-1)
        merged: Merged = (sums / np.where(totals > 0, totals, np.nan)).T.view(Merged)
        merged.by_share = values
        return merged


def even_edges(start: int, stop: int, most: int) -> np.ndarray:
    count = min(most, stop - start)
    return start + np.arange(count + 1) * (stop - start) // max(count, 1)
