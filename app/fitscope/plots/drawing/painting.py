"""How each kind of mark is painted."""

from functools import singledispatch

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPainterPath, QPen

from fitscope.abridging import Boilerplate, abridged
from fitscope.plots.drawing.frame import Frame
from fitscope.plots.drawing.scatter import image_of, paint_points, palette_of
from fitscope.plots.marks import Band, Bars, EndLabels, Field, Grip, Line, Mark, Rug, Rule, Shade, Shape, Squares, Text

CENTRE = Qt.AlignmentFlag.AlignCenter


def elided(metrics: QFontMetrics, text: str, width: float, boilerplate: Boilerplate = ()) -> str:
    return abridged(text[:1000], lambda some: metrics.horizontalAdvance(some) <= width, boilerplate)


@singledispatch
def paint(mark: Mark, painter: QPainter, frame: Frame) -> None:
    raise TypeError(f"{type(mark).__name__} cannot be painted")


paint.register(paint_points)


@paint.register
def _line(mark: Line, painter: QPainter, frame: Frame) -> None:
    x, y = frame.pixels(mark.x, mark.y)
    if y.ndim == 2:
        x, y = np.tile(np.append(x, np.nan), len(y)), np.pad(y, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
    painter.strokePath(_path(x, y), _pen(mark, frame, mark.width, mark.dashed))


@paint.register
def _band(mark: Band, painter: QPainter, frame: Frame) -> None:
    known = np.isfinite(mark.low + mark.high)
    x, low, high = mark.x[known], mark.low[known], mark.high[known]
    x, y = frame.pixels(np.append(x, x[::-1]), np.append(low, high[::-1]))
    painter.fillPath(_path(x, y), frame.theme.colour(mark.colour, mark.opacity))


@paint.register
def _shape(mark: Shape, painter: QPainter, frame: Frame) -> None:
    path = _path(*frame.pixels(mark.x, mark.y))
    painter.fillPath(path, frame.theme.colour(mark.colour, mark.opacity))
    painter.strokePath(path, QPen(frame.theme.colour(mark.colour), 1.6))


def bar_rects(mark: Bars, frame: Frame) -> list[QRectF]:
    edges = np.broadcast_arrays(*frame.pixels(mark.left, mark.top), *frame.pixels(mark.right, mark.bottom))
    corners = np.nan_to_num(np.column_stack(edges)).tolist()
    return [QRectF(QPointF(left, top), QPointF(right, bottom)).normalized() for left, top, right, bottom in corners]


@paint.register
def _bars(mark: Bars, painter: QPainter, frame: Frame) -> None:
    for index, rect in enumerate(bar_rects(mark, frame)):
        colour = frame.theme.colour(mark.colours[index] if mark.colours else mark.colour, mark.opacity)
        painter.fillRect(rect.adjusted(0, 0, -1 if rect.width() > 4 else 0, 0), colour)


@paint.register
def _squares(mark: Squares, painter: QPainter, frame: Frame) -> None:
    (x, y), fitted = frame.pixels(mark.x, mark.y), frame.pixels(0, mark.fitted)[1]
    sides = np.abs(y - fitted)
    corners = np.column_stack([np.where(x < frame.width / 2, x, x - sides), np.minimum(y, fitted), sides, sides])
    painter.setPen(frame.theme.colour(mark.colour, 4 * mark.opacity))
    painter.setBrush(frame.theme.colour(mark.colour, mark.opacity))
    painter.drawRects([QRectF(*corner) for corner in np.nan_to_num(corners).tolist()])


@paint.register
def _grip(mark: Grip, painter: QPainter, frame: Frame) -> None:
    centre = QPointF(*map(float, frame.pixels(mark.x, mark.y)))
    painter.setPen(QPen(frame.theme.colour(mark.colour), 2))
    painter.setBrush(frame.theme.colour("card"))
    painter.drawRoundedRect(QRectF(centre - QPointF(5, 5), centre + QPointF(5, 5)), 2, 2)


@paint.register
def _rule(mark: Rule, painter: QPainter, frame: Frame) -> None:
    painter.setPen(_pen(mark, frame, mark.width, mark.dashed))
    if mark.x is None:
        y = round(float(frame.pixels(0, mark.y)[1])) + 0.5
        painter.drawLine(QLineF(0, y, frame.width, y))
        return
    x = float(frame.pixels(mark.x, 0)[0])
    if not 0 <= x <= frame.width:
        return
    painter.drawLine(QLineF(x, 0, x, frame.height))
    if mark.label:
        metrics = painter.fontMetrics()
        label = elided(metrics, mark.label, frame.width - 12, frame.boilerplate)
        box = QRectF(0, 1, metrics.horizontalAdvance(label) + 12, metrics.height() + 2)
        beside = x + 2 if x + box.width() + 2 < frame.width else x - 2 - box.width()
        box.moveLeft(float(np.clip(x - box.width() / 2 if mark.grip else beside, 0, frame.width - box.width())))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(frame.theme.colour(mark.colour) if mark.grip else frame.theme.colour("card", 0.8))
        painter.drawRoundedRect(box, 5, 5)
        painter.setPen(frame.theme.colour("card" if mark.grip else mark.colour))
        painter.drawText(box, CENTRE, label)


@paint.register
def _shade(mark: Shade, painter: QPainter, frame: Frame) -> None:
    left, right = np.clip(frame.across(np.array([mark.left, mark.right])), 0, frame.width).round()
    painter.fillRect(QRectF(left, 0, right - left, frame.height), frame.theme.colour(mark.colour, mark.opacity))


@paint.register
def _rug(mark: Rug, painter: QPainter, frame: Frame) -> None:
    painter.setPen(_pen(mark, frame, 1))
    painter.drawLines([QLineF(x, frame.height - 7, x, frame.height) for x in frame.pixels(mark.x, 0)[0].tolist()])


def text_room(mark: Text, frame: Frame) -> QRectF:
    x, y = frame.pixels(mark.x + np.array([-0.5, 0.5]) * mark.room[0], mark.y + np.array([0.5, -0.5]) * mark.room[1])
    return QRectF(QPointF(x[0], y[0]), QPointF(x[1], y[1]))


@paint.register
def _text(mark: Text, painter: QPainter, frame: Frame) -> None:
    """A boxed text is cut to fit its room. A bare one is left out if it does not fit, and shows on hover."""
    room, metrics = text_room(mark, frame), painter.fontMetrics()
    lines, most = mark.text.split("\n"), int(room.height() // metrics.height())
    if mark.box is not None and len(lines) < most and metrics.horizontalAdvance(lines[0]) > room.width() - 6:
        lines[:1] = _halves(elided(metrics, lines[0], 1.7 * (room.width() - 6), frame.boilerplate))
    lines = lines[:most]
    if mark.box is not None:
        lines = [elided(metrics, line, room.width() - 6, frame.boilerplate) for line in lines]
        box = QRectF(0, 0, room.width(), min(len(lines) * metrics.height() + 8, room.height() - 2))
        box.moveCenter(room.center())
        painter.setPen(
            QPen(frame.theme.colour(mark.box), 1, Qt.PenStyle.DashLine if mark.is_stub else Qt.PenStyle.SolidLine)
        )
        for fill in (frame.theme.colour("card"), frame.theme.colour(mark.box, 0.04 if mark.is_stub else 0.16)):
            painter.setBrush(fill)
            painter.drawRoundedRect(box, 5, 5)
    elif max(map(metrics.horizontalAdvance, lines), default=0) > room.width() - 2:
        return
    painter.setPen(frame.theme.colour(mark.colour))
    painter.drawText(room, CENTRE, "\n".join(lines))


@paint.register
def _end_labels(mark: EndLabels, painter: QPainter, frame: Frame) -> None:
    metrics = painter.fontMetrics()
    step = metrics.height() - 2
    x, ends = frame.pixels(mark.x, mark.y[: int(frame.height * 0.8 // step)])
    start, way = float(x), 1 if mark.on_right else -1
    room = int(frame.width - start if mark.on_right else start) - 13
    if room < 12:
        return
    order = np.argsort(ends)
    for index, y in zip(order.tolist(), _apart(ends[order], step, frame.height).tolist(), strict=True):
        painter.setPen(frame.theme.colour(mark.colours[index], 0.5))
        painter.drawLine(QLineF(start + 2 * way, ends[index], start + 9 * way, y))
        text = elided(metrics, mark.names[index], room, frame.boilerplate)
        left = start + 11 if mark.on_right else start - 11 - metrics.horizontalAdvance(text)
        painter.setPen(frame.theme.colour(mark.colours[index]))
        painter.drawText(QPointF(left, y + (metrics.ascent() - metrics.descent()) / 2), text)


@paint.register
def _field(mark: Field, painter: QPainter, frame: Frame) -> None:
    (left, right), (bottom, top) = frame.across(np.array(mark.x)), frame.down(np.array(mark.y))
    palette = palette_of(frame.theme)
    image = image_of(palette[mark.colours[::-1] % len(palette)], 255 * mark.strength[::-1])
    if not mark.smooth and image.width() < 100:  # viewers of SVG and PDF smooth an image, whatever it asks
        image = image.scaled(image.size() * 20)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, mark.smooth)
    painter.drawImage(QRectF(left, top, right - left, bottom - top), image)


def _halves(text: str) -> list[str]:
    """Broken at the space or underscore nearest the middle, if there is one near it."""
    middle = len(text) // 2
    breaks = [at + 1 for at, letter in enumerate(text) if letter in " _." and abs(at - middle) <= len(text) / 4]
    cut = min(breaks, key=lambda at: abs(at - middle), default=middle)
    return [text[:cut], text[cut:]]


def _pen(mark: Mark, frame: Frame, width: float, dashed: bool = False) -> QPen:
    pen = QPen(frame.theme.colour(mark.colour, mark.opacity), width)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    if dashed:
        pen.setDashPattern([4, 3])
    return pen


def _path(x: np.ndarray, y: np.ndarray) -> QPainterPath:
    return pg.arrayToQPath(np.asarray(x, float), np.asarray(y, float), connect="finite")


def _apart(wanted: np.ndarray, step: float, height: float) -> np.ndarray:
    """Rising positions near `wanted`, at least `step` apart and within the height."""
    stairs = np.arange(len(wanted)) * step
    slack = wanted - stairs
    even = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.clip(even, step / 2, height - step * (len(wanted) - 0.5)) + stairs
