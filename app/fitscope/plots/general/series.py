"""A series through time, and its forecast."""

import numpy as np

from fitscope.analysis import forecasting
from fitscope.analysis.plot_data.rows import UNKNOWN, row_groups
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.plots.chart import Axis, Chart, Option, Panel
from fitscope.plots.common import framed, row_points
from fitscope.plots.marks import Band, Line, Mark, Points
from fitscope.plots.plot import Scene
from fitscope.wording import number

MOST_CORNERS, MOST_AHEAD = 4000, 5000


def through_time(scene: Scene, clock: str) -> Chart:
    """Rows with a blank target are drawn as the forecast is."""
    result, caption = scene.result, ""
    table, problem, groups = result.table, result.problem, row_groups(result, unknown=True)
    times, observed, blank = (
        table.values(clock),
        table.values(problem.target.name),
        groups.pop(UNKNOWN, np.zeros(0, int)),
    )
    points = [row_points(problem.weights, name, rows, times[rows], observed[rows]) for name, rows in groups.items()]
    order = np.argsort(times[problem.rows], kind="stable")[:: len(problem.rows) // MOST_CORNERS + 1]
    rows, fitted = problem.rows[order], result.family.expected(np.asarray(result.shown)[order])
    marks: list[Mark] = [Line(times[rows], observed[rows], 1, colour="points", opacity=0.5), *points]
    marks.append(Line(times[rows], fitted, 1.5, name=result.shown_as or "fitted", legend=True, lingers=True))
    across, up = framed(points, "x"), [*framed(points, "y"), fitted]
    if len(later := np.flatnonzero((times > times[rows[-1]]) & ~np.isnan(observed))):  # left out, or held out
        later = np.append(rows[-1], later[np.argsort(times[later])][:: len(later) // MOST_CORNERS + 1])
        beyond = result.family.expected(result.predict_rows(later))
        marks.append(Line(times[later], beyond, colour="second", name="carried on", legend=True, lingers=True))
    coming = table.frame[list(dict.fromkeys([clock, *result.predictor.inputs]))].take(blank[np.argsort(times[blank])])
    if scene.view.ahead:
        try:
            coming = forecasting.future(table, problem, result.predictor.inputs, min(scene.view.ahead, MOST_AHEAD))
        except InputError as error:
            caption = str(error)
    if len(coming):
        x, found = Table.of(coming).values(clock), result.with_intervals.estimate_with_notes(coming)[0]
        ends = found.value + np.full((2, 1), np.nan) if found.prediction is None else found.prediction
        gapped = np.flatnonzero(x > times[rows[-1]])  # a band would join blanks that lie apart
        marks.append(Band(x[gapped], *ends[:, gapped], colour="second", opacity=0.2, name="95% of rows", legend=True))
        marks.append(Line(x[gapped], found.value[gapped], colour="second", name="forecast", legend=True))
        marks.append(Points(x, found.value, size=4, colour="second", name="forecast"))
        across, up = [*across, x], [*up, found.value, ends]
        last = f"{table.column(clock).text(x[-1])}: {number(found.value[-1])}"
        caption = caption or f"{last} ({number(ends[0, -1])} to {number(ends[1, -1])})."
    ahead = Option("ahead", "How many steps to forecast.", scene.view.ahead, span=(0, MOST_AHEAD), prefix="ahead ")
    return Chart(
        [Panel(Axis.of_column(table.column(clock), *across), Axis.around(problem.target.name, *up), marks)],
        caption,
        [ahead],
    )
