"""Exact Shapley values of trees, in which a feature that is left out sends a row down both sides, by their counts.

A leaf's share for feature i is (o − z)·∫ Π (z·(1 − t) + o·t) dt over its path's other features, where z is the share
of rows that pass a feature's splits, and o is 1 if this row does. The product is carried as its values at
Gauss–Legendre points, of which n are exact for 2n features. A block of rows walks each tree together.
"""

import numpy as np

from fitscope.compiling import kernel
from fitscope.forest.nodes import Grove
from fitscope.forest.routing import goes_right

ROWS = 64


@kernel
def count_rows(grove: Grove, table: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> int:
    """Add the rows' weights to each node that they pass, and return the greatest depth."""
    deepest = 0
    for tree in range(len(grove.places)):
        nodes, own, places = grove.nodes[grove.roots[tree] :], counts[grove.roots[tree] :], grove.places[tree]
        for row in range(len(table)):
            at = depth = 0
            own[0] += weights[row]
            while nodes[at]["child"]:
                node = nodes[at]
                at = np.int64(node["child"]) + goes_right(node, table[row, node["feature"]], places, grove.offsets)
                own[at] += weights[row]
                depth += 1
            deepest = max(deepest, depth)
    return deepest


@kernel
def add_shapley(
    grove: Grove,
    counts: np.ndarray,
    label: int,
    columns: np.ndarray,
    points: np.ndarray,
    depth: int,
    values: np.ndarray,
    stop: np.ndarray,
) -> float:
    """`columns` and `values` are features × rows, and `points` holds the t and their weights.

    A leaf is worth its value or, with a `label` of 0 or more, 1 if it votes for that. Returns the trees' summed means.
    """
    (features, rows), n, total = columns.shape, points.shape[1], 0.0
    products, sums = np.ones((depth + 1, n, rows)), np.zeros((depth + 1, n, rows))
    passes, passed, right = np.ones((features, rows)), np.ones((depth + 1, rows)), np.zeros((depth + 1, rows))
    shares, shared, reach = np.ones(features), np.ones(depth + 1), np.ones(depth + 1)
    path, sides = np.zeros(depth + 1, np.int64), np.zeros(depth + 1, np.int64)
    for tree in range(len(grove.places)):
        nodes, own, places = grove.nodes[grove.roots[tree] :], counts[grove.roots[tree] :], grove.places[tree]
        level = path[0] = sides[0] = 0
        while not stop[0]:
            node = nodes[path[level]]
            feature, side, worth = node["feature"], sides[level], 1.0
            if node["child"] and side < 2:  # go down
                if side == 0:
                    for row in range(rows):
                        right[level, row] = goes_right(node, columns[feature, row], places, grove.offsets)
                    sums[level] = 0
                    shared[level] = shares[feature]
                    for row in range(rows):
                        passed[level, row] = passes[feature, row]
                child, before = np.int64(node["child"]) + side, shared[level]
                share = max(own[child] / own[path[level]], 1e-30) if own[path[level]] else 0.5
                shares[feature], reach[level + 1] = before * share, reach[level] * share
                now, was = passes[feature], passed[level]
                for row in range(rows):
                    now[row] = was[row] * (right[level, row] == side)
                for k in range(n):
                    t, above, below = points[0, k], products[level, k], products[level + 1, k]
                    last = before * (1 - t) + t
                    fails, by_row = share * before * (1 - t) / last - share, t / last
                    for row in range(rows):
                        below[row] = above[row] * (share + was[row] * fails + now[row] * by_row)
                sides[level], level = side + 1, level + 1
                path[level], sides[level] = child, 0
                continue
            if node["child"]:
                shares[feature] = shared[level]
                for row in range(rows):
                    passes[feature, row] = passed[level, row]
            else:
                worth = node["value"] if label < 0 else 1.0 * (node["value"] == label)
                total += worth * reach[level]
            if level == 0:
                break
            found, level = sums[level] if node["child"] else products[level], level - 1
            feature = nodes[path[level]]["feature"]
            now, was, out, before, after = (
                passes[feature],
                passed[level],
                values[feature],
                shared[level],
                shares[feature],
            )
            for k in range(n if worth else 0):  # this split's credit replaces that of the feature's last one
                t, weight, below, above = points[0, k], points[1, k], found[k], sums[level, k]
                gained = weight * ((1 - after) / (after * (1 - t) + t) + 1 / (1 - t))
                lost = weight * ((1 - before) / (before * (1 - t) + t) + 1 / (1 - t))
                for row in range(rows):
                    part = worth * below[row]
                    above[row] += part
                    out[row] += part * (now[row] * gained - was[row] * lost)
    return total
