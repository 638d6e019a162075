"""The table's rows beside their predictions."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.result import Result

TRAINING, HELD_OUT, LEFT_OUT = "rows", "hold-out", "left out"


@dataclass(frozen=True)
class Group:
    name: str
    rows: np.ndarray
    observed: np.ndarray
    predicted: np.ndarray

    @property
    def residuals(self) -> np.ndarray:
        return self.observed - self.predicted


def row_groups(result: Result) -> dict[str, np.ndarray]:
    """The rows that were fitted, those held out, and those that the user left out."""
    left_out = result.table.left_out
    groups = {TRAINING: result.problem.rows, HELD_OUT: result.problem.plan.held_out}
    if left_out is not None:
        groups[LEFT_OUT] = np.flatnonzero(left_out)
    return {name: rows for name, rows in groups.items() if len(rows)}


def predictions(result: Result) -> list[Group]:
    problem, groups = result.problem, []
    for name, rows in row_groups(result).items():
        if name == TRAINING:
            groups.append(Group(name, rows, problem.observed, result.shown))
        else:
            groups.append(Group(name, rows, problem.y[rows], result.predictor.estimate(problem.values_at(rows)).value))
    return groups


def by_table_row(result: Result) -> dict[str, np.ndarray]:
    """Columns to set beside the table: predictions (class positions, if it classifies) and residuals."""
    predicted = np.full(len(result.table), np.nan)
    for group in predictions(result):
        predicted[group.rows] = result.problem.family.chosen(group.predicted)
    return {"prediction": predicted, **result.problem.family.residuals(result.problem.y, predicted)}
