"""How rows are divided for validation."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from fitscope.analysis.metrics import Score, score_of
from fitscope.analysis.parts import INNER_FOLDS, Shares, Splits, even_edges
from fitscope.analysis.selection import LEAST_ROWS
from fitscope.analysis.spec import COPIES, LEAVE_ONE_OUT, Spec
from fitscope.data.roles import names
from fitscope.data.roles.clocks import Clock, times_of, units_of
from fitscope.data.roles.values import numbered, runs_one_way
from fitscope.data.table import Table
from fitscope.errors import InputError, NotApplicable, Remedy
from fitscope.lazy import lazy
from fitscope.wording import counted

Rng = np.random.Generator
Dealt = tuple[np.ndarray, np.ndarray]  # the part of each row, and the edges of the folds among the parts


@dataclass(frozen=True)
class Groups:
    """Rows that are not independent of each other: those of one subject, or copies."""

    column: str | None  # None for copies
    codes: np.ndarray = field(compare=False, repr=False)  # for every row of the table

    @property
    def plural(self) -> str:
        return "different rows" if self.column is None else names.plural(self.column)


@dataclass(frozen=True)
class Splitter(ABC):
    """A way to divide rows, which respects how they depend on each other."""

    clock: Clock | None = None  # without one, time is the order of the rows
    units: tuple[str, ...] = ()  # the columns that tell a panel's series apart
    groups: Groups | None = None
    follows_time: ClassVar[bool] = False  # a fold is then predicted from earlier rows alone

    @property
    def options(self) -> dict[str, Any]:
        """Those of a spec that ask for this splitter, and leave nothing to be found."""
        return {
            "validation": "ordered" if self.follows_time else "random",
            "order_by": self.clock.column if self.clock else False,
            "then_by": self.clock.then_by if self.clock else None,
            "group": (self.groups.column or COPIES) if self.groups else False,
        }

    @property
    def subject(self) -> str | None:
        return self.groups.column if self.groups else None

    @property
    def whom(self) -> str:
        """What its errors hold for, if not for any new row."""
        return ""

    @property
    @abstractmethod
    def summary(self) -> str: ...

    @abstractmethod
    def hold_out(self, table: Table, rows: np.ndarray, count: int, rng: Rng) -> np.ndarray:
        """A flag for each of `rows`, of which about `count` are set."""

    @abstractmethod
    def deal(self, table: Table, rows: np.ndarray, folds: int, rng: Rng, strata: np.ndarray | None) -> Dealt:
        """Into at most `folds` folds, which keep the shares of any `strata` as far as they can."""

    @abstractmethod
    def describe(self, plan: "Plan") -> str: ...

    @abstractmethod
    def nearest_first(self, table: Table, plan: "Plan", among: np.ndarray, rng: Rng) -> np.ndarray:
        """Some training rows' positions, in the order in which a learning curve takes them."""

    def needed(self, table: Table) -> list[str]:
        """The columns without which a row cannot be placed."""
        return []

    def shares(self, part: np.ndarray, weights: np.ndarray | None, rng: Rng) -> Shares:
        return Shares(part, weights)

    def times(self, table: Table, rows: np.ndarray) -> np.ndarray:
        if self.clock is None:
            return rows
        times = times_of(table, self.clock)
        return (pd.Series(times).ffill().bfill().to_numpy() if np.isnan(times.sum()) else times)[rows]

    def in_time_order(self, table: Table, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions among `rows`, one series after another and each from its start; and the series of each."""
        times, series = self.times(table, rows), units_of(table, self.units)[rows]
        if self.units or not runs_one_way(times):
            order = np.lexsort((times, series))
        else:  # sorting would interleave series that are stacked with no column to tell them apart
            order = np.arange(len(rows))[:: 1 if np.sign(np.diff(times)).sum() >= 0 else -1]
        return order, series[order]

    def bootstrap(self, table: Table, plan: "Plan", rng: Rng) -> np.ndarray:
        """Rows drawn with replacement, in whole groups if there are any."""
        if (group := plan.group) is None:
            return rng.choice(plan.rows, len(plan.rows))
        draws = np.bincount(rng.choice(plan.group_count, plan.group_count), minlength=plan.group_count)
        return np.repeat(plan.rows, draws[group])


class Shuffled(Splitter):
    @property
    def summary(self) -> str:
        return "shuffled"

    def hold_out(self, table: Table, rows: np.ndarray, count: int, rng: Rng) -> np.ndarray:
        held = np.zeros(len(rows), bool)
        held[rng.choice(len(rows), count, replace=False)] = True
        return held

    def deal(self, table: Table, rows: np.ndarray, folds: int, rng: Rng, strata: np.ndarray | None) -> Dealt:
        folds = min(folds, len(rows))
        each = min(-(-INNER_FOLDS // folds), len(rows) // folds)
        turns: np.ndarray = np.arange(folds * each, dtype=_small(folds * each)).reshape(folds, each).T.ravel()
        part, edges = np.tile(turns, -(-len(rows) // len(turns)))[: len(rows)], np.arange(folds + 1) * each
        if strata is None:
            return rng.permuted(part), edges
        order = rng.permutation(len(rows))
        part[order[np.argsort(strata[order].astype(_small(int(strata.max()) + 1)), kind="stable")]] = part.copy()
        return part, edges

    def describe(self, plan: "Plan") -> str:
        return "leave-one-out" if len(plan.splits) == len(plan.rows) else f"{len(plan.splits):,} shuffled folds"

    def nearest_first(self, table: Table, plan: "Plan", among: np.ndarray, rng: Rng) -> np.ndarray:
        return among[rng.permutation(len(among))]


class Grouped(Shuffled):
    """Shuffles whole groups."""

    groups: Groups  # never None

    @property
    def summary(self) -> str:
        return f"grouped by {self.subject}" if self.subject else "copies together"

    @property
    def whom(self) -> str:
        return f"new {self.groups.plural}" if self.subject else ""

    def hold_out(self, table: Table, rows: np.ndarray, count: int, rng: Rng) -> np.ndarray:
        sizes = np.bincount(group := numbered(self.groups.codes[rows]))
        order = rng.permutation(len(sizes))
        taken = np.abs(np.cumsum(sizes[order]) - count).argmin() + 1
        return np.isin(group, order[: min(taken, max(len(sizes) - LEAST_ROWS, 1))])

    def deal(self, table: Table, rows: np.ndarray, folds: int, rng: Rng, strata: np.ndarray | None) -> Dealt:
        group = numbered(self.groups.codes[rows])
        if strata is not None:  # a group counts for the rarest class that it has
            rarity, strata = np.argsort(np.argsort(-np.bincount(strata)))[strata], np.zeros(group.max() + 1, int)
            np.maximum.at(strata, group, rarity)
        part, edges = super().deal(table, np.arange(group.max() + 1), folds, rng, strata)
        return part[group], edges

    def describe(self, plan: "Plan") -> str:
        return f"{len(plan.splits):,} folds " + (f"by {self.subject}" if self.subject else "that keep copies together")

    def nearest_first(self, table: Table, plan: "Plan", among: np.ndarray, rng: Rng) -> np.ndarray:
        group = numbered(self.groups.codes[plan.rows[among]])
        return among[np.argsort(rng.permutation(group.max() + 1)[group], kind="stable")]


class Aggregated(Shuffled):
    """Each row stands for many cases, and it is the cases that are shuffled. Leaving out a whole row would take all
    of one outcome from its cell."""

    @property
    def summary(self) -> str:
        return "counted cases, shuffled"

    def hold_out(self, table: Table, rows: np.ndarray, count: int, rng: Rng) -> np.ndarray:
        raise InputError(
            "Each row counts many cases, so a hold-out would take whole cells away. The folds divide the cases.",
            Remedy("Hold nothing out", {"holdout": 0}),
        )

    def deal(self, table: Table, rows: np.ndarray, folds: int, rng: Rng, strata: np.ndarray | None) -> Dealt:
        return np.arange(len(rows)) % INNER_FOLDS, even_edges(0, INNER_FOLDS, folds)

    def describe(self, plan: "Plan") -> str:
        return f"{len(plan.splits)} shuffled folds of {plan.cases:,.0f} cases"

    def nearest_first(self, table: Table, plan: "Plan", among: np.ndarray, rng: Rng) -> np.ndarray:
        raise NotApplicable("Each row counts many cases, so fewer rows would not be a smaller sample.")

    def shares(self, part: np.ndarray, weights: np.ndarray | None, rng: Rng) -> Shares:
        assert weights is not None
        cases = rng.multinomial(weights.astype(np.int64), np.full(INNER_FOLDS, 1 / INNER_FOLDS))
        row, part = np.nonzero(cases)
        return Shares(part, cases[row, part].astype(float), row)


class Ordered(Splitter):
    """In a panel, subjects span the folds."""

    follows_time = True

    @property
    def summary(self) -> str:
        return f"in order of {self.clock}" if self.clock else "in their own order"

    @property
    def whom(self) -> str:
        return "later times"

    def bootstrap(self, table: Table, plan: "Plan", rng: Rng) -> np.ndarray:
        """Without groups, whole stretches of the series are drawn."""
        if self.groups:
            return super().bootstrap(table, plan, rng)
        count, length = len(plan.rows), round(len(plan.rows) ** 0.5)
        stretches = rng.choice(count, (-(-count // length), 1)) + np.arange(length)
        return plan.rows[self.in_time_order(table, plan.rows)[0][stretches.ravel()[:count] % count]]

    def hold_out(self, table: Table, rows: np.ndarray, count: int, rng: Rng) -> np.ndarray:
        times = self.times(table, rows)
        return times >= np.partition(times, -count)[-count]

    def deal(self, table: Table, rows: np.ndarray, folds: int, rng: Rng, strata: np.ndarray | None) -> Dealt:
        """The earlier half in ten parts, then a part for each fold. Equal times share a part."""
        times = self.times(table, rows)
        ranked, half = np.sort(times), (len(times) + 1) // 2
        later = ranked[half:][ranked[half:] > ranked[half - 1]]
        later = later if len(later) else ranked[ranked == ranked[-1]]
        if len(early := ranked[: len(ranked) - len(later)]) < 2:
            raise InputError(
                f"{self.clock} has too few different values to validate in their order. Use shuffled folds.",
                Remedy("Use shuffled folds", {"validation": "random", "order_by": None}),
            )
        starts = [np.unique(run[even_edges(0, len(run), n)[:-1]]) for run, n in ((early, INNER_FOLDS), (later, folds))]
        first, parts = len(starts[0]), len(starts[0]) + len(starts[1])
        part = np.searchsorted(np.concatenate(starts), times, side="right") - 1
        return part.astype(_small(parts)), np.arange(first, parts + 1)

    def describe(self, plan: "Plan") -> str:
        return f"{counted(len(plan.splits), 'fold')} ordered by {self.clock or 'row'}"

    def nearest_first(self, table: Table, plan: "Plan", among: np.ndarray, rng: Rng) -> np.ndarray:
        return among[np.argsort(self.times(table, plan.rows)[among], kind="stable")[::-1]]

    def needed(self, table: Table) -> list[str]:
        """Where the rows run along time, one that has none takes its neighbours'."""
        is_whole = self.clock is None or not table.gaps(self.clock.column).missing
        return [] if not self.clock or is_whole or runs_one_way(times_of(table, self.clock)) else [self.clock.column]


@dataclass(frozen=True, eq=False)
class Plan:
    splitter: Splitter
    rows: np.ndarray  # the training rows, rising
    held_out: np.ndarray
    part: np.ndarray  # of each training row
    splits: Splits
    weights: np.ndarray | None  # of each training row
    shares: Shares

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

    @lazy
    def group(self) -> np.ndarray | None:
        """Of each training row, numbered from 0."""
        return numbered(self.splitter.groups.codes[self.rows]) if self.splitter.groups else None

    @lazy
    def group_count(self) -> int:
        return len(self.rows) if self.group is None else int(self.group.max()) + 1

    @property
    def whole_groups(self) -> np.ndarray | None:
        """`group`, unless subjects span the folds."""
        return None if self.splitter.follows_time else self.group

    @property
    def is_aggregated(self) -> bool:
        return self.shares.row is not None

    @lazy
    def total(self) -> float:
        """Of the rows' weights."""
        return len(self.rows) if self.weights is None else float(self.weights.sum())

    @property
    def cases(self) -> int:
        """How many things were observed."""
        return int(self.total) if self.is_aggregated else len(self.rows)

    def weighted(self, values: np.ndarray, power: float = 1) -> np.ndarray:
        """The last axis runs over the training rows."""
        return values if self.weights is None else values * self.weights**power

    def averaging(self) -> np.ndarray:
        """The rows' weights, scaled to add up to 1."""
        return self.weighted(np.ones(len(self.rows))) / self.total

    def score(self, losses: np.ndarray) -> Score:
        """Its standard error counts what is independent: rows, groups, or the stretches of a series."""
        is_stretched = self.splitter.follows_time and len(self.splits) > 2
        return score_of(losses, self.fold + 1 if is_stretched else self.group, self.weights, self.is_aggregated)

    def rows_of(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions among the training rows to learn from, and those to score on."""
        return np.flatnonzero(np.isin(self.part, self.splits[fold][0])), np.flatnonzero(self.fold == fold)

    def at_most(self, folds: float) -> "Plan":
        """With neighbouring folds joined, if there are more."""
        if len(splits := self.splits) <= folds:
            return self
        return replace(self, splits=replace(splits, edges=splits.edges[even_edges(0, len(splits), int(folds))]))

    def describe(self) -> str:
        return self.splitter.describe(self)


def make_plan(table: Table, spec: Spec, splitter: Splitter, rows: np.ndarray, classes: np.ndarray | None) -> Plan:
    """`classes` has one for each row of the table."""
    rng, held = np.random.default_rng(spec.seed), np.zeros(len(rows), bool)
    if spec.holdout:
        held = splitter.hold_out(table, rows, max(round(spec.holdout * len(rows)), 1), rng)
        if len(rows) - held.sum() < LEAST_ROWS:
            raise InputError(
                f"A hold-out of {spec.holdout:.0%} leaves too few of the {len(rows):,} rows to fit. Make it smaller.",
                Remedy("Hold nothing out", {"holdout": 0}),
            )
    rows, held_out = rows[~held] if spec.holdout else rows, rows[held]
    folds = len(rows) if spec.folds == LEAVE_ONE_OUT else int(spec.folds)
    part, edges = splitter.deal(table, rows, folds, rng, None if classes is None else classes[rows].astype(int))
    splits = Splits(np.arange(edges[-1]), edges, splitter.follows_time)
    weights = table.values(spec.weights)[rows] if spec.weights else None
    return Plan(splitter, rows, held_out, part, splits, weights, splitter.shares(part, weights, rng))


def _small(parts: int) -> type:
    """numpy sorts 8- and 16-bit integers in linear time."""
    return np.int8 if parts < 2**7 else np.int16 if parts < 2**15 else np.int32
