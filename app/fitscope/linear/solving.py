"""Solving with symmetric matrices whose terms are in any units."""

import numpy as np
from scipy import linalg


def inverse_root(matrix: np.ndarray) -> np.ndarray:
    """An upper triangle S with S·Sᵀ = matrix⁻¹."""
    gain, identity = 1 / np.sqrt(matrix.diagonal().clip(1e-300)), np.eye(len(matrix))
    return gain[:, None] * linalg.solve_triangular(
        linalg.cholesky(matrix * gain * gain[:, None] + 1e-14 * identity), identity
    )


def scaled_solve(matrices: np.ndarray, ridge: np.ndarray, free: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Several systems, each for its `free` unknowns, with a `ridge` on its diagonal."""
    diagonal = np.arange(right.shape[1])
    gain = free / np.sqrt(np.maximum(matrices[:, diagonal, diagonal] + ridge, 1e-300))
    scaled = matrices * gain[:, :, None] * gain[:, None]
    scaled[:, diagonal, diagonal] = 1 + 1e-15
    return gain * np.linalg.solve(scaled, (gain * right)[..., None])[..., 0]
