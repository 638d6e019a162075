"""What kind of thing is predicted, and so how a prediction is shaped, scored and put into words."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from fitscope.analysis.listing import Measure
from fitscope.analysis.metrics import MEASURES, Errors, Score, score_of, squared_errors, variance_of
from fitscope.data.table import Column
from fitscope.wording import number, percent


@dataclass(frozen=True)
class Family(ABC):
    target: Column

    key: ClassVar[str]  # as a ModelKind names it
    task: ClassVar[str]
    baseline: ClassVar[str]  # what is predicted with no features
    loss: ClassVar[Measure]  # the mean of `losses`
    headline: ClassVar[Measure]  # the same, `in_units`

    @abstractmethod
    def losses(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """One for each row; NaN where there is no prediction."""

    @abstractmethod
    def errors(self, observed: np.ndarray, predicted: np.ndarray) -> Errors:
        """Over the rows that have a prediction."""

    @abstractmethod
    def totals(self, observed: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
        """For each group of rows, the sums that give its baseline prediction when divided by its size."""

    @abstractmethod
    def text(self, score: Score) -> str: ...

    def score(self, observed: np.ndarray, predicted: np.ndarray) -> Score:
        return score_of(self.losses(observed, predicted))

    def in_units(self, score: Score) -> Score:
        return score

    def gap_in_units(self, gap: Score, errors: tuple[float, float]) -> Score:
        """The difference between two mean losses, given both of them `in_units`."""
        return gap

    def blank(self, rows: int) -> np.ndarray:
        return np.full(rows, np.nan)

    def chosen(self, predicted: np.ndarray) -> np.ndarray:
        """One value of the target for each row, coded as the observed ones are."""
        return predicted

    def columns(self, predicted: np.ndarray) -> dict[str, Any]:
        """As users are given them."""
        return {"prediction": predicted}

    def residuals(self, observed: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
        """As columns to set beside the predictions."""
        return {"residual": observed - predicted}

    def adopted(self, predicted: np.ndarray, other: "Family") -> np.ndarray:
        """The predictions of a model that learned from other rows, in this family's shape."""
        return predicted


class Gaussian(Family):
    """A prediction is a number, judged by its squared error."""

    key, task, baseline = "gaussian", "regression", "the mean"
    loss, headline = Measure("mean squared error"), MEASURES["rmse"]

    def losses(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (observed - predicted) ** 2

    def errors(self, observed: np.ndarray, predicted: np.ndarray, centred: bool = True) -> Errors:
        """R² is measured from the rows' mean or, if not `centred`, from 0."""
        if not (known := ~np.isnan(predicted)).all():
            observed, predicted = observed[known], predicted[known]
        if not len(misses := np.abs(observed - predicted)):
            return squared_errors(math.nan, 0, math.nan)
        return squared_errors(misses @ misses / len(misses), len(misses), variance_of(observed, centred), misses.mean())

    def totals(self, observed: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
        return np.bincount(group, observed, minlength=groups)

    def text(self, score: Score) -> str:
        score = self.in_units(score)
        margin = f" ± {number(score.standard_error, 2)}" if score.standard_error > 0 else ""
        return f"RMSE {number(score.error, 3)}{margin}"

    def in_units(self, score: Score) -> Score:
        if not score.error > 0:
            return score
        return Score(math.sqrt(score.error), score.standard_error / (2 * math.sqrt(score.error)))

    def gap_in_units(self, gap: Score, errors: tuple[float, float]) -> Score:
        unit = sum(errors) or 1  # a − b = (a² − b²) / (a + b)
        return Score(gap.error / unit, gap.standard_error / unit)


class Classes(Family):
    """A prediction is a probability for each class, judged by whether the likeliest is the right one."""

    key, task, baseline = "classes", "classification", "the commonest class"
    loss = headline = MEASURES["error_rate"]

    def losses(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """The chance of a wrong class, when ties are broken at random."""
        by_class = np.ascontiguousarray(predicted.T)  # numpy is slow to reduce along a short last axis
        most = by_class.max(axis=0)
        right = predicted[np.arange(len(observed)), observed.astype(int)] == most
        return np.where(np.isnan(most), np.nan, 1 - right / np.maximum((by_class == most).sum(axis=0), 1))

    def errors(self, observed: np.ndarray, predicted: np.ndarray) -> Errors:
        return {"error_rate": self.score(observed, predicted).error}

    def totals(self, observed: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
        classes = len(self.target.levels)
        return np.bincount(group * classes + observed.astype(int), minlength=groups * classes).reshape(-1, classes)

    def text(self, score: Score) -> str:
        margin = f" ± {percent(score.standard_error)}" if score.standard_error > 0 else ""
        return f"Error {percent(score.error)}{margin}"

    def blank(self, rows: int) -> np.ndarray:
        return np.full((rows, len(self.target.levels)), np.nan)

    def residuals(self, observed: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
        return {}

    def chosen(self, predicted: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(predicted[:, 0]), np.nan, predicted.argmax(axis=1))

    def columns(self, predicted: np.ndarray) -> dict[str, Any]:
        levels = pd.Index(self.target.levels)
        chosen = pd.Categorical.from_codes(np.nan_to_num(self.chosen(predicted), nan=-1).astype(int), levels)
        probabilities = {f"share[{label}]": own for label, own in zip(self.target.labels, predicted.T, strict=True)}
        return {"prediction": chosen.astype(float) if levels.dtype.kind == "f" else chosen, **probabilities}

    def adopted(self, predicted: np.ndarray, other: Family) -> np.ndarray:
        given = pd.DataFrame(predicted, columns=other.target.labels)
        return given.reindex(columns=self.target.labels, fill_value=0.0).to_numpy()


FAMILIES: dict[str, type[Family]] = {family.key: family for family in (Gaussian, Classes)}
