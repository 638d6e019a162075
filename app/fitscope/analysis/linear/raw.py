"""The coefficients of OLS in the user's units and raw powers, with every digit that the data hold."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from fitscope.analysis.linear.design import blocks_of, run_of
from fitscope.analysis.linear.result import LinearResult
from fitscope.data.terms import Basis
from fitscope.linear import refine
from fitscope.linear.levels.coded import Coded, Run
from fitscope.linear.ols import LeastSquares
from fitscope.linear.refine import Double


def conversion(basis: Basis, terms: np.ndarray) -> np.ndarray:
    """The coefficients of the constant and `terms`, times this, are the intercept and those of raw powers."""
    matrix = np.zeros((len(basis) + 1, len(terms) + 1))
    matrix[0, 0] = 1
    for column, expansion in enumerate(basis.expanded(terms.tolist()), 1):
        matrix[np.array(list(expansion)) + 1, column] = list(expansion.values())
    matrix[1:][np.isnan(basis.units)] = np.nan
    return matrix.T


def coded_conversion(basis: Basis, terms: np.ndarray) -> Coded:
    """The same, where `terms` has all the dummies of `many_levels`."""
    run = run_of(basis)
    others = conversion(basis.others, kept := run.moved(-1).among_others(terms))
    level = run.join(np.zeros(others.shape[1], int), np.arange(run.length + 1))
    among_kept = Run(1 + int(np.searchsorted(kept, run.start - 1)), run.length)
    return Coded(run.join(others, np.zeros((len(others), run.length + 1))), level, among_kept)


def refined(result: LinearResult, path: LeastSquares, kept: np.ndarray) -> np.ndarray:
    """Raw powers cancel heavily, so the refined coefficients are multiplied out in exact fractions."""
    best = refine.refine(result.solution.values[kept], path.cov_factor, lambda: _exact_blocks(result, kept))
    refined = [Fraction(high) + Fraction(low) for high, low in zip(*best, strict=True)]
    raw = {-1: refined[0]}
    for coefficient, expansion in zip(
        refined[1:], result.design.basis.expanded(path.terms.tolist(), Fraction), strict=True
    ):
        for term, multiple in expansion.items():
            raw[term] = raw.get(term, 0) + coefficient * multiple
    coefficients, units = np.zeros(len(result.design.basis) + 1), np.append(1, result.design.basis.units)
    for term, value in raw.items():
        coefficients[term + 1] = value if abs(value) < 1e308 and units[term + 1] > 0 else np.nan
    return coefficients


def _exact_blocks(result: LinearResult, kept: np.ndarray) -> Iterator[tuple[Double, Double, np.ndarray | None]]:
    problem, basis, fill = result.problem, result.design.basis, result.solution.fill
    for at in blocks_of(len(problem.rows), len(basis), "Refining the coefficients", cells=2**15):
        rows = problem.rows[at]
        factors = basis.read(problem.values, rows, np.empty((len(basis.factors), len(rows))))
        block = refine.exact_terms(factors, basis.centre, basis.scale, basis.pairs)
        if fill is not None:
            missing = np.isnan(block.high)
            block = Double(np.where(missing, np.append(1, fill)[:, None], block.high), np.where(missing, 0, block.low))
        yield (
            block.take(kept),
            Double(problem.y[rows], 0.0),
            None if problem.relative_weights is None else problem.relative_weights[at],
        )
