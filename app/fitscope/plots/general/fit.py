"""The fit: the curve over the points, observed against predicted, or the regions of each class."""

from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.analysis.family import Classes
from fitscope.analysis.forecasting import clock_of
from fitscope.analysis.linear.ols import OlsResult
from fitscope.analysis.means import HIGH, LOW, MEAN
from fitscope.analysis.plot_data import slices
from fitscope.analysis.plot_data.rows import LEFT_OUT, TRAINING, predictions, row_groups
from fitscope.analysis.plot_data.surface import surface
from fitscope.analysis.predictor import Estimate, Predictor
from fitscope.analysis.problem import Problem
from fitscope.analysis.result import Result
from fitscope.data import sandbox
from fitscope.data.kinds import Kind
from fitscope.data.table import Column
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Cells, Chart, Editor, Option, Panel, Point, named
from fitscope.plots.common import UP, class_keys, feature_choices, framed, placed, row_points
from fitscope.plots.general.colouring import by_keys, by_of, by_option, coloured, level_values
from fitscope.plots.general.series import through_time
from fitscope.plots.marks import Band, Bars, Field, Line, Mark, Points, Shade
from fitscope.plots.plot import Cost, Scene, of_classes, of_two_classes, plot
from fitscope.wording import listed, number, shortened

GRID = (84, 64)


@plot(
    "The fit",
    Cost.ROWS,
    "against",
    "second",
    "trial",
    "brush",
    "editing",
    "by",
    "ahead",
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
    clock = clock_of(result.table, result.problem) if not of_classes(result) else None
    is_main = predictor is None or predictor is result.predictor
    if (
        clock
        and is_main
        and not scene.view.editing
        and feature is not None
        and features[feature] == clock
        and not result.is_growing
    ):
        drawn = through_time(scene, clock)
        return replace(drawn, options=[*options, *drawn.options])
    is_scatter = not of_classes(result) or (of_two_classes(result) and _second_feature(scene, feature or 0) is None)
    options += by_option(scene, feature) if is_scatter else []
    if feature is None or predictor is None:
        drawn = _observed_against_predicted(scene)
    elif not of_classes(result):
        drawn = _curve(scene, predictor, feature)
    else:
        second = _second_feature(scene, feature)
        if len(features) > 1:
            value, upward = "" if second is None else features[second], (("", "probability"), *choices)
            options.append(Option("second", "What runs along the vertical axis.", value, upward, settles=True))
        drawn = (
            _probabilities(scene, predictor, feature) if second is None else _regions(scene, predictor, feature, second)
        )
    return replace(drawn, options=options)


def shown_feature(scene: Scene, always: bool = False) -> int | None:
    """The feature along the horizontal axis; None for the prediction."""
    result = scene.result
    features, name = result.problem.features, scene.against
    # Points can be added, and a robust line overlaid, only along a feature.
    needs_one = scene.view.editing or result.spec.robust
    always = always or (needs_one and name is None)
    name = None if name in result.problem.formulas else name
    if name in features or len(features) == 1:
        return features.index(name) if name in features else 0
    if name is None and not of_classes(result) and (clock := clock_of(result.table, result.problem)) in features:
        return features.index(str(clock))
    products = [own for own in result.effects if len(own) == 2] if result.spec.terms and name is None else []
    if len(products) == 1 and len(features) == 2:  # the interaction is what there is to see
        return max(range(2), key=lambda at: len(result.problem.columns[at].levels) or np.inf)
    return _leading(result)[0] if always or of_classes(result) else None


def backdrop(scene: Scene, feature: int) -> tuple[list[Mark], Axis]:
    """What goes under several models' curves, and the vertical axis. For classes, a curve is one class's share."""
    problem = scene.result.problem
    if of_classes(scene.result):
        return [], Axis(f"probability of {problem.target.labels[chosen_class(scene)]}", -0.04, 1.04, "percent")
    points = _points_along(scene.result, feature)
    truth = _true_function(scene, problem.features[feature], problem.target.name)
    return [*points, *truth], _axis(scene, _upward(scene.result), *framed(points, "y"))


def chosen_class(scene: Scene) -> int:
    """The one that the user chose, or else the event or the commonest."""
    problem, label = scene.result.problem, scene.view.brush
    labels = problem.target.labels
    if label not in labels and isinstance(family := problem.family, Classes) and family.are_two:
        return family.event
    return labels.index(label) if label in labels else int(np.bincount(problem.observed.astype(int)).argmax())


def curve_of(scene: Scene, predictions: np.ndarray) -> np.ndarray:
    return predictions if predictions.ndim == 1 else predictions[:, chosen_class(scene)]


def _points_along(result: Result, feature: int) -> list[Points]:
    problem = result.problem
    column, values, y = problem.columns[feature], problem.values[feature], result.table.values(problem.target.name)
    y = y if problem.exposure is None else y / np.where(problem.exposure > 0, problem.exposure, np.nan)
    return [
        row_points(result.problem.weights, name, rows, placed(column, values, rows), y[rows])
        for name, rows in row_groups(result).items()
    ]


def _upward(result: Result) -> Column:
    return result.problem.target._replace(name=result.family.predicted)


def _true_function(scene: Scene, *axes: str) -> list[Mark]:
    recipe = scene.state.source.recipe
    if recipe is None or recipe.shape == "blank" or axes != ("x", "x2" if recipe.shape == "classes" else "y"):
        return []
    x = np.linspace(sandbox.LOW, sandbox.HIGH, 401)
    return [Line(x, recipe.truth(x), 1.5, dashed=True, colour="text", name="truth", legend=True)]


def _axis(scene: Scene, column: Column, *values: np.ndarray) -> Axis:
    """A sandbox always shows its whole canvas."""
    recipe = scene.state.source.recipe
    canvas = [np.array([sandbox.LOW, sandbox.HIGH])] if recipe and (column.name, recipe.shape) != ("y", "event") else []
    return Axis.of_column(column, *values, *canvas)


def _leading(result: Result) -> list[int]:
    """Numbers before categories, since they make the better picture."""
    problem = result.problem
    free = [at for at in result.ranked_features() if problem.features[at] not in problem.formulas]
    return sorted(free, key=lambda index: problem.columns[index].kind is Kind.CATEGORY)


def _second_feature(scene: Scene, first: int) -> int | None:
    """None for the probability, on which a smooth model of two classes starts."""
    features = scene.result.problem.features
    name = "x2" if scene.view.second is None and scene.state.source.recipe else scene.view.second
    if name in features and name != features[first]:
        return features.index(name)
    if name == "" or (scene.result.is_smooth and of_two_classes(scene.result)):
        return None
    return next((index for index in _leading(scene.result) if index != first), None)


def _observed_against_predicted(scene: Scene) -> Chart:
    result, family, by = scene.result, scene.result.family, by_of(scene, None)
    groups, target = predictions(result), result.problem.target.name
    marks = [
        coloured(
            result,
            by,
            row_points(
                result.problem.weights,
                group.name,
                group.rows,
                family.expected(group.predicted),
                family.unlogged(group.observed),
            ),
        )
        for group in groups
    ]
    label = f"predicted {target}" + (f" ({result.shown_as})" if result.shown_as else "")
    x, axis = Axis.around(label, *framed(marks, "x", "y")), Axis.around(target, *framed(marks, "y"))
    ends = np.array([2 * x.low - x.high, 2 * x.high - x.low])
    perfect = Line(ends, ends, 1.5, name="a perfect prediction")
    return Chart(
        [Panel(x, axis, [*marks, perfect], editor=Editor(lambda at: {target: _outcome(result, at[1])}))],
        keys=by_keys(by),
    )


def _curve(scene: Scene, predictor: Predictor, feature: int) -> Chart:
    result = scene.result
    problem, column = result.problem, result.problem.columns[feature]
    point, by = slices.point_of(problem), by_of(scene, feature)
    x = slices.far_grid(problem, feature, 161 if result.is_smooth else 601)
    rows, over = slices.varying(problem, point, {feature: x}), _true_function(scene, column.name, problem.target.name)
    points = [coloured(result, by, own) for own in _points_along(result, feature)]
    if predictor is result.predictor and isinstance(result, OlsResult):
        predictor = result.with_intervals
    under, each = _by_level(result, predictor, feature, x, by)
    held = _held(problem, predictor, [column, by] if each else [column])
    if each:
        over += each
    elif column.levels and len(problem.columns) > 1 and result.is_smooth and result.is_light and len(x) <= 30:
        means = result.adjusted(column.name).means()
        ends = np.array([means.columns[LOW], means.columns[HIGH]])
        under, held = (
            _under_curve(problem, feature, x, Estimate(means.columns[MEAN], ends), "95% for the mean"),
            f"Adjusted means. {means.note}",
        )
        over.append(_trace(column, x, means.columns[MEAN], name=result.title))
    else:
        estimate = predictor.expect(rows, intervals=True)
        under = _under_curve(problem, feature, x, estimate, "95% for the mean")
        if isinstance(result, OlsResult) and result.spec.robust:
            robust = result.family.expected(result.huber.estimate(rows).value)
            over.append(_trace(column, x, robust, colour="second", name="Huber", legend=True))
        over.append(_trace(column, x, estimate.value, name=result.title))
    if scene.view.trial is not None:
        over += _trial(scene, feature, x)

    def cells(at: Point) -> Cells:
        return {column.name: _cell(column, at[0]), problem.target.name: _outcome(result, at[1])}

    panel = Panel(
        _axis(scene, column, *framed(points, "x")),
        _axis(scene, _upward(result), *framed(points, "y")),
        [*under, *points, *over],
        editor=None if result.family.exposure else Editor(cells, lambda at: _typical_cells(result) | cells(at)),
    )
    return Chart([panel], held, keys=by_keys(by))


def _by_level(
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
        curves.append(_trace(column, x, y, colour=code, name=by.labels[code]))
    return bands, curves


def _under_curve(problem: Problem, feature: int, x: np.ndarray, estimate: Estimate, band: str) -> list[Mark]:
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


def _probabilities(scene: Scene, predictor: Predictor, feature: int) -> Chart:
    """The event's over its rows at the top and the others at the bottom; or each class's, over lanes of rows."""
    result = scene.result
    problem, family, labels = result.problem, result.problem.family, result.problem.target.labels
    assert isinstance(family, Classes)
    column, x = problem.columns[feature], slices.far_grid(problem, feature, 161 if result.is_smooth else 401)
    estimate = predictor.estimate(slices.varying(problem, slices.point_of(problem), {feature: x}), intervals=True)
    marks, points = _under_curve(problem, feature, x, estimate, "95% interval"), []
    for name, rows in row_groups(result).items():
        classes, spread = problem.y[rows], rows * UP % 1
        lane = -0.04 - 0.16 * (np.nan_to_num(classes) + spread) / len(labels)
        if family.are_two:
            lane = np.where(classes == family.event, 1.02 + 0.08 * spread, -0.02 - 0.08 * spread) + 0 * classes
        points.append(
            row_points(
                problem.weights, name, rows, placed(column, problem.values[feature], rows), lane, classes, labels
            )
        )
    by = by_of(scene, feature) if family.are_two else None
    bands, each = _by_level(result, predictor, feature, x, by)
    if by is not None:
        marks, points = [*bands, *each] if each else marks, [coloured(result, by, own) for own in points]
    for code in () if each else [family.event] if family.are_two else range(min(len(labels), 30)):
        marks.append(
            _trace(column, x, estimate.value[:, code], colour="accent" if family.are_two else code, name=labels[code])
        )
    y = (
        Axis(f"probability of {family.event_text}", -0.14, 1.14, "percent")
        if family.are_two
        else Axis("probability", -0.24, 1.05, "percent")
    )
    marks = [*marks, *points, *_true_function(scene, column.name, problem.target.name)]
    panel = Panel(_axis(scene, column, *framed(points, "x")), y, marks, editor=_class_editor(scene, [column]))
    return Chart(
        [panel], _held(problem, predictor, [column, by] if each else [column]), keys=class_keys(by or problem.target)
    )


def _held(problem: Problem, predictor: Predictor, varied: list[Column | None]) -> str:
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


def _regions(scene: Scene, predictor: Predictor, *pair: int) -> Chart:
    result, problem = scene.result, scene.result.problem
    columns = [problem.columns[feature] for feature in pair]
    points = [
        row_points(result.problem.weights, name, rows, placed(columns[0], problem.values[pair[0]], rows),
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
    best = result.family.chosen(probabilities.reshape(-1, probabilities.shape[-1])).astype(int).reshape(sure.shape)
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

    def added(at: Point) -> Cells:
        """Over a probability curve, the height says which class is meant."""
        family, code = result.family, brush
        if len(columns) == 1 and isinstance(family, Classes) and family.are_two:
            code = family.event if at[1] > 0.5 else 1 - family.event
        return (
            _typical_cells(result) | {target.name: target.labels[code] if is_label else target.levels[code]} | cells(at)
        )

    return Editor(cells, added)


def _cell(column: Column, value: float) -> float | str:
    return column.labels[int(np.clip(round(value), 0, len(column.levels) - 1))] if column.levels else float(value)


def _outcome(result: Result, value: float) -> float:
    """A count stays one."""
    return float(max(round(value), 0)) if result.family.likelihood else value


def _typical_cells(result: Result) -> Cells:
    pairs, weights = zip(result.problem.columns, result.problem.typical, strict=True), result.plan.weights
    weighed: Cells = {} if weights is None else {str(result.spec.weights): float(np.median(weights))}
    return weighed | {column.name: _cell(column, value) for column, value in pairs}


def _empty_canvas(scene: Scene) -> Chart:
    """A sandbox with too few points to fit still takes clicks."""
    table = scene.state.table
    if not table.kinds.get("x") == table.kinds.get("y") == Kind.NUMBER:
        raise NotApplicable("Nothing has been fitted yet.")
    rows, x, y = np.arange(len(table)), table.values("x"), table.values("y")
    out = np.zeros(len(table), bool) if table.left_out is None else table.left_out
    marks = [row_points(None, name, rows[m], x[m], y[m]) for name, m in ((TRAINING, ~out), (LEFT_OUT, out)) if m.any()]

    def cells(at: Point) -> Cells:
        return {"x": at[0], "y": at[1]}

    axes = _axis(scene, table.column("x"), x), _axis(scene, table.column("y"), y)
    return Chart([Panel(*axes, marks, editor=Editor(cells, cells))], "Click to add points. Three make a fit.")
