"""The manual: the pages of docs/, offline."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QKeySequence, QShortcut, QTextDocument
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from fitscope.ui.widgets.basics import row
from fitscope_resources import MANUAL

ORDER = (
    "tour",
    "reading-files",
    "rows",
    "terms",
    "classes-and-counts",
    "findings",
    "exports",
    "lessons",
    "mathematics",
    "python",
    "command-line",
    "limits",
)
PICTURE_WIDTH = 760


class Pages(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Screenshots are scaled to the page."""
        if kind != QTextDocument.ResourceType.ImageResource:
            return super().loadResource(kind, name)
        ratio, image = self.devicePixelRatioF(), QImage(str(MANUAL / "images" / Path(QUrl(name).path()).name))
        image = image.scaledToWidth(round(PICTURE_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("fitscope manual")
        self._paths = sorted(MANUAL.glob("*.md"), key=lambda path: ((*ORDER, path.stem).index(path.stem), path.stem))
        self.contents, self.page = QListWidget(), Pages(openLinks=False)
        self.contents.setMaximumWidth(210)
        self.contents.setSpacing(3)
        self.contents.setAccessibleName("Contents")
        self.page.setAccessibleName("Page")
        self.page.document().setDocumentMargin(18)
        for path in self._paths:
            self.contents.addItem(path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# "))
        self.contents.currentRowChanged.connect(lambda at: self.page.setSource(QUrl.fromLocalFile(self._paths[at])))
        self.page.anchorClicked.connect(self._follow)
        for keys, action in (("Ctrl++", self.page.zoomIn), ("Ctrl+=", self.page.zoomIn), ("Ctrl+-", self.page.zoomOut)):
            QShortcut(QKeySequence(keys), self, action)
        self.setLayout(row(self.contents, self.page, margins=(8, 8, 8, 8)))
        self.resize(1060, 660)
        self.contents.setCurrentRow(0)

    def _follow(self, link: QUrl) -> None:
        names = [path.name for path in self._paths]
        if link.fileName() in names:
            self.contents.setCurrentRow(names.index(link.fileName()))
