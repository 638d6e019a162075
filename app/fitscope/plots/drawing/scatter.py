"""Points: as dots while they are few, and as one image of their density when they are many."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap

from fitscope.plots.drawing.frame import Frame
from fitscope.plots.marks import Points
from fitscope.plots.theme import Theme

MOST_DOTS = 1200
CHUNK = 2**16  # points at a time, which stay in the processor's cache


def paint_points(mark: Points, painter: QPainter, frame: Frame) -> None:
    mark = in_view(frame, mark)
    shown = np.arange(len(mark.x)) if len(mark.x) <= MOST_DOTS else np.flatnonzero((cells := _cells(frame, mark)) >= 0)
    if len(shown) > MOST_DOTS:  # unless it is zoomed in
        image = _density(frame, mark, cells)
        painter.drawImage(QRectF(image.rect()), image)
        return
    size = mark.size or float(np.clip(11 - 2.1 * np.log10(len(shown) + 1), 4.5, 8))
    opacity = mark.opacity * (1 if mark.size else 0.9 if len(shown) < 100 or mark.classes is not None else 0.6)
    across, down = frame.pixels(mark.x[shown], mark.y[shown])
    known, styles = ~np.isnan(across + down), np.zeros(len(shown), int)
    if mark.classes is not None:
        styles += np.nan_to_num(mark.classes[shown]).astype(int) % len(frame.theme.palette)
    if mark.areas is not None and len(shown):  # the largest are drawn first
        areas = np.nan_to_num(mark.areas[shown], posinf=0).clip(0)
        styles += 100 * np.rint(-4 * np.sqrt(areas / (areas.mean() or 1)).clip(0.5, 2.5) + 4).astype(int)
    for style in np.unique(styles).tolist():
        (shrinks, code), own = divmod(style, 100), known & (styles == style)
        colour = frame.theme.colour(
            mark.colour if mark.classes is None else code, opacity * (0.7 if shrinks < 0 else 1)
        )
        _dots(painter, across[own], down[own], colour, size * (1 - shrinks / 4), mark.hollow)


def in_view(frame: Frame, mark: Points) -> Points:
    if not mark.pinned:
        return mark
    (left, top), (right, bottom) = frame.point(QPointF(2, 2)), frame.point(QPointF(frame.width - 2, frame.height - 2))
    return replace(mark, x=mark.x.clip(left, right), y=mark.y.clip(bottom, top))


def image_of(rgb: np.ndarray, alpha: np.ndarray) -> QImage:
    """From 0xRRGGBB and opacities from 0 to 255, a row of the arrays for each row of the image."""
    pixels = np.ascontiguousarray(alpha.astype(np.uint32) << 24 | rgb, np.uint32)
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_ARGB32).copy()


def palette_of(theme: Theme) -> np.ndarray:
    return np.array([QColor(colour).rgb() & 0xFFFFFF for colour in theme.palette], np.uint32)


def _dots(painter: QPainter, across: np.ndarray, down: np.ndarray, colour: QColor, size: float, hollow: bool) -> None:
    def prepare(on: QPainter) -> None:
        on.setRenderHint(QPainter.RenderHint.Antialiasing)
        on.setPen(QPen(colour, 1.8) if hollow else QPen(Qt.PenStyle.NoPen))
        on.setBrush(Qt.BrushStyle.NoBrush if hollow else colour)

    centres = zip(across.tolist(), down.tolist(), strict=True)
    if len(across) < 30 or painter.transform().m11() != 1 or painter.paintEngine().type().name != "Raster":
        prepare(painter)
        for x, y in centres:
            painter.drawEllipse(QPointF(x, y), size / 2, size / 2)
        return
    # On screen, stamping one ready-made dot is several times quicker than drawing each.
    half, ratio = int(size / 2) + 2, painter.device().devicePixelRatioF()
    stamp = QPixmap(round(2 * half * ratio), round(2 * half * ratio))
    stamp.setDevicePixelRatio(ratio)
    stamp.fill(Qt.GlobalColor.transparent)
    with QPainter(stamp) as stamper:
        prepare(stamper)
        stamper.drawEllipse(QPointF(half, half), size / 2, size / 2)
    for x, y in (np.rint(np.column_stack([across, down]).clip(-1e6, 1e6)) - half).astype(int).tolist():
        painter.drawPixmap(x, y, stamp)


def _shape(frame: Frame) -> tuple[int, int]:
    return max(int(frame.height), 1), max(int(frame.width), 1)


def _cells(frame: Frame, mark: Points) -> np.ndarray:
    """The pixel of each point, counted row by row; -1 outside the frame."""
    (height, width), cells = _shape(frame), np.empty(len(mark.x), np.int32)
    with np.errstate(invalid="ignore", over="ignore"):
        for start in range(0, len(cells), CHUNK):
            part = slice(start, start + CHUNK)
            across, down = frame.across(mark.x[part]), frame.down(mark.y[part])
            inside = (across >= 0) & (across < width) & (down >= 0) & (down < height)
            cells[part] = np.where(inside, down.astype(np.int32) * width + across.astype(np.int32), -1)
    return cells


def _density(frame: Frame, mark: Points, cells: np.ndarray) -> QImage:
    """Every point covers 3 × 3 pixels at an opacity that is easy to see, so that a lone outlier stays in view."""
    (height, width), theme = _shape(frame), frame.theme
    counts = np.zeros(height * width + 1, np.int32)  # -1 lands on the spare last one
    np.add.at(counts, cells, np.int32(1))
    counts = _spread(counts[:-1].reshape(height, width), np.add)
    rgb = np.array(theme.colour(mark.colour).rgb() & 0xFFFFFF, np.uint32)
    if mark.classes is not None:  # each pixel takes the class of the last point on it
        top = np.zeros(height * width + 1, np.uint32)
        top[cells] = np.arange(len(cells), dtype=np.uint32) * 16 + np.nan_to_num(mark.classes).astype(np.uint32) % 10
        rgb = palette_of(theme)[_spread(top[:-1].reshape(height, width), np.maximum) % 16]
    most = int(min(counts.max(), 4096))
    opacity = 110 + 145 * np.log(np.arange(most + 1).clip(1)) / np.log(max(most, 2))
    opacity[0] = 0
    return image_of(rgb, opacity.astype(np.uint32).take(counts, mode="clip"))


def _spread(grid: np.ndarray, combine: np.ufunc) -> np.ndarray:
    for _ in range(2):
        wider = grid.copy(order="K")
        combine(wider[1:], grid[:-1], out=wider[1:])
        combine(wider[:-1], grid[1:], out=wider[:-1])
        grid = wider.T
    return grid
