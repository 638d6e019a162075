"""The exact path of the lasso and of the elastic net."""

import threading
from typing import Any

import numpy as np

from fitscope.errors import InputError
from fitscope.lazy import lazy
from fitscope.linear.path import Knot, PenalisedPath, SquaresPath
from fitscope.linear.summary import Summary
from fitscope.linear.system import System
from fitscope.progress import report

MOST_ACTIVE = 1500  # bounds an elastic net on a wide table, where any number of terms can enter
NEGLIGIBLE = 1e-12  # of the largest penalty: below it, events are rounding error
FEW_TERMS = 80  # their whole path costs less than stopping part of the way


class Lasso(PenalisedPath, SquaresPath):
    """The coefficients at each corner of the path, between which they are straight lines in λ.

    `corners`, `terms`, `at` and `knots` go as far as it had been traced when this was made; `down_to` goes further.
    """

    def __init__(self, trace: "_Trace") -> None:
        self._trace, self.scaling, self._is_whole = trace, trace.system.scaling, trace.is_done
        self.corners, self.terms, self._coefficients = trace.so_far()
        self._further: Lasso | None = None

    @classmethod
    def of(cls, system: System, ridge: float = 0.0) -> "Lasso":
        return _Trace(system, ridge).down_to(np.inf if len(system.xy) > FEW_TERMS else 0)

    @property
    def is_gradual(self) -> bool:
        return self.count > FEW_TERMS

    @property
    def work(self) -> float:
        return self.count * min(self.count, self.scaling.count) ** 2

    def promising(self, penalties: np.ndarray) -> int:
        """By generalised cross-validation, which sees a late gain, as from the difference of two near copies."""
        path, system = self.down_to(penalties[-1]), self._trace.system
        sizes, explained = np.abs(own := path.at(penalties)), system.xy[path.terms] @ own
        errors = system.yy - explained - penalties / 2 * sizes.sum(axis=0) - self._trace.ridge * (sizes**2).sum(axis=0)
        return self.least_gcv(errors, np.count_nonzero(own, axis=0))

    def down_to(self, penalty: float) -> "Lasso":
        if self._is_whole or penalty >= self.corners[-1]:
            return self
        known = self._further
        if known is None or not (known._is_whole or penalty >= known.corners[-1]):
            known = self._further = self._trace.down_to(penalty)
        return known

    def squared_errors(self, summary: Summary, penalties: np.ndarray) -> np.ndarray:
        return SquaresPath.squared_errors(self.down_to(penalties.min()), summary, penalties)

    def at(self, penalties: np.ndarray) -> np.ndarray:
        if len(corners := self.corners) == 1:
            return np.zeros((0, len(penalties)))
        before = np.searchsorted(-corners[1:-1], -penalties)
        share = np.minimum(np.maximum((corners[before] - penalties) / (corners[before] - corners[before + 1]), 0), 1)
        return self._coefficients[before].T * (1 - share) + self._coefficients[before + 1].T * share

    @property
    def nbytes(self) -> int:
        return self._trace.nbytes

    def reaching(self, penalty: float) -> float:
        path = self.down_to(penalty)
        if penalty < path.corners[-1] * (1 - 1e-9):
            raise InputError(
                f"The path ends at λ = {path.corners[-1]:.4g}, with {np.count_nonzero(path._coefficients[-1]):,} "
                "terms. Choose a larger λ, or ridge."
            )
        return penalty

    def span(self) -> tuple[float, float]:
        high, system = self.corners[0], self._trace.system
        if self.is_wide and not self._trace.may_end_early:
            return high, 1e-3 * high
        path = self.down_to(0)
        noise = np.sqrt(max(system.yy - path._coefficients[-1] @ system.xy[path.terms], 0) / self.scaling.count)
        low = 1e-3 * high if self.is_wide else min(1e-3 * high, path.corners[-2] / 3, 0.1 * noise)
        return high, max(low, 1e-9 * high, path.corners[-1])

    def budgets(self, penalties: np.ndarray) -> np.ndarray:
        path = self.down_to(penalties.min())
        return np.interp(-penalties, -path.corners, np.abs(path._coefficients).sum(axis=1))

    def df(self, penalties: np.ndarray) -> np.ndarray:
        """The number of terms, drawn straight between the corners where it reaches a new height."""
        path = self.down_to(penalties.min())
        heights = np.maximum.accumulate(np.count_nonzero(path._coefficients, axis=1))
        ends = np.diff(heights, append=heights[-1] + 1) > 0
        return np.interp(-penalties, -path.corners[ends], heights[ends])

    @lazy
    def knots(self) -> list[Knot]:
        """Read off the stretches between corners, so that a term that came and went within a tie makes none."""
        nonzero = self._coefficients != 0
        change = np.diff((nonzero[:-1] | nonzero[1:]).astype(np.int8), axis=0, prepend=0)
        return [
            Knot(float(self.corners[corner]), int(self.terms[slot]), bool(change[corner, slot] > 0))
            for corner, slot in zip(*np.nonzero(change), strict=True)
        ]


class _Trace:
    """Follows the path when asked, and takes the same steps however it is asked."""

    def __init__(self, system: System, ridge: float) -> None:
        self.system, self.ridge, width = system, ridge, len(system.xy)
        self._most = min(width, max(MOST_ACTIVE, system.most_terms)) if ridge else system.most_terms
        self.may_end_early = bool(ridge) and self._most < width
        self._top = float(np.abs(system.xy).max())
        self._is_flat = self.is_done = self._top <= NEGLIGIBLE * np.sqrt(system.yy)
        self._active, self._slots, self._level = 0, 0, self._top
        self._levels, self._records = [np.array([self._top])], [np.zeros((1, 0))]
        self._state: Any = None
        self._slot, self._lock = np.full(width, -1), threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    @property
    def nbytes(self) -> int:
        held = 0 if self.is_done else self.system.nbytes + 8 * self._active * (len(self._slot) + self._most)
        return held + 16 * self._slots * sum(map(len, self._levels))

    def down_to(self, penalty: float) -> Lasso:
        while True:
            with self._lock:
                if self.is_done or 2 * self._level <= penalty:
                    return Lasso(self)
                report("Following the lasso path")
                self._advance(penalty / 2)

    def so_far(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The falling penalties of the corners, the terms that have entered, and their coefficients at each corner."""
        if self._is_flat:
            return np.array([1.0, 0.0]), np.zeros(0, int), np.zeros((2, 0))
        corners = 2 * np.concatenate(self._levels)
        coefficients, start = np.zeros((len(corners), self._slots)), 0
        for record in self._records:
            coefficients[start : start + len(record), : record.shape[1]] = record
            start += len(record)
        if not (last_of_ties := np.diff(corners, append=-1) < 0).all():
            corners, coefficients = corners[last_of_ties], coefficients[last_of_ties]
        if self._level <= NEGLIGIBLE * self._top:  # continue the last stretch to λ = 0
            coefficients[-1] += (coefficients[-1] - coefficients[-2]) * corners[-1] / (corners[-2] - corners[-1])
            corners[-1] = 0
        terms = np.flatnonzero(self._slot >= 0)
        return corners, terms, coefficients.take(self._slot[terms], axis=1)

    def _advance(self, until: float) -> None:
        from fitscope.linear import lars  # Numba is slow to import, and OLS and ridge do without it

        state = self._state = self._state or lars.start(self.system, self.ridge, self._most, self._slot)
        batch = int(np.clip(2e8 // state.matrix.size, 8, min(2 * self._most + 8, 128)))  # between chances to cancel
        reached, record = np.empty(batch), np.zeros((batch, min(len(self._slot), self._slots + batch)))
        floor = NEGLIGIBLE * self._top
        self._active, self._slots, self._level, steps = lars.advance(
            state, self._active, self._slots, self._level, floor, max(until, floor), reached, record
        )
        self._levels.append(reached[:steps])
        self._records.append(record[:steps, : self._slots])
        is_stuck = sum(map(len, self._levels)) > 100 * (self._most + 10)
        self.is_done = self._level <= floor or (self.may_end_early and self._active == self._most) or is_stuck
        self._state = None if self.is_done else state
