"""What the results of OLS, ridge and the lasso share."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from fitscope.analysis.cache import CACHE
from fitscope.analysis.linear.design import Design, Weights
from fitscope.analysis.linear.predictor import LinearPredictor, Uncertainty
from fitscope.analysis.metrics import Errors, Score, errors_of, spread_of, squared_errors
from fitscope.analysis.result import Result
from fitscope.analysis.selection import USE_FOREST
from fitscope.analysis.spec import Spec
from fitscope.analysis.splitting import INNER_FOLDS, Splits
from fitscope.data.table import Table
from fitscope.errors import InputError, Remedy
from fitscope.lazy import lazy
from fitscope.linear.path import Path
from fitscope.linear.summary import LostPrecision
from fitscope.linear.system import System
from fitscope.linear.tuning import Fits
from fitscope.memory import require_memory
from fitscope.progress import steps
from fitscope.wording import listed

MOST_REFITS = 10_000
INTERCEPT = "(intercept)"
P = TypeVar("P", bound=Path)
T = TypeVar("T")


@dataclass
class Study(Generic[P]):
    """The work that every λ of a model shares. It starts on cross-products, and turns precise if they fail it."""

    precise: bool = False
    fits: Fits[P] | None = None
    shared: dict[Any, Any] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        return self.fits.nbytes if self.fits else 0


class LinearResult(Result, Generic[P]):
    def __init__(self, table: Table, spec: Spec) -> None:
        super().__init__(table, spec)
        if spec.task == "classification":
            raise InputError("A linear model cannot classify. Use a forest.", USE_FOREST)
        basis = (self.problem, spec.degree, spec.interactions)
        self.design = CACHE.get(table, ("design", basis), lambda: Design(table, spec, self.problem))
        self._study: Study[P] = CACHE.get(table, ("study", basis, spec.model, spec.ridge_penalty), Study)

    @abstractmethod
    def solver(self, precise: bool) -> Callable[[System], P]:
        """It is kept in the cache, so it must not refer to this result."""

    @abstractmethod
    def penalty_for(self, fits: Fits[P]) -> float: ...

    @lazy
    @abstractmethod
    def coefficients(self) -> np.ndarray:
        """The intercept and each term's coefficient, in the user's units."""

    @property
    @abstractmethod
    def term_names(self) -> list[str]: ...

    def using(self, work: Callable[[Fits[P]], T]) -> T:
        """Do `work` on the fits, paying for extra precision only if it turns out to be needed."""
        study = self._study
        try:
            return work(study.fits or self._fit(study.precise))
        except LostPrecision:
            return work(self._fit(precise=True))

    def shared(self, key: Any, make: Callable[[], T]) -> T:
        """Something that does not depend on λ, worked out once for all."""
        if key not in self._study.shared:
            self._study.shared[key] = make()
        return self._study.shared[key]

    @property
    def path(self) -> P:
        return self.using(lambda fits: fits.path)

    @property
    def is_light(self) -> bool:
        return len(self.problem.rows) * (len(self.design.terms) + 10) <= 700_000 and len(self.problem.plan.splits) <= 50

    @property
    def validation_name(self) -> str:
        return self.problem.plan.describe()

    @lazy
    def penalty(self) -> float:
        return self.using(self.penalty_for)

    @lazy
    def standardised(self) -> np.ndarray:
        """The coefficients of the terms at unit variance."""
        return self.using(lambda fits: fits.path.standardised(self.penalty))

    @lazy
    def weights(self) -> Weights:
        return self.using(lambda fits: self.weights_of(fits.path, self.penalty))

    @lazy
    def uncertainty(self) -> Uncertainty | None:
        return None

    @lazy
    def predictor(self) -> LinearPredictor:
        problem, terms = self.problem, self.design.terms
        return LinearPredictor(problem.target, problem.domain, terms, self.weights, self.uncertainty, self._null())

    @lazy
    def training_error(self) -> float:
        return float(self.using(lambda fits: fits.training_error(np.array([self.penalty])))[0])

    @lazy
    def score(self) -> Score:
        return self._score_by_folds()

    @lazy
    def fitted(self) -> np.ndarray:
        return self.design.predict(self.weights)

    @lazy
    def residuals(self) -> np.ndarray:
        return self.problem.observed - self.fitted

    @lazy
    def validated(self) -> np.ndarray:
        return self._validated_by_folds()

    @lazy
    def cross_validated(self) -> np.ndarray:
        if not self.spec.is_tuned:
            return self.validated
        return self.shared(("nested", self.spec.penalty), lambda: nested_predictions([self]))

    def weights_of(self, path: Path, penalty: float) -> Weights:
        values = path.weights(penalty)
        values[0] += self.design.y_centre
        return Weights(values, path.scaling.mean[:-1] if self.design.fills else None)

    def first_errors(self) -> dict[str, Errors]:
        if self.is_light:
            return self._plain_errors
        training, (count, validation) = self.shared("spreads", self._spreads)
        return {
            "training": squared_errors(self.training_error, len(self.problem.rows), training),
            "validation": squared_errors(self.validation_error, count, validation),
        }

    def ranked_features(self) -> list[int]:
        terms, weight = self.design.terms, np.zeros(len(self.problem.columns))
        for term in np.flatnonzero(self.standardised):
            weight[terms.source[list(terms.factors[term])]] += self.standardised[term] ** 2
        return np.argsort(-weight, kind="stable").tolist()

    def equation(self) -> tuple[float, dict[str, float]]:
        """The intercept and each term's multiple, with powers and products in the centred form that keeps digits."""
        terms, weights = self.design.terms, self.weights.values
        intercept = float(weights[0] - weights[1:] @ terms.offsets)
        return intercept, dict(zip(self.design.names, (weights[1:] / terms.units).tolist(), strict=True))

    def _null(self) -> np.ndarray | None:
        """What the training rows leave undetermined. A penalty determines everything."""
        return None

    @property
    def _references(self) -> str:
        """The levels that the dummies are compared with."""

        def make() -> str:
            terms, seen = self.design.terms, []
            for index, column in enumerate(terms.columns):
                if column.levels:
                    absent = set(self.problem.domain.seen[column.name]) - set(
                        terms.level[terms.source == index].tolist()
                    )
                    seen += [f"{column.name} = {column.labels[level]}" for level in absent]
            return f"Compared with {listed(seen, 4)}." if seen else ""

        return self.shared("references", make)

    @property
    def _basis_name(self) -> str:
        return f", degree {self.spec.degree}" * (self.spec.degree > 1) + ", interactions" * self.spec.interactions

    @lazy
    def _plain_errors(self) -> dict[str, Errors]:
        observed = self.problem.observed
        training = errors_of(observed, self.fitted, centred=self.spec.intercept)
        return {"training": training, "validation": errors_of(observed, self.validated)}

    def _errors(self) -> dict[str, Errors]:
        nested = {"nested": errors_of(self.problem.observed, self.cross_validated)} if self.spec.is_tuned else {}
        return self._plain_errors | nested

    def _own_details(self) -> dict[str, Any]:
        return {
            "degree": self.spec.degree,
            "penalty": self.penalty,
            "intercept": self.coefficients[0],
            "coefficients": dict(zip(self.term_names, self.coefficients[1:].tolist(), strict=True)),
        }

    def _score_by_folds(self) -> Score:
        self._refuse_too_many_folds()
        error, standard_error = self.using(lambda fits: fits.validation_error(np.array([self.penalty])))
        return Score(float(error[0]), float(standard_error[0]))

    def _validated_by_folds(self) -> np.ndarray:
        weights = self.using(lambda fits: [self.weights_of(path, self.penalty) for path, _ in fits.folds])
        return self.design.predict_folds(self.problem.plan.fold, weights)

    def _spreads(self) -> tuple[float, tuple[int, float]]:
        observed, plan = self.problem.observed, self.problem.plan
        validated = observed[plan.fold >= 0] if plan.order.ordered else observed
        return spread_of(observed, self.spec.intercept), (len(validated), spread_of(validated))

    def _refuse_too_many_folds(self) -> None:
        folds, terms = len(self.problem.plan.splits), len(self.design.terms)
        if folds > MOST_REFITS:
            raise InputError(
                f"{folds:,} folds would each need a fit of their own, and the limit is {MOST_REFITS:,}. "
                "With this many rows, 10 folds give the same answer.",
                Remedy("Use 10 folds", {"folds": 10}),
            )
        needed = 8.0 * folds * terms * min(terms, len(self.problem.rows))
        require_memory(needed, f"Keeping the fits of {folds:,} folds", "Use fewer folds.")

    def _fit(self, precise: bool) -> Fits[P]:
        summaries, splits = self.design.summaries(self.table, precise), self.problem.plan.splits
        fits = Fits(summaries, splits.parts, splits, self.spec.intercept, self.solver(precise))
        self._study.precise, self._study.fits = precise, fits
        return fits


def nested_predictions(candidates: Sequence[LinearResult[Any]]) -> np.ndarray:
    """Predict each fold by the candidate, and its λ, that validation on the other rows alone would have chosen."""
    plan = candidates[0].problem.plan
    outer = plan.splits.at_most(2 * INNER_FOLDS)
    chosen: list[list[Weights | None]] = [[None] * len(outer) for _ in candidates]
    for fold in steps("Nested validation", range(len(outer))):
        learn = outer[fold][0]
        if len(learn) < 2:
            continue
        trials = [result.using(partial(_trial, result, outer.inside(learn))) for result in candidates]
        best = int(np.argmin([error for error, _ in trials]))
        chosen[best][fold] = trials[best][1]
    fold_of_row = outer.fold_of(plan.part)
    each = [result.design.predict_folds(fold_of_row, w) for result, w in zip(candidates, chosen, strict=True) if any(w)]
    return np.fmax.reduce(each) if each else np.full(len(plan.rows), np.nan)


def _trial(result: LinearResult[Any], inner: Splits, fits: Fits[Any]) -> tuple[float, Weights]:
    """The validation error and the weights that the rows of `inner` alone give."""
    within = fits.within(inner.parts, inner)
    penalty = result.penalty_for(within)
    return within.validation_error(np.array([penalty]))[0][0], result.weights_of(within.path, penalty)
