"""The pinned models, ranked."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QFrame

from fitscope.analysis.compare import Comparison
from fitscope.analysis.listing import Listing
from fitscope.analysis.spec import Spec
from fitscope.plots.comparing.comparison import RANKING
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import ElidedLabel, button, column, label, row
from fitscope.ui.widgets.listing import ListingView
from fitscope.ui.workspace.fading import Fading


class Ranking(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._pins: list[Spec | None] = []  # of each entry
        self.setObjectName("card")
        self.table, self._note = ListingView("Ranking"), label(style="muted", wrap=True)
        self._unpin = button("Unpin", "Take the selected model out of the comparison.", self._unpin_selected)
        self._clear = button("Clear", "Unpin every model.", lambda: self._keep(()))
        header = row(
            ElidedLabel(
                "Ranking", "title", "The pinned models on the same rows and folds. Click one to bring it back."
            ),
            button("Try all", "Pin OLS, ridge, lasso, a polynomial and a forest.", session.try_all, "primary"),
            button("Pin this fit", "Add the current model to the comparison.", session.pin),
            self._unpin,
            self._clear,
        )
        self.setLayout(column(header, self.table, self._note, margins=(10, 6, 8, 8)))
        Fading(self.table, session, RANKING)
        self.table.clicked.connect(self._bring_back)
        self.table.activated.connect(self._bring_back)
        session.follow(RANKING, self._show)
        self._show(session.value(RANKING))

    def _show(self, value: Any) -> None:
        if isinstance(value, Comparison):
            self._pins = [entry.spec for entry in value.entries]
            self.table.show_listing(value.listing(), [entry.pin for entry in value.entries])
            self._note.setText(" ".join([value.basis, *dict.fromkeys(value.skipped.values())]))
        else:
            self._pins = []
            self.table.show_listing(Listing("", [], {}))
            self._note.setText(value or "Working…")
        pins = self._session.state.pins
        self._clear.setEnabled(bool(pins))
        self._unpin.setEnabled(self._session.state.spec.identity in (pin.identity for pin in pins))

    def _bring_back(self, index: QModelIndex) -> None:
        if spec := self._pins[self.table.contents.order[index.row()]]:
            self._session.change("Bring back a pinned model", lambda state: replace(state, spec=spec))
            self._unpin.setEnabled(True)

    def _unpin_selected(self) -> None:
        state = self._session.state
        self._keep(tuple(spec for spec in state.pins if spec.identity != state.spec.identity))

    def _keep(self, pins: tuple[Spec, ...]) -> None:
        self._session.change("Unpin", lambda state: replace(state, pins=pins))
