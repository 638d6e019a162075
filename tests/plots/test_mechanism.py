"""The pictures of how models work are held to what the models do."""

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope.analysis.forest.experiments import noise_floor
from fitscope.analysis.forest.following import follow, path_of
from fitscope.plots.marks import Text
from fitscope.plots.plot import PLOTS, Scene
from fitscope.project.file import Project
from fitscope.project.source import Source
from fitscope.project.state import State
from fitscope.project.view import View
from tables import mixed, plain


def chart_of(key, state, **view):
    return PLOTS[key].chart(Scene(state, View(**view), Project(state).result))


def named(chart, name):
    return [mark for _, mark in chart.marks() if mark.name.startswith(name)]


def test_a_rows_votes_end_at_its_margin_among_three_classes():
    state = State.of_sample("penguins").setting(trees=60)
    result = Project(state).result
    for at in np.argsort(result.margins)[:60:12]:
        (margin,) = named(chart_of("votes", state, row=int(result.problem.rows[at])), "margin")
        assert margin.y[0] - margin.y[1] == pytest.approx(result.margins[at])


def test_each_path_ends_in_the_leaf_that_predicts_the_row():
    result = fitscope.fit(frame := mixed(), "y", "forest", trees=8)
    for row in range(0, 120, 17):
        leaves = [path_of(result, tree, follow(result, row))[0][-1].value for tree in range(8)]
        assert np.mean(leaves) == pytest.approx(result.predict(frame.iloc[[row]]).prediction.item(), rel=1e-5)


def test_a_tree_is_drawn_as_rectangles_and_its_cut_branches_as_stubs():
    state = State.of_frame(plain(200, 2), Source(""), target="y", model="forest", trees=5)
    for outline in named(chart_of("tree_fit", state, row=3), "the row's leaf"):
        x, y = (own[~np.isnan(own)] for own in (outline.x, outline.y))
        assert len(x) and (np.isin(x, [x.min(), x.max()]) | np.isin(y, [y.min(), y.max()])).all()
    boxes = [mark for _, mark in chart_of("tree", state).marks() if isinstance(mark, Text)]
    assert [box.is_stub for box in boxes if box.x == 2] == [True] * 4


def test_importance_whiskers_match_the_spread_between_forests():
    results = [fitscope.fit(plain(150), "y", "forest", trees=40, seed=seed) for seed in range(40)]
    spread = np.std([own.importances("permutation").mean(axis=0) for own in results], axis=0, ddof=1)
    assert np.mean([own.importance_errors("permutation") for own in results], axis=0) == pytest.approx(spread, rel=0.3)


def test_few_useless_features_rise_above_the_noise_floor(rng):
    above = []
    for _ in range(10):
        frame = pd.DataFrame(rng.normal(size=(150, 11))).add_prefix("x").assign(y=lambda f: f.x0 + rng.normal(size=150))
        result = fitscope.fit(frame, "y", "forest", trees=100)
        above.append(result.importances("permutation").mean(axis=0) > noise_floor(result, "permutation"))
    assert np.array(above)[:, 0].all() and np.array(above)[:, 1:].mean() < 0.1


def test_a_category_of_thirty_levels_does_not_crowd_out_the_rest(rng):
    site = rng.integers(30, size=600)
    frame = plain(600, 3).assign(site=[f"s{own}" for own in site], y=lambda f: f.y + 5 * site)
    state = State.of_frame(frame, Source(""), target="y", features=["x0", "x1", "x2", "site"], group=False)
    names = chart_of("coefficients", state).panels[0].y.names
    assert sum(name.startswith("x") for name in names) == 3 and len(names) < 10


def test_bars_keep_their_sign_and_shrink_with_ridge():
    def bars(penalty):
        listing = fitscope.fit(plain(), "y", "ridge", penalty=penalty).listing()
        assert (np.sign(listing.bars[1:]) == np.sign(listing.columns["coefficient"][1:])).all()
        return np.abs(listing.bars[1:]).max() / listing.reach

    assert bars(1e-3) > 0.9 and bars(1) == pytest.approx(0.5, abs=0.1) and bars(100) < 0.02
