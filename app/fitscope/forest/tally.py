"""Errors, strength and correlation, kept up to date as each tree's out-of-bag votes come in."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fitscope.compiling import kernel, step
from fitscope.forest.routing import list_rows

WHOLE = 232_792_560  # one error. Divisible by 1 to 22, so that tied votes add and subtract exactly
PAGE = 32  # trees whose votes on one row share a cache line

ERROR, TREE_ERROR, STRENGTH, CORRELATION, VARIANCE, CLASS_ERROR = range(6)  # the columns of `Tally.records`

STANDING = np.dtype(  # of one row
    [
        ("margin", np.float64),
        ("noise", np.float64),  # the sampling variance of the margin
        ("error", np.int32),
        ("voters", np.int32),
        ("rival", np.int32),  # the first of the wrong classes with the most votes
        ("rivals", np.int32),  # how many have that many
    ]
)


@dataclass(frozen=True)
class Curves:
    """Out-of-bag statistics of the first 1, 2, ... K trees; NaN where there is no row to judge by."""

    error: np.ndarray  # error rate or mean squared error
    tree_error: np.ndarray  # the same for a single tree, on average
    strength: np.ndarray  # NaN for regression
    correlation: np.ndarray
    margin_variance: np.ndarray  # less its sampling noise; NaN for regression
    class_error: np.ndarray  # K × classes


class Ballots(NamedTuple):
    """What some trees say about the rows that they may judge."""

    judged: np.ndarray  # trees × rows
    guesses: np.ndarray  # one for each true cell of `judged`


class Poll(NamedTuple):
    """The running state for classes."""

    votes: np.ndarray  # rows × classes
    standings: np.ndarray
    errors: np.ndarray  # by true class, in WHOLEs
    seen: np.ndarray  # by true class, the rows with a vote
    sums: np.ndarray  # of the margins, their squares and their noise


class Residuals(NamedTuple):
    """The running state for a number, by row."""

    voters: np.ndarray
    sums: np.ndarray
    squares: np.ndarray  # of the mean


class Tally:
    """Takes trees in order, so that its sums come out the same however the trees were grown."""

    def __init__(self, target: np.ndarray, weights: np.ndarray, classes: int) -> None:
        rows = len(target)
        self.trees = 0
        self._target, self._weights, self._classes = target, weights, classes
        self._records = np.empty((0, CLASS_ERROR + classes))
        self._scores = np.empty((3, 0))  # by tree: rows judged, their loss, and their votes for the rival
        self._history = np.empty((0, rows, PAGE), np.uint16)  # each vote plus one
        self._state: Poll | Residuals
        if classes:
            standings = np.zeros(rows, STANDING)
            standings["rival"], standings["rivals"] = target == 0, classes - 1
            by_class = np.zeros((2, classes), np.int64)
            self._state = Poll(np.zeros((rows, classes), np.int32), standings, by_class[0], by_class[1], np.zeros(3))
        else:
            self._state = Residuals(np.zeros(rows, np.int32), np.zeros(rows), np.zeros(rows))

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._state) + self._records.nbytes + self._history.nbytes

    @staticmethod
    def bytes_needed(rows: int, classes: int, trees: int) -> int:
        return rows * (STANDING.itemsize + 4 * classes + 2 * trees * (classes > 2)) + 8 * trees * (
            CLASS_ERROR + classes
        )

    def reserve(self, trees: int) -> None:
        """Make room for that many trees in all."""
        if trees <= len(self._records):
            return
        pages = -(-trees // PAGE)
        self._records = _enlarged(self._records, (pages * PAGE, self._records.shape[1]))
        self._scores = _enlarged(self._scores, (3, pages * PAGE))
        if self._classes > 2:  # with two, the rival never changes
            self._history = _enlarged(self._history, (pages, *self._history.shape[1:]))

    def add(self, ballots: Ballots) -> None:
        self.reserve(self.trees + len(ballots.judged))
        if self._classes:
            _add_votes(
                ballots,
                self._target,
                self._weights,
                self.trees,
                self._state,
                self._history,
                self._scores,
                self._records,
            )
        else:
            _add_numbers(ballots, self._target, self._weights, self.trees, self._state, self._scores, self._records)
        self.trees += len(ballots.judged)

    def curves(self, trees: int) -> Curves:
        records = self._records[:trees]
        records.flags.writeable = False
        return Curves(*records.T[:CLASS_ERROR], records[:, CLASS_ERROR:])  # type: ignore[call-arg]


def whole_weights(weights: np.ndarray | None, rows: int) -> tuple[np.ndarray, float]:
    """As the kernels take them, and what a weight of 1 has become. Their sum leaves room for bootstrap copies."""
    if weights is None:
        return np.ones(rows, np.int32), 1.0
    unit = max(min(1024 * rows, 2**26), rows) / weights.sum()
    return np.maximum(np.rint(weights * unit), 1).astype(np.int32), float(unit)


def _enlarged(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    larger = np.zeros(shape, array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger


@kernel
def _add_numbers(
    ballots: Ballots,
    target: np.ndarray,
    weights: np.ndarray,
    first: int,
    state: Residuals,
    scores: np.ndarray,
    records: np.ndarray,
) -> None:
    voters, residuals, squares = state
    rows = np.empty(len(target), np.uint32)
    done = 0
    for tree in range(first, first + len(ballots.judged)):
        count, loss, judged = list_rows(ballots.judged[tree - first], rows), 0.0, 0
        for i in range(count):
            row = rows[i]
            residual = ballots.guesses[done + i] - target[row]
            loss += residual * residual * weights[row]
            judged += weights[row]
            voters[row] += 1
            residuals[row] += residual
            squares[row] = (residuals[row] / voters[row]) ** 2 * weights[row]
        done += count
        scores[0, tree], scores[1, tree] = judged, loss

        total, seen = 0.0, 0  # summed afresh: taking an outlier's old square away would leave only rounding
        for row in range(len(target)):
            total += squares[row]
            seen += (voters[row] > 0) * weights[row]
        record = records[tree]
        record[TREE_ERROR], deviation = _tree_means(scores, tree + 1, True)
        record[ERROR] = total / np.float64(seen)
        record[CORRELATION] = record[ERROR] / deviation**2
        record[STRENGTH] = record[VARIANCE] = np.nan


@kernel
def _add_votes(
    ballots: Ballots,
    target: np.ndarray,
    weights: np.ndarray,
    first: int,
    poll: Poll,
    history: np.ndarray,
    scores: np.ndarray,
    records: np.ndarray,
) -> None:
    rows = np.empty(len(target), np.uint32)
    done = 0
    for tree in range(first, first + len(ballots.judged)):
        count = list_rows(ballots.judged[tree - first], rows)
        judged = wrong = for_rival = 0
        margins = squares = noise = 0.0
        for i in range(count):
            row = rows[i]
            truth, vote = np.uint32(target[row]), np.uint32(ballots.guesses[done + i])
            standing, votes, weight = poll.standings[row], poll.votes[row], int(weights[row])
            votes[vote] += 1
            if len(history) and vote != truth:
                _challenge_rival(standing, votes, vote, history, row, weight, tree, scores[2])
                history[tree // PAGE, row, tree % PAGE] = vote + 1
            judged += weight
            wrong += (vote != truth) * weight
            for_rival += (vote == standing["rival"]) * weight

            old_margin, old_noise, old_error = standing["margin"], standing["noise"], standing["error"]
            _update_standing(standing, votes[truth], votes[standing["rival"]])
            margins += (standing["margin"] - old_margin) * weight
            squares += (standing["margin"] ** 2 - old_margin**2) * weight
            noise += (standing["noise"] - old_noise) * weight
            poll.errors[truth] += (standing["error"] - old_error) * weight
            poll.seen[truth] += (standing["voters"] == 1) * weight
        done += count
        poll.sums[0] += margins
        poll.sums[1] += squares
        poll.sums[2] += noise
        scores[0, tree], scores[1, tree], scores[2, tree] = judged, wrong, for_rival
        _write_record(poll, scores, tree + 1, records[tree])


@step
def _challenge_rival(
    standing: np.void,
    votes: np.ndarray,
    vote: int,
    history: np.ndarray,
    row: int,
    weight: int,
    tree: int,
    for_rival: np.ndarray,
) -> None:
    """After a wrong vote. If the row's rival changes, so does what each earlier tree gave to the rival."""
    old = standing["rival"]
    if vote == old or votes[vote] > votes[old]:
        standing["rival"], standing["rivals"] = vote, 1
    elif votes[vote] == votes[old]:
        standing["rival"] = min(old, vote)
        standing["rivals"] += 1
    if standing["rival"] != old:
        for page in range(-(-tree // PAGE)):
            past, counts = history[page, row], for_rival[page * PAGE :]
            for i in range(PAGE):
                counts[i] += (np.int32(past[i] == vote + 1) - np.int32(past[i] == old + 1)) * np.int32(weight)


@step
def _update_standing(standing: np.void, right: int, rival: int) -> None:
    standing["voters"] += 1
    voters = standing["voters"]
    standing["margin"] = margin = (right - rival) / voters
    standing["noise"] = ((right + rival) / voters - margin * margin) / max(voters - 1, 1)
    standing["error"] = WHOLE * (right < rival)
    if right == rival:
        standing["error"] = WHOLE - WHOLE // (standing["rivals"] + 1)


@step
def _write_record(poll: Poll, scores: np.ndarray, trees: int, record: np.ndarray) -> None:
    errors = seen = 0.0
    for label in range(len(poll.seen)):
        record[CLASS_ERROR + label] = poll.errors[label] / WHOLE / poll.seen[label]
        errors += poll.errors[label] / WHOLE
        seen += poll.seen[label]
    record[ERROR] = errors / seen
    record[STRENGTH] = poll.sums[0] / seen
    variance = (poll.sums[1] - poll.sums[2]) / seen - record[STRENGTH] ** 2
    record[VARIANCE] = 0.0 if variance < 0 else variance
    record[TREE_ERROR], deviation = _tree_means(scores, trees, False)
    record[CORRELATION] = record[VARIANCE] / deviation**2 if deviation > 0 else np.nan


@step
def _tree_means(scores: np.ndarray, trees: int, regression: bool) -> tuple[float, float]:
    """The mean error of a tree, and the mean of its root or of the standard deviation of the tree's raw margin."""
    errors = deviations = judges = 0.0
    for tree in range(trees):
        if scores[0, tree]:
            error, rival = scores[1, tree] / scores[0, tree], scores[2, tree] / scores[0, tree]
            variance = error if regression else 1 - error + rival - (1 - error - rival) ** 2
            errors += error
            deviations += np.sqrt(max(variance, 0.0))
            judges += 1
    return errors / judges, deviations / judges
