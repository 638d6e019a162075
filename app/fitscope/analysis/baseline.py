"""What can be predicted with no features. A model has to beat it."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.family import Classes, Family
from fitscope.analysis.finding import NO_BETTER, Finding
from fitscope.analysis.metrics import score_of
from fitscope.analysis.problem import Problem
from fitscope.analysis.splitting import Plan
from fitscope.data.table import Table

LEAST_GAIN, PLAIN_GAIN = 0.01, 0.25  # of the baseline's error: too little to matter, and too much to doubt
LAST_VALUE = "the last value"


@dataclass(frozen=True)
class Baseline:
    name: str
    predicted: np.ndarray  # for each training row, by the folds


def best(table: Table, problem: Problem, plan: Plan) -> Baseline:
    """A series is held to the last value before each fold, if that does better."""
    family, average = problem.family, _average(problem, plan)
    found = [Baseline(family.baseline, average)]
    if plan.splitter.follows_time:
        last = _last_values(table, problem, plan, average)
        # A likelihood cannot forgive a sure guess, so for those it is hedged.
        found += [
            Baseline(LAST_VALUE, t * last + (1 - t) * average) for t in ((0.5, 0.9) if family.likelihood else (1,))
        ]
    found = [Baseline(own.name, problem.exposed(own.predicted, plan.rows)) for own in found]
    return min(
        found,
        key=lambda own: plan.score(family.deviances(problem.observed, own.predicted)).error if len(found) > 1 else 0,
    )


def no_better(
    baseline: Baseline, family: Family, observed: np.ndarray, plan: Plan, predicted: np.ndarray
) -> list[Finding]:
    """A classifier that ranks the rows is of use, even if its probabilities are poor."""
    plain, own = (plan.shares.by_row(family.deviances, observed, each) for each in (baseline.predicted, predicted))
    known = ~np.isnan(plain - own)
    if known.sum() < 2 or not (unit := plan.score(np.where(known, plain, np.nan)).error or plan.score(own).error):
        return []
    gain = plan.score((plain - own) / unit)
    if gain.error > np.clip(2 * np.nan_to_num(gain.standard_error), LEAST_GAIN, PLAIN_GAIN):
        return []
    if isinstance(family, Classes):
        (classes, shares, weights), guesses = plan.shares.apart(observed, predicted), plan.shares.of(baseline.predicted)
        known, influence = ~np.isnan(shares[:, 0] - guesses[:, 0]), np.full(len(classes), np.nan)
        weights = None if weights is None else weights[known]
        auc, influence[known] = family.ranking(classes[known], shares[known], weights)
        to_beat = max(family.ranking(classes[known], guesses[known], weights)[0], 0.5)
        margin = score_of(influence, None, plan.shares.weights, True) if plan.is_aggregated else plan.score(influence)
        if auc - to_beat > max(2 * margin.standard_error, LEAST_GAIN):
            return []
    target, doubt = family.target.name, ", as far as these rows can tell" if gain.error > LEAST_GAIN else ""
    text = f"On rows that it has not seen, this model predicts {target} no better than by {baseline.name}{doubt}."
    return [Finding(NO_BETTER, (target,), text)]


def _average(problem: Problem, plan: Plan) -> np.ndarray:
    """Each row's prediction by the mean, the rate or the classes' shares of the rows that its fold learns from."""
    groups, group = len(plan.splits) + 1, plan.fold + 1  # the first holds the rows that are only learned from
    totals = problem.family.totals(problem.observed, group, groups, plan.weights)
    sizes = np.bincount(group, plan.weighted(problem.exposed(np.ones(len(group)), plan.rows)), groups)
    if plan.is_aggregated:
        return (totals.sum(axis=0, keepdims=True) / sizes.sum())[0 * group]
    means = (plan.splits.learned(totals).T / plan.splits.learned(sizes)).T
    return np.concatenate([problem.family.blank(1), means])[group]


def _last_values(table: Table, problem: Problem, plan: Plan, otherwise: np.ndarray) -> np.ndarray:
    """Each row's prediction by the last row of its own series before its fold."""
    order, series = plan.splitter.in_time_order(table, plan.rows)
    fold = plan.fold[order]
    starts = np.append(True, (np.diff(fold) != 0) | (np.diff(series) != 0))
    before = np.flatnonzero(starts)[np.cumsum(starts) - 1] - 1
    is_known = (before >= 0) & (series[before] == series) & (fold[before] < fold)
    predicted, rates = otherwise.copy(), problem.observed / problem.exposed(np.ones(len(order)), plan.rows)
    predicted[order[is_known]] = problem.family.certain(rates[order[before[is_known]]])
    return predicted
