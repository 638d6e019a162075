"""Ordinary least squares, with its inference."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.analysis.finding import Finding
from fitscope.analysis.linear import evidence, findings, raw
from fitscope.analysis.linear.covariance import Covariance, Inference, Unknown
from fitscope.analysis.linear.design import Design
from fitscope.analysis.linear.predictor import LinearPredictor
from fitscope.analysis.linear.result import COEFFICIENT, INTERCEPT, LinearResult
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.metrics import Score
from fitscope.analysis.spec import Spec
from fitscope.analysis.stored import Stored
from fitscope.data.table import Table
from fitscope.errors import InputError, Remedy
from fitscope.lazy import lazy
from fitscope.linear import robust
from fitscope.linear.ols import LeastSquares
from fitscope.linear.system import System
from fitscope.wording import chance, counted

SMALL = 30_000  # cells; refining a problem this small costs too little to think about
AT_ONCE = 100_000  # cells
INFERENCE = {
    "standard_error": Measure("std. error", "How much the coefficient would vary from one sample of rows to another."),
    "p": Measure("p", "The chance of a coefficient this far from 0 if the term had no effect.", chance),
    "t": Measure("t", "The coefficient in units of its standard error."),
    "low": Measure("95% low", "The lower end of the coefficient's 95% confidence interval."),
    "high": Measure("95% high", "The upper end of the coefficient's 95% confidence interval."),
}
COMPLETE = Measure("complete rows", "The coefficient from the rows with no filled cell. The errors are for this one.")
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

    def __init__(self, table: Table, spec: Spec, stored: Stored | None = None) -> None:
        super().__init__(table, spec, stored)
        if self.spec.covariance == "cluster" and not evidence.ways_to_cluster(self):
            raise InputError(
                "Clustered errors need a group, and there is none. Choose the column that says which rows go together.",
                Remedy("Go by the evidence", {"covariance": None}),
            )

    @staticmethod
    def solve(design: Design, spec: Spec, precise: bool, system: System) -> LeastSquares:
        return LeastSquares(system, design.basis.offsets)

    def fit(self) -> LinearPredictor:
        covariance = Unknown.of(self.classical) if self.is_filled else self.covariance
        return replace(super().fit(), covariance=covariance if self.df_resid > 0 else None, null=self.path.null())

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
    def called_for(self) -> str:
        """The kind of covariance that the evidence calls for."""
        return evidence.called_for(self) if self.df_resid > 0 else "classical"

    @lazy
    def covariance(self) -> Covariance:
        return evidence.covariance(self, self.classical, self.spec.covariance or self.called_for)

    @lazy
    def is_filled(self) -> bool:
        return bool(len(self.design.holes) and self._is_incomplete.any())

    @property
    def witness(self) -> "OlsResult | None":
        """The fit that inference comes from: this one or, since filled cells are no data, that of the complete rows."""
        return self._of_complete_rows if self.is_filled else self

    @lazy
    def _of_complete_rows(self) -> "OlsResult | None":
        problem, left_out = self.problem, np.ones(len(self.table), bool)
        left_out[problem.rows[~self._is_incomplete]] = False
        asked = {**self.plan.splitter.options, "features": problem.features, "missing": "drop", "holdout": 0}
        asked["labels"] = problem.labels(self.table)
        try:
            complete = OlsResult(self.table.leaving_out(left_out), self.spec.but(**asked))
        except InputError:
            return None
        same_terms = complete.term_names == self.term_names and np.array_equal(complete.kept_at, self.kept_at)
        return complete if same_terms and complete.df_resid > 0 else None

    @lazy
    def score(self) -> Score:
        if self._by_leverage is None:
            return self.fitter.score(0)
        return self.plan.score(self.problem.losses(self._by_leverage))

    @lazy
    def validated(self) -> np.ndarray:
        return self.fitter.validated(0) if self._by_leverage is None else self._by_leverage

    @lazy
    def coefficients(self) -> np.ndarray:
        return raw.refined(self, self.kept_at) if self._needs_refining() else self._rough

    def inference(self, classical: bool = False, exact: bool = True) -> Inference:
        """For the intercept and each term, by the covariance in use or the classical one."""
        if (witness := self.witness) is None:
            return Inference(*np.full((len(Inference._fields), len(self._rough)), np.nan))
        error, df = (witness.classical if classical else witness.covariance).errors(witness._to_raw)
        error = np.where(witness._is_confounded, np.nan, error)
        return Inference.of(witness.coefficients if exact else witness._rough, witness._where_estimable(error), df)

    @lazy
    def huber(self) -> LinearPredictor:
        """The robust fit to the same terms."""
        values, terms = self.solution.values.copy(), evidence.orthonormal_terms(self, self.classical, "The robust fit")
        values[self.kept_at] += self.path.cov_factor @ robust.huber(terms, self.residuals)
        return replace(super().fit(), coefficients=replace(self.solution, values=values))

    def listing(self, complete: bool = True) -> Listing:
        exact = complete or (self.spec.is_polynomial and len(self.problem.rows) * len(self.kept_at) <= SMALL / 10)
        coefficients, shown = self._where_estimable(self.coefficients if exact else self._rough), self._reported
        columns, is_known = {COEFFICIENT: coefficients}, complete or self._infers_at_once
        found = (
            self.inference(exact=exact) if is_known else Inference(*[coefficients * np.nan] * len(Inference._fields))
        )
        columns |= {COMPLETE: self._where_estimable(found.estimate)} if self.is_filled else {}
        columns |= {measure: getattr(found, field) for field, measure in INFERENCE.items()}
        notes = [f"Standard errors: {self.errors_are}."] if is_known and self.df_resid > 0 else []
        if len(self.kept_at) < len(coefficients):
            notes.append("– marks a term that cannot be estimated.")
        if not self.spec.intercept:
            notes.append("Without an intercept, training R² is measured from 0, as in R.")
        if complete and self.spec.robust:
            columns[HUBER] = self._where_estimable(self._huber_coefficients)
        return Listing(
            "term",
            [INTERCEPT, *self.term_names][shown],
            {measure: values[shown] for measure, values in columns.items()},
            np.append(np.nan, self.standardised)[shown],
            " ".join([*notes, self._references]).strip(),
            np.arange(-1, len(self.term_names))[shown],
            self._other_errors() if is_known else None,
        )

    @property
    def errors_are(self) -> str:
        """The kind of standard error, in words."""
        if (witness := self.witness) is None:
            return "none, since too few rows are complete"
        rows = f", from the {counted(len(witness.problem.rows), 'complete row')}" if self.is_filled else ""
        return witness.covariance.name + rows

    def facts(self) -> dict[str, str]:
        return {"Standard errors": self.errors_are[0].upper() + self.errors_are[1:]} | super().facts()

    def statistics(self, complete: bool = True) -> dict[Measure, float]:
        found = self._statistics() | (self._f_test() if complete or self._infers_at_once else {})
        return {measure: found.get(key, np.nan) for key, measure in STATISTICS.items()}

    @property
    def _infers_at_once(self) -> bool:
        """Otherwise the errors follow the first picture, and none is shown that the evidence might take back."""
        return len(self.problem.rows) * (len(self.design.basis) + 10) <= AT_ONCE and len(self.design.basis) <= 30

    def _other_errors(self) -> Remedy | None:
        """One click leads to the classical errors, and one back."""
        if (witness := self.witness) is None or witness.called_for == witness.covariance.key == "classical":
            return None
        if witness.covariance.key == "classical":
            return Remedy("Go by the evidence", {"covariance": None})
        return Remedy("Show classical errors", {"covariance": "classical"})

    def _f_test(self, classical: bool = False) -> dict[str, float]:
        if (witness := self.witness) is None:
            return {"f": np.nan, "f_p_value": np.nan}
        slopes = math.sqrt(len(witness.problem.rows)) * witness.path.factor @ witness.path.coefficients
        return (witness.classical if classical else witness.covariance).f_test(slopes)

    def _statistics(self) -> dict[str, float]:
        count, df_resid, mse = len(self.problem.rows), self.df_resid or np.nan, np.float64(self.training_error)
        with np.errstate(divide="ignore"):
            likelihood = -count / 2 * (np.log(2 * np.pi * mse) + 1) if self.df_resid else np.nan
        estimated = len(self.path.terms) + self.spec.intercept + 1  # σ² counts, as in R
        return {
            "adjusted_r2": 1 - mse / self.fitter.system.yy * (count - self.spec.intercept) / df_resid,
            "residual_df": self.df_resid,
            "sigma2": mse * count / df_resid,
            "log_likelihood": likelihood,
            "aic": 2 * estimated - 2 * likelihood,
            "bic": math.log(count) * estimated - 2 * likelihood,
        }

    def _own_findings(self) -> list[Finding]:
        strength = evidence.WEAKEST_FIRST.index
        is_overruled = self.spec.covariance and strength(self.spec.covariance) < strength(self.called_for)
        overruled = findings.classical_errors(self, self.called_for) if is_overruled else []
        return findings.inestimable(self) + overruled + findings.of_any_linear_model(self)

    def _own_details(self) -> dict[str, Any]:
        witness, tested = self.witness, self._tested()
        test = {key: tested.pop(key) for key in ("f", "f_p_value")}
        details = super()._own_details() | tested | {
            "covariance": witness and witness.covariance.key,
            "not_estimable": np.delete(np.array(self.term_names, object), self.estimable),
            "statistics": self._statistics() | test,
        }  # fmt: skip
        if witness and witness.covariance.key != "classical":
            details["classical"] = self._tested(classical=True)
        if witness and self.is_filled:
            coefficients = self._by_term(witness.coefficients)
            details["complete_rows"] = {"rows_used": len(witness.problem.rows), "coefficients": coefficients}
        return details | ({"huber": self._by_term(self._huber_coefficients)} if self.spec.robust else {})

    def _tested(self, classical: bool = False) -> dict[str, Any]:
        found = self.inference(classical)
        return {
            "standard_errors": self._by_term(found.standard_error),
            "t_values": self._by_term(found.t),
            "p_values": self._by_term(found.p),
            "confidence_intervals": self._by_term(np.column_stack([found.low, found.high])),
            **self._f_test(classical),
        }

    def _by_term(self, values: np.ndarray) -> dict[str, Any]:
        return dict(zip([INTERCEPT, *self.term_names][self._reported], values[self._reported], strict=True))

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
    def _is_incomplete(self) -> np.ndarray:
        """For each training row."""
        gappy = (
            values
            for name, values in zip(self.problem.features, self.problem.values, strict=True)
            if self.table.gaps(name).missing
        )
        return np.logical_or.reduce([np.isnan(self.problem.training(values)) for values in gappy])

    @lazy
    def _is_confounded(self) -> np.ndarray:
        """A term that is constant within the levels of a larger category compares only some of those levels."""
        basis, flags = self.design.basis, np.zeros(len(self.design.basis) + 1, bool)
        widths = np.bincount(basis.source)
        for lost, others in self.path.spanned_by.items():
            if lost < len(basis.factors):
                others = others[others < len(basis.factors)]
                flags[1 + others[widths[basis.source[others]] < widths[basis.source[lost]] / 2]] = True
        return flags

    @lazy
    def _to_raw(self) -> np.ndarray:
        return raw.conversion(self.design.basis, self.path.terms)

    @lazy
    def _rough(self) -> np.ndarray:
        return self._to_raw @ self.solution.values[self.kept_at]

    def _needs_refining(self) -> bool:
        if len(self.problem.rows) * len(self.kept_at) <= SMALL or self.path.condition > (
            100 if self.spec.is_polynomial else 1e3
        ):
            return True
        size, parts = np.abs(self._rough), np.abs(self._to_raw) @ np.abs(self.solution.values[self.kept_at])
        cancels = parts > 1e3 * size  # among many rows a true zero does so too, but its digits mean nothing
        return bool((cancels & (self.spec.is_polynomial | (size > 100 * self.classical.errors(self._to_raw)[0]))).any())

    @lazy
    def _by_leverage(self) -> np.ndarray | None:
        """Leaving one row out needs no refit, unless some row all but decides a term by itself."""
        if len(self.plan.splits) < len(self.problem.rows) or len(self.design.holes) or self.df_resid < 1:
            return None
        leverage = np.concatenate([self.classical.leverage(block) for _, block in self.design.blocks(None)])
        return self.problem.observed - self.residuals / (1 - leverage) if leverage.max() < 1 - 1e-4 else None
