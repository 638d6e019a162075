"""A random forest and its out-of-bag statistics."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from fitscope.analysis.cache import CACHE
from fitscope.analysis.explanations import Contributions
from fitscope.analysis.finding import Finding
from fitscope.analysis.forest import findings
from fitscope.analysis.forest.predictor import ForestPredictor
from fitscope.analysis.forest.stored import StoredForest
from fitscope.analysis.forest.theory import Theory, settles_at
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.metrics import Errors, Score, score_of
from fitscope.analysis.result import Result, Run
from fitscope.analysis.spec import Spec
from fitscope.data.roles.values import numbered
from fitscope.forest import (
    Grower,
    Grown,
    Importance,
    Ranks,
    Settings,
    get_ready,
    rank_features,
    require_room,
    rows_that_fit,
)
from fitscope.lazy import lazy
from fitscope.memory import require_memory, total_memory
from fitscope.progress import Progress, if_at_hand, watching
from fitscope.wording import counted

IMPORTANCES: dict[Importance, Measure] = {
    "permutation": Measure("permutation", "How much a tree's out-of-bag error rises when the feature is shuffled."),
    "impurity": Measure("impurity", "How much the feature's splits purify a tree. It favours many values."),
    "advantage": Measure("advantage", "How much better those splits were than the next best feature drawn."),
}


class ForestResult(Result):
    stored_as, listing_name, shown_as = StoredForest, "Importances", "out of bag"
    untitled_options = ("max_depth", "min_leaf", "min_split")
    listing_help = (
        "Permutation: the rise in out-of-bag error when the feature is shuffled. Impurity: the gain from its splits. "
        "Advantage: that gain, less the best that another feature offered."
    )
    explains = True
    _trees: Grown | None = None

    def stages(self) -> Iterator[Self]:
        if not (self._trees or self._stored):
            with closing(self.grower.grow(self.spec.trees, self.spec.threads)) as snapshots:
                for grown in snapshots:
                    if len(grown) < self.spec.trees or self.validates_by_folds:
                        yield self._stage(grown)
            self._trees = grown
        yield from super().stages()

    def fit(self) -> ForestPredictor:
        return ForestPredictor(self.problem.family, self.problem.domain, self.trees.forest, self.spec.threads)

    def to_store(self, used: np.ndarray) -> StoredForest:
        trees = self.trees
        known = {str(kind): if_at_hand(partial(trees.importance, kind, self.spec.threads)) for kind in IMPORTANCES}
        importances = {kind: values for kind, values in known.items() if values is not None}
        ordered = if_at_hand(lambda: self.cross_validated) if self.validates_by_folds else None
        with watching(Progress()):  # counting the votes takes no longer than writing the trees
            return StoredForest(
                used, self.fit(), trees.curves, self.out_of_bag, importances, ordered, self.rows_learned
            )

    @lazy
    def settings(self) -> Settings:
        return self.settings_for(len(self.problem.columns))

    def settings_for(self, count: int) -> Settings:
        """With the defaults for `count` features."""
        spec, classifies = self.spec, bool(self.problem.target.levels)
        m = min(spec.m, count) if spec.m else math.isqrt(count) if classifies else max(min(count, 3), count // 3)
        return Settings(m, spec.max_depth, spec.min_leaf, spec.min_split or (2 if classifies else 5), spec.seed)

    @property
    def grower(self) -> Grower:
        key = "trees", self.problem, self.settings, self.rows_learned
        return CACHE.get(self.table, key, lambda: self.new_grower(self.settings))

    @lazy
    def rows_learned(self) -> int:
        """Fewer than all, if memory demands. That goes by the machine's size and not by what is free, so it repeats."""
        problem, stored = self.problem, self._stored
        rows, features = len(problem.rows), len(problem.columns)
        if isinstance(stored, StoredForest):
            return stored.rows_learned
        if rows * (self.spec.trees + features) < 1e7 or self.plan.is_aggregated:
            return rows
        room = 0.7 * total_memory() - len(self.table) * (8 * len(self.table.names) + 120) - 5e8
        return rows_that_fit(rows, features, len(problem.target.levels), self.settings, self.spec.trees, room)

    @lazy
    def sampled(self) -> np.ndarray | None:
        """The positions of the training rows that it learns from, if not all."""
        return self._thinned(np.arange(len(self.problem.rows))) if self.rows_learned < len(self.problem.rows) else None

    def new_grower(self, settings: Settings) -> Grower:
        problem = self.problem
        rows, classes = len(problem.rows), len(problem.target.levels)
        get_ready(3 * bool(classes))
        require_memory(
            40.0 * rows * classes, f"The votes of {rows:,} rows for {classes:,} classes", "Merge some classes."
        )
        if CACHE.find(self.table, key := ("ranks", problem, self.rows_learned)) is None:
            require_room(self.rows_learned, len(problem.columns), classes, settings, self.spec.trees, self.spec.threads)
        ranks = CACHE.get(self.table, key, lambda: self.rank(self.values_of_cases))
        return self.grower_on(ranks, self.cases, settings)

    @property
    def cases(self) -> np.ndarray:
        """The rows of the table that the bags are drawn from. One that counts many cases comes in several shares."""
        return self.plan.shares.of(self.problem.rows) if self.sampled is None else self.problem.rows[self.sampled]

    @property
    def values_of_cases(self) -> list[np.ndarray]:
        if self.sampled is not None:
            return self.problem.values_at(self.cases)
        return list(map(self.plan.shares.of, self.problem.training_values))

    def grower_on(self, ranks: Ranks, rows: np.ndarray, settings: Settings) -> Grower:
        """Counts over an exposure are grown as rates, which count for as much as their exposure."""
        problem, groups, shares = self.problem, self.plan.splitter.groups, self.plan.shares
        group = numbered(groups.codes[rows]) if groups and self.plan.whole_groups is not None else None
        if self.plan.is_aggregated:  # a cell's events must leave a bag together with its other cases
            group = numbered(shares.part)
        rates, weights = self._rates(rows, shares.weights if self.plan.is_aggregated else problem.weights_at(rows))
        weights = weights if weights is None or self.plan.is_aggregated else weights / weights.mean()
        return Grower(ranks, rates, len(problem.target.levels), settings, group, weights)

    def _rates(self, rows: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
        if (exposure := self.problem.exposure) is None:
            return self.problem.y[rows], weights
        return self.problem.y[rows] / exposure[rows], exposure[rows] / exposure[rows].mean() * (
            1 if weights is None else weights
        )

    def rank(self, values: Sequence[np.ndarray]) -> Ranks:
        """Any `values` after the features' own are numbers."""
        levels = [len(column.levels) for column in self.problem.columns]
        return rank_features(values, levels + [0] * (len(values) - len(levels)), self.spec.threads)

    def grow(self, grower: Grower, trees: int | None = None) -> Grown:
        return deque(grower.grow(trees or self.spec.trees, self.spec.threads), maxlen=1)[0]

    @property
    def trees(self) -> Grown | StoredForest:
        if isinstance(self._stored, StoredForest):
            return self._stored
        self._trees = self._trees or self.grow(self.grower)
        return self._trees

    @property
    def title(self) -> str:
        return f"{super().title}, {counted(self.spec.trees, 'tree')}, m = {self.settings.m}"

    @property
    def validates_by_folds(self) -> bool:
        return self.plan.splitter.follows_time

    @property
    def run(self) -> Run:
        depth = f", depth {self.spec.max_depth}" if self.spec.max_depth else ""
        leaf = f", leaf {self.spec.min_leaf}" if self.spec.min_leaf > 1 else ""
        return Run(self.settings, f"m = {self.settings.m}{depth}{leaf}", self.trees.curves.error)

    @lazy
    def out_of_bag(self) -> np.ndarray:
        if isinstance(trees := self.trees, StoredForest) and not self.plan.is_aggregated:
            return trees.votes
        grown = self.grow(self.grower) if isinstance(trees, StoredForest) else trees
        return self._among_all(self.plan.shares.merged(self.problem.exposed(grown.out_of_bag(), self.cases)))

    @lazy
    def fitted(self) -> np.ndarray:
        return self._among_all(self.predict_rows(self.problem.rows if self.sampled is None else self.cases))

    @lazy
    def out_of_bag_score(self) -> Score:
        plan, spec = self.plan, self.spec
        score = score_of(self.losses(self.out_of_bag), plan.group, plan.weights, plan.is_aggregated)
        is_curve = not (
            spec.weights or spec.exposure or spec.log_target or spec.threshold != 0.5
        )  # whose last digits differ, by its ties
        return replace(score, error=float(self.trees.curves.error[-1])) if is_curve else score

    @property
    def first_score(self) -> Score:
        return self.out_of_bag_score if self.is_growing else self.score

    @lazy
    def score(self) -> Score:
        if self.validates_by_folds:
            return self.plan.score(self.losses(self.validated))
        return self.out_of_bag_score

    @property
    def shown(self) -> np.ndarray:
        """A forest all but memorises its rows, so only out-of-bag predictions tell anything."""
        return self.out_of_bag

    @lazy
    def validated(self) -> np.ndarray:
        return self.cross_validated if self.validates_by_folds else self.out_of_bag

    @lazy
    def margins(self) -> np.ndarray:
        """The share of right votes, less that of the best wrong class."""
        votes, truth = self.out_of_bag.copy(), (np.arange(len(self.problem.rows)), self.problem.observed.astype(int))
        right = votes[truth]
        votes[truth] = 0
        return right - votes.max(axis=1)

    @lazy
    def theory(self) -> Theory:
        return Theory.of(self.trees.curves)

    @lazy
    def settled_at(self) -> int | None:
        score = self.out_of_bag_score
        curve, share = self.trees.curves.error, np.nan_to_num(score.standard_error) / (score.error or 1)
        return settles_at(curve, max(share, 0.03) * curve[-1])

    @lazy
    def holdout_curve(self) -> np.ndarray:
        rows = self.plan.held_out
        rates, weights = self._rates(rows, self.problem.weights_at(rows))
        return self.trees.forest.error_by_trees(self.problem.values_at(rows), rates, self.spec.threads, weights)

    def importances(self, kind: Importance) -> np.ndarray:
        """Trees × features."""
        by_tree = self.trees.importance(kind, self.spec.threads)
        if by_tree is None:  # the project was saved before these were worked out
            by_tree = self.grow(self.grower).importance(kind, self.spec.threads)
        return by_tree

    def contributions(self, values: Sequence[np.ndarray], code: int | None) -> Contributions:
        forest, problem, threads = self.trees.forest, self.problem, self.spec.threads
        rows = problem.rows if self.sampled is None else self.cases
        weights = self._rates(rows, problem.weights_at(rows))[1]
        census = self.kept("census", lambda: forest.census(problem.values_at(rows), weights, threads))
        scale = self.family.link_name("", True) if self.spec.log_target else self.family.predicted
        if code is not None:
            scale = f"probability of {problem.target.name} = {problem.target.labels[code]}"
        return Contributions(*forest.shapley(census, values, code, threads), scale, self.spec.log_target)

    def first_errors(self) -> dict[str, Errors]:
        errors = self.errors_of
        if self.is_growing and not self.is_light:  # ranking all the rows at every stage would slow the growing
            blank = self.family.errors(self.problem.observed[:0], self.out_of_bag[:0])
            return {"out_of_bag" if self.validates_by_folds else "validation": blank}
        by_folds = {} if self.is_growing or not self.validates_by_folds else {"validation": errors(self.validated)}
        return by_folds | {"out_of_bag" if self.validates_by_folds else "validation": errors(self.out_of_bag)}

    def listing(self, complete: bool = True) -> Listing:
        features = self.problem.features
        means = {kind: self.importances(kind).mean(axis=0) for kind in IMPORTANCES if complete or kind != "permutation"}
        order = np.argsort(-means.get("permutation", means["impurity"]), kind="stable")
        columns: dict[str, np.ndarray] = {
            label: means.get(kind, np.full(len(order), np.nan))[order] for kind, label in IMPORTANCES.items()
        }
        errors = self.importance_errors("permutation")[order] if complete else None
        return Listing("feature", [features[at] for at in order], columns, next(iter(columns.values())), errors=errors)

    def statistics(self, complete: bool = True) -> dict[Measure, float]:
        return self.theory.statistics()

    def facts(self) -> dict[str, str]:
        settings = self.settings
        depth = f"Depth up to {settings.max_depth}" if settings.max_depth else "No depth limit"
        leaves = f"leaves of at least {counted(settings.min_leaf, 'row')}"
        return {"Trees": f"{depth}, {leaves}, no split of fewer than {settings.min_split:,}"}

    def relevance(self, complete: bool = True) -> np.ndarray:
        return self.importances("permutation" if complete else "impurity").mean(axis=0)

    def importance_errors(self, kind: Importance) -> np.ndarray:
        """Standard errors: how much each importance would differ in another forest on the same rows."""
        by_tree = self.importances(kind)
        return by_tree.std(axis=0) / np.sqrt(len(by_tree) - 1 or np.nan)

    @property
    def checked(self) -> list[str]:
        overlap = ["overlapping columns"] if findings.can_overlap(self.problem) else []
        return [*super().checked, "too few trees", *overlap]

    def _errors(self) -> dict[str, Errors]:
        return super()._errors() | self.first_errors()

    def _own_findings(self) -> list[Finding]:
        found = [] if self.sampled is None else [findings.rows_sampled(self.problem, self.rows_learned)]
        if self.settled_at is None:
            found += findings.too_few_trees(self.spec, self.trees.curves.error)
        found += findings.shared_importance(self.problem, self.importances("impurity").mean(axis=0))
        return found + findings.flattered(self.problem, self.losses(self.out_of_bag), self.losses(self.validated))

    def _own_details(self) -> dict[str, Any]:
        theory, features = self.theory, self.problem.features
        forest = {
            "trees": self.spec.trees,
            "rows": self.rows_learned,
            "m": self.settings.m,
            "error_by_trees": self.trees.curves.error,
            "settled_at": self.settled_at,
            "strength": theory.strength[-1],
            "correlation": theory.correlation[-1],
            "chebyshev_bound": theory.chebyshev[-1],
            "bound": theory.bound[-1],
            "importance": {
                kind: dict(zip(features, self.importances(kind).mean(axis=0), strict=True)) for kind in IMPORTANCES
            },
        }
        return {"forest": forest}

    @property
    def settled(self) -> Spec:
        return super().settled.but(m=self.settings.m)

    def _for_classes(self) -> dict[str, Any]:
        """No votes for a class do not make it impossible. About 1/e of the trees judge each row."""
        return super()._for_classes() | {"doubt": 1 / (self.spec.trees / math.e + 1)}

    def _stage(self, grown: Grown) -> Self:
        stage = type(self)(self.table, self.spec.but(trees=len(grown)))
        stage._trees, stage.is_growing = grown, True
        vars(stage).update(rows_learned=self.rows_learned, sampled=self.sampled)
        return stage

    def _thinned(self, positions: np.ndarray) -> np.ndarray:
        """As many as fit: at random, in whole groups, or the latest of a series."""
        nearest = self.plan.splitter.nearest_first(
            self.table, self.plan, positions, np.random.default_rng(self.spec.seed)
        )
        return np.sort(nearest[: self.rows_learned])

    def _among_all(self, predicted: np.ndarray) -> np.ndarray:
        if self.sampled is None:
            return predicted
        whole = self.problem.family.blank(len(self.problem.rows))
        whole[self.sampled] = predicted
        return whole

    def _predict_folds(self) -> np.ndarray:
        ordered = self._stored.ordered if isinstance(self._stored, StoredForest) else None
        if self.plan.is_aggregated:  # its bags already divide the cases, which folds of rows would not
            return self.out_of_bag
        return super()._predict_folds() if ordered is None else ordered

    def _predict_fold(self, learn: np.ndarray, score: np.ndarray) -> np.ndarray:
        problem = self.problem
        learn = learn if self.sampled is None else problem.rows[self._thinned(np.searchsorted(problem.rows, learn))]
        grown = self.grow(self.grower_on(self.rank(problem.values_at(learn)), learn, self.settings))
        return problem.exposed(grown.forest.predict(problem.values_at(score), self.spec.threads), score)
