"""The exact path of the lasso and of the elastic net."""

import numpy as np

from fitscope.errors import InputError
from fitscope.lazy import lazy
from fitscope.linear.path import Knot, PenalisedPath, SquaresPath
from fitscope.linear.system import System
from fitscope.progress import report

MOST_ACTIVE = 1500  # bounds an elastic net on a wide table, where any number of terms can enter
NEGLIGIBLE = 1e-12  # of the largest penalty: below it, events are rounding error


class Lasso(PenalisedPath, SquaresPath):
    """The coefficients at each corner of the path, between which they are straight lines in λ."""

    def __init__(self, system: System, ridge: float = 0.0) -> None:
        self.scaling = system.scaling
        self.corners, self.terms, self._coefficients = _trace(system, ridge)
        last = self._coefficients[-1]
        self._noise = np.sqrt(max(system.yy - last @ system.xy[self.terms], 0) / system.scaling.count)
        self._wide = len(system.xy) >= system.scaling.count - system.scaling.intercept

    def at(self, penalties: np.ndarray) -> np.ndarray:
        corners = self.corners
        after = np.searchsorted(-corners, -penalties).clip(1, len(corners) - 1)
        share = ((corners[after - 1] - penalties) / (corners[after - 1] - corners[after])).clip(0, 1)
        return self._coefficients[after - 1].T * (1 - share) + self._coefficients[after].T * share

    @property
    def nbytes(self) -> int:
        return self._coefficients.nbytes

    def reaching(self, penalty: float) -> float:
        if penalty < self.corners[-1] * (1 - 1e-9):
            raise InputError(
                f"The path ends at λ = {self.corners[-1]:.4g}, with {np.count_nonzero(self._coefficients[-1]):,} "
                "terms. Choose a larger λ, or ridge."
            )
        return penalty

    def span(self) -> tuple[float, float]:
        high = self.corners[0]
        low = 1e-3 * high if self._wide else min(1e-3 * high, self.corners[-2] / 3, 0.1 * self._noise)
        return high, max(low, 1e-9 * high, self.corners[-1])

    def budgets(self, penalties: np.ndarray) -> np.ndarray:
        return np.interp(-penalties, -self.corners, np.abs(self._coefficients).sum(axis=1))

    def df(self, penalties: np.ndarray) -> np.ndarray:
        """The number of terms, drawn straight between the corners where it reaches a new height."""
        heights = np.maximum.accumulate(np.count_nonzero(self._coefficients, axis=1))
        ends = np.diff(heights, append=heights[-1] + 1) > 0
        return np.interp(-penalties, -self.corners[ends], heights[ends])

    @lazy
    def knots(self) -> list[Knot]:
        """Read off the stretches between corners, so that a term that came and went within a tie makes none."""
        nonzero = self._coefficients != 0
        change = np.diff((nonzero[:-1] | nonzero[1:]).astype(np.int8), axis=0, prepend=0)
        return [
            Knot(float(self.corners[corner]), int(self.terms[slot]), bool(change[corner, slot] > 0))
            for corner, slot in zip(*np.nonzero(change), strict=True)
        ]


def _trace(system: System, ridge: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The falling penalties of the corners, the terms that ever enter, and their coefficients at each corner."""
    from fitscope.linear import lars  # Numba is slow to import, and OLS and ridge do without it

    width, top = len(system.xy), float(np.abs(system.xy).max())
    if top <= NEGLIGIBLE * np.sqrt(system.yy):
        return np.array([1.0, 0.0]), np.zeros(0, int), np.zeros((2, 0))
    most = min(width, max(MOST_ACTIVE, system.most_terms)) if ridge else system.most_terms
    matrix = np.ascontiguousarray(system.matrix)
    state = lars.start(matrix, system.has_rows, ridge, system.xy, most)
    batch = int(np.clip(1e8 // matrix.size, 8, 2 * most + 8))  # steps between chances to cancel
    k, slots, level, floor = 0, 0, top, NEGLIGIBLE * top
    levels, records = [np.array([top])], [np.zeros((1, 0))]
    while level > floor and not (ridge and k == most < width) and len(levels) * batch < 100 * (most + 10):
        report("Following the lasso path")
        reached, record = np.empty(batch), np.zeros((batch, min(width, slots + batch)))
        k, slots, level, steps = lars.advance(state, k, slots, level, floor, reached, record)
        levels.append(reached[:steps])
        records.append(record[:steps, :slots])

    corners = 2 * np.concatenate(levels)
    coefficients = np.zeros((len(corners), slots))
    start = 0
    for record in records:
        coefficients[start : start + len(record), : record.shape[1]] = record
        start += len(record)
    last_of_ties = np.diff(corners, append=-1) < 0
    corners, coefficients = corners[last_of_ties], coefficients[last_of_ties]
    if level <= floor:  # continue the last stretch to λ = 0
        coefficients[-1] += (coefficients[-1] - coefficients[-2]) * corners[-1] / (corners[-2] - corners[-1])
        corners[-1] = 0
    terms = np.flatnonzero(state.slot >= 0)
    return corners, terms, coefficients.take(state.slot[terms], axis=1)
