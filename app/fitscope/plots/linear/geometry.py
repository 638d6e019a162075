"""Ridge versus lasso: the disc and the diamond against the same contours of the loss."""

import numpy as np

from fitscope.analysis.linear.penalised import PenalisedResult
from fitscope.analysis.plot_data.geometry import Geometry, Side, geometry, pair_of, penalty_after
from fitscope.analysis.plot_data.planes import planes_of
from fitscope.analysis.result import Result
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Change, Chart, Handle, Option, Panel, Point, named
from fitscope.plots.common import MOST_OPTIONS
from fitscope.plots.marks import Grip, Line, Points, Rule, Shape
from fitscope.plots.plot import Cost, Scene, plot


def _has_two(result: Result) -> bool:
    return isinstance(result, PenalisedResult) and len(result.design.basis) * len(result.outputs) > 1


@plot("Ridge versus lasso", Cost.QUICK, "first_term", "second_term", suits=_has_two)
def geometry_plot(scene: Scene) -> Chart:
    """The solution is where a contour of equal loss first touches the budget. A diamond's corners make zeros.

    Each point of the plane is a choice of two coefficients, with the others held. The black dot fits best, and the
    rings join choices that fit equally well. A penalty allows only the choices inside the shape, so the answer is where
    a ring first touches it. A diamond is often touched at a corner, where one coefficient is exactly 0; a disc has no
    corners. Drag the knob to resize the shape.
    """
    result = scene.result_as(PenalisedResult)
    pair, names = pair_of(result, scene.view.first_term, scene.view.second_term), result.slope_names
    offered = result.fitter.shared("offered", lambda: _offered(result))
    choices = named(list(dict.fromkeys([*offered, *(names[term] for term in pair)])))
    options = [
        Option(field, f"The term along the {way} axis.", names[term], choices, settles=True)
        for field, way, term in zip(("first_term", "second_term"), ("horizontal", "vertical"), pair, strict=True)
    ]
    try:
        found = geometry(result, pair)
    except NotApplicable as reason:
        return Chart([], options=options, message=str(reason))
    size = float(np.abs(found.centre).max())
    reach = max(0.6 * size, *(1.06 * np.abs(side.region).max() for side in found.sides))
    axes = [
        Axis.around(names[t], -reach, reach, c - 0.3 * size, c + 0.3 * size, pad=0)
        for t, c in zip(pair, found.centre, strict=True)
    ]
    caption = "Contours from a sample of the rows." if planes_of(result).is_sampled else ""
    if max(np.abs(side.region).max() for side in found.sides) < 0.02 * reach:
        caption = "This λ leaves these two next to no budget. Drag the knob outward."
    return Chart([_panel(result, found, side, *axes) for side in found.sides], caption, options)


def _offered(result: PenalisedResult) -> list[str]:
    size = np.abs(result.curve.path.standardised(result.curve.penalties[-1]))
    return [result.slope_names[term] for term in np.sort(np.argsort(-size, kind="stable")[:MOST_OPTIONS])]


def _panel(result: PenalisedResult, found: Geometry, side: Side, x: Axis, y: Axis) -> Panel:
    colour, gap = "accent" if side is found.sides[0] else "second", np.full((2, 1), np.nan)
    loss = "deviance" if result.family.likelihood else "RSS"
    rings = np.concatenate([part for ring in found.contours for part in (ring, gap)], axis=1)
    marks = [
        Rule(x=0, colour="muted", opacity=0.6),
        Rule(y=0, colour="muted", opacity=0.6),
        Line.through(rings, colour="muted", opacity=0.35, name=f"equal {loss}"),
        Shape(*side.region, colour=colour, opacity=0.22, name=f"{side.name} budget", lingers=True),
        Line.through(side.touching, colour="text", name=f"the least {loss} within the budget"),
        Line.through(side.trace, dashed=True, colour=colour, name=f"the {side.name} solution as the budget grows"),
        Points.one(found.centre, 7, colour="text", name="best with no penalty", legend=True),
        Points.one(side.solution, 10, colour=colour, name=side.name, legend=True),
    ]
    # The knob is on the far side from the solution, which it must not hide.
    norm, away = 2 if side is found.sides[0] else 1, np.where(found.centre > 0, -1.0, 1.0)
    knob = side.region[:, int((away @ side.region / (np.hypot(*side.region) + 1e-300)).argmax())]
    marks.append(Grip(*knob.tolist(), colour=colour))
    scale = np.linalg.norm(found.centre, result.norm) / np.linalg.norm(found.centre, norm)

    def move(at: Point, first: Point) -> Change:
        growth = scale * (np.linalg.norm(at, norm) - np.linalg.norm(first, norm))
        return Change({"penalty": penalty_after(result, found.pair, float(growth))} if growth else {})

    title = side.name.capitalize() + (" (fitted)" if side.is_fitted else "")
    return Panel(
        x, y, marks, title=title, square=True, shares_y=side is found.sides[1], handle=Handle(move, *side.region)
    )
