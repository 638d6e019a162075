"""Extreme tables under a memory cap, each in a process of its own: python tests/benchmarks/limits.py [GB]"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
import fitscope
from tables import plain


def with_levels(rows):
    codes = np.random.default_rng(0).permutation(rows) % 5000
    return plain(rows).assign(shop=codes.astype(str), y=lambda frame: frame.y + codes % 7)


TABLES = {
    "10,000,000 × 20": lambda: plain(10_000_000, 20),
    "100 × 20,000": lambda: plain(100, 20_000),
    "1 row": lambda: plain(1),
    "1 column": lambda: plain()[["y"]],
    "5,000 levels in 50,000 rows": lambda: with_levels(50_000),
    "5,000 × 10": lambda: plain(5000, 10),
}
LINEAR = [{"model": "ols"}, {"model": "ridge"}, {"model": "lasso"}]
CASES = [
    *(("10,000,000 × 20", options) for options in [*LINEAR, {"model": "forest", "trees": 50}, {"model": "forest"}]),
    *(("100 × 20,000", options) for options in [*LINEAR, {"model": "forest"}, {"degree": 2, "interactions": True}]),
    ("1 row", {}),
    ("1 column", {}),
    ("5,000 levels in 50,000 rows", {"model": "lasso"}),
    ("5,000 levels in 50,000 rows", {"model": "forest"}),
    ("5,000 levels in 50,000 rows", {"model": "forest", "target": "shop", "trees": 20}),
    ("5,000 × 10", {"model": "forest", "trees": 5000}),
]


def attempt(name, options, cap):
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    frame, started = TABLES[name](), time.perf_counter()
    try:
        result = fitscope.fit(frame, **{"target": "y"} | options)
        outcome = f"fits in {time.perf_counter() - started:.1f} s"
        result.to_dict()
        outcome += f"; {time.perf_counter() - started:.1f} s with findings"
    except fitscope.InputError as refusal:
        outcome = f"refused in {time.perf_counter() - started:.1f} s: {refusal}"
    return outcome, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


if __name__ == "__main__":
    cap = int(float(sys.argv[1]) * 1e9) if len(sys.argv) > 1 else 8 * 10**9
    print("| Table | Options | Outcome | Peak, GB |\n|---|---|---|--:|")
    for name, options in CASES:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            outcome, peak = process.submit(attempt, name, options, cap).result()
        print(f"| {name} | {', '.join(f'{k}={v}' for k, v in options.items())} | {outcome} | {peak:.1f} |", flush=True)
