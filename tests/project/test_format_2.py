"""Projects saved by fitscope 2.0.0, with the answers that it gave. Never write these fixtures again."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import fitscope
from fitscope.analysis import models
from fitscope.project.file import Project

FIXTURES = Path(__file__).with_name("format-2")
ANSWERS = json.loads((FIXTURES / "answers.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("again", [False, True], ids=["as stored", "saved again"])
@pytest.mark.parametrize("name", ANSWERS)
def test_each_opens_whole_and_predicts_as_it_did(name, again, tmp_path):
    project, wanted = fitscope.open_project(FIXTURES / f"{name}.fitscope"), ANSWERS[name]
    if again:
        project.save(tmp_path / "again.fitscope")
        project = fitscope.open_project(tmp_path / "again.fitscope")
    state, new = project.state, pd.DataFrame(wanted["rows"])
    assert (list(state.table.frame.shape), [edit.text for edit in state.edits]) == (wanted["shape"], wanted["edits"])
    for spec, model in zip([state.spec, *state.pins], wanted["models"], strict=True):
        assert models.stored(state.table, spec) is not None
        own = Project(replace(state, spec=spec))
        predicted = own.predict(new)
        for column, values in model["predicted"].items():
            assert predicted[column].tolist() == (
                values if isinstance(values[0], str) else pytest.approx(values, rel=1e-9)
            )
        assert own.result.validation_error == pytest.approx(model["validation_error"], rel=1e-5)
