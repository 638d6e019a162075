"""The value of a feature at which a model predicts a given target, as read off a calibration curve."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fitscope.analysis.family import Classes
from fitscope.analysis.plot_data import slices
from fitscope.analysis.result import Result
from fitscope.errors import InputError
from fitscope.wording import number


class Solution(NamedTuple):
    value: float
    low: float  # of the values whose 95% interval holds the target; infinite where they do not end
    high: float
    others: int  # solutions within the data


def solve(result: Result, point: np.ndarray, feature: int, target: float) -> Solution:
    """The solution nearest to `point`, and within the data if any is. For two classes the target is a probability."""
    problem, family, predictor = result.problem, result.family, result.with_intervals
    if problem.columns[feature].levels or len(problem.target.levels) > 2:
        raise InputError("Only a number or a date can be solved for, and only from a number or a probability.")

    def gaps(x: np.ndarray) -> np.ndarray:
        """Of the prediction, and of its interval's ends. A logged target's reading is a typical one, not a mean."""
        found = predictor.expect(slices.varying(problem, point, {feature: x}), intervals=True)
        value = found.value[:, family.event] if isinstance(family, Classes) else family.median(found.value)
        ends = found.band if family.likelihood else found.prediction
        return np.vstack([value, np.full((2, len(x)), np.nan) if ends is None else ends]) - target

    x = slices.far_grid(problem, feature, 801)
    own = gaps(x)
    if not len(at := np.flatnonzero(np.diff(1.0 * (own[0] > 0) + 0 * own[0]) ** 2 > 0)):
        raise InputError(f"No value of {problem.features[feature]} near the data gives {number(target)}.")
    inside = at[(x[at + 1] >= problem.domain.low[feature]) & (x[at] <= problem.domain.high[feature])]
    best = min(inside if len(inside) else at, key=lambda place: abs(x[place] - point[feature]))
    value = _crossing(lambda some: gaps(some)[0] > 0, x[best], x[best + 1])

    def is_out(some: np.ndarray) -> np.ndarray:
        return np.prod(gaps(some)[1:], axis=0) > 0

    out = x[own[1] * own[2] > 0]
    low = _crossing(is_out, value, out[out < value][-1]) if (out < value).any() else -np.inf
    high = _crossing(is_out, value, out[out > value][0]) if (out > value).any() else np.inf
    return Solution(value, low, high, max(len(inside) - 1, 0))


def _crossing(flags: Callable[[np.ndarray], np.ndarray], start: float, end: float) -> float:
    """Where they first change on the way."""
    for _ in range(6):
        own = flags(x := np.linspace(start, end, 65))
        at = max(int(np.argmax(own != own[0])), 1)
        start, end = x[at - 1], x[at]
    return float(start + end) / 2
