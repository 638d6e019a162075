"""Getting the compiled kernels ready before they are needed."""

import numpy as np
import pandas as pd

from fitscope import forest
from fitscope.analysis.models import fit


def warm_up() -> None:
    """Load every kernel from the cache, or else compile it and put it there."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)), columns=["a", "b", "y"])
    fit(table, "y", "lasso")
    fit(table.assign(y=["no", "yes"] * 6), "y", "lasso")
    forest.warm_up()
