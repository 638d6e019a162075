"""Ordinary least squares, with its inference."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from fitscope.analysis.finding import Finding
from fitscope.analysis.linear import findings, serial
from fitscope.analysis.linear.design import Weights, blocks_of
from fitscope.analysis.linear.predictor import Uncertainty
from fitscope.analysis.linear.result import INTERCEPT, LinearResult
from fitscope.analysis.metrics import Score, losses, score_of
from fitscope.analysis.result import Listing
from fitscope.lazy import lazy
from fitscope.linear import refine, robust
from fitscope.linear.ols import LeastSquares
from fitscope.linear.refine import Double
from fitscope.linear.system import System
from fitscope.linear.tuning import Fits
from fitscope.memory import require_memory

SMALL = 30_000  # cells; refining a problem this small costs too little to think about


class OlsResult(LinearResult[LeastSquares]):
    """Arrays over "the intercept and each term" hold NaN for what cannot be estimated, except `coefficients`: 0."""

    @property
    def title(self) -> str:
        return f"OLS{self._basis_name}"

    def solver(self, precise: bool) -> Callable[[System], LeastSquares]:
        return partial(LeastSquares, offsets=self.design.terms.offsets)

    def penalty_for(self, fits: Fits[LeastSquares]) -> float:
        return 0.0

    @lazy
    def term_names(self) -> list[str]:
        return self.design.terms.names(centred=False)

    @lazy
    def lines(self) -> np.ndarray:
        """The positions of the constant and the terms that were kept."""
        return np.append(0, self.path.terms + 1)

    @lazy
    def freedom(self) -> int:
        return len(self.problem.rows) - len(self.path.terms) - self.spec.intercept

    @lazy
    def uncertainty(self) -> Uncertainty | None:
        if self.freedom < 1:
            return None
        sigma = math.sqrt(self.training_error * len(self.problem.rows) / self.freedom)
        return Uncertainty(self.lines, self.path.spread, sigma, self.freedom)

    @lazy
    def score(self) -> Score:
        if self._by_leverage is None:
            return self._score_by_folds()
        return score_of(losses(self.problem.observed, self._by_leverage))

    @lazy
    def validated(self) -> np.ndarray:
        return self._validated_by_folds() if self._by_leverage is None else self._by_leverage

    @lazy
    def coefficients(self) -> np.ndarray:
        rough = self._to_raw @ self.weights.values[self.lines]
        return self._refined() if self._needs_refining(rough) else rough

    @lazy
    def standard_errors(self) -> np.ndarray:
        sigma = self.uncertainty.sigma if self.uncertainty else np.nan
        return self._estimable(sigma * np.hypot.reduce(self.influence_map, axis=1))

    @lazy
    def influence_map(self) -> np.ndarray:
        """M with M·Mᵀ = (XᵀX)⁻¹ for the reported coefficients."""
        return self._to_raw @ self.path.spread

    @lazy
    def newey_west(self) -> serial.NeweyWest | None:
        """Standard errors that allow for residuals correlated in time, if they are."""
        correlation = serial.correlation_in_time(self)
        if correlation is None or self.uncertainty is None:
            return None
        lags = robust.newey_west_lags(correlation.value, len(self.residuals))
        scores = self._orthonormal("Newey–West errors")[:, correlation.order] * self.residuals[correlation.order]
        found = robust.newey_west(scores, lags)
        return serial.NeweyWest(lags, found, self._estimable(_errors_along(self.influence_map, found)))

    def errors_of_weights(self, lines: np.ndarray) -> np.ndarray:
        """The standard errors that go with `lines` of the spread: Newey–West if those are called for."""
        if self.newey_west:
            return _errors_along(lines, self.newey_west.covariance)
        return (self.uncertainty.sigma if self.uncertainty else np.nan) * np.hypot.reduce(lines, axis=1)

    @lazy
    def huber(self) -> Weights:
        """The robust fit to the same terms."""
        basis = self._orthonormal("The robust fit")
        values = self.weights.values.copy()
        values[self.lines] += self.path.spread @ robust.huber(basis, self.residuals)
        return Weights(values, self.weights.fill)

    def inference(self, coefficients: np.ndarray, standard_errors: np.ndarray) -> dict[str, np.ndarray]:
        with np.errstate(divide="ignore", invalid="ignore"):
            t = coefficients / standard_errors
        half = standard_errors * (self.uncertainty.t if self.uncertainty else np.nan)
        p = 2 * special.stdtr(self.freedom, -np.abs(t))
        return {"std. error": standard_errors, "t": t, "p": p, "low": coefficients - half, "high": coefficients + half}

    def listing(self, complete: bool = True) -> Listing:
        exact = complete or (self.spec.is_polynomial and len(self.problem.rows) * len(self.lines) <= SMALL / 10)
        coefficients = self.coefficients if exact else self._to_raw @ self.weights.values[self.lines]
        adjusted = self.newey_west if complete else None
        found = self.inference(coefficients, adjusted.standard_errors if adjusted else self.standard_errors)
        columns = {"coefficient": self._estimable(coefficients), **{name: found[name] for name in ("std. error", "p")}}
        columns |= {"t": found["t"], "95% low": found["low"], "95% high": found["high"]}
        notes = ["– marks a term that cannot be estimated."] * (len(self.lines) < len(coefficients))
        if not self.spec.intercept:
            notes.append("Without an intercept, training R² is measured from 0, as in R.")
        if adjusted:
            columns["plain std. error"] = self.standard_errors
            notes.append(f"Newey–West errors and F, {adjusted.lags} lags.")
        if complete and self.spec.robust:
            columns["Huber"] = self._estimable(self._to_raw @ self.huber.values[self.lines])
        shown = self._reported
        bars = np.append(np.nan, self.standardised)[shown]
        columns = {name: values[shown] for name, values in columns.items()}
        return Listing(
            "term",
            [INTERCEPT, *self.term_names][shown],
            columns,
            bars,
            " ".join([*notes, self._references]).strip(),
            np.arange(-1, len(self.term_names))[shown],
        )

    def statistics(self, complete: bool = True) -> dict[str, float]:
        keys = {"adjusted_r2": "adjusted R²", "f": "F", "f_p_value": "p of F", "sigma2": "σ²"}
        keys |= {"log_likelihood": "log-likelihood", "aic": "AIC", "bic": "BIC"}
        found = self._statistics | (self._wald(self.newey_west) if complete and self.newey_west else {})
        return {name: found[key] for key, name in keys.items()}

    def _wald(self, adjusted: serial.NeweyWest) -> dict[str, float]:
        """The F test by the Newey–West covariance."""
        slopes = math.sqrt(len(self.problem.rows)) * self.path.factor @ self.path.coefficients
        f = slopes @ np.linalg.lstsq(adjusted.covariance[1:, 1:], slopes)[0] / max(len(slopes), 1)
        return {"f": f, "f_p_value": special.fdtrc(len(slopes), self.freedom, f)}

    @lazy
    def _statistics(self) -> dict[str, float]:
        count, terms, freedom = len(self.problem.rows), len(self.path.terms), self.freedom or np.nan
        mse, total = np.float64(self.training_error), self.using(lambda fits: fits.system.yy)
        with np.errstate(divide="ignore", invalid="ignore"):
            f = (total - mse) / terms / (mse / freedom)
            likelihood = -count / 2 * (np.log(2 * np.pi * mse) + 1) if self.freedom else np.nan
        estimated = terms + self.spec.intercept + 1  # σ² counts, as in R
        return {
            "adjusted_r2": 1 - mse / total * (count - self.spec.intercept) / freedom,
            "f": f,
            "f_p_value": special.fdtrc(terms, freedom, f),
            "residual_df": self.freedom,
            "sigma2": mse * count / freedom,
            "log_likelihood": likelihood,
            "aic": 2 * estimated - 2 * likelihood,
            "bic": math.log(count) * estimated - 2 * likelihood,
        }

    def _null(self) -> np.ndarray | None:
        return self.path.null()

    def _own_findings(self) -> list[Finding]:
        return findings.inestimable(self) + findings.of_any_linear_model(self)

    def _own_details(self) -> dict[str, Any]:
        def by_term(values: Any) -> dict[str, Any]:
            return dict(zip([INTERCEPT, *self.term_names][self._reported], values[self._reported], strict=True))

        found = self.inference(self.coefficients, self.standard_errors)
        details = super()._own_details() | {
            "standard_errors": by_term(self.standard_errors),
            "t_values": by_term(found["t"]),
            "p_values": by_term(found["p"]),
            "confidence_intervals": by_term(np.column_stack([found["low"], found["high"]])),
            "not_estimable": [self.term_names[term] for term in self.left_out_terms],
            "statistics": self._statistics,
        }
        if adjusted := self.newey_west:
            p_values = self.inference(self.coefficients, adjusted.standard_errors)["p"]
            errors = by_term(adjusted.standard_errors)
            details["newey_west"] = {
                "lags": adjusted.lags,
                "standard_errors": errors,
                "p_values": by_term(p_values),
                **self._wald(adjusted),
            }

        if self.spec.robust:
            details["huber"] = by_term(self._to_raw @ self.huber.values[self.lines])
        return details

    @property
    def left_out_terms(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.design.terms)), self.path.terms)

    @property
    def _reported(self) -> slice:
        return slice(0 if self.spec.intercept else 1, None)

    def _estimable(self, values: np.ndarray) -> np.ndarray:
        marked = np.full(len(values), np.nan)
        marked[self.lines] = values[self.lines]
        return marked

    @lazy
    def _to_raw(self) -> np.ndarray:
        """Turns the weights at `lines` into the intercept and the coefficients of raw powers."""
        matrix = np.zeros((len(self.design.terms) + 1, len(self.lines)))
        matrix[0, 0] = 1
        for column, expansion in enumerate(self.design.terms.expanded(self.path.terms.tolist()), 1):
            matrix[np.array(list(expansion)) + 1, column] = list(expansion.values())
        matrix[1:][np.isnan(self.design.terms.units)] = np.nan
        return matrix

    def _needs_refining(self, rough: np.ndarray) -> bool:
        if len(self.problem.rows) * len(self.lines) <= SMALL or self.path.condition > 1e3:
            return True
        parts = np.abs(self._to_raw) @ np.abs(self.weights.values[self.lines])
        cancels = parts > 1e3 * np.abs(rough)  # among many rows a true zero does so too, but its digits mean nothing
        return bool((cancels & (self.spec.is_polynomial | (np.abs(rough) > 100 * self.standard_errors))).any())

    def _refined(self) -> np.ndarray:
        """Raw powers cancel heavily, so the refined weights are multiplied out in exact fractions."""
        best = refine.refine(self.weights.values[self.lines], self.path.spread, self._exact_blocks)
        weights = [Fraction(high) + Fraction(low) for high, low in zip(*best, strict=True)]
        raw = {-1: weights[0]}
        for weight, expansion in zip(
            weights[1:], self.design.terms.expanded(self.path.terms.tolist(), Fraction), strict=True
        ):
            for term, multiple in expansion.items():
                raw[term] = raw.get(term, 0) + weight * multiple
        coefficients, units = np.zeros(len(self.design.terms) + 1), np.append(1, self.design.terms.units)
        for term, value in raw.items():
            coefficients[term + 1] = value if abs(value) < 1e308 and units[term + 1] > 0 else np.nan
        return coefficients

    def _exact_blocks(self) -> Iterator[tuple[Double, Double]]:
        problem, terms, fill = self.problem, self.design.terms, self.weights.fill
        for at in blocks_of(len(problem.rows), len(terms), "Refining the coefficients", cells=2**15):
            rows = problem.rows[at]
            factors = terms.read(problem.values, rows, np.empty((len(terms.source), len(rows))))
            block = refine.exact_terms(factors, terms.centre, terms.scale, terms.products)
            if fill is not None:
                missing = np.isnan(block.high)
                block = Double(
                    np.where(missing, np.append(1, fill)[:, None], block.high), np.where(missing, 0, block.low)
                )
            yield block.lines(self.lines), Double(problem.y[rows], 0.0)

    def _orthonormal(self, work: str) -> np.ndarray:
        """The training rows in a basis where the terms are uncorrelated."""
        require_memory(24.0 * len(self.lines) * len(self.problem.rows), work, "Choose fewer features or rows.")
        blocks = self.design.blocks(self.weights.fill, work)
        return np.concatenate([self.path.spread.T @ block[self.lines] for _, block in blocks], axis=1)

    @lazy
    def _by_leverage(self) -> np.ndarray | None:
        """Leaving one row out needs no refit, unless some row all but decides a term by itself."""
        if not self.problem.plan.leaves_one_out or len(self.design.holes) or self.uncertainty is None:
            return None
        leverage = np.concatenate([self.uncertainty.leverage(block) for _, block in self.design.blocks(None)])
        return self.problem.observed - self.residuals / (1 - leverage) if leverage.max() < 1 - 1e-4 else None


def _errors_along(lines: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return np.sqrt(((lines @ covariance) * lines).sum(axis=1).clip(0))
