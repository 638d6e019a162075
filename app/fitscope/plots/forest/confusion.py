"""Which classes a forest mistakes for which."""

import numpy as np

from fitscope.analysis.forest.experiments import confusion
from fitscope.analysis.forest.result import ForestResult
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import numbered
from fitscope.plots.marks import Field, Text
from fitscope.plots.plot import Cost, Scene, of_classes, plot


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
