"""Sending rows down trees.

A block of rows descends together, a level at a time. No step waits for the one before it and none branches on the
data, so the processor overlaps their trips to memory.
"""

from typing import NamedTuple

import numpy as np

from .compiling import kernel, step
from .nodes import Grove
from .ranks import MISSING

BLOCK = 128


class Tree(NamedTuple):
    nodes: np.ndarray
    places: np.ndarray
    offsets: np.ndarray


@kernel
def tree_of(grove: Grove, index: int) -> Tree:
    return Tree(grove.nodes[grove.roots[index] :], grove.places[index], grove.offsets)


@step
def next_node(tree: Tree, node: np.void, value: float) -> np.uint64:
    """The child that a cell with this value goes to. In a leaf the answer means nothing."""
    if node["category"]:
        start, end = tree.offsets[node["feature"]], tree.offsets[node["feature"] + 1]
        place = tree.places[start + 1 + int(value)] if 0 <= value < end - start - 1 else MISSING
        value = np.nan if place == MISSING else place
    right = (value > node["value"]) | (np.isnan(value) & node["missing_right"])
    return np.uint64(node["child"] + right)


@step
def list_rows(chosen: np.ndarray, rows: np.ndarray) -> int:
    """Write the indices at which `chosen` is true to `rows`, and return their count."""
    count = 0
    for row in range(len(chosen)):
        rows[np.uint64(count)] = row
        count += chosen[row]
    return count


@step
def _descend(tree: Tree, table: np.ndarray, rows: np.ndarray, walkers: np.ndarray, guesses: np.ndarray) -> None:
    """Write the tree's prediction for each of a block of rows."""
    at, who = walkers[0], walkers[1]
    active = len(rows)
    for i in range(active):
        at[i], who[i] = 0, i
    while active:
        kept = np.uint64(0)
        for i in range(active):
            node, walker = tree.nodes[at[i]], who[i]
            inner, value = node["child"] != 0, node["value"]
            at[kept], who[kept] = next_node(tree, node, table[rows[walker], node["feature"]]), walker
            guesses[walker] = value
            kept += np.uint64(inner)
        active = np.int64(kept)  # type: ignore[assignment]


def guess(grove: Grove, table: np.ndarray, chosen: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """The prediction of tree t for row i wherever `chosen[t, i]`, tree after tree in one array."""
    guesses = np.empty(np.count_nonzero(chosen))
    _guess(grove, table, chosen, guesses, stop)
    return guesses


@kernel
def _guess(grove: Grove, table: np.ndarray, chosen: np.ndarray, guesses: np.ndarray, stop: np.ndarray) -> None:
    rows, walkers = np.empty(len(table), np.uint32), np.empty((2, BLOCK), np.uint32)
    done = 0
    for index in range(len(chosen)):
        tree, count = tree_of(grove, index), list_rows(chosen[index], rows)
        for start in range(0, count, BLOCK):
            if stop[0]:
                return
            _descend(tree, table, rows[start : min(start + BLOCK, count)], walkers, guesses[done + start :])
        done += count
