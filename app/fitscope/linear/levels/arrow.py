"""Cross-products with a diagonal block for the levels, and so the shape of an arrow."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fitscope.linear.levels.coded import Block, Coded, Run
from fitscope.linear.solving import inverse_root, scaled_solve
from fitscope.linear.summary import Rows

Pair = tuple[np.ndarray, np.ndarray]  # as `Run.split` gives them
MOST_STEPS = 200


def about_means(block: Coded, weights: np.ndarray | None) -> tuple[Rows, np.ndarray, np.ndarray]:
    """The other terms less their level's means; those means, as levels × terms; and each level's weight."""
    sums = block.by_level(block.others if weights is None else block.others * weights)
    means = sums / np.maximum(sums[0], 1e-300)  # the first term is the constant
    deviations = block.others - means.take(block.level, axis=1)
    if weights is not None:
        deviations *= np.sqrt(weights)
    return Rows(deviations, len(block.level)), np.ascontiguousarray(means.T), sums[0]


@dataclass(frozen=True)
class Arrow:
    """x·Arrow·x = θ·within·θ + Σ size · (mean·θ + a)², for x made of θ and each level's a. No sum in it cancels."""

    within: np.ndarray
    means: np.ndarray
    sizes: np.ndarray
    run: Run

    @classmethod
    def of(cls, block: Coded, weights: np.ndarray) -> "Arrow":
        deviations, means, sizes = about_means(block, weights)
        return cls(deviations.matrix @ deviations.matrix.T, means, sizes, block.run)

    def scaled(self, by: float) -> "Arrow":
        return Arrow(self.within * by, self.means, self.sizes * by, self.run)

    def times(self, vector: np.ndarray) -> np.ndarray:
        others, levels = self.run.split(vector)
        by_level = self.sizes * (self.means @ others + levels)
        return self.run.join(self.within @ others + by_level @ self.means, by_level)

    def eliminated(self, free: np.ndarray, ridge: np.ndarray) -> tuple["Levels", np.ndarray]:
        """For the `free` coefficients, with `ridge` on the diagonal: the levels, and a root of the rest's inverse."""
        (is_free, has_own), (on_others, on_levels) = self.run.split(free), self.run.split(ridge)
        columns, sizes = np.flatnonzero(is_free), np.where(has_own, (self.sizes + on_levels).clip(1e-300), np.inf)
        means, left = self.means[:, columns], self.sizes * np.where(has_own, on_levels / sizes, 1)
        rest = self.within[np.ix_(columns, columns)] + (means.T * left) @ means + np.diag(on_others[columns])
        levels = Levels(self.run, len(free), columns, means * (self.sizes / sizes)[:, None], sizes)
        return levels, inverse_root(rest)

    def freedom(self, free: np.ndarray, ridge: np.ndarray) -> float:
        """The trace of a ridge fit's hat matrix."""
        levels, root = self.eliminated(free, ridge)
        on_others, on_levels = self.run.split(ridge)
        of_levels = 1 / levels.sizes + ((levels.centres @ root) ** 2).sum(axis=1)
        return float(free.sum() - on_others[levels.columns] @ (root**2).sum(axis=1) - on_levels @ of_levels)


@dataclass(frozen=True)
class Levels:
    """Once each level's centre is taken from the other terms, the dummies are orthogonal to them and to each other."""

    run: Run
    width: int  # of the constant and all terms
    columns: np.ndarray  # those of the other terms that are in use
    centres: np.ndarray  # levels × columns
    sizes: np.ndarray  # the dummies' squared lengths; infinite for a level with no coefficient

    def centred(self, block: Block) -> np.ndarray:
        if not isinstance(block, Coded):
            others, levels = self.run.split(block.T)
            return (others[:, self.columns] - levels @ self.centres).T
        others = block.others if len(block.others) == len(self.columns) else block.others[self.columns]
        return others - self.centres.take(block.level, axis=0).T

    def along(self, block: Block, values: np.ndarray, power: int) -> np.ndarray:
        """For each row, the sum of the levels' `values` times a power of its parts along their unit dummies."""
        scaled = (values.T / self.sizes ** (power / 2)).T
        return scaled[block.level] if isinstance(block, Coded) else self.run.split(block.T)[1] ** power @ scaled

    def leverage(self, block: Block) -> np.ndarray:
        return self.along(block, np.ones(len(self.sizes)), 2)

    def solve(self, root: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Given the root that came with it."""
        others, levels = self.run.split(right)
        found = np.zeros(len(others))
        found[self.columns] = root @ ((others[self.columns] - levels @ self.centres) @ root)
        return self.run.join(found, levels / self.sizes - self.centres @ found[self.columns])


class _Point(NamedTuple):
    others: np.ndarray
    levels: np.ndarray
    fitted: np.ndarray  # each level's mean by the other terms
    value: float


class Profile:
    """Minimises ½·x·Arrow·x − pull·x + Σ l1·|x| + l2·x²/2 exactly. An infinite l1 holds a coefficient at 0.

    Given the other coefficients, each level's is a soft threshold. What is left is quadratic while the levels keep
    their signs, so Newton's method ends as soon as a step changes none.
    """

    def __init__(self, arrow: Arrow) -> None:
        self._arrow, self._left, self._hessian = arrow, np.zeros(len(arrow.sizes)), arrow.within.copy()

    def least(self, pull: Pair, l1: Pair, l2: Pair, start: np.ndarray, is_smooth: bool) -> Pair:
        """If it `is_smooth`, every l1 is 0 or infinite."""
        within, means, sizes = self._arrow.within, self._arrow.means, self._arrow.sizes
        ease, charge, below = 1 / np.maximum(sizes + l2[1], 1e-300), np.minimum(l1[0], 1e300), -l1[1]

        def at(others: np.ndarray) -> _Point:
            fitted = means @ others
            wanted = pull[1] - sizes * fitted
            wanted -= np.minimum(np.maximum(wanted, below), l1[1])
            levels, own = wanted * ease, (within @ others + l2[0] * others) / 2 - pull[0]
            value = own @ others + charge @ np.abs(others) + ((sizes * fitted) @ fitted - levels @ wanted) / 2
            return _Point(others, levels, fitted, value)

        now = at(np.where(np.isinf(l1[0]), 0, start))
        for _ in range(MOST_STEPS):
            self._renew(np.where(l1[1] == 0 if is_smooth else now.levels, sizes * l2[1] * ease, sizes))
            slope = within @ now.others + (sizes * (now.fitted + now.levels)) @ means - pull[0]
            new = at(self._step(now.others, slope, l1[0], l2[0], is_smooth))
            if is_smooth or np.array_equal(np.sign(new.levels), np.sign(now.levels)):
                return new.others, new.levels
            for _ in range(60):
                if new.value <= now.value:
                    break
                new = at((new.others + now.others) / 2)
            now, gain = new, now.value - new.value
            if gain <= 1e-16 * abs(now.value):
                break
        return now.others, now.levels

    def _renew(self, left: np.ndarray) -> None:
        """`left` is the part of each level's size that its own coefficient does not take up."""
        if len(changed := np.flatnonzero(left != self._left)) > len(left) / 2:
            self._hessian = self._arrow.within + (self._arrow.means.T * left) @ self._arrow.means
        elif len(changed):
            means = self._arrow.means[changed]
            self._hessian += (means.T * (left - self._left)[changed]) @ means
        self._left = left

    def _step(self, at: np.ndarray, slope: np.ndarray, l1: np.ndarray, l2: np.ndarray, is_smooth: bool) -> np.ndarray:
        if is_smooth:
            return at + scaled_solve(self._hessian[None], l2[None], l1[None] == 0, (-slope - l2 * at)[None])[0]
        from fitscope.linear import descent  # Numba is slow to import, and only the lasso needs it

        descent.minimise(self._hessian[None], slope[None], end := at[None].copy(), l1[None], l2[None], 1e-22)
        return end[0]
