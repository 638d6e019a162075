"""A classifier's fit: its probabilities along one feature, or its regions over two."""

from collections.abc import Sequence

import numpy as np

from fitscope.analysis.family import Classes
from fitscope.analysis.plot_data import slices
from fitscope.analysis.plot_data.rows import row_groups
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import UP, class_keys, framed, jitter, placed, row_points
from fitscope.plots.general.along import axis_for, true_function
from fitscope.plots.general.colouring import by_of, coloured
from fitscope.plots.general.curves import by_level, held_note, trace, under_curve
from fitscope.plots.general.editing import class_editor
from fitscope.plots.marks import Field, Points
from fitscope.plots.plot import Scene

GRID, FINE_GRID = (84, 64), (252, 192)
FEW_TREES = 10


def probability_chart(scene: Scene, feature: int) -> Chart:
    """The event's over its rows at the top and the others at the bottom; or each class's, over lanes of rows."""
    result, predictor = scene.result, scene.result.predictor
    problem, family, labels = result.problem, result.problem.family, result.problem.target.labels
    assert isinstance(family, Classes)
    column, x = problem.columns[feature], slices.far_grid(problem, feature, 161 if result.is_smooth else 401)
    estimate = predictor.estimate(slices.varying(problem, slices.point_of(problem), {feature: x}), intervals=True)
    marks, points = under_curve(problem, feature, x, estimate, "95% interval"), []
    for name, rows in row_groups(result).items():
        classes, spread = problem.y[rows], jitter(rows, UP)
        lane = -0.04 - 0.16 * (np.nan_to_num(classes) + spread) / len(labels)
        if family.are_two:
            lane = np.where(classes == family.event, 1.02 + 0.08 * spread, -0.02 - 0.08 * spread) + 0 * classes
        points.append(
            row_points(
                problem.weights, name, rows, placed(column, problem.values[feature], rows), lane, classes, labels
            )
        )
    by = by_of(scene, feature) if family.are_two else None
    bands, each = by_level(result, predictor, feature, x, by)
    if by is not None:
        marks, points = [*bands, *each] if each else marks, [coloured(result, by, own) for own in points]
    for code in () if each else [family.event] if family.are_two else range(min(len(labels), 30)):
        marks.append(
            trace(column, x, estimate.value[:, code], colour="accent" if family.are_two else code, name=labels[code])
        )
    y = (
        Axis(f"probability of {family.event_text}", -0.14, 1.14, "percent")
        if family.are_two
        else Axis("probability", -0.24, 1.05, "percent")
    )
    marks = [*marks, *points, *true_function(scene, column.name, problem.target.name)]
    panel = Panel(axis_for(scene, column, *framed(points, "x")), y, marks, editor=class_editor(scene, [column]))
    return Chart(
        [panel],
        held_note(problem, predictor, [column, by] if each else [column]),
        keys=class_keys(by or problem.target),
    )


def regions_chart(scene: Scene, *pair: int) -> Chart:
    """A few trees make rectangles, which must be neither smoothed nor bent by other features that follow."""
    result, problem = scene.result, scene.result.problem
    points, x, y = plane_of(scene, pair, problem.y, problem.target.labels)
    is_blocky = result.spec.uses("trees") and result.spec.trees < FEW_TREES
    grids = grids_over(pair, (x, y), FINE_GRID if is_blocky else GRID)
    probabilities = slices.regions(result, grids, follows=not is_blocky)
    even = 1 / probabilities.shape[-1]
    sure = 0.06 + 0.26 * (probabilities.max(axis=-1) - even) / (1 - even)
    best = result.family.chosen(probabilities.reshape(-1, probabilities.shape[-1])).astype(int).reshape(sure.shape)
    field = Field((x.low, x.high), (y.low, y.high), best, sure, not is_blocky, best, name="predicted class")
    marks = [field, *points, *true_function(scene, x.label, y.label)]
    others = "Other features are held at typical values." if is_blocky else "Other features follow nearby rows."
    panel = Panel(x, y, marks, editor=class_editor(scene, [problem.columns[feature] for feature in pair]))
    return Chart([panel], others if len(problem.columns) > 2 else "", keys=class_keys(problem.target))


def plane_of(
    scene: Scene, pair: Sequence[int], classes: np.ndarray, labels: Sequence[str]
) -> tuple[list[Points], Axis, Axis]:
    """The rows over two features, coloured by the `classes` of the table's rows."""
    problem = scene.result.problem
    (across, up), (x, y) = (problem.columns[at] for at in pair), (problem.values[at] for at in pair)
    points = [
        row_points(problem.weights, name, rows, placed(across, x, rows), placed(up, y, rows, UP), classes[rows], labels)
        for name, rows in row_groups(scene.result).items()
    ]
    return points, axis_for(scene, across, *framed(points, "x")), axis_for(scene, up, *framed(points, "y"))


def grids_over(features: Sequence[int], axes: Sequence[Axis], counts: Sequence[int]) -> dict[int, np.ndarray]:
    """Each feature's values at the centres of a field's cells."""
    grids = {}
    for feature, axis, count in zip(features, axes, counts, strict=False):
        centres = axis.low + (np.arange(count) + 0.5) * (axis.high - axis.low) / count
        grids[feature] = centres.round().clip(0, len(axis.names) - 1) if axis.names else centres
    return grids
