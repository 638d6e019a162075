"""Ridge, the lasso and the elastic net along a grid of penalties.

The rows are read at every fifth, an *anchor*. Between those, the quadratic model gives the coefficients.
"""

from dataclasses import dataclass, replace

import numpy as np

from fitscope.errors import InputError
from fitscope.lazy import lazy
from fitscope.linear.glm.cases import Fits
from fitscope.linear.glm.curvature import MOST_DENSE, Hessians, Penalty
from fitscope.linear.glm.nearby import quickly
from fitscope.linear.glm.newton import Newton, penalty_of
from fitscope.linear.levels.coded import Coded
from fitscope.linear.path import Knot, PenalisedPath, knots_on
from fitscope.progress import steps

ANCHORS, BETWEEN = 21, 5
SLACK = 0.02  # of a step between anchors, in squared length
SATURATED = 0.01  # the share of the deviance left, at which the classes are all but separated


@dataclass(frozen=True)
class Shrinkage:
    """What λ multiplies."""

    is_lasso: bool
    ridge: float = 0.0  # beside a lasso

    def penalty(self, fits: Fits, value: np.ndarray | float) -> Penalty:
        return penalty_of(fits, value, self.ridge) if self.is_lasso else penalty_of(fits, None, value)


class Grid:
    """Several fits at each anchor. Without `anchors`, the first fit decides them, and where they end."""

    def __init__(self, fits: Fits, shrinkage: Shrinkage, anchors: np.ndarray | None = None) -> None:
        self.ends_early = False
        self.fits, self.shrinkage, is_leading = fits, shrinkage, anchors is None
        newton, found, losses, gradients = Newton(quickly(fits), fits.flat_start()), list[np.ndarray](), [], []
        anchors = _anchors(newton, shrinkage) if anchors is None else anchors
        self._between: list[np.ndarray] = []
        for at, value in enumerate(steps("Following the path", anchors.tolist())):
            found.append(newton.solve(shrinkage.penalty(fits, value), 1e-6 / fits.totals, SLACK))
            losses.append(newton.losses)
            if is_leading:
                change = newton.model.change(found[-1] - newton.at) if newton.model else 0
                gradients.append((newton.gradient + change)[:1])
                self._fill_in(newton, anchors[: at + 1], found, gradients)
                left = fits.learned(newton.losses)[0] / (fits.learned(losses[0])[0] or 1)
                is_dense = shrinkage.is_lasso and not isinstance(fits.cases.terms, Coded)
                is_crowded = is_dense and np.count_nonzero(found[-1][0]) > MOST_DENSE
                if at > 2 and (
                    is_crowded
                    or (
                        left < SATURATED and (fits.cases.likelihood.can_separate or fits.cases.width >= len(fits.cases))
                    )
                ):
                    self.ends_early = True
                    break
        self.anchors = anchors[: len(found)]
        self.penalties = np.geomspace(self.anchors[0], self.anchors[-1], BETWEEN * (len(found) - 1) + 1)
        self.coefficients, self.gradients = np.array(found), np.array(gradients)
        self.deviances = 2 * _smoothly(np.array(losses))  # penalties × fits × parts

    @property
    def nbytes(self) -> int:
        return self.coefficients.nbytes + self.gradients.nbytes * (BETWEEN + 1)

    @lazy
    def path(self) -> "GridPath":
        return GridPath(self.fits.only([0]), self.shrinkage, self.penalties, np.array(self._between), self.ends_early)

    def near(self, penalty: np.ndarray | float, values: np.ndarray | None = None) -> np.ndarray:
        """Each fit's coefficients, or other `values` at the anchors, by interpolation."""
        values = self.coefficients if values is None else values
        place = np.interp(-np.broadcast_to(penalty, values.shape[1]), -self.anchors, np.arange(len(self.anchors)))
        before, fits = np.minimum(place.astype(int), len(self.anchors) - 2), np.arange(values.shape[1])
        share = (place - before).reshape(-1, *[1] * (values.ndim - 2))
        return values[before, fits] * (1 - share) + values[before + 1, fits] * share

    def exactly(self, fits: np.ndarray, penalty: np.ndarray | float) -> np.ndarray:
        """The coefficients of some of the fits, each at its own penalty or all at one."""
        some, every = self.fits.only(fits), np.zeros(len(self.fits))
        every[fits] = penalty
        tolerance = np.where(fits == 0, 1e-15, 1e-11)  # a fold's coefficients are never shown
        return Newton(some, self.near(every)[fits]).solve(self.shrinkage.penalty(some, penalty), tolerance)

    def _fill_in(
        self, newton: Newton, anchors: np.ndarray, found: list[np.ndarray], gradients: list[np.ndarray]
    ) -> None:
        """The first fit up to the last anchor. A gradient that is exact at both ends puts the lasso's zeros right."""
        if len(found) > 1:
            share = np.arange(1, BETWEEN) / BETWEEN
            values = anchors[-2] ** (1 - share) * anchors[-1] ** share
            ends = np.append(values, anchors[-2:])
            if not self.shrinkage.is_lasso:  # along one direction of curvature d, the coefficients go as 1/(λ + d)
                before, after = (own[0] * self.fits.deviations[0] for own in found[-2:])
                pull = ((anchors[-2] * before - anchors[-1] * after) * (after - before)).sum()
                ends = 1 / (ends + max(pull, 0) / (((after - before) ** 2).sum() or 1))
            share = ((ends[:-2] - ends[-2]) / (ends[-1] - ends[-2] or 1))[:, None, None]
            at, gradient = (own[-2][:1] * (1 - share) + own[-1][:1] * share for own in (found, gradients))
            if self.shrinkage.is_lasso and isinstance(model := newton.model, Hessians):
                first = [0] * len(values)
                model = replace(
                    model, matrices=model.matrices[first], sets=None if model.sets is None else model.sets[first]
                )
                at = model.step(at, gradient, self.shrinkage.penalty(self._first, values), 1e-3)[0]
            self._between += list(at)
        self._between.append(found[-1][0])

    @lazy
    def _first(self) -> Fits:
        return self.fits.only([0] * (BETWEEN - 1))


class GridPath(PenalisedPath):
    """Its terms are those of each output in turn."""

    def __init__(
        self, fit: Fits, shrinkage: Shrinkage, penalties: np.ndarray, values: np.ndarray, ends_early: bool
    ) -> None:
        self._fit, self._shrinkage, self._penalties, self._values, self._ends_early = (
            fit,
            shrinkage,
            penalties,
            values,
            ends_early,
        )
        standardised = (values * fit.deviations[0])[..., 1:].reshape(len(values), -1)
        self.count, self.terms = standardised.shape[1], np.flatnonzero(standardised.any(axis=0))
        self._standardised = standardised[:, self.terms]

    def at(self, penalties: np.ndarray) -> np.ndarray:
        return self._blend(self._standardised, penalties).T

    def coefficients(self, penalty: float) -> np.ndarray:
        return self._blend(self._values.reshape(len(self._values), -1), np.array([penalty])).reshape(
            self._values.shape[1:]
        )

    @property
    def nbytes(self) -> int:
        return self._values.nbytes + self._standardised.nbytes

    def reaching(self, penalty: float) -> float:
        if self._ends_early and penalty < self._penalties[-1] / 10:
            raise InputError(
                f"The path ends at λ = {self._penalties[-1]:.4g}, where the fit is all but perfect or has too many "
                "terms. Choose a larger λ."
            )
        return penalty

    def span(self) -> tuple[float, float]:
        return self._penalties[0], self._penalties[-1]

    def budgets(self, penalties: np.ndarray) -> np.ndarray:
        return (np.abs(self.at(penalties)) ** (1 if self._shrinkage.is_lasso else 2)).sum(axis=0)

    def df(self, penalties: np.ndarray) -> np.ndarray:
        places, heights = self._freedom
        return np.interp(-np.log(np.maximum(penalties, 1e-300)), -np.log(self._penalties[places]), heights)

    @lazy
    def knots(self) -> list[Knot]:
        return knots_on(self._penalties, self.terms, self._standardised) if self._shrinkage.is_lasso else []

    @lazy
    def _freedom(self) -> tuple[np.ndarray, np.ndarray]:
        """Some places on the grid, and the degrees of freedom there. Ridge's come from a sample of long tables."""
        if self._shrinkage.is_lasso:
            heights = np.maximum.accumulate(np.count_nonzero(self._standardised, axis=1))
            return (places := np.flatnonzero(np.diff(heights, append=heights[-1] + 1))), heights[places]
        fit, places = self._fit, np.unique(np.linspace(0, len(self._penalties) - 1, 21).round().astype(int))
        cases, traces = fit.cases, []
        if isinstance(cases.terms, Coded):
            ridges = self._penalties[:, None] * fit.variances[0]
            traces = [fit.arrow(self._values[at], 0).freedom(fit.free[0, 0], ridges[at]) - 1 for at in places.tolist()]
            return places, np.maximum.accumulate(traces)
        rows = np.arange(len(cases))[:: len(cases) // max(2000, 5 * self.count) + 1]
        terms, weights = (
            fit.filled(rows)[1:] / np.where(fit.free[0, 0], fit.deviations[0], np.inf)[1:, None],
            cases.weights_at(rows),
        )
        if len(terms) > len(rows):  # only the space that the rows span matters
            terms = np.linalg.qr(terms, mode="r")
        terms, outputs = np.vstack([np.ones(len(rows)), terms]), len(cases.target)
        output, term = np.divmod(np.arange(outputs * len(terms)), len(terms))
        for at in steps("Degrees of freedom", places.tolist()):
            mean = cases.likelihood.mean(fit.linear(self._values[at], rows, 0))
            hessian = cases.likelihood.hessian(terms[term], output, mean, weights / weights.sum())
            ridge = np.where(term > 0, self._penalties[at], 1e-12 if fit.intercept else 1e12)
            traces.append(((1 - ridge * np.linalg.inv(hessian + np.diag(ridge)).diagonal())[term > 0]).sum())
        return places, np.maximum.accumulate(traces)

    def _blend(self, values: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        place = np.interp(-penalties, -self._penalties, np.arange(len(values)))
        before = np.minimum(place.astype(int), len(values) - 2)
        return values[before] + (place - before)[:, None] * (values[before + 1] - values[before])


def _anchors(newton: Newton, shrinkage: Shrinkage) -> np.ndarray:
    """From where nothing is left, down to where noise is all that could be gained. `newton` is at the flat start."""
    fits, cases = newton.fits, newton.fits.cases
    rows = np.arange(len(cases))[:: len(cases) // 500 + 1]
    gain = np.divide(1, fits.deviations[0], out=np.zeros(cases.width), where=fits.deviations[0] > 0)
    variance = float(cases.likelihood.variance(cases.likelihood.mean(fits.linear(newton.at[0], rows, 0))).mean())
    count, is_wide = (
        max(len(cases), fits.totals[0] if cases.weights is not None and cases.weights.min() >= 1 else 0),
        cases.width >= len(cases),
    )
    if shrinkage.is_lasso:
        high = 2 * float(np.abs(newton.gradient[0] * gain).max()) * (1 + 1e-6)
        high = high if high > 1e-12 * np.sqrt(variance) else 1.0
        return np.geomspace(
            high, high / 100 if is_wide else np.clip(0.1 * np.sqrt(variance / count), 1e-6 * high, 3e-3 * high), ANCHORS
        )
    terms, direction = (fits.filled(rows) - fits.means[0][:, None]) * gain[:, None], np.ones(cases.width)
    for _ in range(6):  # towards the largest eigenvalue of the correlations
        direction = terms @ (direction @ terms) / len(rows) / (np.linalg.norm(direction) or 1)
    high = 300 * variance * max(float(np.linalg.norm(direction)), 1)
    return np.geomspace(high, np.clip(0.03 / count, 1e-10 * high, 1e-5 * high), ANCHORS)


def _smoothly(values: np.ndarray) -> np.ndarray:
    """From the anchors to the whole grid, by cubics that one wild anchor cannot bend far."""
    slopes, share = np.gradient(values, axis=0), (np.arange(BETWEEN) / BETWEEN).reshape(-1, 1, 1, 1)
    start, end = values[:-1], values[1:]
    curve = (
        start
        + (end - start) * share**2 * (3 - 2 * share)
        + share * (1 - share) * (slopes[:-1] * (1 - share) - slopes[1:] * share)
    )
    reach = 0.25 * np.abs(end - start) + 0.1 * np.minimum(np.abs(slopes[:-1]), np.abs(slopes[1:]))
    curve = curve.clip(np.minimum(start, end) - reach, np.maximum(start, end) + reach).clip(0)
    return np.concatenate([curve.swapaxes(0, 1).reshape(-1, *values.shape[1:]), values[-1:]])
