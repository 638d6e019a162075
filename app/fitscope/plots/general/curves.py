"""A number's fit along one feature, and the parts of any such curve."""

from typing import Any

import numpy as np

from fitscope.analysis.family import Classes
from fitscope.analysis.linear.ols import OlsResult
from fitscope.analysis.means import HIGH, LOW, MEAN
from fitscope.analysis.plot_data import slices
from fitscope.analysis.predictor import Estimate, Predictor
from fitscope.analysis.problem import Problem
from fitscope.analysis.result import Result
from fitscope.data.table import Column
from fitscope.plots.chart import Cells, Chart, Editor, Panel, Point
from fitscope.plots.common import framed
from fitscope.plots.general.along import (
    axis_for,
    points_along,
    true_function,
    upward,
)
from fitscope.plots.general.colouring import by_keys, by_of, coloured, level_values
from fitscope.plots.general.editing import cell_at, outcome_at, typical_cells
from fitscope.plots.general.mechanism import mechanism, offers_mechanism
from fitscope.plots.marks import Band, Bars, Line, Mark, Shade
from fitscope.plots.plot import Scene
from fitscope.wording import listed, shortened


def curve_chart(scene: Scene, feature: int) -> Chart:
    result = scene.result
    problem, column = result.problem, result.problem.columns[feature]
    point, by = slices.point_of(problem), by_of(scene, feature)
    x = slices.far_grid(problem, feature, 161 if result.is_smooth else 601)
    rows, over = slices.varying(problem, point, {feature: x}), true_function(scene, column.name, problem.target.name)
    points = [coloured(result, by, own) for own in points_along(result, feature)]
    predictor = result.with_intervals if isinstance(result, OlsResult) else result.predictor
    under, each = by_level(result, predictor, feature, x, by)
    held = held_note(problem, predictor, [column, by] if each else [column])
    if each:
        over += each
    elif column.levels and len(problem.columns) > 1 and result.is_smooth and result.is_light and len(x) <= 30:
        means = result.adjusted(column.name).means()
        ends = np.array([means.columns[LOW], means.columns[HIGH]])
        under, held = (
            under_curve(problem, feature, x, Estimate(means.columns[MEAN], ends), "95% for the mean"),
            f"Adjusted means. {means.note}",
        )
        over.append(trace(column, x, means.columns[MEAN], name=result.title))
    else:
        estimate = predictor.expect(rows, intervals=True)
        under = under_curve(problem, feature, x, estimate, "95% for the mean")
        if isinstance(result, OlsResult) and result.spec.robust:
            robust = result.family.expected(result.huber.estimate(rows).value)
            over.append(trace(column, x, robust, colour="second", name="Huber", legend=True))
        over.append(trace(column, x, estimate.value, name=result.title))

    def cells(at: Point) -> Cells:
        return {column.name: cell_at(column, at[0]), problem.target.name: outcome_at(result, at[1])}

    panel = Panel(
        axis_for(scene, column, *framed(points, "x")),
        axis_for(scene, upward(result), *framed(points, "y")),
        [*under, *points, *over],
        editor=None if result.family.exposure else Editor(cells, lambda at: typical_cells(result) | cells(at)),
    )
    chart = Chart([panel], held, keys=by_keys(by))
    return mechanism(scene, feature, chart) if not each and offers_mechanism(result, feature) else chart


def by_level(
    result: Result, predictor: Predictor, feature: int, x: np.ndarray, by: Column | None
) -> tuple[list[Mark], list[Mark]]:
    """The bands and the curves for each level of `by`, if it is a feature."""
    problem, bands, curves = result.problem, list[Mark](), list[Mark]()
    if by is None or by.name not in problem.features:
        return bands, curves
    at, column, family = problem.features.index(by.name), problem.columns[feature], result.family
    for code, value in enumerate(level_values(result, by)):
        if not problem.domain.low[at] <= value <= problem.domain.high[at] or value not in problem.domain.seen.get(
            by.name, [value]
        ):
            continue
        found = predictor.expect(
            slices.varying(problem, slices.point_of(problem), {feature: x, at: x * 0 + value}), True
        )
        y = found.value[:, family.event] if isinstance(family, Classes) else found.value
        if (band := found.band) is not None and column.levels:
            bands.append(Bars(x - 0.35, x + 0.35, band[0], band[1], colour=code, opacity=0.15, name="95% interval"))
        elif band is not None:
            bands.append(Band(x, band[0], band[1], colour=code, opacity=0.15, name="95% interval"))
        curves.append(trace(column, x, y, colour=code, name=by.labels[code]))
    return bands, curves


def under_curve(problem: Problem, feature: int, x: np.ndarray, estimate: Estimate, band: str) -> list[Mark]:
    """The intervals, and a shade where there are no rows."""
    marks, is_category = list[Mark](), bool(problem.columns[feature].levels)
    for ends, name, opacity in ((estimate.prediction, "95% of rows", 0.10), (estimate.band, band, 0.25)):
        if ends is not None and is_category:
            marks.append(Bars(x - 0.35, x + 0.35, ends[0], ends[1], opacity=opacity, name=name, legend=True))
        elif ends is not None:
            marks.append(Band(x, ends[0], ends[1], opacity=opacity, name=name, legend=True))
    low, high = problem.domain.low[feature], problem.domain.high[feature]
    beyond = () if is_category else ((x[0], low), (high, x[-1]))
    return [*marks, *(Shade(*side, colour="muted", opacity=0.09) for side in beyond)]


def trace(column: Column, x: np.ndarray, y: np.ndarray, **style: Any) -> Line:
    if column.levels:  # a level stroke for each level
        x, y = np.column_stack([x - 0.35, x + 0.35, x * np.nan]).ravel(), np.repeat(y, 3)
    return Line(x, y, lingers=True, **style)


def held_note(problem: Problem, predictor: Predictor, varied: list[Column | None]) -> str:
    names = {column.name for column in varied if column} | set(problem.formulas)
    others = [
        (column, value)
        for column, value in zip(problem.columns, problem.typical, strict=True)
        if column.name not in names
    ]
    said = [f"{shortened(column.name, 16)} = {shortened(column.text(value, 3), 16)}" for column, value in others[:2]]
    held = (
        f"With {listed(said + ([f'{len(others) - 2:,} more typical'] if len(others) > 2 else []))}." if others else ""
    )
    return f"{predictor.intervals_note} {held}".strip()
