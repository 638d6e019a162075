"""Error, strength and correlation as m or the depth changes."""

from collections.abc import Iterator

import numpy as np

from fitscope.analysis.forest.experiments import Sweep, sweep
from fitscope.analysis.forest.result import ForestResult
from fitscope.plots.chart import Axis, Change, Chart, Option, Panel, Point
from fitscope.plots.forest.trees import curve_error
from fitscope.plots.marks import Line, Mark, Points, Rule
from fitscope.plots.plot import Cost, Scene, plot

SETTINGS = {"m": "m", "max_depth": "depth"}


@plot("Sweep", Cost.SLOW, "sweep")
def sweep_plot(scene: Scene) -> Iterator[Chart]:
    """A forest at each setting. A larger m or depth makes trees stronger, but more alike.

    A whole forest is grown at each setting. More features to choose from, or more depth, makes each tree better, but
    makes them err alike, so that averaging helps less. The error is lowest in between. The dashed line is the present
    setting.
    """
    result = scene.result_as(ForestResult)
    by_depth = scene.view.sweep == "max_depth" or len(result.problem.columns) == 1
    return (_chart(result, found) for found in sweep(result, "max_depth" if by_depth else "m"))


def _chart(result: ForestResult, found: Sweep) -> Chart:
    values, label = np.array(found.values, float), SETTINGS[found.setting]
    x, marks = values[: len(found.error)], list[Mark]()
    if result.theory.has_margins:
        series = [
            ("error", found.error, "text"),
            ("strength s", found.strength, 2),
            ("correlation ρ̄", found.correlation, 1),
        ]
    else:  # as shares of the target's variance, to share an axis with ρ̄
        variance = (
            result.problem.observed / result.problem.exposed(np.ones(len(result.problem.rows)), result.problem.rows)
        ).var()
        series = [("error ÷ variance", found.error / variance, "text"), ("one tree's", found.tree_error / variance, 2)]
        series.append(("correlation ρ̄", found.correlation, 1))
    for name, y, colour in series:
        marks += [Line(x, y, 1.5, colour=colour, name=name, legend=True), Points(x, y, size=6, colour=colour)]  # type: ignore[arg-type]
    if current := getattr(result.settings, found.setting):
        marks.append(Rule(x=current, colour="muted", width=1.5, dashed=True))

    def adopt(at: Point, _: str) -> Change:
        return Change({found.setting: found.values[np.abs(np.log(values / at[0])).argmin()]})

    best = int(np.nan_to_num(found.error, nan=np.inf).argmin())
    error, text = curve_error(result)
    caption = f"Least {error}, {text(found.error[best])}, at {label} {found.values[best]}"
    caption += (f" with {found.trees} trees" if found.trees < result.spec.trees else "") + ". Click to adopt."
    panel = Panel(
        Axis.around(label, values, style="log"), Axis.around("", 0, *(y for _, y, _ in series)), marks, click=adopt
    )
    return Chart([panel], caption, [Option("sweep", "The setting to vary.", found.setting, tuple(SETTINGS.items()))])
