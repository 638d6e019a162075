"""How much a forest relies on each feature."""

import numpy as np

from fitscope.analysis.forest.result import IMPORTANCES, ForestResult
from fitscope.plots.chart import Axis, Chart, Option, named
from fitscope.plots.common import leading, ranking, room_for
from fitscope.plots.plot import Cost, Scene, plot

MEANINGS = {
    "permutation": "rise in error when shuffled",
    "impurity": "fall in impurity",
    "advantage": "gain over the next best feature",
}


@plot("Importance", Cost.SLOW, "importance", "enlarged")
def importance_plot(scene: Scene) -> Chart:
    """How much the forest relies on each feature. Permutation does not favour columns with many values."""
    result = scene.result_as(ForestResult)
    kind = next((kind for kind in IMPORTANCES if kind == scene.view.importance), next(iter(IMPORTANCES)))
    found, features = result.importances(kind), result.problem.features
    shown = np.argsort(-found.mean, kind="stable")[: room_for(scene, "importance")]
    mean, half = found.mean[shown], found.deviation[shown]
    panel = ranking(
        Axis.around(MEANINGS[kind], 0, mean - half, mean + half), [features[i] for i in shown], mean, (), half
    )
    option = Option("importance", "How importance is measured.", kind, named(list(IMPORTANCES)))
    return Chart([panel], f"± 1 SD over trees. {leading(len(shown), len(features), 'features')}", [option])
