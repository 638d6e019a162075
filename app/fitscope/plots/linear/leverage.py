"""Leverage, with Cook's distance."""

import numpy as np

from fitscope.analysis.linear.influence import influence
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.plot_data.diagnostics import cook_contour
from fitscope.analysis.plot_data.rows import TRAINING
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import row_points
from fitscope.plots.marks import Line, Mark, Rule
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import number


@plot("Leverage", Cost.ROWS)
def leverage_plot(scene: Scene) -> Chart:
    """Rows far to the right have unusual features; those also far from 0 pull the fit, by Cook's distance."""
    result = scene.result_as(LinearResult)
    pull, rows = influence(result), result.problem.rows
    worst = int(np.nan_to_num(pull.cook).argmax())
    marks: list[Mark] = [
        Rule(y=0, colour="muted"),
        row_points(TRAINING, rows, pull.leverage, np.nan_to_num(pull.studentised)),
    ]
    for distance, colour in ((pull.cook[worst], "accent"), (1.0, "warning")):
        x, y = cook_contour(pull, distance)
        name = f"Cook's D {number(distance, 2)}"
        seen = distance <= 3 * pull.cook[worst]
        marks.append(Line(x, np.array([y, -y]), 1, dashed=True, colour=colour, name=name, legend=bool(seen)))
    axes = Axis.around("leverage", 0, pull.leverage), Axis.around("studentised residual", pull.studentised)
    most = int(np.nan_to_num(pull.cook, nan=np.inf).argmax())
    return Chart([Panel(*axes, marks)], f"Row {rows[most] + 1:,} pulls most.")
