"""The table's rows beside their predictions."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from fitscope.analysis.family import Counts
from fitscope.analysis.result import Result

TRAINING, HELD_OUT, LEFT_OUT, UNKNOWN = "rows", "hold-out", "left out", "to predict"


@dataclass(frozen=True)
class Group:
    name: str
    rows: np.ndarray
    observed: np.ndarray
    predicted: np.ndarray


def row_groups(result: Result, unknown: bool = False) -> dict[str, np.ndarray]:
    """The rows that were fitted, those held out, those that the user left out, and if asked those with no target."""
    left_out = result.table.left_out
    groups = {TRAINING: result.problem.rows, HELD_OUT: result.problem.plan.held_out}
    if left_out is not None:
        groups[LEFT_OUT] = np.flatnonzero(left_out)
    if unknown and result.table.gaps(target := result.problem.target.name).missing:
        groups[UNKNOWN] = result.table.kept[np.isnan(result.table.values(target)[result.table.kept])]
    return {name: rows for name, rows in groups.items() if len(rows)}


def predictions(result: Result, unknown: bool = False) -> list[Group]:
    problem, groups = result.problem, []
    for name, rows in row_groups(result, unknown).items():
        if name == TRAINING:
            groups.append(Group(name, rows, problem.observed, result.shown))
        else:
            predicted, seen = result.predict_rows(rows), problem.domain.seen
            for at in (at for at, column in enumerate(problem.columns) if column.levels):
                codes = problem.values[at][rows]
                predicted[~np.isin(codes, seen[problem.features[at]]) & ~np.isnan(codes)] = np.nan
            groups.append(Group(name, rows, problem.y[rows], predicted))
    return groups


def residuals(result: Result, group: Group) -> np.ndarray:
    """Such that a right model's are normal, and alike in spread."""
    if isinstance(result.family, Counts):
        # Each count stands for a stretch of probability, and takes a place in it that is fixed by its row.
        mean, counts = np.maximum(group.predicted, 1e-9), np.round(group.observed)
        place = np.random.default_rng(0).random(len(result.table))[group.rows]
        chance = np.exp(special.xlogy(counts, mean) - mean - special.gammaln(counts + 1))
        below, above = special.pdtr(counts, mean) - place * chance, special.pdtrc(counts, mean) + place * chance
        return np.where(below < 0.5, 1, -1) * special.ndtri(np.minimum(below, above).clip(1e-300, 0.5))
    weights, typical = result.problem.weights_at(group.rows), result.plan.weights
    return (group.observed - group.predicted) * (
        1 if weights is None or typical is None else np.sqrt(weights.clip(0) / typical.mean())
    )


def residual_name(result: Result) -> str:
    if isinstance(result.family, Counts):
        return "quantile residual"
    return ("weighted residual" if result.spec.weights else "residual") + (
        " of the log" if result.spec.log_target else ""
    )


def by_table_row(result: Result) -> dict[str, np.ndarray]:
    """Columns to set beside the table: predictions (class positions, if it classifies) and residuals."""
    predicted = np.full(len(result.table), np.nan)
    for group in predictions(result, unknown=True):
        predicted[group.rows] = result.family.chosen(result.family.expected(group.predicted))
    return {"prediction": predicted, **result.problem.family.residuals(result.problem.in_units.y, predicted)}
