"""The effects of a fit with no penalty, with their intervals."""

import numpy as np

from fitscope.analysis.linear.inferred import InferredResult
from fitscope.analysis.linear.result import exponential
from fitscope.analysis.plot_data.diagnostics import effects, readable_terms
from fitscope.analysis.result import Result
from fitscope.data.curves import Period
from fitscope.data.terms import Dummy
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import few_of_each, leading, room_for, term_colours, whiskers
from fitscope.plots.marks import Mark, Points, Rule
from fitscope.plots.plot import Cost, Scene, plot

WILD = 12.0  # the logarithm of a ratio that would squash all the others


def _has_several(result: Result) -> bool:
    return isinstance(result, InferredResult) and readable_terms(result).sum() * len(result.outputs) > 1


@plot("Effects", Cost.ROWS, "enlarged", suits=_has_several)
def coefficients_plot(scene: Scene) -> Chart:
    """Each term's effect, with the others held. One whose interval crosses the upright line may have none.

    A dot is the estimated effect, and its line the range that the rows leave plausible. A level is set against its
    reference level. A number is raised by one standard deviation (SD), so that effects in different units can be
    compared; the table on the right gives them per unit. Curves are left out: see them in the Profiler.
    """
    result = scene.result_as(InferredResult)
    basis, (slopes, values, half) = result.design.basis, effects(result)
    terms = slopes % len(basis)
    is_wild = (np.abs(values) + half > WILD) & bool(result.family.ratio)
    is_readable = readable_terms(result)[terms] & ~is_wild
    if not is_readable.any():
        raise NotApplicable("These effects are too uncertain to draw.")
    order = [at for at in np.argsort(np.nan_to_num(half) - np.abs(values)).tolist() if is_readable[at]]  # surest first
    owners = [tuple(basis[term].features) for term in terms[order].tolist()]
    shown = np.sort(few_of_each(order, owners, room_for(scene, "coefficients", 14))).astype(int)
    slopes, terms, values, half = slopes[shown], terms[shown], values[shown], half[shown]
    names = np.array(result.by_output(result.term_names), object)[slopes]
    is_whole = np.array([_is_whole(result, term) for term in terms.tolist()], bool)
    ends = np.array([values, values - half, values + half])
    ends *= np.where(is_whole, (result.witness or result).path.scaling.gain[terms] / basis.units[terms], 1)
    names[~is_whole] += " +1 SD"
    x, neutral = Axis.around(f"change in {result.link_name()}", 0, ends), 0.0
    if result.family.ratio:
        ends = exponential(ends)
        x, neutral = Axis.around(str(result.family.ratio), 1, ends, style="log"), 1.0
    y = np.arange(len(shown))[::-1].astype(float)
    marks: list[Mark] = [Rule(x=neutral, colour="muted")]
    for place, (name, colour) in enumerate(zip(names, term_colours(result)[slopes].tolist(), strict=True)):
        at = slice(place, place + 1)
        marks.append(whiskers(ends[1, at], ends[2, at], y[at], colour, 2))
        marks.append(Points(ends[0, at], y[at], size=9, colour=colour, name=name, lingers=True))
    caption = f"With 95% intervals. {leading(len(shown), len(order), 'terms')}"
    caption += f" Too uncertain to draw: {is_wild.sum():,}." if is_wild.any() else ""
    return Chart([Panel(x, Axis.of_names("", names[::-1].tolist()), marks)], caption.strip())


def _is_whole(result: InferredResult, term: int) -> bool:
    """A level, or a yes for a no, is read whole."""
    if all(isinstance(own, Dummy | Period) for own in result.design.basis[term].factors):
        return True
    problem, (feature, *others) = result.problem, result.design.basis.sources_of(term)
    is_plain = not others and term < len(result.design.basis.factors)
    is_yes_or_no = (
        problem.domain.high[feature] - problem.domain.low[feature] == 1
        and not (problem.values[feature][problem.rows[:1000]] % 1 > 0).any()
    )
    return is_plain and bool(is_yes_or_no)
