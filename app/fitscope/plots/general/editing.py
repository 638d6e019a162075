"""What a position in the fit means as cells, when points are dragged or added."""

import numpy as np

from fitscope.analysis.family import Classes
from fitscope.analysis.plot_data.rows import LEFT_OUT, TRAINING
from fitscope.analysis.result import Result
from fitscope.data.kinds import Kind
from fitscope.data.table import Column
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Cells, Chart, Editor, Panel, Point
from fitscope.plots.common import row_points
from fitscope.plots.general.along import axis_for
from fitscope.plots.plot import Scene


def class_editor(scene: Scene, columns: list[Column]) -> Editor:
    result, target = scene.result, scene.result.problem.target
    brush = target.labels.index(scene.view.brush) if scene.view.brush in target.labels else 0
    is_label = result.table.kinds[target.name] is Kind.CATEGORY

    def cells(at: Point) -> Cells:
        return {column.name: cell_at(column, value) for column, value in zip(columns, at, strict=False)}

    def added(at: Point) -> Cells:
        """Over a probability curve, the height says which class is meant."""
        family, code = result.family, brush
        if len(columns) == 1 and isinstance(family, Classes) and family.are_two:
            code = family.event if at[1] > 0.5 else 1 - family.event
        return (
            typical_cells(result) | {target.name: target.labels[code] if is_label else target.levels[code]} | cells(at)
        )

    return Editor(cells, added)


def cell_at(column: Column, value: float) -> float | str:
    return column.labels[int(np.clip(round(value), 0, len(column.levels) - 1))] if column.levels else float(value)


def outcome_at(result: Result, value: float) -> float:
    """A count stays one."""
    return float(max(round(value), 0)) if result.family.likelihood else value


def typical_cells(result: Result) -> Cells:
    pairs, weights = zip(result.problem.columns, result.problem.typical, strict=True), result.plan.weights
    weighed: Cells = {} if weights is None else {str(result.spec.weights): float(np.median(weights))}
    return weighed | {column.name: cell_at(column, value) for column, value in pairs}


def empty_canvas(scene: Scene) -> Chart:
    """A sandbox with too few points to fit still takes clicks."""
    table = scene.state.table
    if not table.kinds.get("x") == table.kinds.get("y") == Kind.NUMBER:
        raise NotApplicable("Nothing has been fitted yet.")
    rows, x, y = np.arange(len(table)), table.values("x"), table.values("y")
    out = table.is_out
    marks = [row_points(None, name, rows[m], x[m], y[m]) for name, m in ((TRAINING, ~out), (LEFT_OUT, out)) if m.any()]

    def cells(at: Point) -> Cells:
        return {"x": at[0], "y": at[1]}

    axes = axis_for(scene, table.column("x"), x), axis_for(scene, table.column("y"), y)
    return Chart([Panel(*axes, marks, editor=Editor(cells, cells))], "Click to add points. Three make a fit.")
