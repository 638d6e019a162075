"""`fitscope --self-test [FOLDER]`: work the real window through all that could be missing from the executable."""

import faulthandler
import io
import logging
import os
import pkgutil
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib import import_module
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QTextBrowser, QWidget

import fitscope
from fitscope import cli
from fitscope.ui.application import application
from fitscope.ui.window import MainWindow
from fitscope_resources import MANUAL, lesson_titles, samples

W = TypeVar("W", bound=QWidget)

MOST_SECONDS = 600  # only a hang takes this long
SIGNATURES = {".html": b"<!doctype", ".pdf": b"%pdf", ".xlsx": b"pk", ".py": b"", ".csv": b""}


def main(folder: str | None = None) -> int:
    """What it saves and exports, and a picture of the window at each check, stay in `folder` if there is one."""
    faulthandler.enable()
    faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ["FITSCOPE_HOME"] = scratch
        if folder:
            os.makedirs(folder, exist_ok=True)
        tour = Tour(Path(tempfile.mkdtemp(prefix="self-test-", dir=folder or scratch)).absolute())
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        QTimer.singleShot(0, application(), tour.run)
        cli.main([])
    print(f"{tour.passed} passed, {len(CHECKS) - tour.passed} failed")
    return int(tour.passed < len(CHECKS))


class Tour:
    def __init__(self, folder: Path) -> None:
        self.folder, self.passed = folder, 0
        self._log = BufferingHandler(sys.maxsize)
        self._log.setLevel(logging.ERROR)
        logging.getLogger().addHandler(self._log)

    @property
    def window(self) -> MainWindow:
        return MainWindow.open_windows[-1]

    def run(self) -> None:
        for check in CHECKS:
            try:
                self.settle()
                check(self)
                self.settle()
                self.window.grab().save(str(self.folder / f"{check.__name__}.png"))
            except Exception:
                traceback.print_exc()
                print(f"FAILED  {check.__name__}", flush=True)
                break
            print(f"ok      {check.__name__}", flush=True)
            self.passed += 1
        for window in list(MainWindow.open_windows):
            window.close_now()
        QApplication.exit()

    def settle(self) -> None:
        """Wait until nothing is left to do, and fail if anything went wrong meanwhile."""
        calm = 0
        while calm < 3:
            QApplication.processEvents()
            time.sleep(0.003)
            calm = calm + 1 if all(window.is_idle for window in MainWindow.open_windows) else 0
            assert not self._log.buffer, "an error was logged"
        assert not (self.window.message.isVisible() or self.window.refusal.isVisible()), "the window complains"

    def command(self, name: str, argument: object = None) -> None:
        self.window.commands.saving.is_disposable = True  # or it would ask about unsaved work
        self.window.run(name, argument)
        self.settle()

    def shown(self, kind: type[W]) -> list[W]:
        return [widget for widget in self.window.findChildren(kind) if widget.isVisible()]

    def click(self, text: str) -> None:
        next(button for button in self.shown(QAbstractButton) if button.text() == text).click()
        self.settle()

    def write(self, name: str, command: str, argument: object = None) -> bytes:
        """Give a command that asks for a file, and type the name into its dialog."""

        def answer() -> None:
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QFileDialog) and (field := dialog.findChild(QLineEdit, "fileNameEdit")):
                field.setText(str(self.folder / name))
                dialog.accept()

        timer = QTimer(interval=20)
        timer.timeout.connect(answer)
        timer.start()
        self.command(command, argument)
        timer.stop()
        return (self.folder / name).read_bytes()

    def visit_tabs(self) -> None:
        from fitscope.plots.catalogue import pages_of
        from fitscope.project.view import Tab
        from fitscope.ui.workspace.card import Card

        for tab in reversed(Tab):
            self.command("tab", tab)
            assert any(card.chart.panels for card in self.shown(Card)) or tab is Tab.COMPARE, f"{tab} has no plot"
            for page in list(pages_of(tab, self.window.session.scene))[1:]:
                self.click(page)


def every_module(_: Tour) -> None:
    for module in pkgutil.walk_packages(fitscope.__path__, "fitscope."):
        if module.name != "fitscope.__main__":
            import_module(module.name)


def every_sample(tour: Tour) -> None:
    for key, sample in samples().items():
        tour.command("sample", key)
        assert tour.window.session.state.spec.target == sample.spec["target"]
    assert not QApplication.windowIcon().pixmap(32).isNull(), "there is no icon"


def every_model_and_tab(tour: Tour) -> None:
    from fitscope.analysis.registry import KINDS

    for sample, models in (("diabetes", ("ols", "ridge", "lasso", "forest")), ("glucose", ("lasso", "logistic"))):
        tour.command("sample", sample)
        for model in models:
            tour.click(KINDS[model].label)
            assert (result := tour.window.session.result) and result.spec.model == model
            tour.command("pin")
            tour.visit_tabs()
    tour.click("Suggest terms")
    tour.window.session.set(target="pregnancies", model="poisson")
    tour.visit_tabs()
    for sample in ("temperature", "penguins"):  # a polynomial, and a forest of classes
        tour.command("sample", sample)
        tour.visit_tabs()


def save_and_reopen(tour: Tour) -> None:
    before = _summary(tour)
    tour.write("project.fitscope", "save_as")
    tour.command("sample", "diabetes")
    tour.command("open", str(tour.folder / "project.fitscope"))
    assert _summary(tour) == before


def every_export(tour: Tour) -> None:
    for sample in ("penguins", "diabetes"):
        tour.command("sample", sample)
        for suffix, signature in SIGNATURES.items():
            written = tour.write(sample + suffix, "export", suffix)
            assert written and written.lower().startswith(signature), f"{sample}{suffix} is not what it should be"


def every_kind_of_figure(tour: Tour) -> None:
    from fitscope.export.figures import labels_of, save_figure
    from fitscope.ui.dialogs.figure import KINDS
    from fitscope.ui.workspace.card import Card

    card = tour.shown(Card)[0]
    for suffix in KINDS:
        save_figure(card.chart, labels_of(card.plot, card.chart), path := tour.folder / f"figure{suffix}")
        assert path.stat().st_size


def every_kind_of_table(tour: Tour) -> None:
    frame = fitscope.read_table(samples()["diabetes"].path).rename(columns={"age": "âge"})
    frame.to_csv(tour.folder / "table.csv.gz", sep=";", decimal=",", encoding="cp1252", index=False)
    frame.to_excel(tour.folder / "table.xlsx", index=False)
    frame.to_parquet(tour.folder / "table.parquet")
    frame.to_json(tour.folder / "table.json", orient="records")
    frame.to_stata(tour.folder / "table.dta", write_index=False, version=118)
    import_module("rdata").write_rds(tour.folder / "table.rds", frame)
    for path in tour.folder.glob("table.*"):
        tour.command("open", str(path))
        assert list(tour.window.session.state.table.names) == list(frame), f"{path.name} was misread"


def command_line(tour: Tour) -> None:
    table, project, rows = samples()["sonar"].path, tour.folder / "sonar.fitscope", tour.folder / "sonar.csv"
    with redirect_stdout(io.StringIO()):
        for line in (["describe", table], ["fit", table, "--save", project], ["predict", project, table, "-o", rows]):
            assert cli.main(list(map(str, line))) == 0


def manual(tour: Tour) -> None:
    tour.command("manual")
    (page,) = tour.shown(QTextBrowser)
    assert page.toPlainText() and (MANUAL / "installing.md").is_file()
    page.window().close()


def lesson(tour: Tour) -> None:
    from fitscope.ui.lessons.formula import Formula

    assert lesson_titles(), "there are no lessons"
    tour.command("lessons")
    assert not tour.shown(Formula)[0].sizeHint().isEmpty(), "the formula was not typeset"


def nothing_was_compiled(_: Tour) -> None:
    from kernel_cache import unshipped

    assert not unshipped, f"warm_up() leaves out {unshipped}"


def _summary(tour: Tour) -> Any:
    result = tour.window.session.result
    assert result is not None
    return result.spec, result.validation_error


CHECKS: list[Callable[[Tour], None]] = [
    every_sample, every_model_and_tab, save_and_reopen, every_export, every_kind_of_figure, every_kind_of_table,
    command_line, manual, lesson, every_module, nothing_was_compiled,
]  # fmt: skip
