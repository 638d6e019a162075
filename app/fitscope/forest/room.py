"""How much memory a forest takes, so that one that cannot fit takes fewer rows, or is refused early."""

from fitscope.forest.growing import BYTES_PER_ROW
from fitscope.forest.nodes import NODE
from fitscope.forest.ranks import BYTES_PER_CELL, require_room_to_rank
from fitscope.forest.settings import Settings
from fitscope.forest.tally import Tally
from fitscope.forest.workers import thread_count
from fitscope.memory import require_memory

_USABLE = 0.8  # `require_memory` allows this share of what is free, so ranks that are held lower it by this share
_OUT_OF_BAG = 0.36  # of the rows


def require_room(
    rows: int, features: int, classes: int, settings: Settings, trees: int, threads: int | None = None
) -> None:
    """Refuse, from sizes alone, a forest that is yet to be ranked and grown. `classes` is 0 for a number."""
    require_room_to_rank(rows, features)
    tree = least_tree_bytes(rows, features, 0) + (0 if classes else _regression_bytes(rows, settings))
    working = working_bytes(rows, classes, trees, thread_count(threads), 1)
    require_forest_memory(_USABLE * BYTES_PER_CELL * rows * features + working + trees * tree)


def rows_that_fit(rows: int, features: int, classes: int, settings: Settings, trees: int, room: float) -> int:
    """All `rows`, or else a round number of them whose forest is likely to take no more than `room` bytes."""

    def needed(count: int) -> float:
        leaves = count * (0.15 if classes else 1.3 / settings.min_split) / max(settings.min_leaf / 1.5, 1)
        leaves = min(leaves, 2 ** min(settings.max_depth or 32, 32))
        tree = least_tree_bytes(count, features, 0) + 2 * leaves * NODE.itemsize + (0 if classes else 2.6 * count)
        return (
            BYTES_PER_CELL * count * features
            + working_bytes(count, classes, trees, thread_count(None), 1)
            + trees * tree
        )

    fewer = (step * 10**power for power in range(8, 3, -1) for step in (7, 5, 3, 2, 1) if step * 10**power < rows)
    return next((count for count in (rows, *fewer) if needed(count) <= room), rows)


def require_forest_memory(needed: float) -> None:
    require_memory(needed, "This forest", "Use fewer trees or rows, a depth limit or larger leaves.")


def working_bytes(rows: int, classes: int, trees: int, threads: int, batch: int) -> float:
    """The tally, and each thread's workspace for a `batch` of trees."""
    workspace = BYTES_PER_ROW * rows * batch + 3072 * classes
    return min(threads, trees) * workspace + Tally.bytes_needed(rows, classes, trees)


def least_tree_bytes(rows: int, features: int, slots: int) -> float:
    """What even a single leaf takes: its out-of-bag votes, its gains and its order of the levels."""
    return rows / 2 + 16 * features + 4 * slots


def _regression_bytes(rows: int, settings: Settings) -> float:
    """The longer out-of-bag guesses of a number, and its nodes. Classes may part in one split, so theirs are unknown.

    Ties in the target end branches early, so this counts about a tenth of the leaves that a target without any gets.
    """
    leaves = rows / (8 * max(settings.min_split, 2 * settings.min_leaf))
    if settings.max_depth is not None:
        leaves = min(leaves, 2 ** min(settings.max_depth, 32))
    return 7 * _OUT_OF_BAG * rows + 2 * leaves * NODE.itemsize
