"""Variance inflation factors."""

import numpy as np

from fitscope.analysis.linear.findings import HIGH_VIF
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.plot_data.diagnostics import inflation
from fitscope.plots.chart import Axis, Chart
from fitscope.plots.common import leading, ranking, room_for, term_colours
from fitscope.plots.marks import Rule
from fitscope.plots.plot import Cost, Scene, plot


@plot("Collinearity (VIF)", Cost.SLOW, "enlarged")
def inflation_plot(scene: Scene) -> Chart:
    """How many times overlap with the other terms multiplies each coefficient's variance. Above 10 is a lot."""
    result = scene.result_as(LinearResult)
    factors = result.fitter.shared("inflation", lambda: inflation(result))
    shown = np.argsort(-factors)[: room_for(scene, "inflation")]
    axis = Axis("variance inflation factor", 1, 1.5 * max(factors.max(), HIGH_VIF), "log")
    names, colours = [result.term_names[term] for term in shown], term_colours(result)[shown].tolist()
    limit = Rule(x=HIGH_VIF, colour="warning", dashed=True)
    return Chart(
        [ranking(axis, names, factors[shown], colours, start=1, more=[limit])],
        leading(len(shown), len(factors), "terms"),
    )
