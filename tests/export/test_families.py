"""Classes, counts and weights in projects, scripts, workbooks and reports."""

import runpy
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fitscope
from fitscope.export.formats import export
from fitscope.export.predictions import predict_file
from fitscope.project.file import Project
from fitscope.project.source import Source
from fitscope.project.state import State
from tables import outcomes

CASES = {
    "logistic": ("binomial", {"model": "logistic", "event": "0", "threshold": 0.8, "weights": "w"}),
    "multinomial": ("multinomial", {"model": "logistic"}),
    "multinomial ridge": ("multinomial", {"model": "ridge", "penalty": 0.05, "weights": "w"}),
    "logistic lasso": ("binomial", {"model": "lasso", "family": "binomial", "penalty": 0.03}),
    "poisson": ("poisson", {"model": "poisson", "exposure": "w", "degree": 2}),
    "poisson ridge": ("poisson", {"model": "ridge", "exposure": "w", "penalty": 0.2}),
    "weighted lasso": ("poisson", {"model": "lasso", "weights": "w", "penalty": 0.2}),
}


@pytest.fixture(params=CASES)
def project(request):
    family, options = CASES[request.param]
    frame = outcomes(family).assign(w=np.tile([1, 2, 3.5, 1.5], 50))
    return Project(State.of_frame(frame, Source("t"), target="y", features=["x0", "x1", "x2"], **options))


def test_a_project_predicts_a_file_as_its_model_did(project, tmp_path):
    wanted = project.predict(frame := project.state.table.frame)
    project.save(tmp_path / "p.fitscope")
    frame.to_csv(tmp_path / "new.csv", index=False)
    opened = fitscope.open_project(tmp_path / "p.fitscope")
    assert opened.result._stored is not None
    pd.testing.assert_frame_equal(predict_file(opened, tmp_path / "new.csv").frame[wanted.columns], wanted)


def test_the_script_repeats_the_fit_and_scikit_learn_agrees(project, tmp_path):
    export(project, tmp_path / "s.py")
    ran = runpy.run_path(str(tmp_path / "s.py"))
    assert ran["result"].validation_error == pytest.approx(project.result.validation_error)
    assert np.asarray(ran["predictions"]) == pytest.approx(project.result.fitted, abs=1e-5)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice works the formulas out")
def test_the_workbook_predicts_by_its_formulas(qapp, project, tmp_path):
    export(project, tmp_path / "w.xlsx")
    book, row = openpyxl.load_workbook(tmp_path / "w.xlsx"), project.state.table.frame.iloc[[6]]
    for at, name in enumerate(project.result.predictor.inputs):
        book["Predict"].cell(7 + at, 2).value = float(row[name].item())
    book.save(tmp_path / "w.xlsx")
    command = [
        "soffice",
        f"-env:UserInstallation=file://{tmp_path}/home",
        "--convert-to",
        "xlsx",
        "--outdir",
        "out",
        "w.xlsx",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    book, wanted = openpyxl.load_workbook(tmp_path / "out/w.xlsx", data_only=True), project.predict(row).iloc[0]
    if "Classes" in book:
        assert [cell.value for cell in book["Classes"]["C"][1:]] == pytest.approx(wanted.filter(like="share[").tolist())
        assert book["Predict"]["B4"].value == str(wanted.prediction).removesuffix(".0")
    else:
        assert book["Predict"]["B4"].value == pytest.approx(wanted.prediction)


def test_the_report_names_the_link(qapp, project, tmp_path):
    export(project, tmp_path / "r.html")
    assert f"<b>{project.result.link_name()}</b>" in (tmp_path / "r.html").read_text("utf-8")
