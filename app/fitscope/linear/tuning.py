"""Cross-validation from summaries."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from fitscope.linear.path import PenalisedPath, SquaresPath
from fitscope.linear.summary import LostPrecision, Summaries, Summary
from fitscope.linear.system import System, standardise
from fitscope.progress import report, steps

GRID = 100
P = TypeVar("P", bound=SquaresPath, covariant=True)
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


class Fits(Generic[P]):
    """A path on all the given parts and, when asked, one for each split."""

    def __init__(
        self,
        summaries: Summaries,
        parts: np.ndarray,
        splits: Sequence[Split],
        intercept: bool,
        solve: Callable[[System], P],
    ) -> None:
        self.summaries, self._splits, self._intercept, self._solve = summaries, splits, intercept, solve
        report("Solving")
        self.summary = summaries.union(parts)
        self.system = standardise(self.summary, summaries.holes, intercept)
        self.path, self._attempts = solve(self.system), Attempts()

    def within(self, parts: np.ndarray, splits: Sequence[Split]) -> "Fits[P]":
        return Fits(self.summaries, parts, splits, self._intercept, self._solve)

    @property
    def folds(self) -> list[tuple[P, Summary]]:
        """Each split's path, and the summary that it is scored on."""
        union, holes = self.summaries.union, self.summaries.holes
        return self._attempts.once("folds", lambda: [
            (self._solve(standardise(union(learn), holes, self._intercept)), union(score))
            for learn, score in steps("Fitting the folds", self._splits)
        ])  # fmt: skip

    @property
    def curve(self) -> "Curve":
        def make() -> Curve:
            assert isinstance(self.path, PenalisedPath)
            penalties = np.geomspace(*self.path.span(), GRID)
            return Curve(self.path, penalties, self.training_error(penalties), *self.validation_error(penalties))

        return self._attempts.once("curve", make)

    @property
    def nbytes(self) -> int:
        return (len(self._splits) + 1) * self.path.nbytes + self.summary.matrix.nbytes + self.system.matrix.nbytes

    def training_error(self, penalties: np.ndarray) -> np.ndarray:
        return self.path.squared_errors(self.summary, penalties) / self.path.scaling.total

    def validation_error(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean squared error over all folds' rows at each penalty, and its standard error."""
        counts = np.array([summary.sums[0] for _, summary in self.folds])
        errors = [path.squared_errors(summary, penalties) for path, summary in steps("Validating", self.folds)]
        return pooled(np.array(errors), counts)


@dataclass(frozen=True)
class Curve:
    """Error against falling penalties."""

    path: PenalisedPath  # precise enough for all of them
    penalties: np.ndarray
    training: np.ndarray
    validation: np.ndarray
    standard_error: np.ndarray

    def choose(self, rule: str) -> float:
        """The penalty with the least error ("min"), or the largest within one standard error of that ("1se")."""
        best = int(np.argmin(self.validation))
        if rule == "1se":
            best = int(np.argmax(self.validation <= self.validation[best] + self.standard_error[best]))
        return float(self.penalties[best])


def pooled(fold_errors: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the RSS of folds × penalties: the mean over all rows, and its standard error from the folds' spread."""
    mean = fold_errors.sum(axis=0) / counts.sum()
    unit = np.where(mean > 0, mean, 1)  # squares of squares could overflow
    variance = counts @ ((fold_errors / counts[:, None] - mean) / unit) ** 2 / counts.sum()
    return mean, unit * np.sqrt(variance / max(len(counts) - 1, 1))
