"""The regularization path, along any of its three axes."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.linear.penalised import PenalisedResult
from fitscope.linear.path import PenalisedPath

AXES = {"penalty": "λ", "budget": "budget c", "freedom": "degrees of freedom"}
MOST_CURVES = 300


@dataclass(frozen=True)
class Scale:
    """Places penalties along an axis, and back."""

    axis: str
    path: PenalisedPath
    penalties: np.ndarray  # falling, and including every knot

    def place(self, penalties: np.ndarray | float) -> np.ndarray:
        penalties = np.clip(np.atleast_1d(penalties), self.penalties[-1], self.penalties[0])
        if self.axis == "penalty":
            return penalties
        return self.path.budgets(penalties) if self.axis == "budget" else self.path.df(penalties)

    def penalty_at(self, x: float) -> float:
        if self.axis == "penalty":
            return float(self.place(x)[0])
        return float(np.interp(x, self.place(self.penalties), self.penalties))


@dataclass(frozen=True)
class Curves:
    x: np.ndarray
    terms: np.ndarray  # the largest first
    coefficients: np.ndarray  # standardised, terms × penalties
    knots: np.ndarray
    omitted: int


def scale_of(result: PenalisedResult, axis: str) -> Scale:
    grid, path = result.curve.penalties, result.curve.path
    return Scale(
        axis, path, np.union1d(grid, path.corners[(path.corners <= grid[0]) & (path.corners >= grid[-1])])[::-1]
    )


def curves(scale: Scale) -> Curves:
    path, coefficients = scale.path, scale.path.at(scale.penalties)
    size = np.abs(coefficients).max(axis=1, initial=0)
    largest = np.argsort(-size, kind="stable")[: min(MOST_CURVES, np.count_nonzero(size))]
    knots = [knot.penalty for knot in path.knots if knot.penalty >= scale.penalties[-1]]
    omitted = int(np.count_nonzero(size)) - len(largest)
    return Curves(
        scale.place(scale.penalties), path.terms[largest], coefficients[largest], scale.place(np.array(knots)), omitted
    )
