"""A fitted linear model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from fitscope.analysis.linear.design import Weights, blocks_of, term_block
from fitscope.analysis.predictor import Estimate, Predictor
from fitscope.data.terms import Terms


@dataclass(frozen=True)
class Uncertainty:
    """The weights at `lines` have the covariance σ² · spread · spreadᵀ."""

    lines: np.ndarray
    spread: np.ndarray
    sigma: float
    freedom: int

    @property
    def t(self) -> float:
        """The half-width of a 95% interval, in standard errors."""
        return float(special.stdtrit(self.freedom, 0.975))

    def leverage(self, block: np.ndarray) -> np.ndarray:
        rotated = self.spread.T @ (block if len(self.lines) == len(block) else block[self.lines])
        return np.einsum("ij,ij->j", rotated, rotated)


@dataclass(frozen=True)
class LinearPredictor(Predictor):
    terms: Terms
    weights: Weights
    uncertainty: Uncertainty | None
    null: np.ndarray | None = None  # lines of weights that gave 0 on every training row

    @property
    def used(self) -> np.ndarray:
        used = np.zeros(len(self.domain.columns), bool)
        for term in np.flatnonzero(self.weights.values[1:]):
            used[self.terms.source[list(self.terms.factors[term])]] = True
        return used | (self.uncertainty is not None)

    @property
    def takes_missing(self) -> bool:
        return self.weights.fill is not None

    def estimate(self, values: Sequence[np.ndarray], intervals: bool = False) -> Estimate:
        uncertainty = self.uncertainty if intervals else None
        value, leverage = np.empty((2, len(values[0])))
        undetermined = np.zeros(len(value), bool)
        with np.errstate(over="ignore", invalid="ignore"):  # a polynomial, far from its data
            for at in blocks_of(len(value), len(self.terms), "Predicting"):
                block = term_block(self.terms, values, at, self.weights.fill)
                value[at] = self.weights.values @ block
                if uncertainty:
                    leverage[at] = uncertainty.leverage(block)
                if intervals and self.null is not None:
                    size = np.abs(self.null) @ np.abs(block) + np.abs(self.null).max(axis=1, keepdims=True)
                    undetermined[at] = (np.abs(self.null @ block) > 1e-4 * size).any(axis=0)
        if uncertainty is None:
            return Estimate(value, undetermined=undetermined)
        reach = uncertainty.t * uncertainty.sigma
        return Estimate(value, reach * np.sqrt(leverage), reach * np.sqrt(1 + leverage), undetermined)
