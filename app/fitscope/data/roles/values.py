"""Small questions about a column's values."""

import numpy as np
import pandas as pd


def present(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)]


def are_whole(values: np.ndarray) -> np.ndarray:
    """Along the last axis. Missing cells do not count."""
    return ~(values > np.floor(values)).any(axis=-1)


def varies(values: np.ndarray) -> np.ndarray:
    """Along the last axis, by more than rounding."""
    low, high = np.fmin.reduce(values, axis=-1, initial=np.nan), np.fmax.reduce(values, axis=-1, initial=np.nan)
    with np.errstate(invalid="ignore"):
        return (high / 2 - low / 2 > 2e-16 * np.abs(high)) | (np.isinf(high) & (low < high))


def distinct(values: np.ndarray) -> int:
    return len(pd.unique(present(values)))


def numbered(values: np.ndarray) -> np.ndarray:
    """Equal values as equal numbers from 0, in order of appearance. Each missing cell has a number to itself."""
    codes, found = pd.factorize(values)
    codes[codes < 0] = len(found) + np.arange(np.count_nonzero(codes < 0))
    return codes


def runs_one_way(values: np.ndarray, strays: float = 0.1) -> bool:
    """Up or down, but for a share of the steps: a few rows out of place, or one series stacked on another."""
    steps = np.diff(present(values))
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(up, down) <= strays * (up + down))


def is_evenly_spaced(values: np.ndarray) -> bool:
    """Most steps will do, as between working days or months."""
    steps = np.diff(np.unique(present(values)))
    return bool(len(steps) and (np.abs(steps / np.median(steps) - 1) < 0.15).mean() >= 0.6)


def lag_one(values: np.ndarray) -> float:
    """The correlation of each value with the one before."""
    values = values - values.mean()
    values /= np.abs(values).max() or 1
    return float(values[1:] @ values[:-1] / (values @ values or 1))


def without_trend(values: np.ndarray) -> np.ndarray:
    """Less a cubic in their position."""
    basis = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(values)), 3)
    return values - basis @ np.linalg.lstsq(basis.T @ basis, values @ basis)[0]
