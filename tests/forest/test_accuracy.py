"""Error on new rows, beside scikit-learn's at the same settings."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from forest.growing import grow


def friedman(rng, rows):
    x = rng.random((rows, 10))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    return x, y + rng.normal(size=rows)


def heavy_tailed(rng, rows):
    x = rng.lognormal(sigma=3, size=(rows, 6))
    return x, np.log(x[:, 0]) + np.log(x[:, 1]) / 3 + rng.normal(size=rows)


def four_classes(rng, rows):
    x, y = friedman(rng, rows)
    return x, np.digitize(y, [11, 14.5, 18])


def test_a_useless_feature_can_peel_off_a_few_rows():
    """Missing such cuts among many values doubles the error on some targets."""
    x = np.arange(6000.0)
    y = np.where(x < 4, 9, np.random.default_rng(0).normal(size=6000) + 0.25 * (x > 3000))
    for feature in (x, -x):
        grown = grow([feature], y, trees=10, max_depth=1)
        for k in range(10):
            assert (abs(grown.top(k, 0).threshold) < 50) or grown.copies(k)[:4].sum() < 3


@pytest.mark.parametrize(("make", "classes"), [(friedman, 0), (heavy_tailed, 0), (four_classes, 4)])
def test_error_is_within_two_percent_of_scikit_learns(make, classes):
    ours = theirs = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        (x, y), (new_x, new_y) = make(rng, 600), make(rng, 3000)
        min_split = 2 if classes else 5
        forest = grow(list(x.T), y, classes, trees=120, m=3, min_split=min_split, seed=seed).forest
        ours += forest.error_by_trees(list(new_x.T), new_y)[-1]
        kind = RandomForestClassifier if classes else RandomForestRegressor
        peer = kind(120, max_features=3, min_samples_split=min_split, random_state=seed).fit(x, y)
        theirs += np.mean(peer.predict(new_x) != new_y if classes else (peer.predict(new_x) - new_y) ** 2)
    assert ours / theirs == pytest.approx(1, abs=0.02)
