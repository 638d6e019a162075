"""The mean squared error of a straight line, over its slope and intercept."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.linear.ols import OlsResult
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.plot_data.bowls import Bowl
from fitscope.analysis.result import Result
from fitscope.data.kinds import Kind
from fitscope.data.shapes import is_plain
from fitscope.errors import NotApplicable


@dataclass(frozen=True)
class Surface:
    """A point is (slope, height at `origin`), for one feature with the others held at their means."""

    feature: int
    origin: float
    bowl: Bowl
    least: float
    reach: np.ndarray  # half the width and height worth showing

    def error(self, points: np.ndarray) -> np.ndarray:
        return self.least + self.bowl.height(points)


def is_straight(result: Result) -> bool:
    """Whether the target is a straight line in each feature."""
    return (not result.spec.terms or all(map(is_plain, result.effects))) and not (
        result.spec.is_polynomial or result.spec.log_target
    )


def has_surface(result: Result) -> bool:
    """Whether it is least squares with a straight line, an intercept and a slope."""
    has_slope = any(column.kind is not Kind.CATEGORY for column in result.problem.columns)
    return isinstance(result, OlsResult) and is_straight(result) and result.spec.intercept and has_slope


def surface(result: LinearResult, name: str | None) -> Surface:
    problem, basis, scaling = result.problem, result.design.basis, result.fitter.system.scaling
    numeric = [index for index in result.ranked_features() if problem.columns[index].kind is not Kind.CATEGORY]
    feature = next((index for index in numeric if problem.features[index] == name), numeric[0])
    term = int(np.flatnonzero(basis.source == feature)[0])
    if not scaling.gain[term]:
        raise NotApplicable(f"{problem.features[feature]} does not vary, so it has no slope.")
    factor = basis.factors[term]
    mean = factor.centre + scaling.mean[term] * factor.scale
    deviation, slope = factor.scale / scaling.gain[term], result.solution.values[term + 1] / factor.scale
    # Far from zero, the true intercept would turn the bowl into a valley too narrow to see.
    origin = 0.0 if abs(mean) < 3 * deviation else mean
    shift = mean - origin
    centre = np.array([slope, scaling.mean[-1] + result.design.y_centre - slope * shift])
    bowl = Bowl(np.array([[deviation**2 + shift**2, shift], [shift, 1]]), centre)
    spread = 1.3 * np.sqrt(result.training_error + (slope * deviation) ** 2) / deviation
    return Surface(feature, origin, bowl, result.training_error, spread * np.array([1, np.hypot(deviation, shift)]))
