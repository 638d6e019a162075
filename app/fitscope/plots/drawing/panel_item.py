"""One panel of a chart: pyqtgraph's axes and zooming, around layers that paint marks."""

import html
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QGraphicsItem, QGraphicsWidget

from fitscope.plots.chart import Axis, Panel
from fitscope.plots.drawing.frame import Frame, linear
from fitscope.plots.drawing.painting import elided, paint
from fitscope.plots.drawing.ticks import Ticks, ticks
from fitscope.plots.marks import Mark, Points
from fitscope.plots.theme import Theme


class Layer(QGraphicsWidget):
    """Paints in the pixels of the view box. On screen Qt keeps the picture until `update` is called."""

    def __init__(self, box: pg.ViewBox, draw: Callable[[QPainter], None], cached: bool) -> None:
        super().__init__(box)
        self._draw = draw
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        if cached:
            self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setClipRect(self.rect(), Qt.ClipOperation.IntersectClip)
        self._draw(painter)


class PanelItem(pg.PlotItem):
    def __init__(self, panel: Panel, theme: Theme, font: QFont, on_screen: bool) -> None:
        super().__init__(enableMenu=False)
        self.panel, self._theme, self._font, self._metrics = panel, theme, font, QFontMetrics(font)
        self.is_zoomed = False
        self._selection: np.ndarray | None = None
        self._shown: tuple[Axis, Axis] | None = None
        self._ticks: dict[str, Ticks] = {"bottom": [], "left": []}
        self._labels: dict[str, str] = {}
        self._still = Layer(self.vb, self._paint_still, on_screen)
        self._live = Layer(self.vb, self._paint_live, on_screen)
        self.hideButtons()
        # PlotItem builds a menu even if it is not wanted, with no parent to delete it.
        self.destroyed.connect(self.ctrlMenu.deleteLater)
        self.vb.disableAutoRange()
        for side in self._ticks:
            axis = self.getAxis(side)
            axis.setStyle(
                tickFont=font, tickLength=3, tickTextOffset=3, hideOverlappingLabels=False, autoExpandTextSpace=False
            )
            axis.setPen(theme.colour("border"))
            axis.setTextPen(theme.colour("muted"))
            axis.enableAutoSIPrefix(False)
            axis.label.setFont(font)
            axis.label.document().setDocumentMargin(0)
            if on_screen:
                axis.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.vb.sigResized.connect(self._resized)
        self.vb.sigRangeChanged.connect(self._range_changed)
        self.vb.sigRangeChangedManually.connect(self._zoomed)

    @property
    def frame(self) -> Frame:
        x, y = self.vb.viewRange()
        size = max(self.vb.width(), 1), max(self.vb.height(), 1)
        return Frame(self.panel.x, self.panel.y, tuple(x), tuple(y), *size, self._theme)

    @property
    def marks(self) -> list[Mark]:
        return [*self.panel.still, *self.panel.marks]

    def set_panel(self, panel: Panel, steady: bool = False, held: bool = False) -> None:
        """With `steady` the axes move only if the marks no longer fit them well; with `held` they never move."""
        before, self.panel = self.panel, panel
        axes = (panel.x, panel.y)
        if self._shown is None or any(_meaning(a) != _meaning(b) for a, b in zip(axes, self._shown, strict=True)):
            self.reset_zoom()
        elif axes != self._shown and not (self.is_zoomed or held or (steady and self._shows_enough())):
            self.reset_zoom(margin=0.15 if steady else 0)
        if (panel.still or before.still) and panel.still is not before.still:
            self._still.update()
        if panel.title != self._labels.get("title", ""):
            self._labels["title"] = panel.title
            self.setTitle(
                html.escape(panel.title) or None, color=self._theme.colour("text"), size=f"{self._font.pointSizeF()}pt"
            )
            self.titleLabel.setMaximumHeight(self._metrics.height() + 4)
            self.layout.setRowFixedHeight(0, self._metrics.height() + 4 if panel.title else 0)
        self._live.update()

    def select(self, selection: np.ndarray | None) -> None:
        self._selection = selection
        self._live.update()

    def reset_zoom(self, margin: float = 0.0) -> None:
        panel, self.is_zoomed = self.panel, False
        self._shown = (panel.x, panel.y) if not margin else (replace(panel.x, low=np.nan), panel.y)
        self.vb.setMouseEnabled(panel.x.style != "hidden", panel.y.style != "hidden")
        ends = np.array([linear(axis, np.array([axis.low, axis.high])) for axis in (panel.x, panel.y)])
        if panel.square:
            pixels = np.array([self.frame.width, self.frame.height])
            half = pixels * (np.ptp(ends, axis=1) / pixels).max() / 2
            ends = ends.mean(axis=1)[:, None] + half[:, None] * [-1, 1]
        self.vb.setRange(xRange=ends[0], yRange=ends[1], padding=margin)
        self._range_changed()

    def pan(self, pixels: QPointF) -> None:
        if self.panel.x.style != "hidden":
            self.vb.translateBy(self.vb.mapToView(QPointF()) - self.vb.mapToView(pixels))
            self.is_zoomed = True

    def _shows_enough(self) -> bool:
        for axis, (low, high) in zip((self.panel.x, self.panel.y), self.vb.viewRange(), strict=True):
            wanted = linear(axis, np.array([axis.low, axis.high]))
            slack = 0.08 * (high - low)
            if wanted[0] < low - slack or wanted[1] > high + slack or np.ptp(wanted) < 0.22 * (high - low):
                return False
        return True

    def _zoomed(self) -> None:
        self.is_zoomed = True

    def _resized(self) -> None:
        for layer in (self._still, self._live):
            layer.resize(self.vb.size())
        if self.panel.square and not self.is_zoomed:
            self.reset_zoom()
        self._range_changed()

    def _range_changed(self) -> None:
        frame, metrics = self.frame, self._metrics
        text_height, whole = metrics.height(), max(self.width(), 120)
        left = self._ticks_of(
            frame.y, frame.y_range, frame.height, lambda _: text_height, 0.36 * whole, text_height - 2
        )
        each = frame.width / (frame.x_range[1] - frame.x_range[0])
        bottom = self._ticks_of(
            frame.x, frame.x_range, frame.width, metrics.horizontalAdvance, each - 4, 3 * text_height
        )
        widest = max((metrics.horizontalAdvance(text) for _, text in left), default=0)
        # A square panel's ticks depend on its width, so its width must not depend on them.
        widest = metrics.horizontalAdvance("-0.00") if self.panel.square else widest
        width = 8 * -(-(widest + 9 + (text_height + 2 if frame.y.label else 0)) // 8)
        height = text_height + 6 + (text_height + 1 if frame.x.label else 0)
        self._label_axis("left", frame.y, left, frame.height)
        self._label_axis("bottom", frame.x, bottom, frame.width)
        width = 0 if frame.y.style == "hidden" or self.panel.shares_y else width
        height = 0 if frame.x.style == "hidden" else height
        if (item := self.getAxis("left")).fixedWidth != width:
            self.showAxis("left", width > 0)
            item.setWidth(width)
        if (item := self.getAxis("bottom")).fixedHeight != height:
            self.showAxis("bottom", height > 0)
            item.setHeight(height)
        self._still.update()
        self._live.update()

    def _label_axis(self, side: str, axis: Axis, found: Ticks, length: float) -> None:
        if found != self._ticks[side] or side not in self._labels:
            self._ticks[side] = found
            self.getAxis(side).setTicks([found])
        if (label := elided(self._metrics, axis.label, length + 24)) != self._labels.get(side):
            self._labels[side] = label
            self.getAxis(side).setLabel(html.escape(label), color=self._theme.colour("muted").name())

    def _ticks_of(
        self, axis: Axis, ends: Sequence[float], pixels: float, size: Callable[[str], float], room: float, least: float
    ) -> Ticks:
        """Names are cut to `room`, and thinned out if each has under `least` pixels."""
        low, high = ends
        if not axis.names:
            return ticks(axis, low, high, pixels, size)
        places = range(max(int(np.ceil(low)), 0), min(int(high) + 1, len(axis.names)))
        least = min(least, max((size(axis.names[place]) + 4 for place in places[:50]), default=least))
        stride = max(int(np.ceil(least * (high - low) / pixels)), 1)
        room = max(room, least - 4)
        return [(place, elided(self._metrics, axis.names[place], room)) for place in places[::stride]]

    def _paint_still(self, painter: QPainter) -> None:
        frame = self.frame
        if not frame.x.names or not frame.y.names:
            (left, right), (bottom, top) = frame.x_range, frame.y_range
            across = [round((at - left) / (right - left) * frame.width) + 0.5 for at, _ in self._ticks["bottom"]]
            down = [round((top - at) / (top - bottom) * frame.height) + 0.5 for at, _ in self._ticks["left"]]
            painter.setPen(self._theme.colour("grid"))
            painter.drawLines(
                [QLineF(x, 0, x, frame.height) for x in across] + [QLineF(0, y, frame.width, y) for y in down]
            )
        self._paint(painter, self.panel.still)

    def _paint_live(self, painter: QPainter) -> None:
        marks, selection = list(self.panel.marks), self._selection
        for mark in self.panel.marks:
            if selection is not None and isinstance(mark, Points) and mark.rows is not None:
                chosen = selection.take(mark.rows, mode="clip") & (mark.rows < len(selection))
                x, y = mark.x[chosen], mark.y[chosen]
                marks.append(Points(x, y, size=9, hollow=True, pinned=mark.pinned, colour="selected"))
        self._paint(painter, marks)

    def _paint(self, painter: QPainter, marks: Sequence[Mark]) -> None:
        frame = self.frame
        painter.setFont(self._font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for mark in marks:
            paint(mark, painter, frame)

    def box_rect(self) -> QRectF:
        return self.vb.mapRectToScene(self.vb.rect())


def _meaning(axis: Axis) -> object:
    return axis.label, axis.style, axis.names
