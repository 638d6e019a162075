"""Shapley values, against their definition."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import fitscope
from tables import outcomes


def expected(nodes, table, row, known, at=0):
    """A tree's prediction from the features in `known`. The others divide as the training rows in `table` do."""
    node = nodes[at]
    if not node["child"]:
        return node["value"]
    right, own = (
        np.where(np.isnan(x), node["missing_right"], x > node["value"]) > 0
        for x in (table[:, node["feature"]], row[node["feature"]])
    )
    shares = [1 - own, 1 * own] if node["feature"] in known else [1 - right.mean(), right.mean()]
    sides = zip(shares, (~right, right), (node["child"], node["child"] + 1), strict=True)
    return sum(share * expected(nodes, table[rows], row, known, child) for share, rows, child in sides if share)


def test_a_trees_values_are_shapleys(rng):
    table = np.where(rng.random((120, 5)) < 0.1, np.nan, rng.normal(size=(120, 5)))
    frame = pd.DataFrame(table).add_prefix("x").assign(y=rng.normal(size=120))
    result = fitscope.fit(frame, "y", "forest", trees=1)
    nodes = result.trees.forest.groves[0].nodes
    for row, got in zip(table[:3], result.explain(frame.head(3)).to_numpy(), strict=True):
        worth = {some: expected(nodes, table, row, some) for size in range(6) for some in combinations(range(5), size)}
        wanted = [
            sum(
                (worth[tuple(sorted((*some, at)))] - worth[some]) / (5 * math.comb(4, len(some)))
                for some in worth
                if at not in some
            )
            for at in range(5)
        ]
        assert got == pytest.approx([worth[()], *wanted], abs=1e-12)


@pytest.mark.parametrize("label", [None, "a"])
def test_a_forest_of_classes_adds_up_to_a_share(label):
    result = fitscope.fit(frame := outcomes("multinomial"), "y", "forest", trees=20)
    assert result.explain(frame, label).sum(axis=1).tolist() == pytest.approx(
        result.predict(frame)[f"share[{label or 'c'}]"].tolist()
    )


def test_linear_models_add_up_on_the_scale_of_the_link():
    frame = outcomes("poisson").assign(held=np.linspace(1, 2, 200))
    result = fitscope.fit(frame, "y", "poisson", features=["x0*x1", "spline(x2, 2)"], exposure="held")
    parts = result.explain(frame)
    assert np.exp(parts.sum(axis=1)).tolist() == pytest.approx(result.fitted)
    assert parts[["x0", "x1", "x2"]].mean().tolist() == pytest.approx([0, 0, 0], abs=1e-9)
    result = fitscope.fit(frame := outcomes("binomial"), "y", "logistic")
    assert result.explain(frame, 0).sum(axis=1).tolist() == pytest.approx(
        np.log(result.fitted[:, 0] / result.fitted[:, 1])
    )
