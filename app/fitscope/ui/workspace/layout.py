"""The window once a table is open: controls, tabs and the result."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QByteArray, QSignalBlocker
from PySide6.QtWidgets import QPushButton, QSplitter, QTabWidget, QWidget

from fitscope.plots.catalogue import page_of, pages_of, plots_of
from fitscope.plots.chart import named
from fitscope.project.view import Tab
from fitscope.ui import preferences
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import button, clear, column, holding, row, tooltip
from fitscope.ui.widgets.picker import Picker
from fitscope.ui.workspace.card import Export
from fitscope.ui.workspace.results.panel import ResultPanel
from fitscope.ui.workspace.sidebar.panel import Sidebar
from fitscope.ui.workspace.tabs.compare import Ranking
from fitscope.ui.workspace.tabs.data import Rows
from fitscope.ui.workspace.tabs.plots import PlotGrid
from fitscope.ui.workspace.tabs.profiler import Typing

Command = Callable[[], None]
TAB_TIPS = {
    Tab.FIT: "The main pictures of this model.",
    Tab.DIAGNOSTICS: "Whether the model's assumptions hold, and why it is as good as it is.",
    Tab.DATA: "See, filter and fix the rows.",
    Tab.PROFILER: "What the model would predict if a feature were different.",
    Tab.COMPARE: "Rank models on the same rows and folds, and see how much they vary.",
}
TO_ONE_ROW: dict[str, Any] = {"tab": Tab.DIAGNOSTICS, "page": "One row", "enlarged": None}


class Workspace(QSplitter):
    def __init__(self, session: Session, width: int, export: Export, show_reading: Command, go_home: Command) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=6)
        self._session, self._export, self._show_reading = session, export, show_reading
        self.sidebar, self.tabs, self.results = (
            Sidebar(session, show_reading, go_home),
            QTabWidget(),
            ResultPanel(session),
        )
        self.tabs.tabBar().setAccessibleName("Tabs")
        self.tabs.tabBar().setDrawBase(False)
        for index, tab in enumerate(Tab):
            self.tabs.addTab(holding(column()), tab.capitalize())
            self.tabs.setTabToolTip(index, tooltip(TAB_TIPS[tab]))
        tip = "Drag points in the fit, click to add one, and right-click to delete one."
        self._editing = button("Edit points", tip, lambda: session.look(editing=not session.view.editing))
        self._editing.setCheckable(True)
        self._brush = Picker("Class to add", "The class of the points that a click adds.")
        self._all = button("All plots", "Bring back the plots that are hidden.", self._show_all, "link")
        tip = "See the selected row's path, its rectangle and its votes."
        self._follow = button("Follow this row", tip, lambda: session.look(**TO_ONE_ROW), "link")
        self._pages, self._page_buttons = row(spacing=3), dict[str, QPushButton]()
        self._brush.chosen.connect(lambda label: session.look(brush=label))
        self._corner = holding(
            row(self._all, self._follow, self._pages, self._brush, self._editing, margins=(0, 0, 0, 5))
        )
        self.tabs.setCornerWidget(self._corner)
        for part in (self.sidebar, self.tabs, self.results):
            self.addWidget(part)
        self.setStretchFactor(1, 1)
        sides = [max(n * self.fontMetrics().horizontalAdvance("0"), width * n // 170) for n in (32, 44)]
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
        pages = pages_of(view.tab, self._session.scene)
        page_open = page_of(pages, view)
        self._offer_pages(list(pages) if len(pages) > 1 else [], page_open)
        self._all.setVisible(len(plots_of(view.tab, self._session.scene)) < len(pages.get(page_open, ())))
        has_trees = result is not None and TO_ONE_ROW["page"] in result.spec.kind.diagnostic_plots
        self._follow.setVisible(has_trees and view.row is not None and view.tab != Tab.DIAGNOSTICS and not view.editing)
        self._brush.setVisible(view.tab == Tab.FIT and view.editing and bool(labels))
        self._brush.offer(named(labels), view.brush if view.brush in labels else next(iter(labels), None))

    def _show_all(self) -> None:
        view, scene = self._session.view, self._session.scene
        pages = pages_of(view.tab, scene)
        page = page_of(pages, view)
        here = {plot.key for plot in pages[page]}
        hidden = view.hidden if view.enlarged else tuple(key for key in view.hidden if key not in here)
        self._session.look(enlarged=None, hidden=hidden, page=page or view.page)

    def _offer_pages(self, pages: list[str], current: str) -> None:
        if pages != list(self._page_buttons):
            clear(self._pages)
            self._page_buttons = {
                page: button(page, f"Show the plots about {page.lower()}.", partial(self._turn_to, page))
                for page in pages
            }
            before: QWidget = self._follow
            for own in self._page_buttons.values():
                own.setCheckable(True)
                self._pages.addWidget(own)
                self.setTabOrder(before, before := own)
        for page, own in self._page_buttons.items():
            own.setChecked(page == current)

    def _turn_to(self, page: str) -> None:
        self._session.look(page=page, enlarged=None)
        for name, own in self._page_buttons.items():  # a new model may have taken that page away
            if name == page:
                own.setChecked(True)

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
