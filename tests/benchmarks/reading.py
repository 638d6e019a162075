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

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv

from fitscope.data.reading import read_table

REPEATS = 3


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


def write(frame: pd.DataFrame, path: Path, *, european: bool = False) -> Path:
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), path, options)
    if european:
        path.write_bytes(path.read_bytes().translate(bytes.maketrans(b",.", b";,")))
    return path


def measure(read: Callable[[], pd.DataFrame]) -> dict[str, float]:
    """The best time, and of a first read the peak memory and the longest wait that another thread had for the GIL."""
    process, done = psutil.Process(), threading.Event()
    before = process.memory_info().rss
    found = {"peak": 0.0, "stall": 0.0}

    def watch() -> None:
        last = time.perf_counter()
        while not done.wait(0.002):
            found["peak"] = max(found["peak"], process.memory_info().rss - before)
            found["stall"] = max(found["stall"], -last + (last := time.perf_counter()))

    watcher = threading.Thread(target=watch)
    watcher.start()
    frame = read()
    done.set()
    watcher.join()
    found["table"] = float(frame.memory_usage(deep=True).sum())
    del frame
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        read()
        times.append(time.perf_counter() - start)
    return found | {"seconds": min(times)}


def in_new_process(reader: str, path: Path) -> dict[str, float]:
    """Memory that one reader has freed would hide what the next one takes."""
    run = subprocess.run([sys.executable, __file__, "--measure", reader, path], capture_output=True, check=True)
    return dict(json.loads(run.stdout))


def compare(rows: int) -> None:
    cases: dict[str, Callable[[], pd.DataFrame]] = {
        f"{rows:,} × 50, 4 decimals": lambda: numbers(rows, 50),
        f"{rows:,} × 50, semicolons and decimal commas": lambda: numbers(rows, 50),
        f"{rows:,} × 50, 17 digits": lambda: numbers(rows, 50, None),
        f"{rows:,} × 20, with gaps, dates and labels": lambda: mixed(rows),
        "100 × 20,000": lambda: numbers(100, 20_000),
        "442 × 11": lambda: numbers(442, 11),
    }
    print("| Table | fitscope, ms | pandas, ms | Time ratio | Peak ÷ pandas' peak | Peak ÷ table | Longest stall, ms |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, make in cases.items():
            frame, path = make(), Path(folder, "table.csv")
            peer = in_new_process("pandas", write(frame, path))  # pandas always gets the clean file
            own = in_new_process("fitscope", write(frame, path, european=True) if "semicolons" in name else path)
            memory = "– | –"  # too little to measure
            if own["table"] > 1e7:
                memory = f"{own['peak'] / peer['peak']:.2f} | {own['peak'] / own['table']:.2f}"
            print(
                f"| {name} | {1000 * own['seconds']:,.0f} | {1000 * peer['seconds']:,.0f} "
                f"| {own['seconds'] / peer['seconds']:.2f} | {memory} "
                f"| {1000 * own['stall']:.0f} |"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        reader, path = arguments.measure
        print(json.dumps(measure(lambda: read_table(path) if reader == "fitscope" else pd.read_csv(path))))
    else:
        compare(arguments.rows)
