"""Judging a curve where its feature has few values. Rows at one value would vouch for any curve through it."""

from typing import Any

import numpy as np

from fitscope.analysis.linear.result import LinearResult
from fitscope.data.kinds import Kind
from fitscope.data.roles.values import distinct
from fitscope.errors import InputError

FEW_VALUES = 30
Linear = LinearResult[Any]


def replicated_feature(result: Linear) -> str | None:
    """The leading number, if it takes a few values again and again. A series is judged on its future instead."""

    def find() -> str | None:
        problem, straight = result.problem, type(result)(result.table, result.spec.but(degree=1))
        numbers = (at for at in straight.ranked_features() if problem.columns[at].kind is not Kind.CATEGORY)
        for at in numbers:
            if (count := distinct(problem.training(problem.values[at]))) > 2:
                return problem.features[at] if count <= min(FEW_VALUES, 0.7 * len(problem.rows)) else None
        return None

    return None if result.plan.splitter.follows_time else result.kept(replicated_feature, find)


def error_between(result: Linear, feature: str) -> float:
    """The error at each value when all its rows are left out. The two ends are not scored: that is extrapolation."""
    table, spec = result.table, result.spec.but(features=result.problem.features, holdout=0)
    if len(result.plan.held_out):
        table = table.leaving_out(~np.isin(np.arange(len(table)), result.problem.rows))
    spec = spec.but(penalty=result.penalty) if spec.is_tuned else spec
    try:
        other = type(result)(table, spec.but(group=feature, validation="random", folds=FEW_VALUES, covariance=None))
    except InputError:
        return np.nan
    values = table.values(feature)[other.problem.rows]
    return float(
        other.problem.losses(other.validated)[(values > np.nanmin(values)) & (values < np.nanmax(values))].mean()
    )


def wild_along(result: Linear) -> str | None:
    """The feature between whose values the curve does much worse than at them, and worse than a straight line."""
    if result.spec.degree < 2 or not (feature := replicated_feature(result)):
        return None
    between, training = error_between(result, feature), result.training_error
    if not (between > 2.5 * training and between - training > 0.1 * result.problem.observed.var()):
        return None
    straight = type(result)(result.table, result.spec.but(degree=1))
    return feature if between > 1.1 * error_between(straight, feature) else None
