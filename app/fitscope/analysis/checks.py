"""The findings that apply to every model."""

import numpy as np
import pandas as pd

from fitscope.analysis.finding import Finding
from fitscope.analysis.problem import Problem
from fitscope.analysis.splitting import Plan
from fitscope.data.kinds import Kind
from fitscope.data.table import Column
from fitscope.errors import Remedy
from fitscope.progress import report
from fitscope.wording import listed

NEARLY_ALL = 0.995


def baseline(problem: Problem, plan: Plan) -> np.ndarray:
    """Each row's prediction by the mean, or the classes' shares, of the rows that its fold learns from."""
    groups, group = len(plan.splits) + 1, plan.fold + 1  # the first holds the rows that are only learned from
    totals = plan.splits.learned(problem.family.totals(problem.observed, group, groups))
    means = (totals.T / plan.splits.learned(np.bincount(group, minlength=groups))).T
    return np.concatenate([problem.family.blank(1), means])[group]


def no_better_than_baseline(problem: Problem, plan: Plan, model_losses: np.ndarray) -> list[Finding]:
    gain = (plain := problem.losses(baseline(problem, plan))) - model_losses
    known = ~np.isnan(gain)
    if known.sum() < 2 or not (unit := plain[known].mean()):
        return []
    gain = gain[known] / unit
    if gain.mean() > np.clip(2 * gain.std() / np.sqrt(len(gain)), 0.001, 0.25):
        return []
    target, guess = problem.target.name, problem.family.baseline
    doubt = ", as far as these rows can tell" if gain.mean() > 0.001 else ""
    text = f"On rows that it has not seen, this model predicts {target} no better than {guess} does{doubt}."
    return [Finding("no_better_than_baseline", (target,), text)]


def giveaway(problem: Problem) -> list[Finding]:
    """Features that alone say what the target is, as a copy of it in other units or words would."""
    rows = problem.rows[problem.sample(2000)]
    if len(rows) < 20 or len(problem.columns) < 2:
        return []
    report("Checking the features")
    y, values = problem.y[rows], np.array(problem.values_at(rows))
    categories = np.array([column.kind is Kind.CATEGORY for column in problem.columns])
    gives = np.zeros(len(values), bool)
    gives[~categories] = (_sorts_classes if problem.target.levels else _follows)(values[~categories], y)
    gives[categories] = [_groups(codes, y, problem.target) for codes in values[categories]]
    gives &= np.isnan(values).mean(axis=1) < 0.5
    names = [name for name, flag in zip(problem.features, gives, strict=True) if flag]
    if not names:
        return []
    others = [name for name, flag in zip(problem.features, gives, strict=True) if not flag]
    text = (
        f"{listed(names, last='or')} alone gives {problem.target.name} away almost exactly. If it is worked out from "
        "the target, or known only afterwards, the errors here are too good to be true."
    )
    remedies = (Remedy(f"Leave out {listed(names, 1)}", {"features": others}),) if others else ()
    return [Finding("gives_target_away", tuple(names), text, remedies)]


def _follows(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By rank, so that a logarithm of the target counts and one wild row does not."""
    ranks, target = pd.DataFrame(values.T).rank().to_numpy().T, pd.Series(y).rank().to_numpy()
    known = ~np.isnan(ranks)
    follows = np.zeros(len(values), bool)
    whole = known.all(axis=1)
    follows[whole] = _r2(ranks[whole], target) > NEARLY_ALL
    for at in np.flatnonzero(~whole & (known.sum(axis=1) > 2)):
        follows[at] = _r2(ranks[at, known[at]], pd.Series(y[known[at]]).rank().to_numpy()) > NEARLY_ALL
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
    rows = pd.DataFrame({"level": codes, "y": y}).dropna()
    if rows.level.nunique() > len(rows) / 4 or rows.y.nunique() < 2:
        return False
    if target.levels:
        wrong = len(rows) - rows.value_counts().groupby("level").max().sum()
        return wrong < (1 - NEARLY_ALL) * (len(rows) - rows.y.value_counts().max())
    return (rows.y - rows.groupby("level").y.transform("mean")).var() < (1 - NEARLY_ALL) * rows.y.var()
