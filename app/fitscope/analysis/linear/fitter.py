"""The work that every λ of a linear model shares: its path on the training rows, and on those of each fold."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from fitscope.analysis.linear.design import Coefficients, Design
from fitscope.analysis.metrics import Score, simplest_best
from fitscope.analysis.registry import MOST_REFITS
from fitscope.analysis.spec import Spec
from fitscope.analysis.splitting import Splits
from fitscope.data.table import Table
from fitscope.errors import InputError, Remedy
from fitscope.lazy import Memo
from fitscope.linear.path import Path
from fitscope.linear.summary import LostPrecision
from fitscope.linear.system import System
from fitscope.linear.tuning import Attempts, Fits
from fitscope.memory import require_memory
from fitscope.progress import steps

MOST_FOLDS = 10_000
P = TypeVar("P", bound=Path)
T = TypeVar("T")
Tuning = Callable[[Fits[Any]], float]  # chooses λ


class PathFitter(Generic[P]):
    """All work is tried on Gram matrices first, and on precise summaries if those fail it, whatever came before."""

    def __init__(self, _: Table, design: Design, spec: Spec, solve: Callable[[Design, Spec, bool, System], P]) -> None:
        self.design, self._solve = design, partial(solve, design, spec)
        self._fits, self.shared = Attempts(), Memo()  # the latter for whatever does not depend on λ

    @property
    def nbytes(self) -> int:
        return sum(fits.nbytes for fits in self._fits.copy().values() if fits)

    def using(self, work: Callable[[Fits[P]], T]) -> T:
        try:
            return work(self._fit(precise=False))
        except LostPrecision:
            return work(self._fit(precise=True))

    @property
    def path(self) -> P:
        return self.using(lambda fits: fits.path)

    @property
    def system(self) -> System:
        return self.using(lambda fits: fits.system)

    def coefficients(self, penalty: float) -> Coefficients:
        return self.using(lambda fits: self._coefficients(fits.path, penalty))

    def training_error(self, penalty: float) -> float:
        return float(self.using(lambda fits: fits.training_error(np.array([penalty])))[0])

    def score(self, penalty: float) -> Score:
        self.require_room_for_folds()
        error, standard_error = self.using(lambda fits: fits.validation_error(np.array([penalty])))
        return Score(float(error[0]), float(standard_error[0]))

    def validated(self, penalty: float) -> np.ndarray:
        by_fold = self.using(lambda fits: [self._coefficients(path, penalty) for path, _ in fits.folds])
        return self.design.predict_folds(self.design.problem.plan.fold, by_fold)

    def trial(self, inner: Splits, tune: Tuning) -> tuple[float, Coefficients]:
        """The validation error and the coefficients that the rows of `inner` alone give."""

        def work(fits: Fits[P]) -> tuple[float, Coefficients]:
            penalty = tune(within := fits.within(inner.parts, inner))
            return within.validation_error(np.array([penalty]))[0][0], self._coefficients(within.path, penalty)

        return self.using(work)

    def require_room_for_folds(self) -> None:
        folds, terms = len(self.design.problem.plan.splits), len(self.design.basis)
        if folds > MOST_FOLDS:
            raise InputError(
                f"{folds:,} folds would each need a fit of their own, and the limit is {MOST_FOLDS:,}. "
                "With this many rows, 10 folds give the same answer.",
                Remedy("Use 10 folds", {"folds": 10}),
            )
        needed = 8.0 * folds * terms * min(terms, len(self.design.problem.rows))
        require_memory(needed, f"Keeping the fits of {folds:,} folds", "Use fewer folds.")

    def _coefficients(self, path: Path, penalty: float) -> Coefficients:
        values = path.unstandardised(penalty)
        values[0] += self.design.y_centre
        return Coefficients(values, path.scaling.mean[:-1] if self.design.fills else None)

    def _fit(self, precise: bool) -> Fits[P]:
        design, splits, solve = self.design, self.design.problem.plan.splits, partial(self._solve, precise)
        return self._fits.once(
            precise, lambda: Fits(design.summaries(precise), splits.parts, splits, design.intercept, solve)
        )


def nested_predictions(candidates: Sequence[tuple[PathFitter[Any], Tuning]]) -> np.ndarray:
    """Predict each fold by the candidate, and its λ, that validation on the other rows alone would have chosen."""
    plan = candidates[0][0].design.problem.plan.at_most(MOST_REFITS)
    chosen: list[list[Coefficients | None]] = [[None] * len(plan.splits) for _ in candidates]
    for fold, (learn, _) in enumerate(steps("Nested validation", plan.splits)):
        if len(learn) > 1:
            trials = [fitter.trial(plan.splits.inside(learn), tune) for fitter, tune in candidates]
            best = simplest_best([error for error, _ in trials])
            chosen[best][fold] = trials[best][1]
    pairs = zip(candidates, chosen, strict=True)
    each = [fitter.design.predict_folds(plan.fold, by_fold) for (fitter, _), by_fold in pairs if any(by_fold)]
    return np.fmax.reduce(each) if each else np.full(len(plan.rows), np.nan)
