"""Training and validation error at each polynomial degree."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.linear.replicates import FAR_OUT, error_between, overshoot, replicated_feature
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.metrics import simplest_best
from fitscope.analysis.spec import MOST_DEGREE
from fitscope.data.kinds import Kind
from fitscope.errors import InputError, NotApplicable
from fitscope.progress import steps

USUAL = 10
AFFORDABLE_TERMS = {False: 250, True: 100}  # by whether a likelihood is fitted


@dataclass(frozen=True)
class Degrees:
    degrees: np.ndarray
    training: np.ndarray
    validation: np.ndarray
    is_wild: np.ndarray  # it swings far out between the rows, and so is never the best
    by_value: str | None  # the feature whose values were left out whole, if its rows are replicates

    @property
    def best(self) -> int:
        return int(self.degrees[simplest_best(self._merit)])

    @property
    def best_curved(self) -> int:
        return int(self.degrees[1:][simplest_best(self._merit[1:])])

    @property
    def _merit(self) -> np.ndarray:
        return np.where(self.is_wild, np.inf, self.validation)


def ladder(result: LinearResult) -> list[LinearResult]:
    """The same model at degrees 1, 2, …, as far past its own as is affordable."""
    spec, results = result.spec.but(terms=result.terms), []
    if all(column.kind is Kind.CATEGORY for column in result.problem.columns):
        raise NotApplicable("Only numbers and dates have powers, and every feature here is a category.")
    most = min(AFFORDABLE_TERMS[bool(result.family.likelihood)], len(result.problem.rows))
    for degree in range(1, min(max(USUAL, spec.degree + 3), MOST_DEGREE) + 1):
        try:
            step = type(result)(result.table, spec.but(degree=degree))
        except InputError:
            break
        if degree > max(spec.degree, 2) and step.design.width > most:
            break
        results.append(step)
    return results


def degree_errors(result: LinearResult) -> Degrees:
    # The highest goes first: the summaries of the others are cut from its own.
    rungs, feature = steps("Trying degrees", ladder(result)[::-1]), replicated_feature(result)

    def judged(rung: LinearResult) -> float:
        """With subjects, a curve must hold both between the values and for new subjects."""
        between = error_between(rung, feature) if feature else np.nan
        return float(np.fmax(between, rung.criterion.error if np.isnan(between) or rung.plan.splitter.subject else 0))

    errors = [(rung.training_error, judged(rung), overshoot(rung)[0]) for rung in rungs]
    training, validation, beyond = np.array(errors[::-1]).T
    return Degrees(np.arange(1, len(errors) + 1), training, validation, beyond > FAR_OUT, feature)
