"""The answer in words: what predicts the target, how closely, and against what. It claims no cause."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from fitscope.abridging import abridged, boilerplate_of
from fitscope.analysis.baseline import LAST_VALUE, LEAST_GAIN
from fitscope.analysis.family import Classes
from fitscope.analysis.finding import GIVEN_AWAY, NO_BETTER
from fitscope.wording import listed, number

if TYPE_CHECKING:
    from fitscope.analysis.result import Result

MOST_NAMED, LONGEST_NAME = 3, 32
LEAST_SHARE = 0.1  # of all that is predicted, for a column to be named
CLEAR_GAIN = 0.95  # of the baseline's error


def answer(result: "Result") -> str:
    verdicts, (target,) = {own.code: own for own in result.verdicts}, _short(result, [result.problem.target.name])
    if GIVEN_AWAY in verdicts:
        names = _short(result, verdicts[GIVEN_AWAY].columns)
        return f"There is no answer to trust yet, since {listed(names, 2)} may simply give {target} away."
    if NO_BETTER not in verdicts:
        return f"{_predictors(result, target)} {_closeness(result, is_better=True)}"
    said = f"This model does not predict {target} any better than a simple guess"
    if result.honest_score.error < (1 - LEAST_GAIN) * _baseline_error(result):
        said = f"These rows cannot show that this model predicts {target} better than a simple guess"
    linked = _short(result, [result.problem.features[at] for at in result.linked(strictly=True) or ()])
    still = f" Even so, {listed(linked, 2)} {'goes' if len(linked) == 1 else 'go'} with it beyond chance."
    return f"{said}. {_closeness(result, is_better=False)}{still if linked else ''}"


def _predictors(result: "Result", target: str) -> str:
    features, shares, linked = result.problem.features, result.importance_shares(), result.linked()
    order = np.argsort(-shares, kind="stable").tolist()
    leading = [at for at in order if shares[at] >= min(LEAST_SHARE, shares.max() / 2)]
    # Columns that overlap can predict together though none stands out alone.
    named = [at for at in leading if linked is None or at in linked or at == order[0]][:MOST_NAMED]
    names, is_one = listed(_short(result, [features[at] for at in named])), len(named) == 1
    if len(named) == len(features):
        return f"{names} {'predicts' if is_one else 'predict'} {target}."
    if shares[named].sum() < 0.5 or (linked is not None and order[0] not in linked):
        return f"Several columns predict {target} together, led by {names}."
    return f"The main {'predictor' if is_one else 'predictors'} of {target} {'is' if is_one else 'are'} {names}."


def _closeness(result: "Result", is_better: bool) -> str:
    family, score, plain = result.family, result.honest_score, _baseline_error(result)
    error, _, guessing = family.figures(score, plain)
    guess = "repeating the last value" if result.baseline.name == LAST_VALUE else "guessing the mean"
    says_little = is_better and not score.error < CLEAR_GAIN * plain
    if isinstance(family, Classes):
        if says_little:  # as where a class is rare, and is never the likeliest
            auc, two = result.errors_of(result.honest)["auc"], "one row of a class and one of another"
            return f"Given {two}, it tells which is which {auc:.0%} of the time, against 50% by chance."
        guess = guess.replace("the mean", "the commonest class")
        return f"It gets {error} of rows wrong, against {guessing} by {guess}."
    guess = guess.replace("the mean", "one rate for all") if family.exposure else guess
    if says_little and family.likelihood:
        both = (result.plan.score(result.deviances(own)).error for own in (result.honest, result.baseline.predicted))
        return f"Its misfit (deviance) is {number(next(both), 3)}, against {number(next(both), 3)} by {guess}."
    written = result.table.formats.get(family.target.name)
    unit = f" {written.unit}" if written and written.unit else ""
    return f"It is typically off by {error}{unit}, against {guessing} by {guess}."


def _baseline_error(result: "Result") -> float:
    """On the rows that the headline is for."""
    problem = result.problem.in_units
    losses = result.plan.shares.by_row(problem.family.losses, problem.observed, result.baseline.predicted)
    return result.plan.score(np.where(np.isnan(result.honest_losses), np.nan, losses)).error


def _short(result: "Result", names: Sequence[str]) -> list[str]:
    shared = boilerplate_of(result.table.names) if any(len(name) > LONGEST_NAME for name in names) else ()
    return [
        name if len(name) <= LONGEST_NAME else f"“{abridged(name, lambda text: len(text) <= LONGEST_NAME, shared)}”"
        for name in names
    ]
