"""One tree's questions: as a diagram whose branches open, or along one row's path."""

import numpy as np

from fitscope.analysis.forest.following import Followed, follow, nodes_along, path_of
from fitscope.analysis.forest.result import ForestResult
from fitscope.analysis.problem import Problem
from fitscope.forest import Branch
from fitscope.plots.chart import Axis, Change, Chart, Option, Panel, Point
from fitscope.plots.marks import Colour, Line, Mark, Text
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import counted, listed, number

STUB = 0.12  # of a level: the edges that lead on from a branch that is cut off


def tree_option(scene: Scene) -> Option:
    trees = scene.result.spec.trees
    return Option("tree", "Which tree to draw.", min(scene.view.tree, trees), span=(1, trees), prefix="tree ")


@plot("One tree", Cost.SLOW, "tree", "branch", "row", "enlarged")
def tree_plot(scene: Scene) -> Chart:
    """The questions that one tree asks. Click a dashed box to open it.

    A row starts at the left, and goes up at a yes and down at a no, until it reaches a leaf, which gives the tree's
    prediction. A dashed box has more questions behind it. Select one row in any plot to list just the questions that
    it meets. The counts are of the tree's own random draw of the rows, in which some come more than once.
    """
    result, view, option = scene.result_as(ForestResult), scene.view, tree_option(scene)
    is_large, is_path = view.enlarged == "tree", view.row is not None and view.branch is None
    options = [option]
    if view.row is not None:
        choices = ((None, "its path"), (view.branch or "", "diagram"))
        options.append(Option("branch", "The selected row's path, or the whole tree.", view.branch, choices))
    if is_path:
        panel, caption = _path(result, option.value - 1, follow(result, view.row), 24 if is_large else 9)
    else:
        panel, caption = _diagram(result, option.value - 1, view.branch or "", 4 if is_large else 2)
    return Chart([panel], caption, options)


def _diagram(result: ForestResult, tree: int, turns: str, depth: int) -> tuple[Panel, str]:
    above = nodes_along(result.trees.top(tree, depth, turns), turns)
    if above[-1].feature is None and len(above) > 1:  # another tree's branch may go further than this one's
        return _diagram(result, tree, turns[: len(above) - 2], depth)
    edges, boxes, opens = list[Point](), list[Mark](), dict[Point, str]()

    def draw(branch: Branch, way: str, y: float) -> None:
        level, is_stub = len(way) - len(turns), branch.feature is not None and branch.left is None
        height = 0.5**level
        words = _question(result.problem, branch) if branch.feature is not None else _outcome(result.problem, branch)
        words += [counted(branch.rows, "draw")] if branch.rows else []
        name = ", ".join(words)
        if is_stub or (turns and not level):
            opens[level, y] = way if is_stub else turns[:-depth]
            name += ". Click to open" if is_stub else ". Click to go back"
        style = {"box": _colour(branch), "is_stub": is_stub}
        boxes.append(Text(level, y, "\n".join(words), (0.88, height), colour="text", name=name, **style))  # type: ignore[arg-type]
        for turn, child, step in (("y", branch.left, height / 4), ("n", branch.right, -height / 4)):
            if is_stub:
                edges.extend([(level + 0.44, y), (level + 0.44 + STUB, y + step / 1.5), (np.nan, np.nan)])
            elif child is not None:
                edges.extend([(level, y), (level, y + step), (level + 1, y + step), (np.nan, np.nan)])
                draw(child, way + turn, y + step)

    def pick(at: Point, _: str) -> Change | None:
        hit = (
            way for (level, y), way in opens.items() if abs(at[0] - level) < 0.6 and abs(at[1] - y) < 0.5 ** (level + 1)
        )
        return next((Change(view={"branch": way}) for way in hit), None)

    draw(above[-1], turns, 0.5)
    edges += [(-0.6, 0.5), (0, 0.5)] if turns else []
    links = Line.through(np.array(edges).reshape(-1, 2).T, colour="muted")
    panel = Panel(Axis("", -0.52, depth + 0.6, "hidden"), Axis("", 0, 1, "hidden"), [links, *boxes], click=pick)
    where = (
        f"{counted(len(turns), 'question')} down: click the first box to go back." if turns else "Dashed boxes open."
    )
    return panel, f"Yes goes up, and no down. {where}"


def _path(result: ForestResult, tree: int, followed: Followed, most: int) -> tuple[Panel, str]:
    problem, (nodes, turns) = result.problem, path_of(result, tree, followed)
    steps: list[tuple[str, Colour, bool]] = []
    for branch, turn in zip(nodes, turns, strict=False):
        assert branch.feature is not None
        value = followed.cells[branch.feature][0]
        cell = "missing" if np.isnan(value) else problem.columns[branch.feature].text(value, 4)
        said = f"{' '.join(_question(problem, branch))}? {'Yes' if turn == 'y' else 'No'}: {cell}"
        steps.append((said, "muted", False))
    if len(steps) >= most:
        steps[most - 4 : -2] = [(f"{len(steps) - most + 2} more questions", "muted", True)]
    leaf = nodes[-1]
    among = f", as in its {counted(leaf.rows, 'draw')}" if leaf.rows else ""
    steps.append((f"Leaf: {_outcome(problem, leaf)[0]}{among}", _colour(leaf), False))
    marks: list[Mark] = [Line(np.zeros(2), np.array([0, 1.0 - len(steps)]), 1, colour="muted")]
    marks += [Text(0, -at, text, (1, 1), box, stub, colour="text") for at, (text, box, stub) in enumerate(steps)]
    panel = Panel(Axis("", -0.51, 0.51, "hidden"), Axis("", 0.5 - max(len(steps), 7), 0.5, "hidden"), marks)
    return (
        panel,
        f"Row {followed.row + 1:,}, which this tree {'never saw' if followed.judges[tree] else 'learned from'}.",
    )


def _colour(branch: Branch) -> Colour:
    return "accent" if branch.probabilities is None else int(np.argmax(branch.probabilities))


def _outcome(problem: Problem, leaf: Branch) -> list[str]:
    assert leaf.value is not None
    if problem.target.levels:
        return [problem.target.labels[int(leaf.value)]]
    return [number(float(problem.family.unlogged(np.array(leaf.value))))]


def _question(problem: Problem, branch: Branch) -> list[str]:
    assert branch.feature is not None
    column = problem.columns[branch.feature]
    if branch.levels is not None:
        return [
            column.name,
            f"is {listed((column.labels[code] for code in sorted(branch.levels)), 2, 'or') or 'missing'}",
        ]
    return [
        column.name,
        f"≤ {column.text(branch.threshold or 0, 4)}" if np.isfinite(branch.threshold or 0) else "is known",
    ]
