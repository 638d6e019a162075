"""The findings of forests."""

from functools import partial

import numpy as np
import pandas as pd

from fitscope.analysis.finding import Finding
from fitscope.analysis.metrics import score_of
from fitscope.analysis.problem import Problem
from fitscope.analysis.spec import MOST_TREES, Spec
from fitscope.errors import Remedy
from fitscope.wording import counted, listed

OVERLAP = 0.85


def too_few_trees(spec: Spec, error: np.ndarray) -> list[Finding]:
    """For a forest whose error has not settled. Past a hundred trees that may be jitter, so it must also be falling."""
    earlier, later = error[len(error) // 2 : 3 * len(error) // 4], error[3 * len(error) // 4 :]
    if len(error) >= 100 and not later.mean() < 0.97 * earlier.mean():
        return []
    more = min(max(4 * spec.trees, 500), MOST_TREES)
    text = f"The error for {spec.target} has not settled after {counted(spec.trees, 'tree')}. More can only help."
    return [Finding("too_few_trees", (str(spec.target),), text, (Remedy(f"Grow {more:,} trees", {"trees": more}),))]


def rows_sampled(problem: Problem, count: int) -> Finding:
    which = "the latest" if problem.plan.splitter.follows_time else "a random"
    text = (
        f"A forest on all {len(problem.rows):,} rows would not fit in this computer's memory, so its trees learn from "
        f"{which} {count:,}. Fewer trees, larger leaves or a depth limit leave room for more rows."
    )
    return Finding("rows_sampled", (problem.target.name,), text)


def can_overlap(problem: Problem) -> bool:
    return len(problem.rows) >= 20 and sum(not column.levels for column in problem.columns) > 1


def shared_importance(problem: Problem, importance: np.ndarray) -> list[Finding]:
    """Among the leading numbers, the first and those that all but rank the rows as it does."""
    leading = np.argsort(-importance, kind="stable")[:20].tolist()
    leading = [at for at in leading if not problem.columns[at].levels and importance[at] > 0.1 * importance.max()]
    if len(leading) < 2 or not can_overlap(problem):
        return []
    rows = problem.rows[problem.sample(2000)]
    ranks = pd.DataFrame({at: problem.values[at][rows] for at in leading}).rank()
    alike = np.abs(ranks.corr(min_periods=20).to_numpy()) > OVERLAP
    if not len(first := np.flatnonzero(alike.sum(axis=1) > 1)):
        return []
    names = tuple(problem.features[at] for at in np.array(leading)[alike[first[0]]])
    text = (
        f"{listed(names)} carry nearly the same information (rank correlation over {OVERLAP}), so they share their "
        "importance: each looks less important than they are together, and their order means little."
    )
    return [Finding("shared_importance", names, text)]


def flattered(problem: Problem, hopeful: np.ndarray, honest: np.ndarray) -> list[Finding]:
    """Given the losses out of bag, and by validation."""
    splitter = problem.plan.splitter
    clock = splitter.clock.column if splitter.clock else problem.target.name
    if not splitter.follows_time:
        if splitter.subject:  # each subject's series is in or out of the bag whole
            return []
        text = (
            f"The rows run along {clock}. Out-of-bag error flatters a time series, since each row is predicted "
            "by trees that saw its neighbours."
        )
        remedy = Remedy("Validate in order", {"validation": "ordered"})
        return [Finding("out_of_bag_flatters", (clock,), text, (remedy,))] if splitter.clock else []
    score = partial(score_of, weights=problem.plan.weights)
    gap = score(honest - hopeful)
    hopeful[np.isnan(honest)] = np.nan
    if not (gap.error > 2 * gap.standard_error and gap.error > 0.25 * score(hopeful).error):
        return []
    text = (
        f"Out-of-bag error flatters this series along {clock}. Each row is then predicted by trees that saw its "
        "neighbours. From earlier rows alone it is harder, and that is the headline."
    )
    return [Finding("out_of_bag_flatters", (clock,), text, is_note=True)]
