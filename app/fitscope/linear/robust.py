"""An estimate that survives outliers."""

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
