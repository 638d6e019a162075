"""The parts of the result panel that are there only when they are asked for."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame, QLayout

from fitscope.analysis.linear.suggestions import CAUTION
from fitscope.errors import Remedy
from fitscope.plots.plot import Feed
from fitscope.ui.flow.feeds import MEANS, SUGGESTIONS
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import ElidedLabel, button, clear, column, holding, label, link, row
from fitscope.ui.widgets.listing import ListingView
from fitscope.ui.workspace.fading import Fading

MOST_ROWS = 8


class _Asked(QFrame):
    def __init__(self, session: Session, feed: Feed[Any], title: str, body: QLayout, close: Callable[[], None]) -> None:
        super().__init__()
        self._session, self.title, self.note = session, ElidedLabel(title, "title"), label(style="muted", wrap=True)
        closing, held = button("×", "Hide this.", close, "link"), holding(body)
        closing.setAccessibleName(f"Hide {title.lower()}")
        self.setLayout(column(row(self.title, closing), held, self.note, spacing=2, margins=(0, 4, 0, 6)))
        Fading(held, session, feed)
        self.hide()


class Means(_Asked):
    def __init__(self, session: Session) -> None:
        self.means, self.differences = ListingView("Adjusted means"), ListingView("Differences")
        super().__init__(
            session, MEANS, "Adjusted means", column(self.means, self.differences), lambda: session.look(means=None)
        )
        session.follow(MEANS, self._show)
        session.viewed.connect(lambda: self._show(session.value(MEANS)))

    def _show(self, value: object) -> None:
        self.setVisible(self._session.view.means is not None and bool(value))
        for view in (self.means, self.differences):
            view.setVisible(isinstance(value, tuple))
        self.note.setText(value if isinstance(value, str) else "")
        if isinstance(value, tuple) and not self.isHidden():
            self.title.setText(value[0])
            self.note.setText(value[1].note)
            for view, listing in zip((self.means, self.differences), value[1:], strict=True):
                view.show_listing(listing)
                view.set_rows(MOST_ROWS, MOST_ROWS)


class Suggestions(_Asked):
    def __init__(self, session: Session) -> None:
        self._list, self._shown = column(spacing=0), object()
        super().__init__(session, SUGGESTIONS, "Suggested terms", self._list, lambda: session.look(suggests=False))
        session.follow(SUGGESTIONS, self._show)
        session.viewed.connect(lambda: self._show(session.value(SUGGESTIONS)))

    def _show(self, value: Any) -> None:
        self.setVisible(self._session.view.suggests and self._session.state.spec.uses("degree"))
        if value is self._shown:
            return
        self._shown = value
        clear(self._list)
        for found in value if isinstance(value, list) else ():
            add = link(found.remedy.label, 22, partial(self._add, found.remedy))
            self._list.addWidget(holding(row(add, None, label(found.text, "muted"), spacing=2)))
        nothing = "No curve, logarithm or interaction that was tried clearly lowers the error."
        self.note.setText(
            "Trying terms…" if value is None else value if isinstance(value, str) else CAUTION if value else nothing
        )

    def _add(self, remedy: Remedy) -> None:
        if self._session.is_current and self._session.is_fresh(SUGGESTIONS):
            self._session.remedy(remedy)
