"""How rows are divided for validation.

Rows are dealt into *parts*, and a fold is a run of parts. There are enough parts for the rows outside any fold to be
divided again, which nested validation needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True)
class Order:
    """Whether validation follows time, and the table's time column. Without one, time is the order of the rows."""

    ordered: bool
    column: str | None

    @classmethod
    def of(cls, table: Table, spec: Spec) -> "Order":
        if spec.order_by is None:
            column = roles.time_column(table, spec.target)
            return cls(spec.validation == "ordered" or (spec.validation is None and column is not None), column)
        table.require([spec.order_by])
        if table.kinds[spec.order_by] is Kind.TEXT:
            raise InputError(f"Rows cannot be ordered by {spec.order_by}, which is text. Choose a date or a number.")
        return cls(spec.validation != "random", spec.order_by)

    def needed(self, table: Table) -> str | None:
        """The time column, if a row without a time cannot be placed by its neighbours."""
        placed = not self.ordered or self.column is None or roles.runs_one_way(table.values(self.column))
        return None if placed else self.column

    def times(self, table: Table, rows: np.ndarray) -> np.ndarray:
        if self.column is None:
            return rows
        values = table.values(self.column)
        return (pd.Series(values).ffill().bfill().to_numpy() if table.gaps(self.column).missing else values)[rows]


@dataclass(frozen=True)
class Splits(Sequence[tuple[np.ndarray, np.ndarray]]):
    """For each fold, the parts to learn from and the parts to score on. Fold k is `parts[edges[k]:edges[k + 1]]`."""

    parts: np.ndarray
    edges: np.ndarray
    ordered: bool

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, fold: Any) -> Any:
        start, stop = self.edges[fold], self.edges[fold + 1]
        before = self.parts[:start]
        return before if self.ordered else np.concatenate([before, self.parts[stop:]]), self.parts[start:stop]

    def inside(self, parts: np.ndarray) -> "Splits":
        """The same kind of folds, within `parts`."""
        first = (len(parts) + 1) // 2 if self.ordered else 0
        return Splits(parts, _edges(first, len(parts), INNER_FOLDS), self.ordered)

    def at_most(self, folds: int) -> "Splits":
        """Neighbouring folds joined until there are no more than `folds`."""
        return Splits(self.parts, self.edges[_edges(0, len(self), folds)], self.ordered)

    def fold_of(self, part: np.ndarray) -> np.ndarray:
        """-1 for the early parts of an ordered plan, which are only learned from."""
        return (np.searchsorted(self.edges, np.arange(len(self.parts)), side="right") - 1)[part]


@dataclass(frozen=True)
class Plan:
    order: Order
    rows: np.ndarray  # the training rows, rising
    held_out: np.ndarray
    part: np.ndarray  # of each training row
    splits: Splits

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.held_out.nbytes + self.part.nbytes

    @lazy
    def fold(self) -> np.ndarray:
        return self.splits.fold_of(self.part)

    @property
    def leaves_one_out(self) -> bool:
        return len(self.splits) == len(self.rows)

    def describe(self) -> str:
        if self.order.ordered:
            return f"{counted(len(self.splits), 'fold')} ordered by {self.order.column or 'row'}"
        return "leave-one-out" if self.leaves_one_out else f"{len(self.splits):,} shuffled folds"


def make_plan(table: Table, spec: Spec, order: Order, rows: np.ndarray) -> Plan:
    rng = np.random.default_rng(spec.seed)
    times = order.times(table, rows) if order.ordered else None
    held = np.zeros(len(rows), bool)
    if spec.holdout:
        count = max(round(spec.holdout * len(rows)), 1)
        if times is None:
            held[rng.choice(len(rows), count, replace=False)] = True
        else:
            held = times >= np.partition(times, -count)[-count]
            times = times[~held]
        if len(rows) - held.sum() < LEAST_ROWS:
            raise InputError(
                f"A hold-out of {spec.holdout:.0%} leaves too few of the {len(rows):,} rows to fit. Make it smaller.",
                Remedy("Hold nothing out", {"holdout": 0}),
            )
    rows, held_out = rows[~held] if spec.holdout else rows, rows[held]
    folds = len(rows) if spec.folds == LEAVE_ONE_OUT else min(int(spec.folds), len(rows))
    part, edges = _shuffled(len(rows), folds, rng) if times is None else _in_order(times, folds, order)
    return Plan(order, rows, held_out, part, Splits(np.arange(edges[-1]), edges, order.ordered))


def _shuffled(count: int, folds: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    each = min(-(-INNER_FOLDS // folds), count // folds)
    turns: np.ndarray = np.arange(folds * each, dtype=_small(folds * each)).reshape(folds, each).T.ravel()
    return rng.permuted(np.tile(turns, -(-count // len(turns)))[:count]), np.arange(folds + 1) * each


def _in_order(times: np.ndarray, folds: int, order: Order) -> tuple[np.ndarray, np.ndarray]:
    """The earlier half in ten parts, then a part for each fold. Equal times share a part."""
    ranked, half = np.sort(times), (len(times) + 1) // 2
    later = ranked[half:][ranked[half:] > ranked[half - 1]]
    later = later if len(later) else ranked[ranked == ranked[-1]]
    early = ranked[: len(ranked) - len(later)]
    if len(early) < 2:
        raise InputError(
            f"{order.column} has too few different values to validate in their order. Use shuffled folds.",
            Remedy("Use shuffled folds", {"validation": "random", "order_by": None}),
        )
    starts = [np.unique(run[_edges(0, len(run), count)[:-1]]) for run, count in ((early, INNER_FOLDS), (later, folds))]
    first, parts = len(starts[0]), len(starts[0]) + len(starts[1])
    part = np.searchsorted(np.concatenate(starts), times, side="right") - 1
    return part.astype(_small(parts)), np.arange(first, parts + 1)


def _edges(start: int, stop: int, most: int) -> np.ndarray:
    count = min(most, stop - start)
    return start + np.arange(count + 1) * (stop - start) // max(count, 1)


def _small(parts: int) -> type:
    """numpy sorts 8- and 16-bit integers in linear time."""
    return np.int8 if parts < 2**7 else np.int16 if parts < 2**15 else np.int32
