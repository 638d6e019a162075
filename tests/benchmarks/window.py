"""The real window at 1366 × 768: starting, dragging and stalls. xvfb-run python tests/benchmarks/window.py"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

sys.path.insert(0, str(Path(__file__).parents[1]))
import pyqtgraph as pg

from driver import LEFT, User
from fitscope.analysis.warming import warm_up
from fitscope.data.sandbox import Recipe
from tables import outcomes, plain

ON_FIRST_PAINT = """
import os
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication
class Watch(QObject):
    def eventFilter(self, _, event):
        return event.type() == QEvent.Type.Paint and os._exit(0)
app, watch = QApplication([]), Watch()
app.installEventFilter(watch)
"""
BARE = "import pyqtgraph; window = pyqtgraph.PlotWidget(); window.resize(1366, 768); window.show(); app.exec()"
OWN = "from fitscope.cli import main; main([])"


def starting(folder):
    def seconds(script, home):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", ON_FIRST_PAINT + script], env=os.environ | home, check=True)
        return time.perf_counter() - started

    empty = {"NUMBA_CACHE_DIR": str(folder / "no-kernels"), "FITSCOPE_HOME": str(folder / "first")}
    bare, own = (min(seconds(script, empty) for _ in range(5)) for script in (BARE, OWN))
    print(f"First paint, with no compiled kernels: {own * 1e3:.0f} ms, {own / bare:.2f}× a bare pyqtgraph window\n")


def spin(done):
    while not done():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def dragging(user, name, key, start, reach):
    """From the mouse's move until the fit that it caused has been painted."""
    port, times = user.plot(key).viewport(), []
    QTest.mousePress(port, LEFT, pos=start)
    for step in range(1, 101):
        to = start + QPoint(*(round(part * (0.2 + abs(step % 50 - 25) / 25)) for part in reach))
        started = time.perf_counter()
        user.move(port, to)
        spin(lambda: not user.session.fitting.running)
        QApplication.processEvents()
        QApplication.processEvents()  # a scene asks for its repaint one round after it changes
        times.append(time.perf_counter() - started)
    QTest.mouseRelease(port, LEFT, pos=to)
    user.wait()
    ratio = np.median(times) / bare_grid()
    print(f"| {name} | {np.median(times) * 1e3:.1f} | {np.quantile(times, 0.9) * 1e3:.1f} | {ratio:.1f} |", flush=True)


def bare_grid():
    """The least that a frame could cost: new points in four of pyqtgraph's own scatters, at the same size."""
    grid, rng, times = pg.GraphicsLayoutWidget(size=(1366, 768), show=True), np.random.default_rng(0), []
    scatters = [pg.ScatterPlotItem(size=5, pen=None) for _ in range(4)]
    for at, scatter in enumerate(scatters):
        (plot := grid.addPlot(*divmod(at, 2))).addItem(scatter)
        plot.setRange(xRange=(-4, 4), yRange=(-4, 4))
    for _ in range(100):
        started = time.perf_counter()
        for scatter in scatters:
            scatter.setData(*rng.normal(size=(2, 1000)))
        QApplication.processEvents()
        QApplication.processEvents()
        times.append(time.perf_counter() - started)
    grid.hide()
    return np.median(times)


def drags(user):
    def penalty(rows, columns, model, family="gaussian"):
        frame = plain(rows, columns, noise=5) if family == "gaussian" else outcomes(family, rows, columns)
        user.bring(frame, model=model, family=family)
        middle = np.sqrt(user.result.curve.penalties[[0, -1]].prod())
        name = model if family == "gaussian" else f"{family} {model}"
        dragging(user, f"λ, {name}, {rows:,} × {columns}", "validation", user.pixel("validation", middle), (70, 0))

    def point(name, frame, **options):
        user.bring(frame, **options)
        user.click("Edit points")
        mark = next(mark for _, mark in user.plot("fit").chart.marks() if mark.name == "rows")
        dragging(user, name, "fit", user.pixel("fit", mark.x[0], mark.y[0]), (30, 30))

    print("| Dragging | Median, ms | 90%, ms | ÷ a bare grid |\n|---|--:|--:|--:|")
    penalty(442, 10, "lasso")
    penalty(10_000, 10, "lasso")
    penalty(10_000, 10, "ridge")
    penalty(1_000_000, 50, "lasso")
    penalty(500, 10, "lasso", "binomial")
    penalty(100_000, 50, "lasso", "binomial")
    point(
        "A point, logistic, 200 × 2", Recipe("classes", 200).make().assign(y=lambda f: f.y == f.y[0]), model="logistic"
    )
    point("A point, OLS, 200 × 1", plain(200, 1))
    point("A point, OLS, 10,000 × 1", plain(10_000, 1))
    point("A point, lasso, degree 5, 10,000 × 1", plain(10_000, 1), model="lasso", degree=5)
    point("A point, 100 trees, 200 × 1", plain(200, 1), model="forest", trees=100)
    point("A point, 100 trees, two classes, 200 × 2", Recipe("classes", 200).make(), model="forest", trees=100)
    user.bring(plain(10_000, 10))
    user.tab("Profiler")
    dragging(user, "A profiler value, OLS, 10,000 × 10", "profiler", user.pixel("profiler", 0), (40, 0))


def stalls(user, folder):
    def longest(name, action):
        beats, timer = [time.perf_counter()], QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: beats.append(time.perf_counter()))
        timer.start()
        action()
        spin(lambda: user.window.is_idle and time.perf_counter() > beats[0] + 0.3)
        timer.stop()
        print(f"| {name} | {beats[-1] - beats[0]:.1f} | {np.diff(beats).max() * 1e3:.0f} |", flush=True)

    plain(500_000, 50).round(4).to_csv(path := folder / "long.csv", index=False)
    plain(100, 20_000).round(4).to_csv(wide := folder / "wide.csv", index=False)
    window, session = user.window, user.session
    window.commands.saving.is_disposable = True
    print("\n| Work | Takes, s | Longest stall, ms |\n|---|--:|--:|")
    longest("Opening and fitting 500,000 × 50", lambda: window.run("open", str(path)))
    longest("Its lasso", lambda: session.set(model="lasso"))
    for tab in ("diagnostics", "data", "fit"):
        longest(f"Its {tab} tab", lambda tab=tab: window.run("tab", tab))
    longest("Saving it", lambda: window.commands.saving.save_to(str(folder / "long.fitscope")))
    longest("Its forest of 10 trees", lambda: session.set(model="forest", trees=10))
    longest("Opening and fitting 100 × 20,000", lambda: window.run("open", str(wide)))
    user.bring(plain(5000, 20), model="forest")
    longest("Sweeping m at 5,000 × 20", lambda: window.run("tab", "diagnostics"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["FITSCOPE_HOME"] = name
        parts = sys.argv[1:] or ["starting", "drags", "stalls"]
        if "starting" in parts:
            starting(Path(name))
        warm_up()
        person = User()
        person.window.start()
        person.wait()
        if "drags" in parts:
            drags(person)
        if "stalls" in parts:
            stalls(person, Path(name))
        person.leave()
