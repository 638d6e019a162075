"""How a forest's trees vote: how clearly, and for which wrong classes."""

import numpy as np

from fitscope.analysis.forest.experiments import confusion, margin_histogram
from fitscope.analysis.forest.result import ForestResult
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import numbered
from fitscope.plots.marks import Bars, Field, Rule, Text
from fitscope.plots.plot import Cost, Scene, of_classes, plot
from fitscope.wording import percent


@plot("Margins", Cost.ROWS, suits=of_classes)
def margins_plot(scene: Scene) -> Chart:
    """How clearly each row is voted right. Below zero it is voted wrong, and the mean is the forest's strength."""
    result = scene.result_as(ForestResult)
    counts, edges = margin_histogram(result)
    left, right, wrong = edges[:-1], edges[1:], edges[:-1] < 0
    error, strength = f"wrong, {percent(result.out_of_bag_score.error)}", float(result.theory.strength[-1])
    marks = [
        Bars(left[wrong], right[wrong], 0, counts[wrong], colour="warning", opacity=0.85, name=error, legend=True),
        Bars(left[~wrong], right[~wrong], 0, counts[~wrong], colour="points", opacity=0.6, name="right", legend=True),
        Rule(x=0, colour="muted"),
        Rule(x=strength, label=f"strength s = {strength:.2f}", width=1.5, colour="text"),
    ]
    x = Axis("margin: right votes less the best wrong class's", -1.04, 1.04)
    return Chart([Panel(x, Axis("rows", 0, 1.15 * max(counts.max(), 1), "whole"), marks)])


@plot("Confusion matrix", Cost.ROWS, suits=of_classes)
def confusion_plot(scene: Scene) -> Chart:
    """The rows of each true class, by the class that their out-of-bag trees voted for."""
    result = scene.result_as(ForestResult)
    counts, labels = confusion(result)[::-1], result.problem.target.labels
    ends, shares = (-0.5, len(labels) - 0.5), counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    colours = np.broadcast_to(np.arange(len(labels)), counts.shape)
    field = Field(ends, ends, colours, 0.55 * np.sqrt(shares), values=counts, name="rows")
    cells = np.ndindex(counts.shape) if len(labels) <= 40 else ()
    texts = [
        Text(x, y, f"{counts[y, x]:,}", colour="text" if counts[y, x] else "absent",
             name=f"{counts[y, x]:,} {labels[-1 - y]} taken for {labels[x]}")
        for y, x in cells
    ]  # fmt: skip
    across, up = numbered(labels)
    axes = (
        Axis.of_names("predicted, out of bag", across, 0.5),
        Axis.of_names(f"true {result.spec.target}", up[::-1], 0.5),
    )
    return Chart([Panel(*axes, [field, *texts])])
