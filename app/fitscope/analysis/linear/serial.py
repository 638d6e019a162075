"""Residuals that follow each other in time."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.rough import clustering
from fitscope.analysis.splitting import Splitter
from fitscope.data.kinds import Kind
from fitscope.data.roles import names
from fitscope.data.roles.clocks import Clock
from fitscope.data.roles.values import is_evenly_spaced, lag_one, runs_one_way, without_trend

STRETCHES = 20


@dataclass(frozen=True)
class Serial:
    clock: Clock | None  # or else the rows' own order
    order: np.ndarray  # the training rows' positions: one series after another, each from its start
    series: np.ndarray  # of each, in that order
    correlation: float  # of each residual with the one before
    chance: float  # of residuals so alike, if they were independent


def in_time(result: LinearResult) -> Serial | None:
    """None if the rows have no time."""

    def make() -> Serial | None:
        splitter = result.plan.splitter
        if splitter.follows_time or splitter.clock:
            return along(result, splitter)
        counter = _counter(result)
        # Along a mere counter, a bend that the model missed would look the same, so smooth bends do not count.
        return along(result, replace(splitter, clock=Clock(counter)), bends_count=False) if counter else None

    return None if len(result.problem.rows) < 12 or is_perfect(result) else result.kept(Serial, make)


def along(result: LinearResult, splitter: Splitter, bends_count: bool = True) -> Serial:
    order, series = splitter.in_time_order(result.table, result.problem.rows)
    residuals = result.residuals[order] / (result.spread or 1)
    tested, count = residuals if bends_count else without_trend(residuals), len(residuals)
    z = (step := lag_one(tested)) * np.sqrt(count) + 1 / np.sqrt(count)
    # Residuals that alternate seldom mislead, and a slow drift can hide under much noise.
    chances = [special.ndtr(-z) if step > 0.05 else 1, 10 * special.ndtr(z) if step < -0.1 else 1]
    if count >= 5 * STRETCHES:
        chances.append(3 * clustering(tested, np.arange(count) * STRETCHES // count)[1])
    return Serial(splitter.clock, order, series, lag_one(residuals), float(min(chances)))


def is_perfect(result: LinearResult) -> bool:
    """Whether the residuals are only rounding error, in which no pattern means anything."""
    if result.family.likelihood:
        return result.training_error < 1e-9
    observed = result.problem.observed
    return result.training_error <= 1e-22 * (observed @ observed) / len(observed)


def _counter(result: LinearResult) -> str | None:
    """A column that the rows run along: one named like a time, or a feature that rises in equal steps."""
    table, problem = result.table, result.problem
    for name in filter(names.is_about_time, table.names[:200]):
        values = table.values(name)
        numeric = table.kinds[name] is Kind.NUMBER and name != problem.target.name
        runs = numeric and runs_one_way(values) and np.count_nonzero(np.diff(values)) > len(values) / 2
        if runs and is_evenly_spaced(values):
            return name
    for column, values in zip(problem.columns[:100], problem.values, strict=False):
        first = values[1] - values[0]
        if (
            first
            and not names.has(column.name, names.AMOUNTS | names.TREATMENTS)
            and values[2] - values[1] == first
            and (np.diff(values) == first).all()
        ):
            return column.name
    return None
