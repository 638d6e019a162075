"""What the lessons on forests claim. Their texts give bounds and round figures, since trees are random."""

from math import comb

import numpy as np
from pytest import approx

from lessons.learner import checks


def importance(me, kind="permutation"):
    assert me.session.view.importance == kind
    return dict(zip(me.result.problem.features, me.result.importances(kind).mean(axis=0), strict=True))


def shading(me):
    return me.marks("fit", "predicted class")[0].strength


def fitted_curve(me):
    x, y = me.curve("fit", "Forest")
    return x[(x > 0) & (x < 10)], y[(x > 0) & (x < 10)]


@checks("one-row", 1)
def two_trees_cut_different_rectangles(me):
    row = int(np.abs(me.result.margins).argsort()[3])
    me.click_row("fit", row)
    me.seen |= me.labels()
    me.click("Follow this row")
    first, second = (panel.title.split()[-1] for panel in me.plot("tree_fit").chart.panels)
    assert me.session.view.row == row and {first, second} == {"A", "B"}
    for outline in me.marks("tree_fit", "the row's leaf"):
        x, y = (own[~np.isnan(own)] for own in (outline.x, outline.y))
        assert (np.isin(x, [x.min(), x.max()]) | np.isin(y, [y.min(), y.max()])).all()


@checks("one-row", 2)
def a_row_meets_few_questions(me):
    assert 1 <= sum("?" in getattr(mark, "text", "") for mark in me.marks("tree", "")) <= 8
    me.choose("branch", "diagram")
    stub = next(mark for mark in me.marks("tree", "") if getattr(mark, "is_stub", False))
    me.click_at("tree", stub.x, stub.y)
    assert me.marks("tree", stub.name.partition(". Click")[0])[0].x == 0


@checks("one-row", 3)
def the_votes_settle_into_the_margin(me):
    me.type("Trees K", "1000")
    _, share = next((mark.x, mark.y) for mark in me.marks("votes", "") if mark.name.endswith("(true)"))
    assert np.ptp(share[-100:]) < 0.05 < 0.2 < np.ptp(share[:20]) and 0.55 < share[-1] < 0.9
    assert 2 * share[-1] - 1 == approx(me.result.margins[me.session.view.row])


@checks("trees", 1)
def a_vote_of_many_is_smoother_and_better(me):
    error, shades = me.error, len(np.unique(shading(me)))
    assert me.spec.trees == 3
    me.type("Trees K", "200")
    assert me.error < error - 0.02 and len(np.unique(shading(me))) > 3 * shades
    assert me.result.validation_name == "out of bag"


@checks("trees", 2)
def the_error_levels_off(me):
    assert me.error > 0.2
    for trees in ("200", "2000"):
        me.type("Trees K", trees)
        assert me.error == approx(0.15, abs=0.025)
    trees, errors = me.curve("trees", "out of bag")
    assert errors[trees >= 200] == approx(0.15, abs=0.03)
    assert me.curve("trees", "one tree")[1][trees >= 10].min() > 0.3


@checks("depth", 1)
def two_questions_find_both_steps(me):
    def levels():
        x, y = fitted_curve(me)
        return np.interp([2, 5.5, 8.5], x, y)

    truth = me.session.state.source.recipe.truth(np.array([2, 5.5, 8.5]))
    me.says(me.error, ".1f")
    assert levels() != approx(truth, abs=0.5)
    me.type("Depth", "2")
    me.says(me.error, ".1f")
    assert levels() == approx(truth, abs=0.5)


@checks("depth", 2)
def deep_trees_overfit_one_noisy_feature(me):
    def jaggedness():
        return np.abs(np.diff(fitted_curve(me)[1])).sum()

    training, error, before = me.training["rmse"], me.error, jaggedness()
    me.type("Depth", "20")
    assert me.training["rmse"] < training and me.error > 1.05 * error and jaggedness() > 3 * before
    assert me.statistic("correlation ρ̄") > 0.7 and me.session.state.source.recipe.noise == 2


@checks("depth", 3)
def deep_trees_win_on_many_features(me):
    me.says(len(me.result.problem.features), "d")
    assert me.error > 0.2 and me.spec.max_depth == 1
    me.click_at("sweep", 23)
    assert me.spec.max_depth > 10 and me.error < 0.19 and me.training["error_rate"] == 0
    assert me.statistic("correlation ρ̄") < 0.2


@checks("strength", 1)
def more_choice_makes_stronger_trees(me):
    me.says(me.statistic("strength s"), ".1f")
    tree_error = me.result.trees.curves.tree_error[-1]
    me.type("Features m", "7")
    me.says(me.statistic("strength s"), ".1f")
    margins = me.result.margins
    assert me.statistic("strength s") == approx(margins.mean()) and me.result.trees.curves.tree_error[-1] < tree_error
    assert np.mean(margins < 0) <= me.error <= np.mean(margins <= 0)
    assert len(me.result.problem.features) == 7 and len(me.result.problem.target.labels) == 3


@checks("strength", 2)
def deep_trees_lower_chebyshevs_ceiling(me):
    before = me.result.margins
    me.type("Depth", "20")
    margins = me.result.margins
    ceiling = margins.var() / margins.mean() ** 2
    assert margins.mean() > before.mean() and margins.std() < before.std() and 2 * me.error < ceiling
    assert f"{ceiling:.0%}" in me.caption("margins")


@checks("strength", 3)
def correlation_outgrows_strength(me):
    (m, strength), (_, correlation), error = (
        me.curve("sweep", "strength s"),
        me.curve("sweep", "correlation ρ̄"),
        me.error,
    )
    me.says(me.result.settings.m, "d")
    assert np.ptp(strength[m >= 10]) < 0.03 and correlation[-1] > 1.25 * correlation[m == 10]
    me.click_at("sweep", 59)
    assert me.spec.m == len(me.result.problem.features) == 60 and me.error > error


@checks("strength", 4)
def the_bound_is_loose(me):
    s, correlation, bound = map(me.statistic, ("strength s", "correlation ρ̄", "Breiman's bound"))
    assert 4 * me.error < bound == approx(correlation * (1 - s**2) / s**2) and bound < 1
    me.type("Features m", "60")
    assert me.statistic("Breiman's bound") > 1


def chance_of_a_useful_feature(me):
    features, m = len(me.result.problem.features), me.result.settings.m
    return 1 - comb(features - 2, m) / comb(features, m)


@checks("useless", 1)
def only_many_useless_features_hurt(me):
    error, depth = me.error, shading(me).mean()
    me.slide("Useless", 5)
    assert me.error == approx(error, abs=0.025)
    me.slide("Useless", 200)
    assert me.error > 1.5 * error and shading(me).mean() < 0.7 * depth and chance_of_a_useful_feature(me) < 0.5


@checks("useless", 2)
def a_larger_m_finds_the_signal(me):
    error = me.error
    me.says(len(me.result.problem.features), "d")
    me.says(chance_of_a_useful_feature(me), ".0%")
    me.type("Features m", "50")
    me.says(chance_of_a_useful_feature(me), ".0%")
    assert me.error < error / 2


@checks("importance", 1)
def the_forest_misses_only_what_is_important(me):
    found, error = importance(me), me.error
    assert (max(found, key=found.get), min(found, key=found.get)) == ("bill_length_mm", "year")
    me.tick("year")
    assert me.error == approx(error, abs=0.007)
    me.tick("bill_length_mm")
    assert me.error > 2 * error


@checks("importance", 2)
def impurity_credits_noise(me):
    x, *useless = importance(me).values()
    assert max(useless) < x / 10
    me.choose("importance", "impurity")
    x, *useless = importance(me, "impurity").values()
    assert min(useless) > x / 5


@checks("importance", 3)
def copies_take_credit(me):
    before, y = importance(me), me.result.problem.observed
    me.slide("Correlation", 0.99)
    x, *copies = importance(me).values()
    assert x < 0.75 * before["x"] and min(copies) > x / 5 and (me.result.problem.observed == y).all()
    me.choose("importance", "advantage")
    assert importance(me, "advantage")["x"] < me.result.importances("impurity").mean(axis=0)[0] / 4
