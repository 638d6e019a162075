"""A random forest and its out-of-bag statistics."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from fitscope.analysis.cache import CACHE
from fitscope.analysis.finding import Finding
from fitscope.analysis.forest import findings
from fitscope.analysis.forest.predictor import ForestPredictor
from fitscope.analysis.forest.theory import Theory, settles_at
from fitscope.analysis.metrics import Errors, Score, errors_of, losses, score_of
from fitscope.analysis.result import Listing, Result, Run
from fitscope.analysis.spec import Spec
from fitscope.forest import (
    Branch,
    Curves,
    Forest,
    Grower,
    Grown,
    Importance,
    Ranks,
    Settings,
    rank_features,
    require_room,
)
from fitscope.lazy import lazy
from fitscope.memory import require_memory
from fitscope.progress import steps
from fitscope.wording import counted

IMPORTANCES: tuple[Importance, ...] = ("permutation", "impurity", "advantage")
MOST_FOLDS = 20  # each is a forest of its own; more than this are joined


class Trees(Protocol):
    """What a result needs of its trees, whether they were grown here or read from a project."""

    @property
    def forest(self) -> Forest: ...
    @property
    def curves(self) -> Curves: ...
    def out_of_bag(self) -> np.ndarray: ...
    def importance(self, kind: Importance, threads: int | None) -> np.ndarray | None: ...
    def top(self, k: int, depth: int) -> Branch: ...


@dataclass(frozen=True)
class Importances:
    mean: np.ndarray
    deviation: np.ndarray  # between trees


class ForestResult(Result):
    def stages(self) -> Iterator[Self]:
        if "trees" not in vars(self):
            with closing(self.grower.grow(self.spec.trees, self.spec.threads)) as snapshots:
                for grown in snapshots:
                    if len(grown) < self.spec.trees or self.problem.plan.order.ordered:
                        yield self._stage(grown)
            self.trees = grown
        yield from super().stages()

    @lazy
    def settings(self) -> Settings:
        return self.settings_for(len(self.problem.columns))

    def settings_for(self, count: int) -> Settings:
        """With the defaults for `count` features."""
        spec, classifies = self.spec, self.problem.classifies
        m = min(spec.m, count) if spec.m else math.isqrt(count) if classifies else max(min(count, 3), count // 3)
        return Settings(m, spec.max_depth, spec.min_leaf, spec.min_split or (2 if classifies else 5), spec.seed)

    @property
    def grower(self) -> Grower:
        return CACHE.get(self.table, ("trees", self.problem, self.settings), lambda: self.new_grower(self.settings))

    def new_grower(self, settings: Settings) -> Grower:
        problem = self.problem
        rows, classes = len(problem.rows), len(problem.target.levels)
        require_memory(
            40.0 * rows * classes, f"The votes of {rows:,} rows for {classes:,} classes", "Merge some classes."
        )
        if CACHE.find(self.table, ("ranks", problem)) is None:
            require_room(rows, len(problem.columns), classes, settings, self.spec.trees, self.spec.threads)
        ranks = CACHE.get(self.table, ("ranks", problem), lambda: self.rank(problem.training_values))
        return Grower(ranks, problem.observed, classes, settings)

    def rank(self, values: Sequence[np.ndarray]) -> Ranks:
        """Any `values` after the features' own are numbers."""
        levels = [len(column.levels) for column in self.problem.columns]
        return rank_features(values, levels + [0] * (len(values) - len(levels)), self.spec.threads)

    def grow(self, grower: Grower, trees: int | None = None) -> Grown:
        return deque(grower.grow(trees or self.spec.trees, self.spec.threads), maxlen=1)[0]

    @lazy
    def trees(self) -> Trees:
        return self.grow(self.grower)

    @property
    def title(self) -> str:
        return f"Forest, {counted(self.spec.trees, 'tree')}, m = {self.settings.m}"

    @property
    def is_light(self) -> bool:
        return len(self.problem.rows) * max(len(self.problem.target.levels), 2) <= 100_000

    @property
    def validation_name(self) -> str:
        return self.problem.plan.describe() if self.problem.plan.order.ordered else "out of bag"

    @property
    def run(self) -> Run:
        depth = f", depth {self.spec.max_depth}" if self.spec.max_depth else ""
        leaf = f", leaf {self.spec.min_leaf}" * (self.spec.min_leaf > 1)
        return Run(self.settings, f"m = {self.settings.m}{depth}{leaf}", self.trees.curves.error)

    @lazy
    def out_of_bag(self) -> np.ndarray:
        return self.trees.out_of_bag()

    @lazy
    def out_of_bag_score(self) -> Score:
        spread = score_of(losses(self.problem.observed, self.out_of_bag)).standard_error
        return Score(float(self.trees.curves.error[-1]), spread)

    @property
    def first_score(self) -> Score:
        return self.score if "validation" in self.first_errors() else self.out_of_bag_score

    @lazy
    def score(self) -> Score:
        ordered = self.problem.plan.order.ordered
        return score_of(losses(self.problem.observed, self.validated)) if ordered else self.out_of_bag_score

    @lazy
    def predictor(self) -> ForestPredictor:
        return ForestPredictor(self.problem.target, self.problem.domain, self.trees.forest, self.spec.threads)

    def single_tree(self, k: int) -> ForestPredictor:
        return replace(self.predictor, forest=self.trees.forest.single(k))

    @lazy
    def fitted(self) -> np.ndarray:
        return self.predictor.estimate(self.problem.training_values).value

    @property
    def shown(self) -> np.ndarray:
        """A forest all but memorises its rows, so only out-of-bag predictions tell anything."""
        return self.out_of_bag

    @lazy
    def validated(self) -> np.ndarray:
        return self.cross_validated if self.problem.plan.order.ordered else self.out_of_bag

    @lazy
    def cross_validated(self) -> np.ndarray:
        key = ("folds", self.problem, self.settings, self.spec.trees)
        return CACHE.get(self.table, key, self._predict_folds)

    @lazy
    def margins(self) -> np.ndarray:
        """The share of right votes, less that of the best wrong class."""
        shares, truth = self.out_of_bag.copy(), (np.arange(len(self.problem.rows)), self.problem.observed.astype(int))
        right = shares[truth]
        shares[truth] = 0
        return right - shares.max(axis=1)

    @lazy
    def theory(self) -> Theory:
        return Theory.of(self.trees.curves)

    @lazy
    def settled_at(self) -> int | None:
        score = self.out_of_bag_score
        return settles_at(self.trees.curves.error, max(np.nan_to_num(score.standard_error), 0.03 * score.error))

    @lazy
    def holdout_curve(self) -> np.ndarray:
        rows = self.problem.plan.held_out
        return self.trees.forest.error_by_trees(self.problem.values_at(rows), self.problem.y[rows], self.spec.threads)

    def importances(self, kind: Importance) -> Importances:
        by_tree = self.trees.importance(kind, self.spec.threads)
        if by_tree is None:  # the project was saved before these were worked out
            by_tree = self.grow(self.grower).importance(kind, self.spec.threads)
        return spread_over_trees(by_tree)

    def first_errors(self) -> dict[str, Errors]:
        out_of_bag = errors_of(self.problem.observed, self.out_of_bag)
        if not self.problem.plan.order.ordered:
            return {"validation": out_of_bag}
        ordered = {} if self.is_growing else {"validation": errors_of(self.problem.observed, self.validated)}
        return ordered | {"out_of_bag": out_of_bag}

    def listing(self, complete: bool = True) -> Listing:
        means = {"permutation": np.full(len(self.problem.columns), np.nan)}
        means |= {str(kind): self.importances(kind).mean for kind in IMPORTANCES[0 if complete else 1 :]}
        note = self.theory.verdict(True) if self.problem.classifies and not self.theory.bound[-1] <= 1 else ""
        order = np.argsort(-means["permutation" if complete else "impurity"], kind="stable")
        means = {kind: values[order] for kind, values in means.items()}
        return Listing(
            "feature", [self.problem.features[index] for index in order], means, means["permutation"].clip(0), note
        )

    def statistics(self, complete: bool = True) -> dict[str, float]:
        theory = self.theory
        if not self.problem.classifies:
            return {"correlation ρ̄": theory.correlation[-1], "one tree's MSE": theory.tree_term[-1]}
        return {
            "strength s": theory.strength[-1],
            "correlation ρ̄": theory.correlation[-1],
            "ρ̄/s²": theory.ratio[-1],
            "Chebyshev's bound": theory.chebyshev[-1],
            "Breiman's bound": theory.bound[-1],
        }

    def ranked_features(self) -> list[int]:
        return np.argsort(-self.importances("impurity").mean, kind="stable").tolist()

    def _errors(self) -> dict[str, Errors]:
        return super()._errors() | self.first_errors()

    def _own_findings(self) -> list[Finding]:
        found = findings.on_classes(self.problem)
        if self.settled_at is None:
            found += findings.too_few_trees(self.spec, self.trees.curves.error)
        return found + findings.flattered(self.problem, self.out_of_bag, self.validated)

    def _own_details(self) -> dict[str, Any]:
        theory, features = self.theory, self.problem.features
        forest = {
            "trees": self.spec.trees,
            "m": self.settings.m,
            "error_by_trees": self.trees.curves.error,
            "settled_at": self.settled_at,
            "strength": theory.strength[-1],
            "correlation": theory.correlation[-1],
            "chebyshev_bound": theory.chebyshev[-1],
            "bound": theory.bound[-1],
            "importance": {kind: dict(zip(features, self.importances(kind).mean, strict=True)) for kind in IMPORTANCES},
        }
        return {"forest": forest} | ({"classes": self.problem.target.levels} if self.problem.classifies else {})

    @property
    def settled(self) -> Spec:
        return super().settled.but(m=self.settings.m)

    def _stage(self, grown: Grown) -> Self:
        stage = type(self)(self.table, self.spec.but(trees=len(grown)))
        stage.trees, stage.is_growing = grown, True
        return stage

    def _predict_folds(self) -> np.ndarray:
        problem, plan = self.problem, self.problem.plan
        splits, classes = plan.splits.at_most(MOST_FOLDS), len(problem.target.levels)
        fold = splits.fold_of(plan.part)
        predictions = np.full((len(fold), classes) if classes else len(fold), np.nan)
        for index in steps("Growing a forest for each fold", range(len(splits))):
            learn = problem.rows[fold < index if plan.order.ordered else fold != index]
            grown = self.grow(Grower(self.rank(problem.values_at(learn)), problem.y[learn], classes, self.settings))
            scored = problem.values_at(problem.rows[fold == index])
            predictions[fold == index] = grown.forest.predict(scored, self.spec.threads)
        return predictions


def spread_over_trees(by_tree: np.ndarray) -> Importances:
    return Importances(by_tree.mean(axis=0), by_tree.std(axis=0))
