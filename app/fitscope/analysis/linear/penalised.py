"""Ridge, the lasso and the elastic net."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from scipy import linalg

from fitscope.analysis.cache import cached
from fitscope.analysis.covariance import Covariance
from fitscope.analysis.finding import Finding
from fitscope.analysis.linear import findings
from fitscope.analysis.linear.design import Design
from fitscope.analysis.linear.fitter import Fitter, PathFitter, Tunable
from fitscope.analysis.linear.glm_fitter import GridFitter
from fitscope.analysis.linear.result import COEFFICIENT, INTERCEPT, LinearResult, exponential
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.spec import Spec
from fitscope.errors import NotApplicable
from fitscope.lazy import lazy
from fitscope.linear.lasso import Lasso
from fitscope.linear.levels.paths import Shrunk
from fitscope.linear.levels.summary import LevelSystem
from fitscope.linear.path import PenalisedPath, SquaresPath
from fitscope.linear.ridge import Ridge
from fitscope.linear.system import System
from fitscope.linear.tuning import Curve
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


class PenalisedResult(LinearResult):
    listing_help = "A standardised coefficient is the change in the prediction for one standard deviation of the term."
    is_penalised = True
    norm: ClassVar[int]  # that λ multiplies

    @staticmethod
    @abstractmethod
    def solve(design: Design, spec: Spec, precise: bool, system: System) -> SquaresPath: ...

    def make_fitter(self, design: Design, spec: Spec) -> Fitter:
        if self.problem.family.likelihood:
            return cached(self.table, GridFitter, design, spec, self.norm == 1)
        return cached(self.table, PathFitter, design, spec, self.solve)

    def tune(self, fits: Tunable) -> float:
        if self.spec.budget is not None:
            return _penalty_at_budget(fits.path, self.spec.budget)
        if isinstance(self.spec.penalty, str):
            if isinstance(self.fitter, PathFitter):
                self.fitter.require_room_for_folds()
            return fits.curve.choose(self.spec.penalty)
        return self.spec.penalty

    def hat(self) -> Covariance:
        """The fit is a ridge regression on the terms in use, as far as a small change in one row goes."""
        terms, ridge = np.flatnonzero(self.standardised), self.penalty if self.norm == 2 else self.spec.ridge_penalty
        if len(terms) >= len(self.problem.rows) - 2:
            raise NotApplicable("With as many terms as rows, every row has nearly all the leverage that it could have.")
        kept, ridge = np.append(0, terms + 1), max(ridge, 1e-12)
        if isinstance(fitter := self.fitter, GridFitter):
            return fitter.covariance(self.penalty, kept[0 if self.spec.intercept else 1 :], ridge)
        if isinstance(system := self.fitter.system, LevelSystem):
            total = system.scaling.total
            return Covariance.of_arrow(kept, system.arrow.scaled(total), ridge * total * system.deviations**2)
        gram = self.fitter.system.gram(terms) + ridge * np.eye(len(terms))
        inverse = linalg.solve_triangular(linalg.cholesky(gram), np.eye(len(terms)))
        return Covariance(kept, self.fitter.system.scaling.cov_factor(terms, inverse), np.nan, 0)

    @property
    def path(self) -> PenalisedPath:
        return self.fitter.path

    def facts(self) -> dict[str, str]:
        how = RULES[str(self.spec.penalty)] if self.spec.is_tuned else "set by hand"
        second = f" + {number(self.spec.ridge_penalty)}·Σw²" if self.spec.ridge_penalty else ""
        loss, size = "deviance" if self.family.likelihood else "RSS", "Σw²" if self.norm == 2 else "Σ|w|"
        objective = f"{loss}/N + λ·{size}{second}, over standardised terms"
        return {"Penalty": f"λ = {number(self.penalty, 6)}, {how}", "Minimises": objective} | super().facts()

    @property
    def title(self) -> str:
        name = "Elastic net" if self.spec.ridge_penalty else self.spec.kind.label
        name += {"classes": " logistic", "poisson": " Poisson"}.get(self.family.key, "")
        return f"{name}{self._basis_name}, λ = {number(self.penalty, 3)}"

    @property
    def term_names(self) -> list[str]:
        return self.design.names

    @property
    def settled(self) -> Spec:
        return super().settled.but(penalty=self.penalty)

    @lazy
    def curve(self) -> Curve:
        return self.fitter.curve

    @lazy
    def coefficients(self) -> np.ndarray:
        return self.in_user_units(self.solution.values).ravel() + 0.0  # no negative zeros

    @lazy
    def budget(self) -> float:
        return float((np.abs(self.first_standardised) ** self.norm).sum())

    def listing(self, complete: bool = True) -> Listing:
        width, fitter = len(self.design.basis) + 1, self.fitter
        is_exact = complete or self.is_light or not isinstance(fitter, GridFitter)
        coefficients = (
            self.coefficients if is_exact else self.in_user_units(fitter.path.coefficients(self.penalty)).ravel() + 0.0
        )
        standardised = np.insert(
            (self.standardised if is_exact else self.first_standardised).reshape(-1, width - 1), 0, np.nan, axis=1
        ).ravel()
        entries = np.flatnonzero(np.arange(len(standardised)) % width >= (not self.spec.intercept))
        if width - 1 > MOST_IN_ORDER:
            entries = entries[np.argsort(-np.nan_to_num(np.abs(standardised[entries]), nan=np.inf), kind="stable")]
        columns: dict[str, Any] = {COEFFICIENT: coefficients[entries], STANDARDISED: standardised[entries]}
        columns = ({self.family.ratio: exponential(coefficients[entries])} if self.family.ratio else {}) | columns
        names = np.array(self.by_output([INTERCEPT, *self.term_names]), dtype=object)[entries].tolist()
        note = f"{self._meaning} {self._references}".strip()
        return Listing("term", names, columns, standardised[entries], note, entries % width - 1, reach=self._reach)

    @property
    def checked(self) -> list[str]:
        return [*super().checked, *findings.checked(self)]

    @property
    def _reach(self) -> float:
        """The size of standardised coefficient that fills a bar. It is the same at every λ, so that bars shrink."""

        def make() -> float:
            path, ends = self.curve.path, [self.curve.penalties[-1], self.curve.choose("min")]
            loosest, best = np.abs(path.at(np.array(ends))).max(axis=0, initial=0)
            return float(min(loosest, 3 * best) or loosest)

        return self.fitter.shared("reach", make)

    def _own_findings(self) -> list[Finding]:
        return findings.of_any_linear_model(self)

    def _own_details(self) -> dict[str, Any]:
        return super()._own_details() | {"budget": float((np.abs(self.standardised) ** self.norm).sum())}


class RidgeResult(PenalisedResult):
    norm = 2

    @staticmethod
    def solve(design: Design, spec: Spec, precise: bool, system: System) -> SquaresPath:
        return Shrunk(system, False) if isinstance(system, LevelSystem) else Ridge(system, precise)

    def statistics(self, complete: bool = True) -> dict[Measure, float]:
        return {BUDGET: self.budget, DF: float(self.path.df(np.array([self.penalty]))[0])}


class LassoResult(PenalisedResult):
    norm, on_overlap = 1, "the lasso's pick among them is luck"

    @staticmethod
    def solve(design: Design, spec: Spec, precise: bool, system: System) -> SquaresPath:
        ridge = spec.ridge_penalty
        return Shrunk(system, True, ridge) if isinstance(system, LevelSystem) else Lasso.of(system, ridge)

    def statistics(self, complete: bool = True) -> dict[Measure, float]:
        return {BUDGET: self.budget, IN_USE: int(np.count_nonzero(self.sizes))}

    def _own_details(self) -> dict[str, Any]:
        names = self.slope_names
        knots = [
            {"penalty": knot.penalty, "term": names[knot.term], "event": "enter" if knot.enters else "leave"}
            for knot in self.path.down_to(0).knots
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
