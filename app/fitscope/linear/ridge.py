"""Ridge at every penalty from one eigendecomposition."""

import numpy as np
from scipy import linalg

from fitscope.linear.path import PenalisedPath, SquaresPath
from fitscope.linear.summary import LostPrecision, Rows, Summary
from fitscope.linear.system import System


class Ridge(PenalisedPath, SquaresPath):
    """w(λ) = directions · (along / (eigenvalues + λ))"""

    def __init__(self, system: System, precise: bool) -> None:
        self.scaling = system.scaling
        self.terms = np.arange(len(system.xy))
        matrix, self._yy = system.matrix, system.yy
        self._rows: np.ndarray | None = None  # if set, the directions are mixtures of these
        if system.target is None:
            values, directions = np.linalg.eigh(matrix)
            along = system.xy @ directions
        elif precise:
            directions, roots, right = linalg.svd(matrix, full_matrices=False, check_finite=False)
            values, along = roots**2, roots * (right @ system.target)
        else:  # few rows: decompose their own, small cross-products
            values, right = np.linalg.eigh(matrix.T @ matrix)
            roots = np.sqrt(np.maximum(values, 1e-300))
            self._rows, directions, along = matrix, right / roots, roots * (system.target @ right)
        real = np.argsort(-values)[: system.most_terms]
        self._largest = float(values.max(initial=0)) or 1.0
        # Below this, an eigenvalue of cross-products is too inexact to divide by.
        self._least_penalty = 0 if precise else 1e-9 * self._largest - values[real].min(initial=np.inf)
        real = real[values[real] > (1e-26 if precise else 1e-14) * self._largest]
        self._directions = directions
        self._values, self._along = np.full(len(values), np.inf), along
        self._values[real] = values[real]

    def at(self, penalties: np.ndarray) -> np.ndarray:
        mixed = self._directions @ self._shrunk(penalties)
        return mixed if self._rows is None else self._rows @ mixed

    def squared_errors(self, summary: Summary, penalties: np.ndarray) -> np.ndarray:
        if not isinstance(summary, Rows) or len(penalties) == 1:
            return super().squared_errors(summary, penalties)
        rows = self.scaling.standardised_rows(summary)  # spares a wide table its coefficients at every penalty
        along = rows[:-1].T if self._rows is None else rows[:-1].T @ self._rows
        misses = (along @ self._directions) @ self._shrunk(penalties) - rows[-1][:, None]
        return np.einsum("ij,ij->j", misses, misses)

    @property
    def nbytes(self) -> int:
        return self._directions.nbytes + (0 if self._rows is None else self._rows.nbytes)

    @property
    def is_gradual(self) -> bool:
        """The smallest penalties can need precise summaries, which take ten times as long."""
        return len(self._values) > 300 and not self.is_wide

    @property
    def work(self) -> float:
        return 10.0 * len(self._values) ** 3

    def promising(self, penalties: np.ndarray) -> int:
        """By generalised cross-validation."""
        values = self._values[:, None]
        errors = self._yy - (self._along[:, None] ** 2 / values * (1 - (penalties / (values + penalties)) ** 2)).sum(
            axis=0
        )
        return self.least_gcv(errors, self.df(penalties))

    def span(self) -> tuple[float, float]:
        # The less noise and the more rows, the smaller the penalty that does best.
        unexplained = 1 - (self._along**2 / self._values).sum() / self._yy if self._yy else 1
        interpolates = np.isfinite(self._values).sum() >= self.scaling.count - self.scaling.intercept
        noise = np.inf if interpolates else 0.1 * unexplained / self.scaling.count
        low = min(1e-2 * self._values.min(initial=self._largest), noise)
        return 300 * self._largest, max(low, 1e-14 * self._largest)

    def budgets(self, penalties: np.ndarray) -> np.ndarray:
        return (self._shrunk(penalties) ** 2).sum(axis=0)

    def df(self, penalties: np.ndarray) -> np.ndarray:
        values = self._values[np.isfinite(self._values), None]
        return (values / (values + penalties)).sum(axis=0)

    def _shrunk(self, penalties: np.ndarray) -> np.ndarray:
        if (penalties < self._least_penalty).any():
            raise LostPrecision
        return self._along[:, None] / (self._values[:, None] + penalties)
