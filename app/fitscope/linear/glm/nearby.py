"""On a tall table, the folds' fits lie so close to the first that one pass at the first can stand for them all."""

import numpy as np

from fitscope.linear.glm.cases import AT_ONCE, Fits
from fitscope.linear.levels.coded import Coded

TALL = 25  # rows for each coefficient


def quickly(fits: Fits) -> Fits:
    """The same fits or, where that is accurate, ones that take the first fit's quadratic model for their loss."""
    cases = fits.cases
    is_tall = len(cases) >= TALL * fits.free[0].size and len(fits) * len(cases) * len(cases.target) > AT_ONCE / 4
    if (
        not is_tall
        or isinstance(cases.terms, Coded)
        or len(cases.holes)
        or fits.learns.shape[1] * fits.free[0].size ** 2 > 5e7
    ):
        return fits
    nearby = Nearby(cases, fits.learns, fits.intercept)
    nearby.free = fits.free
    return nearby


class Nearby(Fits):
    _by_part: np.ndarray | None = None

    def evaluate(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cases, first = self.cases, coefficients[0]
        losses, gradients = -cases.sums[2], np.zeros((self.learns.shape[1], first.size))
        for part, rows in cases.pieces(2**17 // cases.width + 256):
            loss, slopes = cases.likelihood.evaluate(self.linear(first, rows, 0), cases.target[:, rows])
            losses[part] += loss.sum() if cases.weights is None else loss @ cases.weights[rows]
            gradients[part] += (
                (slopes if cases.weights is None else slopes * cases.weights[rows]) @ cases.terms[:, rows].T
            ).ravel()
        ways = (coefficients - first).reshape(len(self), -1)
        bent = (
            np.zeros((len(gradients), 1, 1)) if self._by_part is None else ways @ self._by_part
        )  # parts × fits × terms
        slopes = gradients[:, None] + bent
        gradient = np.einsum(
            "fp,pfd->fd", self.learns / self.totals[:, None], np.broadcast_to(slopes, (len(gradients), *ways.shape))
        )
        return losses + ((slopes - bent / 2) * ways).sum(axis=2).T, gradient.reshape(coefficients.shape)

    def hessians_by_part(self, at: np.ndarray) -> np.ndarray:
        self._by_part = super().hessians_by_part(at[:1])
        return self._by_part

    @property
    def is_exact(self) -> np.ndarray:
        return np.arange(len(self)) == 0
