"""Splits against a search through all of them: equal in small nodes, and close in large ones."""

from itertools import combinations

import numpy as np
import pytest

from forest.growing import grow, walk


def impurity(y, weights, classes):
    """The weighted sum of squares: of the target, or of its class indicators, which is the Gini impurity."""
    values = np.eye(classes)[y.astype(int)] if classes else y[:, None]
    return weights @ ((values - np.average(values, axis=0, weights=weights)) ** 2).sum(axis=1)


def gain(left, y, weights, classes):
    return impurity(y, weights, classes) - sum(impurity(y[side], weights[side], classes) for side in (left, ~left))


def best_gain(x, y, weights, classes, min_leaf=1):
    """None if the feature offers no split."""
    missing = np.isnan(x)
    sides = [(x <= cut) | (missing & missing_left) for cut in np.unique(x[~missing]) for missing_left in (False, True)]
    allowed = [left for left in sides if min(weights[left].sum(), weights[~left].sum()) >= min_leaf]
    return max((gain(left, y, weights, classes) for left in allowed), default=None)


def mixed_table(rows, classes, missing):
    rng = np.random.default_rng(rows + classes)
    columns = [rng.normal(size=rows), rng.integers(4, size=rows) * 1.0, rng.lognormal(size=rows).round(1)]
    y = columns[0] + (columns[1] == 2) + rng.normal(size=rows)
    for column in columns:
        column[rng.random(rows) < missing] = np.nan
    return columns, (np.argsort(np.argsort(y)) * classes // rows * 1.0 if classes else y)


@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize(("rows", "missing", "min_leaf"), [(12, 0, 1), (200, 0, 1), (90, 0.2, 1), (150, 0.1, 7)])
def test_every_node_takes_the_best_split_among_at_most_256_values(rows, missing, min_leaf, classes):
    columns, y = mixed_table(rows, classes, missing)
    grown = grow(columns, y, classes, trees=1, min_leaf=min_leaf)
    copies = grown.copies(0) * 1.0
    impurities, advantages = np.zeros(3), np.zeros(3)
    for branch, here, left in walk(grown.top(0, rows), columns, np.flatnonzero(copies)):
        weights = copies[here]
        gains = [best_gain(column[here], y[here], weights, classes, min_leaf) for column in columns]
        assert branch.rows == weights.sum() >= min_leaf
        if classes:
            assert branch.probabilities == pytest.approx(
                np.bincount(y[here].astype(int), weights, classes) / branch.rows
            )
        else:
            assert branch.mean == pytest.approx(np.average(y[here], weights=weights))
        if branch.feature is None:
            assert np.ptp(y[here]) == 0 or gains == [None] * 3
            assert branch.probabilities[int(branch.value)] == max(branch.probabilities) if classes else True
            assert classes or branch.value == pytest.approx(branch.mean)
            continue
        runner_up, best = sorted(each or 0 for each in gains)[-2:]
        assert gain(left, y[here], weights, classes) == pytest.approx(best, rel=1e-6)
        impurities[branch.feature] += best / rows
        advantages[branch.feature] += (best - runner_up) / rows
        x = columns[branch.feature][here]
        if np.isfinite(branch.threshold):
            assert branch.threshold == pytest.approx((np.nanmax(x[left]) + np.nanmin(x[~left])) / 2)
    assert grown.importance("impurity")[0] == pytest.approx(impurities, rel=1e-5)
    assert grown.importance("advantage")[0] == pytest.approx(advantages, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("classes", [0, 3])
def test_nodes_of_at_most_64_rows_take_the_best_split_among_any_values(classes):
    columns, y = mixed_table(2000, classes, 0)
    grown = grow(columns, y, classes, trees=1)
    copies = grown.copies(0) * 1.0
    nodes = [(here, left) for _, here, left in walk(grown.top(0, 2000), columns, np.flatnonzero(copies))]
    nodes = [(here, left) for here, left in nodes if left is not None and 40 < len(here) <= 64]
    assert nodes
    for here, left in nodes:
        best = max(best_gain(column[here], y[here], copies[here], classes) or 0 for column in columns)
        assert gain(left, y[here], copies[here], classes) == pytest.approx(best, rel=1e-6)


def best_gain_by_sorting(x, y, weights):
    order = np.argsort(x)
    order = order[weights[order] > 0]
    left = np.cumsum(weights[order])[:-1]
    sums = np.cumsum(weights[order] * (y[order] - np.average(y, weights=weights)))[:-1]
    return (sums**2 * weights.sum() / (left * (weights.sum() - left))).max()


@pytest.mark.parametrize(("slope", "on_average", "at_worst"), [(2, 0.999, 0.99), (0, 0.97, 0.45)])
def test_a_large_node_comes_close_to_the_best_split(slope, on_average, at_worst):
    rng, rows, trees = np.random.default_rng(0), 20_000, 200
    columns = list(rng.random((5, rows)))
    y = rng.normal(size=rows) + slope * (columns[0] + columns[1])
    grown = grow(columns, y, trees=trees, max_depth=1)
    best = [max(best_gain_by_sorting(x, y, grown.copies(k) * 1.0) for x in columns) for k in range(trees)]
    shares = grown.importance("impurity").sum(axis=1) * rows / best
    assert shares.mean() > on_average and shares.min() > at_worst
    assert 0.6 < (shares > 1 - 1e-5).mean() < 0.8


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("missing", [0, 0.3])
def test_zooming_finds_a_step_among_many_values(classes, missing):
    rng = np.random.default_rng(0)
    x = rng.lognormal(sigma=3, size=100_000)
    y = (x > 2.5) * 1.0
    x[(y == 1) & (rng.random(len(x)) < missing)] = np.nan
    grown = grow([x], y, classes, trees=4)
    assert grown.forest.nodes == 3 * 4
    for k in range(4):
        bag = grown.copies(k) > 0
        assert grown.top(k, 0).threshold == pytest.approx((x[bag & (y == 0)].max() + np.nanmin(x[bag & (y == 1)])) / 2)


def test_the_only_allowed_cut_is_found_inside_a_bucket():
    x = np.arange(20_000.0)
    grown = grow([x], x, trees=12, min_leaf=9_999)
    for k in range(12):
        left = np.cumsum(grown.copies(k))
        assert (grown.top(k, 0).feature == 0) == ((left >= 9_999) & (left <= 10_001)).any()


@pytest.mark.parametrize(
    "x",
    [np.arange(60) * 1e-300, 1.7e15 + np.arange(60), 1 + np.arange(60) * 2.0**-52, np.linspace(-1, 1, 60) * 1.7e308],
    ids=["tiny", "offset", "neighbours", "huge"],
)
def test_features_in_any_unit(x):
    y = np.arange(60) % 2
    grown = grow([x], y, 2, trees=1)
    bag = grown.copies(0) > 0
    assert (grown.forest.predict([x])[bag, 1] == y[bag]).all()


def test_infinities_are_the_outermost_values():
    x = np.tile([-np.inf, 0, np.inf, np.nan], 20)
    y = np.tile([0.0, 1, 2, 3], 20)
    assert (grow([x], y, trees=5).forest.predict([x]) == y).all()


@pytest.mark.parametrize(("offset", "unit"), [(2.0**50, 1), (0, 2.0**-400), (0, 2.0**400)])
def test_targets_in_any_unit(offset, unit):
    rng = np.random.default_rng(0)
    x = rng.random(500)
    y = np.round(1000 * x + 50 * rng.normal(size=500))
    plain, moved = (grow([x], target, trees=20) for target in (y, offset + unit * y))
    assert (moved.forest.predict([x]) - offset) / unit == pytest.approx(plain.forest.predict([x]), abs=0.125)
    assert moved.curves.error[-1] / unit**2 == pytest.approx(plain.curves.error[-1])


def test_being_missing_can_be_the_split():
    x = np.where(np.arange(200) % 2, np.nan, np.arange(200.0))
    grown = grow([x], np.isnan(x), 2, trees=10)
    assert grown.forest.nodes == 3 * 10
    assert grown.forest.predict([np.array([np.nan, -1e9, 1e9])])[:, 1].tolist() == [1, 0, 0]


@pytest.mark.parametrize("cut", [20, 80])
def test_a_missing_cell_never_met_follows_the_majority(cut):
    x = np.arange(100.0)
    assert grow([x], x > cut, trees=10).forest.predict([np.array([np.nan])]) == (cut < 50)


@pytest.mark.parametrize("classes", [0, 2])
def test_a_category_splits_into_the_best_subsets(classes):
    rng = np.random.default_rng(1)
    codes = rng.integers(7, size=300)
    y = rng.normal(size=7)[codes] + rng.normal(size=300)
    y = (y > 0) * 1.0 if classes else y
    grown = grow([codes], y, classes, trees=3, levels=[7])
    for k in range(3):
        weights = grown.copies(k) * 1.0
        subsets = [subset for size in (1, 2, 3) for subset in combinations(range(7), size)]
        best = max(gain(np.isin(codes, subset), y, weights, classes) for subset in subsets)
        assert gain(np.isin(codes, list(grown.top(k, 0).levels)), y, weights, classes) == pytest.approx(best)


def test_levels_of_one_class_stay_together():
    rng = np.random.default_rng(0)
    codes = rng.integers(60, size=3000)
    grown = grow([codes], rng.permutation(60)[codes] % 4, 4, trees=10, levels=[60])
    assert grown.forest.nodes == 7 * 10
    assert grown.curves.error[-1] == 0


@pytest.mark.parametrize("classes", [0, 3])
def test_many_levels_do_not_leak(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=10_000)
    error = grow([rng.integers(5000, size=10_000)], y, classes, trees=30, levels=[5000]).curves.error[-1]
    assert error > (2 / 3 - 0.015 if classes else y.var())  # three standard errors of guessing


def test_an_unknown_level_counts_as_missing():
    codes = np.tile([0, 1, np.nan], 30)
    forest = grow([codes], np.tile([1, 2, 3], 30), trees=10, levels=[3]).forest
    assert forest.predict([np.array([0, 1, np.nan, 2, 3, -1, 1e300])]).tolist() == [1, 2, 3, 3, 3, 3, 3]


def test_more_features_are_drawn_when_all_are_constant():
    x = np.arange(50.0)
    assert grow([np.zeros(50)] * 20 + [np.full(50, np.nan), x], x > 24, 2, trees=10, m=1).forest.nodes == 3 * 10


def test_depth_and_split_size_stop_growth():
    columns, y = mixed_table(200, 0, 0)
    assert grow(columns, y, trees=1, max_depth=3).forest.nodes == 15
    assert grow(columns, y, trees=1, max_depth=0).forest.nodes == 1
    grown = grow(columns, y, trees=1, min_split=20)
    for branch, _, _ in walk(grown.top(0, 200), columns, np.arange(200)):
        assert (branch.feature is not None) == (branch.rows >= 20)
