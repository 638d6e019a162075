"""The work that every λ of a linear model shares: its path on the training rows, and on those of each fold."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from fitscope.analysis.linear.design import Coefficients, Design
from fitscope.analysis.metrics import Score, simplest_best
from fitscope.analysis.registry import MOST_REFITS
from fitscope.analysis.spec import Spec
from fitscope.analysis.splitting import Plan
from fitscope.data.table import Table
from fitscope.errors import InputError, NotApplicable, Remedy
from fitscope.lazy import Memo
from fitscope.linear.levels.paths import Absorbed
from fitscope.linear.levels.summary import LevelSystem
from fitscope.linear.ols import LeastSquares
from fitscope.linear.path import SquaresPath
from fitscope.linear.summary import LostPrecision
from fitscope.linear.system import System
from fitscope.linear.tuning import Attempts, Curve, Fits, Solver, Validated
from fitscope.memory import require_memory
from fitscope.progress import steps

MOST_FOLDS = 10_000
P = TypeVar("P", bound=SquaresPath)
T = TypeVar("T")
Tuning = Callable[["Tunable"], float]  # chooses λ


class Fitter(ABC):
    """Its errors are means of the family's criterion."""

    def __init__(self, design: Design) -> None:
        self.design, self.shared = design, Memo()  # the latter for whatever does not depend on λ

    @property
    @abstractmethod
    def path(self) -> Any: ...

    @property
    @abstractmethod
    def system(self) -> System:
        """The standardised terms' cross-products."""

    @abstractmethod
    def coefficients(self, penalty: float) -> Coefficients: ...

    @abstractmethod
    def standardised(self, penalty: float) -> np.ndarray:
        """The coefficients of the terms at unit variance, for each output in turn."""

    @abstractmethod
    def training_error(self, penalty: float) -> float: ...

    @abstractmethod
    def score(self, penalty: float) -> Score: ...

    @abstractmethod
    def validated(self, penalty: float) -> np.ndarray:
        """Each training row's prediction by its fold."""

    @abstractmethod
    def trials(self, plan: Plan, tune: Tuning) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
        """For each fold, the error that the other rows alone give at the λ they choose; and what those fits predict."""

    def choose(self, tune: Tuning) -> float:
        return 0.0

    def covariances(self, slopes: np.ndarray) -> np.ndarray:
        """Of each standardised term with the target or, on a link's scale, with what `slopes` predict."""
        return self.system.xy

    @property
    def curve(self) -> Curve:
        raise NotApplicable("This model has no penalty.")

    def at_once(self, penalty: float) -> np.ndarray:
        """`standardised`, as nearly as is known with no pass over the rows."""
        return self.standardised(penalty)

    def sampled(self, penalty: float) -> "Sample | None":
        """Some rows' predictions, if the errors on all of them would take long."""
        return None


class Tunable(Protocol):
    @property
    def path(self) -> Any: ...
    @property
    def curve(self) -> Curve: ...


class Sample(NamedTuple):
    observed: np.ndarray
    weights: np.ndarray | None
    fitted: np.ndarray
    validated: np.ndarray


class PathFitter(Fitter, Generic[P]):
    """Least squares. All work is tried on Gram matrices first, and on precise summaries if those fail it."""

    def __init__(self, _: Table, design: Design, spec: Spec, solve: Callable[[Design, Spec, bool, System], P]) -> None:
        super().__init__(design)
        self._solve, self._fits = partial(solve, design, spec), Attempts()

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

    @property
    def curve(self) -> Curve:
        self.require_room_for_folds()
        return self.using(lambda fits: fits.drawn)

    def choose(self, tune: Tuning) -> float:
        return self.using(lambda fits: fits.path.reaching(tune(fits)))

    def standardised(self, penalty: float) -> np.ndarray:
        return self.using(lambda fits: fits.path.standardised(penalty))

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

    def trials(self, plan: Plan, tune: Tuning) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
        spare: dict[bool, dict[bytes, P]] = {False: {}, True: {}}

        def trial(fold: int, fits: Fits[P]) -> tuple[float, Coefficients]:
            """The validation error and the coefficients that the rows outside `fold` alone give."""
            learn, solver = plan.splits[fold][0], fits.solver
            path = fits.folds[fold][0] if plan is self.design.problem.plan else solver.path(learn)
            penalty = tune(
                within := Validated(solver, path, plan.splits.inside(learn), spare[solver.summaries.precise])
            )
            return within.error_at(penalty), self._coefficients(path, penalty)

        found = [
            self.using(partial(trial, fold)) if len(plan.splits[fold][0]) > 1 else (np.nan, None)
            for fold in steps("Nested validation", range(len(plan.splits)))
        ]
        errors, by_fold = zip(*found, strict=True)
        return np.array(errors), partial(self.design.predict_folds, plan.fold, by_fold)

    def require_room_for_folds(self) -> None:
        folds, terms = len(self.design.problem.plan.splits), len(self.design.basis)
        if folds > MOST_FOLDS:
            raise InputError(
                f"{folds:,} folds would each need a fit of their own, and the limit is {MOST_FOLDS:,}. "
                "With this many rows, 10 folds give the same answer.",
                Remedy("Use 10 folds", {"folds": 10}),
            )
        needed = 8.0 * folds * terms * min(self.design.width, len(self.design.problem.rows))
        require_memory(needed, f"Keeping the fits of {folds:,} folds", "Use fewer folds.")

    def _coefficients(self, path: SquaresPath, penalty: float) -> Coefficients:
        values = path.unstandardised(penalty)
        values[0] += self.design.y_centre
        return Coefficients(values, path.scaling.mean[:-1] if self.design.fills else None)

    def _fit(self, precise: bool) -> Fits[P]:
        design, splits, solve = self.design, self.design.problem.plan.splits, partial(self._solve, precise)
        return self._fits.once(
            precise, lambda: Fits(Solver(design.summaries(precise), design.intercept, solve), splits.parts, splits)
        )


def least_squares(design: Design, spec: Spec, precise: bool, system: System) -> LeastSquares:
    offsets = design.basis.offsets
    return Absorbed(system, offsets) if isinstance(system, LevelSystem) else LeastSquares(system, offsets)


def nested_predictions(candidates: Sequence[tuple[Fitter, Tuning]]) -> np.ndarray:
    """Predict each fold by the candidate, and its λ, that validation on the other rows alone would have chosen."""
    plan = candidates[0][0].design.problem.plan.at_most(MOST_REFITS)
    errors, predictions = zip(*(fitter.trials(plan, tune) for fitter, tune in candidates), strict=True)
    best = np.array([simplest_best(own) for own in np.transpose(errors)])[plan.fold]
    nested = candidates[0][0].design.problem.family.blank(len(best))
    for candidate in np.unique(best).tolist():
        nested[best == candidate] = predictions[candidate]()[best == candidate]
    return nested
