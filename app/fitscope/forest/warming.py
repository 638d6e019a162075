"""Getting the kernels ready before the user needs them."""

from functools import cache

import numpy as np

from fitscope.forest.grower import Grower, Grown, Settings
from fitscope.forest.ranks import rank_features
from fitscope.progress import Progress, report, watching

CODES = np.arange(12.0) % 3
WAIT = "Getting forests ready, which is slow only the first time"


def warm_up() -> None:
    """Compile every kernel, or load it from the cache."""
    for classes in (0, 3):
        grown = get_ready(classes)
        grown.importance()
        grown.forest.shapley(grown.forest.census([CODES], None, 1), [CODES], None, 1)


@cache
def get_ready(classes: int) -> Grown:
    """The same for those that a first result needs, with `classes` 0 or 3. It says how far it has come."""
    report(WAIT, 0.02)
    grower = Grower(rank_features([CODES], [3]), CODES, classes, Settings(m=1))
    report(WAIT, 0.1)
    with watching(Progress()):  # its own reports would replace these
        *_, grown = grower.grow(2)
    report(WAIT, 0.9)
    grown.out_of_bag()
    return grown
