"""What fits with no penalty share: standard errors, tests and intervals."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np

from fitscope.analysis.covariance import Covariance, Inference, Unknown
from fitscope.analysis.finding import Finding
from fitscope.analysis.linear import evidence, findings, raw, sandwiches
from fitscope.analysis.linear.design import blocks_of
from fitscope.analysis.linear.effects import Test, effects_of, type_two
from fitscope.analysis.linear.predictor import LinearPredictor
from fitscope.analysis.linear.result import COEFFICIENT, INTERCEPT, LinearResult
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.means import Adjusted, given_each
from fitscope.analysis.spec import Spec
from fitscope.analysis.stored import Stored
from fitscope.data.table import Table
from fitscope.errors import InputError, Remedy
from fitscope.lazy import lazy
from fitscope.linear.levels.coded import Block
from fitscope.linear.ols import LeastSquares
from fitscope.wording import chance, counted

AT_ONCE = 100_000  # cells
INFERENCE = {
    "standard_error": Measure("std. error", "How much the coefficient would vary from one sample of rows to another."),
    "p": Measure("p", "The chance of a coefficient this far from 0 if the term had no effect.", chance),
    "t": Measure("t", "The coefficient in units of its standard error."),
    "low": Measure("95% low", "The lower end of the coefficient's 95% confidence interval."),
    "high": Measure("95% high", "The upper end of the coefficient's 95% confidence interval."),
}
COMPLETE = Measure("complete rows", "The coefficient from the rows with no filled cell. The errors are for this one.")


class InferredResult(LinearResult):
    """Its *entries* are the intercept and each term, for each output in turn.

    Arrays over them hold NaN for what cannot be estimated, except `coefficients`: 0.
    """

    on_overlap = "their separate coefficients are unsteady"
    known_statistics: dict[str, Measure]

    def __init__(self, table: Table, spec: Spec, stored: Stored | None = None) -> None:
        super().__init__(table, spec, stored)
        if self.spec.covariance == "cluster" and not evidence.ways_to_cluster(self):
            raise InputError(
                "Clustered errors need a group, and there is none. Choose the column that says which rows go together.",
                Remedy("Go by the evidence", {"covariance": None}),
            )

    @lazy
    @abstractmethod
    def classical(self) -> Covariance:
        """Of the `kept_values`."""

    @abstractmethod
    def _statistics(self) -> dict[str, float]: ...

    @abstractmethod
    def _joint_test(self, covariance: Covariance) -> dict[str, float]:
        """That no term has any effect."""

    def fit(self) -> LinearPredictor:
        covariance = None
        if self.df_resid > 0 and len(self.outputs) == 1:
            covariance = Unknown.of(self.classical) if self.is_filled else self.covariance
        return replace(super().fit(), covariance=covariance, null=self.path.null())

    def hat(self) -> Covariance:
        return self.classical

    @property
    def path(self) -> LeastSquares:
        """It says which terms can be estimated, whatever the family."""
        return self.fitter.path

    @property
    def outputs(self) -> list[str]:
        """The first class is the reference."""
        return super().outputs[1:] or [""]

    @property
    def title(self) -> str:
        return f"{self.spec.kind.label}{self._basis_name}"

    @lazy
    def term_names(self) -> list[str]:
        return self.design.basis.names(centred=False)

    @property
    def estimable(self) -> np.ndarray:
        return self.path.terms

    @lazy
    def kept_at(self) -> np.ndarray:
        """The positions of the constant and the estimable terms, among the entries."""
        starts = (len(self.design.basis) + 1) * np.arange(len(self.outputs))
        return (starts[:, None] + np.append(0, self.path.terms + 1)).ravel()

    @property
    def kept_values(self) -> np.ndarray:
        return np.atleast_2d(self.solution.values)[-len(self.outputs) :].ravel()[self.kept_at]

    @lazy
    def df_resid(self) -> int:
        return self.plan.cases - len(self.path.terms) - self.spec.intercept

    @lazy
    def called_for(self) -> str:
        """The kind of covariance that the evidence calls for."""
        return evidence.called_for(self) if self.df_resid > 0 else "classical"

    @lazy
    def covariance(self) -> Covariance:
        return sandwiches.covariance(self, self.classical, self.spec.covariance or self.called_for)

    @lazy
    def is_filled(self) -> bool:
        return bool(len(self.design.holes) and self._is_incomplete.any())

    @property
    def witness(self) -> Self | None:
        """The fit that inference comes from: this one or, since filled cells are no data, that of the complete rows."""
        return self._of_complete_rows if self.is_filled else self

    @lazy
    def _of_complete_rows(self) -> Self | None:
        problem, left_out = self.problem, np.ones(len(self.table), bool)
        left_out[problem.rows[~self._is_incomplete]] = False
        asked = {**self.plan.splitter.options, "features": problem.features, "missing": "drop", "holdout": 0}
        asked["terms"] = self.settled.terms
        try:
            complete = type(self)(self.table.leaving_out(left_out), self.spec.but(**asked))
        except InputError:
            return None
        same_terms = complete.term_names == self.term_names and np.array_equal(complete.kept_at, self.kept_at)
        return complete if same_terms and complete.df_resid > 0 else None

    @lazy
    def coefficients(self) -> np.ndarray:
        return self._rough

    def inference(self, classical: bool = False, exact: bool = True) -> Inference:
        """For each entry, by the covariance in use or the classical one."""
        if (witness := self.witness) is None:
            return Inference(*np.full((len(Inference._fields), len(self._rough)), np.nan))
        error, df = (witness.classical if classical else witness.covariance).errors_at(witness._to_raw)
        error = np.where(witness._is_confounded, np.nan, error)
        return Inference.of(witness.coefficients if exact else witness._rough, witness._where_estimable(error), df)

    @lazy
    def tests(self) -> dict[str, Test]:
        """One for each feature and interaction."""
        if (witness := self.witness) is None or witness.df_resid < 1:
            return {name: Test(np.nan, len(terms), np.nan) for name, (_, terms) in effects_of(self).items()}
        return type_two(witness, witness.covariance, witness.kept_values, witness._is_confounded[1:])

    def linked(self, strictly: bool = False) -> list[int] | None:
        """In order of relevance."""
        effects, level = effects_of(self), 0.05 / (len(self.tests) if strictly else 1)
        if all(np.isnan(test.p) for test in self.tests.values()):
            return None
        names = {feature for name, test in self.tests.items() if test.p < level for feature, _ in effects[name][0]}
        return [at for at in self.ranked_features() if self.problem.features[at] in names]

    @property
    def checked(self) -> list[str]:
        return [*super().checked, *findings.checked(self)]

    def test_listing(self) -> Listing | None:
        """None where each feature has one term, whose own test says the same."""
        if all(len(parts) == len(terms) == len(self.outputs) == 1 for parts, terms in effects_of(self).values()):
            return None
        statistic, df, p = np.array(list(self.tests.values())).T
        columns = {"χ²" if self.family.likelihood else "F": statistic, "df": df, INFERENCE["p"]: p}
        return Listing("feature", list(self.tests), columns, note="Type II Wald tests.")

    def listing(self, complete: bool = True) -> Listing:
        exact, is_known, width = (
            complete or self._is_exact_at_once,
            complete or self._infers_at_once,
            len(self.design.basis) + 1,
        )
        coefficients, shown = self._where_estimable(self.coefficients if exact else self._rough), self._reported
        found = (
            self.inference(exact=exact) if is_known else Inference(*[coefficients * np.nan] * len(Inference._fields))
        )
        columns = self._columns(coefficients, found._replace(estimate=self._where_estimable(found.estimate)), complete)
        notes = [
            self._meaning,
            f"Standard errors: {self.errors_are.replace('HC3', 'robust (HC3)')}."
            if is_known and self.df_resid > 0
            else "",
        ]
        notes.append("– marks a term that cannot be estimated." if len(self.kept_at) < len(coefficients) else "")
        return Listing(
            "term",
            np.array(self.by_output([INTERCEPT, *self.term_names]), object)[shown].tolist(),
            {measure: values[shown] for measure, values in columns.items()},
            np.insert(self.standardised.reshape(-1, width - 1), 0, np.nan, axis=1).ravel()[shown],
            " ".join(filter(None, [*notes, self._references])),
            (np.arange(len(coefficients)) % width - 1)[shown],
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
        found = self._statistics() | (self._tested_jointly() if complete or self._infers_at_once else {})
        return {measure: found.get(key, np.nan) for key, measure in self.known_statistics.items()}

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

    @property
    def _is_exact_at_once(self) -> bool:
        return False

    def _columns(self, coefficients: np.ndarray, found: Inference, complete: bool) -> dict[Measure, np.ndarray]:
        columns = {COEFFICIENT: coefficients} | ({COMPLETE: found.estimate} if self.is_filled else {})
        return columns | {measure: getattr(found, field) for field, measure in INFERENCE.items()}

    def _tested_jointly(self, classical: bool = False) -> dict[str, float]:
        if (witness := self.witness) is None:
            return dict.fromkeys(self._joint_test(self.classical), np.nan)
        return witness._joint_test(witness.classical if classical else witness.covariance)

    def _adjusted(self, column: str) -> Adjusted:
        """By the delta method."""
        if (witness := self.witness) is None or witness.df_resid < 1:
            return super()._adjusted(column)
        problem, family, basis = witness.problem, witness.family, witness.design.basis
        weights, slopes = witness.plan.averaging(), []
        for values in given_each(problem, column):
            slopes.append(np.zeros(len(basis) + 1))
            for at in blocks_of(len(weights), witness.design.width, "Adjusted means"):
                block = witness.design.block(values, at, None)
                slopes[-1] += block @ (family.slope(witness.solution.values @ block) * weights[at])
        means = Adjusted.of(problem, replace(witness.fit(), family=family), column)
        return replace(means, covariance=witness.covariance, slopes=np.array(slopes)[:, witness.kept_at])

    def _own_findings(self) -> list[Finding]:
        strength = evidence.WEAKEST_FIRST.index
        is_overruled = self.spec.covariance and strength(self.spec.covariance) < strength(self.called_for)
        overruled = findings.classical_errors(self, self.called_for) if is_overruled else []
        return findings.inestimable(self, self.path) + overruled + findings.of_any_linear_model(self)

    def _own_details(self) -> dict[str, Any]:
        witness = self.witness
        details = super()._own_details() | self._tested() | {
            "tests": {name: test._asdict() for name, test in self.tests.items()},
            "covariance": witness and witness.covariance.key,
            "not_estimable": np.delete(np.array(self.term_names, object), self.estimable),
            "statistics": self._statistics() | self._tested_jointly(),
        }  # fmt: skip
        if witness and witness.covariance.key != "classical":
            details["classical"] = self._tested(classical=True) | self._tested_jointly(classical=True)
        if witness and self.is_filled:
            coefficients = self._by_term(witness.coefficients)
            details["complete_rows"] = {"rows_used": len(witness.problem.rows), "coefficients": coefficients}
        return details

    def _tested(self, classical: bool = False) -> dict[str, Any]:
        found = self.inference(classical)
        return {
            "standard_errors": self._by_term(found.standard_error),
            "t_values": self._by_term(found.t),
            "p_values": self._by_term(found.p),
            "confidence_intervals": self._by_term(np.column_stack([found.low, found.high])),
        }

    def _by_term(self, values: np.ndarray) -> Any:
        names, first = [INTERCEPT, *self.term_names], 0 if self.spec.intercept else 1
        return self._by_class(
            [dict(zip(names[first:], own[first:], strict=True)) for own in np.split(values, len(self.outputs))]
        )

    @property
    def _reported(self) -> np.ndarray:
        return np.arange(len(self._rough)) % (len(self.design.basis) + 1) >= (not self.spec.intercept)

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
        return np.tile(flags, len(self.outputs))

    @lazy
    def _to_raw(self) -> Block:
        if self.design.is_coded:
            return raw.coded_conversion(self.design.basis, self.path.terms)
        each = raw.conversion(self.design.basis, self.path.terms)
        return each if len(self.outputs) == 1 else np.kron(np.eye(len(self.outputs)), each)

    @lazy
    def _rough(self) -> np.ndarray:
        return self.kept_values @ self._to_raw
