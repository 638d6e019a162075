"""A chart as a figure on white: an image, an SVG or a PDF. Painting uses widgets, so it belongs on the GUI thread."""

import html
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import shiboken6
from PySide6.QtCore import QBuffer, QCoreApplication, QEvent, QIODevice, QMarginsF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QGraphicsWidget

from fitscope import __version__
from fitscope.errors import InputError
from fitscope.export.chart_table import shared_label
from fitscope.export.on_gui import OnGui, directly
from fitscope.export.tables import suffix_among
from fitscope.plots.chart import Axis, Chart
from fitscope.plots.drawing.chart_view import ChartView
from fitscope.plots.plot import Plot
from fitscope.plots.theme import LIGHT
from fitscope.project.atomic import replacing

Size = tuple[int, int]

SIZE = (640, 440)
LOGICAL_DPI, PRINT_DPI = 96, 300
MARGIN = 8
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # Qt writes them as they are
INCHES_PER_METRE = 1 / 0.0254


@dataclass(frozen=True)
class Labels:
    title: str = ""
    x: str = ""
    y: str = ""


def labels_of(plot: Plot, chart: Chart) -> Labels:
    """The chart's own. An axis that its panels label differently has "", which keeps those labels."""
    return Labels(plot.title, shared_label(chart, "x"), shared_label(chart, "y"))


def figure_image(chart: Chart, labels: Labels, size: Size = SIZE, dpi: int = PRINT_DPI) -> QImage:
    """`size` is in logical pixels, 96 to the inch."""
    image = QImage(QSize(*size) * (dpi / LOGICAL_DPI), QImage.Format.Format_RGB32)
    if image.isNull():
        raise InputError(f"A figure of {size[0]:,} × {size[1]:,} at {dpi} dpi cannot be made. Choose another size.")
    with _view(chart, labels, size) as view:
        _set_dpi(image, view.logicalDpiX())  # text is sized by the device, and must match the layout
        _paint(view, image)
    _set_dpi(image, dpi)
    return image


def save_figure(chart: Chart, labels: Labels, path: str | Path, size: Size = SIZE, on_gui: OnGui = directly) -> None:
    """As .png, .svg or .pdf. From a worker thread, `on_gui` runs the painting on the GUI thread."""
    painters: dict[str, Callable[..., QImage | bytes]] = {".png": figure_image, ".svg": _svg, ".pdf": _pdf}
    painted = on_gui(partial(painters[suffix_among(painters, path, "A figure")], chart, labels, size))
    with replacing(path) as file:
        file.write(png_of(painted) if isinstance(painted, QImage) else painted)


def without_gestures(text: str) -> str:
    """`text` without its sentences about dragging and clicking, which mean nothing on paper."""
    return re.sub(r"(^|(?<=\.) )(Drag|Click) [^.]*\.", "", text).strip()


def png_of(image: QImage) -> bytes:
    buffer = memory_file()
    if not image.save(buffer, "PNG"):  # type: ignore[call-overload]
        raise InputError("The figure could not be encoded as a PNG. Choose a smaller size.")
    return content_of(buffer)


def memory_file() -> QBuffer:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    return buffer


def content_of(buffer: QBuffer) -> bytes:
    return bytes(buffer.data().data())


def pdf_writer(buffer: QBuffer, title: str, page: QPageSize, dpi: int) -> QPdfWriter:
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setCreator(f"fitscope {__version__}")
    writer.setResolution(dpi)
    writer.setPageSize(page)
    writer.setPageMargins(QMarginsF())
    return writer


def require_application() -> None:
    """The command line has no application yet, and perhaps no display."""
    if QApplication.instance() is None:
        if os.name == "nt":  # there, the offscreen platform finds no fonts by itself
            os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))
        QApplication(["fitscope", "-platform", "offscreen"])


def screen_dpi() -> int:
    require_application()
    return round(QApplication.primaryScreen().logicalDotsPerInchY())


def _svg(chart: Chart, labels: Labels, size: Size) -> bytes:
    buffer, generator = memory_file(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # 1.1 can clip
    with _view(chart, labels, size) as view:
        generator.setOutputDevice(buffer)
        generator.setResolution(view.logicalDpiX())
        generator.setSize(QSize(*size))
        generator.setViewBox(QRect(0, 0, *size))
        generator.setTitle(labels.title)
        generator.setDescription(f"Drawn by fitscope {__version__}")
        _paint(view, generator)
        family = html.escape(view.fontInfo().family())
    # Qt writes aliases such as "Sans Serif", for which a browser falls back on a serif font.
    named = f"font-family=\"'{family}', Arial, sans-serif\"".encode()
    svg = re.sub(rb'(?<= )font-family="[^"]*"', lambda _: named, content_of(buffer))
    return NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", svg.decode(errors="replace")).encode()


def _pdf(chart: Chart, labels: Labels, size: Size) -> bytes:
    buffer = memory_file()
    page = QPageSize(QSizeF(*size) / LOGICAL_DPI, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch)
    with _view(chart, labels, size) as view:
        _paint(view, pdf_writer(buffer, labels.title, page, view.logicalDpiX()))
    return content_of(buffer)


@contextmanager
def _view(chart: Chart, labels: Labels, size: Size) -> Iterator[ChartView]:
    require_application()
    view = ChartView(LIGHT, title=labels.title)
    try:
        view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        view.resize(size[0] - 2 * MARGIN, size[1] - 2 * MARGIN)
        view.show()
        view.set_chart(_labelled(chart, labels))
        for _ in range(3):  # ticks depend on a panel's size, and its size on the ticks
            for item in (*view.panels, view.ci):
                QCoreApplication.sendPostedEvents(item, QEvent.Type.LayoutRequest)
                QGraphicsWidget.layout(item).activate()
        yield view
    finally:
        shiboken6.delete(view)  # not left to the cycle collector, which may run on any thread


def _paint(view: ChartView, device: QPaintDevice) -> None:
    for item in view.scene().items():
        if hasattr(item, "setExportMode"):
            item.setExportMode(True, {"antialias": True})
    whole = view.rect().adjusted(-MARGIN, -MARGIN, MARGIN, MARGIN)
    with QPainter(device) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.LosslessImageRendering)
        painter.scale(device.width() / whole.width(), device.height() / whole.height())
        painter.translate(MARGIN, MARGIN)
        painter.fillRect(whole, Qt.GlobalColor.white)
        view.scene().render(painter, QRectF(view.rect()), QRectF(view.rect()))
        view.drawForeground(painter, QRectF(view.rect()))


def _set_dpi(image: QImage, dpi: int) -> None:
    image.setDotsPerMeterX(round(dpi * INCHES_PER_METRE))
    image.setDotsPerMeterY(round(dpi * INCHES_PER_METRE))


def _labelled(chart: Chart, labels: Labels) -> Chart:
    def labelled(axis: Axis, side: str) -> Axis:
        label = getattr(labels, side)
        return axis if label == shared_label(chart, side) else replace(axis, label=label)

    panels = [replace(panel, x=labelled(panel.x, "x"), y=labelled(panel.y, "y")) for panel in chart.panels]
    return replace(chart, panels=panels, caption=without_gestures(chart.caption))
