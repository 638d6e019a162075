"""The effects of a fit with no penalty, with their intervals."""

import numpy as np

from fitscope.analysis.linear.inferred import InferredResult
from fitscope.analysis.linear.result import exponential
from fitscope.analysis.plot_data.diagnostics import effects
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import leading, room_for, term_colours, whiskers
from fitscope.plots.marks import Mark, Points, Rule
from fitscope.plots.plot import Cost, Scene, plot


@plot("Coefficients", Cost.ROWS, "enlarged")
def coefficients_plot(scene: Scene) -> Chart:
    """Each term's effect on a common scale. One whose interval crosses the upright line may have none."""
    result = scene.result_as(InferredResult)
    slopes, values, half = effects(result)
    shown = np.sort(np.argsort(-np.abs(values))[: room_for(scene, "coefficients", 14)])
    slopes, values, half, count = slopes[shown], values[shown], half[shown], len(slopes)
    names = np.array(result.by_output(result.term_names), object)[slopes]
    ends = np.array([values, values - half, values + half])
    x, neutral = Axis.around(f"change in {result.link_name()} per standard deviation", 0, ends), 0.0
    if result.family.ratio:  # a level, or a yes for a no, is read whole
        terms = slopes % len(result.design.basis)
        is_whole = np.array([_is_whole(result, term) for term in terms.tolist()], bool)
        ends = exponential(
            ends * np.where(is_whole, result.path.scaling.gain[terms] / result.design.basis.units[terms], 1)
        ).clip(1e-6, 1e6)
        names[~is_whole] += " +1 SD"
        x, neutral = Axis.around(str(result.family.ratio), 1, ends, style="log"), 1.0
    y = np.arange(len(shown))[::-1].astype(float)
    marks: list[Mark] = [Rule(x=neutral, colour="muted")]
    for place, (name, colour) in enumerate(zip(names, term_colours(result)[slopes].tolist(), strict=True)):
        at = slice(place, place + 1)
        marks.append(whiskers(ends[1, at], ends[2, at], y[at], colour, 2))
        marks.append(Points(ends[0, at], y[at], size=9, colour=colour, name=name))
    caption = f"95% intervals: {result.errors_are}. {leading(len(shown), count, 'terms')}"
    return Chart([Panel(x, Axis.of_names("", names[::-1].tolist()), marks)], caption)


def _is_whole(result: InferredResult, term: int) -> bool:
    problem, (feature, *others) = result.problem, result.design.basis.sources_of(term)
    is_plain = not others and term < len(result.design.basis.factors)
    is_yes_or_no = (
        problem.domain.high[feature] - problem.domain.low[feature] == 1
        and not (problem.values[feature][problem.rows[:1000]] % 1 > 0).any()
    )
    return is_plain and bool(problem.columns[feature].levels or is_yes_or_no)
