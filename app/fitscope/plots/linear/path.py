"""The coefficients and the validation error against the penalty, with a line to drag along them."""

from dataclasses import replace

import numpy as np

from fitscope.analysis.linear.penalised import PenalisedResult
from fitscope.analysis.plot_data.geometry import pair_of
from fitscope.analysis.plot_data.paths import AXES, Scale, curves, scale_of
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Change, Chart, Handle, Option, Panel, Point
from fitscope.plots.common import few_of_each, term_colours
from fitscope.plots.marks import Band, EndLabels, Line, Mark, Points, Rug, Rule
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import number

COLOURED = 12


def scale_for(scene: Scene) -> Scale:
    result, axis = scene.result_as(PenalisedResult), scene.view.path_axis
    return result.fitter.shared(("scale", axis), lambda: scale_of(result, axis))


def axis_of(scale: Scale) -> Axis:
    style = "log" if scale.axis == "penalty" else "number"
    return Axis.around(AXES[scale.axis], scale.place(scale.penalties), style=style, pad=0.025)


def penalty_line(scale: Scale, penalty: float) -> tuple[Rule, Handle]:
    x = float(scale.place(penalty)[0])
    rule = Rule(x=x, label=f"λ = {number(penalty, 3)}", width=1.5, grip=True, colour="text", lingers=True)
    return rule, Handle(lambda at, _: Change({"penalty": scale.penalty_at(at[0])}), x)


@plot("Regularization path", Cost.QUICK, "path_axis", "first_term", "second_term")
def path_plot(scene: Scene) -> Chart:
    """Each coefficient as the penalty changes; ticks mark the lasso's knots. Drag the line, or click a curve.

    Each curve is one term's effect, on a common scale, as the penalty λ changes. More penalty pulls them all towards 0:
    ridge never quite gets there, and the lasso drops them one by one. The terms that hold out longest matter most. The
    upright line is the fit that you have.
    """
    result, scale, view = scene.result_as(PenalisedResult), scale_for(scene), scene.view
    panel, caption = result.fitter.shared(("path", scale.axis), lambda: _paths(result, scale))
    rule, handle = penalty_line(scale, result.penalty)

    def pick(_: Point, name: str) -> Change | None:
        """The curve that is clicked takes the place of the older of the pair."""
        if name not in result.slope_names or len(result.slope_names) < 2:
            return None
        pair = [result.slope_names[term] for term in pair_of(result, view.first_term, view.second_term)]
        return None if name in pair else Change(view={"first_term": pair[1], "second_term": name})

    option = Option("path_axis", "What runs along the horizontal axis.", scale.axis, tuple(AXES.items()))
    return Chart([replace(panel, marks=[rule], handle=handle, click=pick)], caption, [option])


def _paths(result: PenalisedResult, scale: Scale) -> tuple[Panel, str]:
    found, axis = curves(scale), axis_of(scale)
    if not len(found.terms):
        raise NotApplicable("No term is correlated with the target, so every coefficient is 0 at any λ.")
    basis, places = result.design.basis, range(len(found.terms))
    first = few_of_each(places, [tuple(basis[term % len(basis)].features) for term in found.terms.tolist()], COLOURED)
    order, count = [*first, *(at for at in places if at not in first)], len(first)
    names = np.array(result.slope_names, object)[found.terms[order]].tolist()
    colours, paths = term_colours(result)[found.terms[first]].tolist(), found.coefficients[order]
    marks: list[Mark] = [Rule(y=0, colour="muted"), Rug(found.knots, colour="muted", name="knot")]
    if len(names) > count:
        marks.append(Line(found.x, paths[count:], 1, names=names[count:], colour="muted", opacity=0.4))
    marks += [
        Line(found.x, paths[i], 1.7, colour=colour, name=names[i], lingers=count < 4)
        for i, colour in enumerate(colours)
    ][::-1]
    on_right = scale.axis != "penalty"
    marks.append(EndLabels(found.x[-1], paths[:count, -1], names[:count], colours, on_right))
    room = min(0.14 + 0.03 * max(map(len, names[:count])), 0.55)
    if on_right:
        axis = replace(axis, high=axis.high + room * (axis.high - axis.low))
    else:
        axis = replace(axis, low=axis.low / (axis.high / axis.low) ** room)
    caption = f"{found.omitted:,} smaller curves are not drawn." if found.omitted else ""
    return Panel(axis, Axis.around("standardised coefficient", np.append(paths, 0), pad=0.16), [], marks), caption


@plot("Error against λ", Cost.QUICK, "path_axis")
def validation_plot(scene: Scene) -> Chart:
    """Error on rows that the fit did not see, within one standard error. Drag to set λ.

    With too little penalty the model follows noise, and with too much it ignores the signal. “best” is the lowest point
    of the blue curve. The band is that curve's own uncertainty, and “simpler” is the largest λ that is within it of the
    best (the one-standard-error rule).
    """
    result, scale = scene.result_as(PenalisedResult), scale_for(scene)
    panel = result.fitter.shared(("validation", scale.axis), lambda: _errors(result, scale))
    rule, handle = penalty_line(scale, result.penalty)
    here = Points(scale.place(result.penalty), np.array([result.criterion.error]), size=9, colour="text")
    return Chart([replace(panel, marks=[rule, here], handle=replace(handle, anywhere=True))])


def _errors(result: PenalisedResult, scale: Scale) -> Panel:
    curve = result.curve
    x, low, high = scale.place(curve.penalties), *(curve.validation + s * curve.standard_error for s in (-1, 1))
    marks = [
        Band(x, low, high, opacity=0.15, name="give or take one standard error"),
        Line(x, curve.validation, name="validation", legend=True, lingers=True),
        Line(x, curve.training, 1.5, colour="muted", name="training", legend=True),
    ]
    for rule, name, colour in (("min", "best", "accent"), ("1se", "simpler", "second")):
        at = curve.penalties == curve.choose(rule)
        marks.append(Points(x[at], curve.validation[at], size=9, hollow=True, colour=colour, name=name, legend=True))
    ceiling = 3 * max(high[0], high.min())
    y = Axis.around(str(result.family.criterion), low.clip(0), high.clip(None, ceiling), curve.training, pad=0.1)
    return Panel(axis_of(scale), y, [], marks)
