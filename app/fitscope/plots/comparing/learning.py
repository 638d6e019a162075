"""Error against the number of rows."""

from collections.abc import Iterator

from fitscope.analysis.resample import learning_curve
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import error_axis
from fitscope.plots.marks import Line, Mark, Points
from fitscope.plots.plot import Cost, Scene, plot


@plot("Learning curve", Cost.SLOW)
def learning_plot(scene: Scene) -> Iterator[Chart]:
    """The current model on ever more rows. If validation error is still falling at the right, more data would help."""
    result = scene.result
    for curve in learning_curve(result):
        marks: list[Mark] = []
        for name, y, colour in (("training", curve.training, "muted"), ("validation", curve.validation, "accent")):
            marks += [
                Line(curve.rows, y, colour=colour, name=name, legend=True),
                Points(curve.rows, y, size=6, colour=colour),
            ]
        x = Axis.around("rows learned from", curve.rows, len(result.problem.rows), style="log")
        ceiling = 1 if result.problem.target.levels else 4 * curve.validation.min()
        yield Chart([Panel(x, error_axis(result, 0, curve.training, curve.validation.clip(None, ceiling)), marks)])
