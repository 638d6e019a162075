"""Getting the kernels ready before the user needs them."""

import numpy as np

from fitscope.forest.grower import Grower, Settings
from fitscope.forest.ranks import rank_features


def warm_up() -> None:
    """Compile every kernel, or load it from the cache."""
    codes = np.arange(12.0) % 3
    ranks = rank_features([codes], [3])
    for classes in (0, 3):
        *_, grown = Grower(ranks, codes, classes, Settings(m=1)).grow(2)
        grown.out_of_bag()
        grown.importance()
        grown.forest.shapley(grown.forest.census([codes], None, 1), [codes], None, 1)
