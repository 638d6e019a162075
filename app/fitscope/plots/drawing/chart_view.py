"""A widget that shows a chart."""

import html
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QGraphicsTextItem, QWidget

from fitscope.abridging import Boilerplate, abridged, boilerplate_of
from fitscope.plots.chart import Chart, Panel
from fitscope.plots.drawing.panel_item import PanelItem
from fitscope.plots.marks import Colour, Line, Mark, Points
from fitscope.plots.theme import Theme

GOOD_ASPECT, LONGEST_KEY, GAP = 1.15, 44, 12


class ChartView(pg.GraphicsLayoutWidget):
    """With `title`, it is a figure for export: it has a heading, and keeps no cached pictures."""

    def __init__(self, theme: Theme, title: str | None = None) -> None:
        self.panels: list[PanelItem] = []
        super().__init__()
        self.chart, self._title = Chart([]), title
        self._selection: np.ndarray | None = None
        self._earlier: Sequence[Panel] = ()
        self._noted, self._columns, self._top = ("", QSize()), 0, 0.0
        self._notes = QGraphicsTextItem()
        self._notes.document().setDocumentMargin(0)
        self.scene().addItem(self._notes)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)  # spares repainting the frame behind it
        self.ci.setSpacing(GAP)
        self.set_theme(theme)

    def close(self) -> bool:
        """pyqtgraph's own would clear the scene, and with it items that Python still holds."""
        return bool(QWidget.close(self))

    def set_theme(self, theme: Theme) -> None:
        self.theme, self._font = theme, QFont(QApplication.font())
        self._font.setPointSizeF(self._font.pointSizeF() * 0.9)
        self._notes.setFont(self._font)
        self.setBackground(theme.colour("card"))
        self._clear()
        self.set_chart(self.chart)

    def set_chart(self, chart: Chart, steady: bool = False, is_pressed: bool = False) -> None:
        """`steady` is set during any drag, and `is_pressed` during one in this chart."""
        before, self.chart = self.chart, chart
        if len(chart.panels) != len(self.panels):
            self._clear()
            self.panels = [PanelItem(panel, self.theme, self._font, self._title is None) for panel in chart.panels]
            self.select(self._selection)
        self._arrange(steady)
        are_twins = any(panel.shares_y for panel in chart.panels)
        for at, (item, panel) in enumerate(zip(self.panels, chart.panels, strict=True)):
            item.boilerplate = chart.boilerplate
            item.twins = [other for other in self.panels if are_twins and other is not item]
            item.set_panel(panel, self._earlier[at] if at < len(self._earlier) else None, is_pressed)
        self._even_out()
        if chart.message or before.message:
            self.viewport().update()

    def remember(self, is_new_control: bool) -> None:
        """The fit is about to change: keep the axes, and what is shown as a ghost."""
        self._earlier = self.chart.panels
        for item in self.panels:
            item.hold(anew=is_new_control)

    def forget(self) -> None:
        self._earlier = ()
        self.let_go()

    def let_go(self) -> None:
        """The next chart will have the axes that it asks for."""
        for item in self.panels:
            item.let_go()

    def select(self, selection: np.ndarray | None) -> None:
        """A flag for each row of the table."""
        self._selection = selection
        for item in self.panels:
            item.select(selection)

    def reset_zoom(self) -> None:
        for item in self.panels:
            item.reset_zoom()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:  # pyqtgraph's constructor passes None, before there is anything to arrange
            self._arrange()
            self._even_out()

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        if self.chart.message:
            painter.setFont(self.font())
            painter.setPen(self.theme.colour("muted"))
            room = QRectF(self.rect()).adjusted(20, 10, -20, -10)
            painter.drawText(room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.chart.message)

    def _clear(self) -> None:
        self.ci.clear()
        for item in self.panels:
            item.twins = ()
            item.deleteLater()
        self.panels, self._columns = [], 0

    def _arrange(self, steady: bool = False) -> None:
        if ((text := self._notes_html()), self.size()) != self._noted:
            self._noted = text, self.size()
            self._notes.setTextWidth(self.width() - 12)
            self._notes.setPos(8, 1)
            self._notes.setHtml(text)
            if self._notes.boundingRect().height() > 0.4 * self.height():  # the plot itself comes first
                self._notes.setHtml(self._notes_html(brief=True))
        top = (self._notes.boundingRect().height() if text else 0) + 7
        if top > self._top or (top < self._top and not steady):
            self._top = top
            self.ci.setContentsMargins(4, top, 12, 6)
        if self.panels and (columns := self._best_columns()) != self._columns:
            for column in range(columns, self.ci.layout.columnCount()):
                self.ci.layout.setColumnFixedWidth(column, 0)
            self._columns = columns
            self.ci.clear()
            for index, item in enumerate(self.panels):
                self.ci.addItem(item, *divmod(index, columns))

    def _even_out(self) -> None:
        """Every column gets the same room for its data, beside its axis if it has one."""
        axes = [item.axes["left"].fixedWidth or 0 for item in self.panels[: self._columns]]
        each = (self.width() - 16 - sum(axes) - GAP * (len(axes) - 1)) / max(len(axes), 1)
        for column, axis in enumerate(axes):
            if self.ci.layout.columnMaximumWidth(column) != max(each + axis, 20):
                self.ci.layout.setColumnFixedWidth(column, max(each + axis, 20))

    def _best_columns(self) -> int:
        count = len(self.panels)
        if any(panel.shares_y for panel in self.chart.panels):
            return count

        def side(columns: int) -> float:
            return min(self.width() / columns / GOOD_ASPECT, self.height() / -(-count // columns))

        return max(range(1, count + 1), key=side)

    def _notes_html(self, brief: bool = False) -> str:
        chart, colour = self.chart, self._span
        extra = chart.figure_keys if self._title is not None else ()
        keys = {name: ("●", key) for name, key in (*chart.keys, *extra)}
        keys |= {mark.name: (_glyph(mark), mark.colour) for _, mark in chart.marks() if mark.legend}
        opacities = {mark.name: max(2 * mark.opacity, 0.25) for _, mark in chart.marks() if mark.legend}
        shared = [*chart.boilerplate, *boilerplate_of(keys)] if any(len(name) > LONGEST_KEY for name in keys) else ()
        entries = [
            f"{colour(glyph, key, opacities.get(name, 1))}&nbsp;{colour(_cut(name, shared), 'muted')}"
            for name, (glyph, key) in keys.items()
        ]
        if chart.caption.strip() and not brief:
            entries.append(colour(chart.caption, "warning" if chart.warns else "muted"))
        headings = [f"<div style='font-size: x-large; font-weight: 600'>{colour(text, 'text')}</div>"
                    for text in (self._title, chart.headline) if text]  # fmt: skip
        return "".join(headings) + (f"<div>{' &nbsp; '.join(entries)}</div>" if entries else "")

    def _span(self, text: str, colour: Colour, opacity: float = 1) -> str:
        code = self.theme.colour(colour, min(opacity, 1)).name(QColor.NameFormat.HexArgb)
        return f"<span style='color: {code}'>{html.escape(text)}</span>"


def _cut(name: str, shared: Boilerplate) -> str:
    return abridged(name, lambda text: len(text) <= LONGEST_KEY, shared).replace(" ", "\N{NO-BREAK SPACE}")


def _glyph(mark: Mark) -> str:
    if isinstance(mark, Line):
        return "--" if mark.dashed else "━"
    return ("○" if mark.hollow else "●") if isinstance(mark, Points) else "■"
