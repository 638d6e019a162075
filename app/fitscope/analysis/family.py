"""What kind of thing is predicted, and so how a prediction is shaped, scored and put into words."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from fitscope.analysis.listing import Measure
from fitscope.analysis.metrics import MEASURES, Errors, Score, ranking, squared_errors, variance_of
from fitscope.data.table import Column
from fitscope.linear.glm.likelihood import Binomial, Likelihood, Multinomial, Poisson
from fitscope.wording import alike, percent

Weights = np.ndarray | None
MOST_LISTED_CLASSES = 30


@dataclass(frozen=True)
class Family(ABC):
    target: Column
    exposure: str | None = None  # of counts, whose models predict a rate for each unit of it

    key: ClassVar[str]  # as a ModelKind names it
    task: ClassVar[str]
    baseline: ClassVar[str]  # what is predicted with no features
    loss: ClassVar[Measure]  # the mean of `losses`
    headline: ClassVar[Measure]  # the same, `in_units`
    short_name: ClassVar[str]  # of the headline
    in_words: ClassVar[str]  # and what it is
    criterion: ClassVar[Measure]  # the mean of `deviances`, by which λ and models are chosen
    deviance_in_criterion: ClassVar[float] = 1.0
    ratio: ClassVar[Measure | None] = None  # the exponential of a coefficient, where that has a meaning

    @property
    def name(self) -> str:
        """As the option has it."""
        return self.key

    @property
    def likelihood(self) -> Likelihood | None:
        """None for least squares."""
        return None

    @property
    def predicted(self) -> str:
        """What a model's curve shows."""
        return f"{self.target.name} per {self.exposure}" if self.exposure else self.target.name

    @property
    def mean_name(self) -> str:
        return f"mean {self.predicted}"

    def link_name(self, output: str, has_reference: bool) -> str:
        """What a linear model's equation gives. Of many classes, each is an `output` or else the reference."""
        return self.predicted

    def ratios_are(self, has_reference: bool) -> str:
        return ""

    @abstractmethod
    def losses(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """One for each row; NaN where there is no prediction."""

    def deviances(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return self.losses(observed, predicted)

    @abstractmethod
    def errors(self, observed: np.ndarray, predicted: np.ndarray, weights: Weights = None) -> Errors:
        """Over the rows that have a prediction."""

    def certain(self, observed: np.ndarray) -> np.ndarray:
        """The predictions that would have been just right."""
        return observed

    def totals(self, observed: np.ndarray, group: np.ndarray, groups: int, weights: Weights) -> np.ndarray:
        """For each group of rows, the sums that give its baseline prediction when divided by its size."""
        return np.bincount(group, observed if weights is None else observed * weights, minlength=groups)

    def text(self, score: Score) -> str:
        error, margin = self.figures(score)
        return f"{self.short_name} {error}" + (f" ± {margin}" if score.standard_error > 0 else "")

    @abstractmethod
    def figures(self, score: Score, *others: float) -> list[str]:
        """The error as the headline has it, its standard error, and `others` of its kind, all rounded alike."""

    def in_units(self, score: Score) -> Score:
        return score

    def blank(self, rows: int) -> np.ndarray:
        return np.full(rows, np.nan)

    def chosen(self, predicted: np.ndarray) -> np.ndarray:
        """One value of the target for each row, coded as the observed ones are."""
        return predicted

    def columns(self, predicted: np.ndarray) -> dict[str, Any]:
        """As users are given them, from what is `expected`."""
        return {"prediction": predicted}

    def expected(self, predicted: np.ndarray) -> np.ndarray:
        """In the target's own units."""
        return predicted

    def median(self, expected: np.ndarray) -> np.ndarray:
        return expected

    def unlogged(self, values: np.ndarray) -> np.ndarray:
        """Values of the target, from the scale on which it is fitted."""
        return values

    def residuals(self, observed: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
        """As columns to set beside the predictions."""
        return {"residual": observed - predicted}

    def adopted(self, predicted: np.ndarray, other: "Family") -> np.ndarray:
        """The predictions of a model that learned from other rows, in this family's shape."""
        return predicted

    def outputs(self, predicted: np.ndarray) -> np.ndarray:
        """As the likelihood has them: outputs × rows."""
        return predicted[None]

    def slope(self, linear: np.ndarray) -> np.ndarray:
        """Of what is expected, in a linear model's one output."""
        likelihood = self.likelihood
        return np.ones(len(linear)) if likelihood is None else likelihood.variance(likelihood.mean(linear[None]))[0]

    def from_link(self, linear: np.ndarray) -> np.ndarray:
        """Predictions, from a linear model's rows or outputs × rows."""
        return linear if self.likelihood is None else self.likelihood.mean(np.atleast_2d(linear))[0]


class Gaussian(Family):
    """A prediction is a number, judged by its squared error."""

    key, task, baseline = "gaussian", "regression", "the mean"
    loss, headline = Measure("mean squared error"), MEASURES["rmse"]
    criterion, short_name, in_words = loss, "RMSE", "The size of a typical miss"

    def losses(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (observed - predicted) ** 2

    def errors(
        self, observed: np.ndarray, predicted: np.ndarray, weights: Weights = None, centred: bool = True
    ) -> Errors:
        """R² is measured from the rows' mean or, if not `centred`, from 0."""
        observed, predicted, weights = _known(observed, predicted, weights)
        if not len(misses := np.abs(observed - predicted)):
            return squared_errors(math.nan, 0, math.nan)
        mse, mae = (float(np.average(own, weights=weights)) for own in (misses**2, misses))
        total = len(misses) if weights is None else weights.sum()
        return squared_errors(mse, total, variance_of(observed, centred, weights), mae)

    def figures(self, score: Score, *others: float) -> list[str]:
        score, roots = self.in_units(score), [self.in_units(Score(other)).error for other in others]
        error = max(score.standard_error, score.error / 1000) if score.standard_error > 0 else score.error / 10
        own = alike([score.error, score.standard_error], error)
        # One far smaller would round to nothing.
        return own + [alike([root], min(error or root / 10, root))[0] for root in roots]

    def in_units(self, score: Score) -> Score:
        if not score.error > 0:
            return score
        return Score(math.sqrt(score.error), score.standard_error / (2 * math.sqrt(score.error)))


@dataclass(frozen=True)
class LogNormal(Gaussian):
    """The model fits and predicts the target's logarithm. It is judged, and read, in the target's own units."""

    smearing: float = 1.0  # the mean as a multiple of the median

    criterion = Measure("mean squared error of the logarithm")

    def link_name(self, output: str, has_reference: bool) -> str:
        return f"log({self.predicted})"

    def ratios_are(self, has_reference: bool) -> str:
        return f"Effects are on {self.link_name('', True)}: 0.01 is about 1%."

    def expected(self, predicted: np.ndarray) -> np.ndarray:
        return self.smearing * self.unlogged(predicted)

    def median(self, expected: np.ndarray) -> np.ndarray:
        return expected / self.smearing

    def slope(self, linear: np.ndarray) -> np.ndarray:
        return self.expected(linear)

    def unlogged(self, values: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(values, 345))  # whose square a float still holds

    def losses(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return super().losses(self.unlogged(observed), self.expected(predicted))

    def deviances(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return super().losses(observed, predicted)

    def errors(
        self, observed: np.ndarray, predicted: np.ndarray, weights: Weights = None, centred: bool = True
    ) -> Errors:
        return super().errors(self.unlogged(observed), self.expected(predicted), weights)

    def columns(self, predicted: np.ndarray) -> dict[str, Any]:
        return {"prediction": predicted, "median": self.median(predicted)}


class Counts(Gaussian):
    """A prediction is an expected count. Models are chosen by the Poisson deviance."""

    key, criterion = "poisson", MEASURES["deviance"]
    ratio = Measure("rate ratio", "What one more unit of the term multiplies the rate by, with the others held.")

    @property
    def likelihood(self) -> Likelihood:
        return Poisson()

    def link_name(self, output: str, has_reference: bool) -> str:
        return f"log({self.predicted})"

    def ratios_are(self, has_reference: bool) -> str:
        return f"Rate of {self.predicted}."

    def deviances(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        floor = 1e-6 * float(observed.mean()) if len(observed) else 0.0  # a forest can expect none at all
        expected = np.where(predicted <= 0, floor or 1e-6, predicted)
        return 2 * (special.xlogy(observed, observed / expected) - observed + expected)

    def errors(
        self, observed: np.ndarray, predicted: np.ndarray, weights: Weights = None, centred: bool = True
    ) -> Errors:
        observed, predicted, weights = _known(observed, predicted, weights)
        deviance = _mean(self.deviances(observed, predicted), weights)
        errors = super().errors(observed, predicted, weights) | {"deviance": deviance}
        # R² would give the features the credit for what the exposure explains.
        return {key: value for key, value in errors.items() if not (key == "r2" and self.exposure)}


@dataclass(frozen=True)
class Classes(Family):
    """A prediction is a probability for each class. The headline asks whether the one chosen is right."""

    event: int = 1  # of two classes, the one whose odds are modelled
    threshold: float = 0.5  # and the probability from which it is predicted
    doubt: float = 1e-10  # how far the log loss leans to the classes' shares, so that a sure mistake is not infinite

    key, task, baseline = "classes", "classification", "the classes' shares"
    loss = headline = MEASURES["error_rate"]
    short_name, in_words = "Error", "The share put in the wrong class"
    criterion, deviance_in_criterion = MEASURES["log_loss"], 0.5
    ratio = Measure("odds ratio", "What one more unit of the term multiplies the odds by, with the others held.")

    @property
    def are_two(self) -> bool:
        return len(self.target.levels) == 2

    @property
    def name(self) -> str:
        return "binomial" if self.are_two else "multinomial"

    @property
    def likelihood(self) -> Likelihood:
        return Binomial() if self.are_two else Multinomial()

    @property
    def mean_name(self) -> str:
        return f"probability of {self.event_text}"

    @property
    def event_text(self) -> str:
        return f"{self.target.name} = {self.target.labels[self.event]}"

    def link_name(self, output: str, has_reference: bool) -> str:
        if self.are_two:
            return f"log odds({self.event_text})"
        own = f"{self.target.name} = {output}"
        return f"log odds({own}, against {self.target.labels[0]})" if has_reference else f"score({own})"

    def ratios_are(self, has_reference: bool) -> str:
        if self.are_two:
            return f"Odds of {self.event_text}."
        return f"Odds of each class against {self.target.labels[0] if has_reference else 'the others'}."

    def losses(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """The chance of a wrong class, when ties are broken at random."""
        if self._has_threshold:
            return np.abs(self.chosen(predicted) - observed)
        by_class = np.ascontiguousarray(predicted.T)  # numpy is slow to reduce along a short last axis
        most = by_class.max(axis=0)
        right = _of_true_class(observed, predicted) == most
        return np.where(np.isnan(most), np.nan, 1 - right / np.maximum((by_class == most).sum(axis=0), 1))

    def deviances(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Half of them, as is usual."""
        codes = observed.astype(int)
        shares = np.bincount(codes)[codes] / max(len(codes), 1)
        return -np.log((1 - self.doubt) * _of_true_class(observed, predicted) + self.doubt * shares)

    def errors(self, observed: np.ndarray, predicted: np.ndarray, weights: Weights = None) -> Errors:
        observed, predicted, weights = _known(observed, predicted, weights)
        wrong, codes, labels = self.losses(observed, predicted), observed.astype(int), self.target.labels
        squares = np.einsum("ij,ij->i", predicted, predicted) - 2 * _of_true_class(observed, predicted) + 1
        errors = {
            "error_rate": _mean(wrong, weights),
            "auc": self.ranking(observed, predicted, weights)[0],
            "log_loss": _mean(self.deviances(observed, predicted), weights),
            "brier": _mean(squares, weights) / (2 if self.are_two else 1),
        }
        sizes, missed = (
            np.bincount(codes, own, len(labels)) for own in (weights, wrong * (1 if weights is None else weights))
        )
        by_class = (missed / np.where(sizes > 0, sizes, np.nan)).tolist() if len(labels) <= MOST_LISTED_CLASSES else []
        return errors | {f"error_rate[{label}]": error for label, error in zip(labels, by_class, strict=False)}

    def ranking(self, observed: np.ndarray, predicted: np.ndarray, weights: Weights) -> tuple[float, np.ndarray]:
        """The AUC and each row's influence on it: with more classes, the mean of each against the rest."""
        common = np.argsort(-np.bincount(observed.astype(int), minlength=2), kind="stable")[:MOST_LISTED_CLASSES]
        each = [ranking(observed == code, predicted[:, code], weights) for code in ([1] if self.are_two else common)]
        if not (each := [pair for pair in each if not math.isnan(pair[0])]):
            return math.nan, np.zeros(len(observed))
        return float(np.mean([auc for auc, _ in each])), np.mean([own for _, own in each], axis=0)

    def certain(self, observed: np.ndarray) -> np.ndarray:
        return 1.0 * (observed[:, None] == np.arange(len(self.target.levels)))

    def totals(self, observed: np.ndarray, group: np.ndarray, groups: int, weights: Weights) -> np.ndarray:
        classes = len(self.target.levels)
        return np.bincount(group * classes + observed.astype(int), weights, groups * classes).reshape(-1, classes)

    def figures(self, score: Score, *others: float) -> list[str]:
        places = 1 + sum(0 < score.standard_error < least for least in (1e-3, 1e-4))
        return [percent(share, places) for share in (score.error, score.standard_error, *others)]

    def blank(self, rows: int) -> np.ndarray:
        return np.full((rows, len(self.target.levels)), np.nan)

    def residuals(self, observed: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
        return {}

    def chosen(self, predicted: np.ndarray) -> np.ndarray:
        best = predicted.argmax(axis=1)
        if self._has_threshold:
            best = np.where(predicted[:, self.event] >= self.threshold, self.event, 1 - self.event)
        return np.where(np.isnan(predicted[:, 0]), np.nan, best)

    def columns(self, predicted: np.ndarray) -> dict[str, Any]:
        levels = pd.Index(self.target.levels)
        chosen = pd.Categorical.from_codes(np.nan_to_num(self.chosen(predicted), nan=-1).astype(int), levels)
        probabilities = {f"share[{label}]": own for label, own in zip(self.target.labels, predicted.T, strict=True)}
        return {"prediction": chosen.astype(float) if levels.dtype.kind == "f" else chosen, **probabilities}

    def adopted(self, predicted: np.ndarray, other: Family) -> np.ndarray:
        given = pd.DataFrame(predicted, columns=other.target.labels)
        return given.reindex(columns=self.target.labels, fill_value=0.0).to_numpy()

    def outputs(self, predicted: np.ndarray) -> np.ndarray:
        return predicted.T[self.event : self.event + 1] if self.are_two else predicted.T

    def from_link(self, linear: np.ndarray) -> np.ndarray:
        if not self.are_two:
            return self.likelihood.mean(linear).T
        toward_second = linear.ravel() * (1 if self.event else -1)
        return special.expit(np.column_stack([-toward_second, toward_second]))

    @property
    def _has_threshold(self) -> bool:
        return self.are_two and self.threshold != 0.5


def _known(observed: np.ndarray, predicted: np.ndarray, weights: Weights) -> tuple[np.ndarray, np.ndarray, Weights]:
    if (known := ~np.isnan(predicted if predicted.ndim == 1 else predicted[:, 0])).all():
        return observed, predicted, weights
    return observed[known], predicted[known], None if weights is None else weights[known]


def _mean(values: np.ndarray, weights: Weights) -> float:
    return float(np.average(values, weights=weights)) if len(values) else math.nan


def _of_true_class(observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return predicted[np.arange(len(observed)), observed.astype(int)]


FAMILIES: dict[str, type[Family]] = {family.key: family for family in (Gaussian, Counts, Classes)}
