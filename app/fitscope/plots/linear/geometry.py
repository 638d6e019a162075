"""Ridge versus lasso: the disc and the diamond against the same contours of the loss."""

import numpy as np

from fitscope.analysis.linear.penalised import PenalisedResult
from fitscope.analysis.plot_data.geometry import Geometry, Side, geometry, pair_of
from fitscope.analysis.plot_data.planes import planes_of
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Change, Chart, Handle, Option, Panel, Point, named
from fitscope.plots.common import MOST_OPTIONS
from fitscope.plots.marks import Line, Points, Rule, Shape
from fitscope.plots.plot import Cost, Scene, plot


@plot("Ridge versus lasso", Cost.QUICK, "first_term", "second_term")
def geometry_plot(scene: Scene) -> Chart:
    """The solution is where a contour of equal loss first touches the budget. A diamond's corners make zeros."""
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
    return Chart(
        [_panel(result, found, side, *axes) for side in found.sides],
        "Contours from a sample of the rows." if planes_of(result).is_sampled else "",
        options,
    )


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
        Shape(*side.region, colour=colour, opacity=0.22, name=f"{side.name} budget"),
        Line.through(side.touching, colour="text", name=f"the least {loss} within the budget"),
        Line.through(side.trace, dashed=True, colour=colour, name=f"the {side.name} solution as the budget grows"),
        Points.one(found.centre, 7, colour="text", name="best with the others held", legend=True),
        Points.one(side.solution, 10, colour=colour, name=side.name, legend=True),
    ]
    high, low = result.curve.penalties[[0, -1]]
    start, size = np.clip(result.penalty, low, high), np.hypot(*found.centre)

    def move(at: Point, first: Point) -> Change:
        """The pair's radius is not monotone in λ, so outward simply means a lower λ."""
        outward = (np.hypot(*at) - np.hypot(*first)) / size
        return Change({"penalty": float(np.clip(start * np.exp(-4 * outward), low, high))})

    title = side.name.capitalize() + (" (fitted)" if side.is_fitted else "")
    return Panel(
        x, y, marks, title=title, square=True, shares_y=side is found.sides[1], handle=Handle(move, *side.region)
    )
