"""Quadratic models of the fits' losses, and the steps that they call for. One serves until it proves stale."""

from dataclasses import dataclass

import numpy as np

from fitscope.linear.glm.cases import CELLS, Fits
from fitscope.linear.levels.arrow import Profile
from fitscope.linear.levels.coded import Coded
from fitscope.linear.solving import scaled_solve
from fitscope.progress import report, steps

TALL = 10  # rows for each coefficient, from which the folds can share one set of row weights
FEW, MOST_DENSE = 60, 1000  # coefficients


@dataclass(frozen=True)
class Penalty:
    """Σ l1·|β| + l2·β²/2 for each fit. The arrays are shaped as the coefficients, and l1 is infinite for fixed ones."""

    l1: np.ndarray | None
    l2: np.ndarray

    def of(self, coefficients: np.ndarray) -> np.ndarray:
        sizes = np.abs(coefficients)
        lasso = 0 if self.l1 is None else np.where(sizes > 0, self.l1, 0)
        return ((lasso + self.l2 * sizes / 2) * sizes).sum(axis=(1, 2))


def model_at(fits: Fits, at: np.ndarray, gradient: np.ndarray, penalty: Penalty, may_share: bool) -> "Model":
    if isinstance(fits.cases.terms, Coded):
        return Arrows(fits, at)
    count, rows = at[0].size, len(fits.cases)
    is_tall = rows >= TALL * count
    is_dear = is_tall and count <= MOST_DENSE and len(fits) > 1 and len(fits) * rows * count**2 > 1e7
    if (may_share and is_dear) or not fits.is_exact.all():
        return Hessians(fits, np.tensordot(fits.learns / fits.totals[:, None], fits.hessians_by_part(at), 1))
    if penalty.l1 is None and count > (MOST_DENSE if is_tall else max(rows // 2, FEW)) and penalty.l2.max() > 1e-8:
        return HessianProducts(fits, at)
    if penalty.l1 is not None and count > FEW:
        return Hessians(fits, _own(fits, at, sets := _working_sets(at, gradient, penalty.l1)), sets)
    return Hessians(fits, _own(fits, at, np.tile(np.arange(count), (len(fits), 1))))


@dataclass(frozen=True)
class Hessians:
    fits: Fits
    matrices: np.ndarray
    sets: np.ndarray | None = None  # each fit's coefficients that they cover, if not all

    def covers(self, at: np.ndarray, gradient: np.ndarray, penalty: Penalty) -> bool:
        """Whether no other coefficient would leave 0."""
        if self.sets is None or penalty.l1 is None:
            return True
        wanted = ((np.abs(gradient) > penalty.l1) | (at != 0)).reshape(len(at), -1)
        return int(np.count_nonzero(wanted)) == np.count_nonzero(self.within(wanted))

    def step(
        self, at: np.ndarray, gradient: np.ndarray, penalty: Penalty, share: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best point by this model, and the squared length of the way there in the loss's own measure."""
        start, slope, l2 = map(self.within, (at, gradient, penalty.l2))
        if penalty.l1 is None:
            end = start + scaled_solve(self.matrices, l2, self.fits.free.reshape(l2.shape), -slope - l2 * start)
        else:
            from fitscope.linear import descent  # Numba is slow to import, and only the lasso needs it

            descent.minimise(self.matrices, slope, end := start.copy(), self.within(penalty.l1), l2, share)
        way, best = end - start, np.zeros((len(at), at[0].size))
        best[(slice(None),) if self.sets is None else (np.arange(len(at))[:, None], self.sets)] = end
        return best.reshape(at.shape), (way * (np.matvec(self.matrices, way) + l2 * way)).sum(axis=1)

    def change(self, way: np.ndarray) -> np.ndarray:
        """In the gradient, as far as it covers."""
        moved, change = np.matvec(self.matrices, self.within(way)), np.zeros((len(way), way[0].size))
        change[(slice(None),) if self.sets is None else (np.arange(len(way))[:, None], self.sets)] = moved
        return change.reshape(way.shape)

    def within(self, values: np.ndarray) -> np.ndarray:
        flat = values.reshape(len(values), -1)
        return flat.copy() if self.sets is None else np.take_along_axis(flat, self.sets, axis=1)


class HessianProducts:
    """Ridge with very many terms forms no Hessian, and steps by conjugate gradients."""

    def __init__(self, fits: Fits, at: np.ndarray) -> None:
        self._fits, self._means = fits, fits.cases.likelihood.mean(fits.linear(at, slice(None)))

    def covers(self, at: np.ndarray, gradient: np.ndarray, penalty: Penalty) -> bool:
        return True

    def change(self, way: np.ndarray) -> np.ndarray:
        fits, offset = self._fits, self._fits.cases.offset
        moved = fits.linear(way, slice(None)) - (0 if offset is None else offset)
        return fits.against_terms(fits.cases.likelihood.curvature_along(self._means, moved) * fits.row_weights[:, None])

    def step(
        self, at: np.ndarray, gradient: np.ndarray, penalty: Penalty, share: float
    ) -> tuple[np.ndarray, np.ndarray]:
        def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            return np.einsum("fkp,fkp->f", a, b)[:, None, None]

        fits, way = self._fits, np.zeros(at.shape)
        typical = dot(fits.cases.likelihood.variance(self._means), np.repeat(fits.row_weights[:, None], at.shape[1], 1))
        gain = fits.free / (penalty.l2 + typical * np.where(fits.deviations > 0, fits.deviations**2, 1)[:, None])
        rest = pull = -gradient - penalty.l2 * at
        direction = gain * rest
        size = first = dot(rest, direction)
        for _ in range(500):
            if (size <= 10 * share * first).all():
                break
            report("Solving")
            bent = self.change(direction) + penalty.l2 * direction
            length = size / np.maximum(dot(direction, bent), 1e-300)
            way, rest, before = way + length * direction, rest - length * bent, size
            size = dot(rest, gain * rest)
            direction = gain * rest + size / np.maximum(before, 1e-300) * direction
        return at + way, dot(way, pull).ravel()


class Arrows:
    """With a category of very many levels, each fit's Hessian is an arrow."""

    def __init__(self, fits: Fits, at: np.ndarray) -> None:
        self._fits, self._arrows = fits, [fits.arrow(own, fit) for fit, own in enumerate(at)]
        self._profiles = list(map(Profile, self._arrows))

    def covers(self, at: np.ndarray, gradient: np.ndarray, penalty: Penalty) -> bool:
        return True

    def change(self, way: np.ndarray) -> np.ndarray:
        return np.array([arrow.times(own[0]) for arrow, own in zip(self._arrows, way, strict=True)])[:, None]

    def step(
        self, at: np.ndarray, gradient: np.ndarray, penalty: Penalty, share: float
    ) -> tuple[np.ndarray, np.ndarray]:
        run, pulls, best = self._arrows[0].run, self.change(at) - gradient, np.empty(at.shape)
        l1 = np.where(self._fits.free, 0, np.inf) if penalty.l1 is None else penalty.l1
        for fit, profile in enumerate(steps("Solving", self._profiles)):
            given = run.split(pulls[fit, 0]), run.split(l1[fit, 0], np.inf), run.split(penalty.l2[fit, 0])
            best[fit] = run.join(*profile.least(*given, run.split(at[fit, 0])[0], penalty.l1 is None))
        way = best - at
        return best, (way * (self.change(way) + penalty.l2 * way)).sum(axis=(1, 2))


Model = Hessians | HessianProducts | Arrows


def information(fits: Fits, at: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The first fit's Hessian for the `chosen` positions among its coefficients."""
    cases, (outputs, terms), total = fits.cases, np.divmod(chosen, at.shape[-1]), np.zeros((len(chosen),) * 2)
    for _, own in cases.pieces(max(CELLS // max(len(chosen), 1), 256)):
        mean = cases.likelihood.mean(fits.linear(at, own, 0))
        total += cases.likelihood.hessian(fits.filled(own)[terms], outputs, mean, cases.weights_at(own))
    return total / fits.totals[0]


def _working_sets(at: np.ndarray, gradient: np.ndarray, l1: np.ndarray) -> np.ndarray:
    """The coefficients in use, and some of those that are nearest to leaving 0."""
    nearness = np.where((at != 0) | (l1 == 0), np.inf, np.abs(gradient) / np.maximum(l1, 1e-300)).reshape(len(at), -1)
    used, near = (np.count_nonzero(flags, axis=1).max() for flags in (nearness == np.inf, nearness > 0.85))
    size = min(near + 2, used + 20 + used // 2, nearness.shape[1])
    return np.argpartition(-nearness, size - 1, axis=1)[:, :size]


def _own(fits: Fits, at: np.ndarray, sets: np.ndarray) -> np.ndarray:
    cases, (outputs, terms) = fits.cases, np.divmod(sets, at.shape[-1])
    matrices, length = np.zeros((*sets.shape, sets.shape[1])), max(CELLS // sets.size, 512)
    for start in range(0, len(cases), length):
        report("Solving")
        rows = slice(start, start + length)
        means, block = cases.likelihood.mean(fits.linear(at, rows)), fits.filled(rows)
        weights = fits.learns[:, cases.part[rows]] * cases.weights_at(rows) / fits.totals[:, None]
        for own in np.array_split(np.arange(len(at)), min(-(-sets.size * block.shape[1] // CELLS), len(at))):
            matrices[own] += cases.likelihood.hessian(block[terms[own]], outputs[own], means[own], weights[own])
    return matrices
