"""Ridge, the lasso and the elastic net."""

import math
from typing import Any, ClassVar

import numpy as np
from scipy import linalg

from fitscope.analysis.finding import Finding
from fitscope.analysis.linear import findings
from fitscope.analysis.linear.covariance import Covariance
from fitscope.analysis.linear.design import Design
from fitscope.analysis.linear.result import COEFFICIENT, INTERCEPT, LinearResult
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.spec import Spec
from fitscope.errors import NotApplicable
from fitscope.lazy import lazy
from fitscope.linear.lasso import Lasso
from fitscope.linear.path import PenalisedPath
from fitscope.linear.ridge import Ridge
from fitscope.linear.system import System
from fitscope.linear.tuning import Curve, Fits
from fitscope.wording import number

MOST_IN_ORDER = 25  # with more terms, the largest are listed first
RULES = {
    "min": "the one with the least validation error",
    "1se": "the largest within one standard error of the least validation error",
}
STANDARDISED = Measure("standardised", "The change for one standard deviation of the term: it compares between terms.")
BUDGET = Measure("budget c", "The total size allowed to the standardised coefficients: Σ|w|, or for ridge Σw².")
DF = Measure("degrees of freedom", "How many free terms this much shrinkage is worth.")
IN_USE = Measure("terms in use", "The terms whose coefficient is not 0.")


class PenalisedResult(LinearResult[PenalisedPath]):
    listing_help = "A standardised coefficient is the change in the prediction for one standard deviation of the term."
    is_penalised = True
    norm: ClassVar[int]  # that λ multiplies

    def tune(self, fits: Fits[PenalisedPath]) -> float:
        if self.spec.budget is not None:
            return _penalty_at_budget(fits.path, self.spec.budget)
        if isinstance(self.spec.penalty, str):
            self.fitter.require_room_for_folds()
            return fits.curve.choose(self.spec.penalty)
        return self.spec.penalty

    def hat(self) -> Covariance:
        """The fit is a ridge regression on the terms in use, as far as a small change in one row goes."""
        terms, system = np.flatnonzero(self.standardised), self.fitter.system
        if len(terms) >= system.scaling.count - 2:
            raise NotApplicable("With as many terms as rows, every row has nearly all the leverage that it could have.")
        ridge = self.penalty if self.norm == 2 else self.spec.ridge_penalty
        gram = system.gram(terms) + max(ridge, 1e-12) * np.eye(len(terms))
        inverse = linalg.solve_triangular(linalg.cholesky(gram), np.eye(len(terms)))
        return Covariance(np.append(0, terms + 1), system.scaling.cov_factor(terms, inverse), np.nan, 0)

    def facts(self) -> dict[str, str]:
        how = RULES[str(self.spec.penalty)] if self.spec.is_tuned else "set by hand"
        second = f" + {number(self.spec.ridge_penalty)}·Σw²" if self.spec.ridge_penalty else ""
        objective = f"RSS/N + λ·{'Σw²' if self.norm == 2 else 'Σ|w|'}{second}, over standardised terms"
        return {"Penalty": f"λ = {number(self.penalty, 6)}, {how}", "Minimises": objective} | super().facts()

    @property
    def title(self) -> str:
        name = "Elastic net" if self.spec.ridge_penalty else self.spec.kind.label
        return f"{name}{self._basis_name}, λ = {number(self.penalty, 3)}"

    @property
    def term_names(self) -> list[str]:
        return self.design.names

    @property
    def settled(self) -> Spec:
        return super().settled.but(penalty=self.penalty)

    @lazy
    def curve(self) -> Curve:
        return self.fitter.using(lambda fits: fits.curve)

    @lazy
    def coefficients(self) -> np.ndarray:
        intercept, multiples = self.equation()
        return np.array([intercept, *multiples.values()]) + 0.0  # no negative zeros

    @lazy
    def budget(self) -> float:
        return float(self.fitter.using(lambda fits: fits.path.budgets(np.array([self.penalty])))[0])

    def listing(self, complete: bool = True) -> Listing:
        terms = np.arange(len(self.standardised))
        if len(terms) > MOST_IN_ORDER:
            terms = np.argsort(-np.abs(self.standardised), kind="stable")
        terms = np.append(-1, terms) if self.spec.intercept else terms
        standardised = np.append(self.standardised, np.nan)[terms]
        columns: dict[str, Any] = {COEFFICIENT: self.coefficients[terms + 1], STANDARDISED: standardised}
        names = np.array([*self.term_names, INTERCEPT], dtype=object)[terms].tolist()
        return Listing("term", names, columns, standardised, self._references, terms)

    def _own_findings(self) -> list[Finding]:
        return findings.of_any_linear_model(self)

    def _own_details(self) -> dict[str, Any]:
        return super()._own_details() | {"budget": self.budget}


class RidgeResult(PenalisedResult):
    norm = 2

    @staticmethod
    def solve(design: Design, spec: Spec, precise: bool, system: System) -> PenalisedPath:
        return Ridge(system, precise)

    def statistics(self, complete: bool = True) -> dict[Measure, float]:
        return {BUDGET: self.budget, DF: float(self.path.df(np.array([self.penalty]))[0])}


class LassoResult(PenalisedResult):
    norm, on_overlap = 1, "the lasso's pick among them is luck"

    @staticmethod
    def solve(design: Design, spec: Spec, precise: bool, system: System) -> PenalisedPath:
        return Lasso(system, spec.ridge_penalty)

    def statistics(self, complete: bool = True) -> dict[Measure, float]:
        return {BUDGET: self.budget, IN_USE: int(np.count_nonzero(self.standardised))}

    def _own_details(self) -> dict[str, Any]:
        knots = [
            {"penalty": knot.penalty, "term": self.term_names[knot.term], "event": "enter" if knot.enters else "leave"}
            for knot in self.path.knots
        ]
        return super()._own_details() | {"ridge_penalty": self.spec.ridge_penalty, "knots": knots}


def _penalty_at_budget(path: PenalisedPath, budget: float) -> float:
    """The budget falls as λ rises, so bisect on log λ."""
    high, low = path.span()
    if path.budgets(np.array([2 * high]))[0] == budget == 0:
        return 2 * high  # clear of the first knot, so that no fold takes a term either
    high, low = high * 1e12, low * 1e-6
    if path.budgets(np.array([low]))[0] <= budget:
        return 0.0
    for _ in range(60):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (middle, high) if path.budgets(np.array([middle]))[0] > budget else (low, middle)
    return high
