"""What the results of OLS, ridge and the lasso share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Generic

import numpy as np
import pandas as pd

from fitscope.analysis.cache import cached
from fitscope.analysis.family import Gaussian
from fitscope.analysis.linear.covariance import Covariance
from fitscope.analysis.linear.design import Coefficients, Design, term_block
from fitscope.analysis.linear.fitter import P, PathFitter, nested_predictions
from fitscope.analysis.linear.predictor import LinearPredictor
from fitscope.analysis.linear.stored import StoredLinear
from fitscope.analysis.listing import Measure
from fitscope.analysis.metrics import Errors, Score, squared_errors, variance_of
from fitscope.analysis.options import Stage
from fitscope.analysis.result import Result
from fitscope.analysis.spec import Spec
from fitscope.analysis.stored import Stored
from fitscope.data.table import Table
from fitscope.lazy import lazy
from fitscope.linear.system import System
from fitscope.linear.tuning import Fits
from fitscope.wording import listed

INTERCEPT = "(intercept)"
COEFFICIENT = Measure(
    "coefficient", "How much the prediction changes for one more unit of the term, with the others held."
)


class LinearResult(Result, Generic[P]):
    """One point on a fitter's path."""

    stored_as, listing_name, is_smooth, untitled_options = StoredLinear, "Coefficients", True, ("intercept",)
    is_penalised = False
    on_overlap = ""  # what collinear features do to it

    def __init__(self, table: Table, spec: Spec, stored: Stored | None = None) -> None:
        super().__init__(table, spec, stored)
        self.design = cached(table, Design, self.problem, self.spec.until(Stage.TERMS))
        self.fitter: PathFitter[P] = cached(table, PathFitter, self.design, self.spec.until(Stage.PATH), self.solve)

    @staticmethod
    @abstractmethod
    def solve(design: Design, spec: Spec, precise: bool, system: System) -> P: ...

    @lazy
    @abstractmethod
    def coefficients(self) -> np.ndarray:
        """The intercept and each term's coefficient, in the user's units."""

    @property
    @abstractmethod
    def term_names(self) -> list[str]: ...

    @abstractmethod
    def hat(self) -> Covariance:
        """One whose leverages are this fit's."""

    def tune(self, fits: Fits[P]) -> float:
        """The λ that the spec asks for, on the rows of `fits`."""
        return 0.0

    def fit(self) -> LinearPredictor:
        return LinearPredictor(self.problem.family, self.problem.domain, self.design.basis, self.solution)

    def to_store(self, used: np.ndarray) -> StoredLinear:
        return StoredLinear(used, self.fit(), self.penalty)

    @property
    def path(self) -> P:
        return self.fitter.path

    @property
    def estimable(self) -> np.ndarray:
        """The positions of the terms that have a coefficient."""
        return np.arange(len(self.design.basis))

    @property
    def is_light(self) -> bool:
        return len(self.problem.rows) * (len(self.design.basis) + 10) <= 700_000 and len(self.plan.splits) <= 50

    @lazy
    def penalty(self) -> float:
        if isinstance(self._stored, StoredLinear):
            return self._stored.penalty
        return self.fitter.using(lambda fits: fits.path.reaching(self.tune(fits)))

    @lazy
    def standardised(self) -> np.ndarray:
        """The coefficients of the terms at unit variance."""
        return self.fitter.using(lambda fits: fits.path.standardised(self.penalty))

    @lazy
    def solution(self) -> Coefficients:
        return self.fitter.coefficients(self.penalty)

    @lazy
    def training_error(self) -> float:
        return self.fitter.training_error(self.penalty)

    @lazy
    def score(self) -> Score:
        return self.fitter.score(self.penalty)

    @lazy
    def fitted(self) -> np.ndarray:
        return self.design.predict(self.solution)

    @lazy
    def residuals(self) -> np.ndarray:
        return self.problem.observed - self.fitted

    @lazy
    def validated(self) -> np.ndarray:
        return self.fitter.validated(self.penalty)

    def first_errors(self) -> dict[str, Errors]:
        if self.is_light:
            return self._plain_errors
        training, validation = self.fitter.shared("variances", self._variances)
        return {
            "training": squared_errors(self.training_error, len(self.problem.rows), training),
            "validation": squared_errors(self.validation_error, self.plan.rows_scored, validation),
        }

    def facts(self) -> dict[str, str]:
        return {"Missing cells": "Filled with the mean of the training rows"} if self.design.fills else {}

    def ranked_features(self) -> list[int]:
        size = np.zeros(len(self.problem.columns))
        for term in np.flatnonzero(self.standardised).tolist():
            size[self.design.basis.sources_of(term)] += self.standardised[term] ** 2
        return np.argsort(-size, kind="stable").tolist()

    def equation(self) -> tuple[float, dict[str, float]]:
        """The intercept and each term's multiple, with powers and products in the centred form that keeps digits."""
        basis, values = self.design.basis, self.solution.values
        intercept = float(values[0] - values[1:] @ basis.offsets)
        return intercept, dict(zip(self.design.names, (values[1:] / basis.units).tolist(), strict=True))

    def design_matrix(self) -> pd.DataFrame:
        """The terms of `equation` for every row of the table; NaN where a cell is missing."""
        basis = self.design.basis
        block = term_block(basis, self.problem.values, slice(0, len(self.table)), None)
        return pd.DataFrame((block[1:].T + basis.offsets) * basis.units, columns=self.design.names)

    @property
    def _references(self) -> str:
        """The levels that the dummies are compared with."""

        def make() -> str:
            marked = {(factor.feature, factor.level) for factor in self.design.basis.factors}
            columns, seen = [column for column in self.problem.columns if column.levels], self.problem.domain.seen
            absent = [(column, at) for column in columns for at in seen[column.name] if (column.name, at) not in marked]
            return f"Compared with {listed((f'{c.name} = {c.text(at)}' for c, at in absent), 4)}." if absent else ""

        return self.fitter.shared("references", make)

    @property
    def _basis_name(self) -> str:
        degree = f", degree {self.spec.degree}" if self.spec.degree > 1 else ""
        return f"{degree}, interactions" if self.spec.interactions else degree

    @lazy
    def _plain_errors(self) -> dict[str, Errors]:
        family, observed = Gaussian(self.problem.target), self.problem.observed
        training = family.errors(observed, self.fitted, centred=self.spec.intercept)
        return {"training": training, "validation": family.errors(observed, self.validated)}

    def _errors(self) -> dict[str, Errors]:
        if not self.spec.is_tuned:
            return dict(self._plain_errors)
        return self._plain_errors | {"nested": self.problem.family.errors(self.problem.observed, self.cross_validated)}

    def _predict_folds(self) -> np.ndarray:
        return nested_among([self]) if self.spec.is_tuned else self.validated

    def _own_details(self) -> dict[str, Any]:
        return {
            "degree": self.spec.degree,
            "penalty": self.penalty,
            "intercept": self.coefficients[0],
            "coefficients": dict(zip(self.term_names, self.coefficients[1:].tolist(), strict=True)),
        }

    def _variances(self) -> tuple[float, float]:
        """Of the target in the training rows, and in those that validation scores."""
        observed = self.problem.observed
        scored = observed if self.plan.rows_scored == len(observed) else observed[self.plan.fold >= 0]
        return variance_of(observed, self.spec.intercept), variance_of(scored)


def nested_among(results: Sequence[LinearResult[Any]]) -> np.ndarray:
    return nested_predictions([(result.fitter, result.tune) for result in results])
