"""A seeded monkey at the real window: `python tests/monkey.py [ACTIONS] [SEED]`."""

import argparse
import contextlib
import gc
import logging
import os
import random
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QMenu,
    QMessageBox,
    QSlider,
    QSpinBox,
)

from driver import LEFT, User, until
from fitscope.analysis.models import start
from fitscope.analysis.warming import warm_up
from fitscope.data.sandbox import SHAPES
from fitscope.data.table import Table
from fitscope.export.formats import FORMATS
from fitscope.memory import hand_back
from fitscope.project.view import Tab
from fitscope.ui.flow.feeds import feeds_for
from fitscope.ui.lessons.panel import Panel
from fitscope_resources import lesson_titles, samples
from tables import mixed, outcomes, patients, plain

COMMANDS = ["undo", "undo", "redo", "cancel", "pin", "escape", "toggle_selection", "edit_points", "bring_all_back",
            "delete_selection", "save", "try_all", "reload", "reading", "predict_file", "welcome", "copy_for_paper",
            "paste", "predict_pasted"]  # fmt: skip
KEYS = ["Left", "Right", "Up", "Down", "PageDown", "Plus", "Minus", "0", "Return", "Space", "Tab"]
TEXTS = ["0", "0.3", "-1", "1e9", "x", " ", "<b>", "2020-05-01", "x0 / x1", "if(y > 0, 1, 0)"]

PATIENCE = 1.5  # seconds


class Monkey:
    def __init__(self, seed, folder):
        warm_up()
        self.random, self.folder, self.user, self.faults = random.Random(seed), Path(folder), User(), []
        tables = {"mixed": mixed(), "wide": plain(12, 40), "long": plain(3000), "tiny": plain(2), "empty": plain(0)}
        rng = np.random.default_rng(0)
        tables |= {"patients": patients(rng), "counts": outcomes("poisson"), "classes": outcomes("multinomial")}
        tables["levels"] = plain(600).assign(shop=[f"s{own}" for own in rng.integers(110, size=600)])
        for name, frame in tables.items():
            frame.to_csv(self.folder / f"{name}.csv", index=False)
        self.user.run("sample", "diabetes")

    def play(self, actions):
        moves = {self.press_button: 8, self.choose: 5, self.spin: 3, self.slide: 3, self.drag: 8, self.poke: 5,
                 self.zoom: 1, self.type: 1, self.menu: 1, self.command: 6, self.tab: 3, self.load: 1.2,
                 self.check: 1.5, self.reopen: 0.1, self.shape: 3, self.key: 3, self.export: 0.05,
                 self.lesson: 0.1, self.copy_cells: 0.3}  # fmt: skip
        handler = logging.Handler(logging.ERROR)
        handler.emit = lambda record: self.faults.append(logging.Formatter().format(record))
        logging.getLogger("fitscope").addHandler(handler)
        with (
            mock.patch.object(QFileDialog, "getSaveFileName", self._save_name),
            mock.patch.object(QFileDialog, "getOpenFileName", lambda *_: (self._any_file(), "")),
            mock.patch.object(sys, "excepthook", lambda _, error, __: self.user.window.report(error)),
        ):
            for _ in range(actions):
                self.random.choices(list(moves), list(moves.values()))[0]()
                pause = time.monotonic() + self.random.choice([0, 0, 0.005, 0.03])
                until(lambda pause=pause: time.monotonic() >= pause)
                self._answer()
                assert not self.faults, self.faults[0]
            self.check()
        logging.getLogger("fitscope").removeHandler(handler)

    def check(self):
        """Once idle, what is on screen is what a fresh fit gives, or a banner says why not."""
        self._settles()
        self._answer()
        if not self._settles():
            return
        session = self.user.session
        if session.is_current:
            table = Table(session.state.table.frame, session.state.table.left_out, session.state.table.formats)
            again, shown = start(table, session.state.spec), session.result.first_score.error
            # A forest that Cancel cut short has only its out-of-bag error, and a banner offers the rest.
            fresh = (again.out_of_bag_score if session.result.is_growing else again.first_score).error
            assert np.isclose(fresh, shown, 1e-6, 1e-12, equal_nan=True), (fresh, shown, session.state.spec)
        session.resume()
        if not self._settles():
            return
        assert session.is_current or self.user.window.refusal.text or session.result is None
        assert all(session.is_fresh(feed) for feed in feeds_for(session.scene))

    def press_button(self, within=None):
        if control := self._any(QAbstractButton, within):
            QTest.mouseClick(control, LEFT, pos=QPoint(8, control.height() // 2))

    def choose(self, within=None):
        if (box := self._any(QComboBox, within)) and box.count():
            box.setCurrentIndex(self.random.randrange(box.count()))

    def spin(self):
        if spin := self._any(QSpinBox):
            spin.setValue(self.random.choice([0, 1, 2, 3, 5, 20]))

    def slide(self):
        if slider := self._any(QSlider):
            self._drag(slider)

    def drag(self):
        if plots := list(self.user.plots().values()):
            self._drag(self.random.choice(plots).viewport())

    def poke(self):
        targets = [*self.user.plots().values(), self._any(QAbstractItemView), self._any(QAbstractItemView)]
        if target := self.random.choice(targets):
            click = self.random.choice([QTest.mouseClick] * 4 + [QTest.mouseDClick])
            click(target.viewport(), LEFT, pos=self._spot(target.viewport()))

    def zoom(self):
        if plots := list(self.user.plots().values()):
            port = self.random.choice(plots).viewport()
            at, turn = QPointF(self._spot(port)), QPoint(0, self.random.choice([-2400, -120, 120, 2400]))
            plain_ = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
            QApplication.sendEvent(port, QWheelEvent(at, at, QPoint(), turn, *plain_))
            self.user.move(port, at.toPoint(), Qt.MouseButton.NoButton)

    def type(self, within=None):
        if (field := self._any(QLineEdit, within)) and not isinstance(field.parent(), QSpinBox):
            field.selectAll()
            QTest.keyClicks(field, self.random.choice(TEXTS))
            QTest.keyClick(field, Qt.Key.Key_Return)

    def key(self):
        if target := self.random.choice(
            [*self.user.plots().values(), self._any(QSlider), self._any(QAbstractItemView)]
        ):
            QTest.keyClick(target, Qt.Key[f"Key_{self.random.choice(KEYS)}"])

    def export(self):
        if self.user.window.menus.actions["export"].isEnabled():
            self.user.window.run("export", self.random.choice(list(FORMATS)))

    def copy_cells(self):
        QApplication.clipboard().setText(self.random.choice([mixed(50), plain(5)]).to_csv(sep="\t", index=False))

    def lesson(self):
        self.user.window.run("lessons", self.random.choice(list(lesson_titles())))
        for move in [self.press_button] * 4 + [lambda panel: panel.window().close()]:
            self._settles()
            if panel := next(
                (own for own in QApplication.allWidgets() if isinstance(own, Panel) and own.isVisible()), None
            ):
                move(panel)

    def menu(self):
        if target := self.random.choice([*self.user.plots().values(), self._any(QHeaderView), self._any(QHeaderView)]):
            at = self._spot(target.viewport())
            QApplication.sendEvent(target.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, at))

    def shape(self):
        if (view := self.user.window.findChild(QAbstractItemView, "features")).isVisible():
            at = QPoint(view.viewport().width() - 8, self.random.randint(1, 80))
            QTest.mouseClick(view.viewport(), LEFT, pos=at)

    def command(self):
        self.user.window.menus.actions[self.random.choice(COMMANDS)].trigger()

    def tab(self):
        self.user.window.run("tab", self.random.choice([Tab.FIT, Tab.FIT, *Tab]))

    def load(self):
        choices = [("sample", self.random.choice(list(samples()))), ("sandbox", self.random.choice(list(SHAPES)))]
        self.user.window.run(*self.random.choice([*choices, ("open", self._any_file())]))

    def reopen(self):
        """Close in the middle of whatever is going on."""
        self.user.leave()
        self.user = User()
        self.user.run("sample", self.random.choice(list(samples())))

    def _settles(self):
        """Random settings can ask for hours of work. That is no hang as long as Cancel stops it."""
        window, deadline = self.user.window, time.monotonic() + PATIENCE
        for _ in range(2):
            until(lambda: window.is_idle or time.monotonic() > deadline)
        if window.is_idle:
            return True
        jobs = [lane.running for lane in window.status.lanes if lane.running]
        print(
            "Cancelled:",
            [(job.progress.label, round(time.perf_counter() - job.started, 1)) for job in jobs],
            self.user.spec.changed,
            flush=True,
        )
        until(lambda: window.is_idle or window.run("cancel"), seconds=10)
        return False

    def _answer(self):
        window = self.user.window
        while isinstance(menu := QApplication.activePopupWidget(), QMenu):
            leaves = [action for each in [menu, *menu.findChildren(QMenu)] for action in each.actions()]
            menu.close()
            self.random.choice(leaves).trigger()
        for dialog in window.findChildren(QDialog):
            if dialog.isVisible() and isinstance(dialog, QMessageBox):
                self.random.choice(dialog.buttons()).click()
            elif dialog.isVisible():
                for move in self.random.sample([self.choose, self.type, self.press_button], 2):
                    move(dialog)
                if dialog.isVisible():
                    self.random.choice([dialog.accept, dialog.reject])()

    def _any(self, kind, within=None):
        found = [own for own in (within or self.user.window).findChildren(kind) if own.isVisible() and own.isEnabled()]
        return self.random.choice(found) if found else None

    def _any_file(self):
        return str(
            self.random.choice(sorted(path for path in self.folder.iterdir() if path.suffix in (".csv", ".fitscope")))
        )

    def _save_name(self, _, __, suggestion, ___):
        return str(self.folder / f"saved{Path(suggestion).suffix}"), ""

    def _spot(self, widget):
        return QPoint(self.random.randint(1, max(widget.width(), 1)), self.random.randint(1, max(widget.height(), 1)))

    def _drag(self, widget):
        QTest.mousePress(widget, LEFT, pos=self._spot(widget))
        with contextlib.suppress(RuntimeError):  # the widget may go in the middle of the drag
            for _ in range(self.random.randint(1, 4)):
                self.user.move(widget, self._spot(widget))
                QApplication.processEvents()
            QTest.mouseRelease(widget, LEFT, pos=self._spot(widget))


def memory():
    """What grows if something leaks. The monkey never rests for long enough for the window to hand memory back."""
    text = f"{psutil.Process().memory_info().rss / 1e6:.0f} MB"
    hand_back()
    text += f", {psutil.Process().memory_info().rss / 1e6:.0f} MB once handed back"
    return f"{text}; {len(gc.get_objects()):,} objects, {len(QApplication.allWidgets()):,} widgets"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("actions", type=int, nargs="?", default=20_000)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    actions, seed = vars(parser.parse_args()).values()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FITSCOPE_HOME"] = str(Path(folder) / "home")
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        monkey = Monkey(seed, folder)
        for tenth in range(1, 11):
            monkey.play(actions // 10)
            gc.collect()
            print(f"{tenth * actions // 10:6,} actions: {memory()}", flush=True)
        monkey.user.leave()
