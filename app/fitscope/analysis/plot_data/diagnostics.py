"""Pictures of a linear model's residuals and coefficients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from fitscope.analysis.linear.covariance import Inference
from fitscope.analysis.linear.influence import Influence, correlations, precision
from fitscope.analysis.linear.ols import OlsResult
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.plot_data.rows import predictions
from fitscope.analysis.result import Result
from fitscope.errors import NotApplicable


@dataclass(frozen=True)
class Residuals:
    rows: np.ndarray
    values: np.ndarray
    mean: float
    deviation: float

    @classmethod
    def of(cls, result: Result) -> "Residuals":
        group = predictions(result)[0]
        known = ~np.isnan(group.residuals)
        values = group.residuals[known]
        if len(values) < 3 or values.std() <= 1e-13 * np.abs(group.observed).max():
            raise NotApplicable("The fit passes through every row, so there are no residuals to look at.")
        return cls(group.rows[known], values, float(values.mean()), float(values.std()))

    def quantiles(self) -> np.ndarray:
        """Where each residual would lie, in standard deviations, if they were normal (Blom's positions)."""
        quantiles = np.empty(len(self.values))
        quantiles[np.argsort(self.values)] = special.ndtri(
            (np.arange(len(quantiles)) + 0.625) / (len(quantiles) + 0.25)
        )
        return quantiles

    def histogram(self) -> tuple[np.ndarray, np.ndarray]:
        return np.histogram(self.values, int(np.clip(2 * len(self.values) ** (1 / 3) + 2, 6, 80)))

    def normal_counts(self, width: float) -> tuple[np.ndarray, np.ndarray]:
        """The count that normal residuals would put in a bar of this width, along the axis."""
        z = np.linspace(-4, 4, 121)
        height = len(self.values) * width / (self.deviation * np.sqrt(2 * np.pi))
        return self.mean + z * self.deviation, height * np.exp(-(z**2) / 2)


def cook_contour(pull: Influence, distance: float) -> tuple[np.ndarray, np.ndarray]:
    """The leverages and studentised residuals at which Cook's distance is `distance`."""
    leverage = np.geomspace(1e-3, 1, 80) * min(1.2 * pull.leverage.max(), 1)
    return leverage, np.sqrt(distance * pull.parameters * (1 - leverage) / np.maximum(leverage, 1e-300))


def inflation(result: LinearResult[Any]) -> np.ndarray:
    """The variance inflation factor of each first-degree term."""
    count = len(result.design.basis.factors)
    if count < 2:
        raise NotApplicable("With one feature there is nothing for it to overlap with.")
    return precision(correlations(result, count)).diagonal()


def effects(result: OlsResult) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The kept terms, their coefficients per standard deviation, and 95% half-widths."""
    if result.df_resid < 1:
        raise NotApplicable("With no more rows than terms, the coefficients have no intervals. Try ridge or the lasso.")
    if (witness := result.witness) is None:
        raise NotApplicable("Filled cells are no data, and too few rows are complete to give intervals.")
    terms, (error, df) = witness.estimable, witness.covariance.errors()
    half = Inference.of(0 * error, error, df).high[1:]
    return terms, witness.standardised[terms], half / witness.path.scaling.gain[terms]
