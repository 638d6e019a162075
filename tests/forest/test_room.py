import numpy as np
import pytest

import fitscope
from fitscope import memory
from fitscope.analysis.forest import result
from fitscope.errors import InputError
from fitscope.forest import Settings, require_room
from fitscope.project.file import Project
from fitscope.project.source import Source
from fitscope.project.state import State
from tables import plain


@pytest.fixture(autouse=True)
def six_gigabytes(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 6e9)


@pytest.mark.parametrize(
    ("rows", "features", "classes", "trees"), [(10**7, 20, 0, 100), (10**7, 40, 2, 1), (10**6, 20, 0, 1000)]
)
def test_a_forest_that_cannot_fit_is_refused_from_its_sizes(rows, features, classes, trees):
    with pytest.raises(InputError, match="GB of memory"):
        require_room(rows, features, classes, Settings(4), trees, 2)


def test_a_forest_that_fits_is_not():
    require_room(10**7, 20, 0, Settings(4), 2, 1)
    require_room(10**6, 20, 0, Settings(4), 150, 2)
    require_room(10**6, 20, 0, Settings(4, max_depth=6), 1000, 2)
    require_room(10**6, 20, 2, Settings(4), 2000, 2)


def test_a_series_keeps_its_latest_rows(monkeypatch):
    monkeypatch.setattr(result.ForestResult, "rows_learned", 200)
    fit = fitscope.fit(plain(3000), "y", "forest", trees=5, validation="ordered")
    assert fit.sampled.tolist() == list(range(2800, 3000))


@pytest.mark.parametrize("has_classes", [False, True])
def test_a_forest_too_large_for_the_machine_takes_fewer_rows_and_says_so(monkeypatch, tmp_path, has_classes):
    monkeypatch.setattr(result, "total_memory", lambda: 7.8e8)
    frame = plain(120_000, 3).assign(y=lambda own: np.where(own.y > 0, "a", "b") if has_classes else own.y)
    project = Project(State.of_frame(frame, Source(""), target="y", model="forest", trees=100))
    fit = project.result
    rows = fit.to_dict()["forest"]["rows"]
    assert (
        10_000 <= rows < 100_000 and f"a random {rows:,}" in fit.findings[0].text and fit.answer.startswith("The main")
    )
    unseen = np.setdiff1d(fit.problem.rows, fit.cases)[:20_000]
    assert fit.family.losses(fit.problem.y[unseen], fit.predict_rows(unseen)).mean() == pytest.approx(
        fit.validation_error, rel=0.1
    )
    project.save(tmp_path / "large.fitscope")
    monkeypatch.undo()
    assert fitscope.open_project(tmp_path / "large.fitscope").result.errors == fit.errors
