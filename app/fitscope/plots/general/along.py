"""Drawing along a feature: which one, its axis, and the rows beneath any curve."""

import numpy as np

from fitscope.analysis.family import Classes
from fitscope.analysis.forecasting import clock_of
from fitscope.analysis.plot_data.rows import row_groups
from fitscope.analysis.result import Result
from fitscope.data import sandbox
from fitscope.data.table import Column
from fitscope.plots.chart import Axis
from fitscope.plots.common import framed, placed, row_points
from fitscope.plots.marks import Line, Mark, Points
from fitscope.plots.plot import Scene, of_classes, of_two_classes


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
    return leading_features(result)[0] if always or of_classes(result) else None


def leading_features(result: Result) -> list[int]:
    """The one that matters most first. A number makes the better picture, so a category must matter twice as much."""
    problem, relevance = result.problem, result.relevance(complete=False).clip(0)
    free = [at for at in result.ranked_features() if problem.features[at] not in problem.formulas]
    return sorted(free, key=lambda at: -relevance[at] / (2 if problem.columns[at].levels else 1))


def second_feature(scene: Scene, first: int) -> int | None:
    """None for the probability, on which a smooth model of two classes starts."""
    features = scene.result.problem.features
    name = "x2" if scene.view.second is None and scene.state.source.recipe else scene.view.second
    if name in features and name != features[first]:
        return features.index(name)
    if name == "" or (scene.result.is_smooth and of_two_classes(scene.result)):
        return None
    return next((index for index in leading_features(scene.result) if index != first), None)


def backdrop(scene: Scene, feature: int) -> tuple[list[Mark], Axis]:
    """What goes under several models' curves, and the vertical axis. For classes, a curve is one class's share."""
    problem = scene.result.problem
    if of_classes(scene.result):
        return [], Axis(f"probability of {problem.target.labels[chosen_class(scene)]}", -0.04, 1.04, "percent")
    points = points_along(scene.result, feature)
    truth = true_function(scene, problem.features[feature], problem.target.name)
    return [*points, *truth], axis_for(scene, upward(scene.result), *framed(points, "y"))


def chosen_class(scene: Scene) -> int:
    """The one that the user chose, or else the event or the commonest."""
    problem, label = scene.result.problem, scene.view.brush
    labels = problem.target.labels
    if label not in labels and isinstance(family := problem.family, Classes) and family.are_two:
        return family.event
    return labels.index(label) if label in labels else int(np.bincount(problem.observed.astype(int)).argmax())


def curve_of(scene: Scene, predictions: np.ndarray) -> np.ndarray:
    return predictions if predictions.ndim == 1 else predictions[:, chosen_class(scene)]


def points_along(result: Result, feature: int) -> list[Points]:
    problem = result.problem
    column, values, y = problem.columns[feature], problem.values[feature], result.table.values(problem.target.name)
    y = y if problem.exposure is None else y / np.where(problem.exposure > 0, problem.exposure, np.nan)
    return [
        row_points(result.problem.weights, name, rows, placed(column, values, rows), y[rows])
        for name, rows in row_groups(result).items()
    ]


def upward(result: Result) -> Column:
    return result.problem.target._replace(name=result.family.predicted)


def true_function(scene: Scene, *axes: str) -> list[Mark]:
    recipe = scene.state.source.recipe
    if recipe is None or recipe.shape == "blank" or axes != ("x", "x2" if recipe.shape == "classes" else "y"):
        return []
    x = np.linspace(sandbox.LOW, sandbox.HIGH, 401)
    return [Line(x, recipe.truth(x), 1.5, dashed=True, colour="text", name="truth", legend=True)]


def axis_for(scene: Scene, column: Column, *values: np.ndarray) -> Axis:
    """A sandbox always shows its whole canvas."""
    recipe = scene.state.source.recipe
    canvas = [np.array([sandbox.LOW, sandbox.HIGH])] if recipe and (column.name, recipe.shape) != ("y", "event") else []
    return Axis.of_column(column, *values, *canvas)
