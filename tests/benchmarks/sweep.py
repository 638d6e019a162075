"""Tables drawn at random, each at one size and at ten times it, through Python, the command line and the window.

xvfb-run python tests/benchmarks/sweep.py [--seed N] [--tables N] [--peers]
"""

import argparse
import contextlib
import io
import os
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt, QTimer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).parents[1]))
from window import spin

import fitscope
from driver import User
from fitscope import cli
from fitscope.analysis.warming import warm_up
from fitscope.plots.catalogue import pages_of
from fitscope.progress import Cancelled, watching
from fitscope.project.source import Source
from fitscope.project.state import State
from fitscope.project.view import Tab
from linear import glmnet

PATIENCE, MOST_CELLS, TREES = 15, 200_000, 50  # seconds for one piece of work; of the smaller table
PLAIN = {"gaussian": "ols", "binomial": "logistic", "multinomial": "logistic", "poisson": "poisson"}


@dataclass(frozen=True)
class Drawn:
    rows: int
    columns: int
    levels: int
    family: str
    model: str
    traits: frozenset

    @classmethod
    def at_random(cls, rng):
        columns = int(np.exp(rng.uniform(np.log(3), np.log(1000))))
        rows = int(np.exp(rng.uniform(np.log(100), np.log(min(20_000, MOST_CELLS / columns)))))
        family = str(rng.choice(list(PLAIN), p=[0.45, 0.3, 0.1, 0.15]))
        models = ["ridge", "lasso", "forest", *[PLAIN[family]] * (rows > 5 * columns)]
        names = ["missing", "dense", "groups", "time", "weights", "spline", "product"]
        traits = frozenset(name for name in names if rng.random() < (0.5 if name == "dense" else 0.2))
        levels = int(np.exp(rng.uniform(np.log(3), np.log(rows / 5)))) * (rng.random() < 0.5)
        return cls(rows, columns, levels, family, str(rng.choice(models)), traits)

    def __str__(self):
        levels = f", {self.levels:,} levels" if self.levels else ""
        return (
            f"{self.family} {self.model}, {self.columns:,} columns{levels}, {', '.join(sorted(self.traits)) or 'plain'}"
        )

    def make(self, rows):
        """The table, and the options of its fit."""
        rng, has = np.random.default_rng(rows), self.traits.__contains__
        x = rng.normal(size=(rows, self.columns)) + rng.normal(size=(rows, 1)) / 2
        frame, used = pd.DataFrame(x.round(4)).add_prefix("x"), self.columns if has("dense") else 3
        link = x[:, :used] @ rng.normal(size=used) / np.sqrt(used) + has("spline") * np.sin(2 * x[:, 0])
        if has("missing"):
            frame.iloc[:, :3] = frame.iloc[:, :3].mask(rng.random((rows, 3)) < 0.05)
        if self.levels:
            level = rng.integers(self.levels, size=rows)
            frame["kind"], link = (
                pd.Categorical([f"k{own}" for own in level]),
                link + rng.normal(size=self.levels)[level] / 2,
            )
        terms = [*["spline(x0)"] * has("spline"), *["x1*x2"] * has("product")] if self.model != "forest" else []
        options = {"features": [*(name for name in frame if name != "x0" or "spline(x0)" not in terms), *terms]}
        if has("groups"):
            frame["subject"], link = np.arange(rows) // 5, link + rng.normal(size=rows)[np.arange(rows) // 5] / 2
        if has("time"):
            frame["date"] = pd.date_range("2000-01-01", periods=rows, freq="h")
        if has("weights"):
            frame["w"], options["weights"] = rng.uniform(0.5, 2, rows).round(2), "w"
        frame["y"] = {
            "gaussian": link + rng.normal(size=rows),
            "binomial": np.where(link + rng.logistic(size=rows) > 0, "yes", "no"),
            "multinomial": np.array(list("abcd"))[np.digitize(link + rng.logistic(size=rows), [-1, 0, 1])],
            "poisson": 1.0 * rng.poisson(np.exp(link / 2)),
        }[self.family]
        options |= {"trees": TREES} if self.model == "forest" else {"missing": "fill"} if has("missing") else {}
        return frame, options | ({"family": self.family} if self.model in ("ridge", "lasso") else {})


class Watch:
    """Stands in for a `Progress`, and times the longest stretch in which Cancel would go unheard."""

    def __init__(self):
        self.started = self.last = time.perf_counter()
        self.deaf, self.label, self.after, self.fraction = 0.0, "", "", None

    @property
    def cancelled(self):
        now = time.perf_counter()
        self.deaf, self.after = max((self.deaf, self.after), (now - self.last, self.label))
        self.last = now
        return now - self.started > PATIENCE


def timed(work):
    started = time.process_time()
    with watching(watch := Watch()), contextlib.suppress(Cancelled), contextlib.redirect_stdout(io.StringIO()):
        work()
    _ = watch.cancelled  # the last stretch counts too
    return time.process_time() - started, watch.deaf, watch.after


def in_python(drawn, frame, options, folder):
    held = []
    yield "first result", timed(lambda: held.append(fitscope.fit(frame, "y", drawn.model, threads=1, **options)))
    for result in held:
        yield "answer", timed(result.to_dict)
        yield "predict", timed(lambda: result.predict(frame))  # noqa: B023
    frame.to_csv(path := folder / "table.csv", index=False)
    flags = [str(part) for name, own in options.items() for part in (f"--{name}", *np.atleast_1d(own))]
    line = ["fit", str(path), "--target", "y", "--model", drawn.model, "--save", str(folder / "it.fitscope"), *flags]
    yield "command line", timed(lambda: cli.main(line))


def in_window(user, drawn, frame, options):
    def longest(action):
        beats, timer = [time.perf_counter()], QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: beats.append(time.perf_counter()))
        timer.start()
        action()
        spin(lambda: len(beats) > 3 and (user.window.is_idle or beats[-1] - beats[0] > PATIENCE))
        timer.stop()
        user.session.cancel()
        return beats[-1] - beats[0], np.diff(beats).max(), "a stall"

    state = State.of_frame(frame, Source("drawn"), target="y", model=drawn.model, **options)
    yield "window: fit", longest(lambda: user.window.begin(state))
    for tab in (Tab.DIAGNOSTICS, Tab.DATA, Tab.PROFILER):
        for page in pages_of(tab, user.session.scene):
            yield f"window: {page.lower() or tab}", longest(lambda: user.session.look(tab=tab, page=page))  # noqa: B023


def peer(drawn, frame):
    """Its seconds for the nearest like fit. It is given filled cells, and no terms, groups or weights."""
    frame = frame.filter(regex=r"^(x\d+|kind|y)$")
    frame = frame.assign(y=frame.y if drawn.family in ("gaussian", "poisson") else pd.factorize(frame.y)[0]).fillna(
        {f"x{at}": 0 for at in range(3)}
    )
    if drawn.model != "forest":
        return glmnet(frame, int(drawn.model != "ridge"), drawn.family)[0]
    grow = RandomForestRegressor(TREES, max_features=1 / 3, min_samples_split=5)
    grow = grow if drawn.family in ("gaussian", "poisson") else RandomForestClassifier(TREES)
    x = frame.drop(columns="y").apply(lambda own: own.cat.codes if own.dtype == "category" else own)
    return timed(lambda: grow.fit(x, frame.y))[0]


def sweep(seed, tables, with_peers, folder):
    rng, user, lines = np.random.default_rng(seed), User(), []
    user.window.start()
    user.run("sample", "diabetes")
    for _ in range(tables):
        drawn = Drawn.at_random(rng)
        for rows in (drawn.rows, 10 * drawn.rows):
            frame, options = drawn.make(rows)
            try:
                found = dict([*in_python(drawn, frame, options, folder), *in_window(user, drawn, frame, options)])
            except fitscope.InputError as refusal:
                print(f"{rows:,} rows, {drawn}: {refusal}")
                continue
            ratio = peer(drawn, frame) / found["first result"][0] if with_peers else np.nan
            lines += [(str(drawn), rows, work, *own, ratio) for work, own in found.items()]
            slow = ", ".join(f"{work} {own[0]:.1f}" for work, own in found.items() if own[0] > 0.5)
            print(f"{rows:,} rows, {drawn}: {ratio:.1f}× the peer. {slow}", flush=True)
    user.leave()
    return pd.DataFrame(lines, columns=["table", "rows", "work", "seconds", "pause", "after", "peer"])


def summarise(found):
    found["growth"] = found.seconds / found.groupby(["table", "work"]).seconds.transform("first").clip(lower=0.05) / 10
    is_window, firsts = found.work.str.startswith("window"), found[found.work == "first result"]
    for title, worst in (
        ("The longest", found.nlargest(5, "seconds")),
        ("The worst growth, beside that of the rows", found.nlargest(3, "growth")),
        ("The longest wait for Cancel", found[~is_window].nlargest(5, "pause")),
        ("The longest stall", found[is_window].nlargest(5, "pause")),
        ("The least ahead of a peer", firsts.nsmallest(5, "peer")),
    ):
        print(f"\n{title}\n{worst.round(2).to_string(index=False)}")
    print(f"\nFirst results are {firsts.peer.median():.1f} times as fast as the peer's, at the median.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tables", type=int, default=20)
    parser.add_argument("--peers", action="store_true", help="time cv.glmnet and scikit-learn's forest too")
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        os.environ["FITSCOPE_HOME"] = name
        warm_up()
        summarise(sweep(asked.seed, asked.tables, asked.peers, Path(name)))
