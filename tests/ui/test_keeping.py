"""Saving, recovering and exporting from the window."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox

from driver import LEFT, User, until
from fitscope.project.file import open_project
from fitscope.ui import preferences
from fitscope.ui.jobs import Job, once
from fitscope.ui.look import look
from tables import plain, sample

Answer = QMessageBox.StandardButton


@pytest.fixture
def saves_to(monkeypatch, tmp_path):
    def choose(name):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
        return tmp_path / name

    return choose


@pytest.fixture
def working(user):
    user.click("Diabetes")
    user.click("Ridge")
    return user


def answer(user, choice):
    box = next(box for box in user.window.findChildren(QMessageBox) if box.isVisible())
    QTest.mouseClick(box.button(choice), LEFT)
    user.wait()


def test_a_saved_project_opens_as_it_was_left(working, saves_to):
    working.click("Pin")
    working.tab("Profiler")
    assert working.window.isWindowModified()
    saves_to("work")
    working.press(Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert not working.window.isWindowModified()
    state, view, path = working.session.state, working.session.view, working.window.commands.saving.path
    working.run("sample", "prices")
    working.run("open", path)
    assert Path(path).name == "work.fitscope"
    assert (working.spec, working.session.state.pins, working.session.view) == (state.spec, state.pins, view)
    assert working.plot("profiler").chart.panels


def test_unsaved_work_is_asked_about_on_opening_and_on_closing(working, saves_to):
    working.run("sample", "prices")
    answer(working, Answer.Cancel)
    assert working.spec.model == "ridge"
    assert not working.window.close()
    saves_to("no-such-folder/work.fitscope")
    answer(working, Answer.Save)
    assert working.window.isVisible()
    assert "folder does not exist" in working.window.message.text
    working.window.close()
    path = saves_to("work.fitscope")
    answer(working, Answer.Save)
    assert path.exists()
    assert not working.window.isVisible()


def test_closing_in_the_middle_of_a_save_finishes_it(working, tmp_path):
    for name in ("first", "second"):
        working.window.commands.saving.save_to(str(tmp_path / f"{name}.fitscope"))
    working.window.close_now()
    assert open_project(tmp_path / "second.fitscope").state.spec.model == "ridge"


CRASHER = """
import sys
from driver import User, until
from fitscope.ui import preferences
user = User()
user.click("Diabetes")
user.tick("bmi")
until(lambda: list(preferences.data_folder().glob("unsaved-*.fitscope")))
print("ready", flush=True)
sys.stdin.read()
"""


def test_work_is_offered_back_after_a_real_kill(user):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", CRASHER], env=environment, text=True, **pipes) as other:
        assert other.stdout.readline() == "ready\n"
        user.run("offer_recovery")
        assert user.window.offer.text == ""  # its window is still alive
        other.kill()
    user.run("offer_recovery")
    user.run("sample", "penguins")
    user.click("Recover it")
    assert "bmi" not in user.result.problem.features
    assert user.window.isWindowModified()
    user.window.close_now()
    assert not list(Path(os.environ["FITSCOPE_HOME"]).glob("unsaved-*"))


@pytest.mark.parametrize("suffix", [".html", ".pdf", ".xlsx", ".py", ".csv"])
def test_each_export_is_written(working, saves_to, suffix):
    path = saves_to(f"out{suffix}")
    working.run("export", suffix)
    assert working.window.message.text == ""
    assert path.stat().st_size > 500


def test_pasted_rows_are_predicted_and_saved(working, saves_to):
    new = sample("diabetes").head(3)
    QApplication.clipboard().setText(new.to_csv(sep="\t", index=False))
    working.run("predict_pasted")
    dialog, path = working.window.findChild(QDialog), saves_to("predicted.csv")
    assert dialog.table.contents.names[0] == "prediction"
    working.click("Save…", dialog)
    assert pd.read_csv(path).prediction.tolist() == pytest.approx(working.result.predict(new).prediction.tolist())


def test_the_source_file_is_never_written(user, saves_to):
    plain().to_csv(path := saves_to("source.csv"), index=False)
    before = path.read_bytes()
    user.run("open", str(path))
    user.run("export", ".csv")
    assert "not written" in user.window.message.text
    assert path.read_bytes() == before


def test_a_figure_is_white_whatever_the_theme(working, saves_to):
    look().set_scheme("dark")
    try:
        assert working.plot("path").grab().toImage().pixelColor(1, 1).lightness() < 60
        working.click("Menu of Regularization path")
        working.pick("Save figure…")
        dialog, path = working.window.findChild(QDialog), saves_to("path.png")
        QTest.keyClicks(working.find("Title", within=dialog), " of mine")
        assert dialog.labels.title == "Regularization path of mine"
        working.click("Save…", dialog)
    finally:
        look().set_scheme("system")
    assert QImage(str(path)).pixelColor(1, 1).name() == "#ffffff"


def test_the_manual_opens_offline(user):
    user.run("manual")
    manual = user.window.findChild(QDialog)
    for page in range(manual.contents.count()):
        manual.contents.setCurrentRow(page)
        until(lambda page=page: manual.page.toPlainText().startswith(manual.contents.item(page).text()))
    assert manual.contents.count() >= 8


def test_a_change_made_during_a_save_is_asked_about_too(working, saves_to):
    saves_to("work.fitscope")
    working.window.close()
    QTest.mouseClick(working.window.findChild(QMessageBox).button(Answer.Save), LEFT)
    working.session.set(degree=2)
    working.wait()
    assert working.window.isVisible()
    answer(working, Answer.Discard)
    assert not working.window.isVisible()


def held_up(lane, **options):
    """Keeps `lane` at work until the event that is returned is set."""
    release = threading.Event()
    lane.submit(Job("Working", once(release.wait, 60), **options))
    return release


def test_a_save_and_the_recovery_copy_wait_for_no_fit_and_no_export(working, saves_to):
    releases = [held_up(lane, writes=True) for lane in (working.window.files, *working.session.lanes[::2])]
    working.session.change("Pin", lambda state: state.pinning(state.spec.but(model="forest", trees=100_000)))
    working.session.set(model="forest", trees=99_999)
    until(lambda: list(preferences.data_folder().glob("unsaved-*.fitscope")), 20)
    path = saves_to("work.fitscope")
    working.window.run("save")
    until(lambda: not working.window.isWindowModified(), 20)
    working.session.cancel()
    for release in releases:
        release.set()
    state = open_project(path).state
    assert (state.spec.trees, state.pins[0].trees) == (99_999, 100_000)


def test_two_windows_on_one_project_ask_before_overwriting(working, saves_to):
    path = saves_to("work.fitscope")
    working.run("save")
    other = User()
    other.run("open", str(path))
    other.click("Lasso")
    other.run("save")
    working.click("OLS")
    for choice, saved in (("Cancel", "lasso"), ("Save as…", "lasso")):
        copy = saves_to("copy.fitscope")
        working.run("save")
        working.click(choice, working.window.findChild(QMessageBox))
        assert open_project(path).state.spec.model == saved
    assert open_project(copy).state.spec.model == "ols"
    working.window.commands.saving.save_to(str(path))
    working.wait()
    other.click("Ridge")
    other.run("save")
    other.click("Replace it", other.window.findChild(QMessageBox))
    assert open_project(path).state.spec.model == "ridge"


def start_typing(user, text):
    user.tab("Data")
    table = user.find("The table")
    index = table.contents.index(2, table.contents.names.index("x1"))
    table.setCurrentIndex(index)
    table.edit(index)
    QTest.keyClicks(QApplication.focusWidget(), text)


@pytest.mark.parametrize("rows", [50, 60_000])
def test_a_save_takes_the_cell_that_is_being_typed(user, saves_to, rows):
    user.bring(plain(rows), target="y")
    path = saves_to("work.fitscope")
    start_typing(user, "42")
    user.press(Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert (open_project(path).state.table.frame.x1[2], user.window.isWindowModified()) == (42, False)


def test_a_save_takes_the_number_that_is_being_typed(working, saves_to):
    path, field = saves_to("work.fitscope"), working.find("degree")
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, "3")
    working.press(Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert open_project(path).state.spec.degree == 3


def test_closing_asks_about_the_cell_that_is_being_typed(user):
    user.bring(plain(), target="y")
    start_typing(user, "42")
    assert not user.window.close()
    answer(user, Answer.Cancel)
    assert user.session.state.table.frame.x1[2] == 42


@pytest.mark.parametrize(("name", "closes"), [("report.html", True), ("no-such-folder/report.html", False)])
def test_closing_asks_about_an_export_and_stays_if_that_fails(user, saves_to, name, closes):
    user.click("Diabetes")
    release, path = held_up(user.window.files, writes=True), saves_to(name)
    user.window.run("export", ".html")
    assert not user.window.close()
    user.click("Finish it, then close", user.window.findChild(QMessageBox), wait=False)
    release.set()
    user.wait()
    assert (path.exists(), user.window.isVisible()) == (closes, not closes)


def test_a_lock_with_no_copy_is_cleared_away(user):
    script = "import os, sys; from PySide6.QtCore import QLockFile; (l := QLockFile(sys.argv[1])).lock(); os._exit(1)"
    lock = preferences.data_folder() / "unsaved-0.fitscope.lock"
    subprocess.run([sys.executable, "-c", script, lock])
    assert lock.exists()
    user.run("offer_recovery")
    assert not lock.exists()


def test_opening_the_project_just_saved_shows_what_was_saved(working, saves_to):
    path = saves_to("work.fitscope")
    working.press(Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    working.click("Lasso")
    working.run("open", str(path))
    answer(working, Answer.Save)
    working.wait()
    assert (working.spec.model, open_project(path).state.spec.model) == ("lasso", "lasso")
