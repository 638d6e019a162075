"""Logistic, multinomial and Poisson regression with no penalty."""

import math
from typing import Any

import numpy as np
from scipy import special

from fitscope.analysis.cache import cached
from fitscope.analysis.covariance import Covariance, Inference
from fitscope.analysis.finding import Finding
from fitscope.analysis.linear import evidence, separation
from fitscope.analysis.linear.design import Design
from fitscope.analysis.linear.glm_fitter import PlainFitter
from fitscope.analysis.linear.inferred import COMPLETE, INFERENCE, InferredResult
from fitscope.analysis.linear.result import COEFFICIENT, exponential
from fitscope.analysis.listing import Measure
from fitscope.analysis.spec import Spec
from fitscope.lazy import lazy
from fitscope.wording import chance

Z = Measure("z", "The coefficient in units of its standard error.")
LOW, HIGH = (
    Measure(f"95% {end}", f"The {side} end of the ratio's 95% confidence interval.")
    for end, side in (("low", "lower"), ("high", "upper"))
)
STATISTICS = {
    "deviance": Measure("Σ deviance", "Twice the log-likelihood by which the fit falls short of a perfect one."),
    "chi2": Measure("Wald χ²", "How much more the terms explain together than chance would."),
    "chi2_p_value": Measure("p of χ²", "The chance of a χ² this large if no term had any effect.", chance),
    "log_likelihood": Measure("log-likelihood", "How probable the data are under the fit; higher is better."),
    "aic": Measure("AIC", "Misfit plus 2 for each parameter; lower is better on the same rows."),
    "bic": Measure("BIC", "Misfit plus log N for each parameter; lower is better on the same rows."),
}
DISPERSION = Measure("dispersion", "The counts' variance about the fit, as a multiple of a Poisson's.")


class GlmResult(InferredResult):
    fitter: PlainFitter

    def make_fitter(self, design: Design, spec: Spec) -> PlainFitter:
        return cached(self.table, PlainFitter, design, spec)

    @property
    def known_statistics(self) -> dict[str, Measure]:  # type: ignore[override]
        return STATISTICS | ({} if self.problem.target.levels else {"dispersion": DISPERSION})

    @property
    def title(self) -> str:
        return f"Multinomial{self._basis_name}" if len(self.outputs) > 1 else super().title

    @property
    def is_separated(self) -> bool:
        return self.fitter.estimates.escape is not None

    @lazy
    def classical(self) -> Covariance:
        """Without an intercept, the constant keeps its place but has no variance."""
        width = len(self.design.basis) + 1
        free = np.flatnonzero(self.spec.intercept | (self.kept_at % width > 0))
        chosen = self.kept_at[free] + (width if len(self.outputs) > 1 else 0)
        own = self.fitter.covariance(0, chosen)
        if own.levels:
            return own
        factor = np.zeros((len(self.kept_at),) * 2)
        factor[np.ix_(free, free)] = own.cov_factor
        return Covariance(self.kept_at, factor, own.sigma, own.df_resid)

    def facts(self) -> dict[str, str]:
        method = "Firth's penalised likelihood" if self.is_separated else "Maximum likelihood"
        return {"Estimates": method} | super().facts()

    def _columns(self, coefficients: np.ndarray, found: Inference, complete: bool) -> dict[Measure, np.ndarray]:
        assert self.family.ratio is not None
        ratios = {self.family.ratio: coefficients} | ({COMPLETE: found.estimate} if self.is_filled else {})
        columns = {name: exponential(own) for name, own in (ratios | {LOW: found.low, HIGH: found.high}).items()}
        return columns | {
            INFERENCE["p"]: found.p,
            COEFFICIENT: coefficients,
            INFERENCE["standard_error"]: found.standard_error,
            Z: found.t,
        }

    def _joint_test(self, covariance: Covariance) -> dict[str, float]:
        slopes = np.flatnonzero(self.kept_at % (len(self.design.basis) + 1))
        f, p = covariance.test(self.kept_values, slopes)
        return {"chi2": f * len(slopes), "chi2_p_value": p}

    def _statistics(self) -> dict[str, float]:
        observed, plan = self.problem.observed, self.plan
        estimated = (len(self.path.terms) + self.spec.intercept) * len(self.outputs)
        deviance, found = plan.total * self.training_error / self.family.deviance_in_criterion, {}
        likelihood = -deviance / 2
        if not self.problem.target.levels:
            likelihood += plan.weighted(
                special.xlogy(observed, observed) - observed - special.gammaln(observed + 1)
            ).sum()
            found["dispersion"] = evidence.dispersion(self)[0] if self.df_resid > 0 else np.nan
        return found | {
            "deviance": deviance,
            "residual_df": self.df_resid,
            "log_likelihood": likelihood,
            "aic": 2 * estimated - 2 * likelihood,
            "bic": math.log(plan.cases) * estimated - 2 * likelihood,
        }

    def _own_findings(self) -> list[Finding]:
        escape = self.fitter.estimates.escape
        return (
            [] if escape is None or self.df_resid < 1 else [separation.finding(self, escape)]
        ) + super()._own_findings()

    def _own_details(self) -> dict[str, Any]:
        found = self.inference()
        ratios = exponential(np.column_stack([found.estimate, found.low, found.high]))
        by_term = np.array([dict(zip(("ratio", "low", "high"), own, strict=True)) for own in ratios.tolist()])
        return super()._own_details() | {"ratios": self._by_term(by_term), "firth": self.is_separated}
