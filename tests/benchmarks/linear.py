"""Linear fits beside their peers, on one thread, in CPU time: python tests/benchmarks/linear.py [--alone]"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LassoCV, LassoLarsCV, LinearRegression, RidgeCV
from threadpoolctl import threadpool_limits

import fitscope

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
SHAPES = [(442, 10), (100_000, 50), (1_000_000, 50), (10_000, 500), (200, 2_000), (100, 20_000), (1_000, 5_000)]
LEVELS = [(10_000, 1_000), (100_000, 2_000), (50_000, 5_000)]


def table(rows, columns):
    """Neighbouring features correlate at 0.5, and ten of them matter."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(columns, rows))
    for column in range(1, columns):
        x[column] = 0.5 * x[column - 1] + 0.75**0.5 * x[column]
    y = rng.normal(size=10) @ x[rng.choice(columns, 10, replace=False)] + rng.normal(size=rows)
    return pd.DataFrame(x.T, copy=False).add_prefix("x").assign(y=y)


def with_levels(rows, levels, columns=10):
    """Beside the numbers, a category whose levels each have an effect."""
    frame, rng = table(rows, columns), np.random.default_rng(1)
    level = rng.integers(levels, size=rows)
    frame.insert(columns, "kind", pd.Categorical.from_codes(level, [f"k{own}" for own in range(levels)]))
    return frame.assign(y=frame.y + rng.normal(size=levels)[level])


def seconds(work, budget=2.0):
    """The best of as many runs as fit in the budget."""
    times = []
    while sum(times) < budget and len(times) < 20:
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def peer(program, frame, *arguments, folds=()):
    """The numbers that a program prints, given the table in a file. The first is its time."""
    if not shutil.which(program[0]):
        return [np.inf, np.nan]
    with tempfile.TemporaryDirectory() as folder:
        np.append(frame.to_numpy().T, folds).tofile(path := Path(folder) / "cells")
        command = map(str, [*program, path, len(frame), frame.shape[1] - 1, *arguments])
        printed = subprocess.run(list(command), capture_output=True, text=True, env=os.environ | ONE_THREAD).stdout
    return list(map(float, printed.split())) or [np.inf, np.nan]


def glmnet(frame, alpha, family="gaussian", folds=()):
    program = ["Rscript", Path(__file__).with_name("glmnet.R")]
    sparse = ["levels"] if "kind" in frame else []
    frame = frame.assign(kind=frame.kind.cat.codes) if sparse else frame
    return peer(program, frame, family, alpha, 5 if frame.size < 1e5 else 1, *sparse, folds=folds)


def adelie(frame, python, family="gaussian"):
    return peer([python, Path(__file__).with_name("cv_grpnet.py")], frame, family)[0] if python else np.inf


def peers(frame, model, python):
    if "kind" in frame:
        return {"cv.glmnet, sparse": glmnet(frame, int(model != "ridge"))[0]}
    x, y = frame.iloc[:, :-1].to_numpy(), frame.y.to_numpy()
    estimators = {
        "ols": [LinearRegression()],
        "lasso": [LassoCV(alphas=100, cv=10), LassoLarsCV(max_n_alphas=100, cv=10)],
        # Its own leave-one-out, which is far quicker than its ten folds.
        "ridge": [RidgeCV(alphas=np.geomspace(1e-3, 1e5, 100))] * (len(x) > x.shape[1]),
    }[model]
    estimators = [] if frame.size > 2e6 and len(x) < x.shape[1] else estimators  # they take minutes there
    times = {"adelie": adelie(frame, python)} if model == "lasso" else {}
    times |= {type(each).__name__: seconds(lambda each=each: each.fit(x, y)) for each in estimators}
    return times | ({} if model == "ols" else {"cv.glmnet": glmnet(frame, int(model == "lasso"))[0]})


def line(frame, model, alone, python):
    def fit():
        result = fitscope.fit(frame, "y", model, features=list(frame)[:-1] if "kind" in frame else None)
        if model == "ols":
            result.listing(complete=False)  # its inference
        return result

    fit().to_dict()
    own, whole = seconds(fit), seconds(lambda: fit().to_dict())
    others = {"none": np.nan} if alone else peers(frame, model, python)
    fastest = min(others, key=others.get)
    shape = f"{len(frame):,} × " + (
        f"{frame.kind.nunique():,} levels" if "kind" in frame else f"{frame.shape[1] - 1:,}"
    )
    cells = [shape, model, f"{own * 1e3:,.1f}", fastest]
    cells += [f"{others[fastest] * 1e3:,.0f}", f"{others[fastest] / own:.1f}×", f"{whole * 1e3:,.0f}"]
    print(f"| {' | '.join(cells)} |", flush=True)


def memory(rows=10_000_000, columns=20):
    frame = table(rows, columns)
    for model in ("ols", "ridge", "lasso"):
        tracemalloc.start()
        fitscope.fit(frame, "y", model)
        share = tracemalloc.get_traced_memory()[1] / frame.memory_usage().sum()
        tracemalloc.stop()
        print(f"Peak memory of {model} at {rows:,} × {columns}, on top of the table: {share:.2f} of its size")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alone", action="store_true", help="skip the peers")
    parser.add_argument("--adelie", metavar="PYTHON", help="an interpreter that has adelie")
    alone, python = vars(parser.parse_args()).values()
    warnings.simplefilter("ignore")
    print("| Table | Model | fitscope, ms | Fastest peer | ms | Ratio | With findings and nested, ms |")
    print("|---|---|--:|---|--:|--:|--:|")
    with threadpool_limits(1):
        for shape in SHAPES:
            frame = table(*shape)
            for model in ("lasso", "ridge", *["ols"] * (shape[0] == 1_000_000)):
                line(frame, model, alone, python)
        for shape in LEVELS:
            for model in ("ols", "ridge", "lasso"):
                line(with_levels(*shape), model, alone, python)
    print()
    memory()
