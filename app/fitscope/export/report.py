"""The report, as one HTML file or as a PDF."""

import base64
import re
from collections.abc import Callable
from functools import partial
from typing import BinaryIO, TypeVar

from PySide6.QtCore import QEventLoop, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QImage,
    QPageSize,
    QPainter,
    QTextBlock,
    QTextBlockFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTableFormat,
    QTransform,
)

from fitscope.export import figures
from fitscope.export.contents import contents
from fitscope.export.document import Figures
from fitscope.export.figures import LOGICAL_DPI, Size
from fitscope.export.on_gui import OnGui
from fitscope.export.page import BROWSER_STYLE, Picture, page
from fitscope.plots.theme import LIGHT
from fitscope.progress import report, steps
from fitscope.project.file import Project

FIGURE, FIGURE_DPI = (520, 370), 2 * LOGICAL_DPI
FIGURE_ON_PAPER = (326, 232)
MARGIN = 56  # about 15 mm
LINE, CAPTION = 14, 46
IMAGE = "\N{OBJECT REPLACEMENT CHARACTER}"
PAPER_STYLE = """
body { font-size: 8.5pt; }
h2 { margin-top: 20px; }
.subtitle { font-size: 10pt; }
.note { font-size: 7.5pt; }
td.line, th { padding: 3px 5px; }
td.figure p { margin: 0 10px; }
"""

Format = TypeVar("Format", QTextBlockFormat, QTextTableFormat)


def write_html(project: Project, file: BinaryIO, on_gui: OnGui) -> None:
    def embed(image: QImage) -> str:
        return f"data:image/png;base64,{base64.b64encode(figures.png_of(image)).decode()}"

    file.write(page(contents(project), partial(_draw, on_gui, embed, FIGURE), BROWSER_STYLE).encode())


def write_pdf(project: Project, file: BinaryIO, on_gui: OnGui) -> None:
    """A text document is no widget, so it is set and painted on the calling thread."""
    document, images = contents(project), list[QImage]()

    def keep(image: QImage) -> str:
        images.append(image)
        return f"figure{len(images)}"

    # Qt takes a pixel to be the screen's. So the page is set at that resolution, with larger points, and then scaled.
    dpi = on_gui(figures.screen_dpi)
    zoom = LOGICAL_DPI / dpi
    style = re.sub(r"[\d.]+(?=pt)", lambda size: f"{float(size[0]) * zoom:.3f}", PAPER_STYLE)
    markup = page(document, partial(_draw, on_gui, keep, FIGURE_ON_PAPER), style)
    report("Setting the pages")
    QEventLoop()  # gives a plain thread the event dispatcher that the layout's timers expect
    buffer, text = figures.memory_file(), QTextDocument()
    writer = figures.pdf_writer(buffer, document.title, QPageSize(QPageSize.PageSizeId.A4), dpi)
    body = QRectF(0, 0, round(writer.width() * zoom) - 2 * MARGIN, round(writer.height() * zoom) - 2 * MARGIN)
    text.documentLayout().setPaintDevice(writer)
    text.setUseDesignMetrics(True)
    text.setDocumentMargin(0)
    text.setIndentWidth(16)
    text.setPageSize(QSizeF(body.size()))
    for count, image in enumerate(images, 1):
        text.addResource(QTextDocument.ResourceType.ImageResource, QUrl(f"figure{count}"), image)
    text.setHtml(markup)
    _mend_page_breaks(text)
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for index in steps("Writing the pages", range(text.pageCount())):
            if index:
                writer.newPage()
            painter.setTransform(QTransform.fromScale(1 / zoom, 1 / zoom))
            _footer(painter, document.title, f"{index + 1} of {text.pageCount()}", body.translated(MARGIN, MARGIN))
            painter.translate(MARGIN, MARGIN - index * body.height())
            text.drawContents(painter, body.translated(0, index * body.height()))
    file.write(figures.content_of(buffer))


def _draw(on_gui: OnGui, address: Callable[[QImage], str], shown: Size, block: Figures) -> list[Picture]:
    """Only the painting goes to the GUI thread, a figure at a time. Plots that do not apply are left out."""
    pictures = []
    for plot in steps("Drawing the figures", block.plots):
        if (chart := plot.chart(block.scene)).panels:
            image = on_gui(partial(figures.figure_image, chart, figures.labels_of(plot, chart), FIGURE, FIGURE_DPI))
            pictures.append(Picture(address(image), plot.title, figures.without_gestures(plot.tip), shown))
    return pictures


def _mend_page_breaks(text: QTextDocument) -> None:
    """A heading stays with what follows it, and a figure with its caption."""
    layout, height = text.documentLayout(), text.pageSize().height()

    def is_cut(first: QTextBlock, last: QTextBlock, spare: float) -> bool:
        top, bottom = layout.blockBoundingRect(first).top(), layout.blockBoundingRect(last).bottom()
        return top // height != (bottom + spare) // height

    block = text.begin()
    while (following := block.next()).isValid():
        is_heading = block.blockFormat().headingLevel() > 1
        lead = following if is_heading else block
        has_figure = lead.text() == IMAGE
        if (is_heading or has_figure) and is_cut(block, lead, CAPTION if has_figure else 4 * LINE):
            cursor = QTextCursor(block)
            if is_heading:
                cursor.setBlockFormat(_on_a_new_page(block.blockFormat()))
            else:
                cursor.currentTable().setFormat(_on_a_new_page(cursor.currentTable().format()))
            text.markContentsDirty(0, text.characterCount())  # laid out again in part, it loses later headings
        block = following


def _on_a_new_page(format: Format) -> Format:
    format.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
    return format


def _footer(painter: QPainter, title: str, count: str, body: QRectF) -> None:
    font, line = QFont(), QRectF(body.left(), body.bottom() + MARGIN / 3, body.width(), MARGIN / 2)
    font.setPixelSize(9)
    painter.setFont(font)
    painter.setPen(LIGHT.colour("muted"))
    title = QFontMetrics(font).elidedText(" ".join(title.split()), Qt.TextElideMode.ElideRight, int(body.width()) - 100)
    painter.drawText(line, Qt.AlignmentFlag.AlignLeft, title)
    painter.drawText(line, Qt.AlignmentFlag.AlignRight, count)
