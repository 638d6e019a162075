"""Trying a finding's remedy before it is offered."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.models import finish, start
from fitscope.analysis.result import Result
from fitscope.errors import InputError, Remedy
from fitscope.project.state import State
from fitscope.wording import alike

HARM = 1.005  # times the squared error or the deviance
MOST_ROWS_FOR_TREES = 20_000  # on more, a forest is too much work to grow unasked
FEW_CELLS, MOST_CELLS = 5_000, 2_000_000  # for a spline, which is tried roughly above the one and not above the other
KEEP_THE_ERROR = {"robust", "covariance"}


@dataclass(frozen=True)
class Trial:
    effect: str = ""  # on the headline
    is_offered: bool = True


def is_quick(remedy: Remedy) -> bool:
    return not any("spline(" in term for term in remedy.settings.get("terms", ()))


def tried(state: State, result: Result, remedy: Remedy) -> Trial:
    """`result` is the fit of `state`."""
    if not remedy.leave_out and remedy.settings.keys() <= KEEP_THE_ERROR:
        return Trial()
    try:
        after = state.remedied(remedy)
        is_dear = after.spec.uses("trees") and len(after.table) > MOST_ROWS_FOR_TREES
        if is_dear or (not is_quick(remedy) and _cells(result) > MOST_CELLS):
            return Trial()
        other = finish(start(after.table, after.spec))
        # Choosing knots afresh in every fold is the bulk of the work, and changes little where the rows are many.
        is_rough = not is_quick(remedy) and _cells(result) > FEW_CELLS
        predicted, family = other.validated if is_rough else other.honest, other.family
        score = other.plan.score(other.losses(predicted))
    except InputError:
        return Trial(is_offered=False)
    figure = family.figures(score)[0]
    if family.short_name == result.family.short_name:  # no finer than either headline
        figure = min(figure, family.figures(result.honest_score, score.error)[2], key=len)
    effect = f"{family.short_name} → {'about ' if is_rough else ''}{figure}"
    if not remedy.is_cure:
        return Trial(f"{effect} on the rest" if remedy.leave_out else effect)
    before, now = _loss(result, result.honest), _loss(other, predicted)
    headline_disagrees = (now > before) != (score.error > result.honest_score.error)
    if family.likelihood and headline_disagrees:
        effect = f"{family.criterion} {' → '.join(alike([before, now], before / 10))}"
    return Trial(effect, not now > HARM * before)


def _cells(result: Result) -> int:
    return len(result.problem.rows) * len(result.problem.columns)


def _loss(result: Result, predicted: np.ndarray) -> float:
    """A count of mistakes is too coarse to choose by."""
    return result.plan.score((result.deviances if result.family.likelihood else result.losses)(predicted)).error
