import numpy as np

import fitscope
from fitscope.forest.routing import guess
from tables import plain


def test_a_stopped_prediction_holds_only_classes_that_exist():
    """Its votes are still counted, by a kernel that checks no index."""
    frame = plain().assign(y=lambda f: np.where(f.y > 0, "a", "b"))
    grove = fitscope.fit(frame, "y", "forest", trees=5).trees.forest.groves[0]
    chosen = np.ones((grove.trees, 80), bool)
    np.full(chosen.size, 1e9)  # leaves its bytes in the block that the next array is given
    guesses = guess(grove, np.ascontiguousarray(frame.iloc[:, :3]), False, chosen, np.ones(1, np.uint8))
    assert set(guesses) <= {0, 1}
