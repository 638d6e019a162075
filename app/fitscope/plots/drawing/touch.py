"""A chart that answers the mouse: hovering, dragging handles, selecting rows and editing points."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QApplication

from fitscope.abridging import abridged
from fitscope.plots.chart import Change, Chart, Editor, Handle, Point
from fitscope.plots.drawing import picking
from fitscope.plots.drawing.chart_view import ChartView
from fitscope.plots.drawing.panel_item import PanelItem
from fitscope.plots.marks import Points
from fitscope.plots.theme import Theme

LEFT = Qt.MouseButton.LeftButton
ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


@dataclass
class Press:
    item: PanelItem
    pixel: QPointF
    button: Qt.MouseButton
    move: Callable[[Point, Point], Change] | None = None  # None: it selects rows, pans, or is a click
    moved: bool = False
    band: QRectF | None = None


class TouchView(ChartView):
    changed = Signal(object)  # a Change
    drag_started = Signal()
    drag_ended = Signal()
    rows_picked = Signal(object, bool)  # rows, and whether they add to the selection
    double_clicked = Signal()
    menu_requested = Signal(object)

    def __init__(self, theme: Theme) -> None:
        self._press: Press | None = None
        self._active, self._ringed = 0, False  # the panel that keys act on, and whether that is shown
        self._hover: picking.Hit | None = None  # placed in the pixels of the whole view
        super().__init__(theme)
        self.editing = False
        self._pointer, self._clicked = QPointF(), Change()
        self._hover_timer = QTimer(self, singleShot=True, interval=30)
        self._hover_timer.timeout.connect(self._look)
        # A click waits to see whether it is the first half of a double click.
        self._click_timer = QTimer(self, singleShot=True, interval=min(QApplication.doubleClickInterval(), 250))
        self._click_timer.timeout.connect(lambda: self.changed.emit(self._clicked))

    @property
    def hover_text(self) -> str:
        return self._hover.text if self._hover else ""

    @property
    def is_deciding(self) -> bool:
        """Whether a click is still waiting to become a double click."""
        return self._click_timer.isActive()

    def show_chart(self, chart: Chart, steady: bool) -> None:
        self._set_hover(None)
        self.set_chart(chart, steady, is_pressed=self._press is not None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        found = self._panel_at(event.position())
        if found is None or self._press or event.button() not in (LEFT, Qt.MouseButton.MiddleButton):
            return
        item, pixel = found
        panel, press, self._active = item.panel, Press(item, pixel, event.button()), self.panels.index(item)
        if press.button == LEFT and self.editing and panel.editor:
            if (row := _row_at(item, pixel)) is not None:
                press.move = partial(_moved_point, panel.editor, row)
        elif press.button == LEFT and panel.handle and _takes_hold(panel.handle, item, pixel):
            press.move = panel.handle.move
        self._press = press
        self._set_hover(None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        press = self._press
        if press is None:
            self._pointer = event.position()
            self._hover_timer.start()
            return
        frame, pixel = press.item.frame, event.position() - press.item.box_rect().topLeft()
        if not press.moved and (pixel - press.pixel).manhattanLength() < 3:
            return
        starting, press.moved = not press.moved, True
        if press.move is not None:
            if starting:
                self.drag_started.emit()
            inside = QPointF(np.clip(pixel.x(), 0, frame.width), np.clip(pixel.y(), 0, frame.height))
            self.changed.emit(press.move(frame.point(inside), frame.point(press.pixel)))
        elif press.button == LEFT and _has_rows(press.item):
            press.band = QRectF(press.pixel, pixel).normalized()
            self.viewport().update()
        else:
            press.item.pan(pixel - press.pixel)
            press.pixel = pixel

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press = self._press
        if press is None or event.button() != press.button:
            return
        adding = bool(event.modifiers() & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier))
        self._release()
        if press.band is not None:
            self.rows_picked.emit(picking.rows_within(press.item.marks, press.item.frame, press.band), adding)
        elif not press.moved and press.button == LEFT:
            self._click(press, adding)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        found = self._panel_at(event.position())
        if self.editing and found and found[0].panel.editor:  # quick clicks add points
            self.mousePressEvent(event)
        elif event.button() == LEFT:
            self._click_timer.stop()
            self.double_clicked.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._release()  # a menu swallows the release of a drag
        found = self._panel_at(QPointF(event.pos()))
        if found and self.editing and found[0].panel.editor and (row := _row_at(*found)) is not None:
            self.changed.emit(Change(edit=("delete_rows", {"rows": [row]})))
        else:
            self.menu_requested.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Arrows move a handle, Page Up and Down choose the panel, and +, − and 0 zoom."""
        key, plain = event.key(), not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        item = self.panels[self._active % len(self.panels)] if self.panels else None
        if item and key in ARROWS and (handle := item.panel.handle):
            self.changed.emit(_nudged(item, handle, ARROWS[key]))
        elif item and key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self._active += 1 if key == Qt.Key.Key_PageDown else -1
            self.viewport().update()
        elif item and plain and event.text() in ("+", "=", "-"):
            item.zoom(1.25 if event.text() == "-" else 0.8)
        elif plain and event.text() == "0":
            self.reset_zoom()
        else:
            event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._ringed = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self.viewport().update()

    def focusOutEvent(self, _: QFocusEvent) -> None:
        self._ringed = False
        self.viewport().update()

    def hideEvent(self, _: QEvent) -> None:
        self._release()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover_timer.stop()
        self._set_hover(None)

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        super().drawForeground(painter, rect)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._press and self._press.band is not None:
            painter.setPen(self.theme.colour("selected"))
            painter.setBrush(self.theme.colour("selected", 0.1))
            painter.drawRect(self._press.band.translated(self._press.item.box_rect().topLeft()))
        if self._ringed:
            painter.setPen(QPen(self.theme.colour("accent"), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            whole = QRectF(self.rect()).adjusted(2, 2, -2, -2)
            painter.drawRect(self.panels[self._active % len(self.panels)].box_rect() if self.panels else whole)
        if self._hover:
            self._paint_hover(painter, self._hover)

    def _paint_hover(self, painter: QPainter, hit: picking.Hit) -> None:
        painter.setFont(self._font)
        text = "\n".join(
            abridged(line, lambda some: len(some) <= self.width() / 7, self.chart.boilerplate)
            for line in hit.text.split("\n")
        )
        box = painter.boundingRect(QRectF(), 0, text).adjusted(-6, -4, 6, 4)
        box.moveBottomLeft(hit.at + QPointF(10, -8))
        box.moveLeft(max(min(box.left(), self.width() - box.width() - 2), 2))
        box.moveTop(box.top() if box.top() > 2 else hit.at.y() + 14)
        painter.setPen(QPen(self.theme.colour("text"), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if hit.row is not None:
            painter.drawEllipse(hit.at, 5.5, 5.5)
        painter.setBrush(self.theme.colour("text"))
        painter.drawRoundedRect(box, 4, 4)
        painter.setPen(self.theme.colour("card"))
        painter.drawText(box.adjusted(6, 4, 0, 0), 0, text)

    def _click(self, press: Press, adding: bool) -> None:
        panel, frame = press.item.panel, press.item.frame
        hit, at = picking.nearest(press.item.marks, frame, press.pixel), frame.point(press.pixel)
        name = hit.name if hit else ""
        if hit and hit.row is not None:
            self.rows_picked.emit(np.array([hit.row]), adding)
        elif self.editing and panel.editor and panel.editor.added:
            self.changed.emit(Change(edit=("add_row", {"cells": panel.editor.added(at)})))
        elif change := (press.move and press.move(at, at)) or (panel.click and panel.click(at, name)):
            self._clicked = change
            self._click_timer.start()
        elif _has_rows(press.item) and not adding:
            self.rows_picked.emit(np.zeros(0, int), False)

    def _clear(self) -> None:
        self._release()  # its panel is about to go
        super()._clear()

    def _release(self) -> None:
        press, self._press = self._press, None
        if press and press.move is not None and press.moved:
            self.drag_ended.emit()
        self.viewport().update()

    def _panel_at(self, position: QPointF) -> tuple[PanelItem, QPointF] | None:
        for item in self.panels:
            if (box := item.box_rect()).contains(position):
                return item, position - box.topLeft()
        return None

    def _look(self) -> None:
        cursor, hover = Qt.CursorShape.ArrowCursor, None
        if found := self._panel_at(self._pointer):
            (item, pixel), panel = found, found[0].panel
            hit = picking.nearest(item.marks, item.frame, pixel)
            hover = replace(hit, at=item.box_rect().topLeft() + hit.at) if hit else None
            if self.editing and panel.editor:
                cursor = Qt.CursorShape.SizeAllCursor if hit and hit.row is not None else Qt.CursorShape.CrossCursor
            elif panel.handle and _takes_hold(panel.handle, item, pixel):
                cursor = Qt.CursorShape.SizeHorCursor if panel.handle.y is None else Qt.CursorShape.SizeAllCursor
            elif panel.click:
                cursor = Qt.CursorShape.PointingHandCursor
        self.viewport().setCursor(cursor)
        self._set_hover(hover)

    def _set_hover(self, hover: picking.Hit | None) -> None:
        if hover or self._hover:
            self._hover = hover
            self.viewport().update()


def _row_at(item: PanelItem, pixel: QPointF) -> int | None:
    hit = picking.nearest(item.marks, item.frame, pixel)
    return hit.row if hit else None


def _takes_hold(handle: Handle, item: PanelItem, pixel: QPointF) -> bool:
    return handle.anywhere or picking.touches(handle, item.frame, pixel)


def _has_rows(item: PanelItem) -> bool:
    return any(isinstance(mark, Points) and mark.rows is not None for mark in item.marks)


def _nudged(item: PanelItem, handle: Handle, way: tuple[int, int]) -> Change:
    """As if dragged a fortieth of the panel, or to the next level."""
    frame = item.frame
    start = float(np.ravel(handle.x)[0]), 0.0 if handle.y is None else float(np.ravel(handle.y)[0])
    step = frame.width / np.ptp(frame.x_range) if frame.x.names else frame.width / 40
    pixel = QPointF(*map(float, frame.pixels(*start))) + QPointF(way[0] * step, way[1] * frame.height / 40)
    return handle.move(frame.point(pixel), start)


def _moved_point(editor: Editor, row: int, at: Point, _: Point) -> Change:
    return Change(edit=("set_cells", {"row": row, "cells": editor.moved(at)}))
