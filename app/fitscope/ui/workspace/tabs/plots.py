"""A tab's plots, in a grid."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QGridLayout, QSplitter, QWidget

from fitscope.plots.catalogue import plots_of
from fitscope.plots.plot import Plot
from fitscope.project.view import Tab
from fitscope.ui.flow.session import Session
from fitscope.ui.workspace.card import Card, Export


class PlotGrid(QWidget):
    """A card is made when its plot is first shown."""

    arranged = Signal()

    def __init__(self, session: Session, tab: Tab, export: Export) -> None:
        super().__init__()
        self._session, self._tab, self._export = session, tab, export
        self._cards: dict[Plot, Card] = {}
        self.plots: tuple[Plot, ...] = ()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(6)
        session.viewed.connect(self._arrange)

    def follow(self, widget: QWidget) -> None:
        """Come after `widget` in the order of the Tab key."""
        for plot in self.plots:
            widget = self._cards[plot].follow(widget)

    def below(self, above: QWidget, sizes: list[int]) -> QSplitter:
        """The plots under another widget, which is hidden while one of them is enlarged."""
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=6)
        splitter.addWidget(above)
        splitter.addWidget(self)
        splitter.setSizes(sizes)
        self.setMinimumHeight(150)
        self.arranged.connect(lambda: above.setVisible(all(p.key != self._session.view.enlarged for p in self.plots)))
        return splitter

    def showEvent(self, _: object) -> None:
        self._arrange()

    def _arrange(self) -> None:
        if self._session.view.tab != self._tab:
            return
        plots = plots_of(self._tab, self._session.scene)
        if plots != self.plots:
            if self.isAncestorOf(QApplication.focusWidget() or self.window()):
                self.setFocus()  # or Qt would pass it to the next button, which the space bar would then press
            for plot in self.plots:
                self._grid.removeWidget(self._cards[plot])
                self._cards[plot].setVisible(plot in plots)
            self.plots, columns = plots, 2 if len(plots) == 4 else 3
            for index, plot in enumerate(plots):
                if plot not in self._cards:
                    self._cards[plot] = Card(self._session, plot, self._export)
                is_led = self._tab in (Tab.FIT, Tab.DIAGNOSTICS) and len(plots) == 3  # the first has the top to itself
                place = ((0, 0, 1, 2), (1, 0, 1, 1), (1, 1, 1, 1))[index] if is_led else (*divmod(index, columns), 1, 1)
                self._grid.addWidget(self._cards[plot], *place)
                self._cards[plot].show()
            for at, stretch in enumerate((5, 3) if self._tab == Tab.PROFILER else ()):
                self._grid.setColumnStretch(at, stretch if len(plots) > 1 else 0)
            self.arranged.emit()
        for plot in plots:
            self._cards[plot].view.editing = self._session.view.editing
