"""What if: the prediction against each feature in turn, with the others held where the user has put them."""

from collections.abc import Callable

import numpy as np

from fitscope.analysis.family import Classes
from fitscope.analysis.plot_data import slices
from fitscope.analysis.plot_data.slices import Trace
from fitscope.analysis.plot_data.surface import is_straight
from fitscope.analysis.predictor import Estimate
from fitscope.analysis.result import Result
from fitscope.plots.chart import Axis, Change, Chart, Handle, Option, Panel, Point
from fitscope.plots.common import class_keys
from fitscope.plots.marks import Band, Line, Mark, Points, Rule, Shade
from fitscope.plots.plot import Cost, Scene, of_classes, of_two_classes, plot
from fitscope.wording import alike, listed, number, percent

PER_PAGE = 12
MARGIN = 0.12  # of each feature's range, shown past its data
MODES = ((False, "others held"), (True, "partial dependence"))


@plot("What if", Cost.ROWS, "profile", "row", "dependence", "profile_page")
def profiler_plot(scene: Scene) -> Chart:
    """The prediction as each feature varies. Drag a feature's value, and the rest follow.

    The upright lines describe one imagined row, and the heading gives its prediction. Each curve shows how that would
    move if one feature alone were different: a steep one matters, and a flat one does not. Grey is beyond the data. It
    shows what the model would say, not what would happen if you stepped in.
    """
    result, view = scene.result, scene.view
    problem, pages = result.problem, -(-(len(result.problem.columns) - len(result.problem.formulas)) // PER_PAGE)
    page = min(view.profile_page, pages)
    order = result.ranked_features() if pages > 1 else list(range(len(problem.columns)))
    order = [at for at in order if problem.features[at] not in problem.formulas]
    features = order[(page - 1) * PER_PAGE : page * PER_PAGE]
    point = slices.point_of(problem, view.profile, view.row)
    steps = 17 if result.is_smooth and is_straight(result) else 61
    grids = {feature: slices.grid_of(problem, feature, steps, MARGIN) for feature in features}
    if view.dependence:
        traces = result.kept(("dependence", page), lambda: slices.dependence(problem, result.predictor, grids))
    else:
        traces = slices.traces(problem, result.predictor, point, grids)
    here = result.with_intervals.expect(list(point[:, None]), intervals=True)
    y = (
        Axis("", -0.04, 1.3, "percent")
        if of_classes(result)
        else Axis.around(
            "", problem.in_units.observed_range, here.value, here.value + 0.35 * np.ptp(problem.in_units.observed_range)
        )
    )

    def mover(trace: Trace) -> Callable[[Point, Point], Change]:
        column = problem.columns[trace.feature]

        def move(at: Point, _: Point) -> Change:
            value = trace.x[np.abs(trace.x - at[0]).argmin()] if column.levels else np.clip(at[0], *trace.x[[0, -1]])
            return Change(view={"profile": {**view.profile, column.name: float(value)}})

        return move

    panels = []
    for trace in traces:
        column, value = problem.columns[trace.feature], float(point[trace.feature])
        marks = [*_marks(result, trace), Rule(x=value, label=column.text(value, 4), grip=True, colour="text")]
        if not (view.dependence or of_classes(result)):
            marks.append(Points(np.array([value]), here.value, size=8, colour="text"))
        handle = Handle(mover(trace), value, anywhere=True)
        panels.append(Panel(Axis.of_column(column, trace.x, value, pad=0), y, marks, handle=handle))
    options = [Option("dependence", "Hold the other features, or average over the rows.", view.dependence, MODES)]
    if pages > 1:
        options.append(
            Option("profile_page", "The leading features come first.", page, span=(1, pages), prefix="page ")
        )
    keys = [] if of_two_classes(result) else class_keys(problem.target)
    warning, hint = (
        _warning(result, point, features),
        f"Drag in any plot to set that feature. {result.predictor.intervals_note}".strip(),
    )
    return Chart(panels, warning or hint, options, keys, headline=_headline(result, here), warns=bool(warning))


def _marks(result: Result, trace: Trace) -> list[Mark]:
    problem, x, estimate = result.problem, trace.x, trace.estimate
    value, marks = estimate.value, list[Mark]()
    is_number = not problem.columns[trace.feature].levels
    if is_number:
        low, high = problem.domain.low[trace.feature], problem.domain.high[trace.feature]
        marks += [Shade(x[0], low, colour="muted", opacity=0.12), Shade(high, x[-1], colour="muted", opacity=0.12)]
    if (band := estimate.band) is not None:
        marks.append(
            Band(x, band[0], band[1], opacity=0.2, name="95% interval" if of_classes(result) else "95% for the mean")
        )
    curves: list[tuple[int | None, np.ndarray]] = (
        list(enumerate(value.T[:30])) if of_classes(result) else [(None, value)]
    )
    curves = [curves[result.family.event]] if isinstance(result.family, Classes) and result.family.are_two else curves
    for code, y in curves:
        colour, name = ("accent", "prediction") if code is None else (code, problem.target.labels[code])
        marks.append(Line(x, y, 2 if is_number else 1, colour=colour, name=name))
        if not is_number:
            marks.append(Points(x, y, size=6, colour=colour, name=name))
    return marks


def _headline(result: Result, here: Estimate) -> str:
    target, value = result.problem.target, here.value[0]
    if isinstance(family := result.family, Classes) and family.are_two:
        band = "" if here.band is None else f"   (95%: {percent(here.band[0, 0])} to {percent(here.band[1, 0])})"
        return f"Probability of {family.event_text}: {percent(value[family.event])}{band}"
    if of_classes(result):
        return f"{target.name}: " + ", ".join(f"{target.labels[c]} {value[c]:.0%}" for c in np.argsort(-value)[:3])
    if here.prediction is None or not np.isfinite(ends := here.prediction[:, 0]).all():
        return f"{result.family.predicted} = {number(value)}"
    mean, low, high = alike([value, *ends], float(np.ptp(ends)) / 4)
    return f"{result.family.predicted} = {mean}   (95% of such rows: {low} to {high})"


def _warning(result: Result, point: np.ndarray, features: list[int]) -> str:
    if beyond := slices.outside(result.problem, point):
        return f"⚠ Outside the data in {listed(beyond, 3)}: this prediction is a guess."
    if slices.is_unusual(result.problem, point, features):
        return "⚠ No row has a combination like this one: this prediction is a guess."
    return ""
