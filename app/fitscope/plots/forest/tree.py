"""One tree of a forest: its top levels, and what it alone predicts."""

from dataclasses import replace

import numpy as np

from fitscope.analysis.forest.result import ForestResult
from fitscope.analysis.problem import Problem
from fitscope.forest import Branch
from fitscope.plots.chart import Axis, Chart, Option, Panel
from fitscope.plots.general import fit
from fitscope.plots.marks import Line, Mark, Text
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import listed, number


@plot("One tree", Cost.ROWS, "tree", "enlarged")
def tree_plot(scene: Scene) -> Chart:
    """The first questions that one tree asks, and the rows of its bootstrap sample that reach each."""
    result = scene.result_as(ForestResult)
    tree, depth = min(scene.view.tree, result.spec.trees), 4 if scene.view.enlarged == "tree" else 2
    edges: list[tuple[float, float]] = []
    boxes: list[Mark] = []

    def draw(branch: Branch, level: int, y: float, height: float) -> None:
        words, colour = _words(result.problem, branch, leads_on=branch.left is not None)
        boxes.append(
            Text(level, y, "\n".join(words), room=(0.94, height), box=colour, colour="text", name=", ".join(words))
        )
        for child, step in ((branch.left, height / 4), (branch.right, -height / 4)):
            if child is not None:
                edges.extend([(level, y), (level, y + step), (level + 1, y + step), (np.nan, np.nan)])
                draw(child, level + 1, y + step, height / 2)

    draw(result.trees.top(tree - 1, depth), 0, 0.5, 1)
    links = Line.through(np.array(edges).reshape(-1, 2).T, colour="muted")
    panel = Panel(Axis("", -0.5, depth + 0.5, "hidden"), Axis("", 0, 1, "hidden"), [links, *boxes])
    option = Option("tree", "Which tree to draw.", tree, span=(1, result.spec.trees), prefix="tree ")
    return Chart([panel], "Yes goes up, no goes down; n rows." + (" Enlarge for more." if depth == 2 else ""), [option])


@plot("One tree's fit", Cost.ROWS, "tree", "against", "second")
def tree_fit_plot(scene: Scene) -> Chart:
    """What that tree predicts by itself. The forest's fit is the average of many as rough as this."""
    result = scene.result_as(ForestResult)
    tree, feature = min(scene.view.tree, result.spec.trees), fit.shown_feature(scene, always=True)
    scene = replace(scene, view=replace(scene.view, against=result.problem.features[feature or 0]))
    drawn = fit.chart_of(scene, result.single_tree(tree - 1))
    return replace(drawn, caption=f"Tree {tree:,} alone.", options=[])


def _words(problem: Problem, branch: Branch, leads_on: bool) -> tuple[list[str], str | int]:
    colour: str | int = "accent"
    if not problem.target.levels:
        outcome = [
            number(
                None
                if (mean := branch.value if branch.mean is None else branch.mean) is None
                else float(problem.family.unlogged(np.array(mean)))
            )
        ]
    elif branch.probabilities is not None:
        colour = int(np.argmax(branch.probabilities))
        outcome = [problem.target.labels[colour], f"{max(branch.probabilities):.0%}"]
    else:  # a tree read from a project has its leaves, but not its rows
        outcome = ["…" if branch.value is None else problem.target.labels[int(branch.value)]]
    rows = [f"n={branch.rows}"] if branch.rows else []
    if not leads_on or branch.feature is None:
        return [*outcome, *rows], colour
    column = problem.columns[branch.feature]
    if branch.levels is not None:
        test = f"is {listed((column.labels[code] for code in sorted(branch.levels)), 2, 'or') or 'missing'}"
    else:
        test = f"≤ {column.text(branch.threshold or 0, 4)}" if np.isfinite(branch.threshold or 0) else "is known"
    return [column.name, test, *rows], colour
