"""Features that say what the target is, as a copy of it or the parts of its formula would."""

import numpy as np
import pandas as pd

from fitscope.analysis.finding import GIVEN_AWAY, Finding
from fitscope.analysis.problem import Problem
from fitscope.analysis.rough import rough_fit
from fitscope.data.kinds import Kind
from fitscope.data.roles.values import lag_one, present, runs_one_way, without_trend
from fitscope.data.table import Column, Table
from fitscope.errors import Remedy
from fitscope.progress import report
from fitscope.wording import listed

NEARLY_ALL = 0.995
TOO_GOOD = "If it is worked out from the target, or known only afterwards, the errors here are too good to be true."


def findings(table: Table, problem: Problem) -> list[Finding]:
    report("Checking the features")
    target = problem.target.name
    if names := [
        name for name in problem.features if name in table.formats and target in table.formats[name].made_from
    ]:
        text = f"A formula works {listed(names)} out from {target}, so the errors are too good to be true."
    elif len(problem.rows) < 20 or len(problem.columns) < 2:
        return []
    elif names := _alone(table, problem):
        text = f"{listed(names, last='or')} alone gives {target} away almost exactly. {TOO_GOOD}"
    elif names := _cut_from_target(problem):
        text = f"{listed(names, last='or')} only says on which side of some value {target} lies. {TOO_GOOD}"
    elif len(names := _together(table, problem)) > 1:
        text = (
            f"{target} follows from {listed(names)} to within rounding: the fit has found the formula that made it, "
            "and its errors are too good to be true."
        )
    else:
        return []
    others = [name for name in problem.features if name not in names]
    remedies = (Remedy(f"Leave out {listed(names, 1)}", {"features": others}),) if others else ()
    return [Finding(GIVEN_AWAY, tuple(names), text, remedies)]


def _alone(table: Table, problem: Problem) -> list[str]:
    rows, splitter = problem.rows[problem.sample(2000)], problem.plan.splitter
    rows = rows[splitter.in_time_order(table, rows)[0]]
    y, values = problem.y[rows], np.array(problem.values_at(rows))
    categories = np.array([column.kind is Kind.CATEGORY for column in problem.columns])
    gives = np.zeros(len(values), bool)
    gives[~categories] = (_sorts_classes if problem.target.levels else _follows)(values[~categories], y)
    gives[categories] = [_groups(codes, y, problem.target) for codes in values[categories]]
    gives &= np.isnan(values).mean(axis=1) < 0.5
    if not problem.target.levels and lag_one(y) > 0.8 and (splitter.clock or not runs_one_way(y, 0)):
        for at in np.flatnonzero(
            gives & ~categories
        ):  # any two series that trend follow each other; their steps do not
            steps = np.diff(np.array([values[at], y])[:, np.isfinite(values[at])])
            ranks = [_ranks(without_trend(own)) for own in steps]
            gives[at] = _r2(*ranks) > 0.6
    return [name for name, flag in zip(problem.features, gives, strict=True) if flag]


def _cut_from_target(problem: Problem) -> list[str]:
    """A treatment can part two groups as cleanly, but leaves a gap between them."""
    if problem.target.levels:
        return []
    rows, names = problem.rows[problem.sample(2000)], []
    order = rows[np.argsort(problem.y[rows], kind="stable")]
    y = problem.y[order]
    for name, values in zip(problem.features[:200], problem.values, strict=False):
        if len(changes := np.flatnonzero(np.diff(values[order]))) == 1 and 15 <= (at := changes[0]) < len(y) - 15:
            names += [name] if 0 < y[at + 1] - y[at] < (y[at + 10] - y[at - 9]) / 4 else []
    return names


def _together(table: Table, problem: Problem) -> list[str]:
    """The features of a straight-line fit that misses by no more than the rounding of its columns."""
    target = problem.target.name
    fit = None if problem.target.levels else rough_fit(table, target, problem.features, problem.rows)
    if fit is None or fit.unexplained > 1e-3:
        return []
    used = np.flatnonzero(np.abs(fit.slopes) > max(5 * np.sqrt(fit.unexplained), 1e-6))
    rounding = (_last_digit(problem.y[fit.rows]) / fit.deviations[-1]) ** 2
    for term in used:
        if (digit := _last_digit(table.values(fit.sources[term])[fit.rows])) < 1:  # whole numbers may well be exact
            rounding += (fit.slopes[term] * digit / fit.deviations[term]) ** 2
    is_exact = fit.unexplained <= 2 * rounding / 12 + 1e-20
    return list(dict.fromkeys(fit.sources[term] for term in used)) if is_exact else []


def _last_digit(values: np.ndarray) -> float:
    """The power of ten, up to 1, to which they were rounded; 0 if none."""
    values = present(values)
    for digit in 10.0 ** -np.arange(9):
        if np.abs(values / digit - np.round(values / digit)).max(initial=0) < 1e-4:
            return float(digit)
    return 0.0


def _follows(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By rank, so that a logarithm of the target counts and one wild row does not."""
    if len(y) > 150:  # a few rows rule most features out
        follows = np.zeros(len(values), bool)
        some = slice(None, None, len(y) // 75)
        likely = np.isnan(values[:, some]).any(axis=1) | (_r2(_ranks(values[:, some]), _ranks(y[some])) > 0.5)
        likely |= np.ptp(y[some]) == 0
        follows[likely] = _follows_exactly(values[likely], y)
        return follows
    return _follows_exactly(values, y)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    return pd.DataFrame(values.T).rank().to_numpy().T.reshape(values.shape)


def _follows_exactly(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    ranks, target = _ranks(values), _ranks(y)
    known = ~np.isnan(ranks)
    follows = np.zeros(len(values), bool)
    whole = known.all(axis=1)
    follows[whole] = _r2(ranks[whole], target) > NEARLY_ALL
    for at in np.flatnonzero(~whole & (known.sum(axis=1) > 2)):
        follows[at] = _r2(ranks[at, known[at]], _ranks(y[known[at]])) > NEARLY_ALL
    return follows


def _r2(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = x - x.mean(axis=-1, keepdims=True), y - y.mean()
    return (x @ y) ** 2 / np.maximum((x**2).sum(axis=-1) * (y @ y), 1e-300)


def _sorts_classes(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Whether each class has a range of the feature to itself."""
    classes, counts = np.unique(y, return_counts=True)
    if len(y) - counts.max() < 10:
        return np.zeros(len(values), bool)
    low = np.array([np.fmin.reduce(values[:, y == code], axis=1) for code in classes])
    high = np.array([np.fmax.reduce(values[:, y == code], axis=1) for code in classes])
    return np.logical_and.reduce(np.sort(high, axis=0)[:-1] < np.sort(low, axis=0)[1:])


def _groups(codes: np.ndarray, y: np.ndarray, target: Column) -> bool:
    """Whether the target is all but constant within each level."""
    known = ~np.isnan(codes)
    level, y = codes[known].astype(int), y[known]
    sizes = np.bincount(level)
    if np.count_nonzero(sizes) > len(y) / 4 or not len(y) or y.min() == y.max():
        return False
    if target.levels:
        pairs, counts = np.unique(level * len(target.levels) + y.astype(int), return_counts=True)
        np.maximum.at(right := np.zeros(len(sizes), int), pairs // len(target.levels), counts)
        return bool(len(y) - right.sum() < (1 - NEARLY_ALL) * (len(y) - np.bincount(y.astype(int)).max()))
    y = y - y.mean()
    return bool((y - (np.bincount(level, y) / sizes.clip(1))[level]).var() < (1 - NEARLY_ALL) * y.var())
