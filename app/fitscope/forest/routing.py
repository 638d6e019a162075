"""Sending rows down trees.

A block of rows descends together, a level at a time. No step waits for the one before it and none branches on the
data, so the processor overlaps their trips to memory.
"""

from typing import NamedTuple

import numpy as np

from fitscope.compiling import kernel, step
from fitscope.forest.nodes import Grove
from fitscope.forest.ranks import MISSING
from fitscope.forest.simd import prefetch

BLOCK = 192
NARROW = 128  # features; a path reads most cache lines of a row no longer than this


class Tree(NamedTuple):
    nodes: np.ndarray
    places: np.ndarray
    offsets: np.ndarray
    plain: bool  # see `is_plain`


@kernel
def tree_of(grove: Grove, index: int, plain: bool) -> Tree:
    return Tree(grove.nodes[grove.roots[index] :], grove.places[index], grove.offsets, plain)


@step
def measure(node: np.void, cell: float, places: np.ndarray, offsets: np.ndarray) -> float:
    """What the node compares with its threshold: a number itself, or a level's place. NaN if it has none."""
    if not node["category"]:
        return cell
    start, end = offsets[node["feature"]], offsets[node["feature"] + 1]
    place = places[start + 1 + int(cell)] if 0 <= cell < end - start - 1 else MISSING
    return np.nan if place == MISSING else place


@step
def goes_right(node: np.void, cell: float, places: np.ndarray, offsets: np.ndarray) -> int:
    value = measure(node, cell, places, offsets)
    return (value > node["value"]) | (np.isnan(value) & (node["missing_right"] != 0))


@step
def next_node(tree: Tree, node: np.void, cell: float) -> np.uint32:
    """The child that a row with this cell goes to. In a leaf the answer means nothing."""
    right = cell > node["value"] if tree.plain else goes_right(node, cell, tree.places, tree.offsets)
    child = np.uint32(node["child"] + right)
    prefetch(tree.nodes, child)  # it is there by the time that the block's other rows have taken their step
    return child


@step
def list_rows(chosen: np.ndarray, rows: np.ndarray) -> int:
    """Write the indices at which `chosen` is true to `rows`, and return their count."""
    count = 0
    for row in range(len(chosen)):
        rows[np.uint64(count)] = row
        count += chosen[row]
    return count


@step
def prefetch_rows(table: np.ndarray, rows: np.ndarray) -> None:
    features = table.shape[1]
    if features <= NARROW:
        for row in rows:
            for feature in range(0, features, 8):
                prefetch(table, row * features + feature)


@step
def _descend(tree: Tree, table: np.ndarray, rows: np.ndarray, walkers: np.ndarray, by_row: np.ndarray) -> None:
    """Write the tree's prediction for each of a block of rows."""
    prefetch_rows(table, rows)
    at, who = walkers[0], walkers[1]
    active = len(rows)
    for i in range(active):
        at[i], who[i] = 0, rows[i]
    while active:
        kept = np.uint64(0)
        for i in range(active):
            node, row = tree.nodes[at[i]], who[i]
            inner, value = node["child"] != 0, node["value"]
            at[kept], who[kept] = next_node(tree, node, table[row, node["feature"]]), row
            by_row[row] = value  # the last one written is the leaf's
            kept += np.uint64(inner)
        active = np.int64(kept)  # type: ignore[assignment]


def guess(grove: Grove, table: np.ndarray, plain: bool, chosen: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """The prediction of tree t for row i wherever `chosen[t, i]`, tree after tree in one array."""
    guesses = np.zeros(np.count_nonzero(chosen))  # if it is stopped, the rest must still be classes that exist
    _guess(grove, table, plain, chosen, guesses, stop)
    return guesses


@kernel
def _guess(
    grove: Grove, table: np.ndarray, plain: bool, chosen: np.ndarray, guesses: np.ndarray, stop: np.ndarray
) -> None:
    rows, walkers, by_row = np.empty(len(table), np.uint32), np.empty((2, BLOCK), np.uint32), np.empty(len(table))
    done = 0
    for index in range(len(chosen)):
        tree, count = tree_of(grove, index, plain), list_rows(chosen[index], rows)
        for start in range(0, count, BLOCK):
            if stop[0]:
                return
            block, out = rows[start : min(start + BLOCK, count)], guesses[done + start :]
            _descend(tree, table, block, walkers, by_row)
            for i in range(len(block)):
                out[i] = by_row[block[i]]
        done += count
