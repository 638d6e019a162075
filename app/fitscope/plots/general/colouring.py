"""Colouring a scatter by a category."""

from dataclasses import replace

import numpy as np

from fitscope.analysis.result import Result
from fitscope.data.kinds import Kind
from fitscope.data.roles.values import present
from fitscope.data.table import Column, Table, once_per_table
from fitscope.plots.chart import Option
from fitscope.plots.common import MOST_KEYS, MOST_OPTIONS, class_keys
from fitscope.plots.marks import Colour, Points
from fitscope.plots.plot import Scene


def by_of(scene: Scene, along: int | None) -> Column | None:
    """The one that was chosen; or else one that interacts with the feature drawn, or the only other feature."""
    result, offered, name = scene.result, _offered(scene.result, along), scene.view.by
    if name is None and along is not None:
        features = result.problem.features
        pairs = [[shape.column for shape in own] for own in result.effects if len(own) > 1] if result.spec.terms else []
        partners = [other for pair in pairs if features[along] in pair for other in pair]
        name = next(
            (other for other in (*partners, *(features if len(features) == 2 else ())) if other in offered), None
        )
    return offered.get(name or "")


def by_option(scene: Scene, along: int | None) -> list[Option]:
    choices, by = tuple((name, f"by {name}") for name in _offered(scene.result, along)), by_of(scene, along)
    return (
        [Option("by", "The category to colour by.", by.name if by else "", (("", "one colour"), *choices))]
        if choices
        else []
    )


def level_values(result: Result, by: Column) -> list[float]:
    """Each level as the model has it."""
    is_coded = result.problem.columns[result.problem.features.index(by.name)].levels
    return list(map(float, range(len(by.levels)) if is_coded else by.levels))


def coloured(result: Result, by: Column | None, points: Points) -> Points:
    if by is None or points.pinned or points.rows is None:
        return points
    codes = result.table.values(by.name)[points.rows]
    if result.table.kinds[by.name] is Kind.NUMBER:
        codes = np.searchsorted(by.levels, codes) + 0 * codes
    return replace(points, classes=codes, labels=by.labels, hollow=points.hollow or points.legend)


def by_keys(by: Column | None) -> list[tuple[str, Colour]]:
    return class_keys(by) if by else []


def _offered(result: Result, along: int | None) -> dict[str, Column]:
    barred = result.problem.target.name, None if along is None else result.problem.features[along]
    return {name: column for name, column in _few_valued(result.table).items() if name not in barred}


@once_per_table
def _few_valued(table: Table) -> dict[str, Column]:
    found = {}
    for name in table.names[:MOST_OPTIONS]:
        column, values = table.column(name), table.values(name)
        if column.kind is Kind.NUMBER and all(len(np.unique(own)) <= 6 for own in (values[:50], values)):
            column = Column(name, Kind.CATEGORY, tuple(np.unique(present(values)).tolist()))
        if 1 < len(column.levels) <= min(MOST_KEYS, len(table) / 2):
            found[name] = column
    return found
