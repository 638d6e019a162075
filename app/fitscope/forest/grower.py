"""A forest that grows on request, and views of its first trees."""

import threading
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from fitscope import progress
from fitscope.errors import InputError
from fitscope.forest.batches import Batch, grow_batch, permutation_importance
from fitscope.forest.growing import Task, workspace
from fitscope.forest.model import Forest
from fitscope.forest.ranks import Ranks
from fitscope.forest.rng import draw_bags
from fitscope.forest.room import least_tree_bytes, require_forest_memory, working_bytes
from fitscope.forest.settings import Settings
from fitscope.forest.storing import MOST_CLASSES
from fitscope.forest.tally import Curves, Tally, whole_weights
from fitscope.forest.top import Bag, Branch, top_of
from fitscope.forest.votes import Votes
from fitscope.forest.workers import in_order, spans, thread_count

SNAPSHOT_SECONDS = 0.06
BRIEF_CELLS = 100_000  # rows × (m + 2) × trees: a millisecond or two of growing
UNLIMITED = 2**31 - 1

Importance = Literal["permutation", "impurity", "advantage"]


class Grower:
    """Keeps the trees grown so far. Any thread may call it: no lock is held while trees grow or a snapshot is used."""

    def __init__(
        self,
        ranks: Ranks,
        target: np.ndarray,
        classes: int,
        settings: Settings,
        group: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        """Rows of one `group`, numbered from 0, are in or out of each bag together.

        A row counts for as many as its weight in every split and leaf, and in the errors.
        """
        self.settings, self._group = settings, group
        self._task = _task(ranks, target, weights, classes, settings)
        self._rows = len(target)
        require_forest_memory(Tally.bytes_needed(self._rows, classes, 0))
        self._lock = threading.Lock()
        self._batches: list[Batch] = []
        self._tally = Tally(self._task.target, self._task.weights, classes)
        self._votes: Votes | None = None  # as last asked for, to carry on from
        self._permutation = np.empty((0, len(ranks.by_feature)))

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return vars(self) | {"_lock": None, "_batches": list(self._batches)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    @property
    def grown(self) -> int:
        return self._tally.trees

    @property
    def nbytes(self) -> int:
        """Without the ranks, which growers share."""
        parts = (
            self._task.target,
            self._task.weights,
            self._task.order,
            self._tally,
            self._votes,
            self._permutation,
            *self._batches,
        )
        return sum(part.nbytes for part in parts if part is not None)

    def grow(self, trees: int, threads: int | None = None) -> Generator["Grown", None, None]:
        """Add trees until there are enough, yielding snapshots on the way. The last has exactly `trees` trees."""
        if trees < 1:
            raise InputError("A forest needs at least one tree.")
        if self.grown < trees:
            shown = time.monotonic()
            with closing(self._add_batches(trees, thread_count(threads))) as added:
                for _ in added:
                    if time.monotonic() - shown >= SNAPSHOT_SECONDS and self.grown < trees:
                        yield self.snapshot(min(self.grown, trees))
                        shown = time.monotonic()
        yield self.snapshot(trees)

    def snapshot(self, k: int) -> "Grown":
        """The first k trees."""
        with self._lock:
            if not 1 <= k <= self.grown:
                raise ValueError(f"A snapshot takes from 1 to {self.grown} trees, not {k}.")
            forest = Forest(tuple(batch.grove for batch in self._between(0, k)), self._task.classes)
            return Grown(forest, self._tally.curves(k), self)

    def judges(self, row: int, trees: int) -> np.ndarray:
        """Whether each of the first `trees` leaves that row out of its bag, grown or not."""
        if self.grown >= trees:
            return np.concatenate([batch.ballots(self._rows).judged[:, row] for batch in self._between(0, trees)])
        bags = (
            draw_bags(self.settings.seed, k, 1, self._rows, self._group)
            for k in progress.steps("Drawing", range(trees))
        )
        return np.array([bag[0, row] == 0 for bag in bags])

    def _add_batches(self, trees: int, threads: int) -> Generator[None, None, None]:
        task, start = self._task, self.grown
        cells = self._rows * (task.m + 2) + int(task.ranks.offsets[-1])
        # Large batches save calls, as long as every thread gets several.
        size = int(np.clip((trees - start) // (4 * threads), BRIEF_CELLS // cells, 8 * BRIEF_CELLS // cells))
        size = max(min(size, trees - start), 1)
        require_forest_memory(
            working_bytes(self._rows, task.classes, trees, threads, size) + self._bytes_to_come(trees)
        )
        with self._lock:
            self._tally.reserve(trees)
        mine = threading.local()

        def grow(span: range, stop: np.ndarray) -> Batch | None:
            if not hasattr(mine, "space"):
                mine.space = workspace(task, size)
            return grow_batch(task, self.settings.seed, self._group, span, mine.space, stop)

        jobs, brief = spans(start, trees, size), cells * size <= BRIEF_CELLS
        with closing(in_order("Growing trees", grow, jobs, threads, brief)) as batches:
            for batch in filter(None, batches):
                with self._lock:
                    if batch.end > self.grown:  # another caller may have grown the same trees
                        self._batches.append(batch.between(self.grown, batch.end))
                        self._tally.add(self._batches[-1].ballots(self._rows))
                if batch.first == 0:
                    require_forest_memory(self._bytes_to_come(trees))
                yield

    def _bytes_to_come(self, trees: int) -> float:
        """Judging by the first trees, or before those by the least that any tree takes."""
        if not self._batches:
            ranks = self._task.ranks
            return trees * least_tree_bytes(self._rows, len(ranks.by_feature), int(ranks.offsets[-1]))
        return (trees - self.grown) * self._batches[0].nbytes / self._batches[0].grove.trees

    def _between(self, first: int, end: int) -> list[Batch]:
        return [batch.between(first, end) for batch in self._batches if max(batch.first, first) < min(batch.end, end)]

    def _out_of_bag(self, trees: int) -> np.ndarray:
        with self._lock:
            votes, self._votes = self._votes, None
        if votes is None or votes.trees > trees:
            votes = Votes(self._rows, self._task.classes)
        for batch in progress.steps("Counting out-of-bag votes", self._between(votes.trees, trees)):
            votes.add(batch.ballots(self._rows))
        result = votes.result()
        self._votes = votes
        return result

    def _permutation_importance(self, trees: int, threads: int | None) -> np.ndarray:
        def shuffle(batch: Batch, stop: np.ndarray) -> np.ndarray:
            return permutation_importance(self._task, self.settings.seed, batch, stop)

        parts = [self._permutation]
        jobs, brief = self._between(len(parts[0]), trees), self._rows * trees <= BRIEF_CELLS
        try:
            parts.extend(in_order("Shuffling the features", shuffle, jobs, threads, brief))
        finally:  # what is done outlives a Cancel
            rises = np.concatenate(parts)
            with self._lock:
                self._permutation = max(self._permutation, rises, key=len)
        return rises[:trees].copy()


@dataclass(frozen=True, eq=False)
class Grown:
    """The first K trees of a grower, with their training data."""

    forest: Forest
    curves: Curves
    _grower: Grower = field(repr=False)

    def __len__(self) -> int:
        return len(self.curves.error)

    def out_of_bag(self) -> np.ndarray:
        """Each row's prediction, or rows × classes of vote shares, by the trees that left it out; NaN if none did."""
        return self._grower._out_of_bag(len(self))

    def importance(self, kind: Importance = "permutation", threads: int | None = None) -> np.ndarray:
        """Trees × features, in the units of the error (permutation), or of Gini impurity or variance."""
        if kind == "permutation":
            return self._grower._permutation_importance(len(self), threads)
        which = ("impurity", "advantage").index(kind)
        return np.concatenate([batch.gains[:, which] for batch in self._grower._between(0, len(self))])

    def copies(self, k: int) -> np.ndarray:
        """How often each row is in tree k's bootstrap sample."""
        return draw_bags(self._grower.settings.seed, int(k), 1, self._grower._rows, self._grower._group)[0]

    def top(self, k: int, depth: int, turns: str = "") -> Branch:
        """`Forest.top`, with what the bootstrap sample has in each node."""
        task = self._grower._task
        bag = Bag(task.ranks.table, task.target, task.weights, task.classes, self.copies(k))
        return top_of(self.forest.single(k).groves[0], depth, bag, turns)


def _task(ranks: Ranks, target: np.ndarray, weights: np.ndarray | None, classes: int, settings: Settings) -> Task:
    """Check everything that the kernels take on trust."""
    rows, features = ranks.table.shape
    target = np.array(target, np.float64)
    if target.shape != (rows,):
        raise ValueError("The target must have one value for each row.")
    if not (np.abs(target) < 1e150).all():
        raise InputError("The target has values that are missing, infinite or too large to square.")
    if classes and not 2 <= classes <= MOST_CLASSES:
        raise InputError(f"A forest tells from 2 to {MOST_CLASSES:,} classes apart, and the target has {classes:,}.")
    order = np.arange(rows)
    if classes:
        labels = target.clip(0, classes - 1).astype(np.uint16)
        if (labels != target).any():
            raise ValueError(f"The classes must be coded from 0 to {classes - 1}.")
        order = np.argsort(labels, kind="stable")
    if settings.m < 1 or settings.min_leaf < 1:
        raise InputError("The features drawn at a split and the rows in a leaf must each be at least 1.")
    depth = UNLIMITED if settings.max_depth is None else settings.max_depth
    whole, unit = whole_weights(weights, rows)
    leaf = max(settings.min_leaf * unit, 1) if settings.min_leaf > 1 else 1  # the least limits are no limits at all
    limits = (
        min(settings.m, features),
        depth,
        leaf,
        max(settings.min_split * unit if settings.min_split > 2 else 2, 2 * leaf),
    )
    given = ranks, target, whole, order.astype(np.uint32), int(whole.sum()), int(classes)
    return Task(*given, *(int(min(limit, UNLIMITED)) for limit in limits))
