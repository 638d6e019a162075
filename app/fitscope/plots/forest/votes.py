"""How a forest's trees vote."""

from fitscope.analysis.forest.experiments import margin_histogram
from fitscope.analysis.forest.result import ForestResult
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.marks import Bars, Rule
from fitscope.plots.plot import Cost, Scene, of_classes, plot
from fitscope.wording import percent


@plot("Margins", Cost.ROWS, suits=of_classes)
def margins_plot(scene: Scene) -> Chart:
    """How clearly each row is voted right. Below zero it is voted wrong, and the mean is the forest's strength."""
    result = scene.result_as(ForestResult)
    counts, edges = margin_histogram(result)
    left, right, wrong = edges[:-1], edges[1:], edges[:-1] < 0
    error, strength = f"wrong, {percent(result.trees.curves.error[-1])}", float(result.theory.strength[-1])
    marks = [
        Bars(left[wrong], right[wrong], 0, counts[wrong], colour="warning", opacity=0.85, name=error, legend=True),
        Bars(left[~wrong], right[~wrong], 0, counts[~wrong], colour="points", opacity=0.6, name="right", legend=True),
        Rule(x=0, colour="muted"),
        Rule(x=strength, label=f"strength s = {strength:.2f}", width=1.5, colour="text"),
    ]
    x = Axis("margin: right votes less the best wrong class's", -1.04, 1.04)
    return Chart([Panel(x, Axis("rows", 0, 1.15 * max(counts.max(), 1), "whole"), marks)])
