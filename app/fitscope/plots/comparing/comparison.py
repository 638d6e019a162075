"""Pinned models, ranked and overlaid."""

from collections.abc import Iterator

from fitscope.analysis.compare import Comparison, compare
from fitscope.analysis.plot_data import slices
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Change, Chart, Option, Panel, Point, named
from fitscope.plots.common import feature_choices
from fitscope.plots.general import along
from fitscope.plots.marks import Line
from fitscope.plots.plot import Cost, Feed, Scene, plot


def comparisons(scene: Scene) -> Iterator[Comparison]:
    return compare(scene.state.table, scene.state.spec, scene.state.pins)


def _pins(scene: Scene) -> object:
    return scene.fit, scene.state.table, scene.state.spec, scene.state.pins


RANKING = Feed[Comparison](comparisons, Cost.SLOW, (), _pins)


@plot("Pinned models", Cost.SLOW, "against", "brush", follows=_pins)
def overlay_plot(scene: Scene) -> Chart:
    """Each pinned model's curve, in its colour in the table. Click one to bring it back.

    Each curve is one pinned model's prediction along this feature. Where they agree, the choice of model does not
    matter. Where they part, as they often do at the edges, the rows cannot say which is right.
    """
    result, (*_, comparison) = scene.result, comparisons(scene)
    problem, feature = result.problem, along.shown_feature(scene, always=True) or 0
    column = problem.columns[feature]
    x = slices.grid_of(problem, feature, 301, margin=0.06)
    marks, y = along.backdrop(scene, feature)
    specs = {}
    for entry in comparison.entries:
        if entry.result is not None and entry.pin is not None:
            other = entry.result.problem
            if (other.target.name, other.family.key) != (problem.target.name, problem.family.key):
                raise NotApplicable("The pinned models predict something else than the fit that is shown.")
            point = slices.point_of(other)
            varied = {other.features.index(column.name): x} if column.name in other.features else {0: x * 0 + point[0]}
            value = entry.result.predictor.expect(slices.varying(other, point, varied)).value
            value = problem.family.adopted(value, other.family)
            marks.append(Line(x, along.curve_of(scene, value), 1.7, colour=entry.pin, name=entry.name))
            specs[entry.name] = scene.state.pins[entry.pin]
    if not specs:
        raise NotApplicable("No pinned model could be fitted.")

    def bring_back(_: Point, name: str) -> Change | None:
        return Change(specs[name].values()) if name in specs else None

    keys = [(entry.name, entry.pin) for entry in comparison.entries if entry.pin is not None]
    choices = named(feature_choices(result))
    options = (
        [Option("against", "What runs along the horizontal axis.", column.name, choices)] if len(choices) > 1 else []
    )
    if labels := problem.target.labels:
        options.append(
            Option("brush", "The class whose share is drawn.", labels[along.chosen_class(scene)], named(labels))
        )
    caption = "Other features are held at typical values." if len(problem.columns) > 1 else ""
    return Chart(
        [Panel(Axis.of_column(column, x, pad=0), y, marks, click=bring_back)], caption, options, figure_keys=keys
    )
