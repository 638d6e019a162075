"""Measures of error, and the rows that they are measured on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitscope.analysis.listing import Measure
from fitscope.wording import percent

MEASURES = {
    "mse": Measure("MSE", "Mean squared error: the average of the squared misses."),
    "rmse": Measure("RMSE", "Root mean squared error: the size of a typical miss, in the target's units."),
    "mae": Measure("MAE", "Mean absolute error: the average miss, which outliers move less than they move RMSE."),
    "rss": Measure("RSS", "Residual sum of squares: all the squared misses added up."),
    "r2": Measure("R²", "The share of the target's variance that is predicted: 1 is all, and 0 none."),
    "error_rate": Measure("error rate", "The share of rows put in the wrong class.", percent),
    "auc": Measure("AUC", "The chance that a row of a class is ranked above a row of another: 0.5 is luck, 1 perfect."),
    "log_loss": Measure("log loss", "How surprised the model is by the true classes. Sure mistakes cost most."),
    "brier": Measure("Brier score", "The mean squared error of the predicted probabilities."),
    "deviance": Measure("deviance", "The mean Poisson deviance: how far the counts are from what was expected."),
}
ROWS = {
    "training": Measure("training", "Training error is measured on the fitted rows, so it flatters the model."),
    "validation": Measure("validation", "Validation error is measured on rows that each fit did not see."),
    "out_of_bag": Measure("out of bag", "Out of bag, each row is judged by the trees that never saw it."),
    "nested": Measure("retuned", "Retuned (nested) validation also tunes the model without those rows, so is fairest."),
    "holdout": Measure("hold-out", "The hold-out rows took no part in any fit."),
}

TIE = 0.01  # errors that differ by less than this share
Errors = dict[str, float]


@dataclass(frozen=True)
class Score:
    """An error (MSE or error rate), with its standard error where that is known."""

    error: float
    standard_error: float = math.nan


def score_of(
    losses: np.ndarray, group: np.ndarray | None = None, weights: np.ndarray | None = None, are_counts: bool = False
) -> Score:
    """With the `group` of each row, the standard error counts groups; with weights that `are_counts`, their cases."""
    known = losses[is_known := ~np.isnan(losses)]
    if not len(known):
        return Score(math.nan)
    weights = None if weights is None else weights[is_known]
    total, mean = len(known) if weights is None else float(weights.sum()), float(np.average(known, weights=weights))
    excess = (known - mean) / (unit := float(np.abs(known).max()) or 1.0)  # squares of squares could overflow
    if weights is not None:
        excess *= np.sqrt(weights) if are_counts else weights
    if group is not None:
        excess = np.bincount(group[is_known], excess)[np.bincount(group[is_known]) > 0]
    if (count := total if are_counts else len(excess)) < 2:
        return Score(mean)
    return Score(mean, unit * math.sqrt(excess @ excess * count / (count - 1)) / total)


def ranking(is_event: np.ndarray, score: np.ndarray, weights: np.ndarray | None) -> tuple[float, np.ndarray]:
    """The AUC, and each row's influence on it, whose mean has the AUC's standard error (DeLong's)."""
    weights, place = np.ones(len(score)) if weights is None else weights, np.unique(score, return_inverse=True)[1]
    events, others = np.bincount(place, weights * is_event), np.bincount(place, weights * ~is_event)
    if not (events.any() and others.any()):
        return math.nan, np.zeros(len(score))
    share, events, others = events.sum() / weights.sum(), events / events.sum(), others / others.sum()
    beats, is_beaten = np.cumsum(others) - others / 2, 1 - np.cumsum(events) + events / 2
    auc = float(events @ beats)
    return auc, np.where(is_event, (beats[place] - auc) / share, (is_beaten[place] - auc) / (1 - share))


def simplest_best(errors: Sequence[float] | np.ndarray) -> int:
    """The position of the least of `errors`, which run from the simplest model up. A tie goes to the simpler."""
    return int(np.argmax(np.asarray(errors) <= (1 + TIE) * np.fmin.reduce(errors)))


def squared_errors(mse: float, count: float, variance: float, mae: float = math.nan) -> Errors:
    r2 = 1 - mse / variance if variance > 0 else math.nan
    measures = {"mse": mse, "rmse": math.sqrt(mse), "mae": mae, "rss": mse * count, "r2": r2}
    return {name: float(value) for name, value in measures.items()}


def variance_of(observed: np.ndarray, centred: bool = True, weights: np.ndarray | None = None) -> float:
    """About their mean or, if not `centred`, about 0."""
    return float(np.average((observed - centred * np.average(observed, weights=weights)) ** 2, weights=weights))
