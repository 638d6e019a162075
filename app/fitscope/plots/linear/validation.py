"""Validation error against the penalty."""

from dataclasses import replace

import numpy as np

from fitscope.analysis.linear.penalised import PenalisedResult
from fitscope.analysis.plot_data.paths import Scale
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.linear.path import axis_of, penalty_line, scale_for
from fitscope.plots.marks import Band, Line, Points
from fitscope.plots.plot import Cost, Scene, plot


@plot("Error against λ", Cost.QUICK, "path_axis")
def validation_plot(scene: Scene) -> Chart:
    """Error on rows that the fit did not see, within one standard error. Drag to set λ."""
    result, scale = scene.result_as(PenalisedResult), scale_for(scene)
    panel = result.fitter.shared(("validation", scale.axis), lambda: _still(result, scale))
    rule, handle = penalty_line(scale, result.penalty)
    here = Points(scale.place(result.penalty), np.array([result.validation_error]), size=9, colour="text")
    return Chart([replace(panel, marks=[rule, here], handle=replace(handle, anywhere=True))])


def _still(result: PenalisedResult, scale: Scale) -> Panel:
    curve = result.curve
    x, low, high = scale.place(curve.penalties), *(curve.validation + s * curve.standard_error for s in (-1, 1))
    marks = [
        Band(x, low, high, opacity=0.15, name="± 1 SE"),
        Line(x, curve.validation, name="validation", legend=True),
        Line(x, curve.training, 1.5, colour="muted", name="training", legend=True),
    ]
    for rule, name, colour in (("min", "best", "accent"), ("1se", "1 SE", "second")):
        at = curve.penalties == curve.choose(rule)
        marks.append(Points(x[at], curve.validation[at], size=9, hollow=True, colour=colour, name=name, legend=True))
    ceiling = 3 * max(high[0], high.min())
    y = Axis.around("mean squared error", low.clip(0), high.clip(None, ceiling), curve.training, pad=0.1)
    return Panel(axis_of(scale), y, [], marks)
