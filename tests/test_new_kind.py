"""A kind of model that is registered from this one file works in the window, the command line, projects and reports."""

import json
import runpy
from dataclasses import dataclass

import numpy as np
import pytest

import fitscope
from fitscope.analysis.options import OPTIONS, Option, Range, Stage
from fitscope.analysis.predictor import Estimate, Predictor
from fitscope.analysis.registry import KINDS, ModelKind
from fitscope.analysis.result import Result
from fitscope.analysis.spec import Spec
from fitscope.cli import main
from fitscope.plots.catalogue import every_plot_of
from fitscope.project.view import Tab
from tables import mixed, plain


@dataclass(frozen=True)
class Neighbours(Predictor):
    x: np.ndarray
    y: np.ndarray
    count: int

    def estimate(self, values, intervals=False):
        distances = ((np.transpose(values)[:, None] - self.x) ** 2).sum(axis=-1)
        return Estimate(self.y[np.argsort(distances)[:, : self.count]].mean(axis=1))


class NeighboursResult(Result):
    def fit(self):
        problem, x = self.problem, np.transpose(self.problem.training_values)
        return Neighbours(problem.family, problem.domain, x, problem.observed, self.spec.neighbours)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    kind = ModelKind("Near", "The mean of the nearest rows.", f"{__name__}:NeighboursResult", ("neighbours",))
    monkeypatch.setitem(KINDS, "near", kind)
    Spec.declare("neighbours", Option(5, Range(int, 1), Stage.POINT, "How many rows to average.", "Neighbours"))
    yield
    del Spec.neighbours, OPTIONS["neighbours"]


def test_python_validates_it_by_refitting():
    frame = plain()
    result, by_hand = fitscope.fit(frame, "y", "near", neighbours=1), []
    x, y = frame.drop(columns="y").to_numpy(), frame.y.to_numpy()
    for row, fold in result.folds.items():
        others = result.folds.index[result.folds != fold]
        by_hand.append(y[others[((x[others] - x[row]) ** 2).sum(axis=1).argmin()]] - y[row])
    assert result.validation_error == pytest.approx(np.mean(np.square(by_hand)))
    assert fitscope.fit(frame, "y", "near", neighbours=9).validation_error != result.validation_error


def test_the_command_line_a_project_and_every_export(qapp, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    plain().to_csv("t.csv", index=False)
    assert main(["fit", "t.csv", "--model", "near", "--neighbours", "1", "--json", "--save", "p.fitscope"]) == 0
    assert json.loads(capsys.readouterr().out)["errors"]["training"]["mse"] == 0
    assert fitscope.open_project("p.fitscope").predict(plain()).prediction.tolist() == plain().y.tolist()
    for suffix in ("html", "pdf", "xlsx", "csv", "py"):
        assert main(["export", "p.fitscope", "-o", f"out.{suffix}"]) == 0
    page = (tmp_path / "out.html").read_text("utf-8")
    assert ("Near" in page, page.count("<img")) == (True, 2)  # a perfect fit has no residuals to study
    assert runpy.run_path("out.py")["result"].spec.neighbours == 1


def test_the_window(user):
    user.click("Diabetes")
    user.click("Near")
    before = user.result.validation_error
    user.find("Neighbours").stepUp()
    user.wait()
    assert (user.spec.neighbours, user.result.validation_error != before) == (6, True)
    user.click("Pin")
    for tab in Tab:
        user.tab(tab.capitalize())
        assert all(user.plot(plot.key).chart.panels for plot in every_plot_of(tab, user.session.scene))


def test_a_forest_under_another_name_is_the_same_forest(monkeypatch):
    monkeypatch.setitem(KINDS, "wood", KINDS["forest"])
    wood, forest = (fitscope.fit(mixed(), "shop", model, trees=20).to_dict() for model in ("wood", "forest"))
    assert wood == forest | {"model": "wood"}
