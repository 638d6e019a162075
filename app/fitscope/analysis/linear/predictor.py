"""A fitted linear model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitscope.analysis.covariance import Covariance, Sandwich, Unknown
from fitscope.analysis.linear.design import Coefficients, blocks_of, coded_block, term_block
from fitscope.analysis.predictor import Estimate, Predictor
from fitscope.data.curves import Log
from fitscope.data.terms import Basis

SIDES = np.array([[-1.0], [1.0]])


@dataclass(frozen=True)
class LinearPredictor(Predictor):
    basis: Basis
    coefficients: Coefficients
    covariance: Covariance | None = None
    null: np.ndarray | None = None  # sets of coefficients that gave 0 on every training row

    @property
    def used(self) -> np.ndarray:
        used = np.full(len(self.domain.columns), self.covariance is not None)
        for term in np.flatnonzero(np.atleast_2d(self.coefficients.values)[:, 1:].any(axis=0)).tolist():
            used[self.basis.sources_of(term)] = True
        return used

    @property
    def takes_missing(self) -> bool:
        return self.coefficients.fill is not None

    @property
    def intervals_note(self) -> str:
        if isinstance(self.covariance, Unknown):
            return "Filled cells leave no interval for the mean."
        return f"Intervals: {self.covariance.name}." if isinstance(self.covariance, Sandwich) else ""

    def estimate(self, values: Sequence[np.ndarray], intervals: bool = False) -> Estimate:
        covariance, family, count = self.covariance if intervals else None, self.family, len(values[0])
        linear, (for_mean, for_row) = np.empty((*self.coefficients.values.shape[:-1], count)), np.empty((2, count))
        undetermined = np.zeros(count, bool)
        with np.errstate(over="ignore", invalid="ignore"):  # a polynomial, far from its data
            is_coded = self._can_be_coded(values, covariance)
            for at in blocks_of(count, len(self.basis.others) + 1 if is_coded else len(self.basis), "Predicting"):
                block = (coded_block if is_coded else term_block)(self.basis, values, at, self.coefficients.fill)
                linear[..., at] = self.coefficients.values @ block
                if covariance:
                    for_mean[at], for_row[at] = covariance.half_widths(block)
                if intervals and self.null is not None:
                    size = np.abs(self.null) @ abs(block) + np.abs(self.null).max(axis=1, keepdims=True)
                    undetermined[at] = (np.abs(self.null @ block) > 1e-4 * size).any(axis=0)
            for factor in self.basis.factors if self.takes_missing else ():
                if isinstance(factor, Log):  # what has no logarithm is no missing cell, to be filled
                    linear[..., values[self.basis.place[factor.feature]] + factor.shift <= 0] = np.nan
            value = family.from_link(linear)
            if covariance is None:
                return Estimate(value, undetermined=undetermined)
            if family.likelihood:
                return Estimate(value, family.likelihood.mean(linear + SIDES * for_mean), None, undetermined)
            return Estimate(value, linear + SIDES * for_mean, linear + SIDES * for_row, undetermined)

    def _can_be_coded(self, values: Sequence[np.ndarray], covariance: Covariance | None) -> bool:
        if not (run := self.basis.many_levels) or (covariance and not covariance.levels):
            return False
        return not (self.takes_missing and np.isnan(values[self.basis.source[run.start]]).any())
