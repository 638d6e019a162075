"""What can be predicted with no features. A model has to beat it."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.finding import Finding
from fitscope.analysis.problem import Problem
from fitscope.analysis.splitting import Plan
from fitscope.data.table import Table

LEAST_GAIN, PLAIN_GAIN = 0.01, 0.25  # of the baseline's error: too little to matter, and too much to doubt
LAST_VALUE = "the last value"


@dataclass(frozen=True)
class Baseline:
    name: str
    losses: np.ndarray  # of each training row, by the folds


def best(table: Table, problem: Problem, plan: Plan) -> Baseline:
    """A series is held to the last value before each fold, if that does better."""
    average = _average(problem, plan)
    found = [Baseline(problem.family.baseline, problem.losses(average))]
    if plan.splitter.follows_time:
        found.append(Baseline(LAST_VALUE, problem.losses(_last_values(table, problem, plan, average))))
    return min(found, key=lambda baseline: np.nansum(baseline.losses))


def no_better(baseline: Baseline, problem: Problem, plan: Plan, losses: np.ndarray) -> list[Finding]:
    known = ~np.isnan(baseline.losses - losses)
    if known.sum() < 2 or not (unit := baseline.losses[known].mean() or losses[known].mean()):
        return []
    gain = plan.score((baseline.losses - losses) / unit)
    if gain.error > np.clip(2 * np.nan_to_num(gain.standard_error), LEAST_GAIN, PLAIN_GAIN):
        return []
    target, doubt = problem.target.name, ", as far as these rows can tell" if gain.error > LEAST_GAIN else ""
    text = f"On rows that it has not seen, this model predicts {target} no better than {baseline.name} does{doubt}."
    return [Finding("no_better_than_baseline", (target,), text)]


def _average(problem: Problem, plan: Plan) -> np.ndarray:
    """Each row's prediction by the mean, or the classes' shares, of the rows that its fold learns from."""
    groups, group = len(plan.splits) + 1, plan.fold + 1  # the first holds the rows that are only learned from
    totals = plan.splits.learned(problem.family.totals(problem.observed, group, groups))
    means = (totals.T / plan.splits.learned(np.bincount(group, minlength=groups))).T
    return np.concatenate([problem.family.blank(1), means])[group]


def _last_values(table: Table, problem: Problem, plan: Plan, otherwise: np.ndarray) -> np.ndarray:
    """Each row's prediction by the last row of its own series before its fold."""
    order, series = plan.splitter.in_time_order(table, plan.rows)
    fold = plan.fold[order]
    starts = np.append(True, (np.diff(fold) != 0) | (np.diff(series) != 0))
    before = np.flatnonzero(starts)[np.cumsum(starts) - 1] - 1
    is_known = (before >= 0) & (series[before] == series) & (fold[before] < fold)
    predicted, last = otherwise.copy(), problem.observed[order[before[is_known]]]
    predicted[order[is_known]] = problem.family.totals(last, np.arange(len(last)), len(last))
    return predicted
