"""How uncertain a linear model's coefficients are. Standard errors, bands and tests all ask a covariance."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import special


class Inference(NamedTuple):
    standard_error: np.ndarray
    t: np.ndarray
    p: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Covariance:
    """The classical one: σ² · cov_factor · cov_factorᵀ, for the coefficients at the positions `kept`.

    cov_factorᵀ turns the constant and the kept terms into uncorrelated ones. Subclasses work in those coordinates.
    """

    kept: np.ndarray
    cov_factor: np.ndarray
    sigma: float
    df_resid: int

    name: ClassVar[str] = ""

    @property
    def t(self) -> float:
        """The half-width of a 95% interval, in standard errors."""
        return float(special.stdtrit(self.df_resid, 0.975))

    def uncorrelated(self, block: np.ndarray) -> np.ndarray:
        return self.cov_factor.T @ (block if len(self.kept) == len(block) else block[self.kept])

    def leverage(self, block: np.ndarray) -> np.ndarray:
        rotated = self.uncorrelated(block)
        return np.einsum("ij,ij->j", rotated, rotated)

    def standard_errors(self, contrasts: np.ndarray | None = None) -> np.ndarray:
        """Of `contrasts` @ the kept coefficients, or else of those themselves."""
        return self._deviations(self.cov_factor if contrasts is None else contrasts @ self.cov_factor)

    def inference(self, estimates: np.ndarray, standard_errors: np.ndarray) -> Inference:
        with np.errstate(divide="ignore", invalid="ignore"):
            t, half = estimates / standard_errors, standard_errors * self.t
        p = 2 * special.stdtr(self.df_resid, -np.abs(t))
        return Inference(standard_errors, t, p, estimates - half, estimates + half)

    def f_test(self, slopes: np.ndarray) -> dict[str, float]:
        """Wald's test that all `slopes`, which are those of the uncorrelated terms, are 0."""
        with np.errstate(divide="ignore", invalid="ignore"):
            f = self._squared_distance(slopes) / np.float64(len(slopes))
        return {"f": f, "f_p_value": special.fdtrc(len(slopes), self.df_resid, f)}

    def _deviations(self, directions: np.ndarray) -> np.ndarray:
        return self.sigma * np.hypot.reduce(directions, axis=1)

    def _squared_distance(self, slopes: np.ndarray) -> float:
        return slopes @ slopes / self.sigma**2


@dataclass(frozen=True)
class NeweyWest(Covariance):
    """A sandwich for residuals that follow each other in time."""

    meat: np.ndarray
    lags: int

    name = "Newey–West"

    def _deviations(self, directions: np.ndarray) -> np.ndarray:
        return np.sqrt(((directions @ self.meat) * directions).sum(axis=1).clip(0))

    def _squared_distance(self, slopes: np.ndarray) -> float:
        return slopes @ np.linalg.lstsq(self.meat[1:, 1:], slopes)[0]
