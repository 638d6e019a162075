"""Other forests, grown to show what a setting or a useless column does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fitscope.analysis.cache import CACHE
from fitscope.analysis.forest.result import IMPORTANCES, ForestResult
from fitscope.analysis.forest.theory import chance_of_informative
from fitscope.errors import NotApplicable
from fitscope.forest import Grown, Importance, Settings
from fitscope.memory import require_memory
from fitscope.progress import steps

TREES = 200  # enough for the error to settle, in a fraction of the time
DEPTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24)


@dataclass(frozen=True)
class Sweep:
    setting: str
    values: list[int]  # all that will be tried; the arrays hold those done so far
    trees: int
    error: np.ndarray
    strength: np.ndarray
    correlation: np.ndarray
    tree_error: np.ndarray


@dataclass(frozen=True)
class Noise:
    added: int
    trees: int
    m: int
    error_before: float
    error: float
    importances: np.ndarray  # the features first, then the noise
    informative: int
    chance_before: float
    chance: float


def sweep(result: ForestResult, setting: str) -> Iterator[Sweep]:
    """`setting` is "m" or "max_depth". Yields after each forest."""
    count, trees = len(result.problem.columns), _trees(result)
    if setting == "m" and count < 2:
        raise NotApplicable("With one feature, m can only be 1. Sweep the depth instead.")
    values = np.unique(np.geomspace(1, count, 10).round().astype(int)).tolist() if setting == "m" else list(DEPTHS)
    values, outcomes = sorted({*values, getattr(result.settings, setting) or values[0]}), []
    for value in steps("Sweeping", values):
        settings = replace(result.settings, **{setting: value})
        key = ("sweep", result.problem, settings, trees, result.rows_learned)
        outcomes.append(CACHE.get(result.table, key, partial(_outcome, result, settings, trees)))
        yield Sweep(setting, values, trees, *np.array(outcomes).T)


def noise_experiment(result: ForestResult, added: int) -> Noise:
    """Grow the forest again beside `added` columns of pure noise."""
    problem, trees = result.problem, _trees(result)
    require_memory(20.0 * added * result.rows_learned, f"{added:,} useless columns", "Add fewer.")
    noise = np.random.default_rng([result.spec.seed, 1]).random((added, len(result.cases)))
    count, before = len(problem.columns), result.importances("permutation")
    settings, grown = result.settings_for(count + added), _grown_beside(result, list(noise), trees)
    importances = grown.importance("permutation", result.spec.threads).mean(axis=0)
    informative = max(int((before.mean(axis=0) > 3 * before.std(axis=0) / np.sqrt(result.spec.trees)).sum()), 1)
    return Noise(
        added, trees, settings.m, float(result.trees.curves.error[trees - 1]), float(grown.curves.error[-1]),
        importances, informative, chance_of_informative(count, informative, result.settings.m),
        chance_of_informative(count + added, informative, settings.m),
    )  # fmt: skip


def noise_floor(result: ForestResult, kind: Importance) -> float:
    """What a useless column seldom passes: two standard deviations above the mean of shuffled copies of the features.

    A few are added at a time, so that the forest stays much as it is.
    """
    rows, count = len(result.cases), len(result.problem.columns)
    added, trees = int(np.clip(count // 2, 3, 20)), min(_trees(result), max(5_000_000 // rows, 20))

    def floors() -> np.ndarray:
        rng, values, found = np.random.default_rng([result.spec.seed, 2]), result.values_of_cases, []
        for _ in steps("Finding the noise floor", range(int(np.clip(10_000 // rows, 1, -(-15 // added))))):
            shuffled = [rng.permutation(values[at]) for at in np.resize(rng.permutation(count), added)]
            grown = _grown_beside(result, shuffled, trees)
            found.append([grown.importance(own, result.spec.threads).mean(axis=0)[count:] for own in IMPORTANCES])
        useless = np.concatenate(found, axis=1)
        return useless.mean(axis=1).clip(0) + 2 * useless.std(axis=1, ddof=1)

    require_memory(20.0 * (added + count) * rows, "The noise floor", "")
    key = (noise_floor, result.problem, result.settings, trees, rows)
    return float(CACHE.get(result.table, key, floors)[list(IMPORTANCES).index(kind)])


def _grown_beside(result: ForestResult, columns: Sequence[np.ndarray], trees: int) -> Grown:
    """Unless m was set, it follows the larger count."""
    ranks = result.rank([*result.values_of_cases, *columns])
    settings = result.settings_for(len(result.problem.columns) + len(columns))
    return result.grow(result.grower_on(ranks, result.cases, settings), trees)


def margin_histogram(result: ForestResult) -> tuple[np.ndarray, np.ndarray]:
    known = ~np.isnan(result.margins)
    weights = None if result.plan.weights is None else result.plan.weights[known]
    return np.histogram(result.margins[known], np.linspace(-1, 1, 41).round(2), weights=weights)


def _trees(result: ForestResult) -> int:
    """The forest's own number on a small table, so that the figures agree with its own."""
    return min(result.spec.trees, max(TREES, 500_000 // len(result.problem.rows)))


def _outcome(result: ForestResult, settings: Settings, trees: int) -> np.ndarray:
    curves = result.grow(result.new_grower(settings), trees).curves
    return np.array([curves.error, curves.strength, curves.correlation, curves.tree_error])[:, -1].copy()
