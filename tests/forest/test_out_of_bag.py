"""The running statistics and the importances, against a recount from single trees."""

from itertools import combinations

import numba
import numpy as np
import pytest

from fitscope.forest.rng import SHUFFLE, draw_next, streams
from forest.growing import grow, grower, problem, tree_predictions


def recount(classes, trees=70, rows=120):
    columns, y, levels = problem(rows, classes)
    growing = grower(columns, y, classes, levels, m=2)
    *_, grown = growing.grow(trees)
    out = np.array([grown.copies(k) == 0 for k in range(trees)])
    return growing, y, tree_predictions(grown.forest, columns), out


def shares_and_rivals(y, guesses, out, classes):
    votes = np.stack([((guesses == label) & out).sum(axis=0) for label in range(classes)], axis=1)
    shares = votes / out.sum(axis=0)[:, None]
    return shares, np.where(np.eye(classes, dtype=bool)[y], -1, shares).argmax(axis=1)


@pytest.mark.parametrize("classes", [2, 6])
def test_class_statistics_at_each_size(classes):
    growing, all_y, all_guesses, all_out = recount(classes)
    curves = growing.snapshot(70).curves
    for k in (1, 2, 5, 32, 33, 70, 9):
        seen = all_out[:k].any(axis=0)
        y, guesses, out = all_y[seen].astype(int), all_guesses[:k, seen], all_out[:k, seen]
        shares, rival = shares_and_rivals(y, guesses, out, classes)
        rows = np.arange(len(y))
        winners = shares == shares.max(axis=1, keepdims=True)
        errors = 1 - winners[rows, y] / winners.sum(axis=1)
        margins = shares[rows, y] - shares[rows, rival]
        raw = np.ma.array((guesses == y) * 1.0 - (guesses == rival), mask=~out)
        noise = (raw.var(axis=0, ddof=1) / out.sum(axis=0)).filled(0)
        variance = max(margins.var() - noise.mean(), 0)

        grown = growing.snapshot(k)
        assert len(grown.curves.error) == len(grown.forest) == k
        assert grown.out_of_bag()[seen] == pytest.approx(shares)
        assert np.isnan(grown.out_of_bag()[~seen]).all()
        assert curves.error[k - 1] == pytest.approx(errors.mean())
        assert curves.class_error[k - 1] == pytest.approx([errors[y == label].mean() for label in range(classes)])
        assert curves.tree_error[k - 1] == pytest.approx((raw != 1).mean(axis=1).mean())
        assert curves.strength[k - 1] == pytest.approx(margins.mean())
        assert curves.margin_variance[k - 1] == pytest.approx(variance)
        assert curves.correlation[k - 1] == pytest.approx(variance / raw.std(axis=1).mean() ** 2)


def test_regression_statistics_at_each_size():
    growing, y, guesses, out = recount(0)
    curves = growing.snapshot(70).curves
    for k in (1, 3, 70, 9):
        judged = np.ma.array(guesses[:k], mask=~out[:k])
        means, tree_errors = judged.mean(axis=0), ((judged - y) ** 2).mean(axis=1)
        error = ((means - y) ** 2).mean()
        assert growing.snapshot(k).out_of_bag() == pytest.approx(means.filled(np.nan), nan_ok=True)
        assert curves.error[k - 1] == pytest.approx(error)
        assert curves.tree_error[k - 1] == pytest.approx(tree_errors.mean())
        assert curves.correlation[k - 1] == pytest.approx(error / np.sqrt(tree_errors).mean() ** 2)


@pytest.mark.parametrize("classes", [2, 4])
def test_correlation_is_the_mean_over_pairs_of_trees(classes):
    growing, y, guesses, out = recount(classes)
    _, rival = shares_and_rivals(y.astype(int), guesses, out, classes)
    raw = np.ma.array((guesses == y) * 1.0 - (guesses == rival), mask=~out)
    # Each pair meets on the rows that both left out; a row counts once, however many pairs meet on it.
    pairs_on_row = out.sum(axis=0) * (out.sum(axis=0) - 1) / 2
    products = sum((a * b).filled(0) for a, b in combinations(raw, 2)) / pairs_on_row
    covariance = products.mean() - raw.mean(axis=0).mean() ** 2
    deviations = np.asarray(raw.std(axis=1))
    pairwise = covariance / np.outer(deviations, deviations).mean()
    assert growing.snapshot(70).curves.correlation[-1] == pytest.approx(pairwise)


@pytest.mark.parametrize("classes", [0, 2])
def test_no_row_out_of_bag(classes):
    grown = grow([np.zeros(1)], [1], classes, trees=3)
    assert np.isnan([grown.curves.error, grown.curves.tree_error, grown.curves.correlation]).all()
    assert (grown.importance() == 0).all()


@numba.njit
def shuffle(stream, deck):
    for drawn in range(len(deck)):
        draw_next(stream, deck, drawn)


@pytest.mark.parametrize("classes", [0, 3])
def test_permutation_importance_is_the_rise_in_each_trees_error(classes):
    columns, y, levels = problem(600, classes)
    grown = grow(columns, y, classes, trees=3, levels=levels, m=2)
    for k, rises in enumerate(grown.importance()):
        rows = np.flatnonzero(grown.copies(k) == 0)
        lenders = rows.copy()
        shuffle(streams(0, k, 1, SHUFFLE)[0], lenders)
        errors = []
        for shuffled in (None, 0, 1, 2, 3):
            cells = [column[lenders if j == shuffled else rows] for j, column in enumerate(columns)]
            misses = tree_predictions(grown.forest.single(k), cells)[0] - y[rows]
            errors.append(np.mean(misses != 0 if classes else misses**2))
        assert rises == pytest.approx(np.array(errors[1:]) - errors[0])


def test_importances_tell_signal_from_noise():
    columns, y, levels = problem(1000, 0)
    grown = grow(columns, y, trees=50, levels=levels, m=2)
    for kind in ("permutation", "impurity", "advantage"):
        means = grown.importance(kind).mean(axis=0)
        assert (means.argmax(), means.argmin()) == (0, 3)


def test_advantage_is_impurity_at_m_1_and_nothing_for_a_twin():
    columns, y, levels = problem(2000, 0)
    grown = grow(columns, y, trees=3, levels=levels, m=1)
    assert (grown.importance("advantage") == grown.importance("impurity")).all()
    assert (grow([columns[0], columns[0]], y, trees=3).importance("advantage") == 0).all()
