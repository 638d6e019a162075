"""Projects saved by fitscope 1.0.0, with the answers that it gave. Never write these fixtures again."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope.analysis import models
from fitscope.export.formats import export
from fitscope.export.predictions import predict_file
from fitscope.project.file import Project

FIXTURES = Path(__file__).with_name("format-1")
ANSWERS = json.loads((FIXTURES / "answers.json").read_text(encoding="utf-8"))
UNLOGGED = {"log(price)": "price", "plot": "lot"}


@pytest.fixture(params=ANSWERS)
def name(request):
    return request.param


def opened(name):
    return fitscope.open_project(FIXTURES / f"{name}.fitscope")


def each_model(project, name):
    state = project.state
    for spec, wanted in zip([state.spec, *state.pins], ANSWERS[name]["models"], strict=True):
        yield Project(replace(state, spec=spec)), wanted


def as_of_old(got):
    return (np.log(got["median"]) if "median" in got else got.prediction).tolist()


def as_given(predictions):
    return predictions if isinstance(predictions[0], str) else pytest.approx(predictions, rel=1e-12)


def test_the_table_opens_whole(name):
    project, wanted = opened(name), ANSWERS[name]
    table = project.state.table
    assert (list(table.frame.shape), project.view.tab) == (wanted["shape"], wanted["tab"].lower())
    assert [edit.text for edit in project.state.edits] == [text for text in wanted["edits"] if "log" not in text]
    assert {column: table.column(column).labels for column in wanted["levels"]} == wanted["levels"]


def test_each_model_is_the_one_that_was_stored(name):
    for project, wanted in each_model(opened(name), name):
        result = project.result
        assert result._stored is models.stored(project.state.table, project.state.spec) is not None
        described, features = result.to_dict(), [UNLOGGED.get(own, own) for own in wanted["features"]]
        error = np.nanmean(result.deviances(result.validated)) if result.spec.log_target else result.validation_error
        assert error == pytest.approx(wanted["validation_error"], rel=1e-9)
        wanted = wanted | {"target": UNLOGGED.get(wanted["target"], wanted["target"]), "features": features}
        for key in ("model", "task", "target", "features", "validation", "rows_used"):
            assert described[key] == wanted[key]


def test_each_model_predicts_as_it_did(name):
    new = FIXTURES / ANSWERS[name]["new_rows"]
    for project, wanted in each_model(opened(name), name):
        got = project.predict(pd.read_parquet(new)) if name == "frame" else predict_file(project, new).frame
        assert as_of_old(got) == as_given(wanted["predictions"])


def test_saved_again_they_predict_the_same(name, tmp_path):
    opened(name).save(tmp_path / "again.fitscope")
    for project, wanted in each_model(fitscope.open_project(tmp_path / "again.fitscope"), name):
        got = predict_file(project, FIXTURES / ANSWERS[name]["new_rows"]).frame
        assert as_of_old(got) == as_given(wanted["predictions"])


@pytest.mark.parametrize("name", ["visits", "frame"])
def test_durations_and_truths_are_given_in_the_stored_units(name):
    new = pd.read_parquet(FIXTURES / "visits-new.parquet")
    new["__index_level_0__"] = new.index
    for project, wanted in each_model(opened(name), name):
        for predict in (project.predict, project.result.predict):
            assert predict(new).prediction.tolist() == as_given(wanted["predictions"])


def test_999_stays_a_number_when_the_source_is_read_again():
    state = opened("homes").state
    assert state.read_again(state.source.asked).table.values("age").max() == 999


def test_a_source_that_cannot_be_found_is_still_not_written(tmp_path):
    for name in ("homes.fitscope", "homes.csv"):
        (tmp_path / name[6:]).mkdir()
        (tmp_path / name[6:] / name).write_bytes((FIXTURES / name).read_bytes())
    with pytest.raises(fitscope.InputError, match="not written"):
        export(fitscope.open_project(tmp_path / "fitscope/homes.fitscope"), tmp_path / "csv/homes.csv")


def test_a_model_of_a_survey_keeps_the_names_of_the_first_header_row():
    got = predict_file(opened("survey"), FIXTURES / "survey-new.csv").frame
    assert got.prediction.tolist()[:3] == as_given([0.16011106240718753, 2.336473571283445, 2.186825704150703])


def test_what_was_automatic_is_written_down_and_a_finding_offers_the_better_default():
    project = opened("trial")
    assert (project.state.spec.group, project.state.spec.covariance) == (False, "classical")
    assert {"groups_split", "row_numbers"} <= {finding.code for finding in project.result.findings}
    for code in ("groups_split", "row_numbers"):
        (finding,) = (finding for finding in project.result.findings if finding.code == code)
        project = Project(project.state.remedied(finding.remedies[0]))
    assert (project.result.to_dict()["group"], project.result.problem.features) == ("patient", ["Type", "x"])


def test_logged_columns_become_terms_whose_median_is_the_old_prediction(tmp_path):
    wanted = json.loads((FIXTURES / "logs.json").read_text(encoding="utf-8"))
    opened("logs").save(tmp_path / "again.fitscope")
    for project in (opened("logs"), fitscope.open_project(tmp_path / "again.fitscope")):
        state = project.state
        assert (state.spec.target, state.spec.log_target) == ("price", True)
        assert state.table.values("price").tolist() == wanted["price"]
        assert project.result.to_dict()["terms"] == ["log(size)", "log(`log(lot)`)", "age"]
        for spec, logs in zip([state.spec, *state.pins], wanted["predictions"], strict=True):
            assert models.stored(state.table, spec) is not None
            got = Project(replace(state, spec=spec)).predict(pd.DataFrame(wanted["rows"]))
            assert np.log(got["median"]).tolist() == as_given(logs)
