"""Random forests: arrays in, arrays out. docs/forest-engine.md says how they are grown."""

from fitscope.forest.grower import Grower, Grown, Importance
from fitscope.forest.model import Forest
from fitscope.forest.ranks import Ranks, rank_features
from fitscope.forest.room import require_room, rows_that_fit
from fitscope.forest.settings import Settings
from fitscope.forest.tally import Curves
from fitscope.forest.top import Branch
from fitscope.forest.warming import get_ready, warm_up
