"""Pieces that several plots share."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.plot_data.rows import HELD_OUT, LEFT_OUT, TRAINING
from fitscope.analysis.result import Result
from fitscope.data.table import Column
from fitscope.plots.chart import Axis, Panel
from fitscope.plots.marks import Bars, Colour, Line, Mark, Points, Rule
from fitscope.plots.plot import Scene
from fitscope.wording import number, percent

GROUP_COLOURS: dict[str, Colour] = {TRAINING: "points", HELD_OUT: 2, LEFT_OUT: "muted"}
MOST_OPTIONS = 200  # in a plot's list of columns or terms; the leading ones come first
MOST_KEYS = 10  # as many as there are colours
NEAR = 2.0  # times the range of the rows in use
UP = 1  # vertical jitter, which must not keep step with the horizontal


def row_points(
    weights: np.ndarray | None,
    group: str,
    rows: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    classes: np.ndarray | None = None,
    labels: Sequence[str] = (),
) -> Points:
    """`weights` has one for each row of the table."""
    style: dict[str, Any] = {"colour": GROUP_COLOURS[group], "name": group, "legend": group != TRAINING}
    style["areas"] = None if weights is None else weights[rows]
    if group == LEFT_OUT:
        return Points(x, y, rows, hollow=True, pinned=True, **style)
    return Points(x, y, rows, classes, labels=labels, hollow=group == HELD_OUT and classes is not None, **style)


def framed(points: Sequence[Points], *sides: str) -> list[np.ndarray]:
    """The "x" or "y" values that an axis should take in. A row left out far from the rest must not squash them."""
    kept = [getattr(mark, side) for mark in points for side in sides if not mark.pinned]
    left_out = [getattr(mark, side) for mark in points for side in sides if mark.pinned]
    if not kept or not left_out:
        return kept + left_out
    usual = Axis.around("", *kept, pad=NEAR)
    return kept + [values[(values > usual.low) & (values < usual.high)] for values in left_out]


def numbered(names: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Labels across and up a square grid. Names too long to stand side by side are numbered."""
    if max(map(len, names)) * len(names) <= 28:
        return names, names
    return [str(n) for n in range(1, len(names) + 1)], [f"{name} · {n}" for n, name in enumerate(names, 1)]


def placed(column: Column, values: np.ndarray, rows: np.ndarray, way: int = 0) -> np.ndarray:
    """The values of `rows` along an axis, with levels spread sideways."""
    values = values if len(rows) == len(values) else values[rows]
    return values + (jitter(rows, way) - 0.5) * 0.5 if column.levels else values


def jitter(rows: np.ndarray, way: int = 0) -> np.ndarray:
    """From 0 to 1, and always the same for a row. It is a hash, since any even step would stripe sorted rows."""
    mixed = (2 * rows + way + 1).astype(np.uint32)
    for multiplier in (0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35):
        mixed *= np.uint32(multiplier)
        mixed ^= mixed >> np.uint32(15)
    return mixed / 2**32


def few_of_each(order: Sequence[int], owners: Sequence[Hashable], most: int) -> list[int]:
    """The first `most` of `order`; but where there are more, no one feature of several takes over a third."""
    if len(order) <= most or len(set(owners)) == 1:
        return list(order[:most])
    taken, chosen = Counter[Hashable](), list[int]()
    for at, owner in zip(order, owners, strict=False):
        taken[owner] += 1
        chosen += [at] if taken[owner] <= most // 3 else []
    return chosen[:most]


def class_keys(target: Column) -> list[tuple[str, Colour]]:
    return [(label, code) for code, label in enumerate(target.labels)] if len(target.levels) <= MOST_KEYS else []


def error_axis(result: Result, *values: Any) -> Axis:
    loss = result.problem.family.criterion if result.spec.log_target else result.problem.family.loss
    return Axis.around(str(loss), *values, style="percent" if loss.write is percent else "number")


def term_colours(result: LinearResult) -> np.ndarray:
    """By a term's place in the table, so that it keeps its colour when other features come and go."""

    def make() -> np.ndarray:
        table, basis, start, count = result.table, result.design.basis, {}, 0
        for name in table.names:
            start[name] = count
            count += 0 if name == result.spec.target else max(len(table.column(name).levels) - 1, 1)
        places = [start[f.feature] + max(f.level - 1, 0) for f in basis.factors]
        return np.tile(np.append(places, count + np.arange(len(basis.products))), len(result.outputs))

    return result.fitter.shared("colours", make)


def feature_choices(result: Result) -> list[str]:
    """In the table's order, unless there are so many that only the leading ones can be offered."""
    features = result.problem.features
    names = (
        features if len(features) <= MOST_OPTIONS else [features[i] for i in result.ranked_features()[:MOST_OPTIONS]]
    )
    return [name for name in names if name not in result.problem.formulas]


def room_for(scene: Scene, key: str, usual: int = 12) -> int:
    """How many names the plot can list."""
    return 35 if scene.view.enlarged == key else usual


def ranking(
    axis: Axis,
    names: Sequence[str],
    values: np.ndarray,
    colours: Sequence[Colour] = (),
    half: np.ndarray | None = None,
    start: float = 0.0,
    more: Sequence[Mark] = (),
) -> Panel:
    """Horizontal bars, the first at the top, with whiskers that reach `half` to each side."""
    y = np.arange(len(names))[::-1].astype(float)
    thickness = min(0.34, 0.1 * len(names))
    tips = [f"{name}: {number(value)}" for name, value in zip(names, values, strict=True)]
    marks: list[Mark] = [Bars(start, values, y - thickness, y + thickness, colours, tips, opacity=0.8, name=axis.label)]
    if half is not None:
        marks.append(whiskers(values - half, values + half, y))
    return Panel(axis, Axis.of_names("", names[::-1]), [*marks, Rule(x=start, colour="muted"), *more])


def whiskers(low: np.ndarray, high: np.ndarray, y: np.ndarray, colour: Colour = "text", width: float = 1) -> Line:
    gaps = np.full(len(y), np.nan)
    return Line(np.column_stack([low, high, gaps]).ravel(), np.repeat(y, 3), width, colour=colour, name="interval")


def leading(shown: int, count: int, what: str) -> str:
    return f"The leading {shown} of {count:,} {what}." if shown < count else ""
