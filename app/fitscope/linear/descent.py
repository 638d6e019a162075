"""Coordinate descent on a quadratic with lasso and ridge penalties."""

import numpy as np

from fitscope.compiling import kernel_with

SWEEPS, ROUNDS = 40, 200


def minimise(
    hessian: np.ndarray, slope: np.ndarray, at: np.ndarray, l1: np.ndarray, l2: np.ndarray, share: float
) -> None:
    """Move `at` to the least of each quadratic, and its `slope` with it. All have a first axis of fits.

    A fit is done when a sweep gains under `share` of what all have gained. Sweeps crawl where terms overlap, so a slow
    one gets exact solutions for its terms in use between them.
    """
    for fit in np.flatnonzero(~_sweep(hessian, slope, at, l1, l2, share)).tolist():
        own = slice(fit, fit + 1)
        for _ in range(ROUNDS):
            while not _solve_in_use(hessian[fit], slope[fit], at[fit], l1[fit], l2[fit]):
                continue
            if (np.abs(slope[fit]) <= l1[fit] * (1 + 1e-9))[at[fit] == 0].all():
                break
            _sweep(hessian[own], slope[own], at[own], l1[own], l2[own], 1.0)


def _solve_in_use(hessian: np.ndarray, slope: np.ndarray, at: np.ndarray, l1: np.ndarray, l2: np.ndarray) -> bool:
    """Go towards the best point with the present signs. False if a coefficient reached 0 on the way."""
    used = np.flatnonzero(at)
    block = hessian[np.ix_(used, used)]
    block[np.diag_indices(len(used))] += l2[used] + 1e-13 * block.diagonal()
    step = -np.linalg.solve(block, slope[used] + l2[used] * at[used] + l1[used] * np.sign(at[used]))
    crosses = (step * np.sign(at[used]) < -np.abs(at[used])) & (l1[used] > 0)
    if crosses.any():
        reach = np.where(crosses, -at[used] / np.where(crosses, step, 1), np.inf)
        step *= reach.min()
        step[reach.argmin()] = -at[used[reach.argmin()]]
    at[used] += step
    slope += step @ hessian[used]
    return not crosses.any()


@kernel_with(fastmath={"contract"})
def _sweep(
    hessian: np.ndarray, slope: np.ndarray, at: np.ndarray, l1: np.ndarray, l2: np.ndarray, share: float
) -> np.ndarray:
    fits, count = at.shape
    done = np.zeros(fits, np.bool_)
    for fit in range(fits):
        own, total = slope[fit], 0.0
        for _ in range(SWEEPS):
            gain = 0.0
            for j in range(count):
                curvature = hessian[fit, j, j]
                pull = curvature * at[fit, j] - own[j]
                excess = abs(pull) - l1[fit, j]
                new = np.sign(pull) * excess / (curvature + l2[fit, j]) if excess > 0 else 0.0
                if new != at[fit, j]:
                    change, at[fit, j], row = new - at[fit, j], new, hessian[fit, j]
                    gain += change * change * (curvature + l2[fit, j])
                    for k in range(count):
                        own[k] += change * row[k]
            total += gain
            if gain <= share * total + 1e-26:
                done[fit] = True
                break
    return done
