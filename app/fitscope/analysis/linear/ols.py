"""Ordinary least squares, with its inference."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from fitscope.analysis.finding import Finding
from fitscope.analysis.linear import findings, serial
from fitscope.analysis.linear.covariance import Covariance, Inference, NeweyWest
from fitscope.analysis.linear.design import Design, blocks_of
from fitscope.analysis.linear.predictor import LinearPredictor
from fitscope.analysis.linear.result import COEFFICIENT, INTERCEPT, LinearResult
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.metrics import Score
from fitscope.analysis.spec import Spec
from fitscope.lazy import lazy
from fitscope.linear import refine, robust
from fitscope.linear.ols import LeastSquares
from fitscope.linear.refine import Double
from fitscope.linear.system import System
from fitscope.memory import require_memory
from fitscope.wording import chance

SMALL = 30_000  # cells; refining a problem this small costs too little to think about
INFERENCE = {
    "standard_error": Measure("std. error", "How much the coefficient would vary from one sample of rows to another."),
    "p": Measure("p", "The chance of a coefficient this far from 0 if the term had no effect.", chance),
    "t": Measure("t", "The coefficient in units of its standard error."),
    "low": Measure("95% low", "The lower end of the coefficient's 95% confidence interval."),
    "high": Measure("95% high", "The upper end of the coefficient's 95% confidence interval."),
}
PLAIN = Measure("plain std. error", "The standard error if the residuals were independent, which here they are not.")
HUBER = Measure("Huber", "The coefficient of a robust fit, which gives outliers less weight.")
STATISTICS = {
    "adjusted_r2": Measure("adjusted R²", "Training R², lowered for the number of terms."),
    "f": Measure("F", "How much more the terms explain together than chance would."),
    "f_p_value": Measure("p of F", "The chance of an F this large if no term had any effect.", chance),
    "sigma2": Measure("σ²", "The estimated variance of the noise."),
    "log_likelihood": Measure("log-likelihood", "How probable the data are under the fit; higher is better."),
    "aic": Measure("AIC", "Misfit plus 2 for each parameter, σ² included; lower is better on the same rows."),
    "bic": Measure("BIC", "Misfit plus log N for each parameter, σ² included; lower is better on the same rows."),
}


class OlsResult(LinearResult[LeastSquares]):
    """Arrays over "the intercept and each term" hold NaN for what cannot be estimated, except `coefficients`: 0."""

    on_overlap = "their separate coefficients are unsteady"

    @staticmethod
    def solve(design: Design, spec: Spec, precise: bool, system: System) -> LeastSquares:
        return LeastSquares(system, design.basis.offsets)

    def fit(self) -> LinearPredictor:
        return replace(super().fit(), covariance=self.classical if self.df_resid > 0 else None, null=self.path.null())

    def hat(self) -> Covariance:
        return self.classical

    @property
    def title(self) -> str:
        return f"OLS{self._basis_name}"

    @lazy
    def term_names(self) -> list[str]:
        return self.design.basis.names(centred=False)

    @property
    def estimable(self) -> np.ndarray:
        return self.path.terms

    @lazy
    def kept_at(self) -> np.ndarray:
        """The positions of the constant and the estimable terms, among the coefficients."""
        return np.append(0, self.path.terms + 1)

    @lazy
    def df_resid(self) -> int:
        return len(self.problem.rows) - len(self.path.terms) - self.spec.intercept

    @lazy
    def classical(self) -> Covariance:
        sigma = math.sqrt(self.training_error * len(self.problem.rows) / (self.df_resid or np.nan))
        return Covariance(self.kept_at, self.path.cov_factor, sigma, self.df_resid)

    @lazy
    def covariance(self) -> Covariance:
        """The one that the evidence calls for."""
        if self.df_resid < 1 or (correlation := serial.correlation_in_time(self)) is None:
            return self.classical
        lags = robust.newey_west_lags(correlation.value, len(self.residuals))
        scores = self._uncorrelated("Newey–West errors")[:, correlation.order] * self.residuals[correlation.order]
        return NeweyWest(**vars(self.classical), meat=robust.newey_west(scores, lags), lags=lags)

    @lazy
    def score(self) -> Score:
        if self._by_leverage is None:
            return self.fitter.score(0)
        return self.problem.family.score(self.problem.observed, self._by_leverage)

    @lazy
    def validated(self) -> np.ndarray:
        return self.fitter.validated(0) if self._by_leverage is None else self._by_leverage

    @lazy
    def coefficients(self) -> np.ndarray:
        rough = self._to_raw @ self.solution.values[self.kept_at]
        return self._refined() if self._needs_refining(rough) else rough

    def standard_errors(self, covariance: Covariance) -> np.ndarray:
        return self.kept(id(covariance), lambda: self._where_estimable(covariance.standard_errors(self._to_raw)))

    def inference(self, covariance: Covariance) -> Inference:
        return covariance.inference(self.coefficients, self.standard_errors(covariance))

    @lazy
    def huber(self) -> LinearPredictor:
        """The robust fit to the same terms."""
        values = self.solution.values.copy()
        values[self.kept_at] += self.path.cov_factor @ robust.huber(
            self._uncorrelated("The robust fit"), self.residuals
        )
        return replace(super().fit(), coefficients=replace(self.solution, values=values))

    def listing(self, complete: bool = True) -> Listing:
        exact = complete or (self.spec.is_polynomial and len(self.problem.rows) * len(self.kept_at) <= SMALL / 10)
        coefficients = self.coefficients if exact else self._to_raw @ self.solution.values[self.kept_at]
        covariance, shown = self.covariance if complete else self.classical, self._reported
        found = covariance.inference(coefficients, self.standard_errors(covariance))
        columns = {COEFFICIENT: self._where_estimable(coefficients)}
        columns |= {measure: getattr(found, field) for field, measure in INFERENCE.items()}
        notes = ["– marks a term that cannot be estimated."] if len(self.kept_at) < len(coefficients) else []
        if not self.spec.intercept:
            notes.append("Without an intercept, training R² is measured from 0, as in R.")
        if isinstance(covariance, NeweyWest):
            columns[PLAIN] = self.standard_errors(self.classical)
            notes.append(f"{covariance.name} errors and F, {covariance.lags} lags.")
        if complete and self.spec.robust:
            columns[HUBER] = self._where_estimable(self._huber_coefficients)
        return Listing(
            "term",
            [INTERCEPT, *self.term_names][shown],
            {measure: values[shown] for measure, values in columns.items()},
            np.append(np.nan, self.standardised)[shown],
            " ".join([*notes, self._references]).strip(),
            np.arange(-1, len(self.term_names))[shown],
        )

    def statistics(self, complete: bool = True) -> dict[Measure, float]:
        found = self._statistics(self.covariance if complete else self.classical)
        return {measure: found[key] for key, measure in STATISTICS.items()}

    def _f_test(self, covariance: Covariance) -> dict[str, float]:
        return covariance.f_test(math.sqrt(len(self.problem.rows)) * self.path.factor @ self.path.coefficients)

    def _statistics(self, covariance: Covariance) -> dict[str, float]:
        count, df_resid, mse = len(self.problem.rows), self.df_resid or np.nan, np.float64(self.training_error)
        with np.errstate(divide="ignore"):
            likelihood = -count / 2 * (np.log(2 * np.pi * mse) + 1) if self.df_resid else np.nan
        estimated = len(self.path.terms) + self.spec.intercept + 1  # σ² counts, as in R
        return {
            "adjusted_r2": 1 - mse / self.fitter.system.yy * (count - self.spec.intercept) / df_resid,
            **self._f_test(covariance),
            "residual_df": self.df_resid,
            "sigma2": mse * count / df_resid,
            "log_likelihood": likelihood,
            "aic": 2 * estimated - 2 * likelihood,
            "bic": math.log(count) * estimated - 2 * likelihood,
        }

    def _own_findings(self) -> list[Finding]:
        return findings.inestimable(self) + findings.of_any_linear_model(self)

    def _own_details(self) -> dict[str, Any]:
        def by_term(values: Any) -> dict[str, Any]:
            return dict(zip([INTERCEPT, *self.term_names][self._reported], values[self._reported], strict=True))

        found = self.inference(self.classical)
        details = super()._own_details() | {
            "standard_errors": by_term(found.standard_error),
            "t_values": by_term(found.t),
            "p_values": by_term(found.p),
            "confidence_intervals": by_term(np.column_stack([found.low, found.high])),
            "not_estimable": np.delete(np.array(self.term_names, object), self.estimable),
            "statistics": self._statistics(self.classical),
        }
        if isinstance(covariance := self.covariance, NeweyWest):
            found = self.inference(covariance)
            errors = {"standard_errors": by_term(found.standard_error), "p_values": by_term(found.p)}
            details["newey_west"] = {"lags": covariance.lags, **errors, **self._f_test(covariance)}
        return details | ({"huber": by_term(self._huber_coefficients)} if self.spec.robust else {})

    @property
    def _huber_coefficients(self) -> np.ndarray:
        return self._to_raw @ self.huber.coefficients.values[self.kept_at]

    @property
    def _reported(self) -> slice:
        return slice(0 if self.spec.intercept else 1, None)

    def _where_estimable(self, values: np.ndarray) -> np.ndarray:
        marked = np.full(len(values), np.nan)
        marked[self.kept_at] = values[self.kept_at]
        return marked

    @lazy
    def _to_raw(self) -> np.ndarray:
        """Turns the kept coefficients into the intercept and the coefficients of raw powers."""
        matrix = np.zeros((len(self.design.basis) + 1, len(self.kept_at)))
        matrix[0, 0] = 1
        for column, expansion in enumerate(self.design.basis.expanded(self.path.terms.tolist()), 1):
            matrix[np.array(list(expansion)) + 1, column] = list(expansion.values())
        matrix[1:][np.isnan(self.design.basis.units)] = np.nan
        return matrix

    def _needs_refining(self, rough: np.ndarray) -> bool:
        if len(self.problem.rows) * len(self.kept_at) <= SMALL or self.path.condition > 1e3:
            return True
        parts = np.abs(self._to_raw) @ np.abs(self.solution.values[self.kept_at])
        cancels = parts > 1e3 * np.abs(rough)  # among many rows a true zero does so too, but its digits mean nothing
        return bool(
            (cancels & (self.spec.is_polynomial | (np.abs(rough) > 100 * self.standard_errors(self.classical)))).any()
        )

    def _refined(self) -> np.ndarray:
        """Raw powers cancel heavily, so the refined coefficients are multiplied out in exact fractions."""
        best = refine.refine(self.solution.values[self.kept_at], self.path.cov_factor, self._exact_blocks)
        refined = [Fraction(high) + Fraction(low) for high, low in zip(*best, strict=True)]
        raw = {-1: refined[0]}
        for coefficient, expansion in zip(
            refined[1:], self.design.basis.expanded(self.path.terms.tolist(), Fraction), strict=True
        ):
            for term, multiple in expansion.items():
                raw[term] = raw.get(term, 0) + coefficient * multiple
        coefficients, units = np.zeros(len(self.design.basis) + 1), np.append(1, self.design.basis.units)
        for term, value in raw.items():
            coefficients[term + 1] = value if abs(value) < 1e308 and units[term + 1] > 0 else np.nan
        return coefficients

    def _exact_blocks(self) -> Iterator[tuple[Double, Double]]:
        problem, basis, fill = self.problem, self.design.basis, self.solution.fill
        for at in blocks_of(len(problem.rows), len(basis), "Refining the coefficients", cells=2**15):
            rows = problem.rows[at]
            factors = basis.read(problem.values, rows, np.empty((len(basis.factors), len(rows))))
            block = refine.exact_terms(factors, basis.centre, basis.scale, basis.pairs)
            if fill is not None:
                missing = np.isnan(block.high)
                block = Double(
                    np.where(missing, np.append(1, fill)[:, None], block.high), np.where(missing, 0, block.low)
                )
            yield block.take(self.kept_at), Double(problem.y[rows], 0.0)

    def _uncorrelated(self, work: str) -> np.ndarray:
        """The training rows in coordinates where the terms are uncorrelated."""
        require_memory(24.0 * len(self.kept_at) * len(self.problem.rows), work, "Choose fewer features or rows.")
        blocks = self.design.blocks(self.solution.fill, work)
        return np.concatenate([self.classical.uncorrelated(block) for _, block in blocks], axis=1)

    @lazy
    def _by_leverage(self) -> np.ndarray | None:
        """Leaving one row out needs no refit, unless some row all but decides a term by itself."""
        if len(self.plan.splits) < len(self.problem.rows) or len(self.design.holes) or self.df_resid < 1:
            return None
        leverage = np.concatenate([self.classical.leverage(block) for _, block in self.design.blocks(None)])
        return self.problem.observed - self.residuals / (1 - leverage) if leverage.max() < 1 - 1e-4 else None
