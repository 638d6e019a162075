"""Project files open whole, predict the same numbers, and are never left half written."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope import InputError
from fitscope.analysis import models
from fitscope.project.file import Project
from fitscope.project.source import Source
from fitscope.project.state import State
from fitscope.project.view import Tab, View
from tables import mixed

HERE = Path(__file__).parent
MODELS = [
    {"model": "ols", "degree": 2, "interactions": True}, {"model": "ridge", "missing": "fill"}, {"model": "lasso"},
    {"model": "forest", "trees": 20, "order_by": "day"}, {"model": "forest", "trees": 20, "target": "shop"},
]  # fmt: skip


def state_of(frame=None, **options):
    return State.of_frame(mixed() if frame is None else frame, Source("shops"), **{"target": "y"} | options)


@pytest.fixture
def path(tmp_path):
    project = Project(state_of(model="ols"))
    models.finish(project.result)
    project.save(path := tmp_path / "work.fitscope")
    return path


@pytest.fixture
def no_fitting(monkeypatch):
    def forbid():
        for name in ("fitscope.analysis.linear.design.Design.summaries", "fitscope.forest.Grower.grow"):
            monkeypatch.setattr(name, lambda *_: pytest.fail("it was fitted again"))

    return forbid


@pytest.mark.parametrize("options", MODELS, ids=str)
def test_a_project_predicts_the_same_without_fitting(tmp_path, options, no_fitting):
    before = Project(state_of(**options).editing("leave_out", rows=[1, 2]), View(tab=Tab.DATA, sort=("y", True)))
    wanted, described = before.predict(mixed(seed=1)), before.result.to_dict()
    before.save(tmp_path / "p.fitscope")
    assert fitscope.open_project(tmp_path / "p.fitscope").result.to_dict() == described
    no_fitting()
    after = fitscope.open_project(tmp_path / "p.fitscope")
    pd.testing.assert_frame_equal(after.predict(mixed(seed=1)), wanted, check_exact=True)
    assert (after.view, after.state.spec) == (before.view, before.state.spec)
    if options["model"] == "forest":
        assert after.result.to_dict() == described


def test_every_kind_of_column_comes_back(tmp_path):
    frame = mixed().assign(
        **{'=1+1 "\n<b>': [f"text {n}" for n in range(119)] + [None]},
        grade=pd.Categorical([3, 1] * 60, categories=[3, 2, 1]),
        empty=pd.Categorical([None] * 120, categories=["a"]),
        count=np.arange(120, dtype="int16"),
    )
    state = state_of(frame, features=["nothing"], model="ols").editing("reference", column="shop", level="west")
    Project(state).save(tmp_path / "p.fitscope")
    after = fitscope.open_project(tmp_path / "p.fitscope").state
    pd.testing.assert_frame_equal(after.table.frame, state.table.frame, check_column_type=False)
    assert (after.edits, after.spec) == (state.edits, state.spec)


def test_new_rows_go_through_the_same_renaming_and_logarithm():
    frame = mixed().assign(x1=lambda f: np.exp(f.x1))
    state = state_of(frame, model="ols").setting(terms=["log(x1)"]).editing("rename", column="x1", name="size")
    got = Project(state).predict(pd.concat([frame, frame.head(1).assign(x1=-1)]))
    wanted = fitscope.fit(mixed(), "y").predict(mixed()).prediction
    assert got.prediction.to_numpy()[:-1] == pytest.approx(wanted.to_numpy(), nan_ok=True)
    assert np.isnan(got.prediction.iloc[-1])
    assert "a term has no value" in got.note.iloc[-1]


def test_the_version_1_file_always_opens(no_fitting):
    """Never write this fixture again: it stands for the files that users have."""
    no_fitting()
    project, wanted = (
        fitscope.open_project(HERE / "version-1.fitscope"),
        json.loads((HERE / "version-1.json").read_text()),
    )
    state = project.state
    assert (state.table.frame.shape, np.flatnonzero(state.table.left_out).tolist()) == ((120, 5), [1, 2])
    assert ([edit.text for edit in state.edits], project.view.tab) == (wanted["edits"], Tab.COMPARE)
    for spec, predictions in zip([state.spec, *state.pins], wanted["predictions"], strict=True):
        got = models.start(state.table, spec).predict(state.table.frame.iloc[6:12]).prediction
        assert got.tolist() == pytest.approx(predictions, rel=1e-12)


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, change(content) if each == name else content)


def test_a_newer_file_says_so(path):
    rewritten(path, "project.json", lambda text: json.dumps(json.loads(text) | {"format": 3}))
    with pytest.raises(InputError, match="newer fitscope"):
        fitscope.open_project(path)


def test_damage_anywhere_is_refused_or_harmless(path, rng):
    whole, wanted = path.read_bytes(), fitscope.open_project(path).predict(mixed())
    flips = [whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in rng.integers(len(whole), size=150)]
    refused = 0
    for damaged in [b"", whole[:-30], whole[: len(whole) // 2], *flips]:
        path.write_bytes(damaged)
        try:
            pd.testing.assert_frame_equal(fitscope.open_project(path).predict(mixed()), wanted)
        except InputError as refusal:
            refused += 1
            assert "work.fitscope" in str(refusal)
    assert refused > 100


def test_a_damaged_name_does_not_lose_the_left_out_rows(path):
    Project(state_of(model="ols").editing("leave_out", rows=[1])).save(path)
    start, _, end = path.read_bytes().rpartition(b"left_out.npy")
    path.write_bytes(start + b"lXft_out.npy" + end)
    with pytest.raises(InputError, match="damaged"):
        fitscope.open_project(path)


def test_a_pickle_is_not_opened(path, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}], dtype=object))
    rewritten(path, "models/0/coefficients.npy", lambda _: (tmp_path / "objects.npy").read_bytes())
    with pytest.raises(InputError, match="damaged"):
        fitscope.open_project(path)


def save_in_another_process(path, trouble):
    opening = "import fitscope, numpy, psutil, sys; project = fitscope.open_project(sys.argv[1])"
    script = f"{opening}\n{trouble}\nproject.save(sys.argv[1])"
    return subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)


@pytest.mark.parametrize("nameless", [True, False] if sys.platform == "linux" else [False])
def test_a_kill_in_the_middle_of_a_save_leaves_the_old_file_and_in_the_end_no_draft(path, nameless):
    before = path.read_bytes()
    kill = "numpy.lib.format.write_array = lambda *_, **__: psutil.Process().kill()"
    kill += "" if nameless else "; import os; vars(os).pop('O_TMPFILE', None)"
    assert save_in_another_process(path, kill).returncode != 0
    assert (path.read_bytes(), len(list(path.parent.iterdir()))) == (before, 1 if nameless else 2)
    fitscope.open_project(path).save(other := path.with_stem("other"))
    assert sorted(path.parent.iterdir()) == [other, path]


def test_a_full_disk_leaves_the_old_file(path):
    pytest.importorskip("resource")
    before = path.read_bytes()
    done = save_in_another_process(path, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))")
    assert "Could not write work.fitscope" in done.stderr
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_project_names_no_folder_of_its_author(tmp_path):
    mixed().to_csv(tmp_path / "shops.csv", index=False)
    Project(State.of_file(tmp_path / "shops.csv")).save(tmp_path / "p.fitscope")
    assert tmp_path.name not in zipfile.ZipFile(tmp_path / "p.fitscope").read("project.json").decode()
    assert fitscope.open_project(tmp_path / "p.fitscope").state.source.path == str(tmp_path / "shops.csv")


@pytest.mark.parametrize("options", MODELS, ids=str)
def test_saving_fits_nothing(tmp_path, options):
    state = state_of(**options)
    state = state.pinning(state.spec.but(model="forest", trees=100_000))
    Project(state).save(tmp_path / "p.fitscope")
    assert json.loads(zipfile.ZipFile(tmp_path / "p.fitscope").read("project.json"))["models"] == []
    after = fitscope.open_project(tmp_path / "p.fitscope")
    assert after.state.pins == state.pins
    pd.testing.assert_frame_equal(after.predict(mixed(seed=1)), Project(state).predict(mixed(seed=1)))


def test_pins_that_are_at_hand_are_stored_and_stay_so(tmp_path, no_fitting):
    state = state_of(model="ols")
    state = state.pinning(*(state.setting(**options).spec for options in MODELS))
    wanted = [models.finish(models.start(state.table, pin)).predict(mixed(seed=1)) for pin in state.pins]
    Project(state).save(tmp_path / "p.fitscope")
    no_fitting()
    fitscope.open_project(tmp_path / "p.fitscope").save(tmp_path / "again.fitscope")
    table = fitscope.open_project(tmp_path / "again.fitscope").state.table
    for pin, predictions in zip(state.pins, wanted, strict=True):
        pd.testing.assert_frame_equal(models.start(table, pin).predict(mixed(seed=1)), predictions)


def test_a_forest_saved_before_its_importances_gets_them_later(tmp_path):
    project = Project(state_of(model="forest", trees=20))
    models.finish(project.result)
    project.save(tmp_path / "p.fitscope")
    members = zipfile.ZipFile(tmp_path / "p.fitscope").namelist()
    assert ("models/0/trees/value.npy" in members, "models/0/importance/permutation.npy" in members) == (True, False)
    assert fitscope.open_project(tmp_path / "p.fitscope").result.to_dict() == project.result.to_dict()
