"""Random numbers that depend on the seed and the tree alone, never on the thread or the order of work."""

import numpy as np

from fitscope.compiling import kernel, step

BAG, LEVELS, SPLITS, SHUFFLE = range(4)  # each tree has one stream for each purpose


def streams(seed: int, first: int, trees: int, purpose: int) -> np.ndarray:
    """The starting states for trees `first`, `first + 1`, ...: one row of one number for each."""
    states = np.empty((trees, 1), np.uint64)
    _start_streams(np.uint64(seed % 2**64), first, purpose, states)
    return states


def draw_bags(seed: int, first: int, trees: int, rows: int, group: np.ndarray | None = None) -> np.ndarray:
    """How often each row is in each tree's bootstrap sample. With the `group` of each row, whole groups are drawn."""
    copies = np.zeros((trees, rows if group is None else group.max() + 1), np.uint8)
    _fill_bags(streams(seed, first, trees, BAG), copies)
    return copies if group is None else copies.take(group, axis=1)


@step
def _scramble(bits: np.uint64) -> np.uint64:
    """The output function of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@step
def below(stream: np.ndarray, limit: int) -> int:
    """A whole number from 0 to `limit - 1`."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return np.int64(((_scramble(stream[0]) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))  # type: ignore[return-value]


@step
def draw_next(stream: np.ndarray, deck: np.ndarray, drawn: int) -> int:
    """Move one of `deck[drawn:]` to `deck[drawn]`, and return it."""
    pick = drawn + below(stream, len(deck) - drawn)
    deck[drawn], deck[pick] = deck[pick], deck[drawn]
    return np.int64(deck[drawn])  # type: ignore[return-value]


@kernel
def _start_streams(seed: np.uint64, first: int, purpose: int, states: np.ndarray) -> None:
    for tree in range(len(states)):
        states[tree, 0] = _scramble(_scramble(seed) + np.uint64(4 * (first + tree) + purpose))


@kernel
def _fill_bags(states: np.ndarray, copies: np.ndarray) -> None:
    trees, rows = copies.shape
    for tree in range(trees):
        stream, bag = states[tree], copies[tree]
        for _ in range(rows):
            bag[below(stream, rows)] += 1
