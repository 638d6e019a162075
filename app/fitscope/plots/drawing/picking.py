"""What is under the pointer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from fitscope.plots.chart import Handle
from fitscope.plots.drawing.frame import Frame
from fitscope.plots.drawing.painting import bar_rects, text_room
from fitscope.plots.drawing.scatter import in_view
from fitscope.plots.drawing.ticks import text_at
from fitscope.plots.marks import Bars, Line, Mark, Points, Text

REACH = 8.0  # pixels


@dataclass(frozen=True)
class Hit:
    distance: float
    at: QPointF
    name: str
    text: str
    row: int | None = None


def nearest(marks: Iterable[Mark], frame: Frame, pixel: QPointF) -> Hit | None:
    hits = (hit for mark in marks for hit in _hits(mark, frame, pixel) if hit.distance <= REACH)
    return min(hits, key=lambda hit: (hit.row is None, hit.distance), default=None)


def rows_within(marks: Iterable[Mark], frame: Frame, box: QRectF) -> np.ndarray:
    found = [m.rows[_within(m, frame, box)] for m in marks if isinstance(m, Points) and m.rows is not None]
    return np.concatenate([np.zeros(0, int), *found])


def touches(handle: Handle, frame: Frame, pixel: QPointF) -> bool:
    x, y = frame.pixels(np.atleast_1d(handle.x), np.atleast_1d(0 if handle.y is None else handle.y))
    if handle.y is None:  # the label at its top is a wider grip
        return abs(x[0] - pixel.x()) <= (30 if pixel.y() < 20 else REACH)
    return _distances(np.append(x, x[-1]), np.append(y, y[-1])[None], pixel).min() <= REACH


def _within(mark: Points, frame: Frame, box: QRectF) -> np.ndarray:
    mark = in_view(frame, mark)
    (left, top), (right, bottom) = frame.point(box.topLeft()), frame.point(box.bottomRight())
    near = np.flatnonzero((mark.x >= left) & (mark.x <= right))
    return near[(mark.y[near] >= bottom) & (mark.y[near] <= top)]


def _hits(mark: Mark, frame: Frame, pixel: QPointF) -> Iterator[Hit]:
    if isinstance(mark, Points):
        near = _within(mark, frame, QRectF(pixel.x() - REACH, pixel.y() - REACH, 2 * REACH, 2 * REACH))
        if len(near):
            shown = in_view(frame, mark)
            x, y = frame.pixels(shown.x[near], shown.y[near])
            distances = np.hypot(x - pixel.x(), y - pixel.y())
            best = int(distances.argmin())
            row = None if mark.rows is None else int(mark.rows[near[best]])
            values = [(frame.x, mark.x[near[best]]), (frame.y, mark.y[near[best]])]
            lines = [mark.name if row is None else f"Row {row + 1:,}" + (f" ({mark.name})" if mark.legend else "")]
            if mark.labels and mark.classes is not None and not np.isnan(code := mark.classes[near[best]]):
                lines[0] += f": {mark.labels[int(code)]}"
            lines += [
                f"{axis.label or 'value'}: {text_at(axis, v)}" for axis, v in values if axis.label or not axis.names
            ]
            yield Hit(distances[best] / 2, QPointF(x[best], y[best]), mark.name, "\n".join(filter(None, lines)), row)
    elif isinstance(mark, Line) and (mark.name or mark.names) and len(mark.x) > 1:
        x, y = frame.pixels(mark.x, np.atleast_2d(mark.y))
        distances = _distances(x, y, pixel)
        name = mark.names[int(distances.argmin())] if mark.names else mark.name
        yield Hit(distances.min(), pixel, name, name)
    elif isinstance(mark, Bars):
        for name, rect in zip(mark.names, bar_rects(mark, frame), strict=False):
            if rect.top() <= pixel.y() <= rect.bottom():
                yield Hit(0, pixel, name, name)
    elif isinstance(mark, Text) and (room := text_room(mark, frame)).contains(pixel):
        yield Hit(abs(room.center().y() - pixel.y()) / frame.height, pixel, mark.name, mark.name or mark.text)


def _distances(x: np.ndarray, y: np.ndarray, pixel: QPointF) -> np.ndarray:
    """From the pixel to each line of `y`, as straight pieces between its points."""
    dx, dy, px, py = np.diff(x), np.diff(y), pixel.x() - x[:-1], pixel.y() - y[:, :-1]
    along = np.clip((px * dx + py * dy) / np.maximum(dx**2 + dy**2, 1e-12), 0, 1)
    return np.nan_to_num(np.hypot(px - along * dx, py - along * dy), nan=np.inf).min(axis=1)
