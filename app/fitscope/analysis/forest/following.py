"""One row on its way through a forest."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.forest.result import ForestResult
from fitscope.analysis.problem import Problem
from fitscope.forest import Branch


@dataclass(frozen=True)
class Followed:
    row: int  # of the table
    cells: list[np.ndarray]
    guesses: np.ndarray  # each tree's
    judges: np.ndarray  # whether each tree never saw it

    def rival_of(self, tree: int, are_classes: bool) -> int | None:
        """An early tree that disagrees, and that never saw the row if there is such a one."""
        gaps = np.abs(self.guesses - self.guesses[tree])
        gaps = 1.0 * (gaps > 0) if are_classes else gaps * (np.arange(len(gaps)) < 50)
        return int((gaps * np.where(self.judges, 1, 1e-3)).argmax()) if gaps.any() else None


def follow(result: ForestResult, row: int | None) -> Followed:
    """With no `row`, a middling one."""
    problem = result.problem
    chosen = row if row is not None and row < len(problem.y) else _middling(problem)

    def make() -> Followed:
        cells, cases, trees = (
            problem.values_at(np.array([chosen])),
            np.flatnonzero(result.cases == chosen),
            result.spec.trees,
        )
        judges = result.grower.judges(int(cases[0]), trees) if len(cases) else np.ones(trees, bool)
        return Followed(chosen, cells, result.trees.forest.guesses(cells), judges)

    return result.kept((follow, chosen), make)


def path_of(result: ForestResult, tree: int, followed: Followed) -> tuple[list[Branch], str]:
    """The nodes from the root to the row's leaf, and the turn taken at each but that."""
    turns = result.trees.forest.turns(tree, followed.cells)
    return nodes_along(result.trees.top(tree, 0, turns), turns), turns


def nodes_along(root: Branch, turns: str) -> list[Branch]:
    """As far as the tree goes."""
    nodes = [root]
    for turn in turns:
        if child := nodes[-1].left if turn == "y" else nodes[-1].right:
            nodes.append(child)
    return nodes


def _middling(problem: Problem) -> int:
    """Near the centre of the rows, where trees tend to disagree. It stays the same whatever the forest's settings."""
    rows = problem.rows[problem.sample(500)]
    cells = np.array(problem.values_at(rows)[:60])
    offsets = np.abs(cells - problem.typical[:60, None])
    offsets /= np.nan_to_num(offsets).mean(axis=1, keepdims=True) + 1e-300
    return int(rows[np.nan_to_num(offsets, nan=9).sum(axis=0).argmin()])
