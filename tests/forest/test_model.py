"""Predicting with a forest, and storing it."""

import numpy as np
import pytest

from fitscope.errors import InputError
from fitscope.forest import Forest
from forest.growing import grow, problem, tree_predictions


def fitted(classes):
    columns, y, levels = problem(200, classes)
    return grow(columns, y, classes, trees=12, levels=levels, m=2).forest


@pytest.mark.parametrize("classes", [0, 3])
def test_predictions_combine_the_trees(classes):
    forest, (columns, y, _) = fitted(classes), problem(40_000, classes)
    guesses = tree_predictions(forest, columns)
    votes = np.eye(classes)[guesses.astype(int)] if classes else guesses
    predictions = forest.predict(columns, threads=2)
    np.testing.assert_allclose(predictions, votes.mean(axis=0), atol=1e-12)
    assert (predictions == forest.predict(columns, threads=1)).all()
    assert (predictions[7] == forest.predict([column[7:8] for column in columns])).all()
    assert len(forest.predict([column[:0] for column in columns])) == 0

    sums = votes.cumsum(axis=0)
    if classes:
        winners = sums == sums.max(axis=2, keepdims=True)
        errors = 1 - winners[:, np.arange(len(y)), y.astype(int)] / winners.sum(axis=2)
    else:
        errors = (sums / np.arange(1, 13)[:, None] - y) ** 2
    assert forest.error_by_trees(columns, y) == pytest.approx(errors.mean(axis=1))


def test_a_class_that_the_forest_lacks_is_an_error():
    columns, _, _ = problem(5, 2)
    assert (fitted(2).error_by_trees(columns, np.array([2, -1, 7, np.nan, 0.5])) == 1).all()


def test_the_wrong_columns_are_refused():
    with pytest.raises(ValueError, match="4 columns"):
        fitted(0).predict([np.zeros(3)] * 3)


def test_top_stops_at_the_depth_asked():
    root = fitted(0).top(3, 1)
    assert root.left.feature is not None
    assert root.left.left is None


@pytest.mark.parametrize("classes", [0, 3])
def test_a_stored_forest_predicts_the_same(tmp_path, classes):
    forest, (columns, _, levels) = fitted(classes), problem(300, classes)
    np.savez(tmp_path / "forest.npz", **forest.to_arrays())
    with np.load(tmp_path / "forest.npz", allow_pickle=False) as arrays:
        loaded = Forest.from_arrays(dict(arrays), 4, classes, levels)
    assert (len(loaded), loaded.nodes, loaded.classes) == (len(forest), forest.nodes, classes)
    assert (loaded.predict(columns) == forest.predict(columns)).all()
    assert loaded.top(5, 4) == forest.top(5, 4)


@pytest.mark.parametrize("name", ["classes", "levels", "sizes", "places", "value", "child", "feature", "missing_right"])
def test_damage_is_refused(name):
    arrays = fitted(3).to_arrays()
    sound = arrays.pop(name)
    with pytest.raises(InputError, match="damaged"):
        Forest.from_arrays(arrays, 4)
    wide = sound.astype(np.result_type(sound, np.int64))
    for damaged in (sound[None], sound.ravel()[:-1], sound.astype(str), wide - 2**33, wide + 2**33, sound * np.nan):
        with pytest.raises(InputError, match="damaged"):
            Forest.from_arrays(arrays | {name: damaged}, 4)


def test_a_loop_or_another_table_is_refused():
    arrays = fitted(0).to_arrays()
    for expected in ({"features": 5}, {"features": 4, "classes": 2}, {"features": 4, "levels": [0, 0, 7, 0]}):
        with pytest.raises(InputError):
            Forest.from_arrays(arrays, **expected)
    arrays["child"][1] = 1
    with pytest.raises(InputError):
        Forest.from_arrays(arrays, 4)
