"""Maximum likelihood with no penalty, and Firth's estimate where the maximum lies at infinity."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitscope.linear.glm.cases import Fits
from fitscope.linear.glm.curvature import Hessians, Penalty
from fitscope.linear.glm.likelihood import Likelihood
from fitscope.linear.glm.nearby import quickly
from fitscope.linear.glm.newton import FAINT_RIDGE, Newton, penalty_of
from fitscope.linear.levels.arrow import Arrow, Levels
from fitscope.linear.levels.coded import Coded
from fitscope.progress import report, steps

ENOUGH_TO_START = 500  # rows for each coefficient
_BY_ROW = ("terms", "target", "weights", "offset", "part")


@dataclass(frozen=True)
class Estimates:
    coefficients: np.ndarray  # of each fit
    escape: np.ndarray | None  # the direction in which the first fit's likelihood rises for ever, if there is one


def estimate(fits: Fits) -> Estimates:
    """The first fit learns from all the rows, and so is separated only if the others are."""
    penalty = penalty_of(fits, None, 0.0)
    penalty.l2[0] = 0
    start, model = _start(fits), None
    if (quick := quickly(fits)) is not fits:  # the faint prior keeps a separated fit from running off
        rough = Newton(quick, start)
        start = rough.solve(penalty_of(fits, None, 1e-4 / fits.totals), 1e-3 / fits.totals)
        model = replace(rough.model, fits=fits) if isinstance(rough.model, Hessians) else None
    newton = Newton(fits, start, model)
    # Close to a true maximum, the next step hardly moves any row. With none, each step moves some as far as the last.
    best = newton.solve(penalty, 1e-4 / fits.totals)
    is_separated = _farthest(fits, best - newton.at) > 0.3
    is_separated |= is_separated[0]
    escape = (best - newton.at)[0] if is_separated[0] else None
    tolerance = np.where(np.arange(len(fits)) == 0, 1e-19, 1e-11)
    if not is_separated.any():
        return Estimates(newton.solve(penalty, tolerance), None)
    if len(sound := np.flatnonzero(~is_separated)):
        best[sound] = Newton(fits.only(sound), best[sound]).solve(Penalty(None, penalty.l2[sound]), tolerance[sound])
    for fit in steps("Firth's estimates", np.flatnonzero(is_separated).tolist()):
        best[fit] = _firth(fits, fit, best[0] if fit else fits.flat_start()[0], tolerance[fit])
    return Estimates(best, escape)


def _start(fits: Fits) -> np.ndarray:
    """A sample of a long table takes the first steps, held back a little in case it is separated."""
    cases, start = fits.cases, fits.flat_start()
    if (stride := len(cases) // (ENOUGH_TO_START * start[0].size)) < 4 or isinstance(cases.terms, Coded):
        return start
    some: dict[str, Any] = {
        name: np.ascontiguousarray(own[..., ::stride])
        for name, own in vars(cases).items()
        if name in _BY_ROW and own is not None
    }
    sample = replace(cases, **some)
    first = Fits(sample, fits.learns[:1], fits.intercept)
    first.free &= fits.free[:1]
    return np.broadcast_to(
        Newton(first, start[:1]).solve(penalty_of(first, None, 1 / len(sample)), 1 / len(sample)), start.shape
    )


def _farthest(fits: Fits, way: np.ndarray) -> np.ndarray:
    """How far it moves the link of any row that each fit learns from."""
    cases, farthest = fits.cases, np.zeros(len(fits))
    bound = np.abs(way).sum(axis=1) @ np.sqrt(
        cases.sums[1].sum(axis=0)[: cases.width] / cases.weights_at(slice(None)).min()
    )
    for part, rows in cases.pieces(4096) if bound.max() > 0.3 or len(cases.holes) else ():
        moved = fits.linear(way, rows) - (0 if cases.offset is None else cases.offset[rows])
        farthest = np.maximum(farthest, np.abs(moved).max(axis=(1, 2)) * fits.learns[:, part])
    return farthest


def _firth(fits: Fits, fit: int, start: np.ndarray, tolerance: float) -> np.ndarray:
    """The maximum of the likelihood times Jeffreys' prior, by scoring."""
    cases, likelihood, free = fits.cases, fits.cases.likelihood, fits.free[fit]
    rows = np.flatnonzero(fits.learns[fit, cases.part])
    block = cases.terms[:, rows] if isinstance(cases.terms, Coded) else fits.filled(rows, fit)
    target, weights = cases.target[:, rows], cases.weights_at(rows)
    at, offset = start * free, 0 if cases.offset is None else cases.offset[rows]
    faint = (FAINT_RIDGE if fit else 1e-15) * (block**2 @ weights)
    information = (_ArrowInformation if isinstance(block, Coded) else _Information)(likelihood, block, free, faint)
    for _ in range(300):
        report("Firth's estimates")
        mean = likelihood.mean(at @ block + offset)
        covariance = information.of_links(mean, weights)
        pull = (target - mean + likelihood.firth(mean, covariance)) * weights
        score = (np.array([block @ own for own in pull]) - faint * at) * free
        # The prior acts as a little more weight on each row, without which the steps would overshoot.
        leverage = np.einsum("kkn->n", likelihood.curvature_along(mean, covariance))
        way = information.solve(mean, weights * (1 + leverage), score)
        at = at + way / max(np.abs(way @ block).max() / 3, 1)
        if np.vdot(way, score) < tolerance * fits.totals[fit]:
            break
    return at


@dataclass(frozen=True)
class _Information:
    """Fisher's, about the `free` coefficients and with `faint` on its diagonal."""

    likelihood: Likelihood
    block: Any
    free: np.ndarray
    faint: np.ndarray

    def of_links(self, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The covariance of each row's links: outputs × outputs × rows."""
        free, block = self.free, self.block
        inverse = np.zeros((free.size, free.size))
        inverse[np.ix_(free.ravel(), free.ravel())] = np.linalg.inv(self._matrix(mean, weights))
        halfway = (inverse.reshape(-1, len(block)) @ block).reshape(*free.shape, len(free), -1)
        return np.einsum("kpln,pn->kln", halfway, block)

    def solve(self, mean: np.ndarray, weights: np.ndarray, score: np.ndarray) -> np.ndarray:
        way = np.zeros(score.shape)
        way[self.free] = np.linalg.solve(self._matrix(mean, weights), score[self.free])
        return way

    def _matrix(self, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        outputs, terms = np.nonzero(self.free)
        return self.likelihood.hessian(self.block[terms], outputs, mean, weights) + np.diag(self.faint[terms])


class _ArrowInformation(_Information):
    """Of coded terms, which have one output."""

    def of_links(self, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        levels, root = self._eliminated(mean, weights)
        return (np.square(root.T @ levels.centred(self.block)).sum(axis=0) + levels.leverage(self.block))[None, None]

    def solve(self, mean: np.ndarray, weights: np.ndarray, score: np.ndarray) -> np.ndarray:
        levels, root = self._eliminated(mean, weights)
        return levels.solve(root, score[0])[None]

    def _eliminated(self, mean: np.ndarray, weights: np.ndarray) -> tuple[Levels, np.ndarray]:
        return Arrow.of(self.block, self.likelihood.variance(mean)[0] * weights).eliminated(self.free[0], self.faint)
