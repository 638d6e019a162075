"""Columns that are worked out from others."""

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope.analysis.plot_data import slices
from fitscope.export.predictions import predict_file
from fitscope.project.file import Project
from fitscope.project.source import Source
from fitscope.project.state import State

NAN = np.nan


@pytest.fixture
def state():
    days = pd.to_datetime(["2024-01-01", "2024-03-09", None, "2023-12-31"])
    frame = pd.DataFrame(
        {"lot": [2, 4, 0, NAN], "lot size": [1, 2, 3, 4], "town": ["York", "Ely", None, "York"], "day": days}
    )
    return State.of_frame(frame.assign(y=[1, 5, 2, 7]), Source(""), target="y", model="ols", features=["lot size"])


@pytest.mark.parametrize(
    ("formula", "wanted"),
    [
        ("lot size / lot", [0.5, 0.5, NAN, NAN]),
        ("-LOT^2 + 2*3", [2, -10, 6, NAN]),
        ("1 < `lot size` <= 3 and not lot = 0", [0, 1, 0, NAN]),
        ('if(town = "york", 1, max(lot, 5))', [1, 5, NAN, 1]),
        ('month(day) + (day >= "2024-01-02") + weekday(day)', [2, 10, NAN, 19]),
    ],
)
def test_formulas_have_their_values(state, formula, wanted):
    assert state.editing("formula", column="new", formula=formula).table.values("new") == pytest.approx(
        wanted, nan_ok=True
    )


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("__import__('os')", "no column called"),
        ("lot.real", "no column called"),
        ("lot[0]", "A formula has"),
        ('town = "Yrok"', "is never"),
        ("lot +", "not complete"),
        ("town + 1", "town holds labels"),
        ("log(lot, 2)", "takes 1 value"),
        ("(" * 400 + "1" + ")" * 400, "not complete"),
    ],
)
def test_anything_else_is_refused(state, formula, said):
    with pytest.raises(fitscope.InputError, match=said):
        state.editing("formula", column="new", formula=formula)


def test_they_follow_edits_and_are_repeated_on_new_rows(state, tmp_path):
    state = state.editing("formula", column="twice", formula="2 * lot size").editing(
        "rename", column="lot size", name="area"
    )
    state = (
        state.editing("formula", column="more", formula="twice + 1").typing(0, "area", "10").setting(features=["more"])
    )
    assert state.table.values("more").tolist() == [21, 5, 7, 9]
    with pytest.raises(fitscope.InputError, match="worked out from area"):
        state.typing(0, "twice", "3")
    Project(state).save(tmp_path / "p.fitscope")
    (tmp_path / "new.csv").write_text("lot size\n10\n2\n")
    got = predict_file(fitscope.open_project(tmp_path / "p.fitscope"), tmp_path / "new.csv").frame
    assert got.prediction.tolist() == pytest.approx(Project(state).result.fitted[:2])


def test_a_formula_of_the_target_is_no_feature_and_is_named_if_it_is_made_one(state):
    state = state.editing("formula", column="per", formula="y / lot size").editing("rename", column="y", name="price")
    assert (
        "per"
        not in Project(state).result.problem.features
        + Project(state.setting(features=None, missing="fill")).result.problem.features
    )
    assert Project(state.setting(features=["per"])).result.findings[0].code == "gives_target_away"


def test_a_curve_follows_a_formula_of_its_feature(state):
    result = Project(state.editing("formula", column="square", formula="lot size ^ 2")).result
    point = slices.point_of(result.problem, {"lot size": 4.0})
    assert result.predictor.expect(list(point[:, None])).value == pytest.approx(result.fitted[3])
