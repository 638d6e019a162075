"""Trying a finding's remedy before it is offered."""

from dataclasses import dataclass

from fitscope.analysis.models import finish, start
from fitscope.analysis.result import Result
from fitscope.errors import InputError, Remedy
from fitscope.project.state import State
from fitscope.wording import alike

HARM = 1.02  # times the squared error or the deviance: 1% of an RMSE
MOST_ROWS_FOR_TREES = 20_000  # on more, a forest is too much work to grow unasked
KEEP_THE_ERROR = {"robust", "covariance"}


@dataclass(frozen=True)
class Trial:
    effect: str = ""  # on the headline
    is_offered: bool = True


def tried(state: State, result: Result, remedy: Remedy) -> Trial:
    """`result` is the fit of `state`."""
    if not remedy.leave_out and remedy.settings.keys() <= KEEP_THE_ERROR:
        return Trial()
    try:
        after = state.remedied(remedy)
        if after.spec.uses("trees") and len(after.table) > MOST_ROWS_FOR_TREES:
            return Trial()
        other = finish(start(after.table, after.spec))
        score, family = other.honest_score, other.family
    except InputError:
        return Trial(is_offered=False)
    figure = family.figures(score)[0]
    if family.short_name == result.family.short_name:  # no finer than either headline
        figure = min(figure, family.figures(result.honest_score, score.error)[2], key=len)
    effect = f"{family.short_name} → {figure}"
    if not remedy.is_cure:
        return Trial(effect)
    before, now = _loss(result), _loss(other)
    headline_disagrees = (now > before) != (score.error > result.honest_score.error)
    if family.likelihood and headline_disagrees:
        effect = f"{family.criterion} {' → '.join(alike([before, now], before / 10))}"
    return Trial(effect, not now > HARM * before)


def _loss(result: Result) -> float:
    """A count of mistakes is too coarse to choose by."""
    return result.plan.score(
        result.deviances(result.honest) if result.family.likelihood else result.honest_losses
    ).error
