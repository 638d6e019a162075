"""Adjusted means: what the model predicts on average, were every row given one level."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from fitscope.analysis.covariance import NORMAL, Covariance, Inference
from fitscope.analysis.family import Classes
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.predictor import Predictor
from fitscope.analysis.problem import Problem
from fitscope.data.kinds import label_of
from fitscope.data.roles.values import present
from fitscope.errors import InputError
from fitscope.progress import steps
from fitscope.wording import chance, listed

MOST_LEVELS, MOST_VALUES = 100, 12  # of a category, and of a number that can stand for one
MEAN = Measure("mean", "The average prediction over all the rows, were each given this level.")
DIFFERENCE = Measure("difference", "The first level's adjusted mean less the second's.")
P = Measure("p", "Allowing for the number of pairs, by Tukey's method.", chance)
LOW, HIGH = (Measure(end, "An end of the 95% interval.") for end in ("low", "high"))


def levels_of(problem: Problem, name: str) -> np.ndarray:
    if name not in problem.features:
        raise InputError(f"{name} is no feature of this model. Its features are {listed(problem.features, 10)}.")
    if len(problem.target.levels) > 2:
        raise InputError(f"Adjusted means need a number or two classes, and {problem.target.name} has more.")
    at = problem.features.index(name)
    levels = np.unique(present(problem.training(problem.values[at])))
    if len(levels) > (most := MOST_LEVELS if problem.columns[at].levels else MOST_VALUES):
        raise InputError(f"{name} has {len(levels):,} different values, and adjusted means take at most {most}.")
    return levels


def given_each(problem: Problem, name: str) -> Iterator[list[np.ndarray]]:
    """The training rows' features, once for each level."""
    for level in steps("Adjusted means", levels_of(problem, name).tolist()):
        constant = np.full(len(problem.rows), level)
        yield problem.followed(
            [
                constant if own == name else values
                for own, values in zip(problem.features, problem.training_values, strict=True)
            ]
        )


@dataclass(frozen=True)
class Adjusted:
    levels: np.ndarray
    labels: list[str]
    values: np.ndarray  # NaN for a level that some rows' other values were never seen with
    bounds: tuple[float, float]  # that a mean cannot pass
    covariance: Covariance | None = None
    slopes: np.ndarray | None = None  # of each mean, in the coefficients that the covariance keeps

    @classmethod
    def of(cls, problem: Problem, predictor: Predictor, name: str) -> "Adjusted":
        """With no intervals."""
        family, means = predictor.family, []
        for values in given_each(problem, name):
            found = predictor.estimate(values, intervals=True)
            own = found.value[:, family.event] if isinstance(family, Classes) else family.expected(found.value)
            is_known = found.undetermined is None or not found.undetermined.any()
            means.append(np.average(own, weights=problem.plan.weights) if is_known else np.nan)
        levels, column = levels_of(problem, name), problem.columns[problem.features.index(name)]
        labels = [column.text(level) if column.kind != "number" else label_of(level) for level in levels.tolist()]
        is_positive = family.likelihood or problem.in_units is not problem
        return cls(
            levels, labels, np.array(means), (0 if is_positive else -np.inf, 1 if family.target.levels else np.inf)
        )

    def means(self) -> Listing:
        found, (least, most) = self._inference(np.eye(len(self.values))), self.bounds
        ends = np.array([found.low, found.high]) - self.values
        if most == 1:  # an interval on the link's scale stays within the bounds
            ends = special.expit(special.logit(self.values) + ends / (self.values * (1 - self.values)))
        else:
            ends = self.values * np.exp(ends / self.values) if least == 0 else self.values + ends
        return Listing("level", self.labels, {MEAN: self.values, LOW: ends[0], HIGH: ends[1]}, note=self._note)

    def differences(self) -> Listing:
        (first, second), count = np.triu_indices(len(self.values), 1), len(self.values)
        contrasts = np.eye(count)[first] - np.eye(count)[second]
        found, half, p = self._inference(contrasts), np.full(len(first), np.nan), np.full(len(first), np.nan)
        if self.covariance and self.slopes is not None and len(first):
            df = float(np.min(self.covariance.errors(contrasts @ self.slopes)[1]))
            critical, p = _tukey(np.abs(found.t), count, df)
            half = critical * found.standard_error
        columns = {"second": [self.labels[at] for at in second], DIFFERENCE: found.estimate}
        columns |= {LOW: found.estimate - half, HIGH: found.estimate + half, P: p}
        return Listing("first", [self.labels[at] for at in first], columns, note=self._note)

    @property
    def _note(self) -> str:
        return f"95% intervals: {self.covariance.name}." if self.covariance else "Only a plain fit has intervals."

    def _inference(self, contrasts: np.ndarray) -> Inference:
        estimate = np.where(contrasts, contrasts * self.values, 0).sum(axis=1)
        if self.covariance is None or self.slopes is None:
            return Inference.of(estimate, estimate * np.nan, NORMAL)
        return Inference.of(estimate, *self.covariance.errors(contrasts @ self.slopes))


def _tukey(t: np.ndarray, levels: int, df: float) -> tuple[float, np.ndarray]:
    """The |t| that any pair passes by chance in 5% of tables, and the chance of each of `t`."""
    z, spread, weights = np.linspace(-9, 9, 181), np.ones(1), np.ones(1)
    if df < 1e7:  # the estimated spread, in even steps of its logarithm
        logs = np.linspace(-min(40 / df + 7 / np.sqrt(df), 40), min(6 / np.sqrt(df), 2.5), 400)
        spread, density = np.exp(logs), df * (logs - np.expm1(2 * logs) / 2)
        weights = np.exp(density) / np.exp(density).sum()
    ranges = np.linspace(0, 16, 1601)
    below = special.ndtr(z - ranges[:, None]) / special.ndtr(z)  # given the largest, that another is out of range
    with np.errstate(divide="ignore"):
        outside = -np.expm1((levels - 1) * np.log1p(-below))
    wider = np.log((outside * np.exp(-(z**2) / 2) * special.ndtr(z) ** (levels - 1)).sum(axis=1))

    def chances(own: np.ndarray) -> np.ndarray:
        return np.exp(np.interp(np.sqrt(2) * own[:, None] * spread, ranges, wider - wider[0])) @ weights

    tried = np.geomspace(1, 500, 4000)
    return float(np.interp(-np.log(0.05), -np.log(chances(tried)), tried)), chances(t)
