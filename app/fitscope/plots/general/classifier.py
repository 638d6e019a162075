"""Any classifier, judged on rows that it had not seen: its ranking, its probabilities, and where to cut them."""

import numpy as np

from fitscope.analysis.family import Classes
from fitscope.analysis.metrics import ranking
from fitscope.analysis.plot_data.classifier import Scored, confusion, scored
from fitscope.analysis.result import Result
from fitscope.plots.chart import Axis, Change, Chart, Handle, Option, Panel, Point
from fitscope.plots.common import numbered
from fitscope.plots.marks import Bars, Colour, Field, Line, Mark, Points, Rule, Text
from fitscope.plots.plot import Cost, Scene, of_classes, of_two_classes, plot
from fitscope.wording import number, percent

CURVES = (("roc", "ROC"), ("precision", "precision–recall"))
ENDS = np.array([0.0, 1.0])


@plot("ROC curve", Cost.ROWS, "ranking", suits=of_classes)
def roc_plot(scene: Scene) -> Chart:
    """What each threshold catches, against its false alarms or its precision. Closer to the top is better.

    Moving along the curve lowers the bar for calling a row positive: more true cases are caught, and more false alarms
    are raised. The dashed line is guessing. The area under the curve (AUC) is how often a true case is ranked above
    another row: 0.5 is luck, and 1 is perfect.
    """
    result, is_roc = scene.result, scene.view.ranking != "precision"
    family, found, marks = _classes(result), scored(result), list[Mark]()

    def place(own: Scored, events: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        caught = events / own.events.sum()
        return (
            (others / own.others.sum(), caught)
            if is_roc
            else (caught, events / np.where(events + others > 0, events + others, np.nan))
        )

    for own in found:
        (events, others), label = own.corners(), "" if family.are_two else f"{family.target.labels[own.code]}: "
        weights, (x, y) = own.events + own.others, place(own, events, others)
        area = ranking(own.events > 0, own.probability, weights)[0] if is_roc else np.nansum(np.diff(x) * y[1:])
        name = f"{label}{'AUC' if is_roc else 'average precision'} {area:.3f}"
        marks.append(Line(x, y, colour=_colour(family, own), name=name, legend=True, lingers=True))
    if family.are_two:
        here = place(found[0], *np.array(found[0].above(family.threshold))[:, None])
        marks.append(Points(*here, size=9, colour="text", name=f"threshold {number(family.threshold, 2)}", legend=True))
    if is_roc or family.are_two:
        luck = ENDS if is_roc else np.full(2, found[0].events.sum() / (found[0].events + found[0].others).sum())
        marks.insert(0, Line(ENDS, luck, 1, dashed=True, colour="muted", name="by luck"))
    labels = ("false alarms (1 − specificity)", "caught (sensitivity)") if is_roc else ("caught (recall)", "precision")
    option = Option("ranking", "Which curve to draw.", CURVES[not is_roc][0], CURVES)
    across, up = (Axis(label, -0.03, 1.03, "percent") for label in labels)
    return Chart([Panel(across, up, marks)], "At this λ." if result.spec.is_tuned else "", [option])


@plot("Calibration", Cost.ROWS, suits=of_classes)
def calibration_plot(scene: Scene) -> Chart:
    """Of the rows that were given a probability, how many it came true for. Honest ones lie along the diagonal.

    Rows are put in groups by the probability that the model gave them. If it says 30%, it should come true for about
    30% of them. Dots above the diagonal were given too little, and dots below it too much. A whisker that crosses the
    diagonal is within chance.
    """
    result = scene.result
    family, top = _classes(result), 0.0
    marks: list[Mark] = [Line(ENDS, ENDS, 1, dashed=True, colour="muted", name="honest probabilities")]
    for own in scored(result):
        (x, y, ends), colour = own.calibration(result.plan.is_aggregated), _colour(family, own)
        name, top = family.target.labels[own.code], max(top, x.max(), ends.max())
        if family.are_two:
            whiskers = np.vstack([ends, np.full(len(x), np.nan)]).T.ravel()
            marks.append(Line(np.repeat(x, 3), whiskers, 1, colour=colour, name="95% interval"))
        marks += [
            Line(x, y, 1.5, colour=colour, name=name, legend=not family.are_two),
            Points(x, y, size=7, colour=colour, name=name),
        ]
    what = f" of {family.event_text}" if family.are_two else ""
    axes = (
        Axis(label, -0.03 * top, 1.03 * top, "percent") for label in (f"predicted probability{what}", "observed share")
    )
    return Chart([Panel(next(axes), next(axes), marks)])


@plot("Threshold", Cost.ROWS, suits=of_two_classes)
def threshold_plot(scene: Scene) -> Chart:
    """Each class's rows by their predicted probability. Drag the line: to its right the event is predicted.

    One class is piled above the axis and the other below it, by the probability that each row was given. The less the
    two piles overlap, the better the model. Moving the line left catches more cases, at the price of more false alarms.
    """
    family, (own,) = _classes(scene.result), scored(scene.result)
    top = min(
        max(1.1 * own.probability[0], 1.1 * scene.state.spec.threshold if family.threshold != 0.5 else 0, 0.55), 1
    )
    edges, marks, heights = np.linspace(0, top, 26), list[Mark](), []
    for code, weights, side in ((family.event, own.events, 1), (1 - family.event, own.others, -1)):
        heights.append(side * np.histogram(own.probability, edges, weights=weights)[0] / weights.sum())
        marks.append(
            Bars(
                edges[:-1],
                edges[1:],
                0,
                heights[-1],
                colour=code,
                opacity=0.7,
                name=family.target.labels[code],
                legend=True,
            )
        )
    marks += [
        Rule(y=0, colour="muted"),
        Rule(x=family.threshold, label=number(family.threshold, 2), width=1.5, grip=True, colour="text"),
    ]

    def move(at: Point, _: Point) -> Change:
        return Change({"threshold": float(np.clip(round(at[0], 2 if at[0] > 0.1 else 3), 0.001, 0.999))})

    caught, alarms = own.above(family.threshold)
    caption = f"Catches {percent(caught / own.events.sum())}, with {percent(alarms / own.others.sum())} false alarms."
    x = Axis(f"probability of {family.event_text}", -0.03 * top, 1.03 * top, "percent")
    y = Axis.around("", *heights, 0, style="hidden", pad=0.15)
    return Chart([Panel(x, y, marks, handle=Handle(move, family.threshold, anywhere=True))], caption)


@plot("Confusion matrix", Cost.ROWS, suits=of_classes)
def confusion_plot(scene: Scene) -> Chart:
    """The rows of each true class, by the class that was predicted for them.

    Each line of the grid is a true class, and each column a predicted one. The diagonal counts the rows that were got
    right. Any other cell counts one kind of mistake.
    """
    result = scene.result
    counts, labels = confusion(result)[::-1], result.problem.target.labels
    ends, shares = (-0.5, len(labels) - 0.5), counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    colours = np.broadcast_to(np.arange(len(labels)), counts.shape)
    field = Field(ends, ends, colours, 0.55 * np.sqrt(shares), values=counts, name="rows")
    cells = {
        at: f"{counts[at]:,.0f}" if counts[at] % 1 == 0 else number(float(counts[at]), 3)
        for at in (np.ndindex(counts.shape) if len(labels) <= 40 else ())
    }
    texts = [
        Text(
            x,
            y,
            text,
            colour="text" if counts[y, x] else "absent",
            name=f"{text} {labels[-1 - y]} taken for {labels[x]}",
        )
        for (y, x), text in cells.items()
    ]
    across, up = numbered(labels)
    how = "at this λ" if result.spec.is_tuned else "by the folds" if result.validates_by_folds else "out of bag"
    axes = Axis.of_names(f"predicted, {how}", across, 0.5), Axis.of_names(f"true {result.spec.target}", up[::-1], 0.5)
    return Chart([Panel(*axes, [field, *texts])])


def _classes(result: Result) -> Classes:
    assert isinstance(result.family, Classes)
    return result.family


def _colour(family: Classes, own: Scored) -> Colour:
    return "accent" if family.are_two else own.code
