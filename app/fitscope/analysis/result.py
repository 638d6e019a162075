"""What every model's result offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from fitscope.analysis import baseline, checks, explanations, forecasting, giveaway
from fitscope.analysis.answer import answer
from fitscope.analysis.baseline import Baseline
from fitscope.analysis.cache import CACHE
from fitscope.analysis.explanations import Contributions
from fitscope.analysis.family import Classes, Family, LogNormal
from fitscope.analysis.finding import Finding, gravest_first
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.means import Adjusted
from fitscope.analysis.metrics import Errors, Score
from fitscope.analysis.noise import PREDICTION, CountScatter, Noise, Scatter
from fitscope.analysis.predictor import Predictor
from fitscope.analysis.problem import prepare
from fitscope.analysis.registry import MOST_REFITS
from fitscope.analysis.shaping import fixed_terms
from fitscope.analysis.spec import Spec
from fitscope.analysis.splitting import Shuffled
from fitscope.analysis.stored import Stored
from fitscope.analysis.threads import blas_threads
from fitscope.data.reading import in_formats
from fitscope.data.shapes import Effect, Shape, spoken
from fitscope.data.table import Table
from fitscope.errors import NotApplicable
from fitscope.lazy import Memo, lazy
from fitscope.progress import steps

OWN_GROUP = "(group)"
NOISE_ROWS = 10_000


@dataclass(frozen=True)
class Run:
    """A curve of error that later fits with other settings are drawn against."""

    settings: Hashable
    label: str
    error: np.ndarray


class Result(ABC):
    """A fit that never changes. Each part is worked out when first asked for, so the first picture waits for no more
    than it needs. Predictions for the training rows are in the order of `problem.rows`.

    A kind of model need only `fit`. It may then replace any other part by a quicker or a richer one.
    """

    stored_as: ClassVar[type[Stored] | None] = None  # without it, a project keeps the settings alone
    listing_name, listing_help = "Features", ""
    shown_as = ""  # what plots must say of `shown`
    is_smooth = False  # few points will do to draw its curves
    explains = False  # it has `contributions`
    is_growing = False  # true of the early stages

    def __init__(self, table: Table, spec: Spec, stored: Stored | None = None) -> None:
        self.table, self.spec, self.problem = table, spec.effective, prepare(table, spec)
        family = self.problem.family
        self.most_folds = MOST_REFITS if family.likelihood else spec.kind.most_folds
        self.plan = self.problem.plan.at_most(self.most_folds)
        self._stored_predictor = stored and stored.predictor
        # The rest of what was stored speaks of certain rows.
        self._stored = stored if stored and np.array_equal(np.flatnonzero(stored.used), self.problem.rows) else None
        self.kept = Memo()  # whatever else is worked out from this result

    @lazy
    def family(self) -> Family:
        """The problem's, with what this fit adds."""
        if isinstance(family := self.problem.family, LogNormal):  # Duan's estimate
            ratios = family.unlogged(self.problem.observed - self.shown)
            return replace(family, smearing=float(np.nan_to_num(self.plan.score(ratios).error, nan=1)))
        return replace(family, **self._for_classes()) if isinstance(family, Classes) else family

    @property
    def is_tuned(self) -> bool:
        """Whether the folds have chosen something, so that only a nested error is fair."""
        return self.spec.is_tuned

    @property
    def asked(self) -> dict[str, Any]:
        """The options that give these same features and terms on other rows, or under another group."""
        return {"features": self.problem.features, "terms": fixed_terms(self.table, self.problem, self.spec.terms)}

    @property
    def effects(self) -> list[Effect]:
        """A model that finds its own shapes has only labels."""
        labels = set(self.problem.labels(self.table))
        return [(Shape(name, "category" if name in labels else "line"),) for name in self.problem.features]

    @abstractmethod
    def fit(self) -> Predictor:
        """Learn from the training rows of `problem`."""

    def stages(self) -> Iterator[Self]:
        """Do the main work, yielding results that can be drawn. The last is this one."""
        _ = self.score
        yield self

    def to_store(self, used: np.ndarray) -> Stored | None:
        return None

    @property
    def title(self) -> str:
        return self.spec.kind.label

    @property
    def untitled_options(self) -> tuple[str, ...]:
        """Those that tell pinned models apart, though `title` leaves them out."""
        return self.spec.kind.options

    @property
    def run(self) -> Run | None:
        return None

    @property
    def is_light(self) -> bool:
        """Whether a pass over all the rows takes only a few milliseconds."""
        return len(self.problem.rows) * max(len(self.problem.target.levels), 2) <= 100_000

    @lazy
    def rows_learned(self) -> int:
        return len(self.problem.rows)

    @property
    def validates_by_folds(self) -> bool:
        """Or else out of bag."""
        return True

    @property
    def validation_name(self) -> str:
        return self.plan.describe() if self.validates_by_folds else "out of bag"

    @lazy
    def predictor(self) -> Predictor:
        predictor = self._stored_predictor or self.fit()
        return (
            replace(predictor, family=self.family) if self.spec.threshold != 0.5 or self.spec.log_target else predictor
        )

    @lazy
    def with_intervals(self) -> Predictor:
        """The predictor, which then also says how far new rows scatter."""
        if self.problem.target.levels or (self._stored and self._stored.has_noise):
            return self.predictor
        return replace(self.predictor, noise=self._noise())

    @lazy
    def fitted(self) -> np.ndarray:
        """The model's predictions for its own training rows."""
        return self.predict_rows(self.problem.rows)

    @property
    def shown(self) -> np.ndarray:
        """The training rows' predictions that plots show."""
        return self.fitted

    @lazy
    def cross_validated(self) -> np.ndarray:
        """Each training row's prediction by the folds, with any tuning redone inside each; NaN if it has none."""
        return CACHE.get(self.table, ("folds", self.spec.identity), self._predict_folds)

    @lazy
    def validated(self) -> np.ndarray:
        """The same by the validation that suits the model."""
        return self.cross_validated

    @lazy
    def score(self) -> Score:
        return self.plan.score(self.losses(self.validated))

    @property
    def validation_error(self) -> float:
        """Mean squared error or error rate, by the folds or out of bag."""
        return self.score.error

    @property
    def first_score(self) -> Score:
        """The error that goes with `first_errors`."""
        return self.score

    def losses(self, predicted: np.ndarray) -> np.ndarray:
        """Of predictions for the training rows."""
        return self.plan.shares.by_row(self.family.losses, self.problem.observed, predicted)

    def deviances(self, predicted: np.ndarray) -> np.ndarray:
        return self.plan.shares.by_row(self.family.deviances, self.problem.observed, predicted)

    def errors_of(self, predicted: np.ndarray) -> Errors:
        return self.family.errors(*self.plan.shares.apart(self.problem.observed, predicted))

    def first_errors(self) -> dict[str, Errors]:
        """As much of `errors` as is known at once."""
        return self._errors()

    def listing(self, complete: bool = True) -> Listing:
        """The coefficients or importances; if not `complete`, only what is known at once."""
        return Listing("feature", self.problem.features, {})

    def test_listing(self) -> Listing | None:
        return None

    def statistics(self, complete: bool = True) -> dict[Measure, float]:
        return {}

    def facts(self) -> dict[str, str]:
        """What a report says of the model's own settings."""
        return {}

    def relevance(self, complete: bool = True) -> np.ndarray:
        """How much of the prediction is owed to each feature, on any scale; if not `complete`, as known at once."""
        return np.ones(len(self.problem.columns))

    def importance_shares(self) -> np.ndarray:
        relevance = self.relevance().clip(0)
        return relevance / (relevance.sum() or 1)

    def ranked_features(self) -> list[int]:
        """Positions among the features, the one that matters most first. One that corrects others counts a little."""

        def rank() -> list[int]:
            relevance = self.relevance(complete=False)
            return np.argsort(-np.maximum(relevance, -relevance / 4), kind="stable").tolist()

        return self.kept("ranked", rank)

    def linked(self, strictly: bool = False) -> list[int] | None:
        """The features that go with the target beyond chance; `strictly`, allowing for their number. None untested."""
        return None

    @property
    def checked(self) -> list[str]:
        """What the findings looked for, and did not find."""
        splitter = self.plan.splitter
        return [
            "leaks",
            *([] if splitter.groups else ["repeated subjects"]),
            *([] if splitter.clock else ["time order"]),
        ]

    @property
    def settled(self) -> Spec:
        """A spec that repeats this very model on other rows, with nothing left to choose."""
        plain = {"holdout": 0, "covariance": "classical", **Shuffled().options}
        return self.spec.but(family=self.family.name, event=None, **self.asked, **plain)

    def refit(self, rows: np.ndarray, spec: Spec, weights: np.ndarray | None = None) -> Self:
        """The model of `spec` on other rows of the table, which may repeat, and which may have other `weights`."""
        problem, groups = self.problem, self.plan.splitter.groups
        used = [*problem.features, problem.target.name, *filter(None, [self.spec.weights, self.spec.exposure])]
        frame = self.table.frame[list(dict.fromkeys(used))].take(rows).reset_index(drop=True)
        if weights is not None:
            frame[self.spec.weights] = weights
        for column, values in zip(problem.columns, problem.values, strict=True):
            if column.kind is not self.table.kinds[column.name]:  # codes, whose levels must keep their places
                frame[column.name] = column.cells(values[rows])
        if groups and not self.validates_by_folds:  # its own bags hold whole groups
            frame[OWN_GROUP], spec = groups.codes[rows], spec.but(group=OWN_GROUP)
        return type(self)(Table(frame), spec)

    def predict_rows(self, rows: np.ndarray, refit: "Result | None" = None) -> np.ndarray:
        """For rows of the table, by this model or by a `refit` of it."""
        values = self.problem.training_values if rows is self.problem.rows else self.problem.values_at(rows)
        rates = self.predict_by(refit, values) if refit else self.predictor.estimate(values).value
        return self.problem.exposed(rates, rows)

    def predict_by(self, refit: "Result", values: Sequence[np.ndarray]) -> np.ndarray:
        """What `refit`, which may have lost a feature or a class, predicts for `values` of this one's features."""
        by_name = dict(zip(self.problem.features, values, strict=True))
        value = refit.predictor.estimate([by_name[name] for name in refit.problem.features]).value
        return self.problem.family.adopted(value, refit.problem.family)

    @property
    def folds(self) -> pd.Series:
        """The fold of each training row, by its position in the table. Rows of fold -1 are only learned from."""
        return pd.Series(self.plan.fold, index=self.problem.rows, name="fold")

    @lazy
    def errors(self) -> dict[str, Errors]:
        errors, problem = self._errors(), self.problem
        if len(rows := self.plan.held_out):
            errors["holdout"] = self.family.errors(problem.y[rows], self.predict_rows(rows), problem.weights_at(rows))
        return errors

    @property
    def honest(self) -> np.ndarray:
        """The training rows' predictions by the validation that makes the headline."""
        return self.cross_validated if self.is_tuned else self.validated

    @lazy
    def honest_losses(self) -> np.ndarray:
        return self.losses(self.honest)

    @lazy
    def honest_score(self) -> Score:
        return self.plan.score(self.honest_losses) if self.is_tuned else self.score

    @lazy
    def baseline(self) -> Baseline:
        return baseline.best(self.table, self.problem.in_units, self.plan)

    @lazy
    def verdicts(self) -> list[Finding]:
        """The findings that say that there is no answer."""
        problem = self.problem
        family = problem.in_units.family if self.spec.log_target else self.family
        return giveaway.findings(self.table, problem) + baseline.no_better(
            self.baseline, family, problem.in_units.observed, self.plan, self.family.expected(self.honest)
        )

    @lazy
    def findings(self) -> list[Finding]:
        table, problem, found = self.table, self.problem, list(self.verdicts)
        said = {finding.code for finding in found}
        found += [own for own in self._own_findings() if own.code not in said]
        if not any(finding.code == "influential" for finding in found):
            found += checks.few_rows_dominate(problem, self.honest_losses)
        return gravest_first(found + checks.on_the_table(table, self.spec, problem) + problem.findings)

    @lazy
    def answer(self) -> str:
        """In words: what predicts the target, how closely, and against what."""
        return answer(self)

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self.with_intervals.predict(in_formats(frame, self.table.formats))

    def explain(self, frame: pd.DataFrame, label: object = None) -> pd.DataFrame:
        """Each column's part in each row's prediction, beside "(baseline)"; for classes, in that of `label`."""
        return explanations.of_frame(self.predictor, self.contributions, in_formats(frame, self.table.formats), label)

    def contributions(self, values: Sequence[np.ndarray], code: int | None) -> Contributions:
        """Shapley values for a float column of each feature; for classes, towards the one of that `code`."""
        raise NotApplicable(f"{self.spec.kind.label} cannot explain its predictions.")

    def means(self, column: str) -> pd.DataFrame:
        """For each level, the mean prediction if all the training rows had it."""
        return self.adjusted(self.table.spelling(column)).means().to_frame()

    def differences(self, column: str) -> pd.DataFrame:
        """The first level's adjusted mean less the second's, for each pair, by Tukey's method."""
        return self.adjusted(self.table.spelling(column)).differences().to_frame()

    def adjusted(self, column: str) -> Adjusted:
        return self.kept((Adjusted, column), lambda: self._adjusted(column))

    def forecast(self, steps: int) -> pd.DataFrame:
        """The clock's next values, and what `predict` gives for them."""
        future = forecasting.future(self.table, self.problem, self.predictor.inputs, steps)
        return pd.concat([future.iloc[:, :1], self.with_intervals.predict(future)], axis="columns")

    def own_threads(self) -> AbstractContextManager[object]:
        """BLAS threads wait for work by spinning, which slows down anything short of large cross-products."""
        rows, columns = len(self.problem.rows), len(self.problem.columns)
        return blas_threads(self.spec.threads if rows * columns * min(rows, columns) > 2e10 else 1)

    def to_dict(self) -> dict[str, Any]:
        with self.own_threads():
            return self._described()

    def _described(self) -> dict[str, Any]:
        problem, plan, splitter = self.problem, self.problem.plan, self.plan.splitter
        described = {
            "answer": self.answer,
            "model": self.spec.model,
            "task": problem.family.task,
            "family": self.family.name,
            "target": problem.target.name,
            "log_target": self.spec.log_target,
            "features": problem.features,
            "terms": list(map(spoken, self.effects)),
            "rows_used": len(problem.rows),
            "rows_held_out": len(plan.held_out),
            "validation": "ordered" if splitter.follows_time else "random",
            "order_by": splitter.clock.column if splitter.follows_time and splitter.clock else None,
            "group": splitter.subject,
            "weights": self.spec.weights,
            "exposure": self.spec.exposure,
            "covariance": None,
            "seed": self.spec.seed,
            "errors": self.errors,
            "findings": [finding.to_dict() for finding in self.findings],
        }
        classes: dict[str, Any] = {"classes": problem.target.levels} if problem.target.levels else {}
        if isinstance(family := self.family, Classes) and family.are_two:
            classes |= {"event": family.target.levels[family.event], "threshold": family.threshold}
        return dict(_plain(described | self._own_details() | classes))

    def __repr__(self) -> str:
        return f"<{self.title} for {self.spec.target}: validation error {self.validation_error:.6g}>"

    def _errors(self) -> dict[str, Errors]:
        return {"training": self.errors_of(self.fitted), "validation": self.errors_of(self.validated)}

    def _adjusted(self, column: str) -> Adjusted:
        return Adjusted.of(self.problem, self.predictor, column)

    def _noise(self) -> Noise | None:
        sample = self.problem.sample(NOISE_ROWS)
        sample = sample[np.isfinite(self.validated[sample])]
        observed, predicted = self.problem.observed[sample], np.asarray(self.validated)[sample]
        if self.family.likelihood:
            return CountScatter.of(observed, predicted)
        problem, splitter = self.problem, self.plan.splitter
        scatter = Scatter.of(observed - predicted, self._axes(sample, predicted))
        if not (splitter.follows_time and splitter.clock and splitter.clock.column in problem.features):
            return scatter
        times = problem.values[at := problem.features.index(splitter.clock.column)][problem.rows[sample]]
        last = problem.domain.high[at]
        reach = (last - np.fmin.reduce(times, initial=last)) / len(self.plan.splits)
        return scatter.widening(at, last, reach) if reach > 0 else scatter

    def _axes(self, sample: np.ndarray, predicted: np.ndarray) -> dict[int, tuple[np.ndarray, bool]]:
        """What the noise might follow, at some positions among the training rows."""
        problem, leading = self.problem, self.ranked_features()[:20]
        axes = {at: (problem.values[at][problem.rows[sample]], bool(problem.columns[at].levels)) for at in leading}
        return {PREDICTION: (predicted, False)} | axes

    def _for_classes(self) -> dict[str, Any]:
        """What the spec adds to a family of classes."""
        return {"threshold": self.spec.threshold}

    def _own_findings(self) -> list[Finding]:
        return []

    def _own_details(self) -> dict[str, Any]:
        return {}

    def _predict_folds(self) -> np.ndarray:
        rows, predictions = self.problem.rows, self.problem.family.blank(len(self.problem.rows))
        for fold in steps("Fitting each fold", range(len(self.plan.splits))):
            learn, score = self.plan.rows_of(fold)
            predictions[score] = self._predict_fold(rows[learn], rows[score])
        return predictions

    def _predict_fold(self, learn: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self.predict_rows(score, self.refit(learn, self.settled))


def _plain(value: Any) -> Any:
    """As JSON holds it: no numpy types, and null for a number that does not exist."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
