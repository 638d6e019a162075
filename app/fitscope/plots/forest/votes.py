"""How a forest's trees vote: on one row, and on them all."""

import numpy as np

from fitscope.analysis.forest.experiments import margin_histogram
from fitscope.analysis.forest.following import Followed, follow
from fitscope.analysis.forest.result import ForestResult
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import MOST_KEYS
from fitscope.plots.forest.trees import trees_axis
from fitscope.plots.marks import Bars, Line, Mark, Points, Rule
from fitscope.plots.plot import Cost, Scene, of_classes, plot
from fitscope.wording import alike, counted, percent


@plot("Its votes", Cost.SLOW, "row", suits=lambda result: not result.plan.is_aggregated)
def votes_plot(scene: Scene) -> Chart:
    """The trees that never saw one row, voting on it in turn.

    Only the trees whose random draw left this row out are counted, about a third of them. Early on, one tree can swing
    the result; later the lines settle, and more trees change nothing. For classes, the gap at the right between the
    true class and the best other one is the row's margin. Below zero, the forest gets the row wrong.
    """
    result = scene.result_as(ForestResult)
    followed = follow(result, scene.view.row)
    if not followed.judges.any():
        raise NotApplicable(f"Every tree so far learned from row {followed.row + 1:,}. Grow more trees.")
    y, marks, said = (_shares if of_classes(result) else _guesses)(result, followed)
    who = f"Row {followed.row + 1:,}, by the {counted(int(followed.judges.sum()), 'tree')} that never saw it"
    return Chart([Panel(trees_axis(scene), y, marks)], f"{who}: {said}.")


def _shares(result: ForestResult, followed: Followed) -> tuple[Axis, list[Mark], str]:
    x, votes = np.flatnonzero(followed.judges) + 1.0, followed.guesses[followed.judges].astype(int)
    labels, truth = result.problem.target.labels, result.problem.y[followed.row]
    last = np.bincount(votes, minlength=len(labels)) / len(votes)
    order = np.argsort(-last, kind="stable").tolist()
    own = order[0] if np.isnan(truth) else int(truth)
    rival, marks = next(code for code in order if code != own), list[Mark]()
    for code in sorted({own, rival, *(code for code in order[: MOST_KEYS // 2] if last[code])}):
        share, name = (
            np.cumsum(votes == code) / np.arange(1, len(x) + 1),
            labels[code] + (" (true)" if code == truth else ""),
        )
        marks.append(Line(x, share, 2.5 if code == own else 1.5, colour=code, name=name, legend=True))
    said = f"{last[own]:.0%} against {last[rival]:.0%}"
    if not np.isnan(truth):
        marks.append(Line(x[[-1, -1]], last[[own, rival]], 4, colour="text", name="margin", legend=True))
        said += f", a margin of {last[own] - last[rival]:.2f}"
    return Axis("share of the votes", -0.04, 1.04, "percent"), marks, said


def _guesses(result: ForestResult, followed: Followed) -> tuple[Axis, list[Mark], str]:
    x, problem, row = np.flatnonzero(followed.judges) + 1.0, result.problem, np.array([followed.row])
    own, unlogged = followed.guesses[followed.judges], problem.family.unlogged
    guesses, means = unlogged(own), unlogged(np.cumsum(own) / np.arange(1, len(x) + 1))
    truth = float(unlogged(problem.y[row])[0] / problem.exposed(np.ones(1), row)[0])  # over an exposure, a rate
    marks: list[Mark] = [
        Points(x, guesses, size=4, colour="points", opacity=0.5, name="one tree", legend=True),
        Line(x, means, name="their mean", legend=True),
        Line(x[[0, -1]], np.full(2, truth), 1.5, dashed=True, colour="text", name="true", legend=True),
    ]
    mean, true = alike([means[-1], truth], float(guesses.std()))
    return (
        Axis.around(result.family.predicted, guesses, truth),
        marks,
        mean + ("" if np.isnan(truth) else f", against a true {true}"),
    )


@plot("Margins", Cost.ROWS, "row", "enlarged", suits=of_classes)
def margins_plot(scene: Scene) -> Chart:
    """How clearly each row is voted right. Below zero it is voted wrong, and the mean is the forest's strength.

    A row's margin is the share of trees that vote for its true class, less the share for the best other class. The
    error is the part of the pile left of zero. It is small when the pile's mean s is large beside its spread σ: by
    Chebyshev's rule, at most σ²/s² of any pile can lie that far below its mean. Trees that err alike widen the pile,
    which is why their correlation ρ̄ appears in Breiman's ρ̄/s².
    """
    result = scene.result_as(ForestResult)
    (counts, edges), curves = margin_histogram(result), result.trees.curves
    left, right, wrong, top = edges[:-1], edges[1:], edges[:-1] < 0, 1.25 * max(counts.max(), 1)
    strength, spread = float(curves.strength[-1]), float(np.sqrt(curves.margin_variance[-1]))
    marks = [
        Bars(left[wrong], right[wrong], 0, counts[wrong], colour="warning", opacity=0.85, name="wrong", legend=True),
        Bars(left[~wrong], right[~wrong], 0, counts[~wrong], colour="points", opacity=0.6, name="right", legend=True),
        Rule(x=0, colour="muted"),
        Rule(x=strength, label=f"strength s = {strength:.2f}", width=1.5, colour="text", lingers=True),
    ]
    caption, bound = "", result.theory.chebyshev[-1]
    if scene.view.enlarged == "margins" and not np.isnan(bound):
        across, height = strength + np.array([-spread, spread]), np.full(2, 0.86 * top)
        marks.append(Line(across, height, 3, colour="second", name=f"spread σ = {spread:.2f}", legend=True))
        caption = (
            f"By Chebyshev, at most σ²/s² = {bound:.0%} can be wrong. Out of bag, {percent(curves.error[-1])} are."
        )
    if len(own := result.margins[result.problem.rows == scene.view.row]):
        marks.append(Points(own, np.zeros(1), size=12, hollow=True, pinned=True, colour="selected", name="the row"))
    x = Axis("margin: right votes less the best wrong class's", -1.04, 1.04)
    return Chart([Panel(x, Axis("rows", 0, top, "whole"), marks)], caption)
