"""Breiman's account of a forest's error: strong trees that make different mistakes."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from fitscope.analysis.listing import Measure
from fitscope.forest import Curves

STEADY_FROM = 25  # with fewer trees the margins' variance is mostly sampling noise
MEASURES = {
    "strength": Measure("strength s", "The mean margin: how clearly the trees vote for the right class."),
    "correlation": Measure("correlation ρ̄", "How alike the trees' mistakes are; lower is better."),
    "ratio": Measure("ρ̄/s²", "Correlation over squared strength; smaller is better."),
    "chebyshev": Measure("Chebyshev's bound", "The error cannot exceed the margins' variance over s²."),
    "bound": Measure("Breiman's bound", "The error cannot exceed ρ̄(1 − s²)/s²; above 1 this says nothing."),
    "tree_term": Measure("one tree's MSE", "The error of a single tree. Times ρ̄, it is the forest's."),
}


@dataclass(frozen=True)
class Theory:
    """Each against the number of trees; NaN where it does not exist, as with the bounds where s ≤ 0."""

    strength: np.ndarray
    correlation: np.ndarray
    ratio: np.ndarray
    chebyshev: np.ndarray
    bound: np.ndarray
    tree_term: np.ndarray  # for regression: error = correlation × this
    has_margins: bool  # as votes for classes do

    @classmethod
    def of(cls, curves: Curves) -> "Theory":
        square = np.where(curves.strength > 0, curves.strength, np.nan) ** 2
        ratio = curves.correlation / square
        tree_term = curves.error / np.where(curves.correlation > 0, curves.correlation, np.nan)
        bounds = curves.margin_variance / square, ratio * (1 - square)
        return cls(curves.strength, curves.correlation, ratio, *bounds, tree_term, curves.class_error.shape[1] > 0)

    def statistics(self) -> dict[Measure, float]:
        names = [name for name in MEASURES if name != "tree_term"] if self.has_margins else ["correlation", "tree_term"]
        return {MEASURES[name]: getattr(self, name)[-1] for name in names}

    def verdict(self) -> str:
        if not self.has_margins:
            return (
                "The forest's error is ρ̄ times the error of one tree: averaging removes only what trees do not share."
            )
        if not self.strength[-1] > 0:
            return "The strength is not above 0: the trees are wrong as often as right, and no bound applies."
        if self.chebyshev[-1] > 1:
            return "Both bounds exceed 1, so here they say nothing."
        if self.bound[-1] > 1:
            return "Breiman's bound exceeds 1, so here it says nothing."
        return "The error stays below both bounds. Stronger or less correlated trees lower them."


def settles_at(error: np.ndarray, tolerance: float) -> int | None:
    """The K from which the error stays within `tolerance` of its last value, if that is well before the end."""
    astray = np.flatnonzero(~(np.abs(error - error[-1]) <= tolerance))
    trees = int(astray[-1]) + 2 if len(astray) else 1
    return trees if len(error) >= 20 and trees <= 0.75 * len(error) else None


def chance_of_informative(features: int, informative: int, m: int) -> float:
    """That m features drawn without replacement include an informative one: 1 − C(P−j, m)/C(P, m)."""
    if m > features - informative:
        return 1.0
    useless = features - informative
    ways = special.gammaln([useless + 1, features - m + 1, useless - m + 1, features + 1])
    return float(-np.expm1(ways[0] + ways[1] - ways[2] - ways[3]))
