"""What each column adds to one prediction, or to those of many rows."""

from collections.abc import Iterator

import numpy as np

from fitscope.analysis.explanations import Contributions, class_of
from fitscope.analysis.plot_data import slices
from fitscope.analysis.result import Result
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import jitter, leading, ranking, room_for
from fitscope.plots.marks import Points, Rule
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import number

STAGES = (16, 64, 256)  # rows


@plot(
    "Why this row?",
    Cost.SLOW,
    "profile",
    "row",
    "enlarged",
    suits=lambda result: result.explains and len(result.problem.columns) > 1,
)
def why_plot(scene: Scene) -> Iterator[Chart]:
    """Each column's share in the prediction, by Shapley's rule. Select one row anywhere to have it explained.

    A prediction starts from the average, and each column pushes it up or down; the pushes add up exactly. With no row
    selected, each dot is one row's push from that column, so a wide swarm is a column that matters. This explains the
    model, not the world.
    """
    result, view = scene.result, scene.view
    if view.row is None and not view.profile:
        yield from over_rows(result, room_for(scene, "why"))
        return
    problem, point = result.problem, slices.point_of(result.problem, view.profile, view.row)
    if view.row is not None and view.row < len(problem.y) and result.predictor.takes_missing:
        gaps = [
            np.isnan(own[view.row]) and name not in view.profile
            for name, own in zip(problem.features, problem.values, strict=True)
        ]
        point[gaps] = np.nan
    values, code = list(point[:, None]), class_of(result.family)
    code = int(result.predictor.estimate(values).value.argmax()) if len(problem.target.levels) > 2 else code
    found = result.contributions(values, code)
    parts, total = found.parts[0], found.baseline + found.parts[0].sum()
    shown = np.argsort(-np.abs(parts), kind="stable")[: room_for(scene, "why")]
    names = [f"{problem.features[at]} = {problem.columns[at].text(point[at], 4)}" for at in shown]
    colours = ["accent" if parts[at] > 0 else "second" for at in shown]
    panel = ranking(Axis.around(f"added to {found.scale}", 0, parts[shown]), names, parts[shown], colours)
    whose = "These values" if view.profile or view.row is None else f"Row {view.row + 1:,}"
    caption = f"{whose}: {number(total)}, from {number(found.baseline)} on average."
    caption += f" That is {found.scale}." if found.is_logarithm else ""
    yield Chart([panel], f"{caption} {leading(len(shown), len(parts), 'features')}".strip())


def over_rows(result: Result, room: int) -> Iterator[Chart]:
    """More rows at each stage."""
    problem, code = result.problem, class_of(result.family)
    rows = np.random.default_rng(0).permutation(problem.rows[problem.sample(STAGES[-1])])
    parts = np.zeros((0, len(problem.columns)))
    for count in STAGES[-1:] if result.is_smooth else STAGES:
        if len(new := rows[len(parts) : count]):
            found = result.kept((over_rows, count), lambda new=new: result.contributions(problem.values_at(new), code))  # type: ignore[misc]
            parts = np.vstack([parts, found.parts])
            yield _swarms(result, rows[: len(parts)], found._replace(parts=parts), room)


def _swarms(result: Result, rows: np.ndarray, found: Contributions, room: int) -> Chart:
    problem, marks = result.problem, []
    shown = np.argsort(-np.abs(found.parts).mean(axis=0), kind="stable")[:room]
    for height, at in enumerate(shown[::-1].tolist()):
        values, y = problem.values[at][rows], height + 0.6 * (jitter(rows) - 0.5)
        is_high = None if problem.columns[at].levels else 1.0 * (values > problem.typical[at]) + 0 * values
        marks.append(Points(found.parts[:, at], y, rows, is_high, labels=("low", "high"), size=4, colour="points"))
    x, names = Axis.around(f"added to {found.scale}", 0, found.parts[:, shown]), [problem.features[at] for at in shown]
    caption = f"{len(rows):,} rows. Click one to see why. {leading(len(shown), len(problem.columns), 'features')}"
    panel = Panel(x, Axis.of_names("", names[::-1]), [Rule(x=0, colour="muted"), *marks])
    return Chart([panel], caption.strip(), keys=[("low value", 0), ("high", 1)])
