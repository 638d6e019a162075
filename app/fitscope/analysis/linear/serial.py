"""Residuals that follow each other in time."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.splitting import Ordered
from fitscope.data.kinds import Kind
from fitscope.data.roles import runs_one_way

TIME_NAME = re.compile(r"(?i)^t$|time|day|week|month|quarter|period|step|hour|minute|second")


@dataclass(frozen=True)
class Correlation:
    value: float
    column: str | None
    order: np.ndarray  # the training rows' positions, earliest first


def correlation_in_time(result: LinearResult[Any]) -> Correlation | None:
    """The correlation of each residual with the one before, if the rows have a time and it is more than chance."""
    problem, splitter = result.problem, result.plan.splitter
    if len(problem.rows) < 12 or is_perfect(result):
        return None
    dated = splitter.follows_time or splitter.clock is not None
    column = splitter.clock if dated else _counter(result)
    if not dated and column is None:
        return None
    times = Ordered(column).times(result.table, problem.rows)
    # Rows that run along time stay as they are: sorting would interleave series that are stacked.
    earliest_first = np.arange(len(times)) if runs_one_way(times) else np.argsort(times, kind="stable")
    residuals = result.residuals[earliest_first]
    # Along a mere counter, a bend that the model missed would look the same, so take smooth bends out first.
    tested = residuals if dated else residuals - _smooth(residuals)
    if _lag_one(tested) < max(2.7 / np.sqrt(len(residuals)), 0.15):
        return None
    return Correlation(_lag_one(residuals), column, earliest_first)


def is_perfect(result: LinearResult[Any]) -> bool:
    """Whether the residuals are only rounding error, in which no pattern means anything."""
    observed = result.problem.observed
    return result.training_error <= 1e-22 * (observed @ observed) / len(observed)


def _counter(result: LinearResult[Any]) -> str | None:
    """A column that the rows run along: one named like a time, or a feature that rises in equal steps."""
    table, problem = result.table, result.problem
    for name in filter(TIME_NAME.search, table.names):
        values = table.values(name)
        numeric = table.kinds[name] is Kind.NUMBER and name != problem.target.name
        if numeric and runs_one_way(values) and np.count_nonzero(np.diff(values)) > len(values) / 2:
            return name
    for column, values in zip(problem.columns[:100], problem.values, strict=False):
        first = values[1] - values[0]
        if first and values[2] - values[1] == first and (np.diff(values) == first).all():
            return column.name
    return None


def _smooth(values: np.ndarray) -> np.ndarray:
    position = np.linspace(-1, 1, len(values))
    return np.polynomial.Legendre.fit(position, values, 3)(position)


def _lag_one(values: np.ndarray) -> float:
    values = values - values.mean()
    return float(values[1:] @ values[:-1] / (values @ values or 1))
