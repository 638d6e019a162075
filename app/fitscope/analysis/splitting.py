"""How rows are divided for validation.

Rows are dealt into *parts*, and a fold is a run of parts. There are enough parts for the rows outside any fold to be
divided again, which nested validation needs.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from fitscope.analysis.selection import LEAST_ROWS
from fitscope.analysis.spec import LEAVE_ONE_OUT, Spec
from fitscope.data import roles
from fitscope.data.kinds import Kind
from fitscope.data.table import Table
from fitscope.errors import InputError, Remedy
from fitscope.lazy import lazy
from fitscope.wording import counted

INNER_FOLDS = 10
Rng = np.random.Generator


@dataclass(frozen=True)
class Splitter(ABC):
    """A way to divide rows, which respects how they depend on each other."""

    clock: str | None  # the table's time column; without one, time is the order of the rows
    follows_time: ClassVar[bool] = False  # a fold is then predicted from earlier rows alone

    @property
    @abstractmethod
    def options(self) -> dict[str, Any]:
        """Those of a spec that ask for this splitter."""

    @abstractmethod
    def hold_out(self, table: Table, rows: np.ndarray, count: int, rng: Rng) -> np.ndarray:
        """A flag for each of `rows`, of which about `count` are set."""

    @abstractmethod
    def deal(self, table: Table, rows: np.ndarray, folds: int, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
        """The part of each row, and the edges of the folds among the parts."""

    @abstractmethod
    def describe(self, folds: int, rows: int) -> str: ...

    @abstractmethod
    def nearest_first(self, part: np.ndarray, rng: Rng) -> np.ndarray:
        """The order in which a learning curve takes rows, given their parts."""

    def needed(self, table: Table) -> list[str]:
        """The columns without which a row cannot be placed."""
        return []

    def bootstrap(self, rows: np.ndarray, rng: Rng) -> np.ndarray:
        return rng.choice(rows, len(rows))


class Shuffled(Splitter):
    @property
    def options(self) -> dict[str, Any]:
        return {"validation": "random", "order_by": None}

    def hold_out(self, table: Table, rows: np.ndarray, count: int, rng: Rng) -> np.ndarray:
        held = np.zeros(len(rows), bool)
        held[rng.choice(len(rows), count, replace=False)] = True
        return held

    def deal(self, table: Table, rows: np.ndarray, folds: int, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
        each = min(-(-INNER_FOLDS // folds), len(rows) // folds)
        turns: np.ndarray = np.arange(folds * each, dtype=_small(folds * each)).reshape(folds, each).T.ravel()
        return rng.permuted(np.tile(turns, -(-len(rows) // len(turns)))[: len(rows)]), np.arange(folds + 1) * each

    def describe(self, folds: int, rows: int) -> str:
        return "leave-one-out" if folds == rows else f"{folds:,} shuffled folds"

    def nearest_first(self, part: np.ndarray, rng: Rng) -> np.ndarray:
        return rng.permutation(len(part))


class Ordered(Splitter):
    follows_time = True

    @property
    def options(self) -> dict[str, Any]:
        return {"validation": "ordered", "order_by": self.clock}

    def times(self, table: Table, rows: np.ndarray) -> np.ndarray:
        if self.clock is None:
            return rows
        values = table.values(self.clock)
        return (pd.Series(values).ffill().bfill().to_numpy() if table.gaps(self.clock).missing else values)[rows]

    def hold_out(self, table: Table, rows: np.ndarray, count: int, rng: Rng) -> np.ndarray:
        times = self.times(table, rows)
        return times >= np.partition(times, -count)[-count]

    def deal(self, table: Table, rows: np.ndarray, folds: int, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
        """The earlier half in ten parts, then a part for each fold. Equal times share a part."""
        times = self.times(table, rows)
        ranked, half = np.sort(times), (len(times) + 1) // 2
        later = ranked[half:][ranked[half:] > ranked[half - 1]]
        later = later if len(later) else ranked[ranked == ranked[-1]]
        if len(early := ranked[: len(ranked) - len(later)]) < 2:
            raise InputError(
                f"{self.clock} has too few different values to validate in their order. Use shuffled folds.",
                Remedy("Use shuffled folds", Shuffled(None).options),
            )
        starts = [np.unique(run[_edges(0, len(run), n)[:-1]]) for run, n in ((early, INNER_FOLDS), (later, folds))]
        first, parts = len(starts[0]), len(starts[0]) + len(starts[1])
        part = np.searchsorted(np.concatenate(starts), times, side="right") - 1
        return part.astype(_small(parts)), np.arange(first, parts + 1)

    def describe(self, folds: int, rows: int) -> str:
        return f"{counted(folds, 'fold')} ordered by {self.clock or 'row'}"

    def nearest_first(self, part: np.ndarray, rng: Rng) -> np.ndarray:
        return np.argsort(-part, kind="stable")

    def needed(self, table: Table) -> list[str]:
        """Where the rows run along time, one that has none takes its neighbours'."""
        return [] if self.clock is None or roles.runs_one_way(table.values(self.clock)) else [self.clock]


def splitter_for(table: Table, spec: Spec) -> Splitter:
    if (clock := spec.order_by) is not None:
        table.require([clock])
        if table.kinds[clock] is Kind.TEXT:
            raise InputError(f"Rows cannot be ordered by {clock}, which is text. Choose a date or a number.")
    clock = clock or roles.time_column(table, spec.target)
    return Ordered(clock) if spec.validation == "ordered" or (clock and not spec.validation) else Shuffled(clock)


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
        return replace(self, parts=parts, edges=_edges(first, len(parts), INNER_FOLDS))

    def learned(self, totals: np.ndarray) -> np.ndarray:
        """What each fold learns from, given the `totals` of the rows that are in no fold, and then of each fold."""
        before, after = np.cumsum(totals[:-1], axis=0), np.cumsum(totals[:1:-1], axis=0)[::-1]
        return before if self.follows_time else before + np.concatenate([after, 0 * totals[:1]])


@dataclass(frozen=True, eq=False)
class Plan:
    splitter: Splitter
    rows: np.ndarray  # the training rows, rising
    held_out: np.ndarray
    part: np.ndarray  # of each training row
    splits: Splits

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.held_out.nbytes + self.part.nbytes

    @lazy
    def fold(self) -> np.ndarray:
        """Of each training row; -1 for the early rows of a series, which are only learned from."""
        return (np.searchsorted(self.splits.edges, self.splits.parts, side="right") - 1)[self.part]

    @lazy
    def rows_scored(self) -> int:
        return int(np.count_nonzero(self.part >= self.splits.edges[0]))

    def rows_of(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions among the training rows to learn from, and those to score on."""
        return np.flatnonzero(np.isin(self.part, self.splits[fold][0])), np.flatnonzero(self.fold == fold)

    def at_most(self, folds: float) -> "Plan":
        """With neighbouring folds joined, if there are more."""
        if len(splits := self.splits) <= folds:
            return self
        return replace(self, splits=replace(splits, edges=splits.edges[_edges(0, len(splits), int(folds))]))

    def describe(self) -> str:
        return self.splitter.describe(len(self.splits), len(self.rows))


def make_plan(table: Table, spec: Spec, splitter: Splitter, rows: np.ndarray) -> Plan:
    rng, held = np.random.default_rng(spec.seed), np.zeros(len(rows), bool)
    if spec.holdout:
        held = splitter.hold_out(table, rows, max(round(spec.holdout * len(rows)), 1), rng)
        if len(rows) - held.sum() < LEAST_ROWS:
            raise InputError(
                f"A hold-out of {spec.holdout:.0%} leaves too few of the {len(rows):,} rows to fit. Make it smaller.",
                Remedy("Hold nothing out", {"holdout": 0}),
            )
    rows, held_out = rows[~held] if spec.holdout else rows, rows[held]
    folds = len(rows) if spec.folds == LEAVE_ONE_OUT else min(int(spec.folds), len(rows))
    part, edges = splitter.deal(table, rows, folds, rng)
    return Plan(splitter, rows, held_out, part, Splits(np.arange(edges[-1]), edges, splitter.follows_time))


def _edges(start: int, stop: int, most: int) -> np.ndarray:
    count = min(most, stop - start)
    return start + np.arange(count + 1) * (stop - start) // max(count, 1)


def _small(parts: int) -> type:
    """numpy sorts 8- and 16-bit integers in linear time."""
    return np.int8 if parts < 2**7 else np.int16 if parts < 2**15 else np.int32
