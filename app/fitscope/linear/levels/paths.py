"""Least squares, ridge and the lasso, with the levels eliminated."""

from dataclasses import replace

import numpy as np

from fitscope.lazy import lazy
from fitscope.linear.levels.arrow import Levels, Profile
from fitscope.linear.levels.summary import LevelSystem
from fitscope.linear.ols import LeastSquares
from fitscope.linear.path import Knot, PenalisedPath, SquaresPath, knots_on
from fitscope.linear.summary import CANCELLED, LostPrecision, Rows, Summary
from fitscope.linear.system import System
from fitscope.progress import steps

FINE = 100  # penalties, from which knots and degrees of freedom are read
PROBES = 9  # steps of the grid between the penalties that are probed
REMEMBERED = 400  # solutions


class Absorbed(LeastSquares):
    """The other terms are fitted within the levels. So the category counts as coming first, and keeps every level."""

    def __init__(self, system: LevelSystem, offsets: np.ndarray) -> None:
        self.scaling, self._summary, summary = system.scaling, system.summary, system.summary
        self._run = run = summary.run.moved(-1)  # among the terms
        seen = np.flatnonzero(summary.sizes)
        self._inner = inner = LeastSquares(self._within(len(seen)), run.split(offsets)[0])
        slopes = inner.standardised(0) * inner.scaling.gain
        effects = summary.means @ np.concatenate([[0], -slopes, [1]])
        reference = 0 if seen[0] == 0 else seen[-1]  # as the last dummy would be left out, if they add up to 1
        has_own = (summary.sizes > 0) & (np.arange(len(effects)) != reference)
        self.terms = np.flatnonzero(run.join(np.isin(np.arange(len(slopes)), inner.terms), has_own))
        self.coefficients = run.join(slopes, effects - effects[reference])[self.terms] / self.scaling.gain[self.terms]
        self.factor = inner.factor

    def squared_errors(self, summary: Summary, penalties: np.ndarray) -> np.ndarray:
        every = np.repeat(self.standardised(0)[:, None], len(penalties), axis=1)
        return self.scaling.squared_errors(summary, np.arange(self.count), every)

    @lazy
    def spanned_by(self) -> dict[int, np.ndarray]:
        null, lost = self.null(), self._run.among_all(np.array(list(self._inner.spanned_by), int))
        parts = np.abs(null[: len(lost), 1:]) / self.scaling.gain.clip(1e-300) if null is not None else ()
        return {
            int(term): np.setdiff1d(np.flatnonzero(own > 1e-6), term) for term, own in zip(lost, parts, strict=True)
        }

    def null(self) -> np.ndarray | None:
        if (null := self._inner.null()) is None:
            return None
        constants = null @ self._summary.means[:, :-1].T  # what each gives throughout each level
        null[:, 0] -= constants[:, 0]
        return self._summary.run.join(null, constants[:, :1] - constants)

    def eliminated(self) -> tuple[Levels, np.ndarray]:
        """As `Arrow.eliminated` gives them, with every digit."""
        summary, columns, root = self._summary, np.append(0, self._inner.terms + 1), self._inner.cov_factor.copy()
        centres, sizes = summary.means[:, columns], summary.sizes.copy()
        root[0] = np.append(sizes[0] ** -0.5, -centres[0, 1:] @ root[1:, 1:])
        centres[0], sizes[0] = 0, np.inf
        return Levels(summary.run, self.count + 1, columns, centres, sizes), root

    def _within(self, levels: int) -> System:
        whole, within = self.scaling, self._summary.within
        mean, gain = (self._run.split(own)[0] for own in (whole.mean, whole.gain))
        scaling = replace(whole, count=whole.count - levels, intercept=False, mean=mean, gain=gain)
        gains = np.append(gain, 1) / np.sqrt(whole.total)
        if isinstance(within, Rows):
            rows = within.matrix[1:] * gains[:, None]
            return System(scaling, rows[:-1] @ rows[-1], rows[-1] @ rows[-1], matrix=rows[:-1], target=rows[-1])
        gram = within.matrix[1:, 1:] * gains * gains[:, None]
        if (gram.diagonal()[:-1][gain > 0] < CANCELLED).any():
            raise LostPrecision
        return System(scaling, gram[-1, :-1], gram[-1, -1], matrix=gram[:-1, :-1])


class Shrunk(PenalisedPath, SquaresPath):
    """Solved exactly at each penalty that is asked for, from the nearest that was solved before."""

    def __init__(self, system: LevelSystem, is_lasso: bool, ridge: float = 0.0) -> None:
        self.scaling, self.terms = system.scaling, np.arange(len(system.xy))
        self._system, self._is_lasso, self._ridge = system, is_lasso, ridge
        self._solved: dict[float, np.ndarray] = {}  # the coefficients of all but the levels

    @property
    def nbytes(self) -> int:
        return self._system.nbytes + sum(own.nbytes for own in self._solved.values())

    @property
    def is_gradual(self) -> bool:
        return True

    def at(self, penalties: np.ndarray) -> np.ndarray:
        system, run, unit = self._system, self._system.arrow.run, np.sqrt(self._system.yy) or 1.0
        profile, pull, deviations = Profile(system.arrow), run.split(system.pull / unit), run.split(system.deviations)
        held = [np.where(own > 0, 0, np.inf) for own in deviations]
        held[0][0], variances = 0, [own**2 for own in deviations]
        held[0][self._copies] = np.inf
        found, known = np.empty((len(penalties), self.count + 1)), self._solved.copy()
        nearest = min(known, key=lambda own: abs(own - penalties[0]), default=None)
        others = np.zeros(len(pull[0])) if nearest is None else known[nearest]
        for at, penalty in enumerate(steps("Following the path", penalties.tolist())):
            lasso, ridge = (penalty / 2 / unit, self._ridge) if self._is_lasso else (0, penalty)
            l1 = lasso * deviations[0] + held[0], lasso * deviations[1] + held[1]
            l2 = max(ridge, 1e-13) * variances[0], max(ridge, 1e-13) * variances[1]
            l2[0][0] = 1e-15  # without the reference level, the levels and the intercept can trade places
            others, levels = profile.least(pull, l1, l2, known.get(penalty, others), not lasso)
            found[at], known[penalty] = run.join(others, levels), others
        self._solved = dict(list(known.items())[-REMEMBERED:])
        return (found * (unit * system.deviations))[:, 1:].T

    def promising(self, penalties: np.ndarray) -> int:
        """A category's levels gain late and all together, so generalised cross-validation is asked where."""
        some, system = penalties[::PROBES], self._system
        own = self.at(some)
        errors = system.yy - 2 * system.xy @ own + np.array([each @ system.gram_times(each) for each in own.T])
        freedom = np.count_nonzero(own, axis=0) if self._is_lasso else self._traces(some)
        return PROBES * self.least_gcv(errors, freedom)

    def span(self) -> tuple[float, float]:
        return self._span

    def budgets(self, penalties: np.ndarray) -> np.ndarray:
        return (np.abs(self.at(penalties)) ** (1 if self._is_lasso else 2)).sum(axis=0)

    def df(self, penalties: np.ndarray) -> np.ndarray:
        places, heights = self._freedom
        return np.interp(-np.log(np.maximum(penalties, 1e-300)), -np.log(places), heights)

    @lazy
    def knots(self) -> list[Knot]:
        grid = np.geomspace(*self.span(), FINE)
        return knots_on(grid, self.terms, self.at(grid).T) if self._is_lasso else []

    @lazy
    def _copies(self) -> np.ndarray:
        """A lasso could share a coefficient among them in any way, and gives it all to the first."""
        arrow = self._system.arrow
        centred = arrow.means - arrow.sizes @ arrow.means
        gram = (arrow.within + (centred.T * arrow.sizes) @ centred)[1:, 1:]
        are_alike = np.triu(gram**2 > (1 - 1e-12) * np.outer(gram.diagonal(), gram.diagonal()), 1)
        return np.append(False, are_alike.any(axis=0) & (self._is_lasso and not self._ridge))

    @lazy
    def _span(self) -> tuple[float, float]:
        system, direction = self._system, np.cos(np.arange(self.count))
        unexplained = max(1 - self.at(np.zeros(1))[:, 0] @ system.xy / (system.yy or 1), 0) / self.scaling.count
        if self._is_lasso:
            high = 2 * float(np.abs(system.xy).max()) * (1 + 1e-9) or 1.0
            return high, np.clip(0.1 * np.sqrt(unexplained * system.yy), 1e-9 * high, 1e-3 * high)
        for _ in range(10):  # towards the largest eigenvalue
            direction = system.gram_times(direction / (np.linalg.norm(direction) or 1))
        return 300 * max(float(np.linalg.norm(direction)), 1), np.clip(0.1 * unexplained, 1e-12, 1e-2 / self.count)

    @lazy
    def _freedom(self) -> tuple[np.ndarray, np.ndarray]:
        grid = np.geomspace(*self.span(), FINE)
        heights = np.maximum.accumulate(
            np.count_nonzero(self.at(grid), axis=0) if self._is_lasso else self._traces(grid)
        )
        ends = np.diff(heights, append=heights[-1] + 1) > 0
        return grid[ends], heights[ends]

    def _traces(self, penalties: np.ndarray) -> np.ndarray:
        free, variances = np.append(True, self.scaling.gain > 0), self._system.deviations**2
        return np.array([self._system.arrow.freedom(free, own * variances) - 1 for own in penalties])
