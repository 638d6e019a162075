"""The window once a table is open: controls, tabs and the result."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QSignalBlocker
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from fitscope.plots.chart import named
from fitscope.project.view import Tab
from fitscope.ui import preferences
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import button, column, holding, row, tooltip
from fitscope.ui.widgets.picker import Picker
from fitscope.ui.workspace.card import Export
from fitscope.ui.workspace.results import ResultPanel
from fitscope.ui.workspace.sidebar.panel import Sidebar
from fitscope.ui.workspace.tabs.compare import Ranking
from fitscope.ui.workspace.tabs.data import Rows
from fitscope.ui.workspace.tabs.plots import PlotGrid
from fitscope.ui.workspace.tabs.profiler import Typing

TAB_TIPS = {
    Tab.FIT: "The four pictures of this model.",
    Tab.DIAGNOSTICS: "Whether the model's assumptions hold, and why it is as good as it is.",
    Tab.DATA: "See, filter and fix the rows.",
    Tab.PROFILER: "What the model would predict if a feature were different.",
    Tab.COMPARE: "Rank models on the same rows and folds, and see how much they vary.",
}


class Workspace(QSplitter):
    def __init__(self, session: Session, width: int, export: Export, show_reading: Callable[[], None]) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=6)
        self._session, self._export, self._show_reading = session, export, show_reading
        self.sidebar, self.tabs, self.results = Sidebar(session, show_reading), QTabWidget(), ResultPanel(session)
        self.tabs.tabBar().setAccessibleName("Tabs")
        self.tabs.tabBar().setDrawBase(False)
        for index, tab in enumerate(Tab):
            self.tabs.addTab(holding(column()), tab.capitalize())
            self.tabs.setTabToolTip(index, tooltip(TAB_TIPS[tab]))
        tip = "Drag points in the fit, click to add one, and right-click to delete one."
        self._editing = button("Edit points", tip, lambda: session.look(editing=not session.view.editing))
        self._editing.setCheckable(True)
        self._brush = Picker("Class to add", "The class of the points that a click adds.")
        self._all = button("All plots", "Go back from the enlarged plot.", lambda: session.look(enlarged=None), "link")
        self._brush.chosen.connect(lambda label: session.look(brush=label))
        self._corner = holding(row(self._all, self._brush, self._editing, margins=(0, 0, 0, 5)))
        self.tabs.setCornerWidget(self._corner)
        for part in (self.sidebar, self.tabs, self.results):
            self.addWidget(part)
        self.setStretchFactor(1, 1)
        sides = [max(n * self.fontMetrics().horizontalAdvance("0"), width * n // 170) for n in (32, 39)]
        self.setSizes([sides[0], 1, sides[1]])
        if isinstance(saved := preferences.settings().value("panels"), QByteArray):
            self.restoreState(saved)
        self.tabs.currentChanged.connect(lambda index: session.look(tab=list(Tab)[index], enlarged=None))
        session.viewed.connect(self._show_view)

    def _show_view(self) -> None:
        view, result = self._session.view, self._session.result
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(list(Tab).index(view.tab))
        page = self.tabs.currentWidget().layout()
        if page is not None and not page.count():
            page.addWidget(self._page(view.tab))
        labels = result.problem.target.labels if result else []
        self._editing.setChecked(view.editing)
        self._editing.setVisible(view.tab == Tab.FIT)
        self._all.setVisible(view.enlarged is not None)
        self._brush.setVisible(view.tab == Tab.FIT and view.editing and bool(labels))
        self._brush.offer(named(labels), view.brush if view.brush in labels else next(iter(labels), None))

    def _page(self, tab: Tab) -> QWidget:
        """Made when it is first opened."""
        grid = PlotGrid(self._session, tab, self._export)
        grid.arranged.connect(lambda: grid.follow(self._editing))
        if tab == Tab.DATA:
            return grid.below(Rows(self._session, self._show_reading), [560, 440])
        if tab == Tab.PROFILER:
            page = column(Typing(self._session), grid)
            page.setStretch(1, 1)
            return holding(page)
        return grid.below(Ranking(self._session), [380, 620]) if tab == Tab.COMPARE else grid
