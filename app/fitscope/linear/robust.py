"""Estimates that survive what OLS assumes away: outliers, and errors that follow each other in time."""

import numpy as np

from fitscope.progress import report

HUBER = 1.345  # 95% as efficient as OLS when the noise is normal
NORMAL_MAD = 0.6744897501960817


def huber(basis: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Huber's M-estimate on an orthonormal `basis`, by reweighting, with the scale from the median residual."""
    coordinates = basis @ target
    for _ in range(200):
        report("Fitting the robust line")
        distance = np.abs(target - coordinates @ basis)
        reach = HUBER * np.median(distance) / NORMAL_MAD
        if reach == 0:
            break
        weighted = basis * (reach / np.maximum(distance, reach))
        coordinates, before = np.linalg.lstsq(weighted @ basis.T, weighted @ target)[0], coordinates
        if np.abs(coordinates - before).max() < 1e-9 * reach:
            break
    return coordinates


def newey_west_lags(correlation: float, count: int) -> int:
    """Andrews' rule, which looks further back the more each residual follows the one before."""
    rho = min(abs(correlation), 0.99)
    return int(min(1.1447 * (4 * rho**2 / (1 - rho**2) ** 2 * count) ** (1 / 3), count / 3))


def newey_west(scores: np.ndarray, lags: int) -> np.ndarray:
    """The covariance of the sums of `scores`, which is terms × rows in time order, with Bartlett's weights.

    Those weights are what products of moving sums give, so the cost does not grow with the lags.
    """
    running = np.pad(scores, ((0, 0), (lags + 1, lags)))
    np.cumsum(running, axis=1, out=running)
    windows = running[:, lags + 1 :] - running[:, : -lags - 1]
    return windows @ windows.T / (lags + 1)
