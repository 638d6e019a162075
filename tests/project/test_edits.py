"""Conditions on rows, and edits of columns."""

import numpy as np
import pandas as pd
import pytest

from fitscope.data.table import Table
from fitscope.project.file import Project
from fitscope.project.filtering import matching
from fitscope.project.source import Source
from fitscope.project.state import State

TABLE = Table.of(
    pd.DataFrame(
        {
            "size": pd.Categorical(["2", "9", "10", None]),
            "gene": pd.Categorical(["AA", "Aa", "aa", "AA"]),
            "x": [1, 2, None, 4],
        }
    )
)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        (("size", "<", "9"), [0]),
        (("size", "is missing", ""), [3]),
        (("gene", "=", "Aa"), [1]),
        (("gene", "contains", "a"), [0, 1, 2, 3]),
        (("x", "≠", "2"), [0, 3]),
    ],
)
def test_a_condition_finds_its_rows(condition, rows):
    assert matching(TABLE, *condition).nonzero()[0].tolist() == rows


@pytest.mark.parametrize(
    "edits",
    [
        [("kind", {"kind": "category"}), ("merge", {"groups": [["1", "2"]]}), ("reference", {"level": "3"})],
        [("kind", {"kind": "text"}), ("kind", {"kind": "number"})],
        [("kind", {"kind": "category"}), ("order", {"levels": ["4", "1"]}), ("rename", {"name": "z"})],
    ],
)
def test_new_rows_are_edited_as_the_table_was(edits):
    frame = pd.DataFrame({"x": np.arange(40.0) % 4 + 1, "y": np.arange(40.0) ** 2 % 7})
    state = State.of_frame(frame, Source(""), target="y", model="ols")
    for action, arguments in edits:
        state = state.editing(action, column="x", **arguments)
    project = Project(state)
    assert project.predict(frame).prediction.tolist() == pytest.approx(project.result.fitted)


@pytest.mark.parametrize("cell", [0, "lots"])
def test_a_cell_that_an_edit_cannot_take_is_no_gap_to_a_forest(cell):
    frame = pd.DataFrame({"x": np.arange(40.0) + 1, "y": np.arange(40.0)})
    state = State.of_frame(frame, Source(""), target="y", model="forest", trees=5)
    state = state.editing("formula", column="ln", formula="log(x)").setting(features=["ln"])
    got = Project(state).predict(pd.DataFrame({"x": [2, cell, None, "NA"]}))
    assert (got.prediction.isna().tolist(), "no value" in got.note[1]) == ([False, True, False, False], True)


def test_one_stray_cell_costs_only_its_own_row():
    text = "x,y\n" + "".join(f"{row % 3},{row % 7}\n" for row in range(40))
    state = State.of_source(Source("", pasted=text), target="y").editing("kind", column="x", kind="category")
    assert Project(state).predict(pd.DataFrame({"x": [1, 2, "oops"]})).prediction.isna().tolist() == [
        False,
        False,
        True,
    ]
