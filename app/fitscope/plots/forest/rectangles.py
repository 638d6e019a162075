"""What single trees predict: rectangles, of which one holds the row that is followed."""

from dataclasses import replace

import numpy as np

from fitscope.analysis.forest.following import Followed, follow, path_of
from fitscope.analysis.forest.result import ForestResult
from fitscope.analysis.plot_data.rows import row_groups
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import UP, class_keys, framed, placed, row_points
from fitscope.plots.forest.tree import tree_option
from fitscope.plots.general.along import axis_for, points_along, upward
from fitscope.plots.general.regions import FINE_GRID, grids_over, plane_of
from fitscope.plots.marks import Field, Line, Mark, Points
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import number

SIDES = ("below the mean", "above it")
MOST_EDGES = 20_000  # pieces; more would only grey the picture


@plot("Two trees", Cost.SLOW, "tree", "row")
def tree_fit_plot(scene: Scene) -> Chart:
    """A tree cuts the rows into rectangles, and predicts one thing in each. Click a row to follow it.

    Each picture is one tree, drawn over the first two features that it asks the ringed row about, with any others held
    at that row's values. The outlined rectangle is the row's leaf. The second tree learned from another random draw of
    the rows, cut them another way, and disagrees. A forest averages hundreds of such trees.
    """
    result, option = scene.result_as(ForestResult), tree_option(scene)
    followed, tree, target = follow(result, scene.view.row), option.value - 1, result.problem.target
    rival = followed.rival_of(tree, bool(target.levels))
    panels = [_panel(scene, own, followed) for own in (tree, rival) if own is not None]
    caption = f"Row {followed.row + 1:,} is ringed" + (", and no tree disagrees on it." if rival is None else ".")
    caption += "" if scene.view.row is not None else " Click another to follow it."
    tints = [] if len(result.problem.columns) == 1 else [(side, code) for code, side in enumerate(SIDES)]
    return Chart(panels, caption, [option], class_keys(target) if target.levels else list(tints))


def _panel(scene: Scene, tree: int, followed: Followed) -> Panel:
    result = scene.result_as(ForestResult)
    problem, forest, mean = result.problem, result.trees.forest, float(result.problem.observed.mean())
    asked = [node.feature for node in path_of(result, tree, followed)[0] if node.feature is not None]
    pair = sorted(list(dict.fromkeys([*asked, *result.ranked_features()]))[:2])
    points, x, y = _rows(scene, pair, mean)
    grids = grids_over(pair, (x, y), FINE_GRID)
    mesh = dict(zip(grids, map(np.atleast_2d, np.meshgrid(*grids.values())), strict=True))
    shape = mesh[pair[0]].shape
    cells = [
        mesh[at].ravel() if at in mesh else np.broadcast_to(own, shape[0] * shape[1])
        for at, own in enumerate(followed.cells)
    ]
    leaves, values = (own.reshape(shape) for own in forest.leaves(tree, cells))
    is_own = leaves == forest.leaves(tree, followed.cells)[0][0]
    colours, strength = values.astype(int), np.full(shape, 0.2)
    if not problem.target.levels:
        colours, strength = 1 * (values > mean), 0.04 + 0.2 * np.tanh(np.abs(values - mean) / problem.observed.std())
    marks: list[Mark] = [Field((x.low, x.high), (y.low, y.high), colours, strength, values=values, name="prediction")]
    if len(pair) == 1 and not problem.target.levels:
        across = np.repeat(np.linspace(x.low, x.high, shape[1] + 1), 2)[1:-1]
        marks = [Line(across, np.repeat(problem.family.unlogged(values[0]), 2), name=f"tree {tree + 1}")]
    else:
        marks.append(Line.through(_edges(leaves, x, y), colour="muted", opacity=0.45))
    marks += [*points, Line.through(_edges(np.pad(is_own, 1), x, y, 1), 2, colour="text", name="the row's leaf")]
    for own in points:
        if own.rows is not None and (at := own.rows == followed.row).any():
            marks.append(Points(own.x[at], own.y[at], size=14, hollow=True, colour="selected"))
    guess = followed.guesses[tree]
    says = (
        problem.target.labels[int(guess)] if problem.target.levels else number(float(problem.family.unlogged(guess)), 3)
    )
    return Panel(x, y, marks, title=f"Tree {tree + 1:,} says {says}")


def _rows(scene: Scene, pair: list[int], mean: float) -> tuple[list[Points], Axis, Axis]:
    """With only one feature, the target runs up."""
    result, problem = scene.result, scene.result.problem
    if len(pair) > 1:
        classes = (problem.y, problem.target.labels) if problem.target.levels else (1.0 * (problem.y > mean), SIDES)
        points, x, y = plane_of(scene, pair, *classes)
        return [replace(own, size=4.5 if len(own.x) > 100 else None) for own in points], x, y
    column, target = problem.columns[pair[0]], problem.target
    points = points_along(result, pair[0])
    if target.levels:
        points = [
            row_points(None, name, rows, own.x, placed(target, problem.y, rows, UP), problem.y[rows], target.labels)
            for own, (name, rows) in zip(points, row_groups(result).items(), strict=True)
        ]
    return points, axis_for(scene, column, *framed(points, "x")), axis_for(scene, upward(result), *framed(points, "y"))


def _edges(cells: np.ndarray, x: Axis, y: Axis, padding: int = 0) -> np.ndarray:
    """The x and y of a broken line that runs wherever neighbouring cells differ."""
    across, up = (
        np.pad(np.linspace(axis.low, axis.high, count + 1 - 2 * padding), padding, "edge")
        for axis, count in ((x, cells.shape[1]), (y, cells.shape[0]))
    )
    (row, before), (below, column) = np.nonzero(cells[:, 1:] != cells[:, :-1]), np.nonzero(cells[1:] != cells[:-1])
    starts = [np.append(across[before + 1], across[column]), np.append(up[row], up[below + 1])]
    ends = [np.append(across[before + 1], across[column + 1]), np.append(up[row + 1], up[below + 1])]
    pieces = np.stack([starts, ends, np.multiply(ends, np.nan)], axis=-1)
    return pieces.reshape(2, -1) if pieces.shape[1] <= MOST_EDGES else np.zeros((2, 0))
