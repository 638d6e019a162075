"""Proximal Newton steps, for all the fits at once: one pass over the rows gives every gradient."""

import numpy as np

from fitscope.linear.glm.cases import Fits
from fitscope.linear.glm.curvature import Hessians, Model, Penalty, model_at

EXACT = 1e-16  # the squared length of a last step; it is still taken, and leaves far less
FAINT_RIDGE = 1e-10  # sends to 0 whatever a fold's rows cannot determine
STALE = 0.02  # a step's squared length against the last one's, above which the model is renewed
MOST_STEPS = 100


def penalty_of(fits: Fits, lasso: np.ndarray | float | None, ridge: np.ndarray | float) -> Penalty:
    """For deviance/N + lasso·Σ|w| + ridge·Σw², over each fit's standardised terms. Either may differ by fit."""
    l2 = (np.asarray(ridge).reshape(-1, 1, 1) + FAINT_RIDGE) * fits.variances
    l2[..., 0] = FAINT_RIDGE / 100
    if lasso is None:
        return Penalty(None, l2)
    return Penalty(np.where(fits.free, np.asarray(lasso).reshape(-1, 1, 1) / 2 * fits.deviations[:, None], np.inf), l2)


class Newton:
    def __init__(self, fits: Fits, start: np.ndarray, model: Hessians | None = None) -> None:
        self.fits, self.at = fits, start * fits.free  # where the losses and the gradient were worked out
        self.losses, self.gradient = fits.evaluate(self.at)
        self.model: Model | None = model
        self._may_share = True

    def solve(self, penalty: Penalty, tolerance: float | np.ndarray = EXACT, slack: float = 0.0) -> np.ndarray:
        """The best coefficients: to `tolerance`, or until a step is only `slack` of the first in squared length."""
        enough, last, slow = tolerance, np.full(len(self.fits), np.inf), 0
        for count in range(MOST_STEPS):
            is_fresh = self.model is None or not self.model.covers(self.at, self.gradient, penalty)
            best, length = self._step(penalty, is_fresh, slack)
            if not is_fresh and ((length > STALE * last) & (length > enough)).any():
                slow += 1
                self._may_share &= slow <= 4  # as when a fold holds most of a rare level
                best, length = self._step(penalty, True, slack)
            assert self.model is not None
            if (length <= enough).all() and self.model.covers(self.at, self.gradient, penalty):
                break
            enough, last = enough if count else np.maximum(tolerance, slack * length), length
            if not self._move(best, penalty):
                return self.at
        return best

    def _step(self, penalty: Penalty, renew: bool, slack: float) -> tuple[np.ndarray, np.ndarray]:
        if renew or self.model is None:
            self.model = model_at(self.fits, self.at, self.gradient, penalty, self._may_share)
        return self.model.step(self.at, self.gradient, penalty, 1e-4 if slack else 1e-6)

    def _move(self, to: np.ndarray, penalty: Penalty) -> bool:
        """As far towards `to` as makes each fit better. False if rounding leaves nothing to gain."""
        before = self.fits.learned(self.losses) + penalty.of(self.at)
        noise = 1e-12 * (np.abs(before) + np.abs(self.fits.cases.sums[2].sum()) / self.fits.totals + 1e-3)
        for _ in range(40):
            losses, gradient = self.fits.evaluate(to)
            if not (
                is_worse := ~(self.fits.learned(losses) + penalty.of(to) <= before + noise) & self.fits.is_exact
            ).any():
                self.at, self.losses, self.gradient = to, losses, gradient
                return True
            to, self.model = (
                np.where((is_worse | ~self.fits.is_exact)[:, None, None], self.at + (to - self.at) / 4, to),
                None,
            )
        return False
