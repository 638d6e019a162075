"""A summary as the standardised problem that the solvers work on."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from fitscope.linear.summary import CANCELLED, Dense, Gram, LostPrecision, Rows, SharedRows, Summary, fill_values

ROUNDING = 2e-14


@dataclass(frozen=True)
class Scaling:
    """How the terms were standardised, and so how to turn standardised coefficients back."""

    count: int  # of rows
    total: float  # their weight
    intercept: bool
    mean: np.ndarray  # of each term, and last of the target
    gain: np.ndarray  # 1 / standard deviation, and 0 for a constant term
    holes: np.ndarray

    def unstandardised(self, terms: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """The coefficients of the constant and `terms`, for each column of standardised `coefficients`."""
        slopes = coefficients * self.gain[terms, None]
        constant = (self.mean[-1] - self.mean[terms] @ slopes) * self.intercept
        return np.concatenate([constant[None], slopes])

    def cov_factor(self, terms: np.ndarray, inverse_factor: np.ndarray) -> np.ndarray:
        """S with S·Sᵀ = (XᵀX)⁻¹, for X the constant and `terms`. Without an intercept its first row is 0."""
        cov_factor = np.zeros((len(terms) + 1,) * 2)
        cov_factor[1:, 1:] = inverse_factor * self.gain[terms, None]
        if self.intercept:
            cov_factor[0] = np.append(1, -self.mean[terms] @ cov_factor[1:, 1:])
        return cov_factor / np.sqrt(self.total)

    def standardised_rows(self, summary: Rows) -> np.ndarray:
        """The terms as they were standardised here, and last the target."""
        rows = summary.filled(self.holes, self.mean[self.holes]).matrix if len(self.holes) else summary.matrix
        return (rows[1:] - np.multiply.outer(self.mean * self.intercept, rows[0])) * np.append(self.gain, 1)[:, None]

    def squared_errors(self, summary: Summary, terms: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """The RSS of each fit on the rows of `summary`, whose missing cells take the means learned here."""
        if len(self.holes):
            summary = summary.filled(self.holes, self.mean[self.holes])
        if len(terms) < len(self.gain):
            assert isinstance(summary, Dense)
            summary = summary.select(np.concatenate([[0], terms + 1, [len(self.gain) + 1]]))
        values = self.unstandardised(terms, coefficients)
        return summary.squares(np.concatenate([values, np.full((1, values.shape[1]), -1.0)]))


class System:
    """Minimise RSS/N = yy − 2·xy·w + w·gram·w. If it `has_rows`, gram = rows·rowsᵀ and is never formed."""

    matrix: np.ndarray  # the gram, or the rows
    target: np.ndarray | None = None  # goes with rows

    def __init__(self, scaling: Scaling, xy: np.ndarray, yy: float, **held: np.ndarray) -> None:
        self.scaling, self.xy, self.yy = scaling, xy, yy
        vars(self).update(held)

    @property
    def has_rows(self) -> bool:
        return self.target is not None

    @property
    def nbytes(self) -> int:
        return self.matrix.nbytes

    @property
    def most_terms(self) -> int:
        """The most terms that the rows can determine."""
        return min(len(self.xy), self.scaling.count - self.scaling.intercept)

    def gram_times(self, vector: np.ndarray) -> np.ndarray:
        return self.matrix @ (self.matrix.T @ vector if self.has_rows else vector)

    def gram(self, terms: np.ndarray) -> np.ndarray:
        own = self.matrix[terms]
        return own @ own.T if self.has_rows else own.take(terms, 1)


class SharedSystem(System):
    """Its rows are standardised only as they are asked for. The other rows of the table are among them, as zeros."""

    def __init__(self, rows: SharedRows, scaling: Scaling, xy: np.ndarray, yy: float) -> None:
        super().__init__(scaling, xy, yy)
        self.rows = rows
        self.target = self._standardised(np.array([len(xy)]))[0]

    @property
    def matrix(self) -> np.ndarray:  # type: ignore[override]
        return self._standardised(slice(0, len(self.xy)))

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes

    def gram_times(self, vector: np.ndarray) -> np.ndarray:
        scaling, whole, slopes = self.scaling, self.rows.table.matrix, vector * self.scaling.gain
        mean = scaling.mean[:-1] * scaling.intercept
        fitted = (slopes @ whole[1:-1] - (slopes @ mean) * whole[0]) * self.rows.kept
        return whole[1:-1] @ fitted * scaling.gain / scaling.total

    def gram(self, terms: np.ndarray) -> np.ndarray:
        own = self._standardised(terms)
        return own @ own.T

    def _standardised(self, terms: np.ndarray | slice) -> np.ndarray:
        scaling, whole = self.scaling, self.rows.table.matrix
        gain = np.append(scaling.gain, 1)[terms]
        rows = whole[1:][terms] * gain[:, None]
        if scaling.intercept and len(rows):
            blas.dger(-1, whole[0], scaling.mean[terms] * gain, a=rows.T, overwrite_a=True)
        rows *= self.rows.kept / np.sqrt(scaling.total)
        return rows


def standardise(summary: Dense, holes: np.ndarray, intercept: bool) -> System:
    if len(holes):
        summary = summary.filled(holes, fill_values(summary.sums, holes))
    sums = summary.sums
    count, total = summary.count, float(sums[0])
    mean = sums[1:] / sums[0]

    if isinstance(summary, Gram | SharedRows):
        own = (
            summary.moments[1:] if isinstance(summary, SharedRows) else (summary.matrix.diagonal(), summary.matrix[-1])
        )
        squares, with_target = own[0][1:] / total, own[1][1:] / total - mean * mean[-1] * intercept
        if ((variance := squares - mean**2) < CANCELLED * squares).any():
            raise LostPrecision
        gain = gain_of(variance, mean, intercept)
        common = Scaling(count, total, intercept, mean, gain, holes), with_target[:-1] * gain, with_target[-1]
        if isinstance(summary, SharedRows):
            return SharedSystem(summary, *common)
        gram, centre = summary.matrix[1:-1, 1:-1] * gain, mean[:-1] * gain
        gram *= gain[:, None] / total
        if intercept:
            blas.dger(-1, centre, centre, a=gram.T, overwrite_a=True)
        return System(*common, matrix=gram)

    rows = np.multiply.outer(-mean, summary.matrix[0])
    rows += summary.matrix[1:]
    gain = gain_of(np.einsum("ij,ij->i", rows, rows) / total, mean, intercept)
    rows = rows if intercept else summary.matrix[1:].copy()
    rows *= np.append(gain, 1)[:, None] / np.sqrt(total)
    terms, target = rows[:-1], rows[-1]
    return System(
        Scaling(count, total, intercept, mean, gain, holes),
        terms @ target,
        target @ target,
        matrix=terms,
        target=target,
    )


def gain_of(variance: np.ndarray, mean: np.ndarray, intercept: bool) -> np.ndarray:
    deviation, size = np.sqrt(variance[:-1]), np.abs(mean[:-1])
    # A constant adds nothing to an intercept, but can stand in for one that is missing.
    deviation = np.where(deviation > ROUNDING * size, deviation, 0 if intercept else size)
    return np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)
