"""Time the built executable's first fit against later ones, and its portable kernels against native ones.

    python packaging/start.py --build && python tests/benchmarks/executable.py

It takes a few minutes.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import fitscope
from fitscope_resources import samples

ROOT = Path(__file__).parents[2]
ROUNDS = 3

# Rows, features, whether the target is two classes, and the options of the fit.
FITS = {
    "forest, 100,000 × 50, two classes": (100_000, 50, True, {"model": "forest", "trees": 10}),
    "forest, 100,000 × 20, regression": (100_000, 20, False, {"model": "forest", "trees": 10}),
    "forest, 2,000 × 60, two classes": (2_000, 60, True, {"model": "forest", "trees": 300}),
    "lasso, 100,000 × 50": (100_000, 50, False, {"model": "lasso"}),
    "lasso, 2,000 × 300": (2_000, 300, False, {"model": "lasso"}),
    "lasso, 200 × 2,000": (200, 2_000, False, {"model": "lasso"}),
}


def first_against_later(scratch):
    (archive,) = (ROOT / "dist").glob("fitscope-*")
    print("| Command | First, s | Later, s | Ratio |\n|---|---|---|---|")
    for model, sample in (("lasso", "diabetes"), ("forest", "sonar")):
        folder = scratch / model
        shutil.unpack_archive(archive, folder)
        program = next(path for path in folder.rglob("fitscope*") if path.is_file() and path.suffix in ("", ".exe"))
        command = [program, "fit", samples()[sample].path, "--model", model]
        new_user = os.environ | {"HOME": str(folder), "XDG_CACHE_HOME": str(folder)}
        seconds = []
        for _ in range(1 + 5):
            start = time.perf_counter()
            subprocess.run(command, env=new_user, check=True, capture_output=True)
            seconds.append(time.perf_counter() - start)
        first, later = seconds[0], statistics.median(seconds[1:])
        print(f"| `fitscope fit {sample}.csv --model {model}` | {first:.2f} | {later:.2f} | {first / later:.2f} |")


def portable_against_native(scratch):
    """The targets take turns, so that a busy moment does not fall on one of them."""
    from processors import numba_settings, usable_levels

    targets = {"native": {"NUMBA_CACHE_DIR": str(scratch / "native")}}
    targets |= {level: numba_settings(scratch, level) for level in usable_levels()}
    runs = {target: [] for target in targets}
    for _ in range(ROUNDS):
        for target, settings in targets.items():
            printed = subprocess.check_output([sys.executable, __file__, "--time"], env=os.environ | settings)
            runs[target].append(json.loads(printed))
    print(f"\n| CPU ms (share of native speed) | {' | '.join(targets)} |\n|---|{'---|' * len(targets)}")
    for name in FITS:
        best = [min(run[name] for run in runs[target]) for target in targets]
        print(f"| {name} | {' | '.join(f'{1000 * each:.0f} ({best[0] / each:.0%})' for each in best)} |")


def time_fit(rows, features, classes, options):
    rng = np.random.default_rng(0)
    x = rng.random((rows, features))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 10 * x[:, 3] + 5 * x[:, 4] + rng.normal(size=rows)
    seconds = []
    for _ in range(3):  # a new frame each time, so that no answer is remembered
        frame = pd.DataFrame(x).add_prefix("x").assign(y=1.0 * (y > np.median(y)) if classes else y)
        start = time.process_time()
        fitscope.fit(frame, "y", threads=1, **options)
        seconds.append(time.process_time() - start)
    return min(seconds)


if __name__ == "__main__":
    sys.path.append(str(ROOT / "packaging"))
    if sys.argv[1:] == ["--time"]:
        print(json.dumps({name: time_fit(*fit) for name, fit in FITS.items()}))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            first_against_later(Path(scratch))
            portable_against_native(Path(scratch))
