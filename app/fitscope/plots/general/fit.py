"""The fit: the curve over the points, observed against predicted, or the regions of each class."""

from dataclasses import replace

import numpy as np

from fitscope.analysis.forecasting import clock_of
from fitscope.analysis.plot_data.rows import predictions
from fitscope.plots.chart import Axis, Chart, Editor, Option, Panel, named
from fitscope.plots.common import feature_choices, framed, row_points
from fitscope.plots.general.along import (
    second_feature,
    shown_feature,
)
from fitscope.plots.general.colouring import by_keys, by_of, by_option, coloured
from fitscope.plots.general.curves import curve_chart
from fitscope.plots.general.editing import empty_canvas, outcome_at
from fitscope.plots.general.regions import probability_chart, regions_chart
from fitscope.plots.general.series import through_time
from fitscope.plots.marks import Line
from fitscope.plots.plot import Cost, Scene, of_classes, of_two_classes, plot


@plot(
    "The fit",
    Cost.ROWS,
    "against",
    "second",
    "trial",
    "shows",
    "bell_at",
    "brush",
    "editing",
    "by",
    "ahead",
    follows=lambda scene: scene.fit or scene.state.table,
)
def fit_plot(scene: Scene) -> Chart:
    """The rows beside what the model predicts. Drag to select rows, and scroll to zoom.

    Each dot is a row. Along a feature, the line is what the model predicts and the dots are what happened: the closer
    they lie, the better. A dark band is where the true mean probably is, and a light one where most rows fall. Against
    “predicted”, a perfect model would put every dot on the diagonal. For classes, the tint is the class that would be
    predicted there. After a change, the last fit stays in grey.
    """
    if scene.fit is None and scene.state.source.recipe:
        return empty_canvas(scene)
    result, feature = scene.result, shown_feature(scene)
    choices, features = named(feature_choices(result)), result.problem.features
    options = []
    if len(features) > 1:
        first = choices if of_classes(result) else (("", "predicted"), *choices)
        value = "" if feature is None else features[feature]
        options.append(Option("against", "What runs along the horizontal axis.", value, first, settles=True))
    clock = clock_of(result.table, result.problem) if not of_classes(result) else None
    if (
        clock
        and not (scene.view.editing or scene.view.trial or scene.view.shows)
        and feature is not None
        and features[feature] == clock
        and not result.is_growing
    ):
        drawn = through_time(scene, clock)
        return replace(drawn, options=[*options, *drawn.options])
    is_scatter = not of_classes(result) or (of_two_classes(result) and second_feature(scene, feature or 0) is None)
    options += by_option(scene, feature) if is_scatter else []
    if feature is None:
        drawn = _observed_against_predicted(scene)
    elif not of_classes(result):
        drawn = curve_chart(scene, feature)
    else:
        second = second_feature(scene, feature)
        if len(features) > 1:
            value, upright = "" if second is None else features[second], (("", "probability"), *choices)
            options.append(Option("second", "What runs along the vertical axis.", value, upright, settles=True))
        drawn = probability_chart(scene, feature) if second is None else regions_chart(scene, feature, second)
    return replace(drawn, options=[*options, *drawn.options])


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
        [Panel(x, axis, [*marks, perfect], editor=Editor(lambda at: {target: outcome_at(result, at[1])}))],
        keys=by_keys(by),
    )
