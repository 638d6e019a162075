"""Someone who follows a lesson, and the register of what each step must be found to do."""

import html
import re

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QLabel, QSlider, QWidget

from driver import User
from fitscope.ui.lessons.panel import Panel
from fitscope.ui.lessons.pointer import Pointer
from fitscope.ui.lessons.veil import Veil
from fitscope.ui.widgets.basics import ElidedLabel
from fitscope.ui.workspace.results.statistics import Statistics

CHECKS = {}


def checks(key, number):
    """The function does what that step says to try, and asserts what it says to notice."""

    def register(check):
        CHECKS[key, number] = check
        return check

    return register


class Learner(User):
    def __init__(self, origin, key=None, size=(1280, 720)):
        window = origin.open_lessons(key)
        super().__init__(size or window.size().toTuple(), window)
        self.panel = self.window.findChild(Panel)
        self.step, self.confirmed, self.seen = None, set(), set()
        self.wait()

    @property
    def words(self):
        """What the panel shows, without its markup."""
        shown = (label.text() for label in self.panel.body.findChildren(QLabel) if label.isVisible())
        return html.unescape(re.sub("<.*?>", "", " ".join(shown)))

    @property
    def is_explained(self):
        return self.step.notice.replace("*", "") in self.words

    @property
    def pointed_at(self):
        pointer = self.window.findChild(Pointer)
        pointer.follow()
        return pointer.target

    @property
    def is_veiled(self):
        return any(veil.isVisible() for veil in self.window.findChildren(Veil))

    def caption(self, key):
        return self.plot(key).chart.caption

    def drag_handle(self, key, x, y=None, panel=0, at=0):
        handle = self.plot(key).chart.panels[panel].handle
        start = np.ravel(handle.x)[at], None if handle.y is None else np.ravel(handle.y)[at]
        self.drag(key, self.pixel(key, *start, panel), self.pixel(key, x, y, panel), steps=2)

    @property
    def training(self):
        return self.result.errors["training"]

    @property
    def validation(self):
        return self.result.errors["validation"]

    @property
    def error(self):
        """The headline: an RMSE or an error rate."""
        errors = self.result.errors.get("nested", self.validation)
        return errors["error_rate"] if "error_rate" in errors else errors["rmse"]

    @property
    def findings(self):
        return {finding.code for finding in self.window.commands.workspace.results.findings.shown}

    def statistic(self, name):
        return self.result.statistics()[name]

    def coefficient(self, term):
        return self.result.to_dict()["coefficients"][term]

    def says(self, value, form=".2f"):
        """The text must quote this very number."""
        quoted, step = format(value, form).replace("-", "−"), self.step
        words = " ".join([step.idea, step.ask, step.do, step.notice])
        assert quoted in re.findall(r"−?\d+(?:\.\d+)?%?", words), f"the text does not say {quoted}"
        self.confirmed.add(quoted)

    def slide(self, name, value):
        """Move a slider of the sandbox, by keys, until it stands at `value`."""
        slider = self.find(name, QSlider)
        for _ in range(slider.maximum()):
            if (now := getattr(self.session.state.source.recipe, name.lower())) != value:
                QTest.keyClick(slider, Qt.Key.Key_Right if now < value else Qt.Key.Key_Left)
        self.wait()
        assert getattr(self.session.state.source.recipe, name.lower()) == value

    def marks(self, key, name):
        return [mark for _, mark in self.plot(key).chart.marks() if mark.name.startswith(name)]

    def click_row(self, key, row):
        points = next(mark for mark in self.marks(key, "") if getattr(mark, "rows", None) is not None)
        self.click_at(key, points.x[points.rows == row][0], points.y[points.rows == row][0])

    def curve(self, key, name):
        mark = self.marks(key, name)[0]
        return np.asarray(mark.x), np.asarray(mark.y)

    def labels(self, within=None):
        """All that can be read on controls, titles and the table of errors; by default, outside the lesson's panel."""
        found = set()
        for widget in (within or self.window.centralWidget()).findChildren(QWidget):
            if not widget.isVisible():
                continue
            if isinstance(widget, QLabel | QAbstractButton | ElidedLabel):
                found |= {widget.text().lstrip("▸▾ "), widget.text().lstrip("▸▾ ").partition(":")[0]}
            elif isinstance(widget, Statistics):
                found.update(widget.texts)
            elif isinstance(widget, QComboBox):
                found.add(widget.currentText())
            elif isinstance(widget, QAbstractItemView) and widget.accessibleName() == "Errors":
                found.update(widget.model().index(row, 0).data() for row in range(widget.model().rowCount()))
        return found
