"""A typeset formula. It is drawn from outlines, so it is sharp at any scale and needs no installed font."""

from functools import lru_cache

from PySide6.QtCore import QRectF, QSize, QSizeF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QSizePolicy, QWidget

from fitscope.ui.look import look

EM = 100  # the size of the outlines, large enough that rounding does not show


@lru_cache(maxsize=64)
def typeset(latex: str, colour: str) -> bytes:
    import ziamath  # it loads its font on import

    ziamath.config.svg2 = False  # Qt reads SVG Tiny, which has no <symbol>
    return ziamath.Latex(latex, size=EM, color=colour).svg().encode()


class Formula(QWidget):
    """A little larger than the text around it, unless it has to shrink to fit."""

    def __init__(self) -> None:
        super().__init__()
        self._latex, self._renderer = "", QSvgRenderer(self)
        self.setAccessibleName("Formula")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        look().changed.connect(self._load)

    def show_formula(self, latex: str) -> None:
        self._latex = latex
        self.setAccessibleDescription(latex)
        self.setVisible(bool(latex))
        self._load()

    def sizeHint(self) -> QSize:
        return self._natural_size().toSize()

    def paintEvent(self, _: QPaintEvent) -> None:
        size = self._natural_size()
        size *= min(1.0, self.width() / max(size.width(), 1))
        with QPainter(self) as painter:
            self._renderer.render(painter, QRectF(0, (self.height() - size.height()) / 2, size.width(), size.height()))

    def _natural_size(self) -> QSizeF:
        return self._renderer.viewBoxF().size() * (1.2 * self.fontInfo().pixelSize() / EM)

    def _load(self) -> None:
        if self._latex:
            self._renderer.load(typeset(self._latex, look().theme.roles["text"]))
            self.updateGeometry()
            self.update()
