"""Strength, correlation and the bounds that follow from them, against the number of trees."""

import numpy as np

from fitscope.analysis.forest.result import ForestResult
from fitscope.analysis.forest.theory import STEADY_FROM
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.forest.trees import against_trees, trees_axis
from fitscope.plots.marks import Colour
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import number


@plot("Strength and correlation", Cost.QUICK)
def theory_plot(scene: Scene) -> Chart:
    """Breiman's bound, ρ̄(1 − s²)/s², says that a forest is good when its trees are strong and unlike each other."""
    result = scene.result_as(ForestResult)
    theory, error = result.theory, result.trees.curves.error
    if len(error) <= STEADY_FROM:
        raise NotApplicable(f"With {STEADY_FROM} trees or fewer, the correlation is mostly sampling noise.")
    series: list[tuple[str, np.ndarray, Colour]] = [
        ("ρ̄", theory.correlation, 1),
        ("one tree", theory.tree_term, "muted"),
    ]
    if theory.has_margins:
        series = [("s", theory.strength, 2), series[0], ("ρ̄/s²", theory.ratio, 3)]
        series += [("Chebyshev", theory.chebyshev, 5), ("Breiman", theory.bound, 0)]
    lines = [
        against_trees(values, 1.5, STEADY_FROM, colour=colour, name=f"{name} {number(values[-1], 3)}", legend=True)
        for name, values, colour in [*series, ("error", error, "text")]
        if not np.isnan(values[-1])
    ]
    x = trees_axis(scene)
    if theory.has_margins:
        y = Axis.around("", 0, *(line.y.clip(None, 2.5) for line in lines))
        return Chart([Panel(x, y, lines)], theory.verdict())
    panels = [
        Panel(x, Axis.around(label, 0, *(line.y for line in part)), part)
        for label, part in (("correlation ρ̄", lines[:1]), ("mean squared error", lines[1:]))
    ]
    return Chart(panels, theory.verdict())
