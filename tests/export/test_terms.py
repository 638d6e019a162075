"""Shapes and logged targets in projects, scripts, workbooks and papers."""

import runpy
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fitscope
from fitscope.export.formats import export
from fitscope.export.paper import paper_table
from fitscope.project.file import Project
from fitscope.project.source import Source
from fitscope.project.state import State


@pytest.fixture(params=["MS", "31h"])
def project(request, rng):
    frame = pd.DataFrame(
        {"day": pd.date_range("1990-01-01", periods=500, freq=request.param), "a": rng.lognormal(size=500)}
    )
    frame = frame.assign(b=rng.normal(size=500), g=rng.choice(["<b>", "q_&"], 500), y=rng.lognormal(size=500))
    features = ["day", "season(day)", "log(a)*g", "spline(b, 3)"]
    return Project(State.of_frame(frame, Source("t"), target="log(y)", model="ols", features=features))


def test_a_project_keeps_what_its_terms_learned(project, tmp_path):
    wanted = project.predict(frame := project.state.table.frame)
    project.save(tmp_path / "p.fitscope")
    opened = fitscope.open_project(tmp_path / "p.fitscope")
    assert opened.result._stored is not None
    pd.testing.assert_frame_equal(opened.predict(frame), wanted)


def test_the_script_writes_each_term_out(project, tmp_path):
    export(project, tmp_path / "s.py")
    ran = runpy.run_path(str(tmp_path / "s.py"))
    assert ran["result"].validation_error == pytest.approx(project.result.validation_error)
    assert np.asarray(ran["predictions"]) == pytest.approx(project.result.fitted, abs=1e-7)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice works the formulas out")
def test_the_workbook_predicts_in_the_targets_units(qapp, project, tmp_path):
    export(project, tmp_path / "w.xlsx")
    book, row = openpyxl.load_workbook(tmp_path / "w.xlsx"), project.state.table.frame.iloc[[77]].assign(b=9.0)
    for at, name in enumerate(project.result.predictor.inputs):
        book["Predict"].cell(7 + at, 2).value = row[name].item()
    book.save(tmp_path / "w.xlsx")
    command = ["soffice", f"-env:UserInstallation=file://{tmp_path}/home", "--convert-to", "xlsx", "--outdir", "out"]
    subprocess.run([*command, "w.xlsx"], cwd=tmp_path, check=True, capture_output=True)
    sheet, wanted = (
        openpyxl.load_workbook(tmp_path / "out/w.xlsx", data_only=True)["Predict"],
        project.predict(row).iloc[0],
    )
    assert [sheet["B4"].value, sheet["B5"].value] == pytest.approx([wanted.prediction, wanted["median"]])


def test_a_papers_table_has_intervals_and_keeps_names_as_text(project):
    table, found = paper_table(project.result), project.result.to_dict()
    (row,) = (row for row in table.rows if row[0] == "log(a)" and row[1])
    shown = [float(text.replace("−", "-")) for text in (row[1], *row[2].split(" to "))]
    assert shown == pytest.approx(
        [found["coefficients"]["log(a)"], *found["confidence_intervals"]["log(a)"]], abs=0.0051
    )
    assert "N = 500" in table.note and "Standard errors: " in table.note
    assert "<b>" not in table.html() and r"q\_\&" in table.latex() and r"\<b\>" in table.markdown()
