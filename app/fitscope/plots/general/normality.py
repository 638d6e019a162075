"""Two ways to see whether the residuals are normal."""

import numpy as np

from fitscope.analysis.plot_data.diagnostics import Residuals
from fitscope.analysis.plot_data.rows import TRAINING
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import row_points
from fitscope.plots.marks import Bars, Line
from fitscope.plots.plot import Cost, Scene, of_numbers, plot


@plot("Normal Q–Q", Cost.ROWS, suits=of_numbers)
def quantiles_plot(scene: Scene) -> Chart:
    """Normal residuals lie along the line. Ends that curl away from it are heavy tails."""
    residuals = Residuals.of(scene.result)
    x, ends = residuals.quantiles(), np.array([-8.0, 8])
    normal = Line(ends, residuals.mean + ends * residuals.deviation, 1.5, name="normal")
    marks = [row_points(TRAINING, residuals.rows, x, residuals.values), normal]
    return Chart([Panel(Axis.around("normal quantile", x), Axis.around("residual", residuals.values), marks)])


@plot("Residual histogram", Cost.ROWS, suits=of_numbers)
def histogram_plot(scene: Scene) -> Chart:
    """The residuals, under the normal curve with their mean and spread."""
    residuals = Residuals.of(scene.result)
    counts, edges = residuals.histogram()
    x, y = residuals.normal_counts(edges[1] - edges[0])
    marks = [
        Bars(edges[:-1], edges[1:], 0, counts, colour="points", opacity=0.5, name="rows"),
        Line(x, y, name="normal"),
    ]
    return Chart(
        [Panel(Axis.around("residual", edges), Axis("rows", 0, 1.08 * max(counts.max(), y.max()), "whole"), marks)]
    )
