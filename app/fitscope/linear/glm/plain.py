"""Maximum likelihood with no penalty, and Firth's estimate where the maximum lies at infinity."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitscope.linear.glm.cases import Fits
from fitscope.linear.glm.curvature import Hessians, Penalty
from fitscope.linear.glm.nearby import quickly
from fitscope.linear.glm.newton import FAINT_RIDGE, Newton, penalty_of
from fitscope.linear.levels.arrow import Arrow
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
        best[fit] = (_firth_by_level if isinstance(fits.cases.terms, Coded) else _firth)(
            fits, fit, best[0] if fit else fits.flat_start()[0], tolerance[fit]
        )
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
    rows, (outputs, terms) = np.flatnonzero(fits.learns[fit, cases.part]), np.nonzero(free)
    block, target, weights = fits.filled(rows, fit), cases.target[:, rows], cases.weights_at(rows)
    own, at, offset = block[terms], start * free, 0 if cases.offset is None else cases.offset[rows]
    faint = (FAINT_RIDGE if fit else 1e-15) * ((own**2) @ weights)
    inverse = np.zeros((at.size, at.size))
    for _ in range(300):
        report("Firth's estimates")
        mean = likelihood.mean(at @ block + offset)
        inverse[np.ix_(free.ravel(), free.ravel())] = np.linalg.inv(
            likelihood.hessian(own, outputs, mean, weights) + np.diag(faint)
        )
        halfway = (inverse.reshape(-1, len(block)) @ block).reshape(*at.shape, len(at), -1)
        covariance = np.einsum("kpln,pn->kln", halfway, block)
        score = (((target - mean + likelihood.firth(mean, covariance)) * weights) @ block.T)[free] - faint * at[free]
        leverage = np.einsum("kkn->n", likelihood.curvature_along(mean, covariance))
        # The prior acts as a little more weight on each row, without which the steps would overshoot.
        way = np.zeros(at.shape)
        way[free] = np.linalg.solve(
            likelihood.hessian(own, outputs, mean, weights * (1 + leverage)) + np.diag(faint), score
        )
        at = at + way / max(np.abs(way @ block).max() / 3, 1)
        if way[free] @ score < tolerance * fits.totals[fit]:
            break
    return at


def _firth_by_level(fits: Fits, fit: int, start: np.ndarray, tolerance: float) -> np.ndarray:
    """The same, where the terms are coded."""
    cases, likelihood, free = fits.cases, fits.cases.likelihood, fits.free[fit, 0]
    rows = np.flatnonzero(fits.learns[fit, cases.part])
    block, target, weights = cases.terms[:, rows], cases.target[:, rows], cases.weights_at(rows)
    assert isinstance(block, Coded)
    at, offset = start * free, 0 if cases.offset is None else cases.offset[rows]
    faint = (FAINT_RIDGE if fit else 1e-15) * (block**2 @ weights)
    for _ in range(300):
        report("Firth's estimates")
        variance = likelihood.variance(mean := likelihood.mean(at @ block + offset))[0]
        levels, root = Arrow.of(block, variance * weights).eliminated(free, faint)
        covariance = np.square(root.T @ levels.centred(block)).sum(axis=0) + levels.leverage(block)
        score = block @ ((target - mean + likelihood.firth(mean, covariance[None, None]))[0] * weights) - faint * at[0]
        levels, root = Arrow.of(block, variance * weights * (1 + variance * covariance)).eliminated(free, faint)
        way = levels.solve(root, score)
        at = at + way / max(np.abs(way @ block).max() / 3, 1)
        if way @ score < tolerance * fits.totals[fit]:
            break
    return at
