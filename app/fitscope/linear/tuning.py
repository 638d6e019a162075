"""Cross-validation from summaries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from fitscope.lazy import lazy
from fitscope.linear.path import Path, PenalisedPath
from fitscope.linear.summary import Summaries, Summary
from fitscope.linear.system import System, standardise
from fitscope.progress import steps

GRID = 100
P = TypeVar("P", bound=Path, covariant=True)
Split = tuple[np.ndarray, np.ndarray]  # the parts to learn from, and the parts to score on


@dataclass(frozen=True)
class Validated(Generic[P]):
    """A path on all the given parts, and one for each fold that leaves the fold out."""

    summary: Summary
    system: System
    path: P
    folds: list[tuple[P, Summary]]

    @lazy
    def counts(self) -> np.ndarray:
        return np.array([round(summary.sums[0]) for _, summary in self.folds])

    @property
    def nbytes(self) -> int:
        held = sum(path.nbytes + summary.matrix.nbytes for path, summary in self.folds)
        return held + self.path.nbytes + self.summary.matrix.nbytes + self.system.matrix.nbytes

    def fold_errors(self, penalties: np.ndarray) -> np.ndarray:
        """The RSS of each fold (lines) at each penalty (columns)."""
        return np.array([path.squared_errors(summary, penalties) for path, summary in steps("Validating", self.folds)])

    def training_errors(self, penalties: np.ndarray) -> np.ndarray:
        return self.path.squared_errors(self.summary, penalties)


def validate(
    summaries: Summaries, parts: np.ndarray, splits: Sequence[Split], intercept: bool, solve: Callable[[System], P]
) -> Validated[P]:
    summary = summaries.union(parts)
    system = standardise(summary, summaries.holes, intercept)
    path = solve(system)
    folds = [
        (solve(standardise(summaries.union(learn), summaries.holes, intercept)), summaries.union(score))
        for learn, score in steps("Fitting the folds", splits)
    ]
    return Validated(summary, system, path, folds)


@dataclass(frozen=True)
class Curve:
    """Error against falling penalties."""

    penalties: np.ndarray
    training: np.ndarray
    validation: np.ndarray
    standard_error: np.ndarray

    @classmethod
    def of(cls, fits: Validated[PenalisedPath]) -> "Curve":
        penalties = np.geomspace(*fits.path.span(), GRID)
        training = fits.training_errors(penalties) / fits.path.scaling.count
        return cls(penalties, training, *pooled(fits.fold_errors(penalties), fits.counts))

    def choose(self, rule: str) -> float:
        """The penalty with the least error ("min"), or the largest within one standard error of that ("1se")."""
        best = int(np.argmin(self.validation))
        if rule == "1se":
            best = int(np.argmax(self.validation <= self.validation[best] + self.standard_error[best]))
        return float(self.penalties[best])


def pooled(fold_errors: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean squared error over all folds' rows, and its standard error from the spread of the folds."""
    mean = fold_errors.sum(axis=0) / counts.sum()
    unit = np.where(mean > 0, mean, 1)  # squares of squares could overflow
    variance = counts @ ((fold_errors / counts[:, None] - mean) / unit) ** 2 / counts.sum()
    return mean, unit * np.sqrt(variance / max(len(counts) - 1, 1))
