"""The fit: the curve over the points, observed against predicted, or the regions of each class."""

from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.analysis.linear.ols import OlsResult
from fitscope.analysis.plot_data import slices
from fitscope.analysis.plot_data.rows import LEFT_OUT, TRAINING, predictions, row_groups
from fitscope.analysis.plot_data.surface import surface
from fitscope.analysis.predictor import Predictor
from fitscope.analysis.result import Result
from fitscope.data import sandbox
from fitscope.data.kinds import Kind
from fitscope.data.table import Column
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Cells, Chart, Editor, Option, Panel, Point, named
from fitscope.plots.common import UP, class_keys, feature_choices, framed, placed, row_points
from fitscope.plots.marks import Band, Bars, Field, Line, Mark, Points, Shade
from fitscope.plots.plot import Cost, Scene, of_classes, plot
from fitscope.wording import number

GRID = (84, 64)


@plot(
    "The fit",
    Cost.ROWS,
    "against",
    "second",
    "trial",
    "brush",
    "editing",
    follows=lambda scene: scene.fit or scene.state.table,
)
def fit_plot(scene: Scene) -> Chart:
    """The rows beside what the model predicts. Drag to select rows, and scroll to zoom."""
    if scene.fit is None and scene.state.source.recipe:
        return _empty_canvas(scene)
    return chart_of(scene, scene.result.predictor if shown_feature(scene) is not None else None)


def chart_of(scene: Scene, predictor: Predictor | None) -> Chart:
    result, feature = scene.result, shown_feature(scene)
    choices, features = named(feature_choices(result)), result.problem.features
    options = []
    if len(features) > 1:
        first = choices if of_classes(result) else (("", "predicted"), *choices)
        value = "" if feature is None else features[feature]
        options.append(Option("against", "What runs along the horizontal axis.", value, first, settles=True))
    if feature is None or predictor is None:
        drawn = _observed_against_predicted(result)
    elif not of_classes(result):
        drawn = _curve(scene, predictor, feature)
    elif len(features) == 1:
        drawn = _probabilities(scene, predictor)
    else:
        second = _second_feature(scene, feature)
        options.append(Option("second", "What runs along the vertical axis.", features[second], choices, settles=True))
        drawn = _regions(scene, predictor, feature, second)
    return replace(drawn, options=options)


def shown_feature(scene: Scene, always: bool = False) -> int | None:
    """The feature along the horizontal axis; None for the prediction."""
    result = scene.result
    features, name = result.problem.features, scene.against
    # Points can be added, and a robust line overlaid, only along a feature.
    needs_one = scene.view.editing or result.spec.robust
    always = always or (needs_one and name is None)
    if name in features or len(features) == 1:
        return features.index(name) if name in features else 0
    return _leading(result)[0] if always or of_classes(result) else None


def backdrop(scene: Scene, feature: int) -> tuple[list[Mark], Axis]:
    """What goes under several models' curves, and the vertical axis. For classes, a curve is one class's share."""
    problem = scene.result.problem
    if of_classes(scene.result):
        return [], Axis(f"share of votes for {problem.target.labels[chosen_class(scene)]}", -0.04, 1.04, "percent")
    points = _points_along(scene.result, feature)
    truth = _true_function(scene, problem.features[feature], problem.target.name)
    return [*points, *truth], _axis(scene, problem.target, *framed(points, "y"))


def chosen_class(scene: Scene) -> int:
    """The one that the user chose, or else the commonest."""
    problem, label = scene.result.problem, scene.view.brush
    labels = problem.target.labels
    return labels.index(label) if label in labels else int(np.bincount(problem.observed.astype(int)).argmax())


def curve_of(scene: Scene, predictions: np.ndarray) -> np.ndarray:
    return predictions if predictions.ndim == 1 else predictions[:, chosen_class(scene)]


def _points_along(result: Result, feature: int) -> list[Points]:
    problem = result.problem
    column, values, y = problem.columns[feature], problem.values[feature], result.table.values(problem.target.name)
    return [row_points(name, rows, placed(column, values, rows), y[rows]) for name, rows in row_groups(result).items()]


def _true_function(scene: Scene, *axes: str) -> list[Mark]:
    recipe = scene.state.source.recipe
    if recipe is None or recipe.shape == "blank" or axes != ("x", "x2" if recipe.shape == "classes" else "y"):
        return []
    x = np.linspace(sandbox.LOW, sandbox.HIGH, 401)
    return [Line(x, recipe.truth(x), 1.5, dashed=True, colour="text", name="truth", legend=True)]


def _axis(scene: Scene, column: Column, *values: np.ndarray) -> Axis:
    """A sandbox always shows its whole canvas."""
    canvas = [np.array([sandbox.LOW, sandbox.HIGH])] if scene.state.source.recipe else []
    return Axis.of_column(column, *values, *canvas)


def _leading(result: Result) -> list[int]:
    """Numbers before categories, since they make the better picture."""
    return sorted(result.ranked_features(), key=lambda index: result.problem.columns[index].kind is Kind.CATEGORY)


def _second_feature(scene: Scene, first: int) -> int:
    features = scene.result.problem.features
    name = "x2" if scene.view.second is None and scene.state.source.recipe else scene.view.second
    if name in features and name != features[first]:
        return features.index(name)
    return next(index for index in _leading(scene.result) if index != first)


def _observed_against_predicted(result: Result) -> Chart:
    groups, target = predictions(result), result.problem.target.name
    marks = [row_points(group.name, group.rows, group.predicted, group.observed) for group in groups]
    label = f"predicted {target}" + (f" ({result.shown_as})" if result.shown_as else "")
    x, axis = Axis.around(label, *framed(marks, "x", "y")), Axis.around(target, *framed(marks, "y"))
    ends = np.array([2 * x.low - x.high, 2 * x.high - x.low])
    perfect = Line(ends, ends, 1.5, name="a perfect prediction")
    return Chart([Panel(x, axis, [*marks, perfect], editor=Editor(lambda at: {target: at[1]}))])


def _curve(scene: Scene, predictor: Predictor, feature: int) -> Chart:
    result = scene.result
    problem, column = result.problem, result.problem.columns[feature]
    point = slices.point_of(problem)
    x = slices.far_grid(problem, feature, 161 if result.is_smooth else 601)
    rows = slices.varying(point, {feature: x})
    estimate, points = predictor.estimate(rows, intervals=True), _points_along(result, feature)
    y, under, over = estimate.value, list[Mark](), _true_function(scene, column.name, problem.target.name)
    bands = [(estimate.prediction, "95% of rows", 0.10)]
    bands += [(estimate.confidence, "95% for the mean", 0.25)] if estimate.has_band else []
    for half, name, opacity in bands:
        if half is not None and column.levels:
            under.append(Bars(x - 0.35, x + 0.35, y - half, y + half, opacity=opacity, name=name, legend=True))
        elif half is not None:
            under.append(Band(x, y - half, y + half, opacity=opacity, name=name, legend=True))
    if not column.levels:
        low, high = problem.domain.low[feature], problem.domain.high[feature]
        under += [Shade(x[0], low, colour="muted", opacity=0.09), Shade(high, x[-1], colour="muted", opacity=0.09)]
    if isinstance(result, OlsResult) and result.spec.robust:
        robust = result.huber.estimate(rows).value
        over.append(_trace(column, x, robust, colour="second", name="Huber", legend=True))
    over.append(_trace(column, x, y, name=result.title))
    if scene.view.trial is not None:
        over += _trial(scene, feature, x)

    def cells(at: Point) -> Cells:
        return {column.name: _cell(column, at[0]), problem.target.name: at[1]}

    panel = Panel(
        _axis(scene, column, *framed(points, "x")),
        _axis(scene, problem.target, *framed(points, "y")),
        [*under, *points, *over],
        editor=Editor(cells, lambda at: _typical_cells(result) | cells(at)),
    )
    held = "Other features are held at typical values." if len(point) > 1 else ""
    return Chart([panel], f"{predictor.intervals_note} {held}".strip())


def _trace(column: Column, x: np.ndarray, y: np.ndarray, **style: Any) -> Line:
    if column.levels:  # a level stroke for each level
        x, y = np.column_stack([x - 0.35, x + 0.35, x * np.nan]).ravel(), np.repeat(y, 3)
    return Line(x, y, **style)


def _trial(scene: Scene, feature: int, x: np.ndarray) -> list[Mark]:
    result, trial = scene.result, scene.view.trial
    if not isinstance(result, OlsResult) or trial is None:
        return []
    try:
        found = surface(result, result.problem.features[feature])
    except NotApplicable:
        return []
    name = f"trial, MSE {number(float(found.error(np.array(trial))))}"
    return [Line(x, found.line(trial, x), colour="trial", name=name, legend=True)] if found.feature == feature else []


def _probabilities(scene: Scene, predictor: Predictor) -> Chart:
    """One feature and classes: each class's share of the votes, over its rows."""
    problem = scene.result.problem
    column, x = problem.columns[0], slices.grid_of(problem, 0, 401, margin=0.06)
    probabilities, labels = predictor.estimate([x]).value, problem.target.labels
    marks: list[Mark] = [
        _trace(column, x, probabilities[:, c], colour=c, name=labels[c]) for c in range(min(len(labels), 30))
    ]
    for name, rows in row_groups(scene.result).items():
        lane = -0.04 - 0.16 * (np.nan_to_num(problem.y[rows]) + rows * UP % 1) / len(labels)
        marks.append(row_points(name, rows, placed(column, problem.values[0], rows), lane, problem.y[rows], labels))
    y = Axis("share of votes", -0.24, 1.05, "percent")
    editor = _class_editor(scene, [column])
    return Chart([Panel(Axis.of_column(column, x, pad=0), y, marks, editor=editor)], keys=class_keys(problem.target))


def _regions(scene: Scene, predictor: Predictor, *pair: int) -> Chart:
    result, problem = scene.result, scene.result.problem
    columns = [problem.columns[feature] for feature in pair]
    points = [
        row_points(name, rows, placed(columns[0], problem.values[pair[0]], rows),
                   placed(columns[1], problem.values[pair[1]], rows, UP), problem.y[rows], problem.target.labels)
        for name, rows in row_groups(result).items()
    ]  # fmt: skip
    x, y = _axis(scene, columns[0], *framed(points, "x")), _axis(scene, columns[1], *framed(points, "y"))
    grids = {}
    for feature, axis, count in zip(pair, (x, y), GRID, strict=True):
        centres = axis.low + (np.arange(count) + 0.5) * (axis.high - axis.low) / count
        grids[feature] = centres.round().clip(0, len(axis.names) - 1) if axis.names else centres
    probabilities = slices.regions(result, predictor, grids)
    even = 1 / probabilities.shape[-1]
    sure = 0.06 + 0.26 * (probabilities.max(axis=-1) - even) / (1 - even)
    best = probabilities.argmax(axis=-1)
    field = Field((x.low, x.high), (y.low, y.high), best, sure, smooth=True, values=best, name="predicted class")
    marks = [field, *points, *_true_function(scene, x.label, y.label)]
    caption = "Other features follow nearby rows." if len(problem.columns) > 2 else ""
    return Chart([Panel(x, y, marks, editor=_class_editor(scene, columns))], caption, keys=class_keys(problem.target))


def _class_editor(scene: Scene, columns: list[Column]) -> Editor:
    result, target = scene.result, scene.result.problem.target
    brush = target.labels.index(scene.view.brush) if scene.view.brush in target.labels else 0
    is_label = result.table.kinds[target.name] is Kind.CATEGORY

    def cells(at: Point) -> Cells:
        return {column.name: _cell(column, value) for column, value in zip(columns, at, strict=False)}

    added = {target.name: target.labels[brush] if is_label else target.levels[brush]}
    return Editor(cells, lambda at: _typical_cells(result) | added | cells(at))


def _cell(column: Column, value: float) -> float | str:
    return column.labels[int(np.clip(round(value), 0, len(column.levels) - 1))] if column.levels else float(value)


def _typical_cells(result: Result) -> Cells:
    pairs = zip(result.problem.columns, result.problem.typical, strict=True)
    return {column.name: _cell(column, value) for column, value in pairs}


def _empty_canvas(scene: Scene) -> Chart:
    """A sandbox with too few points to fit still takes clicks."""
    table = scene.state.table
    if not table.kinds.get("x") == table.kinds.get("y") == Kind.NUMBER:
        raise NotApplicable("Nothing has been fitted yet.")
    rows, x, y = np.arange(len(table)), table.values("x"), table.values("y")
    out = np.zeros(len(table), bool) if table.left_out is None else table.left_out
    marks = [row_points(name, rows[m], x[m], y[m]) for name, m in ((TRAINING, ~out), (LEFT_OUT, out)) if m.any()]

    def cells(at: Point) -> Cells:
        return {"x": at[0], "y": at[1]}

    axes = _axis(scene, table.column("x"), x), _axis(scene, table.column("y"), y)
    return Chart([Panel(*axes, marks, editor=Editor(cells, cells))], "Click to add points. Three make a fit.")
