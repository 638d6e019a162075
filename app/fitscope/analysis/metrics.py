"""Measures of error. A prediction is a number for each row or, for classes, a line of shares."""

import math
from dataclasses import dataclass

import numpy as np

Errors = dict[str, float]


@dataclass(frozen=True)
class Score:
    """An error (MSE or error rate), with its standard error where that is known."""

    error: float
    standard_error: float = math.nan


def losses(observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Each row's squared error, or its chance of a wrong class when ties are broken at random. NaN if unpredicted."""
    if predicted.ndim == 1:
        return (observed - predicted) ** 2
    by_class = np.ascontiguousarray(predicted.T)  # numpy is slow to reduce many short lines
    most = by_class.max(axis=0)
    right = predicted[np.arange(len(observed)), observed.astype(int)] == most
    return np.where(np.isnan(most), np.nan, 1 - right / np.maximum((by_class == most).sum(axis=0), 1))


def score_of(row_losses: np.ndarray) -> Score:
    known = row_losses[~np.isnan(row_losses)]
    if len(known) < 2:
        return Score(float(known[0]) if len(known) else math.nan)
    unit = float(np.abs(known).max()) or 1.0  # squares of squares could overflow
    return Score(float(known.mean()), unit * float((known / unit).std(ddof=1)) / math.sqrt(len(known)))


def errors_of(observed: np.ndarray, predicted: np.ndarray, centred: bool = True) -> Errors:
    """Over the rows that have a prediction. R² is measured from their mean or, if not `centred`, from 0."""
    if predicted.ndim == 2:
        return {"error_rate": score_of(losses(observed, predicted)).error}
    known = ~np.isnan(predicted)
    if not known.all():
        observed, predicted = observed[known], predicted[known]
    if not len(observed):
        return squared_errors(math.nan, 0, math.nan)
    misses = np.abs(observed - predicted)
    return squared_errors(misses @ misses / len(misses), len(misses), spread_of(observed, centred), misses.mean())


def squared_errors(mse: float, count: int, variance: float, mae: float = math.nan) -> Errors:
    r2 = 1 - mse / variance if variance > 0 else math.nan
    measures = {"mse": mse, "rmse": math.sqrt(mse), "mae": mae, "rss": mse * count, "r2": r2}
    return {name: float(value) for name, value in measures.items()}


def spread_of(observed: np.ndarray, centred: bool = True) -> float:
    return float(observed.var() if centred else observed @ observed / len(observed))
