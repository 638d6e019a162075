"""New rows give one prediction, whether they come as a file, as a DataFrame of text, or through read_table."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import fitscope
from fitscope.export.predictions import predict_file
from fitscope.project.file import Project
from fitscope.project.state import State


def each_way(training, cells, folder):
    new = pd.DataFrame({"x": cells})
    new.assign(n=range(len(cells))).to_csv(folder / "new.csv", index=False)
    Project(State.of_file(training).asking(target="y", model="ols", folds=2)).save(folder / "model.fitscope")
    project = fitscope.open_project(folder / "model.fitscope")
    result = fitscope.fit(fitscope.read_table(training), target="y", folds=2)
    yield predict_file(project, folder / "new.csv").frame
    for model in (project, result):
        yield model.predict(new)
        yield model.predict(fitscope.read_table(folder / "new.csv"))


@pytest.mark.parametrize(
    ("training", "new", "wanted"),
    [
        ({"20:00": 20, "30:00": 30, "45:00": 45, "55:00": 55, "1:05:00": 65}, ["30:00", "45:00"], [30, 45]),
        ({"30m": 30, "1h": 60, "2h": 120, "90m": 90, "45m": 45}, ["30m", "1h"], [30, 60]),
    ],
)
def test_durations(tmp_path, training, new, wanted):
    pd.DataFrame({"x": training.keys(), "y": training.values()}).to_csv(tmp_path / "old.csv", index=False)
    for got in each_way(tmp_path / "old.csv", new, tmp_path):
        assert got.prediction.tolist() == pytest.approx(wanted)


def test_a_declared_range_of_codes(tmp_path):
    frame = pd.DataFrame({"x": [*range(12), 97], "y": [*range(12), 0]})
    pyreadstat.write_sav(frame, tmp_path / "old.sav", missing_ranges={"x": [{"lo": 97, "hi": np.inf}]})
    for got in each_way(tmp_path / "old.sav", [5, 97, 98, 120], tmp_path):
        assert got.prediction.tolist() == pytest.approx([5, np.nan, np.nan, np.nan], nan_ok=True)


@pytest.mark.parametrize("new", [[1, 2, 9], ["Low", "Mid", "N/A"]])
def test_a_category_by_its_codes_or_its_labels(tmp_path, new):
    frame = pd.DataFrame({"x": [1, 2] * 8 + [9], "y": [10, 20] * 8 + [0]})
    labels = {"x": {1: "Low", 2: "Mid"}}
    pyreadstat.write_sav(frame, tmp_path / "old.sav", variable_value_labels=labels, missing_ranges={"x": [9]})
    for got in each_way(tmp_path / "old.sav", new, tmp_path):
        assert got.prediction.tolist() == pytest.approx([10, 20, np.nan], nan_ok=True)
