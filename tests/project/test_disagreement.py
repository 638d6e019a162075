"""A project whose parts disagree, as after editing it by hand, is refused on opening or else works."""

import io
import json
import zipfile
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope.analysis import models
from fitscope.export.text import describe
from fitscope.plots.catalogue import every_plot_of
from fitscope.plots.plot import Scene
from fitscope.project.sheet import sheet_of
from fitscope.project.view import Tab, View

FIXTURES = Path(__file__).with_name("format-1")
TRIALS = 60
ODD_VALUES = [None, -1, 10**6, 0.5, "x", [], ["x"], [7, 99], {}, True]
ODD_ARRAYS = [
    lambda array: array[:-1] if array.ndim else array[None],
    lambda array: np.concatenate([array, array], axis=-1) if array.ndim else array + 1,
    lambda array: array[None],
    lambda array: array.astype(str),
    lambda array: array.astype(float if array.dtype.kind != "f" else int),
    lambda array: array + 50 if array.dtype.kind == "i" else array.T,
    lambda array: array - 50 if array.dtype.kind == "i" else ~array if array.dtype == bool else array[:0],
]


def members_of(name, folder):
    """One in format 1, and one as it is saved today."""
    path = FIXTURES / f"{name}.fitscope"
    if name == "homes":
        fitscope.open_project(path).save(path := folder / "today.fitscope")
    with zipfile.ZipFile(path) as archive:
        return {member: archive.read(member) for member in archive.namelist()}


def places_in(value, place=()):
    yield place
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from places_in(value[key], (*place, key))


def use(members, path, name):
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    with suppress(fitscope.InputError):
        project = fitscope.open_project(path)
        state = project.state
        for spec in state.pins:
            models.start(state.table, spec).predict(state.table.frame)
        project.predict(pd.read_csv(FIXTURES / f"{name}-new.csv"))
        project.result.to_dict(), describe(state), sheet_of(state, project.result, project.view)
        for plot in every_plot_of(Tab.FIT, scene := Scene(state, project.view, project.result)):
            plot.chart(scene)
        return 1
    return 0


@pytest.mark.parametrize("name", ["homes", "load"])
def test_any_value_changed(name, tmp_path, rng):
    members, worked = members_of(name, tmp_path), 0
    places = list(places_in(json.loads(members["project.json"])))[1:]
    for _ in range(TRIALS):
        saved, (*parents, key) = json.loads(members["project.json"]), places[rng.integers(len(places))]
        reduce(getitem, parents, saved)[key] = ODD_VALUES[rng.integers(len(ODD_VALUES))]
        worked += use(members | {"project.json": json.dumps(saved)}, tmp_path / "p.fitscope", name)
    assert 0 < worked < TRIALS


@pytest.mark.parametrize("name", ["homes", "load"])
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
def test_any_array_changed(name, tmp_path, rng):
    members, worked = members_of(name, tmp_path), 0
    for member in rng.choice([member for member in members if member.endswith(".npy")], TRIALS):
        np.save(content := io.BytesIO(), rng.choice(ODD_ARRAYS)(np.load(io.BytesIO(members[member]))))
        worked += use(members | {member: content.getvalue()}, tmp_path / "p.fitscope", name)
    assert worked < TRIALS / 3


def test_a_view_keeps_what_makes_sense():
    saved = {"tab": "Gone", "path_axis": "time", "tree": 0, "sort": ["x"], "filter": ["x", "~", "1"], "against": "x"}
    assert View.of(saved | {"profile": {"x": "high"}, "trial": [1], "later": 1}) == View(against="x")
