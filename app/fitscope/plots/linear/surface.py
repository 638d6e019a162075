"""The error surface over slope and intercept."""

import numpy as np

from fitscope.analysis.linear.ols import OlsResult
from fitscope.analysis.plot_data.surface import has_surface, surface
from fitscope.plots.chart import Axis, Change, Chart, Handle, Panel
from fitscope.plots.marks import Field, Line, Mark, Points
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import alike, number


@plot("Error surface", Cost.QUICK, "against", "trial", suits=has_surface)
def surface_plot(scene: Scene) -> Chart:
    """The mean squared error of every straight line, with other features at their means. OLS is the lowest point.

    Each point of this map is a straight line: across is its slope, and up its height. The darker the map, the smaller
    that line's squared misses. Least squares is the bottom of the bowl. Drag here, or drag the line in the fit, to try
    to beat it.
    """
    result = scene.result_as(OlsResult)
    found = surface(result, scene.against)
    column, centre = result.problem.columns[found.feature], found.bowl.centre
    low, high = centre - found.reach, centre + found.reach
    height = "intercept" if found.origin == 0 else f"height at {column.name} = {column.text(found.origin, 4)}"
    x, y = Axis(f"slope of {column.name}", low[0], high[0]), Axis(height, low[1], high[1])

    def backdrop() -> list[Mark]:
        steps = (np.arange(48) + 0.5) / 48
        grid = np.stack(np.meshgrid(*(low[:, None] + steps * (high - low)[:, None])), axis=-1)
        error, rim = found.error(grid), float(found.bowl.height(np.array([high[0], centre[1]])))
        depth = 0.42 * np.exp(-1.6 * np.sqrt((error - found.least).clip(0) / rim))
        field = Field((x.low, x.high), (y.low, y.high), np.zeros(error.shape, int), depth, True, error, name="MSE")
        levels = rim * np.array([0.12, 0.25, 0.45, 0.7, 1.0, 1.4]) ** 2
        rings = [
            Line.through(found.bowl.contour(h), opacity=0.5, name=f"MSE {number(found.least + h)}") for h in levels
        ]
        return [field, *rings]

    marks = [Points.one(centre, 9, name="the fit", legend=True, lingers=True)]
    trial, caption = scene.view.trial, "Drag to try another line."
    if trial is not None:
        own, least = alike([float(found.error(np.array(trial))), found.least], found.least / 10)
        caption = f"Mean square {own}, against {least}."
        marks.append(Points.one(trial, 12, colour="trial", name="your line", legend=True, pinned=True))
    slope, level = trial or centre
    handle = Handle(lambda at, _: Change(view={"trial": at, "against": column.name}), slope, level, anywhere=True)
    return Chart(
        [Panel(x, y, marks, result.fitter.shared(("surface", found.feature), backdrop), handle=handle)], caption
    )
