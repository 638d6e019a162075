import os
import runpy

import numpy as np
import pytest

from export.projects import awkward, project_in, project_of, sales, with_gaps
from fitscope.data.reading import ReadOptions
from fitscope.export.formats import export
from fitscope.project.file import Project
from fitscope.project.state import State

NUMBERS = ["size", "year"]


def run(project, folder):
    export(project, folder / "fit.py")
    names = runpy.run_path(str(folder / "fit.py"))
    assert names["result"].validation_error == pytest.approx(project.result.validation_error, rel=1e-12)
    return names


@pytest.mark.parametrize(
    "options",
    [
        {"model": "ols", "holdout": 0.2, "seed": 3},
        {"model": "ols", "degree": 3, "missing": "fill"},
        {"model": "ols", "intercept": False, "validation": "ordered", "order_by": "day"},
        {"model": "ridge"},
        {"model": "ridge", "penalty": 0.3, "degree": 3, "interactions": True, "missing": "fill", "holdout": 0.1},
        {"model": "ridge", "penalty": 0.3, "degree": 2, "interactions": True, "features": NUMBERS},
        {"model": "ridge", "penalty": 0.3, "degree": 2, "intercept": False, "features": ["size", "region"]},
        {"model": "ridge", "penalty": 0},
        {"model": "lasso", "penalty": "1se", "degree": 2, "folds": 5},
        {"model": "lasso", "budget": 4, "interactions": True},
        {"model": "lasso", "penalty": 0.5, "ridge_penalty": 0.2, "missing": "fill"},
    ],
    ids=str,
)
def test_both_halves_give_the_linear_model(options, tmp_path):
    project = project_of(with_gaps(sales()), **options)
    names, result = run(project, tmp_path), project.result
    np.testing.assert_allclose(names["predictions"], result.fitted, atol=1e-6)
    np.testing.assert_allclose(sorted(names["coefficients"]), sorted(result.equation()[1].values()), atol=1e-6)
    if result.spec.holdout:
        assert names["holdout_error"] == pytest.approx(result.errors["holdout"]["mse"])


@pytest.mark.parametrize("target", ["price", "region"])
def test_the_forests_are_alike(target, tmp_path):
    project = project_of(with_gaps(sales(200)), target, "forest", trees=40, min_leaf=2, holdout=0.1)
    names = run(project, tmp_path)
    assert (names["model"].max_features, names["model"].min_samples_leaf) == (project.result.settings.m, 2)
    assert names["out_of_bag_error"] == pytest.approx(project.result.validation_error, rel=0.35)


def test_an_unedited_source_is_read_with_its_options(tmp_path):
    sales().to_csv(tmp_path / "sales.csv", index=False, sep="|")
    state = State.of_file(tmp_path / "sales.csv", ReadOptions(separator="|")).asking(target="price", model="ols")
    run(Project(state), tmp_path)
    assert 'read_table(Path(__file__).parent / "sales.csv", separator="|")' in (tmp_path / "fit.py").read_text("utf-8")
    assert not list(tmp_path.glob("*.parquet"))


@pytest.mark.parametrize("change", ["edited", "rewritten", "deleted"])
def test_otherwise_the_rows_go_beside_the_script(change, tmp_path):
    state = project_in(tmp_path / "sales.csv", model="ridge").state
    if change == "edited":
        state = state.editing("leave_out", rows=[2, 7]).editing("reference", column="region", level="west")
    elif change == "rewritten":
        (tmp_path / "sales.csv").write_text(sales(50).to_csv(index=False))
    else:
        (tmp_path / "sales.csv").unlink()
    project = Project(state)
    np.testing.assert_allclose(run(project, tmp_path)["predictions"], project.result.fitted)
    assert (tmp_path / "fit_data.parquet").exists()


def test_names_stay_text(tmp_path):
    project = project_of(awkward(), "=1+1", "ridge", degree=2)
    np.testing.assert_allclose(run(project, tmp_path)["predictions"], project.result.fitted)


def test_many_features_make_no_longer_a_script(tmp_path):
    frame = sales().assign(**{f"x{n}": np.random.default_rng(n).normal(size=80) for n in range(90)})
    project = project_of(frame, model="ridge", penalty=1, degree=2)
    np.testing.assert_allclose(run(project, tmp_path)["predictions"], project.result.fitted)
    assert "x50" not in (tmp_path / "fit.py").read_text("utf-8")


def test_no_other_file_is_replaced_or_written_twice(tmp_path):
    (tmp_path / "fit_data.parquet").write_text("mine")
    for _ in range(2):
        run(project_of(sales()), tmp_path)
    assert (tmp_path / "fit_data.parquet").read_text() == "mine"
    assert {path.name for path in tmp_path.glob("*.parquet")} == {"fit_data.parquet", "fit_data_2.parquet"}


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_the_source_is_found_from_a_linked_folder(tmp_path):
    (tmp_path / "far" / "away").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "far" / "away")
    run(project_in(tmp_path / "sales.csv"), tmp_path / "link")
