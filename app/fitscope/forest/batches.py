"""A batch is a few trees grown in one go, with what they say about their out-of-bag rows."""

from dataclasses import dataclass

import numpy as np

from fitscope.forest.categories import order_levels
from fitscope.forest.growing import Task, Workspace, grow_trees
from fitscope.forest.nodes import Grove
from fitscope.forest.permutation import add_permutation_losses
from fitscope.forest.rng import LEVELS, SHUFFLE, SPLITS, draw_bags, streams
from fitscope.forest.routing import guess
from fitscope.forest.tally import Ballots


@dataclass(frozen=True, eq=False)
class Batch:
    first: int  # its first tree's number in the forest
    grove: Grove
    gains: np.ndarray  # trees × (impurity, advantage) × features
    left_out: np.ndarray  # trees × rows, as bits
    guesses: np.ndarray  # for those rows, in the smallest type that holds them

    @property
    def end(self) -> int:
        return self.first + self.grove.trees

    @property
    def nbytes(self) -> int:
        return self.grove.nbytes + self.gains.nbytes + self.left_out.nbytes + self.guesses.nbytes

    def between(self, first: int, end: int) -> "Batch":
        """Those of its trees that are numbered from `first` to `end - 1` in the forest."""
        if first <= self.first and end >= self.end:
            return self
        start, stop = max(first - self.first, 0), min(end, self.end) - self.first
        skipped, taken = (int(np.bitwise_count(self.left_out[:trees]).sum()) for trees in (start, stop))
        grove, part = self.grove.part(start, stop), slice(start, stop)
        return Batch(self.first + start, grove, self.gains[part], self.left_out[part], self.guesses[skipped:taken])

    def ballots(self, rows: int) -> Ballots:
        judged = np.unpackbits(self.left_out, axis=1, count=rows).view(bool)
        return Ballots(judged, self.guesses.astype(np.float64, copy=False))


def grow_batch(
    task: Task, seed: int, group: np.ndarray | None, trees: range, space: Workspace, stop: np.ndarray
) -> Batch | None:
    """None if it was stopped."""
    first, count = trees.start, len(trees)
    rows, features = task.ranks.table.shape
    copies = draw_bags(seed, first, count, rows, group)
    places = order_levels(
        task.ranks, task.target, task.classes, task.weights, copies, streams(seed, first, count, LEVELS), stop
    )
    roots, gains = np.zeros(count + 1, np.int64), np.zeros((count, 2, features))
    if not stop[0]:
        grow_trees(task, copies, places, streams(seed, first, count, SPLITS), space, roots, gains, stop)
    if stop[0]:
        return None
    nodes = space.nodes[: roots[-1]]
    grove = Grove(nodes.view(np.uint8).copy().view(nodes.dtype), roots, places, task.ranks.offsets)  # bytes copy faster
    left_out = copies == 0
    guesses = guess(grove, task.ranks.table, task.ranks.plain, left_out, stop)
    if stop[0]:
        return None
    if task.classes:
        guesses = guesses.astype(np.min_scalar_type(task.classes))
    return Batch(first, grove, gains, np.packbits(left_out, axis=1), guesses)


def permutation_importance(task: Task, seed: int, batch: Batch, stop: np.ndarray) -> np.ndarray:
    """Trees × features of the rise in out-of-bag error; 0 for a tree that left no row out."""
    rows, features = task.ranks.table.shape
    rises = np.zeros((batch.grove.trees, features))
    judged, states = batch.ballots(rows).judged, streams(seed, batch.first, batch.grove.trees, SHUFFLE)
    add_permutation_losses(
        batch.grove,
        task.ranks.table,
        task.ranks.plain,
        task.target,
        task.weights,
        task.classes,
        judged,
        states,
        rises,
        stop,
    )
    return rises
