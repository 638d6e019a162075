"""Random forests: arrays in, arrays out. docs/forest-engine.md says how they are grown."""

from .grower import Grower, Grown, Importance, Settings
from .model import Forest
from .ranks import Ranks, rank_features
from .tally import Curves
from .top import Branch
from .warming import warm_up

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
