"""Taking work out of the window: predictions, reports and figures."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from PySide6.QtWidgets import QApplication

from fitscope.data.reading import Choice, ReadOptions
from fitscope.errors import InputError
from fitscope.export import figures, predictions
from fitscope.export.chart_table import chart_numbers
from fitscope.export.formats import export
from fitscope.export.predictions import Predicted
from fitscope.export.tables import save_table
from fitscope.project.atomic import refuse_overwriting
from fitscope.ui.dialogs.figure import FigureDialog
from fitscope.ui.dialogs.files import TABLE_KINDS, ask_where, ask_which
from fitscope.ui.dialogs.predictions import PredictionsDialog
from fitscope.ui.dialogs.question import ask
from fitscope.ui.files.documents import TABLES
from fitscope.ui.files.saving import Saving
from fitscope.ui.flow.session import Session
from fitscope.ui.jobs import Job, once
from fitscope.ui.shell.frame import Frame
from fitscope.ui.workspace.card import Card

KINDS = {".html": "Web page", ".pdf": "PDF", ".xlsx": "Excel workbook", ".py": "Python script"}


class Exporting:
    def __init__(self, window: Frame, session: Session, saving: Saving) -> None:
        self._window, self._session, self._saving = window, session, saving
        self._latest, self._has_failed = "", False

    def after_asking(self, then: Callable[[], object]) -> None:
        """Do `then`, which would drop an export that is being written, once the user has said what to do with that."""
        if not self._window.files.is_writing:
            then()
            return

        def finish() -> None:
            self._window.files.when_idle(lambda: self._has_failed or then())  # stay open to show a failure

        self._has_failed = False
        text = f"{Path(self._latest).name} is still being written."
        answers = ("Finish it, then close", finish), ("Close without it", then)
        ask(self._window, "An export is under way", text, *answers)

    def export(self, suffix: str) -> None:
        self._saving.when_settled(partial(self._export, suffix))

    def _export(self, suffix: str) -> None:
        project = self._session.project
        if suffix == ".csv":
            self._save_table(lambda: predictions.training_table(project), "fitted")
        elif path := ask_where(self._window, "Export", project.state.source, {suffix: KINDS[suffix]}, "fit"):
            self._write(path, lambda: export(project, path, on_gui=self._window.files.on_gui))

    def predict_file(self) -> None:
        self._saving.take_typing()
        if path := ask_which(self._window, "Rows to predict", f"Tables ({TABLES})"):
            self._predict(partial(predictions.predict_file, self._session.project, path), ReadOptions(), path)

    def predict_pasted(self) -> None:
        self._saving.take_typing()
        if text := QApplication.clipboard().text():
            self._predict(partial(predictions.predict_pasted, self._session.project, text), ReadOptions())
        else:
            self._window.report(InputError("There is nothing to predict. Copy some rows, with their header, first."))

    def figure(self, card: Card, how: str) -> None:
        chart, labels = card.chart, figures.labels_of(card.plot, card.chart)
        if how == "copy":
            QApplication.clipboard().setImage(figures.figure_image(chart, labels))
            self._window.status.showMessage("Copied the figure", 4000)
        elif how == "numbers":
            self._save_table(lambda: chart_numbers(chart), card.plot.key)
        else:
            dialog = FigureDialog(chart, labels, self._session.state.source, card.plot.key, self._window)
            dialog.saved.connect(self._window.status.announce_saved)
            dialog.open()

    def _predict(self, predict: Callable[..., Predicted], options: ReadOptions, path: str | None = None) -> None:
        def reread(choice: Choice) -> None:
            self._predict(predict, choice.applied_to(options), path)

        def show(predicted: Predicted) -> None:
            save = partial(self._save_table, lambda: predicted.frame, "predictions", path)
            PredictionsDialog(predicted, self._window, save, reread).show()

        self._window.files.submit(Job("Predicting", once(predict, options), show))

    def _save_table(self, make: Callable[[], pd.DataFrame], ending: str, read_from: str | None = None) -> None:
        source = self._session.state.source
        if path := ask_where(self._window, "Save the table", source, TABLE_KINDS, ending):

            def save() -> None:
                refuse_overwriting(path, read_from)
                source.protect(path)
                save_table(make(), path)

            self._write(path, save)

    def _write(self, path: str, write: Callable[[], object]) -> None:
        def failed(error: Exception) -> None:
            self._has_failed = True
            self._window.report(error)

        self._latest = path
        done = partial(self._window.status.announce_saved, path)
        self._window.files.submit(Job("Exporting", once(write), done=done, failed=failed, writes=True))
