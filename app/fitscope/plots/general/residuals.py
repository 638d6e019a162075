"""The residuals: against the fitted values or any column, and against the normal curve."""

import numpy as np

from fitscope.analysis.plot_data.diagnostics import Residuals
from fitscope.analysis.plot_data.rows import TRAINING, predictions
from fitscope.data.kinds import Kind
from fitscope.data.table import Column
from fitscope.plots.chart import Axis, Chart, Option, Panel, named
from fitscope.plots.common import framed, placed, row_points
from fitscope.plots.marks import Bars, Line, Rule
from fitscope.plots.plot import Cost, Scene, of_numbers, plot


@plot("Residuals", Cost.ROWS, "residuals_against", suits=of_numbers)
def residuals_plot(scene: Scene) -> Chart:
    """Observed less predicted. A good fit leaves a shapeless, level band."""
    result, name = scene.result, scene.view.residuals_against
    table, groups = result.table, predictions(result)
    names = [column for column, kind in table.kinds.items() if kind is not Kind.TEXT]
    if name in names:
        along = [placed(table.column(name), table.values(name), group.rows) for group in groups]
        across = table.column(name)
    else:
        along = [group.predicted for group in groups]
        across = Column(f"fitted {result.spec.target}", Kind.NUMBER)
    points = [row_points(group.name, group.rows, at, group.residuals) for group, at in zip(groups, along, strict=True)]
    x, y = Axis.of_column(across, *framed(points, "x")), Axis.around("residual", *framed(points, "y"))
    choices = (("", "fitted"), *named(names[:2000]))
    option = Option("residuals_against", "What to draw the residuals against.", name if name in names else "", choices)
    return Chart([Panel(x, y, [*points, Rule(y=0, width=1.5)])], options=[option])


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
