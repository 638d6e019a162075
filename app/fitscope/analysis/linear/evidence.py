"""Which covariance a least-squares fit calls for, and the making of each.

A robust one costs little where the classical one would have done, so the bar is far lower than for a finding.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from fitscope.analysis.linear import serial
from fitscope.analysis.linear.covariance import Covariance, Sandwich
from fitscope.analysis.linear.design import BLOCK_CELLS, blocks_of, term_block
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.rough import clustering
from fitscope.linear import jackknife, spectrum
from fitscope.linear.ols import LeastSquares
from fitscope.memory import require_memory

CHANCE_OF_TIME, CHANCE_OF_SPREAD = 0.04, 0.07  # with which clean rows lose their classical errors
WEAKEST_FIRST = ("classical", "hc3", "hac", "cluster")
Fit = LinearResult[LeastSquares]


def called_for(result: Fit) -> str:
    """Groups come before time, and time before spread."""
    if result.plan.splitter.groups:
        return "cluster"
    if serial.is_perfect(result):
        return "classical"
    if (in_time := serial.in_time(result)) and in_time.chance < CHANCE_OF_TIME:
        return "hac"
    return "hc3" if _is_uneven(result) else "classical"


def covariance(result: Fit, classical: Covariance, key: str) -> Covariance:
    if key == "classical" or not classical.sigma > 0:
        return classical
    residuals, groups, group = result.residuals / classical.sigma, result.plan.splitter.groups, result.plan.group
    # A fit takes up more of the noise when rows are alike, so they `scatter` more than their residuals do.
    scatter, df, least_df, doubts = 1.0, classical.df_resid, 1, np.zeros((0, *classical.cov_factor.shape))
    if key == "hac":
        in_time = serial.in_time(result) or serial.along(result, result.plan.splitter)
        terms, skipped = orthonormal_terms(result, classical, "Errors for time"), 0 if result.spec.intercept else 1
        found = spectrum.fit(terms[skipped:, in_time.order], residuals[in_time.order], in_time.series)
        meat, doubts = np.pad(found.meat, (skipped, 0)), np.pad(found.doubts, [(0, 0), (skipped, 0), (skipped, 0)])
        name, least_df = f"for time, along {in_time.clock or 'the rows'}", found.least_df
        scatter = max((classical.df_resid + meat.trace()) / len(residuals), 1)
    elif key == "cluster" and groups and group is not None:
        shared = np.clip(clustering(residuals, group)[0], 0, 1)
        meat = jackknife.meat(_by_group(result, classical, residuals, group), 1 - shared, shared)
        name, df = f"clustered by {groups.column or 'copies'}", result.plan.group_count - 1
        scatter += shared / df
    else:
        blocks = result.design.blocks(result.solution.fill, "Robust errors")
        batches = ((classical.orthonormal(block)[..., None], residuals[at, None]) for at, block in blocks)
        meat, name = jackknife.meat(batches, 1, 0), "HC3"
    common = classical.kept, classical.cov_factor, classical.sigma * np.sqrt(scatter), classical.df_resid
    return Sandwich(*common, meat / scatter, df, doubts / scatter, least_df, key=key, name=name)


def orthonormal_terms(result: Fit, classical: Covariance, work: str) -> np.ndarray:
    """For all the training rows at once."""
    require_memory(32.0 * len(classical.kept) * len(result.problem.rows), work, "Choose fewer features or rows.")
    blocks = result.design.blocks(result.solution.fill, work)
    return np.concatenate([classical.orthonormal(block) for _, block in blocks], axis=1)


def _by_group(
    result: Fit, classical: Covariance, residuals: np.ndarray, group: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    problem, basis, sizes = result.problem, result.design.basis, np.bincount(group)
    order, starts = np.argsort(group, kind="stable"), np.cumsum(sizes) - sizes
    for size in np.unique(sizes).tolist():
        places = order[starts[sizes == size, None] + np.arange(size)]
        for at in blocks_of(len(places), size * len(basis), "Clustered errors", least=1):
            block = term_block(basis, problem.values, problem.rows[places[at].ravel()], result.solution.fill)
            yield classical.orthonormal(block).reshape(len(classical.kept), -1, size), residuals[places[at]]


def _is_uneven(result: Fit) -> bool:
    """Whether the residuals' size follows a term, the fitted value or the distance of either from its mean."""
    problem, basis = result.problem, result.design.basis
    rows = problem.rows[problem.sample(min(max(4 * BLOCK_CELLS // len(basis), 5000), 20_000))]
    if len(rows) < 12:
        return False
    block = term_block(basis, problem.values, rows, result.solution.fill)
    block[0] = result.solution.values @ block
    sizes = np.abs(problem.y[rows] - block[0])
    block -= block.mean(axis=1, keepdims=True)
    block /= np.abs(block).max(axis=1, keepdims=True).clip(1e-300)
    distances = np.abs(block[[0, *(1 + at for at, term in enumerate(basis) if term.factors[0].level < 0)]])
    along = np.vstack([block, distances - distances.mean(axis=1, keepdims=True)])[len(basis) == 1 :]
    sizes = (sizes - sizes.mean()) / (sizes.max() or 1)
    lengths = np.einsum("ij,ij->i", along, along) * (sizes @ sizes)
    shares = (along @ sizes)[lengths > 1e-20] ** 2 / lengths[lengths > 1e-20]
    if not len(shares) or shares.max() < 0.001:
        return False
    return bool(special.betaincc(0.5, (len(rows) - 2) / 2, min(shares.max(), 1)) < CHANCE_OF_SPREAD / len(shares))
