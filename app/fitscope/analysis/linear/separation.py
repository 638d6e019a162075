"""Naming the columns that separate the classes, or that mark off rows with no counts."""

import numpy as np

from fitscope.analysis.finding import Finding
from fitscope.analysis.linear.result import LinearResult
from fitscope.wording import listed


def finding(result: LinearResult, escape: np.ndarray) -> Finding:
    """`escape` is the direction in which the coefficients would run off."""
    problem, basis, target = result.problem, result.design.basis, result.problem.target
    sizes = np.abs(escape[:, 1:]).max(axis=0) * np.divide(
        1, gain := result.fitter.system.scaling.gain, where=gain > 0, out=0 * gain
    )
    involved = dict.fromkeys(
        name for term in np.flatnonzero(sizes > 0.02 * sizes.max()) for name in basis[term].features
    )
    alone = {name: how for name in involved if (how := _by_itself(result, problem.features.index(name)))}
    if alone:
        cause = f"{'. '.join(list(alone.values())[:2])}."
    else:
        what = f"the classes of {target.name}" if target.levels else f"rows where {target.name} is 0 from the rest"
        cause = f"{listed(involved)} together separate {what} perfectly."
    text = f"{cause} Plain estimates would be infinite, so these are Firth's. Trust their sign, not their size."
    return Finding("separation", tuple(alone or involved), text)


def _by_itself(result: LinearResult, feature: int) -> str:
    problem, target = result.problem, result.problem.target
    column, x, y = problem.columns[feature], problem.training(problem.values[feature]), problem.observed
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    if column.levels or len(np.unique(x)) == 2:
        for value in np.unique(x).tolist():
            absent = np.setdiff1d(y, y[x == value]) if target.levels else y[:0]
            if len(absent) or not (target.levels or y[x == value].any()):
                never = f"never {target.text(absent[0])}" if len(absent) else "always 0"
                return f"Where {column.name} is {column.text(value)}, {target.name} is {never}"
        return ""
    for code in range(len(target.levels)):
        own, others = x[y == code], x[y != code]
        if not (len(own) and len(others)):
            continue
        if own.max() < others.min() or own.min() > others.max():
            return f"{column.name} alone separates {target.name} = {target.text(code)} from the rest"
        for side, edge, touches in (("above", own.max(), others.min()), ("below", own.min(), others.max())):
            if edge == touches:
                return f"Where {column.name} is {side} {column.text(edge)}, {target.name} is never {target.text(code)}"
    return ""
