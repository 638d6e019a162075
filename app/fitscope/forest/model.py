"""A finished forest, which needs no training data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fitscope.forest import storing
from fitscope.forest.nodes import Grove
from fitscope.forest.ranks import FEWEST_ROWS, fill_table, is_plain
from fitscope.forest.routing import guess
from fitscope.forest.shapley import ROWS, add_shapley, count_rows
from fitscope.forest.tally import Ballots, Tally, whole_weights
from fitscope.forest.top import Branch, top_of, turns_to
from fitscope.forest.votes import Votes
from fitscope.forest.workers import in_order, run_all, spans, thread_count

GUESSES_PER_CALL = 2**17  # a few milliseconds of work
PART_BYTES = 2**23


@dataclass(frozen=True, eq=False, repr=False)
class Census:
    parts: list[tuple[Grove, np.ndarray, int]]  # some trees, the weight of the rows at each node, and their depth


@dataclass(frozen=True, eq=False, repr=False)
class Forest:
    groves: tuple[Grove, ...]
    classes: int  # 0 for regression

    def __len__(self) -> int:
        return sum(grove.trees for grove in self.groves)

    @property
    def features(self) -> int:
        return len(self.groves[0].offsets) - 1

    @property
    def nodes(self) -> int:
        return sum(len(grove.nodes) for grove in self.groves)

    @property
    def nbytes(self) -> int:
        return sum(grove.nbytes for grove in self.groves)

    def predict(self, columns: Sequence[np.ndarray], threads: int | None = None) -> np.ndarray:
        """Each row's mean prediction, or rows × classes of vote shares. An unknown code counts as missing."""
        rows, trees = self._count_rows(columns), len(self)
        result = np.empty((rows, self.classes) if self.classes else rows)

        def predict_part(span: range, stop: np.ndarray) -> None:
            judge, votes = self._judge(columns, span), Votes(len(span), self.classes)
            for grove in self._pieces(len(span)):
                if not stop[0]:
                    votes.add(judge(grove, stop))
            result[span.start : span.stop] = votes.result()

        # Large parts: rows can be fetched ahead of need, but a tree's nodes cannot, and each part fetches them anew.
        size = max(FEWEST_ROWS, PART_BYTES // (8 * (self.features + self.classes + 4)))
        size = min(size, max(-(-rows // thread_count(threads)), GUESSES_PER_CALL // trees))
        brief = min(size, rows) * trees <= 8 * GUESSES_PER_CALL
        run_all("Predicting", predict_part, spans(0, rows, size), threads, brief)
        return result

    def error_by_trees(
        self,
        columns: Sequence[np.ndarray],
        target: np.ndarray,
        threads: int | None = None,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        """The error of the first 1, 2, ... trees on these rows. A class that the forest lacks is always an error."""
        rows = self._count_rows(columns)
        target = np.array(target, np.float64)
        if target.shape != (rows,):
            raise ValueError("The target must have one value for each row.")
        if self.classes:
            target[~np.isin(target, np.arange(self.classes))] = self.classes
        tally = Tally(
            target, whole_weights(weights, rows)[0], self.classes + (self.classes > 0 and self.classes in target)
        )
        tally.reserve(len(self))
        pieces, brief = list(self._pieces(rows)), rows <= GUESSES_PER_CALL
        for ballots in in_order("Predicting", self._judge(columns, range(rows)), pieces, threads, brief):
            tally.add(ballots)
        return tally.curves(len(self)).error.copy()

    def census(self, columns: Sequence[np.ndarray], weights: np.ndarray | None, threads: int | None) -> "Census":
        """Of the training rows."""
        rows = self._count_rows(columns)
        table, weights = np.empty((rows, self.features)), np.ones(rows) if weights is None else np.array(weights, float)
        fill_table(columns, range(rows), table)

        def count(grove: Grove, stop: np.ndarray) -> tuple[Grove, np.ndarray, int]:
            counts = np.zeros(len(grove.nodes))
            parts = (slice(own.start, own.stop) for own in spans(0, rows, GUESSES_PER_CALL) if not stop[0])
            return grove, counts, max((count_rows(grove, table[at], weights[at], counts) for at in parts), default=0)

        return Census(list(in_order("Counting rows", count, list(self._pieces(rows)), threads, False)))

    def shapley(
        self, census: "Census", columns: Sequence[np.ndarray], label: int | None, threads: int | None = None
    ) -> tuple[float, np.ndarray]:
        """The mean prediction, or share of votes for `label`; and rows × features of what moves each row from it."""
        rows, baselines = self._count_rows(columns), []
        values, depth = np.zeros((rows, self.features)), max(depth for *_, depth in census.parts)
        t, weights = np.polynomial.legendre.leggauss(max(-(-min(depth, self.features) // 2), 1))
        points, voted = np.array([(t + 1) / 2, weights / 2]), -1 if label is None else label

        def explain(span: range, stop: np.ndarray) -> None:
            cells = np.array([column[span.start : span.stop] for column in columns], float)
            own = np.zeros(cells.shape)
            means = [add_shapley(g, counts, voted, cells, points, depth, own, stop) for g, counts, _ in census.parts]
            values[span.start : span.stop] = own.T / len(self)
            baselines.append(sum(means) / len(self))

        run_all("Explaining", explain, spans(0, rows, ROWS), threads, False)
        return baselines[0] if baselines else np.nan, values

    def single(self, k: int) -> "Forest":
        """Tree k alone, counting from 0."""
        for grove in self.groves:
            if 0 <= k < grove.trees:
                return Forest((grove.part(k, k + 1),), self.classes)
            k -= grove.trees
        raise IndexError("The forest has no such tree.")

    def top(self, k: int, depth: int, turns: str = "") -> Branch:
        """The root of tree k, and `depth` levels below the node that `turns` lead to."""
        return top_of(self.single(k).groves[0], depth, None, turns)

    def leaves(self, k: int, columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The node of tree k in which each row ends, and what it predicts."""
        tree = self.single(k).groves[0]
        numbered = tree.nodes.copy()
        numbered["value"] = np.where(numbered["child"], numbered["value"], np.arange(len(numbered)))
        nodes = Forest((tree._replace(nodes=numbered),), 0).predict(columns, 1).astype(int)
        return nodes, tree.nodes["value"][nodes]

    def turns(self, k: int, row: Sequence[np.ndarray]) -> str:
        """The way of one row through tree k."""
        return turns_to(self.single(k).groves[0], int(self.leaves(k, row)[0][0]))

    def guesses(self, row: Sequence[np.ndarray]) -> np.ndarray:
        """Each tree's prediction for one row."""
        judge, stop = self._judge(row, range(1)), np.zeros(1, np.uint8)
        return np.concatenate([judge(grove, stop).guesses for grove in self.groves])

    def to_arrays(self) -> dict[str, np.ndarray]:
        return storing.to_arrays(self.groves, self.classes)

    @staticmethod
    def from_arrays(
        arrays: Mapping[str, np.ndarray], features: int, classes: int | None = None, levels: Sequence[int] | None = None
    ) -> "Forest":
        """Raises InputError unless the arrays are a sound forest that matches the other arguments."""
        grove, classes = storing.from_arrays(arrays, features, classes, levels)
        return Forest((grove,), classes)

    def _count_rows(self, columns: Sequence[np.ndarray]) -> int:
        if len(columns) != self.features or len({len(column) for column in columns}) != 1:
            raise ValueError(f"The forest needs {self.features} columns of equal length.")
        return len(columns[0])

    def _pieces(self, rows: int) -> Iterator[Grove]:
        """The trees in order, as many at a time as suits that many rows."""
        for grove in self.groves:
            for span in spans(0, grove.trees, GUESSES_PER_CALL // max(rows, 1)):
                yield grove if len(span) == grove.trees else grove.part(span.start, span.stop)

    def _judge(self, columns: Sequence[np.ndarray], rows: range) -> Callable[[Grove, np.ndarray], Ballots]:
        """A function that gives some trees' predictions for all of those rows."""
        table = np.empty((len(rows), self.features))
        fill_table(columns, rows, table)
        plain = is_plain(table, self.groves[0].offsets)

        def judge(grove: Grove, stop: np.ndarray) -> Ballots:
            judged = np.ones((grove.trees, len(table)), bool)
            return Ballots(judged, guess(grove, table, plain, judged, stop))

        return judge
