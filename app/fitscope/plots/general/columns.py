"""The table before any model: its correlations, and any column against the target."""

import numpy as np

from fitscope.analysis.plot_data.columns import correlations
from fitscope.analysis.plot_data.rows import LEFT_OUT, TRAINING
from fitscope.data.kinds import Kind
from fitscope.errors import NotApplicable
from fitscope.plots.chart import Axis, Change, Chart, Option, Panel, Point, named
from fitscope.plots.common import UP, framed, leading, numbered, placed, row_points
from fitscope.plots.marks import Field, Text
from fitscope.plots.plot import Cost, Scene, plot


def _table_and_target(scene: Scene) -> object:
    return scene.state.table, scene.state.spec.target


@plot("Correlations", Cost.SLOW, follows=_table_and_target)
def correlations_plot(scene: Scene) -> Chart:
    """Pearson's r between the numeric columns. Click one to draw it against the target.

    Each cell says how closely two columns follow a straight line together: 1 if they rise together, −1 if one falls as
    the other rises, and 0 if neither. A curve can hide behind a 0, and a correlation does not show a cause.
    """
    target = scene.state.spec.target
    names, matrix, omitted = correlations(scene.state.table, target)
    matrix, ends = matrix[::-1], (-0.5, len(names) - 0.5)
    known = np.nan_to_num(matrix)
    field = Field(ends, ends, (known < 0).astype(int), 0.8 * np.abs(known), values=matrix, name="r")
    texts = [
        Text(x, y, f"{matrix[y, x]:.2f}", colour="text", name=f"{names[x]} and {names[-1 - y]}: r = {matrix[y, x]:.3f}")
        for y, x in zip(*np.nonzero(~np.isnan(matrix)), strict=True)
    ]

    def pick(at: Point, _: str) -> Change:
        across, up = np.clip(np.round(at), 0, len(names) - 1).astype(int)
        return Change(view={"column": names[across] if names[across] != target else names[-1 - up]})

    across, up = numbered(names)
    panel = Panel(Axis.of_names("", across, 0.5), Axis.of_names("", up[::-1], 0.5), [field, *texts], click=pick)
    return Chart([panel], leading(len(names), len(names) + omitted, "columns"), keys=[("together", 0), ("opposed", 1)])


def _leading(scene: Scene) -> str | None:
    return scene.fit.problem.features[scene.fit.ranked_features()[0]] if scene.fit else None


@plot("Against the target", Cost.ROWS, "column", follows=lambda scene: (_table_and_target(scene), _leading(scene)))
def column_plot(scene: Scene) -> Chart:
    """Any column against the target, with no model. Drag to select rows.

    Each dot is a row, just as it is in the table. Look for a trend, a bend, and rows far from the rest. The dots of a
    category are spread sideways only so that they can be seen.
    """
    table, target = scene.state.table, scene.state.spec.target
    names = [name for name, kind in table.kinds.items() if kind is not Kind.TEXT and name != target]
    if target is None or table.kinds.get(target, Kind.TEXT) is Kind.TEXT or not names:
        raise NotApplicable("This picture needs a target and another column, neither of them free text.")
    name = next(own for own in (scene.view.column, _leading(scene), names[0]) if own in names)
    out = table.is_out
    across, up, marks = table.column(name), table.column(target), []
    for group, rows in ((TRAINING, np.flatnonzero(~out)), (LEFT_OUT, np.flatnonzero(out))):
        if len(rows):
            x, y = placed(across, table.values(name), rows), placed(up, table.values(target), rows, UP)
            marks.append(
                row_points(None, group, rows, x, y, table.values(target)[rows] if up.levels else None, up.labels)
            )
    axes = Axis.of_column(across, *framed(marks, "x")), Axis.of_column(up, *framed(marks, "y"))
    return Chart([Panel(*axes, marks)], options=[Option("column", "The column to draw.", name, named(names[:2000]))])
