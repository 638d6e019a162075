"""Permutation importance: how much worse a tree does on its out-of-bag rows when one feature is shuffled among them.

Shuffling a feature matters to a row only if its borrowed value turns the other way somewhere on the row's own path.
So each row walks its path once and notes those turnings, and only they are followed.
"""

from typing import NamedTuple

import numpy as np

from fitscope.compiling import kernel, step
from fitscope.forest.nodes import Grove
from fitscope.forest.rng import draw_next
from fitscope.forest.routing import Tree, list_rows, next_node, prefetch_rows, tree_of

BLOCK = 128  # rows
ROOM = 2**17  # turnings; a row may have one at every feature, so wide tables take fewer rows at a time


class Walkers(NamedTuple):
    at: np.ndarray  # the node
    who: np.ndarray  # the row, within the block
    feature: np.ndarray  # the one that is borrowed


class Block(NamedTuple):
    table: np.ndarray
    rows: np.ndarray
    lenders: np.ndarray  # the row that each borrows from


@kernel
def add_permutation_losses(
    grove: Grove,
    table: np.ndarray,
    plain: bool,
    target: np.ndarray,
    weights: np.ndarray,
    classes: int,
    judged: np.ndarray,
    states: np.ndarray,
    rises: np.ndarray,
    stop: np.ndarray,
) -> None:
    """Add the rise in each tree's error to `rises`, which is trees × features."""
    rows, lenders = np.empty(len(table), np.uint32), np.empty(len(table), np.uint32)
    features = table.shape[1]
    size = min(BLOCK, ROOM // features)
    paths, turnings = np.empty((3, size), np.uint32), np.empty((3, size * features + 1), np.uint32)
    straight, turned = Walkers(paths[0], paths[1], paths[2]), Walkers(turnings[0], turnings[1], turnings[2])
    noted, losses = np.zeros((size, features), np.uint8), np.empty(size)
    for index in range(len(judged)):
        tree, count = tree_of(grove, index, plain), list_rows(judged[index], rows)
        list_rows(judged[index], lenders)
        total = 0.0
        for drawn in range(count):
            total += weights[rows[drawn]]
            draw_next(states[index], lenders[:count], drawn)
        for start in range(0, count, size):
            if stop[0]:
                return
            end = min(start + size, count)
            block = Block(table, rows[start:end], lenders[start:end])
            found = _find_turnings(tree, block, straight, turned, noted, losses)
            for i in range(end - start):
                losses[i] = _loss(losses[i], target[block.rows[i]], classes)
            _follow_turnings(tree, block, turned, found)
            for i in range(found):
                walker, feature = turned.who[i], turned.feature[i]
                loss = _loss(tree.nodes[turned.at[i]]["value"], target[block.rows[walker]], classes)
                rises[index, feature] += (loss - losses[walker]) * weights[block.rows[walker]] / total
                noted[walker, feature] = 0


@step
def _loss(guess: float, truth: float, classes: int) -> float:
    return np.float64(guess != truth) if classes else (guess - truth) ** 2


@step
def _find_turnings(
    tree: Tree, block: Block, straight: Walkers, turned: Walkers, noted: np.ndarray, guesses: np.ndarray
) -> int:
    """Walk each row's own path to its guess, noting the first turning for each feature. Returns their count."""
    prefetch_rows(block.table, block.rows)
    prefetch_rows(block.table, block.lenders)
    active, found = len(block.rows), np.uint64(0)
    for i in range(active):
        straight.at[i], straight.who[i] = 0, i
    while active:
        kept = np.uint64(0)
        for i in range(active):
            node, walker = tree.nodes[straight.at[i]], straight.who[i]
            feature, inner = node["feature"], node["child"] != 0
            own = next_node(tree, node, block.table[block.rows[walker], feature])
            borrowed = next_node(tree, node, block.table[block.lenders[walker], feature])
            guesses[walker] = node["value"]
            turns = inner & (own != borrowed) & (noted[walker, feature] == 0)
            noted[walker, feature] |= turns
            turned.at[found], turned.who[found], turned.feature[found] = borrowed, walker, feature
            found += np.uint64(turns)
            straight.at[kept], straight.who[kept] = own, walker
            kept += np.uint64(inner)
        active = np.int64(kept)  # type: ignore[assignment]
    return np.int64(found)  # type: ignore[return-value]


@step
def _follow_turnings(tree: Tree, block: Block, turned: Walkers, active: int) -> None:
    """Take each walker to its leaf. Those that have arrived gather at the back."""
    while active:
        kept = np.uint64(0)
        for i in range(active):
            at, walker, feature = turned.at[i], turned.who[i], turned.feature[i]
            node = tree.nodes[at]
            own, lender = block.rows[walker], block.lenders[walker]
            row = np.uint64(own + (np.int64(lender) - np.int64(own)) * (node["feature"] == feature))
            inner = node["child"] != 0
            onward = next_node(tree, node, block.table[row, node["feature"]])
            turned.at[i], turned.who[i], turned.feature[i] = turned.at[kept], turned.who[kept], turned.feature[kept]
            turned.at[kept], turned.who[kept], turned.feature[kept] = onward if inner else at, walker, feature
            kept += np.uint64(inner)
        active = np.int64(kept)  # type: ignore[assignment]
