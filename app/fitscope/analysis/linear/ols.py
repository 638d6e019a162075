"""Ordinary least squares."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.analysis.cache import cached
from fitscope.analysis.covariance import Covariance, Inference, Sandwich
from fitscope.analysis.linear import raw
from fitscope.analysis.linear.design import Design
from fitscope.analysis.linear.fitter import Fitter, PathFitter, least_squares
from fitscope.analysis.linear.inferred import InferredResult
from fitscope.analysis.linear.predictor import LinearPredictor
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.linear.sandwiches import whitened_whole
from fitscope.analysis.listing import Measure
from fitscope.analysis.metrics import Score
from fitscope.analysis.noise import Noise, Scatter
from fitscope.analysis.options import Stage
from fitscope.analysis.result import NOISE_ROWS
from fitscope.analysis.spec import Spec
from fitscope.lazy import lazy
from fitscope.linear import robust
from fitscope.linear.levels.coded import Coded
from fitscope.linear.levels.paths import Absorbed
from fitscope.wording import chance

SMALL = 30_000  # cells; refining a problem this small costs too little to think about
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


class OlsResult(InferredResult):
    @property
    def known_statistics(self) -> dict[str, Measure]:  # type: ignore[override]
        of_log = {
            key: Measure(f"{label} (log)", STATISTICS[key].meaning)
            for key, label in (("adjusted_r2", "adj. R²"), ("sigma2", "σ²"))
        }
        return STATISTICS | (of_log if self.spec.log_target else {})

    def make_fitter(self, design: Design, spec: Spec) -> Fitter:
        return cached(self.table, PathFitter, design, spec.until(Stage.TERMS), least_squares)

    @lazy
    def classical(self) -> Covariance:
        sigma = math.sqrt(self.training_error * len(self.problem.rows) / (self.df_resid or np.nan))
        levels, root = self.path.eliminated() if isinstance(self.path, Absorbed) else (None, self.path.cov_factor)
        return Covariance(self.kept_at, root, sigma, self.df_resid, levels=levels)

    @lazy
    def criterion(self) -> Score:
        if self._by_leverage is None:
            return self.fitter.score(0)
        return self.plan.score(self.deviances(self._by_leverage))

    @lazy
    def validated(self) -> np.ndarray:
        return self.fitter.validated(0) if self._by_leverage is None else self._by_leverage

    @lazy
    def coefficients(self) -> np.ndarray:
        return raw.refined(self, self.path, self.kept_at) if self._needs_refining() else self._rough

    @lazy
    def huber(self) -> LinearPredictor:
        """The robust fit to the same terms."""
        values = self.solution.values.copy()
        if isinstance(
            block := self.design.is_coded
            and self.design.block(self.problem.values, self.problem.rows, self.solution.fill),
            Coded,
        ):
            values += robust.huber_by_level(
                block, np.isin(np.arange(len(values)), self.kept_at), self.residuals, self.working_weights
            )
        else:
            terms = whitened_whole(self, self.classical, "The robust fit")[0]
            values[self.kept_at] += self.path.cov_factor @ robust.huber(terms[..., 0], self.residuals)
        return replace(LinearResult.fit(self), coefficients=replace(self.solution, values=values))

    @property
    def _meaning(self) -> str:
        return (
            super()._meaning
            if self.spec.intercept or self.spec.log_target
            else "Without an intercept, training R² is measured from 0, as in R."
        )

    @property
    def _is_exact_at_once(self) -> bool:
        return bool(self.design.basis.products) and len(self.problem.rows) * len(self.kept_at) <= SMALL / 10

    def _noise(self) -> Noise | None:
        """The textbook intervals stand unless the spread is uneven."""
        if not isinstance(
            covariance := self.covariance
            if self.df_resid > 0 and self.spec.covariance != "classical" and not self.is_filled
            else None,
            Sandwich,
        ):
            return None
        sample = self.problem.sample(NOISE_ROWS)
        misses = self.residuals[sample] * covariance.sigma / self.classical.sigma
        df = max(round(self.df_resid * len(sample) / len(self.problem.rows)), 1)
        scatter = Scatter.of(misses, self._axes(sample, self.fitted[sample]), df)
        return scatter if scatter.trends else None

    def _columns(self, coefficients: np.ndarray, found: Inference, complete: bool) -> dict[Measure, np.ndarray]:
        huber = {HUBER: self._where_estimable(self._huber_coefficients)} if complete and self.spec.robust else {}
        return super()._columns(coefficients, found, complete) | huber

    def _joint_test(self, covariance: Covariance) -> dict[str, float]:
        if covariance.levels:
            return dict(
                zip(("f", "f_p_value"), covariance.test(self.kept_values, np.arange(1, len(self.kept_at))), strict=True)
            )
        slopes = math.sqrt(len(self.problem.rows)) * self.path.factor @ self.path.coefficients
        return dict(zip(("f", "f_p_value"), covariance.wald(slopes, np.eye(len(self.kept_at))[1:]), strict=True))

    def _statistics(self) -> dict[str, float]:
        count, df_resid, mse = len(self.problem.rows), self.df_resid or np.nan, np.float64(self.training_error)
        with np.errstate(divide="ignore"):
            likelihood = -count / 2 * (np.log(2 * np.pi * mse) + 1) if self.df_resid else np.nan
        weights, typical = self.problem.relative_weights, 1 if self.plan.weights is None else self.plan.weights.mean()
        likelihood += 0 if weights is None else np.log(weights).sum() / 2
        likelihood -= self.problem.observed.sum() if self.spec.log_target else 0  # the Jacobian
        estimated = len(self.path.terms) + self.spec.intercept + 1  # σ² counts, as in R
        return {
            "adjusted_r2": 1 - mse / self.fitter.system.yy * (count - self.spec.intercept) / df_resid,
            "residual_df": self.df_resid,
            "sigma2": typical * mse * count / df_resid,
            "log_likelihood": likelihood,
            "aic": 2 * estimated - 2 * likelihood,
            "bic": math.log(count) * estimated - 2 * likelihood,
        }

    def _own_details(self) -> dict[str, Any]:
        return super()._own_details() | ({"huber": self._by_term(self._huber_coefficients)} if self.spec.robust else {})

    @property
    def _huber_coefficients(self) -> np.ndarray:
        return self.huber.coefficients.values[self.kept_at] @ self._to_raw

    def _needs_refining(self) -> bool:
        if self.design.is_coded:
            return False
        if len(self.problem.rows) * len(self.kept_at) <= SMALL or self.path.condition > (
            100 if self.design.basis.products else 1e3
        ):
            return True
        size, parts = np.abs(self._rough), np.abs(self.solution.values[self.kept_at]) @ abs(self._to_raw)
        cancels = parts > 1e3 * size  # among many rows a true zero does so too, but its digits mean nothing
        return bool(
            (
                cancels & (bool(self.design.basis.products) | (size > 100 * self.classical.errors_at(self._to_raw)[0]))
            ).any()
        )

    @lazy
    def _by_leverage(self) -> np.ndarray | None:
        """Leaving one row out needs no refit, unless some row all but decides a term by itself."""
        if len(self.plan.splits) < len(self.problem.rows) or len(self.design.holes) or self.df_resid < 1:
            return None
        leverage = np.concatenate([self.classical.leverage(block) for _, block in self.design.blocks(None)])
        leverage *= 1 if self.working_weights is None else self.working_weights
        return (
            self.problem.observed - (self.problem.observed - self.fitted) / (1 - leverage)
            if leverage.max() < 1 - 1e-4
            else None
        )
