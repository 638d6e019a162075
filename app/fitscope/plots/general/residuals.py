"""Residuals against the fitted values, or against any column."""

from fitscope.analysis.plot_data.rows import predictions
from fitscope.data.kinds import Kind
from fitscope.data.table import Column
from fitscope.plots.chart import Axis, Chart, Option, Panel, named
from fitscope.plots.common import framed, placed, row_points
from fitscope.plots.marks import Rule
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
