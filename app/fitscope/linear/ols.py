"""Ordinary least squares."""

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from fitscope.lazy import lazy
from fitscope.linear.path import SquaresPath
from fitscope.linear.summary import CANCELLED, LostPrecision
from fitscope.linear.system import ROUNDING, System
from fitscope.progress import report


class LeastSquares(SquaresPath):
    """Takes the terms in order, and leaves out each one that the earlier ones already span.

    `offsets` says how far each term was shifted before it was summarised, since its rounding error follows its size.
    """

    def __init__(self, system: System, offsets: np.ndarray) -> None:
        self.scaling = system.scaling
        self.spanned_by: dict[int, np.ndarray] = {}
        self._mixtures: dict[int, np.ndarray] = {}  # of the kept terms before each that they span
        self.terms, self.factor, projection = (
            self._cholesky(system) if system.target is None else self._orthogonalise(system, system.target, offsets)
        )
        self.coefficients = _solve(self.factor, projection)

    def at(self, penalties: np.ndarray) -> np.ndarray:
        return np.repeat(self.coefficients[:, None], len(penalties), axis=1)

    @property
    def nbytes(self) -> int:
        return self.factor.nbytes

    @lazy
    def condition(self) -> float:
        """Of the standardised terms."""
        return _condition(self.factor)

    @lazy
    def cov_factor(self) -> np.ndarray:
        return self.scaling.cov_factor(self.terms, _solve(self.factor, np.eye(len(self.terms))))

    def null(self) -> np.ndarray | None:
        """For each term left out, coefficients of the constant and all terms that give 0 on every row."""
        scaling = self.scaling
        lost = [*self._mixtures, *np.flatnonzero(scaling.gain == 0).tolist()]
        null = np.zeros((len(lost), len(scaling.gain) + 1))
        for vector, term in zip(null, lost, strict=True):
            kept = self.terms[: len(self._mixtures.get(term, ()))]
            vector[term + 1], vector[kept + 1] = (
                scaling.gain[term] or 1,
                -self._mixtures.get(term, 0) * scaling.gain[kept],
            )
            vector[0] = -vector[1:] @ scaling.mean[:-1] * scaling.intercept
        return null if lost else None

    @staticmethod
    def _cholesky(system: System) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        terms = np.flatnonzero(system.scaling.gain)
        factor, failed = lapack.dpotrf(system.gram(terms))
        if failed or _condition(factor) ** -2 < CANCELLED / 10:
            raise LostPrecision
        projection = _solve(factor, system.xy[terms], transposed=True)
        if system.yy - projection @ projection < CANCELLED * system.yy:
            raise LostPrecision
        return terms, factor, projection

    def _orthogonalise(
        self, system: System, target: np.ndarray, offsets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Gram–Schmidt, twice over for each term, which is as exact as QR and can pass over a term."""
        scaling = system.scaling
        noise = ROUNDING * (1 + (np.abs(offsets) + np.abs(scaling.mean[:-1])) * scaling.gain)
        rows = system.matrix
        basis = np.zeros((system.most_terms, rows.shape[1]))
        factor = np.zeros((system.most_terms,) * 2)
        kept: list[int] = []
        for term in np.flatnonzero(scaling.gain).tolist():
            k = len(kept)
            if k == system.most_terms:
                break
            report("Solving")
            along, rest = _project(basis[:k], rows[term])
            length = np.sqrt(rest @ rest)
            if length < 1e-3:
                mixture = _solve(factor[:k, :k], along)
                if length <= noise[term] + np.abs(mixture) @ noise[kept]:
                    self.spanned_by[term] = np.array(kept, int)[np.abs(mixture) > 1e-6]
                    self._mixtures[term] = mixture
                    continue
            basis[k], factor[:k, k], factor[k, k] = rest / length, along, length
            kept.append(term)
        k = len(kept)
        return np.array(kept, int), factor[:k, :k], _project(basis[:k], target)[0]


def _project(basis: np.ndarray, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    along = basis @ vector
    rest = vector - along @ basis
    again = basis @ rest
    return along + again, rest - again @ basis


def _solve(factor: np.ndarray, right: np.ndarray, transposed: bool = False) -> np.ndarray:
    return linalg.solve_triangular(factor, right, trans=int(transposed), check_finite=False)


def _condition(factor: np.ndarray) -> float:
    return 1 / max(lapack.dtrcon(factor)[0], 1e-100) if len(factor) else 1.0
