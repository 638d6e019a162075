"""Time forests beside their peers, on one thread each, and print Markdown tables.

    python tests/benchmarks/forest.py [--shapes sonar letter ...] [--peers ranger ydf ...] [--trees 5]

The peers are scikit-learn, scikit-learn-intelex and ydf from PyPI, and R's ranger; the small tables are from R's
mlbench. Whatever is not installed is skipped. All of it takes about half an hour, most of that in the
slower peers on the largest table.
"""

import argparse
import importlib.util
import math
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import fitscope
from fitscope.forest import Grower, Settings, rank_features, warm_up

R_SCRIPT = Path(__file__).with_name("ranger.R")


@dataclass
class Problem:
    x: np.ndarray
    y: np.ndarray
    classes: int
    trees: int

    @property
    def m(self):
        features = self.x.shape[1]
        return math.isqrt(features) if self.classes else max(min(features, 3), features // 3)

    @property
    def min_split(self):
        return 2 if self.classes else 5

    def frame(self):
        return pd.DataFrame(self.x).add_prefix("x").assign(y=self.y)


@dataclass
class Figures:
    """The out-of-bag error, CPU seconds, and the size of a node."""

    error: float
    growing: float
    prediction: float
    permutation: float = math.nan
    node_bytes: float = math.nan


def friedman(rows, features, classes, trees):
    """Friedman's first function; for two classes, whether it is above its median."""
    rng = np.random.default_rng(0)
    x = rng.random((rows, features))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    y += rng.normal(size=rows)
    return Problem(x, (y > np.median(y)).astype(int) if classes else y, classes, trees)


def mlbench(name, target, trees):
    if not has_r_package("mlbench"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        run_r("export", name, target, path := Path(folder, "table.csv"))
        cells = pd.read_csv(path).to_numpy(float)
    return Problem(np.ascontiguousarray(cells[:, :-1]), cells[:, -1].astype(int), int(cells[:, -1].max()) + 1, trees)


SHAPES = {
    "sonar": partial(mlbench, "Sonar", "Class", 500),
    "satellite": partial(mlbench, "Satellite", "classes", 500),
    "letter": partial(mlbench, "LetterRecognition", "lettr", 100),
    "classes": partial(friedman, 100_000, 50, 2, 30),
    "regression": partial(friedman, 100_000, 20, 0, 30),
    "million": partial(friedman, 1_000_000, 20, 2, 30),
}


def run_r(*arguments):
    return subprocess.run(["Rscript", R_SCRIPT, *map(str, arguments)], check=True, capture_output=True).stdout


def has_r_package(name):
    command = ["Rscript", "-e", f"library({name})"]
    return shutil.which("Rscript") and subprocess.run(command, capture_output=True).returncode == 0


def timed(work: Callable, clock=time.process_time):
    """The result and the least time, of three runs if they are short."""
    times = []
    while len(times) < 3 and sum(times) < 3:
        start = clock()
        result = work()
        times.append(clock() - start)
    return result, min(times)


def grow(problem):
    ranks = rank_features(list(problem.x.T), [0] * problem.x.shape[1])
    settings = Settings(problem.m, min_split=problem.min_split)
    *_, grown = Grower(ranks, problem.y, problem.classes, settings).grow(problem.trees)
    return grown


def fit(problem, threads, clock):
    frame = problem.frame()
    options = {"task": "classification" if problem.classes else "regression", "trees": problem.trees}
    return timed(
        lambda: fitscope.fit(frame, target="y", model="forest", threads=threads, **options).validation_error, clock
    )


def with_fitscope(problem):
    error, growing = fit(problem, 1, time.process_time)
    grown = grow(problem)
    _, prediction = timed(lambda: grown.forest.predict(list(problem.x.T), threads=1))
    start = time.process_time()  # once only: the answer is kept
    grown.importance("permutation", threads=1)
    return Figures(error, growing, prediction, time.process_time() - start, grown.forest.nbytes / grown.forest.nodes)


def with_scikit(module, problem):
    ensemble = importlib.import_module(f"{module}.ensemble")
    kind = ensemble.RandomForestClassifier if problem.classes else ensemble.RandomForestRegressor
    options = {"max_features": problem.m, "min_samples_split": problem.min_split, "n_jobs": 1, "random_state": 0}
    forest, growing = timed(lambda: kind(problem.trees, oob_score=True, **options).fit(problem.x, problem.y))
    error = (1 - forest.oob_score_) * (1 if problem.classes else problem.y.var())
    figures = Figures(error, growing, timed(lambda: forest.predict(problem.x))[1])
    if module == "sklearn":
        state = forest.estimators_[0].tree_.__getstate__()
        figures.node_bytes = (state["nodes"].nbytes + state["values"].nbytes) / state["node_count"]
    return figures


def with_ydf(problem):
    import ydf

    ydf.verbose(0)
    frame = problem.frame()
    learner = partial(
        ydf.RandomForestLearner,
        label="y",
        task=ydf.Task.CLASSIFICATION if problem.classes else ydf.Task.REGRESSION,
        num_trees=problem.trees,
        num_candidate_attributes=problem.m - 1,  # it draws one more than it is told
        max_depth=-1,
        min_examples=problem.min_split // 2,  # it limits leaves, not splits
        num_threads=1,
    )
    forest, growing = timed(lambda: learner().train(frame))
    try:
        _, prediction = timed(lambda: forest.predict(frame, num_threads=1))
    except ValueError:  # its fast engine refuses large trees
        _, prediction = timed(lambda: forest.predict(frame, num_threads=1, use_slow_engine=True))
    _, with_importance = timed(lambda: learner(compute_oob_variable_importances=True).train(frame))
    score = forest.self_evaluation()
    error = 1 - score.accuracy if problem.classes else score.rmse**2
    return Figures(error, growing, prediction, with_importance - growing)


def with_ranger(problem):
    with tempfile.TemporaryDirectory() as folder:
        np.column_stack([problem.x, problem.y]).tofile(path := Path(folder, "table.bin"))
        output = run_r("time", path, len(problem.y), problem.classes, problem.trees, problem.m, problem.min_split)
    return Figures(*map(float, output.split()))


PEERS = {  # whether it is installed, and how to run it
    "scikit-learn": (partial(importlib.util.find_spec, "sklearn"), partial(with_scikit, "sklearn")),
    "intelex": (partial(importlib.util.find_spec, "sklearnex"), partial(with_scikit, "sklearnex")),
    "ydf": (partial(importlib.util.find_spec, "ydf"), with_ydf),
    "ranger": (partial(has_r_package, "ranger"), with_ranger),
}


def print_table(title, field, results, peers, per_tree=True):
    print(f"\n| {title} | fitscope | {' | '.join(peers)} | Best peer ÷ fitscope |")
    print("|---" * (len(peers) + 3) + "|")
    for label, trees, figures in results:
        ours, *theirs = (getattr(each, field) * (1000 / trees if per_tree else 1) for each in figures)
        best = min((value for value in theirs if value > 0), default=math.nan)  # a difference of times may be noise
        cells = [f"{value:.4g}" if value > 0 else "–" for value in (ours, *theirs)]
        ratio = f"{best / ours:.2f}" if best > 0 else "–"
        print(f"| {label} | {' | '.join(cells)} | {ratio} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--trees", type=int, help="instead of each shape's own count")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # with few trees, peers warn of rows that are never out of bag
    peers = [name for name in options.peers if PEERS[name][0]()]
    for name in sorted(set(options.peers) - set(peers)):
        print(f"Skipped {name}: it is not installed.")
    warm_up()

    results, scaling = [], []
    for name in options.shapes:
        if (problem := SHAPES[name]()) is None:
            print(f"Skipped {name}: R's mlbench is not installed.")
            continue
        problem.trees = options.trees or problem.trees
        label = f"{name}, {len(problem.y):,} × {problem.x.shape[1]}, {problem.trees} trees"
        results.append((label, problem.trees, [with_fitscope(problem), *(PEERS[peer][1](problem) for peer in peers)]))
        print(f"Timed {name}.", file=sys.stderr)
        one, two = (fit(problem, threads, time.perf_counter)[1] for threads in (1, 2))
        scaling.append(f"| {label} | {one / two:.2f} |")

    print_table("Growing, ms per tree", "growing", results, peers)
    print_table("Predicting every row, ms per tree", "prediction", results, peers)
    print_table("Permutation importance, ms per tree", "permutation", results, peers)
    print_table("Out-of-bag error", "error", results, peers, per_tree=False)
    print_table("Bytes per node", "node_bytes", results, peers, per_tree=False)
    print("\n| Growing | Two threads ÷ one, in speed |\n|---|---|", *scaling, sep="\n")


if __name__ == "__main__":
    main()
