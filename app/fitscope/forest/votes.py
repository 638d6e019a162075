"""Combining the trees' predictions into the forest's."""

import numpy as np

from fitscope.compiling import kernel
from fitscope.forest.routing import list_rows
from fitscope.forest.tally import Ballots


class Votes:
    """For each row, the mean prediction or the share of each class among the trees that judged it."""

    def __init__(self, rows: int, classes: int) -> None:
        self.trees = 0
        self._classes = classes
        self._voters = np.zeros(rows, np.int32)
        # A number is kept as the first prediction and the others' distances from it, so an offset costs no digits.
        self._sums = np.zeros((rows, classes or 2))

    @property
    def nbytes(self) -> int:
        return self._voters.nbytes + self._sums.nbytes

    def add(self, ballots: Ballots) -> None:
        _add(ballots, self._classes, self._voters, self._sums)
        self.trees += len(ballots.judged)

    def result(self) -> np.ndarray:
        """NaN for a row that no tree judged."""
        voters = np.where(self._voters, self._voters, np.nan)
        return self._sums / voters[:, None] if self._classes else self._sums[:, 0] + self._sums[:, 1] / voters


@kernel
def _add(ballots: Ballots, classes: int, voters: np.ndarray, sums: np.ndarray) -> None:
    rows = np.empty(len(voters), np.uint32)
    done = 0
    for judged in ballots.judged:
        count = list_rows(judged, rows)
        guesses = ballots.guesses[done : done + count]
        for i in range(count):
            row = rows[i]
            if classes:
                sums[row, np.uint32(guesses[i])] += 1
            elif voters[row]:
                sums[row, 1] += guesses[i] - sums[row, 0]
            else:
                sums[row, 0] = guesses[i]
            voters[row] += 1
        done += count
