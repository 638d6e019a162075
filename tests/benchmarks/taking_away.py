"""Saving, opening and predicting, beside the bare reading and writing: python tests/benchmarks/taking_away.py"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from fitscope.analysis.models import finish
from fitscope.export.predictions import predict_file
from fitscope.export.tables import save_table
from fitscope.project.file import Project, open_project
from fitscope.project.source import Source
from fitscope.project.state import State

Work = Callable[[], object]
Case = tuple[str, Work, dict[str, Work]]  # a name, fitscope's work, and the peers'


def fitted(rows: int, columns: int) -> Project:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(50, 30, (columns, rows)).round(4).T).add_prefix("x")
    frame["x0"] = (frame["x1"] - frame["x2"] + random.normal(size=rows)).round(4)
    project = Project(State.of_frame(frame, Source("table"), target="x0", model="ols"))
    finish(project.result)
    return project


def project_cases(folder: Path, rows: int) -> Iterator[Case]:
    project, own, bare = fitted(rows, 50), folder / "p.fitscope", folder / "p.parquet"
    frame = project.state.table.frame

    def write_plainly() -> None:
        parquet.write_table(pa.table(frame), bare, use_dictionary=False, write_statistics=False)

    def write_durably() -> None:
        write_plainly()
        with bare.open("ab") as file:
            os.fsync(file.fileno())

    writers: dict[str, Work] = {
        "`to_parquet`": lambda: frame.to_parquet(bare),
        "Parquet without dictionaries": write_plainly,
        "the same, and `fsync`": write_durably,
    }
    yield f"Save {rows:,} × 50", lambda: project.save(own), writers
    readers: dict[str, Work] = {"`read_parquet`": lambda: pd.read_parquet(bare)}
    yield f"Open {rows:,} × 50", lambda: open_project(own).result.predictor, readers


def prediction_case(folder: Path, rows: int, columns: int) -> Case:
    """The peers write as many columns as fitscope does, but do not work them out."""
    project, given, out = fitted(rows, columns), folder / "new.csv", folder / "out.csv"
    csv.write_csv(pa.table(project.state.table.frame), given)
    added = predict_file(project, given).frame.iloc[:, columns:].copy()

    def by_arrow() -> None:
        table = csv.read_csv(given)
        for name, cells in added.items():
            table = table.append_column(name, pa.array(cells))
        csv.write_csv(table, out)

    peers: dict[str, Work] = {
        "pyarrow, read and write": by_arrow,
        "pandas, read and write": lambda: pd.read_csv(given).join(added).to_csv(out, index=False),
    }
    return f"Predict {rows:,} × {columns}", lambda: save_table(predict_file(project, given).frame, out), peers


def workbook_case(folder: Path) -> Case:
    frame, out = fitted(100_000, 11).state.table.frame, folder / "out.xlsx"
    peers: dict[str, Work] = {"`to_excel`": lambda: frame.to_excel(out, engine="xlsxwriter", index=False)}
    return "Write a workbook of 100,000 × 11", lambda: save_table(frame, out), peers


def seconds(work: Work) -> float:
    """The best of three, or of as many as start within ten seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 10:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def show(name: str, work: Work, peers: dict[str, Work]) -> None:
    own = seconds(work)
    for peer, peers_work in peers.items():
        theirs = seconds(peers_work)
        print(f"| {name} | {1000 * own:,.0f} | {peer} | {1000 * theirs:,.0f} | {own / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    print("| Work | fitscope, ms | Peer | Peer, ms | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for case in project_cases(Path(folder), rows):
            show(*case)
        show(*workbook_case(Path(folder)))
        for columns in (10, 50):
            show(*prediction_case(Path(folder), rows, columns))
