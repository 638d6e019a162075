"""Cross-validation from summaries."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from fitscope.linear.levels.summary import ByLevel, LevelSummaries, LevelSystem
from fitscope.linear.path import PenalisedPath, SquaresPath
from fitscope.linear.summary import Dense, LostPrecision, Summaries, Summary
from fitscope.linear.system import System, standardise
from fitscope.progress import report, steps

GRID = 100
PAST = 5  # steps of the grid beyond the least error, before a search may stop
MOST_WORK = 3e9  # operations, spent on a curve past what seems to be its least
MOST_SPARE = 5e8  # bytes
P = TypeVar("P", bound=SquaresPath)
T = TypeVar("T")
Split = tuple[np.ndarray, np.ndarray]  # the parts to learn from, and the parts to score on


class Attempts(dict[Hashable, Any]):
    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gave the first time. If it lost precision, it does so again at no cost."""
        if key not in self:
            try:
                self[key] = make()
            except LostPrecision:
                self[key] = None
        if self[key] is None:
            raise LostPrecision
        return self[key]


class Solver(Generic[P]):
    """Solves on any union of parts. In nested validation each union comes up twice, and is solved once."""

    def __init__(self, summaries: Summaries | LevelSummaries, intercept: bool, solve: Callable[[System], P]) -> None:
        self.summaries, self._intercept, self.solve = summaries, intercept, solve

    def system(self, summary: Dense | ByLevel) -> System:
        holes = self.summaries.holes
        return (
            LevelSystem(summary, holes)
            if isinstance(summary, ByLevel)
            else standardise(summary, holes, self._intercept)
        )

    def path(self, parts: np.ndarray, spare: dict[bytes, P] | None = None) -> P:
        if spare is not None and (key := parts.tobytes()) in spare:
            return spare.pop(key)
        path = self.solve(self.system(self.summaries.union(parts)))
        if spare is not None and sum(own.nbytes for own in spare.values()) < MOST_SPARE:
            spare[key] = path
        return path


class Validated(Generic[P]):
    """A path and, when asked, one for each split."""

    def __init__(
        self, solver: Solver[P], path: P, splits: Sequence[Split], spare: dict[bytes, P] | None = None
    ) -> None:
        self.solver, self.path, self._splits, self._spare, self._attempts = solver, path, splits, spare, Attempts()

    @property
    def folds(self) -> list[tuple[P, Summary]]:
        """Each split's path, and the summary that it is scored on."""
        return self._attempts.once("folds", lambda: [
            (self.solver.path(learn, self._spare), self.solver.summaries.union(score))
            for learn, score in steps("Fitting the folds", self._splits)
        ])  # fmt: skip

    @property
    def curve(self) -> "Curve":
        """Until the error has clearly passed its least."""
        return self._attempts.once("curve", self._search)

    def error_at(self, penalty: float) -> float:
        """Read off the curve, if that has it."""
        if (curve := self._attempts.get("curve")) and len(at := np.flatnonzero(curve.penalties == penalty)):
            return float(curve.validation[at[0]])
        return float(self.validation_error(np.array([penalty]))[0][0])

    def validation_error(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean squared error over all folds' rows at each penalty, and its standard error."""
        return pooled(self._errors(penalties), self._counts)

    @property
    def _counts(self) -> np.ndarray:
        return np.array([summary.sums[0] for _, summary in self.folds])

    @property
    def _is_cheap(self) -> bool:
        return self.path.work * len(self._splits) <= MOST_WORK

    def _errors(self, penalties: np.ndarray) -> np.ndarray:
        return np.array([path.squared_errors(summary, penalties) for path, summary in steps("Validating", self.folds)])

    def _search(self) -> "Curve":
        path, counts = self.path, self._counts
        assert isinstance(path, PenalisedPath)
        grid, errors = np.geomspace(*path.span(), GRID), np.zeros((len(counts), 0))
        end = 4 * PAST if path.is_gradual and not (path.is_wide and self._is_cheap) else GRID
        while errors.shape[1] < GRID:
            errors = np.hstack([errors, self._errors(grid[errors.shape[1] : end])])
            best = int((sums := errors.sum(axis=0)).argmin())
            if not _has_passed(errors, counts):
                end = max(best + PAST + 1, end + max(PAST // 2, (end - best) // 3))
            elif (
                end >= GRID
                or (path.is_wide and sums[best] < sums[0] / 2)
                or (end := path.promising(grid) + PAST + 1) <= errors.shape[1]
            ):  # looking ahead takes a whole path
                break
        searched = errors.shape[1]
        return Curve(path, grid[:searched], grid[:searched] * np.nan, *pooled(errors, counts), searched)


class Fits(Validated[P]):
    """On all the given parts."""

    def __init__(self, solver: Solver[P], parts: np.ndarray, splits: Sequence[Split]) -> None:
        report("Solving")
        self.summary = solver.summaries.union(parts)
        self.system = solver.system(self.summary)
        super().__init__(solver, solver.solve(self.system), splits)

    @property
    def nbytes(self) -> int:
        return (len(self._splits) + 1) * self.path.nbytes + self.summary.nbytes + self.system.nbytes

    @property
    def drawn(self) -> "Curve":
        """`curve` with its training errors and, unless that would take long, on to the end of the grid."""

        def make() -> Curve:
            curve = self.curve
            grid, validation, error = curve.penalties, curve.validation, curve.standard_error
            if len(grid) < GRID and self._is_cheap:
                grid = np.geomspace(*curve.path.span(), GRID)
                validation, error = np.hstack([[validation, error], self.validation_error(grid[curve.searched :])])
            return Curve(
                curve.path.down_to(grid[-1]), grid, self.training_error(grid), validation, error, curve.searched
            )

        return self._attempts.once("drawn", make)

    def training_error(self, penalties: np.ndarray) -> np.ndarray:
        return self.path.squared_errors(self.summary, penalties) / self.path.scaling.total


@dataclass(frozen=True)
class Curve:
    """Error against falling penalties."""

    path: PenalisedPath  # precise enough for all of them
    penalties: np.ndarray
    training: np.ndarray
    validation: np.ndarray
    standard_error: np.ndarray
    searched: int | None = None  # how many of them a choice is made among

    def choose(self, rule: str) -> float:
        """The penalty with the least error ("min"), or the largest within one standard error of that ("1se")."""
        best = int(np.argmin(self.validation[: self.searched]))
        if rule == "1se":
            best = int(np.argmax(self.validation <= self.validation[best] + self.standard_error[best]))
        return float(self.penalties[best])


def _has_passed(fold_errors: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the last penalty is well beyond the best, and the folds agree that it is worse."""
    best = int(fold_errors.sum(axis=0).argmin())
    rise, doubt = pooled(fold_errors[:, -1:] - fold_errors[:, best, None], counts)
    return len(counts) > 2 and fold_errors.shape[1] > best + PAST and rise[0] > 2.5 * doubt[0]


def pooled(fold_errors: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the RSS of folds × penalties: the mean over all rows, and its standard error from the folds' spread."""
    mean = fold_errors.sum(axis=0) / counts.sum()
    unit = np.where(mean != 0, np.abs(mean), 1)  # squares of squares could overflow
    variance = counts @ ((fold_errors / counts[:, None] - mean) / unit) ** 2 / counts.sum()
    return mean, unit * np.sqrt(variance / max(len(counts) - 1, 1))
