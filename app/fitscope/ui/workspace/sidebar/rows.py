"""How the rows are validated, grouped and ordered. Folded, it still says what is in force."""

from typing import Any

from fitscope.analysis.splitting import Splitter
from fitscope.ui.flow.feeds import COVARIANCE, SPLITTER
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.section import Section
from fitscope.ui.workspace.sidebar.forms import rows_form


class Rows(Section):
    def __init__(self, session: Session) -> None:
        found: dict[str, Any] = {}
        form = rows_form(session, found)
        super().__init__("Rows", "How the model is tested on rows that it has not seen.", form)
        self.setObjectName("rows_section")
        self._found, self.refresh = found, form.refresh
        session.follow(SPLITTER, self._show_splitter)
        session.follow(COVARIANCE, lambda own: self._show(own if isinstance(own, dict) else {"covariance": None}))

    def _show_splitter(self, splitter: object) -> None:
        if isinstance(splitter, Splitter):
            self.summarise(splitter.summary)
            self._show(splitter.options)
        else:
            self.summarise("")
            self._found.clear()

    def _show(self, found: dict[str, Any]) -> None:
        if not found.items() <= self._found.items():
            self._found |= found
            self.refresh()
