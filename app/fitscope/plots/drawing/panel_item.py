"""One panel of a chart: pyqtgraph's axes and zooming, around layers that paint marks."""

import html
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QGraphicsGridLayout, QGraphicsItem, QGraphicsWidget, QSizePolicy

from fitscope.abridging import Boilerplate, boilerplate_of
from fitscope.plots.chart import Axis, Panel
from fitscope.plots.drawing.frame import Frame, linear
from fitscope.plots.drawing.memory import departed, ghost, held
from fitscope.plots.drawing.painting import elided, paint
from fitscope.plots.drawing.ticks import Ticks, ticks
from fitscope.plots.marks import Mark, Points, Rule
from fitscope.plots.theme import Theme

_boilerplate_of = lru_cache(maxsize=64)(boilerplate_of)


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


class PanelItem(pg.GraphicsWidget):
    """pyqtgraph's own PlotItem takes three times as long to make, for a menu and axes that are not wanted."""

    def __init__(self, panel: Panel, theme: Theme, font: QFont, on_screen: bool) -> None:
        super().__init__()
        self.vb, self._title = pg.ViewBox(self, enableMenu=False), pg.LabelItem("", parent=self)
        self.axes = {side: pg.AxisItem(side, parent=self, linkView=self.vb) for side in ("bottom", "left")}
        self._grid = QGraphicsGridLayout(self)
        self._grid.setContentsMargins(1, 1, 1, 1)
        self._grid.setSpacing(0)
        for item, row, column in (
            (self._title, 0, 1),
            (self.axes["left"], 1, 0),
            (self.vb, 1, 1),
            (self.axes["bottom"], 2, 1),
        ):
            self._grid.addItem(item, row, column)
        self._grid.setRowStretchFactor(1, 100)
        self._grid.setColumnStretchFactor(1, 100)
        self._grid.setColumnMinimumWidth(1, 0)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.panel, self._theme, self._font, self._metrics = panel, theme, font, QFontMetrics(font)
        self._show_title("")
        self.is_zoomed = False
        self._selection: np.ndarray | None = None
        self.boilerplate: Boilerplate = ()
        self.twins: Sequence[PanelItem] = ()  # they pan and zoom with it
        self.ghosts: list[Mark] = []
        self._shown: tuple[Axis, Axis] | None = None
        self._holding: tuple[Axis, Axis] | None = None  # the axes that the next panel keeps, if it can
        self._ticks: dict[str, Ticks] = {"bottom": [], "left": []}
        self._labels: dict[str, str] = {}
        self._still = Layer(self.vb, self._paint_still, on_screen)
        self._live = Layer(self.vb, self._paint_live, on_screen)
        self.vb.disableAutoRange()
        for axis in self.axes.values():
            axis.setZValue(0.5)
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
        return Frame(self.panel.x, self.panel.y, tuple(x), tuple(y), *size, self._theme, self.boilerplate)

    @property
    def marks(self) -> list[Mark]:
        return [*self.panel.still, *self.panel.marks]

    def set_panel(self, panel: Panel, earlier: Panel | None = None, is_pressed: bool = False) -> None:
        """`earlier` is that of the last fit. While the mouse `is_pressed` in it, the axes never move."""
        before, self.panel = self.panel, panel
        wanted = panel.x, panel.y
        axes = wanted if self._holding is None else (held(self._holding[0], panel.x), held(self._holding[1], panel.y))
        is_alike = self._shown and all(a.meaning == b.meaning for a, b in zip(wanted, self._shown, strict=True))
        if not is_alike or (axes != self._shown and not (self.is_zoomed or is_pressed)):
            self._show(axes)
        ghosts, were = departed(earlier, panel), self.ghosts
        self.ghosts = ghosts
        if ghosts != were or ((panel.still or before.still) and panel.still is not before.still):
            self._still.update()
        if panel.title != self._labels.get("title", ""):
            self._labels["title"] = panel.title
            self._show_title(panel.title)
        self._live.update()

    def select(self, selection: np.ndarray | None) -> None:
        self._selection = selection
        self._live.update()

    def hold(self, anew: bool) -> None:
        """Keep the axes from now on: those that are shown or, if `anew`, those that the marks ask for."""
        self._holding = (self.panel.x, self.panel.y) if anew or self._holding is None else self._shown

    def let_go(self) -> None:
        self._holding = None

    @property
    def is_fitted(self) -> bool:
        """Whether the axes are those that the marks ask for."""
        return not self.is_zoomed and self._shown == (self.panel.x, self.panel.y)

    def reset_zoom(self) -> None:
        self.let_go()
        self._show((self.panel.x, self.panel.y))

    def pan(self, pixels: QPointF) -> None:
        if self.panel.x.style != "hidden":
            self.vb.translateBy(self.vb.mapToView(QPointF()) - self.vb.mapToView(pixels))
            self._zoomed()

    def zoom(self, factor: float) -> None:
        self.vb.scaleBy([factor] * 2)
        self._zoomed()

    def _show(self, axes: tuple[Axis, Axis]) -> None:
        self._shown, self._holding, self.is_zoomed = axes, self._holding and axes, False
        self.vb.setMouseEnabled(*(axis.style != "hidden" for axis in axes))
        ends = np.array([linear(axis, np.array([axis.low, axis.high])) for axis in axes])
        if self.panel.square:
            pixels = np.array([self.frame.width, self.frame.height])
            half = pixels * (np.ptp(ends, axis=1) / pixels).max() / 2
            ends = ends.mean(axis=1)[:, None] + half[:, None] * [-1, 1]
        self.vb.setRange(xRange=ends[0], yRange=ends[1], padding=0)
        self._range_changed()

    def _show_title(self, title: str) -> None:
        height = self._metrics.height() + 4 if title else 0
        if title:
            self._title.setText(
                html.escape(title), color=self._theme.colour("text"), size=f"{self._font.pointSizeF()}pt"
            )
        self._title.setVisible(bool(title))
        self._title.setMaximumHeight(height)
        self._grid.setRowFixedHeight(0, height)

    def _zoomed(self) -> None:
        self.is_zoomed, (x, y) = True, self.vb.viewRange()
        for twin in self.twins:
            twin.is_zoomed = True
            twin.vb.setRange(xRange=x, yRange=y, padding=0)

    def _resized(self) -> None:
        for layer in (self._still, self._live):
            layer.resize(self.vb.size())
        if self.panel.square and not self.is_zoomed and self._shown:
            self._show(self._shown)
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
        if (item := self.axes["left"]).fixedWidth != width:
            item.setVisible(width > 0)
            item.setWidth(width)
        if (item := self.axes["bottom"]).fixedHeight != height:
            item.setVisible(height > 0)
            item.setHeight(height)
        self._still.update()
        self._live.update()

    def _label_axis(self, side: str, axis: Axis, found: Ticks, length: float) -> None:
        if found != self._ticks[side] or side not in self._labels:
            self._ticks[side] = found
            self.axes[side].setTicks([found])
        if (label := elided(self._metrics, axis.label, length + 24, self.boilerplate)) != self._labels.get(side):
            self._labels[side] = label
            self.axes[side].setLabel(html.escape(label), color=self._theme.colour("muted").name())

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
        room, shared = max(room, least - 4), [*self.boilerplate, *_boilerplate_of(axis.names)]
        return [(place, elided(self._metrics, axis.names[place], room, shared)) for place in places[::stride]]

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
        self._paint(painter, [*map(ghost, self.ghosts), *self.panel.still])
        if not all(isinstance(mark, Rule) for mark in self.ghosts):
            painter.setPen(self._theme.colour("muted"))
            corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
            painter.drawText(QRectF(0, 0, frame.width - 3, frame.height - 1), corner, "grey: before")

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
