"""The rows that pull on a fit, and the terms that overlap."""

import numpy as np

from fitscope.analysis.linear.findings import HIGH_VIF
from fitscope.analysis.linear.influence import influence
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.plot_data.diagnostics import cook_contour, inflation
from fitscope.analysis.plot_data.rows import TRAINING
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import leading, ranking, room_for, row_points
from fitscope.plots.general.colouring import by_keys, by_of, coloured
from fitscope.plots.marks import Line, Mark, Rule
from fitscope.plots.plot import Cost, Scene, of_one_output, plot
from fitscope.wording import number


@plot("Leverage", Cost.ROWS, "by", suits=of_one_output)
def leverage_plot(scene: Scene) -> Chart:
    """Rows far to the right have unusual features; those also far from 0 pull the fit, by Cook's distance.

    Each dot is a row. To the right are rows with unusual features, which have a long lever on the fit. Far up or down
    are rows that the fit misses. A row that is both can move the whole fit by itself, and lies beyond the dashed
    curves, which join rows of equal pull (Cook's distance).
    """
    result = scene.result_as(LinearResult)
    pull, rows = influence(result), result.problem.rows
    worst = int(np.nan_to_num(pull.cook).argmax())
    marks: list[Mark] = [
        Rule(y=0, colour="muted"),
        coloured(
            result,
            by := by_of(scene, None),
            row_points(result.problem.weights, TRAINING, rows, pull.leverage, np.nan_to_num(pull.studentised)),
        ),
    ]
    for distance, colour in ((pull.cook[worst], "accent"), (1.0, "warning")):
        x, y = cook_contour(pull, distance)
        name = f"Cook's D {number(distance, 2)}"
        seen = distance <= 3 * pull.cook[worst]
        marks.append(Line(x, np.array([y, -y]), 1, dashed=True, colour=colour, name=name, legend=bool(seen)))
    axes = Axis.around("leverage", 0, pull.leverage), Axis.around("studentised residual", pull.studentised)
    most = int(np.nan_to_num(pull.cook, nan=np.inf).argmax())
    return Chart([Panel(*axes, marks)], f"Row {rows[most] + 1:,} pulls most.", keys=by_keys(by))


@plot("Overlap (VIF)", Cost.SLOW, "enlarged", suits=lambda result: len(result.problem.columns) > 1)
def inflation_plot(scene: Scene) -> Chart:
    """How many times overlap with the other features multiplies the variance of each one's effect. Above 10 is a lot.

    A feature that can be predicted from the others adds little of its own, so its effect is hard to pin down. At 1 it
    overlaps with nothing. At 10 its interval is about three times as wide as it could be. Overlap blurs the effects,
    but does the predictions no harm.
    """
    result = scene.result_as(LinearResult)
    factors = result.fitter.shared("inflation", lambda: inflation(result))
    shown = np.argsort(-factors)[: room_for(scene, "inflation")]
    axis = Axis("variance inflation factor", 1, 1.5 * max(factors.max(), HIGH_VIF), "log")
    names = [result.problem.features[at] for at in shown]
    limit = Rule(x=HIGH_VIF, colour="warning", dashed=True)
    return Chart(
        [ranking(axis, names, factors[shown], start=1, more=[limit])],
        leading(len(shown), len(factors), "features"),
    )
