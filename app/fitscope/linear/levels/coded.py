"""A block of terms in which one category's dummies are held as each row's level."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np


class Run(NamedTuple):
    """Where the dummies lie along the last axis. Their levels count from 1, and level 0 has no dummy."""

    start: int
    length: int

    @property
    def stop(self) -> int:
        return self.start + self.length

    def split(self, values: np.ndarray, first: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """Those of the other terms, and those of the levels, with `first` for level 0."""
        zeroth = np.full((*values.shape[:-1], 1), first, values.dtype)
        others = np.concatenate([values[..., : self.start], values[..., self.stop :]], axis=-1)
        return others, np.concatenate([zeroth, values[..., self.start : self.stop]], axis=-1)

    def join(self, others: np.ndarray, levels: np.ndarray) -> np.ndarray:
        return np.concatenate([others[..., : self.start], levels[..., 1:], others[..., self.start :]], axis=-1)

    def holds(self, positions: np.ndarray) -> np.ndarray:
        return (positions >= self.start) & (positions < self.stop)

    def among_others(self, positions: np.ndarray) -> np.ndarray:
        """Where those that are no dummies lie, once the dummies are taken out."""
        positions = positions[~self.holds(positions)]
        return positions - self.length * (positions >= self.stop)

    def among_all(self, others: np.ndarray) -> np.ndarray:
        return others + self.length * (others >= self.start)

    def moved(self, by: int) -> "Run":
        return Run(self.start + by, self.length)


@dataclass(frozen=True)
class Coded:
    """It multiplies as the whole block of terms × rows would."""

    others: np.ndarray
    level: np.ndarray
    run: Run
    is_transposed: bool = False
    __array_ufunc__ = None  # so that numpy leaves `@` to this class

    def __len__(self) -> int:
        return len(self.others) + self.run.length

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.level)

    @property
    def nbytes(self) -> int:
        return self.others.nbytes + self.level.nbytes

    @property
    def T(self) -> "Coded":
        """For multiplying from the left only."""
        return replace(self, is_transposed=True)

    def __getitem__(self, every_term_and_rows: tuple[Any, Any]) -> "Coded":
        rows = every_term_and_rows[1]
        return Coded(self.others[:, rows], self.level[rows], self.run)

    def __abs__(self) -> "Coded":
        return replace(self, others=np.abs(self.others))

    def __pow__(self, power: int) -> "Coded":
        return replace(self, others=self.others**power)

    def __matmul__(self, weights: np.ndarray) -> np.ndarray:
        return weights @ self.T

    def __rmatmul__(self, values: np.ndarray) -> np.ndarray:
        if self.is_transposed:
            return self.run.join(values @ self.others.T, self.by_level(values))
        others, levels = self.run.split(values)
        product = others @ self.others
        product += levels.take(self.level, axis=-1)
        return product

    def by_level(self, values: np.ndarray) -> np.ndarray:
        """Sums along the last axis, which runs over the rows."""
        count, lines = self.run.length + 1, values.reshape(-1, len(self.level))
        return np.array([np.bincount(self.level, own, count) for own in lines]).reshape(*values.shape[:-1], count)


Block = np.ndarray | Coded


def whole(block: Block) -> np.ndarray:
    if not isinstance(block, Coded):
        return block
    return block.run.join(block.others.T, block.level[:, None] == np.arange(block.run.length + 1)).T
