"""Refits on other samples of the rows: how much a model varies, and what more rows would buy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.metrics import score_of
from fitscope.analysis.models import start
from fitscope.analysis.result import Result
from fitscope.analysis.spec import Spec
from fitscope.data.sandbox import Recipe
from fitscope.data.table import Table
from fitscope.errors import InputError, NotApplicable
from fitscope.linear.levels.coded import whole
from fitscope.progress import steps

REFITS = 50
FOREST_TREES = 100  # enough to show a forest's variation, at a fifth of the cost


@dataclass(frozen=True)
class Decomposition:
    """The expected squared error on a new y, averaged over the table's rows; for one fit, or at each penalty."""

    bias2: np.ndarray
    variance: np.ndarray
    noise: float


@dataclass(frozen=True)
class LearningCurve:
    rows: np.ndarray
    training: np.ndarray
    validation: np.ndarray


def bootstrap(result: Result, count: int = REFITS) -> Iterator[Result]:
    """The same model, λ included, on rows drawn with replacement. A draw that cannot be fitted is passed over."""
    rng, plan = np.random.default_rng(result.spec.seed), result.plan
    for _ in steps("Resampling", range(count)):
        try:
            if plan.is_aggregated and plan.weights is not None:
                cases = rng.multinomial(int(plan.weights.sum()), plan.weights / plan.weights.sum())
                yield result.refit(plan.rows, _quick(result), cases)
            else:
                yield result.refit(plan.splitter.bootstrap(result.table, plan, rng), _quick(result))
        except InputError:
            continue


def selection_shares(result: LinearResult) -> dict[str, float]:
    """How often the lasso gives each term a coefficient."""
    chosen, refits = {term.key: 0 for term in result.design.basis}, 0
    for other in bootstrap(result, 2 * REFITS):
        assert isinstance(other, LinearResult)
        refits += 1
        for term in np.flatnonzero(other.sizes):
            if (key := other.design.basis[term].key) in chosen:
                chosen[key] += 1
    return {name: count / max(refits, 1) for name, count in zip(result.term_names, chosen.values(), strict=True)}


def decomposition(result: Result, recipe: Recipe) -> Decomposition:
    return _decomposed(result, recipe, lambda other: other.family.expected(other.fitted))


def decomposition_by_penalty(result: LinearResult, recipe: Recipe, penalties: np.ndarray) -> Decomposition:
    terms = np.hstack([whole(block) for _, block in result.design.blocks(result.solution.fill)])

    def fitted(other: Result) -> np.ndarray:
        assert isinstance(other, LinearResult)
        return np.array([other.fitter.coefficients(own).values for own in penalties.tolist()]) @ terms

    return _decomposed(result, recipe, fitted)


def _decomposed(result: Result, recipe: Recipe, fitted: Callable[[Result], np.ndarray]) -> Decomposition:
    """Keeps the features and draws the noise afresh, which only a known true function allows."""
    table, problem, count = result.table, result.problem, 2 * REFITS
    if not recipe.has_normal_noise or problem.target.name != "y" or "x" not in table.kinds:
        raise NotApplicable("Bias and variance need a known true function: a sandbox line, curve or step.")
    rng, frame = np.random.default_rng([recipe.seed, result.spec.seed]), table.frame.take(problem.rows)
    truth, sums, squares = recipe.truth(table.values("x")[problem.rows]), np.zeros(()), np.zeros(())
    for _ in steps("Redrawing the noise", range(count)):
        redrawn = frame.assign(y=truth + recipe.noise * rng.normal(size=len(truth))).reset_index(drop=True)
        misses = fitted(start(Table(redrawn), _quick(result))) - truth
        sums, squares = sums + misses, squares + misses**2
    variance = ((squares - sums**2 / count) / (count - 1)).mean(axis=-1).clip(0)
    bias2 = ((sums / count) ** 2).mean(axis=-1) - variance / count  # less the noise in that mean
    return Decomposition(bias2.clip(0), variance, recipe.noise**2)


def learning_curve(result: Result) -> Iterator[LearningCurve]:
    """Learn from more and more of the rows outside a fold, and score on the fold. Yields after each size."""
    problem, plan, rng = result.problem, result.plan.at_most(5), np.random.default_rng(result.spec.seed)
    folds = range(len(plan.splits))[:: -1 if plan.splitter.follows_time else 1][: 5 if len(plan.rows) < 20_000 else 1]
    rounds = [
        (plan.splitter.nearest_first(result.table, plan, learn, rng), score)
        for learn, score in map(plan.rows_of, folds)
    ]
    most = min(len(learn) for learn, _ in rounds)
    if most < 10:
        raise NotApplicable("A learning curve needs more rows than this.")
    points, sizes = [], np.unique(np.geomspace(max(most / 30, 6), most, 9).round().astype(int))
    for size in steps("Learning curve", sizes.tolist()):
        errors = [_attempt(result, problem.rows[learn[:size]], problem.rows[score]) for learn, score in rounds]
        if known := [pair for pair in errors if pair]:
            points.append((size, *np.mean(known, axis=0)))
            yield LearningCurve(*np.array(points).T)


def _attempt(result: Result, learn: np.ndarray, score: np.ndarray) -> tuple[float, float] | None:
    def error(rows: np.ndarray) -> float:
        deviances = result.family.deviances(result.problem.y[rows], result.predict_rows(rows, other))
        return score_of(deviances, weights=result.problem.weights_at(rows)).error

    try:
        other = result.refit(learn, _quick(result))
        return error(learn), error(score)
    except InputError:
        return None


def _quick(result: Result) -> Spec:
    return result.settled.but(folds=2, trees=min(result.spec.trees, FOREST_TREES))
