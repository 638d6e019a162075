"""Time and peak memory of fitscope's reader beside pandas.read_csv: python tests/benchmarks/reading.py"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from timeit import timeit

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv

from fitscope.data.reading import read_table

REPEATS = 5


def numbers(rows: int, columns: int, digits: int | None = 4) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(50, 30, (rows, columns))
    return pd.DataFrame(values if digits is None else values.round(digits)).add_prefix("x")


def mixed(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame = numbers(rows, 16).mask(random.random((rows, 16)) < 0.02)
    frame["day"] = (np.datetime64("2020-01-01") + random.integers(0, 1500, rows)).astype(str)
    frame["id"] = [f"row{row}" for row in range(rows)]
    frame["region"] = random.choice(["north", "south", "east", "west"], rows)
    frame["count"] = random.integers(0, 1000, rows)
    return frame


def best_times(path: Path, peer_path: Path, kinds: dict) -> tuple[float, float]:
    """The two readers take turns, so that other load on the machine falls on both."""
    own, peer = [], []
    for _ in range(REPEATS):
        own.append(timeit(lambda: read_table(path), number=1, timer=time.process_time))
        peer.append(timeit(lambda: pd.read_csv(peer_path, **kinds), number=1, timer=time.process_time))
    return min(own), min(peer)


def watch(read: Callable[[], pd.DataFrame]) -> dict[str, float]:
    """The peak memory of a read, the table's size, and the longest that another thread waited to run."""
    process, done = psutil.Process(), threading.Event()
    before = process.memory_info().rss
    found = {"peak": 0.0, "stall": 0.0}

    def sample() -> None:
        last = time.perf_counter()
        while not done.wait(0.002):
            found["peak"] = max(found["peak"], process.memory_info().rss - before)
            found["stall"] = max(found["stall"], -last + (last := time.perf_counter()))

    watcher = threading.Thread(target=sample)
    watcher.start()
    frame = read()
    done.set()
    watcher.join()
    return found | {"table": float(frame.memory_usage(deep=True).sum())}


def watch_in_new_process(reader: str, path: Path) -> dict[str, float]:
    """Memory that one reader has freed would hide what the next one takes."""
    run = subprocess.run([sys.executable, __file__, "--watch", reader, path], capture_output=True, check=True)
    return dict(json.loads(run.stdout))


def compare(name: str, frame: pd.DataFrame, *, european: bool = False) -> None:
    """Print a row of the table. pandas always gets the file with commas and decimal points."""
    kinds = {"dtype": {"region": "category"}} if "region" in frame else {}
    kinds |= {"parse_dates": ["day"]} if "day" in frame else {}
    with tempfile.TemporaryDirectory() as folder:
        path = clean = Path(folder, "clean.csv")
        pyarrow.csv.write_csv(pa.table(frame), clean, pyarrow.csv.WriteOptions(quoting_style="none"))
        if european:
            path = Path(folder, "european.csv")
            path.write_bytes(clean.read_bytes().translate(bytes.maketrans(b",.", b";,")))
        seconds, peer_seconds = best_times(path, clean, kinds)
        own, peer = watch_in_new_process("fitscope", path), watch_in_new_process("pandas", clean)
    memory = "– | –"  # too little to measure
    if own["table"] > 1e7:
        memory = f"{own['peak'] / peer['peak']:.2f} | {own['peak'] / own['table']:.2f}"
    print(
        f"| {len(frame):,} × {frame.shape[1]:,}, {name} | {1000 * seconds:,.0f} | {1000 * peer_seconds:,.1f} "
        f"| {seconds / peer_seconds:.2f} | {memory} | {1000 * own['stall']:.0f} |"
    )


def main(rows: int) -> None:
    print("| Table | fitscope, ms | pandas, ms | Time ratio | Peak ÷ pandas' peak | Peak ÷ table | Longest stall, ms |")
    print("|---|---|---|---|---|---|---|")
    compare("4 decimals", numbers(rows, 50))
    compare("semicolons and decimal commas", numbers(rows, 50), european=True)
    compare("17 digits", numbers(rows, 50, None))
    compare("one column of labels", numbers(rows, 20).assign(region=mixed(rows).region))
    compare("with gaps, dates and labels", mixed(rows))
    compare("wide", numbers(100, 20_000))
    compare("small", numbers(442, 11))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--watch", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.watch:
        reader, file = arguments.watch
        print(json.dumps(watch(lambda: read_table(file) if reader == "fitscope" else pd.read_csv(file))))
    else:
        main(arguments.rows)
