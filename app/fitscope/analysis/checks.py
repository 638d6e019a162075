"""The findings that apply to every model."""

import numpy as np
import pandas as pd

from fitscope.analysis.finding import Finding
from fitscope.analysis.metrics import losses
from fitscope.analysis.problem import Problem
from fitscope.data.kinds import Kind
from fitscope.errors import Remedy
from fitscope.progress import report
from fitscope.wording import listed

NEARLY_ALL = 0.995


def baseline(problem: Problem) -> np.ndarray:
    """Each row's prediction by the mean, or the class shares, of the rows that its fold learns from."""
    plan, y = problem.plan, problem.observed
    folds, fold = len(plan.splits), plan.fold + 1  # line 0 holds the rows that are only learned from
    counts = np.bincount(fold, minlength=folds + 1)[:, None]
    if problem.classifies:
        classes = len(problem.target.levels)
        sums = np.bincount(fold * classes + y.astype(int), minlength=(folds + 1) * classes).reshape(-1, classes)
    else:
        sums = np.bincount(fold, y, minlength=folds + 1)[:, None]

    def learned(totals: np.ndarray) -> np.ndarray:
        before, after = np.cumsum(totals[:-1], axis=0), np.cumsum(totals[:1:-1], axis=0)[::-1]
        return before if plan.order.ordered else before + np.vstack([after, 0 * totals[:1]])

    means = learned(sums) / learned(counts)
    predictions = np.vstack([np.full(means.shape[1], np.nan), means])[fold]
    return predictions if problem.classifies else predictions[:, 0]


def no_better_than_baseline(problem: Problem, model_losses: np.ndarray) -> list[Finding]:
    gain = (plain := losses(problem.observed, baseline(problem))) - model_losses
    known = ~np.isnan(gain)
    if known.sum() < 2 or not (unit := plain[known].mean()):
        return []
    gain = gain[known] / unit
    if gain.mean() > np.clip(2 * gain.std() / np.sqrt(len(gain)), 0.001, 0.25):
        return []
    target = problem.target.name
    guess = "the commonest class" if problem.classifies else "the mean"
    doubt = ", as far as these rows can tell" * bool(gain.mean() > 0.001)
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
    gives[~categories] = (_sorts_classes if problem.classifies else _follows)(values[~categories], y)
    gives[categories] = [_groups(codes, y, problem.classifies) for codes in values[categories]]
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
    follows[whole] = _shared(ranks[whole], target) > NEARLY_ALL
    for line in np.flatnonzero(~whole & (known.sum(axis=1) > 2)):
        follows[line] = _shared(ranks[line, known[line]], pd.Series(y[known[line]]).rank().to_numpy()) > NEARLY_ALL
    return follows


def _shared(lines: np.ndarray, y: np.ndarray) -> np.ndarray:
    lines, y = lines - lines.mean(axis=-1, keepdims=True), y - y.mean()
    return (lines @ y) ** 2 / np.maximum((lines**2).sum(axis=-1) * (y @ y), 1e-300)


def _sorts_classes(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Whether each class has a range of the feature to itself."""
    classes, counts = np.unique(y, return_counts=True)
    if len(y) - counts.max() < 10:
        return np.zeros(len(values), bool)
    low = np.array([np.fmin.reduce(values[:, y == code], axis=1) for code in classes])
    high = np.array([np.fmax.reduce(values[:, y == code], axis=1) for code in classes])
    return np.logical_and.reduce(np.sort(high, axis=0)[:-1] < np.sort(low, axis=0)[1:])


def _groups(codes: np.ndarray, y: np.ndarray, classifies: bool) -> bool:
    """Whether the target is all but constant within each level."""
    rows = pd.DataFrame({"level": codes, "y": y}).dropna()
    if rows.level.nunique() > len(rows) / 4 or rows.y.nunique() < 2:
        return False
    if classifies:
        wrong = len(rows) - rows.value_counts().groupby("level").max().sum()
        return wrong < (1 - NEARLY_ALL) * (len(rows) - rows.y.value_counts().max())
    return (rows.y - rows.groupby("level").y.transform("mean")).var() < (1 - NEARLY_ALL) * rows.y.var()
