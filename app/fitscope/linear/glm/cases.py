"""The rows of a fit in the form that the solver reads, and several fits' shares of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fitscope.lazy import lazy
from fitscope.linear.glm.likelihood import Likelihood
from fitscope.linear.levels.arrow import Arrow
from fitscope.linear.levels.coded import Block, Coded, whole
from fitscope.linear.summary import runs_of
from fitscope.linear.system import ROUNDING
from fitscope.progress import report

AT_ONCE = 2**16  # fits × outputs × rows, which stay in the processor's cache
CELLS = 2**17  # of a block of weighted terms


@dataclass(frozen=True, eq=False)
class Cases:
    """Rows of one part lie together in long runs. A missing cell is 0, and has a marker."""

    likelihood: Likelihood
    terms: Block  # the constant, the terms and the markers of `holes`, × rows
    holes: np.ndarray  # positions among the constant and the terms
    target: np.ndarray  # outputs × rows
    weights: np.ndarray | None
    offset: np.ndarray | None
    part: np.ndarray
    parts: int

    def __len__(self) -> int:
        return len(self.part)

    @property
    def width(self) -> int:
        return len(self.terms) - len(self.holes)

    @property
    def nbytes(self) -> int:
        return self.terms.nbytes + 3 * self.target.nbytes

    @lazy
    def runs(self) -> list[tuple[int, slice]]:
        return runs_of(self.part)

    def pieces(self, most: int) -> Iterator[tuple[int, slice]]:
        """The runs, cut into pieces of about `most` rows at most."""
        most = max(most, 8 * self.width) if isinstance(self.terms, Coded) else most  # each piece visits every level
        for part, run in self.runs:
            report("Solving")
            length = -(-(run.stop - run.start) // max(round((run.stop - run.start) / most), 1))
            yield from ((part, slice(at, min(at + length, run.stop))) for at in range(run.start, run.stop, length))

    def weights_at(self, rows: slice | np.ndarray) -> np.ndarray:
        return np.ones(len(self.part[rows])) if self.weights is None else self.weights[rows]

    @lazy
    def sums(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each part, weighted: of each row of `terms`, of their squares, and of the least loss."""
        sums, squares = np.zeros((2, self.parts, len(self.terms)))
        for part, rows in self.pieces(2**17 // len(self.terms) + 64):
            block, weights = self.terms[:, rows], self.weights_at(rows)
            sums[part] += block @ weights
            squares[part] += block**2 @ weights
        least = self.likelihood.least_loss(self.target) * self.weights_at(slice(None))
        return sums, squares, np.bincount(self.part, least, self.parts)


class Fits:
    """Each learns from some of the parts, and learns its scaling and its means for missing cells there too.

    Coefficients are fits × outputs × (the constant and the terms).
    """

    def __init__(self, cases: Cases, learns: np.ndarray, intercept: bool) -> None:
        self.cases, self.intercept, width, holes = cases, intercept, cases.width, cases.holes
        self.learns = learns.astype(float)
        sums, squares = (self.learns @ own for own in cases.sums[:2])
        self.totals = np.maximum(sums[:, 0], 1e-300)
        self.fills = sums[:, holes] / np.maximum(sums[:, :1] - sums[:, width:], 1e-9 * self.totals[:, None])
        sums[:, holes] += self.fills * sums[:, width:]
        squares[:, holes] += self.fills**2 * sums[:, width:]
        self.means, squares = sums[:, :width] / self.totals[:, None], squares[:, :width] / self.totals[:, None]
        variance = squares - self.means**2
        # A constant adds nothing to an intercept, but can stand in for one that is missing.
        self.deviations = np.sqrt(np.where(variance > ROUNDING * squares, variance, 0 if intercept else squares))
        self.deviations[:, 0] = 0
        self.free = np.repeat((self.deviations > 0)[:, None], len(cases.target), axis=1)
        self.free[..., 0] = intercept
        self.variances = self.deviations[:, None] ** 2 * np.ones(self.free.shape)

    def __len__(self) -> int:
        return len(self.learns)

    def only(self, fits: np.ndarray | list[int]) -> "Fits":
        some = Fits(self.cases, self.learns[fits], self.intercept)
        some.free = self.free[fits]
        return some

    def flat_start(self) -> np.ndarray:
        """The intercept alone."""
        cases, start = self.cases, np.zeros(self.free.shape)
        weights = cases.weights_at(slice(None))
        exposure = weights.sum() if cases.offset is None else weights @ np.exp(cases.offset)
        links = cases.likelihood.link(cases.target @ weights / exposure)
        start[..., 0] = links - links[0] * (not self.free[0, 0, 0])
        return start * self.free

    def linear(self, coefficients: np.ndarray, rows: slice | np.ndarray, fit: int | slice = slice(None)) -> np.ndarray:
        """The links on some rows, for all the fits or, given its own coefficients, for one."""
        cases = self.cases
        if len(cases.holes):
            marked = coefficients[..., cases.holes] * self.fills[fit][..., None, :]
            coefficients = np.concatenate([coefficients, marked], axis=-1)
        linear = coefficients.reshape(-1, len(cases.terms)) @ cases.terms[:, rows]
        if cases.offset is not None:
            linear += cases.offset[rows]
        return linear.reshape(*coefficients.shape[:-1], -1)

    def filled(self, rows: slice | np.ndarray, fit: int = 0) -> np.ndarray:
        """The constant and the terms as one fit sees them."""
        cases = self.cases
        block = whole(cases.terms[:, rows])
        if len(cases.holes):
            block = block.copy()
            block[cases.holes] += self.fills[fit][:, None] * block[cases.width :]
        return block[: cases.width]

    def evaluate(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each fit's half deviance on each part, and the gradient of its mean over the parts that it learns from."""
        cases, (count, outputs, _) = self.cases, coefficients.shape
        losses, gradient = -np.tile(cases.sums[2], (count, 1)), np.zeros((count, outputs, len(cases.terms)))
        if count * outputs * len(cases) <= AT_ONCE and len(cases.runs) == losses.shape[1]:
            report("Solving")
            loss, slopes = cases.likelihood.evaluate(self.linear(coefficients, slice(None)), cases.target)
            loss = loss if cases.weights is None else loss * cases.weights
            losses += np.add.reduceat(loss, [run.start for _, run in cases.runs], axis=1)
            slopes *= self.row_weights[:, None]
            return losses, self.against_terms(slopes)
        for part, rows in cases.pieces(max(AT_ONCE // (2 * count * outputs), 256)):
            loss, slopes = cases.likelihood.evaluate(self.linear(coefficients, rows), cases.target[:, rows])
            if cases.weights is not None:
                slopes *= cases.weights[rows]
            losses[:, part] += loss.sum(axis=1) if cases.weights is None else loss @ cases.weights[rows]
            own = (slopes.reshape(count * outputs, -1) @ cases.terms[:, rows].T).reshape(gradient.shape)
            gradient += own * self.learns[:, part, None, None]
        return losses, self._unmarked(gradient / self.totals[:, None, None])

    def hessians_by_part(self, at: np.ndarray) -> np.ndarray:
        """At the mean of the fits."""
        cases, count, middle = self.cases, at[0].size, at.mean(axis=0)
        (outputs, terms), by_part = (
            np.divmod(np.arange(count), cases.width),
            np.zeros((self.learns.shape[1], count, count)),
        )
        for part, rows in cases.pieces(max(CELLS // count, 512)):
            mean, block = cases.likelihood.mean(self.linear(middle, rows, 0)), self.filled(rows)
            block = block if at.shape[1] == 1 else block[terms]
            by_part[part] += cases.likelihood.hessian(block, outputs, mean, cases.weights_at(rows))
        return by_part

    def arrow(self, coefficients: np.ndarray, fit: int) -> Arrow:
        """One fit's Hessian at its own `coefficients`, where the terms are coded."""
        cases = self.cases
        assert isinstance(cases.terms, Coded)
        report("Solving")
        variance = cases.likelihood.variance(cases.likelihood.mean(self.linear(coefficients, slice(None), fit)))[0]
        return Arrow.of(
            cases.terms, variance * (self.learns[fit] / self.totals[fit])[cases.part] * cases.weights_at(slice(None))
        )

    @property
    def is_exact(self) -> np.ndarray:
        """For each fit, whether `evaluate` gives its true loss."""
        return np.ones(len(self), bool)

    def against_terms(self, values: np.ndarray) -> np.ndarray:
        """The products of fits × outputs × rows with each term."""
        products = values.reshape(-1, len(self.cases)) @ self.cases.terms.T
        return self._unmarked(products.reshape(*values.shape[:2], -1))

    def learned(self, losses: np.ndarray) -> np.ndarray:
        """Each fit's mean over its own parts."""
        return np.vecdot(self.learns, losses) / self.totals

    @lazy
    def row_weights(self) -> np.ndarray:
        """Fits × rows. Each fit's add up to 1."""
        return self.learns[:, self.cases.part] * self.cases.weights_at(slice(None)) / self.totals[:, None]

    def _unmarked(self, products: np.ndarray) -> np.ndarray:
        if len(holes := self.cases.holes):
            products[..., holes] += products[..., self.cases.width :] * self.fills[:, None]
        return products[..., : self.cases.width]
