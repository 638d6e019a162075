"""The answer in words: what predicts the target, how closely, and against what. It claims no cause."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from fitscope.abridging import LONG, boilerplate_of, briefly
from fitscope.analysis.baseline import LAST_VALUE, LEAST_GAIN, Baseline
from fitscope.analysis.family import Classes, Family
from fitscope.analysis.finding import GIVEN_AWAY, NO_BETTER, Finding
from fitscope.analysis.metrics import Errors, Score
from fitscope.analysis.problem import Problem
from fitscope.analysis.splitting import Plan
from fitscope.data.table import Table
from fitscope.wording import listed, number

MOST_NAMED, FEW_ROWS = 3, 15
LEAST_SHARE = 0.1  # of all that is predicted, for a column to be named
CLEAR_GAIN = 0.95  # of the baseline's error


class Fit(Protocol):
    """What the answer needs of a result."""

    table: Table
    problem: Problem
    plan: Plan

    @property
    def family(self) -> Family: ...
    @property
    def honest_score(self) -> Score: ...
    @property
    def baseline(self) -> Baseline: ...
    @property
    def verdicts(self) -> list[Finding]: ...

    @property
    def honest(self) -> np.ndarray: ...
    def importance_shares(self) -> np.ndarray: ...
    def linked(self, strictly: bool = False) -> list[int] | None: ...
    def errors_of(self, predicted: np.ndarray) -> Errors: ...
    def deviances(self, predicted: np.ndarray) -> np.ndarray: ...


def answer(fit: Fit) -> str:
    verdicts, (target,) = {own.code: own for own in fit.verdicts}, _short(fit, [fit.problem.target.name])
    if GIVEN_AWAY in verdicts:
        names = _short(fit, verdicts[GIVEN_AWAY].columns)
        return f"There is no answer to trust yet, since {listed(names, 2)} may simply give {target} away."
    if NO_BETTER not in verdicts:
        rows = fit.plan.cases
        caution = f" With only {rows} rows, that may be chance." if rows < FEW_ROWS else ""
        return f"{_predictors(fit, target)} {_closeness(fit, is_better=True)}{caution}"
    said = f"This model does not predict {target} any better than a simple guess"
    if fit.honest_score.error < (1 - LEAST_GAIN) * _baseline_error(fit):
        said = f"These rows cannot show that this model predicts {target} better than a simple guess"
    linked = _short(fit, [fit.problem.features[at] for at in fit.linked(strictly=True) or ()])
    still = f" Even so, {listed(linked, 2)} {'goes' if len(linked) == 1 else 'go'} with it beyond chance."
    return f"{said}. {_closeness(fit, is_better=False)}{still if linked else ''}"


def _predictors(fit: Fit, target: str) -> str:
    features, shares, linked = fit.problem.features, fit.importance_shares(), fit.linked()
    order = np.argsort(-shares, kind="stable").tolist()
    leading = [at for at in order if shares[at] >= min(LEAST_SHARE, shares.max() / 2)]
    # Columns that overlap can predict together though none stands out alone.
    named = [at for at in leading if linked is None or at in linked][:MOST_NAMED] or order[:1]
    names, is_one = listed(_short(fit, [features[at] for at in named])), len(named) == 1
    if len(named) == len(features):
        return f"{names} {'predicts' if is_one else 'predict'} {target}."
    if shares[named].sum() < 0.5 or (linked is not None and order[0] not in linked):
        return f"Several columns predict {target} together, led by {names}."
    return f"The main {'predictor' if is_one else 'predictors'} of {target} {'is' if is_one else 'are'} {names}."


def _closeness(fit: Fit, is_better: bool) -> str:
    family, score, plain = fit.family, fit.honest_score, _baseline_error(fit)
    error, _, guessing = family.figures(score, plain)
    usual = (
        "the commonest class" if isinstance(family, Classes) else "one rate for all" if family.exposure else "the mean"
    )
    guess = "repeating the last value known" if fit.baseline.name == LAST_VALUE else f"guessing {usual}"
    says_little = is_better and not score.error < CLEAR_GAIN * plain
    if isinstance(family, Classes):
        if says_little:  # as where a class is rare, and is never the likeliest
            auc, two = fit.errors_of(fit.honest)["auc"], "one row of a class and one of another"
            said = f"It gets {error} of rows wrong, against {guessing} by {guess}, but it ranks them"
            return f"{said}: given {two}, it tells which is which {auc:.0%} of the time, against 50% by chance."
        return f"It gets {error} of rows wrong, against {guessing} by {guess}."
    if says_little and family.likelihood:
        both = (fit.plan.score(fit.deviances(own)).error for own in (fit.honest, fit.baseline.predicted))
        return f"Its misfit (deviance) is {number(next(both), 3)}, against {number(next(both), 3)} by {guess}."
    written = fit.table.formats.get(family.target.name)
    unit = f" {written.unit}" if written and written.unit else ""
    return f"{_horizon(fit)} is typically off by {error}{unit}, against {guessing} by {guess}."


def _horizon(fit: Fit) -> str:
    """Model and baseline both predict a whole fold of a series from before its start."""
    plan = fit.plan
    if fit.baseline.name != LAST_VALUE:
        return "It"
    steps = len(np.unique(plan.splitter.times(fit.table, plan.rows)[plan.fold == len(plan.splits) - 1]))
    return "One step ahead, it" if steps == 1 else f"Looking up to {steps:,} steps ahead, it"


def _baseline_error(fit: Fit) -> float:
    """On the rows that the headline is for."""
    problem = fit.problem.in_units
    losses = fit.plan.shares.by_row(problem.family.losses, problem.observed, fit.baseline.predicted)
    is_unscored = np.isnan(fit.honest).reshape(len(losses), -1).any(axis=1)
    return fit.plan.score(np.where(is_unscored, np.nan, losses)).error


def _short(fit: Fit, names: Sequence[str]) -> list[str]:
    shared = boilerplate_of(fit.table.names) if any(len(name) > LONG for name in names) else ()
    return [briefly(name, shared) for name in names]
