"""The top levels of one tree, in a form to draw."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fitscope.forest.nodes import NODE, Grove
from fitscope.forest.ranks import MISSING
from fitscope.forest.routing import guess


@dataclass(frozen=True)
class Branch:
    """A node. In a leaf `feature` is None; a split at the last level shown has a feature but no children."""

    value: float | None = None  # a leaf's mean or class
    feature: int | None = None
    threshold: float | None = None  # a number goes left if at most this; infinite if only being missing matters
    levels: frozenset[int] | None = None  # a category's codes that get here and go left
    missing_left: bool = False
    left: "Branch | None" = None
    right: "Branch | None" = None
    rows: int | None = None  # bootstrap copies. This and the next two need the training data
    mean: float | None = None
    probabilities: tuple[float, ...] | None = None


class Bag(NamedTuple):
    """The training data, and the copies of each row that reach a node."""

    table: np.ndarray
    target: np.ndarray
    weights: np.ndarray
    classes: int
    copies: np.ndarray


def top_of(tree: Grove, depth: int, bag: Bag | None = None, turns: str = "") -> Branch:
    """The root of a grove's only tree, with `depth` levels below the node that `turns` lead to: y left, n right."""
    return _branch(tree, 0, depth, bag, {}, turns)


def turns_to(tree: Grove, node: int) -> str:
    children, turns = tree.nodes["child"], ""
    while node:
        is_left = bool((children == node).any())
        turns, node = "yn"[not is_left] + turns, int((children == node - (not is_left)).argmax())
    return turns


def _branch(
    tree: Grove, index: int, depth: int, bag: Bag | None, reaching: dict[int, frozenset[int]], turns: str
) -> Branch:
    node = tree.nodes[index]
    branch = Branch() if bag is None else _contents(bag)
    child, feature = int(node["child"]), int(node["feature"])
    if not child:
        return replace(branch, value=float(node["value"]))
    branch = replace(branch, feature=feature, missing_left=not node["missing_right"])
    to_left = to_right = reaching
    if node["category"]:
        places = tree.places[0, tree.offsets[feature] + 1 : tree.offsets[feature + 1]]
        goes_left = np.where(places == MISSING, branch.missing_left, places <= node["value"])
        here = reaching.get(feature, frozenset(range(len(places))))
        levels = here.intersection(np.flatnonzero(goes_left).tolist())
        to_left, to_right = reaching | {feature: levels}, reaching | {feature: here - levels}
        branch = replace(branch, levels=levels)
    else:
        branch = replace(branch, threshold=float(node["value"]))
    if depth <= 0 and not turns:
        return branch
    left_bag, right_bag = (None, None) if bag is None else _divide(tree, index, bag)
    onward = (
        {"y": (0, ""), "n": (0, ""), turns[0]: (depth, turns[1:])} if turns else dict.fromkeys("yn", (depth - 1, ""))
    )
    return replace(
        branch,
        left=_branch(tree, child, onward["y"][0], left_bag, to_left, onward["y"][1]),
        right=_branch(tree, child + 1, onward["n"][0], right_bag, to_right, onward["n"][1]),
    )


def _contents(bag: Bag) -> Branch:
    present = np.flatnonzero(bag.copies)
    target, rows, copies = bag.target[present], int(bag.copies.sum()), (bag.copies * bag.weights)[present]
    if bag.classes:
        return Branch(
            rows=rows,
            probabilities=tuple((np.bincount(target.astype(int), copies, bag.classes) / copies.sum()).tolist()),
        )
    return Branch(rows=rows, mean=float(np.average(target, weights=copies)))


def _divide(tree: Grove, index: int, bag: Bag) -> tuple[Bag, Bag]:
    """Send the bag through that one split, as a tree whose two leaves predict 0 and 1."""
    stump = np.zeros(3, NODE)
    stump[0] = tree.nodes[index]
    stump["child"][0], stump["value"][2] = 1, 1
    present = bag.copies > 0
    right = np.zeros_like(bag.copies)
    right[present] = guess(tree._replace(nodes=stump), bag.table, False, present[None], np.zeros(1, np.uint8))
    return bag._replace(copies=bag.copies * (1 - right)), bag._replace(copies=bag.copies * right)
