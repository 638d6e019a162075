"""What shapes the trees of a forest."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    m: int  # features drawn at each split
    max_depth: int | None = None
    min_leaf: int = 1  # this and the next count bootstrap copies
    min_split: int = 2
    seed: int = 0
