"""Ridge, the lasso and the elastic net."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fitscope.analysis.finding import Finding
from fitscope.analysis.linear import findings
from fitscope.analysis.linear.result import INTERCEPT, LinearResult
from fitscope.analysis.result import Listing
from fitscope.analysis.spec import Spec
from fitscope.lazy import lazy
from fitscope.linear.lasso import Lasso
from fitscope.linear.path import PenalisedPath
from fitscope.linear.ridge import Ridge
from fitscope.linear.system import System
from fitscope.linear.tuning import Curve, Fits
from fitscope.wording import number

MOST_IN_ORDER = 25  # with more terms, the largest are listed first


class PenalisedResult(LinearResult[PenalisedPath]):
    def penalty_for(self, fits: Fits[PenalisedPath]) -> float:
        if self.spec.budget is not None:
            return _penalty_at_budget(fits.path, self.spec.budget)
        if isinstance(self.spec.penalty, str):
            self._refuse_too_many_folds()
            return fits.curve.choose(self.spec.penalty)
        return self.spec.penalty

    @property
    def term_names(self) -> list[str]:
        return self.design.names

    @property
    def settled(self) -> Spec:
        return super().settled.but(penalty=self.penalty)

    @lazy
    def curve(self) -> Curve:
        return self.using(lambda fits: fits.curve)

    @lazy
    def coefficients(self) -> np.ndarray:
        intercept, multiples = self.equation()
        return np.array([intercept, *multiples.values()]) + 0.0  # no negative zeros

    @lazy
    def budget(self) -> float:
        return float(self.using(lambda fits: fits.path.budgets(np.array([self.penalty])))[0])

    def listing(self, complete: bool = True) -> Listing:
        terms = np.arange(len(self.standardised))
        if len(terms) > MOST_IN_ORDER:
            terms = np.argsort(-np.abs(self.standardised), kind="stable")
        terms = np.append(-1, terms) if self.spec.intercept else terms
        standardised = np.append(self.standardised, np.nan)[terms]
        columns = {"coefficient": self.coefficients[terms + 1], "standardised": standardised}
        names = np.array([*self.term_names, INTERCEPT], dtype=object)[terms].tolist()
        return Listing("term", names, columns, standardised, self._references, terms)

    def _own_findings(self) -> list[Finding]:
        return findings.of_any_linear_model(self)

    def _own_details(self) -> dict[str, Any]:
        return super()._own_details() | {"budget": self.budget}


class RidgeResult(PenalisedResult):
    @property
    def title(self) -> str:
        return f"Ridge{self._basis_name}, λ = {number(self.penalty, 3)}"

    def solver(self, precise: bool) -> Callable[[System], PenalisedPath]:
        return partial(Ridge, precise=precise)

    def statistics(self, complete: bool = True) -> dict[str, float]:
        return {"budget c": self.budget, "degrees of freedom": float(self.path.freedom(np.array([self.penalty]))[0])}


class LassoResult(PenalisedResult):
    @property
    def title(self) -> str:
        name = "Elastic net" if self.spec.ridge_penalty else "Lasso"
        return f"{name}{self._basis_name}, λ = {number(self.penalty, 3)}"

    def solver(self, precise: bool) -> Callable[[System], PenalisedPath]:
        return partial(Lasso, ridge=self.spec.ridge_penalty)

    @property
    def lasso(self) -> Lasso:
        path = self.path
        assert isinstance(path, Lasso)
        return path

    @lazy
    def penalty(self) -> float:
        penalty = self.using(self.penalty_for)
        self.lasso.require(penalty)
        return penalty

    def statistics(self, complete: bool = True) -> dict[str, float]:
        return {"budget c": self.budget, "terms in use": int(np.count_nonzero(self.standardised))}

    def _own_details(self) -> dict[str, Any]:
        knots = [
            {"penalty": knot.penalty, "term": self.term_names[knot.term], "event": "enter" if knot.enters else "leave"}
            for knot in self.lasso.knots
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
