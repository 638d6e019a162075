"""Strength, correlation and the bounds that follow from them, against the number of trees."""

import numpy as np

from fitscope.analysis.forest.result import ForestResult
from fitscope.analysis.forest.theory import STEADY_FROM
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.forest.trees import against_trees, trees_axis
from fitscope.plots.plot import Cost, Plot, Scene
from fitscope.wording import number


def chart(scene: Scene) -> Chart:
    result = scene.result_as(ForestResult)
    theory, error, classifies = result.theory, result.trees.curves.error, result.problem.classifies
    if len(error) <= STEADY_FROM:
        raise NotApplicable(f"With {STEADY_FROM} trees or fewer, the correlation is mostly sampling noise.")
    if classifies:
        series = {"s": theory.strength, "ρ̄": theory.correlation, "ρ̄/s²": theory.ratio}
        series |= {"Chebyshev": theory.chebyshev, "Breiman": theory.bound, "error": error}
    else:
        series = {"ρ̄": theory.correlation, "one tree": theory.tree_term, "error": error}
    colours = {"s": 2, "ρ̄": 1, "ρ̄/s²": 3, "Chebyshev": 5, "Breiman": 0, "one tree": "muted", "error": "text"}
    lines = [
        against_trees(
            values, 1.5, STEADY_FROM, colour=colours[name], name=f"{name} {number(values[-1], 3)}", legend=True
        )
        for name, values in series.items()
        if not np.isnan(values[-1])
    ]
    x = trees_axis(scene)
    if classifies:
        y = Axis.around("", 0, *(line.y.clip(None, 2.5) for line in lines))
        return Chart([Panel(x, y, lines)], theory.verdict(classifies))
    panels = [
        Panel(x, Axis.around(label, 0, *(line.y for line in part)), part)
        for label, part in (("correlation ρ̄", lines[:1]), ("mean squared error", lines[1:]))
    ]
    return Chart(panels, theory.verdict(classifies))


THEORY = Plot(
    chart,
    Cost.QUICK,
    key="theory",
    title="Strength and correlation",
    tip="Breiman's bound, ρ̄(1 − s²)/s², says that a forest is good when its trees are strong and unlike each other.",
)
