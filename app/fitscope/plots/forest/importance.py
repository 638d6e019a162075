"""How much a forest relies on each feature, and on useless ones."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fitscope.analysis.forest.experiments import noise_experiment
from fitscope.analysis.forest.result import IMPORTANCES, ForestResult
from fitscope.plots.chart import Axis, Chart, Option, named
from fitscope.plots.common import leading, ranking, room_for
from fitscope.plots.general.why import over_rows
from fitscope.plots.plot import Cost, Scene, of_classes, plot
from fitscope.wording import number, percent

CONTRIBUTIONS = "contributions"
MEANINGS = {
    "permutation": "rise in error when shuffled",
    "impurity": "fall in impurity",
    "advantage": "gain over the next best feature",
}


@plot("Importance", Cost.SLOW, "importance", "enlarged")
def importance_plot(scene: Scene) -> Chart | Iterator[Chart]:
    """How much the forest relies on each feature. Permutation does not favour columns with many values."""
    result = scene.result_as(ForestResult)
    option = Option("importance", "How importance is measured.", CONTRIBUTIONS, named([*IMPORTANCES, CONTRIBUTIONS]))
    if scene.view.importance == CONTRIBUTIONS:
        return (replace(chart, options=[option]) for chart in over_rows(result, room_for(scene, "importance")))
    kind = next((kind for kind in IMPORTANCES if kind == scene.view.importance), next(iter(IMPORTANCES)))
    found, features = result.importances(kind), result.problem.features
    shown = np.argsort(-found.mean(axis=0), kind="stable")[: room_for(scene, "importance")]
    mean, half = found.mean(axis=0)[shown], found.std(axis=0)[shown]
    panel = ranking(
        Axis.around(MEANINGS[kind], 0, mean - half, mean + half), [features[i] for i in shown], mean, (), half
    )
    option = replace(option, value=kind)
    return Chart([panel], f"± 1 SD over trees. {leading(len(shown), len(features), 'features')}", [option])


@plot("Useless columns", Cost.SLOW, "useless", "enlarged")
def noise_plot(scene: Scene) -> Chart:
    """The forest grown again beside columns of pure noise. Your table stays as it is."""
    result = scene.result_as(ForestResult)
    found, features = noise_experiment(result, scene.view.useless), result.problem.features
    mean, room = found.importances, room_for(scene, "noise", 8)
    order = np.argsort(-mean, kind="stable")
    useless = order[order >= len(features)][: max(room // 4, room - len(features))]
    shown = order[np.isin(order, [*order[order < len(features)][: room - len(useless)], *useless])]
    names = [features[i] if i < len(features) else f"noise {i - len(features) + 1}" for i in shown]
    colours = ["accent" if i < len(features) else "warning" for i in shown]
    panel = ranking(Axis.around("permutation importance", 0, mean[shown]), names, mean[shown], colours)
    text = percent if of_classes(result) else lambda error: number(error, 3)
    fewer = f" with {found.trees} trees" if found.trees < result.spec.trees else ""
    error = "Error of the log" if result.spec.log_target else "Error"
    caption = (
        f"{error} {text(found.error_before)} → {text(found.error)}{fewer}. Chance that a split draws one of the "
        f"{found.informative:,} informative: {found.chance_before:.0%} → {found.chance:.0%} (m = {found.m})."
    )
    option = Option("useless", "How many columns of pure noise to add.", found.added, span=(1, 100_000), prefix="+")
    return Chart([panel], caption, [option])
