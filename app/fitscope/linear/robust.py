"""An estimate that survives outliers."""

from collections.abc import Callable

import numpy as np

from fitscope.linear.levels.arrow import Arrow
from fitscope.linear.levels.coded import Coded
from fitscope.progress import report

HUBER = 1.345  # 95% as efficient as OLS when the noise is normal
NORMAL_MAD = 0.6744897501960817


def huber(basis: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Huber's M-estimate on an orthonormal `basis`."""

    def solve(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = np.linalg.lstsq((weighted := basis * weights) @ basis.T, weighted @ target)[0]
        return found, target - found @ basis

    return _reweighted(solve, len(target))


def huber_by_level(block: Coded, free: np.ndarray, target: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """The same for the `free` terms of a block. The `target` has been multiplied by the roots of any `weights`."""
    roots = 1.0 if weights is None else np.sqrt(weights)

    def solve(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        levels, root = Arrow.of(block, own * roots**2).eliminated(free, np.zeros(len(free)))
        found = levels.solve(root, block @ (own * roots * target))
        return found, target - roots * (found @ block)

    return _reweighted(solve, len(target))


def _reweighted(solve: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], rows: int) -> np.ndarray:
    """`solve` gives the coefficients and residuals for some weights. The scale is from the median residual."""
    found, residuals = solve(np.ones(rows))
    for _ in range(200):
        report("Fitting the robust line")
        if (reach := HUBER * np.median(distance := np.abs(residuals)) / NORMAL_MAD) == 0:
            break
        before, (found, residuals) = residuals, solve(reach / np.maximum(distance, reach))
        if np.abs(residuals - before).max() < 1e-9 * reach:
            break
    return found
