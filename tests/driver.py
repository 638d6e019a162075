"""Works the real window with the mouse and keys. Tests, benchmarks and screenshots all use it."""

import time

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QMenu, QWidget

from fitscope.ui.application import application
from fitscope.ui.window import MainWindow

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def until(condition, seconds=180):
    """Unlike QTest's waits, this lets the worker threads run meanwhile."""
    deadline = time.monotonic() + seconds
    while True:
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if condition():
            return
        assert time.monotonic() < deadline, "the window did not get there"
        time.sleep(0.002)


class User:
    def __init__(self, size=(1366, 768), window=None):
        application()
        self.window = window or MainWindow()
        self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        QApplication.processEvents()

    @property
    def session(self):
        return self.window.session

    @property
    def spec(self):
        return self.session.state.spec

    @property
    def result(self):
        return self.session.result

    def leave(self):
        for window in list(MainWindow.open_windows):
            window.close_now()
            window.deleteLater()
        QApplication.clipboard().clear()  # the offscreen one would free its contents after Python has gone
        until(lambda: True)

    def wait(self):
        for _ in range(2):
            until(lambda: self.window.is_idle)

    def bring(self, frame, **options):
        from fitscope.project.source import Source
        from fitscope.project.state import State

        self.window.begin(State.of_frame(frame, Source("table"), **options))
        self.wait()

    def run(self, command, argument=None):
        self.window.run(command, argument)
        self.wait()

    def find(self, name, kind=QWidget, within=None):
        """The visible control with this accessible name, object name or text."""
        for widget in (within or self.window).findChildren(kind):
            text = widget.text().replace("&", "") if isinstance(widget, QAbstractButton) else None
            if widget.isVisible() and name in (widget.accessibleName(), widget.objectName(), text):
                return widget
        raise LookupError(f"nothing called {name!r} is on screen")

    def click(self, name, within=None, wait=True):
        control = self.find(name, QAbstractButton, within)
        QTest.mouseClick(control, LEFT, pos=QPoint(8, control.height() // 2))
        if wait:
            self.wait()

    def choose(self, name, text, within=None):
        box = self.find(name, QComboBox, within)
        QTest.mouseClick(box, LEFT)
        index = box.model().index(box.findText(text), 0)
        assert index.isValid(), f"{name} does not offer {text}"
        box.view().setCurrentIndex(index)
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.window.activateWindow()
        self.wait()

    def type(self, name, text, within=None):
        field = self.find(name, within=within)
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        field.clearFocus()
        self.wait()

    def press(self, key, modifier=PLAIN):
        QTest.keyClick(QApplication.focusWidget() or self.window, key, modifier)
        self.wait()

    def pick(self, *texts):
        """Choose from the menu that is open, and from its submenus."""
        top = menu = next(menu for menu in self.window.findChildren(QMenu) if menu.isVisible())
        for text in texts:
            action = next(action for action in menu.actions() if action.text().replace("&", "") == text)
            menu = QMenu.menuInAction(action)
        action.trigger()
        top.close()
        self.window.activateWindow()
        self.wait()

    def tab(self, name):
        bar = self.window.commands.workspace.tabs.tabBar()
        index = [bar.tabText(index) for index in range(bar.count())].index(name)
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
        self.wait()

    def tick(self, feature):
        view = self.find("features")
        index = view.model().index(view.model().names.index(feature))
        view.scrollTo(index)
        QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(index).center())
        self.wait()

    def shape(self, feature, *texts):
        view = self.find("features")
        place = view.visualRect(view.model().index(view.model().names.index(feature)))
        QTest.mouseClick(view.viewport(), LEFT, pos=QPointF(place.right() - 8, place.center().y()).toPoint())
        self.pick(*texts)

    def plot(self, key):
        from fitscope.plots.drawing.touch import TouchView

        return self.find(key, TouchView)

    def plots(self):
        from fitscope.plots.drawing.touch import TouchView

        return {view.objectName(): view for view in self.window.findChildren(TouchView) if view.isVisible()}

    def pixel(self, key, x, y=None, panel=0):
        """Where the point (x, y) of a plot is; without y, halfway up."""
        item = self.plot(key).panels[panel]
        frame = item.frame
        down = frame.height / 2 if y is None else frame.down(y)
        return (item.box_rect().topLeft() + QPointF(float(frame.across(x)), float(down))).toPoint()

    def click_at(self, key, x, y=None, panel=0):
        view = self.plot(key)
        QTest.mouseClick(view.viewport(), LEFT, pos=self.pixel(key, x, y, panel))
        until(lambda: not view.is_deciding)
        self.wait()

    def move(self, widget, to, buttons=LEFT):
        event = QMouseEvent(
            QEvent.Type.MouseMove, QPointF(to), QPointF(widget.mapToGlobal(to)), Qt.MouseButton.NoButton, buttons, PLAIN
        )
        QApplication.sendEvent(widget, event)

    def drag(self, widget, start, end, steps=5):
        widget = self.plot(widget).viewport() if isinstance(widget, str) else widget
        QTest.mousePress(widget, LEFT, pos=start)
        for step in range(1, steps + 1):
            self.move(widget, start + (end - start) * (step / steps))
            until(lambda: not self.session.fitting.running)
        QTest.mouseRelease(widget, LEFT, pos=end)
        self.wait()
