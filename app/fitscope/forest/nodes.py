"""How trees lie in memory."""

from typing import NamedTuple

import numpy as np

NODE = np.dtype(
    [
        ("value", np.float64),  # a split sends right what is above this; a leaf predicts it
        ("child", np.uint32),  # the left child, counted from the root; the right one follows it; 0 in a leaf
        ("feature", np.uint16),
        ("missing_right", np.uint8),
        ("category", np.uint8),  # whether to compare the level's place instead of the value
    ],
    align=True,
)


class Grove(NamedTuple):
    """A few trees in shared arrays, so that small trees do not cost a call from Python each."""

    nodes: np.ndarray
    roots: np.ndarray  # tree t is nodes[roots[t] : roots[t + 1]]
    places: np.ndarray  # trees × slots: each tree's order of the levels of every category
    offsets: np.ndarray  # each feature's first slot

    @property
    def trees(self) -> int:
        return len(self.places)

    @property
    def nbytes(self) -> int:
        return self.nodes.nbytes + self.roots.nbytes + self.places.nbytes

    def part(self, start: int, stop: int) -> "Grove":
        """Trees `start` to `stop - 1`, without copying their nodes."""
        roots = self.roots[start : stop + 1]
        return Grove(self.nodes[roots[0] : roots[-1]], roots - roots[0], self.places[start:stop], self.offsets)
