"""The normal equations, (XᵀX/N + λI)·w = Xᵀy/N over standardised terms, by their eigenvalues."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.linear.result import LinearResult

MOST_SOLVED = 2000  # terms or rows, whichever are fewer
AS_ZERO = 1e-13  # of the largest


@dataclass(frozen=True)
class Eigenvalues:
    values: np.ndarray  # falling, one for each term; exactly 0 for a mix of terms that the rows say nothing of
    weakest: list[int]  # the terms that make up most of the last direction that is worked out


def eigenvalues(result: LinearResult) -> Eigenvalues:
    system, count = result.fitter.system, len(result.design.basis)
    if is_wide := system.has_rows and count > (rows := system.matrix).shape[1]:
        values, mix = np.linalg.eigvalsh(rows.T @ rows), np.zeros(0)
    else:
        values, directions = np.linalg.eigh(system.gram(np.arange(count)))
        mix = directions[:, 0] ** 2
    values = np.pad(values[::-1], (0, count - len(values)))
    values[(values < AS_ZERO * values[0]) | (np.arange(count) >= system.most_terms)] = 0
    leading = [] if is_wide else np.argsort(-mix)[:3].tolist()
    return Eigenvalues(values, sorted(term for term in leading if mix[term] > 0.1))


def operations(terms: np.ndarray | float) -> np.ndarray:
    """Of solving them by Cholesky's method, to the leading order."""
    return np.asarray(terms, float) ** 3 / 3
