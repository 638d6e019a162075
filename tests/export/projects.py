"""Small projects for the tests of exports."""

from pathlib import Path

import numpy as np
import pandas as pd

from fitscope.project.file import Project
from fitscope.project.source import Source
from fitscope.project.state import State

AWKWARD = ["=1+1", "<b>", 'say "hi"', "two\nlines", "@x", "-y", "größe", "<r>x</r>"]


def sales(rows: int = 80) -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": random.uniform(1, 9, rows).round(3),
            "year": random.integers(1990, 2020, rows).astype(float),
            "region": pd.Categorical(random.choice(["east", "north", "west"], rows)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "sold": random.integers(0, 2, rows).astype(float),
        }
    )
    signal = 3 * frame["size"] + 0.02 * (frame["year"] - 2005) ** 2 + 4 * (frame["region"] == "west")
    return frame.assign(price=(10 + signal + random.normal(size=rows)).round(3))


def with_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.copy()
    for row, name in ((0, "size"), (3, "size"), (5, "region"), (8, "day")):
        frame.loc[row, name] = np.nan
    return frame


def awkward() -> pd.DataFrame:
    """The first column is the target."""
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(64, len(AWKWARD))), columns=AWKWARD)
    frame["=1+1"] += frame["<b>"]
    return frame.assign(**{"<i>kind": pd.Categorical(AWKWARD * 8)})


def project_of(frame: pd.DataFrame, target: str = "price", model: str = "ols", **options) -> Project:
    return Project(State.of_frame(frame, Source("table"), target=target, model=model, **options))


def project_in(path: Path, text: str | None = None, **options) -> Project:
    path.write_text(text or sales().to_csv(index=False), encoding="utf-8")
    return Project(State.of_file(path).asking(**{"target": "price", "model": "ols"} | options))
