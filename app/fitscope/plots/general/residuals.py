"""The residuals: against the fitted values or any column, and against the normal curve."""

import numpy as np

from fitscope.analysis.plot_data.diagnostics import Residuals, binned, count_frequencies
from fitscope.analysis.plot_data.rows import TRAINING, predictions, residual_name, residuals
from fitscope.analysis.result import Result
from fitscope.data.kinds import Kind
from fitscope.data.table import Column
from fitscope.plots.chart import Axis, Chart, Option, Panel, named
from fitscope.plots.common import framed, placed, row_points
from fitscope.plots.general.colouring import by_keys, by_of, coloured
from fitscope.plots.marks import Band, Bars, Line, Points, Rule
from fitscope.plots.plot import Cost, Scene, of_numbers, of_one_output, plot


@plot("Residuals", Cost.ROWS, "residuals_against", "by", suits=of_numbers)
def residuals_plot(scene: Scene) -> Chart:
    """Observed less predicted. A good fit leaves a shapeless, level band.

    Each dot is how far one row lies above or below its prediction. A bend means that the model misses a curve. A funnel
    means that some rows are predicted more closely than others. A lone dot far out is worth checking for a mistake.
    """
    result, name = scene.result, scene.view.residuals_against
    table, groups = result.table, predictions(result)
    names = _offered(result)
    if name in names:
        along = [placed(table.column(name), table.values(name), group.rows) for group in groups]
        across = table.column(name)
    else:
        along = [group.predicted for group in groups]
        across = Column(
            f"fitted {result.family.link_name('', True) if result.spec.log_target else result.spec.target}", Kind.NUMBER
        )
    by = by_of(scene, None)
    points = [
        coloured(result, by, row_points(result.problem.weights, group.name, group.rows, at, residuals(result, group)))
        for group, at in zip(groups, along, strict=True)
    ]
    x, y = Axis.of_column(across, *framed(points, "x")), Axis.around(residual_name(result), *framed(points, "y"))
    return Chart([Panel(x, y, [*points, Rule(y=0, width=1.5)])], options=[_against(name, names)], keys=by_keys(by))


@plot("Normal Q–Q", Cost.ROWS, "by", suits=of_numbers)
def quantiles_plot(scene: Scene) -> Chart:
    """Normal residuals lie along the line. Ends that curl away from it are heavy tails.

    The misses are sorted, and each is set against the miss that bell-shaped noise would give in that place. Dots along
    the line are as expected. Ends that curl away mean that large misses are commoner than the intervals assume.
    """
    found = Residuals.of(result := scene.result)
    x, ends = found.quantiles(), np.array([-8.0, 8])
    normal = Line(ends, found.mean + ends * found.deviation, 1.5, name="normal")
    by, points = by_of(scene, None), row_points(result.problem.weights, TRAINING, found.rows, x, found.values)
    axes = Axis.around("normal quantile", x), Axis.around(residual_name(result), found.values)
    return Chart([Panel(*axes, [coloured(result, by, points), normal])], keys=by_keys(by))


@plot("Residual histogram", Cost.ROWS, suits=of_numbers)
def histogram_plot(scene: Scene) -> Chart:
    """The residuals, under the normal curve with their mean and spread.

    The bars count the misses by size, and the curve is the bell that they would make if the noise were normal. Look for
    a lopsided pile, two humps, or bars far out on their own.
    """
    found = Residuals.of(result := scene.result)
    counts, edges = found.histogram()
    x, y = found.normal_counts(edges[1] - edges[0])
    marks = [
        Bars(edges[:-1], edges[1:], 0, counts, colour="points", opacity=0.5, name="rows"),
        Line(x, y, name="normal", lingers=True),
    ]
    return Chart(
        [
            Panel(
                Axis.around(residual_name(result), edges),
                Axis("rows", 0, 1.08 * max(counts.max(), y.max()), "whole"),
                marks,
            )
        ]
    )


@plot(
    "Binned residuals", Cost.ROWS, "residuals_against", suits=lambda r: bool(r.family.likelihood) and of_one_output(r)
)
def binned_plot(scene: Scene) -> Chart:
    """Observed less predicted, averaged over rows that are alike. If the model is right, 19 in 20 lie in the band.

    One yes or no, or one small count, says little, so rows that are alike are averaged. A dot above zero is a group in
    which more happened than was predicted. A run of dots on one side, or many outside the band, means that the model
    misses a pattern.
    """
    result, name = scene.result, scene.view.residuals_against
    table, names = result.table, _offered(result)
    across = (
        table.column(name)
        if name in names
        else Column(
            "fitted probability" if result.problem.target.levels else f"fitted {result.spec.target}", Kind.NUMBER
        )
    )
    x, mean, half = binned(result, result.problem.training(table.values(name)) if name in names else None)
    is_outside = np.abs(mean) > half
    marks = [
        Band(x, -half, half, colour="muted", opacity=0.18, name="95% by chance", legend=True),
        Rule(y=0, colour="muted"),
        Points(x[~is_outside], mean[~is_outside], size=7, colour="points", name="bin"),
        Points(x[is_outside], mean[is_outside], size=7, colour="warning", name="bin beyond chance"),
    ]
    panel = Panel(Axis.of_column(across, x), Axis.around("mean residual", mean, half, -half), marks)
    return Chart([panel], options=[_against(name, names)])


@plot("Counts, seen and expected", Cost.ROWS)
def counts_plot(scene: Scene) -> Chart:
    """How many rows have each count, and how many the model expects. Look for too many zeros, or too long a tail.

    The bars are the table and the line is the model. Where a bar stands well above the line, that count is commoner
    than the model allows. The largest 1% of the counts are left off.
    """
    edges, seen, expected = count_frequencies(scene.result)
    middles = (edges[:-1] + edges[1:]) / 2
    marks = [
        Bars(edges[:-1], edges[1:], 0, seen, colour="points", opacity=0.5, name="seen", legend=True),
        Line(middles, expected, name="expected", legend=True),
        Points(middles, expected, size=5),
    ]
    y = Axis("rows", 0, 1.08 * max(seen.max(), expected.max()), "whole")
    return Chart([Panel(Axis.around(str(scene.result.spec.target), edges, style="whole"), y, marks)])


def _offered(result: Result) -> list[str]:
    return [column for column, kind in result.table.kinds.items() if kind is not Kind.TEXT]


def _against(name: str | None, names: list[str]) -> Option:
    choices = (("", "fitted"), *named(names[:2000]))
    return Option("residuals_against", "What to draw the residuals against.", name if name in names else "", choices)
