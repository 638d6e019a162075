"""How well any classifier ranks, and how far its probabilities can be taken at their word, on rows it had not seen."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.family import Classes
from fitscope.analysis.result import Result
from fitscope.errors import NotApplicable

MOST_CURVES, MOST_CORNERS = 10, 400


@dataclass(frozen=True)
class Scored:
    """One class against the rest, the likeliest rows first."""

    code: int
    probability: np.ndarray
    events: np.ndarray  # the weight of each row, if it is of the class
    others: np.ndarray  # and if it is not

    def above(self, threshold: float) -> tuple[float, float]:
        """The events and the others that are predicted to be events."""
        count = np.count_nonzero(self.probability >= threshold)
        return float(self.events[:count].sum()), float(self.others[:count].sum())

    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        """`above` for falling thresholds, from where no row is."""
        ends = np.flatnonzero(np.diff(self.probability, append=-1))
        ends = ends[np.unique(np.linspace(0, len(ends) - 1, MOST_CORNERS).round().astype(int))]
        return np.append(0, np.cumsum(self.events)[ends]), np.append(0, np.cumsum(self.others)[ends])

    def calibration(self, counts_cases: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For bins of about equal weight: the mean probability, the share of events, and that share's 95% interval."""
        weights = self.events + self.others
        cases = weights.sum() if counts_cases else len(weights)
        bins = int(np.clip(min(cases / 20, self.events.sum() / weights.sum() * cases / 3), 3, 12))
        first_alike = np.searchsorted(-self.probability, -self.probability)
        _, own = np.unique(
            ((np.cumsum(weights) - weights)[first_alike] / weights.sum() * bins).astype(int), return_inverse=True
        )
        total = np.bincount(own, weights)
        share, size = (
            np.bincount(own, self.events) / total,
            total if counts_cases else total**2 / np.bincount(own, weights**2),
        )
        half = 1.96 * np.sqrt(np.maximum(share * (1 - share), 0) * size + 0.96)  # Wilson's
        ends = (share * size + 1.92 + np.array([[-1], [1]]) * half) / (size + 3.84)
        return np.bincount(own, weights * self.probability) / total, share, ends


def scored(result: Result) -> list[Scored]:
    """The event, or else each of the commonest classes."""

    def make() -> list[Scored]:
        family, (observed, predicted, weights) = result.family, _validated(result)
        assert isinstance(family, Classes)
        sizes = np.bincount(observed, weights, len(family.target.levels))
        codes = [family.event] if family.are_two else np.sort(np.argsort(-sizes, kind="stable")[:MOST_CURVES]).tolist()
        found = []
        for code in (code for code in codes if 0 < sizes[code] < sizes.sum()):
            order = np.argsort(-predicted[:, code])
            is_event = observed[order] == code
            found.append(Scored(code, predicted[order, code], weights[order] * is_event, weights[order] * ~is_event))
        return found

    if not (found := result.kept(Scored, make)):
        raise NotApplicable("The rows that were validated are all of one class.")
    return found


def confusion(result: Result) -> np.ndarray:
    """True classes × predicted ones."""
    (observed, predicted, weights), classes = _validated(result), len(result.problem.target.levels)
    cells = observed * classes + result.family.chosen(predicted).astype(int)
    return np.bincount(cells, weights, classes**2).reshape(classes, classes)


def _validated(result: Result) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    predicted = result.shown if result.is_growing else result.validated
    observed, predicted, weights = result.plan.shares.apart(result.problem.observed, predicted)
    known = ~np.isnan(predicted[:, 0])
    return observed[known].astype(int), predicted[known], np.ones(known.sum()) if weights is None else weights[known]
