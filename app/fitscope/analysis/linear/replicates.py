"""Judging a curve where its feature has few values. Rows at one value would vouch for any curve through it."""

import numpy as np

from fitscope.analysis.linear.design import term_block
from fitscope.analysis.linear.result import LinearResult
from fitscope.data.kinds import Kind
from fitscope.data.roles.values import distinct, present
from fitscope.errors import InputError

FEW_VALUES = 30
FAR_OUT = 0.25


def replicated_feature(result: LinearResult) -> str | None:
    """The leading number, if it takes a few values again and again. A series is judged on its future instead."""

    def find() -> str | None:
        problem, straight = result.problem, type(result)(result.table, result.spec.but(degree=1, terms=result.terms))
        numbers = (at for at in straight.ranked_features() if problem.columns[at].kind is not Kind.CATEGORY)
        for at in numbers:
            if (count := distinct(problem.training(problem.values[at]))) > 2:
                return problem.features[at] if count <= min(FEW_VALUES, 0.7 * len(problem.rows)) else None
        return None

    return None if result.plan.splitter.follows_time else result.kept(replicated_feature, find)


def error_between(result: LinearResult, feature: str) -> float:
    """The error at each value when all its rows are left out. The two ends are not scored: that is extrapolation."""
    table, spec = (
        result.table,
        result.spec.but(features=result.problem.features, terms=result.settled.terms, holdout=0),
    )
    if len(result.plan.held_out):
        table = table.leaving_out(~np.isin(np.arange(len(table)), result.problem.rows))
    spec = spec.but(penalty=result.penalty) if spec.is_tuned else spec
    try:
        other = type(result)(table, spec.but(group=feature, validation="random", folds=FEW_VALUES, covariance=None))
    except InputError:
        return np.nan
    values = table.values(feature)[other.problem.rows]
    is_inner = (values > np.nanmin(values)) & (values < np.nanmax(values))
    return other.plan.score(
        np.where(is_inner, other.family.deviances(other.problem.observed, other.validated), np.nan)
    ).error


def overshoot(result: LinearResult) -> tuple[float, str | None]:
    """How far the curve strays, between the rows, past all its values at them; and along which feature.

    It is a share of the target's range.
    """
    problem, basis = result.problem, result.design.basis
    found: list[tuple[float, str | None]] = [(0.0, None)]
    span = 1 if problem.target.levels else np.ptp(problem.observed_range) or 1
    numbers = [at for at in result.ranked_features() if problem.columns[at].kind is not Kind.CATEGORY]
    for at in numbers[:10] if any(len(term.features) == 1 for term in basis.products) else ():
        seen = np.unique(present(problem.training(problem.values[at])))
        if len(seen) > 200:  # it is in the widest gaps that a curve swings
            gaps = np.argpartition(np.diff(seen), -50)[-50:]
            seen = seen[np.unique([*gaps, *gaps + 1, *np.linspace(0, len(seen) - 1, 100).astype(int)])]
        x = np.concatenate([seen, np.linspace(seen[0], seen[-1], 200)])
        values = [x if own == at else np.full(len(x), typical) for own, typical in enumerate(problem.typical)]
        curve = result.family.outputs(
            result.family.from_link(result.solution.values @ term_block(basis, values, slice(0, len(x)), None))
        )
        beyond = max((own.max(axis=1) - own[:, : len(seen)].max(axis=1)).max() for own in (curve, -curve))
        found.append((beyond / span, problem.features[at]))
    return max(found, key=lambda pair: pair[0])


def wild_along(result: LinearResult) -> str | None:
    """The feature along which the curve swings far out between the rows, or fails when their values are left out."""
    beyond, feature = overshoot(result)
    if beyond > FAR_OUT:
        return feature
    if result.spec.degree < 3 or not (feature := replicated_feature(result)):
        return None
    if not result.falls_off(between := error_between(result, feature)):
        return None
    straight = type(result)(result.table, result.spec.but(degree=1, terms=result.terms))
    return feature if between > 2 * error_between(straight, feature) else None
