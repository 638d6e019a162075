"""What a panel keeps of earlier fits, so that a change can be seen: its axes, and ghosts of its marks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitscope.plots.chart import Axis, Panel
from fitscope.plots.drawing.frame import linear, natural
from fitscope.plots.marks import Mark, Rule, Shape

SLACK, SPARE = 0.04, 0.1  # of a held axis: how far marks' margins may stray before it grows, and its room to grow into
LEAST_FILL = 0.2  # of a held axis; marks that take less get a new one


def held(shown: Axis, wanted: Axis) -> Axis:
    """`shown` if it will do for the marks that ask for `wanted`; or else grown to take them in."""
    if shown.meaning != wanted.meaning or wanted.style == "hidden":
        return wanted
    (low, high), (least, most) = (linear(axis, np.array([axis.low, axis.high])) for axis in (shown, wanted))
    span = high - low
    low = least - SPARE * span if least < low - SLACK * span else low
    high = most + SPARE * span if most > high + SLACK * span else high
    if not most - least >= LEAST_FILL * (high - low):
        return wanted
    return shown if high - low == span else replace(shown, low=natural(shown, low), high=natural(shown, high))


def lingering(panel: Panel) -> list[Mark]:
    return [mark for mark in (*panel.still, *panel.marks) if mark.lingers]


def departed(before: Panel | None, panel: Panel) -> list[Mark]:
    """The marks of `before` that linger, and that `panel` does not have."""
    if before is None or (before.x.meaning, before.y.meaning) != (panel.x.meaning, panel.y.meaning):
        return []
    now = lingering(panel)
    return [mark for mark in lingering(before) if not _is_among(mark, now)]


def ghost(mark: Mark) -> Mark:
    if isinstance(mark, Rule):
        mark = replace(mark, label="", width=1)
    return replace(mark, colour="absent", opacity=0.08 if isinstance(mark, Shape) else 0.9)


def _is_among(mark: Mark, others: Sequence[Mark]) -> bool:
    return mark in others or _place(mark) in map(_place, others)


def _place(mark: Mark) -> bytes:
    return b"".join(np.asarray(getattr(mark, side), float).tobytes() for side in "xy")
