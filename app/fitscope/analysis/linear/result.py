"""What the results of OLS, ridge and the lasso share."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from fitscope.analysis.cache import cached
from fitscope.analysis.covariance import Covariance
from fitscope.analysis.explanations import Contributions
from fitscope.analysis.family import Classes, Gaussian
from fitscope.analysis.linear.design import Coefficients, Design, blocks_of, run_of, term_block
from fitscope.analysis.linear.fitter import Fitter, Sample, Tunable, nested_predictions
from fitscope.analysis.linear.knots import with_knots
from fitscope.analysis.linear.predictor import LinearPredictor
from fitscope.analysis.linear.stored import StoredLinear
from fitscope.analysis.listing import Measure
from fitscope.analysis.metrics import Errors, Score, score_of, squared_errors, variance_of
from fitscope.analysis.options import Stage
from fitscope.analysis.registry import MOST_REFITS
from fitscope.analysis.result import Result
from fitscope.analysis.shaping import checked_terms, fixed_terms, open_splines
from fitscope.analysis.spec import Spec
from fitscope.analysis.stored import Stored
from fitscope.data.curves import Period, period_name
from fitscope.data.shapes import Effect, effects_among
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.lazy import lazy
from fitscope.progress import steps
from fitscope.wording import listed

INTERCEPT = "(intercept)"
FAINT = 0.03  # a ridge penalty
COEFFICIENT = Measure(
    "coefficient", "How much the prediction changes for one more unit of the term, with the others held."
)


class LinearResult(Result):
    """One point on a fitter's path. With more than two classes it has several *outputs*, each with all the terms."""

    stored_as, listing_name, is_smooth, untitled_options = StoredLinear, "Coefficients", True, ("intercept",)
    is_penalised, explains = False, True
    on_overlap = ""  # what collinear features do to it

    def __init__(self, table: Table, spec: Spec, stored: Stored | None = None) -> None:
        super().__init__(table, spec, stored)
        terms = checked_terms(self.problem, self.spec.terms)
        self.chooses_knots = bool(open_splines(self.problem.features, terms))
        self.terms = (
            table.memo(
                (with_knots, self.spec.until(Stage.PATH)), partial(with_knots, self.problem, terms, self._error_with)
            )
            if self.chooses_knots
            else terms
        )
        shaped = self.spec.but(terms=self.terms) if terms else self.spec
        self.design = cached(table, Design, self.problem, shaped.until(Stage.TERMS))
        self.fitter = self.make_fitter(self.design, shaped.until(Stage.PATH))

    @abstractmethod
    def make_fitter(self, design: Design, spec: Spec) -> Fitter:
        """From the cache."""

    @lazy
    @abstractmethod
    def coefficients(self) -> np.ndarray:
        """For each output in turn, the intercept and each term's coefficient, in the user's units."""

    @property
    @abstractmethod
    def term_names(self) -> list[str]: ...

    @abstractmethod
    def hat(self) -> Covariance:
        """One whose leverages, times the `working_weights`, are this fit's."""

    @property
    def is_tuned(self) -> bool:
        return self.spec.is_tuned or self.chooses_knots

    @property
    def effects(self) -> list[Effect]:
        return effects_among(self.problem.features, fixed_terms(self.table, self.problem, self.terms))

    @property
    def settled(self) -> Spec:
        return super().settled.but(terms=fixed_terms(self.table, self.problem, self.terms))

    def tune(self, fits: Tunable) -> float:
        """The λ that the spec asks for, on the rows of `fits`."""
        return 0.0

    def stages(self) -> Iterator[Self]:
        _ = self.first_score
        yield self

    def fit(self) -> LinearPredictor:
        return LinearPredictor(self.problem.family, self.problem.domain, self.design.basis, self.solution)

    def to_store(self, used: np.ndarray) -> StoredLinear:
        return StoredLinear(used, self.fit(), self.penalty)

    @property
    def outputs(self) -> list[str]:
        """The classes that have coefficients of their own; otherwise one with no name."""
        labels = self.problem.target.labels
        return labels if len(labels) > 2 else [""]

    @property
    def slope_names(self) -> list[str]:
        """Those of `standardised`."""
        return self.by_output(self.term_names)

    def by_output(self, names: list[str]) -> list[str]:
        return names if self.outputs == [""] else [f"{output}: {name}" for output in self.outputs for name in names]

    @property
    def is_separated(self) -> bool:
        """The coefficients are then Firth's."""
        return False

    @property
    def estimable(self) -> np.ndarray:
        """The positions of the terms that have a coefficient."""
        return np.arange(len(self.design.basis))

    @property
    def is_light(self) -> bool:
        cells = len(self.problem.rows) * len(self.outputs) * (self.design.width + (10 if self._goes_by_squares else 40))
        return cells <= 700_000 and len(self.plan.splits) <= 50

    @lazy
    def penalty(self) -> float:
        return self._stored.penalty if isinstance(self._stored, StoredLinear) else self.fitter.choose(self.tune)

    @lazy
    def standardised(self) -> np.ndarray:
        """For each output in turn, the coefficients of the terms at unit variance."""
        return self.fitter.standardised(self.penalty)

    @lazy
    def first_standardised(self) -> np.ndarray:
        """The same, as nearly as is known at once."""
        return self.standardised if self.is_light else self.fitter.at_once(self.penalty)

    @lazy
    def sizes(self) -> np.ndarray:
        """Of each term's standardised coefficients."""
        return np.abs(self.first_standardised).reshape(len(self.outputs), -1).max(axis=0)

    @lazy
    def solution(self) -> Coefficients:
        return self.fitter.coefficients(self.penalty)

    @lazy
    def training_error(self) -> float:
        """By the family's criterion, as is `criterion`."""
        return self.fitter.training_error(self.penalty)

    @lazy
    def criterion(self) -> Score:
        """By the folds."""
        return self.fitter.score(self.penalty)

    @lazy
    def score(self) -> Score:
        return self.criterion if self._goes_by_squares else self.plan.score(self.losses(self.validated))

    @property
    def first_score(self) -> Score:
        if sample := self._sample:
            return score_of(
                self.family.losses(sample.observed, sample.validated), None, sample.weights, self.plan.is_aggregated
            )
        return self.score

    @lazy
    def fitted(self) -> np.ndarray:
        return self.problem.exposed(
            self.problem.family.from_link(self.design.predict(self.solution)), self.problem.rows
        )

    @property
    def shown(self) -> np.ndarray:
        """A stored model of a logarithm needs these to predict, and must not be fitted again for them."""
        if self._stored and self.spec.log_target:
            return self._stored.predictor.estimate(self.problem.training_values).value
        return self.fitted

    @lazy
    def working_weights(self) -> np.ndarray | None:
        """How much each training row tells, for a fit with one output."""
        if (likelihood := self.family.likelihood) is None:
            return self.problem.relative_weights
        return self.plan.weighted(likelihood.variance(self.family.outputs(self.fitted))[0])

    @lazy
    def residuals(self) -> np.ndarray:
        """Pearson's, which are alike in spread whatever a row's weight or mean; with many classes, the first one's."""
        family, observed = self.family, self.problem.observed
        if family.likelihood is None:
            return (observed - self.fitted) * (1 if self.working_weights is None else np.sqrt(self.working_weights))
        residuals = family.likelihood.pearson(family.outputs(family.certain(observed)), family.outputs(self.fitted))[0]
        return self.plan.weighted(residuals, 0.5)

    @lazy
    def spread(self) -> float:
        """The root mean square of the `residuals`."""
        return math.sqrt(float(np.mean(self.residuals**2)) if self.family.likelihood else self.training_error)

    @lazy
    def validated(self) -> np.ndarray:
        return self.fitter.validated(self.penalty)

    def first_errors(self) -> dict[str, Errors]:
        if sample := self._sample:
            errors = partial(self.family.errors, sample.observed, weights=sample.weights)
            return {
                "training": errors(sample.fitted) | self._unsampled,
                "validation": errors(sample.validated) | self._unsampled,
            }
        if self.is_light:
            return self._plain_errors
        if not self._goes_by_squares:
            blank = self.family.errors(self.problem.observed[:0], self.family.blank(0))
            return {"training": blank, "validation": blank | {next(iter(blank)): self.score.error}}
        (training, fitted), (validation, scored) = self.fitter.shared("variances", self._variances)
        return {
            "training": squared_errors(self.training_error, fitted, training),
            "validation": squared_errors(self.validation_error, scored, validation),
        }

    def falls_off(self, unseen: float) -> bool:
        """Whether an error on other rows is far above that on its own."""
        plain = variance_of(self.problem.observed, weights=self.plan.weights)
        plain = self.plan.score(self.deviances(self.baseline.predicted)).error if self.family.likelihood else plain
        return (
            unseen > (1.6 if self.problem.target.levels else 2.5) * self.training_error
            and unseen - self.training_error > 0.1 * plain
        )

    def facts(self) -> dict[str, str]:
        return {"Missing cells": "Filled with the mean of the training rows"} if self.design.fills else {}

    def relevance(self, complete: bool = True) -> np.ndarray:
        """Pratt's measure: the covariance of a feature's terms with what is predicted."""
        return self._relevance

    def contributions(self, values: Sequence[np.ndarray], code: int | None) -> Contributions:
        """Each term about its mean, shared equally between its columns."""
        basis, family, solution, count = self.design.basis, self.family, self.solution, len(values[0])
        coefficients, scale = solution.values, self.link_name()
        if isinstance(family, Classes) and code is not None:
            label = family.target.labels[code]
            coefficients = coefficients * (1 if code == family.event else -1) if family.are_two else coefficients[code]
            scale = replace(family, event=code).link_name(label, not self.is_penalised)
        parts, own, means = np.zeros((len(values), count)), coefficients, self._term_means
        fill = solution.fill
        if self.design.is_coded:
            run, level = run_of(basis), basis.levels_at(values, slice(0, count))
            (own, levels), (means, shares) = run.split(coefficients), run.split(means)
            unknown = np.nan if fill is None else 0
            parts[basis.source[run.start - 1]] = np.where(level < 0, unknown, levels[level] - levels @ shares)
            basis, fill = basis.others, None if fill is None else run.moved(-1).split(fill)[0]
        for at in blocks_of(count, len(basis) + 1, "Explaining"):
            block = (term_block(basis, values, at, fill) - means[:, None]) * own[:, None]
            for term in np.flatnonzero(own[1:]).tolist():
                sources = basis.sources_of(term)
                parts[sources, at] += block[term + 1] / len(sources)
        return Contributions(float(coefficients @ self._term_means), parts.T, scale, not self._goes_by_squares)

    def equation(self) -> tuple[float, dict[str, float]]:
        """The intercept and each term's multiple, with powers and products in the centred form that keeps digits."""
        intercept, *multiples = self.in_user_units(self.solution.values)[0].tolist()
        return intercept, dict(zip(self.design.names, multiples, strict=True))

    def link_name(self, output: int = 0) -> str:
        """What `equation` gives."""
        return self.family.link_name(self.outputs[output], not self.is_penalised)

    def in_user_units(self, values: np.ndarray) -> np.ndarray:
        """Outputs × the intercept and the multiples of `equation`."""
        basis, values = self.design.basis, np.atleast_2d(values)[-len(self.outputs) :]
        return np.column_stack([values[:, 0] - values[:, 1:] @ basis.offsets, values[:, 1:] / basis.units])

    def design_matrix(self) -> pd.DataFrame:
        """The terms of `equation` for every row of the table; NaN where a cell is missing."""
        basis = self.design.basis
        block = term_block(basis, self.problem.values, slice(0, len(self.table)), None)
        return pd.DataFrame((block[1:].T + basis.offsets) * basis.units, columns=self.design.names)

    @lazy
    def _relevance(self) -> np.ndarray:
        slopes = self.first_standardised.reshape(len(self.outputs), -1)
        if len(slopes) > 1:  # whichever class is the reference
            slopes = np.pad(slopes, [(len(self.problem.target.levels) - len(slopes), 0), (0, 0)])
            slopes = slopes - slopes.mean(axis=0)
        covariances = self.fitter.covariances(slopes)
        relevance = self._by_feature(parts := (slopes * covariances).sum(axis=0))
        if np.abs(relevance).sum() <= 1.5 * relevance.sum():
            return relevance
        # Near copies have huge parts of opposite signs. A faint ridge shares out what they add up to.
        terms, slopes = np.argsort(-np.abs(parts))[:200], slopes.copy()
        gram = self.fitter.system.gram(terms) + FAINT * np.eye(len(terms))
        slopes[:, terms] -= FAINT * np.linalg.solve(gram, slopes[:, terms].T).T
        return self._by_feature((slopes * covariances).sum(axis=0))

    def _by_feature(self, parts: np.ndarray) -> np.ndarray:
        """A product's part is shared equally."""
        basis, first = self.design.basis, len(self.design.basis.factors)
        sums = np.bincount(basis.source, parts[:first], len(self.problem.columns))
        for term in (first + np.flatnonzero(parts[first:])).tolist():
            sources = basis.sources_of(term)
            sums[sources] += parts[term] / len(sources)
        return sums

    @property
    def _references(self) -> str:
        """The levels that the dummies are compared with."""

        def make() -> str:
            marked = {(factor.feature, factor.level) for factor in self.design.basis.factors}
            columns, seen = [column for column in self.problem.columns if column.levels], self.problem.domain.seen
            absent = [(column, at) for column in columns for at in seen[column.name] if (column.name, at) not in marked]
            levels = [f"{column.name} = {column.text(at)}" for column, at in absent]
            periods = (factor for factor in self.design.basis.factors if isinstance(factor, Period))
            levels += dict.fromkeys(period_name(factor.unit, factor.seen[0]) for factor in periods)
            return f"Compared with {listed(levels, 4)}." if levels else ""

        return self.fitter.shared("references", make)

    @property
    def _basis_name(self) -> str:
        degree = f", degree {self.spec.degree}" if self.spec.degree > 1 else ""
        return f"{degree}, interactions" if self.spec.interactions else degree

    @property
    def _meaning(self) -> str:
        """What the ratios are of."""
        return self.family.ratios_are(not self.is_penalised)

    @property
    def _goes_by_squares(self) -> bool:
        """Its errors then follow from the summaries, with no pass over the rows."""
        return type(self.problem.family) is Gaussian

    def _error_with(self, terms: tuple[str, ...]) -> float:
        return type(self)(self.table, self.spec.but(terms=terms, penalty="min")).criterion.error

    @property
    def _term_means(self) -> np.ndarray:
        """Of the constant and the terms, over the training rows."""

        def make() -> np.ndarray:
            weights = self.plan.averaging()
            return np.sum([block @ weights[at] for at, block in self.design.blocks(self.solution.fill)], axis=0)

        return self.fitter.shared("means", make)

    @lazy
    def _sample(self) -> Sample | None:
        return self.fitter.sampled(self.penalty)

    @property
    def _unsampled(self) -> Errors:
        return {} if self.problem.target.levels else {"rss": np.nan}

    @lazy
    def _plain_errors(self) -> dict[str, Errors]:
        family, errors = self.family, super()._errors()
        if not self.spec.intercept and type(family) is Gaussian:
            errors["training"] = family.errors(self.problem.observed, self.fitted, self.plan.weights, centred=False)
        return errors

    def _errors(self) -> dict[str, Errors]:
        return self._plain_errors | ({"nested": self.errors_of(self.cross_validated)} if self.is_tuned else {})

    def _predict_folds(self) -> np.ndarray:
        if not self.chooses_knots or self.plan.is_aggregated:
            return nested_among([self]) if self.spec.is_tuned else self.validated
        plan, predictions = self.plan.at_most(MOST_REFITS), self.validated.copy()
        spec = self.spec.but(
            **self.asked, **plan.splitter.options, holdout=0, folds=min(len(plan.splits), 10) + (len(plan.splits) < 2)
        )
        for fold in steps("Nested validation", range(len(plan.splits))):
            (learn, score), left_out = plan.rows_of(fold), np.ones(len(self.table), bool)
            left_out[plan.rows[learn]] = False
            with suppress(InputError):  # these rows bear no spline, so there is nothing to choose
                own = self.predict_rows(plan.rows[score], type(self)(self.table.leaving_out(left_out), spec))
                predictions[score] = np.where(np.isnan(own), predictions[score], own)
        return predictions

    def _own_details(self) -> dict[str, Any]:
        coefficients = self.coefficients.reshape(len(self.outputs), -1)
        return {
            "degree": self.spec.degree,
            "penalty": self.penalty,
            "intercept": self._by_class(coefficients[:, 0]),
            "coefficients": self._by_class(
                [dict(zip(self.term_names, own, strict=True)) for own in coefficients[:, 1:].tolist()]
            ),
        }

    def _by_class(self, values: Any) -> Any:
        return values[0] if self.outputs == [""] else dict(zip(self.outputs, values, strict=True))

    def _variances(self) -> list[tuple[float, float]]:
        """Of the target, with the rows' weight: in the training rows, and in those that validation scores."""
        observed, weights, found = self.problem.observed, self.plan.weights, []
        for rows, centred in (
            (slice(None), self.spec.intercept),
            (slice(None) if self.plan.rows_scored == len(observed) else self.plan.fold >= 0, True),
        ):
            own = None if weights is None else weights[rows]
            found.append(
                (variance_of(observed[rows], centred, own), float(len(observed[rows]) if own is None else own.sum()))
            )
        return found


def nested_among(results: Sequence[LinearResult]) -> np.ndarray:
    return nested_predictions([(result.fitter, result.tune) for result in results])


def exponential(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.exp(values)
