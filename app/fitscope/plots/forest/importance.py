"""How much a forest relies on each feature, and on useless ones."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fitscope.analysis.forest.experiments import noise_experiment, noise_floor
from fitscope.analysis.forest.result import IMPORTANCES, ForestResult
from fitscope.errors import InputError
from fitscope.plots.chart import Axis, Chart, Option, named
from fitscope.plots.common import leading, ranking, room_for
from fitscope.plots.forest.trees import curve_error
from fitscope.plots.general.why import over_rows
from fitscope.plots.marks import Rule, Shade
from fitscope.plots.plot import Cost, Scene, plot

MOST_CELLS = 2_000_000  # with more, the noise floor is dear to find and too low to see
CONTRIBUTIONS = "contributions"
MEANINGS = {
    "permutation": "rise in error when shuffled",
    "impurity": "fall in impurity",
    "advantage": "gain over the next best feature",
}


@plot("Importance", Cost.SLOW, "importance", "enlarged", suits=lambda result: len(result.problem.columns) > 1)
def importance_plot(scene: Scene) -> Iterator[Chart]:
    """How much the forest relies on each feature. Permutation does not favour columns with many values.

    A feature is shuffled, and the bar is how much worse the trees then do. The whisker is where another forest on the
    same rows would put it, 19 times in 20. The shaded floor is what shuffled, useless columns reach: a bar that ends
    inside it may mean nothing. Features that overlap share their importance, and none of this shows a cause.
    """
    result = scene.result_as(ForestResult)
    option = Option("importance", "How importance is measured.", CONTRIBUTIONS, named([*IMPORTANCES, CONTRIBUTIONS]))
    if scene.view.importance == CONTRIBUTIONS:
        yield from (replace(chart, options=[option]) for chart in over_rows(result, room_for(scene, "importance")))
        return
    kind = next((kind for kind in IMPORTANCES if kind == scene.view.importance), next(iter(IMPORTANCES)))
    found, features = result.importances(kind).mean(axis=0), result.problem.features
    shown = np.argsort(-found, kind="stable")[: room_for(scene, "importance")]
    mean, half = found[shown], 1.96 * result.importance_errors(kind)[shown]
    x = Axis.around(MEANINGS[kind], 0, mean, mean - half, mean + half)
    panel = ranking(x, [features[at] for at in shown], mean, (), half)
    chart = Chart([panel], leading(len(shown), len(features), "features"), [replace(option, value=kind)])
    yield chart
    if result.rows_learned * len(features) > MOST_CELLS:
        return
    with suppress(InputError):  # there is no room for a second forest
        floor = noise_floor(result, kind)
        shade = Shade(0, floor, colour="warning", opacity=0.16, name="what noise reaches", legend=True)
        marks = [*panel.marks, shade, Rule(x=floor, colour="warning", dashed=True)]
        yield replace(chart, panels=[replace(panel, x=replace(x, high=max(x.high, 1.06 * floor)), marks=marks)])


@plot("Useless columns", Cost.SLOW, "useless", "enlarged")
def noise_plot(scene: Scene) -> Chart:
    """The forest grown again beside columns of pure noise. Your table stays as it is.

    Columns of random numbers are added, and the forest is grown again. A real feature that ranks among them is of no
    more use than they are. A few do little harm; with many, most splits are offered nothing else, and the error rises.
    """
    result = scene.result_as(ForestResult)
    found, features = noise_experiment(result, scene.view.useless), result.problem.features
    mean, room = found.importances, room_for(scene, "noise", 8)
    order = np.argsort(-mean, kind="stable")
    useless = order[order >= len(features)][: max(room // 4, room - len(features))]
    shown = order[np.isin(order, [*order[order < len(features)][: room - len(useless)], *useless])]
    names = [features[i] if i < len(features) else f"noise {i - len(features) + 1}" for i in shown]
    colours = ["accent" if i < len(features) else "warning" for i in shown]
    panel = ranking(Axis.around("permutation importance", 0, mean[shown]), names, mean[shown], colours)
    fewer = f" with {found.trees} trees" if found.trees < result.spec.trees else ""
    error, text = curve_error(result)
    caption = (
        f"{error[0].upper()}{error[1:]} {text(found.error_before)} → {text(found.error)}{fewer}. "
        f"Chance that a split draws one of the {found.informative:,} informative: "
        f"{found.chance_before:.0%} → {found.chance:.0%} (m = {found.m})."
    )
    option = Option("useless", "How many columns of pure noise to add.", found.added, span=(1, 100_000), prefix="+")
    return Chart([panel], caption, [option])
