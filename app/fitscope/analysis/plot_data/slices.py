"""What a model predicts as one or two features vary and the others are held."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fitscope.analysis.predictor import Estimate, Predictor
from fitscope.analysis.problem import Problem
from fitscope.analysis.result import Result
from fitscope.data.kinds import Kind
from fitscope.data.roles.values import present
from fitscope.progress import steps

DEPENDENCE_ROWS = 200
FOLLOWING = 60


@dataclass(frozen=True)
class Trace:
    feature: int
    x: np.ndarray
    estimate: Estimate


def point_of(problem: Problem, chosen: Mapping[str, float] | None = None, row: int | None = None) -> np.ndarray:
    """A value for each feature: the one `chosen`, or else that of the table's `row`, or else a typical one."""
    point = problem.typical.copy()
    if row is not None and row < len(problem.y):
        own = {name: float(values[row]) for name, values in zip(problem.features, problem.values, strict=True)}
        chosen = {name: value for name, value in own.items() if np.isfinite(value)} | dict(chosen or {})
    for index, column in enumerate(problem.columns) if chosen else ():
        value = (chosen or {}).get(column.name)
        if value is not None and (column.kind is not Kind.CATEGORY or value in problem.domain.seen[column.name]):
            point[index] = value
    return np.ravel(problem.followed(list(point[:, None]))) if problem.formulas else point


def grid_of(problem: Problem, feature: int, count: int, margin: float = 0.0) -> np.ndarray:
    """The levels of a category, or even steps over a number's range and `margin` of it on each side."""
    domain = problem.domain
    if (name := problem.features[feature]) in domain.seen:
        return np.array(domain.seen[name], float)
    low, high = domain.low[feature], domain.high[feature]
    reach = margin * ((high - low) or 1)
    return np.linspace(low - reach, high + reach, count)


def far_grid(problem: Problem, feature: int, count: int = 241) -> np.ndarray:
    """Fine over the data, and ever coarser for a long way past it, so that zooming out finds the curve there."""
    inside = grid_of(problem, feature, count)
    if problem.columns[feature].kind is Kind.CATEGORY:
        return inside
    beyond = (inside[-1] - inside[0]) * np.geomspace(0.01, 100, 70)
    return np.concatenate([inside[0] - beyond[::-1], inside, inside[-1] + beyond])


def varying(problem: Problem, point: np.ndarray, values: Mapping[int, np.ndarray]) -> list[np.ndarray]:
    """Rows that equal `point`, but for the features in `values`."""
    count = len(next(iter(values.values())))
    held = np.broadcast_to(point[:, None], (len(point), count))
    return problem.followed([values[feature] if feature in values else held[feature] for feature in range(len(point))])


def regions(result: Result, axes: Mapping[int, np.ndarray], follows: bool) -> np.ndarray:
    """Predictions over the grid of two features: the second's values × the first's.

    If it `follows`, the leading other features take the values of nearby rows. Held at one typical value, they would
    describe a row that does not exist in most of the plane, and could hide a whole class.
    """
    problem, grids = result.problem, np.meshgrid(*axes.values())
    values = dict(zip(axes, (grid.ravel() for grid in grids), strict=True))
    rows = problem.rows[problem.sample(400)]
    if others := [feature for feature in result.ranked_features()[:FOLLOWING] if follows and feature not in axes]:
        across, up = (_nearness(grid, problem.values[feature][rows]) for feature, grid in axes.items())
        for feature in others:
            held = problem.values[feature][rows]
            known = ~np.isnan(held)
            if problem.columns[feature].levels:
                levels = np.argsort(-np.bincount(held[known].astype(int), minlength=1))[:12]
                local = levels[np.argmax([(up * (held == level)) @ across.T for level in levels], axis=0)]
            else:
                local = (up * np.nan_to_num(held)) @ across.T / ((up * known) @ across.T + 1e-300)
            values[feature] = local.ravel().astype(float)
    value = result.predictor.estimate(varying(problem, point_of(problem), values)).value
    return value.reshape(*grids[0].shape, *value.shape[1:])


def _nearness(grid: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Weights, grid values × rows. Its tails are heavy, so none is ever 0."""
    steps = (grid[:, None] - values) / (0.15 * np.ptp(grid) or 1)
    return np.nan_to_num((1 + np.minimum(np.abs(steps), 1e3) ** 2) ** -4.0)


def traces(problem: Problem, predictor: Predictor, point: np.ndarray, grids: Mapping[int, np.ndarray]) -> list[Trace]:
    """One call predicts them all, which keeps dragging quick."""
    edges = np.cumsum([0, *map(len, grids.values())])
    spans = [slice(start, stop) for start, stop in pairwise(edges)]
    columns = {feature: np.full(edges[-1], point[feature]) for feature in grids}
    for (feature, grid), span in zip(grids.items(), spans, strict=True):
        columns[feature][span] = grid
    whole = predictor.expect(varying(problem, point, columns), intervals=True)
    return [Trace(feature, grid, whole.part(span)) for (feature, grid), span in zip(grids.items(), spans, strict=True)]


def dependence(problem: Problem, predictor: Predictor, grids: Mapping[int, np.ndarray]) -> list[Trace]:
    """Partial dependence: the mean prediction over the table's own rows, with one feature set to each value."""
    rows = problem.rows[problem.sample(max(min(DEPENDENCE_ROWS, 200_000 // len(problem.columns)), 10))]
    held, found = problem.values_at(rows), []
    for feature, grid in steps("Partial dependence", list(grids.items())):
        values = [np.tile(column, len(grid)) for column in held]
        values[feature] = np.repeat(grid, len(rows))
        value = predictor.expect(problem.followed(values)).value
        found.append(Trace(feature, grid, Estimate(value.reshape(len(grid), len(rows), *value.shape[1:]).mean(axis=1))))
    return found


def outside(problem: Problem, point: np.ndarray) -> list[str]:
    """The features whose value lies past any in the training rows."""
    beyond = (point < problem.domain.low) | (point > problem.domain.high)
    return [problem.features[feature] for feature in np.flatnonzero(beyond)]


def is_unusual(problem: Problem, point: np.ndarray, features: list[int]) -> bool:
    """Whether the values together lie further from the centre than any row does, though each may be common alone."""
    numeric = [feature for feature in features if problem.columns[feature].kind is not Kind.CATEGORY]
    rows = problem.rows[problem.sample(1000)]
    cloud = np.array([problem.values[feature][rows] for feature in numeric]).reshape(len(numeric), len(rows))
    cloud = cloud[:, ~np.isnan(cloud).any(axis=0)]
    if len(numeric) < 2 or cloud.shape[1] < 5 * len(numeric):
        return False
    centre, scale = cloud.mean(axis=1), cloud.std(axis=1) + 1e-300
    cloud = (np.column_stack([cloud, point[numeric]]) - centre[:, None]) / scale[:, None]
    gram = cloud[:, :-1] @ cloud[:, :-1].T + 1e-6 * np.eye(len(numeric))
    distance = (cloud * np.linalg.solve(gram, cloud)).sum(axis=0)
    return bool(distance[-1] > present(distance[:-1]).max(initial=0))
