"""A forest's error, strength and correlation against its number of trees."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fitscope.analysis.forest.result import ForestResult
from fitscope.analysis.forest.theory import STEADY_FROM
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import MOST_KEYS, error_axis
from fitscope.plots.marks import Colour, Line, Mark, Rule
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import number


def against_trees(values: np.ndarray, width: float = 1, first: int = 1, **style: Any) -> Line:
    """Every early K, and ever fewer later ones, where a curve has little left to show."""
    count = values.shape[-1]
    picks = np.unique(np.geomspace(first, max(count, first), 260).round().astype(int))
    picks = picks[picks <= count]
    return Line(picks.astype(float), values[..., picks - 1], width, **style)


def curve_error(result: ForestResult) -> tuple[str, Callable[[float], str]]:
    """The name of the error that trees are grown by, and how to write it as the headline is written."""
    name, score = "error" if result.problem.target.levels else "RMSE", result.out_of_bag_score
    if result.spec.log_target or result.spec.exposure:
        return f"{name} of the {'log' if result.spec.log_target else 'rate'}", lambda error: number(error**0.5, 3)
    return f"out-of-bag {name}", lambda error: result.family.figures(score, error)[-1]


def trees_axis(scene: Scene) -> Axis:
    """Up to the number asked for, so that it stays still while they grow."""
    return Axis("trees, K", 0, 1.02 * max(scene.state.spec.trees, scene.result.spec.trees, 2), "whole")


@plot("Error against K", Cost.QUICK)
def trees_plot(scene: Scene) -> Chart:
    """Each row is judged by the trees that never saw it. More trees do not overfit: the error levels off.

    The heavy line is the forest's error as trees are added, and the dashed one is that of a typical single tree. The
    gap between them is what averaging gains. Once the heavy line is flat, more trees only take longer.
    """
    result = scene.result_as(ForestResult)
    curves, labels = result.trees.curves, result.problem.target.labels
    earlier = [run for run in scene.earlier if run.settings != result.settings]
    marks: list[Mark] = [
        against_trees(run.error, colour="muted", opacity=0.55, name=f"earlier: {run.label}", legend=run is earlier[-1])
        for run in earlier
    ]
    if len(labels) > MOST_KEYS:
        marks.append(against_trees(curves.class_error.T[:100], names=labels[:100], colour="muted", opacity=0.3))
    else:
        marks += [against_trees(curves.class_error[:, c], colour=c, name=n, legend=True) for c, n in enumerate(labels)]
    marks.append(against_trees(curves.tree_error, dashed=True, colour="text", name="one tree", legend=True))
    if len(result.problem.plan.held_out) and not result.is_growing:
        marks.append(against_trees(result.holdout_curve, 1.5, colour="trial", name="hold-out", legend=True))
    marks.append(against_trees(curves.error, 2, colour="text", name="out of bag", legend=True))
    steady = [mark.y[..., min(9, mark.y.shape[-1] - 1) :] for mark in marks if isinstance(mark, Line)]
    if result.settled_at and not result.is_growing:
        marks.append(Rule(x=result.settled_at, label=f"settled by {result.settled_at:,}", dashed=True, colour="muted"))
    y = error_axis(result, 0, *steady, 1.15 * curves.tree_error[-1], curves.error[1:])
    is_cut = len(labels) == 2 and result.spec.threshold != 0.5
    return Chart([Panel(trees_axis(scene), y, marks)], "By majority, not by the threshold." if is_cut else "")


@plot("Strength and correlation", Cost.QUICK)
def theory_plot(scene: Scene) -> Chart:
    """Breiman's bound, ρ̄(1 − s²)/s², says that a forest is good when its trees are strong and unlike each other.

    Strength s is how clearly the trees vote for the right class, and correlation ρ̄ how alike their mistakes are. A
    good forest has a small ρ̄/s². The bounds are ceilings on the error that follow from these; they are loose, so read
    them as a guide to what matters. For numbers, the forest's error is simply ρ̄ times that of one tree.
    """
    result = scene.result_as(ForestResult)
    theory, error = result.theory, result.trees.curves.error
    if len(error) <= STEADY_FROM:
        raise NotApplicable(f"With {STEADY_FROM} trees or fewer, the correlation is mostly sampling noise.")
    series: list[tuple[str, np.ndarray, Colour]] = [
        ("correlation ρ̄", theory.correlation, 1),
        ("one tree", theory.tree_term, "muted"),
    ]
    if theory.has_margins:
        series = [("strength s", theory.strength, 2), series[0], ("ρ̄/s²", theory.ratio, 3)]
        series += [("Chebyshev's bound", theory.chebyshev, 5), ("Breiman's", theory.bound, 0)]
    lines = [
        against_trees(values, 1.5, STEADY_FROM, colour=colour, name=name, legend=True)
        for name, values, colour in [*series, ("error", error, "text")]
        if not np.isnan(values[-1])
    ]
    x = trees_axis(scene)
    if theory.has_margins:
        y = Axis.around("", 0, *(line.y.clip(None, 2.5) for line in lines))
        return Chart([Panel(x, y, lines)], theory.verdict())
    panels = [
        Panel(x, Axis.around(label, 0, *(line.y for line in part)), part)
        for label, part in (
            ("correlation ρ̄", lines[:1]),
            (str(result.family.criterion if result.spec.log_target else result.family.loss), lines[1:]),
        )
    ]
    return Chart(panels, theory.verdict())
