"""Random forests: arrays in, arrays out. docs/forest-engine.md says how they are grown."""

from fitscope.forest.grower import Grower, Grown, Importance, Settings
from fitscope.forest.model import Forest
from fitscope.forest.ranks import Ranks, rank_features
from fitscope.forest.tally import Curves
from fitscope.forest.top import Branch
from fitscope.forest.warming import warm_up

__all__ = [
    "Branch",
    "Curves",
    "Forest",
    "Grower",
    "Grown",
    "Importance",
    "Ranks",
    "Settings",
    "rank_features",
    "warm_up",
]
