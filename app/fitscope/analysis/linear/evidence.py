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
from fitscope.data.roles.clocks import units_of
from fitscope.data.roles.subjects import LEAST_NAMED, is_constant_within, subjects
from fitscope.data.roles.values import distinct, numbered
from fitscope.linear import jackknife, spectrum
from fitscope.linear.ols import LeastSquares
from fitscope.memory import require_memory
from fitscope.wording import listed

CHANCE_OF_TIME, CHANCE_OF_SPREAD = 0.04, 0.07  # with which clean rows lose their classical errors
STRETCHES = 12
WEAKEST_FIRST = ("classical", "hc3", "hac", "cluster")
Fit = LinearResult[LeastSquares]


def called_for(result: Fit) -> str:
    """Groups come before time, and time before spread."""
    splitter = result.plan.splitter
    if splitter.subject or _second_way(result):
        return "cluster"
    if (in_time := serial.in_time(result)) and in_time.chance < CHANCE_OF_TIME:
        return "hac"  # copies in a series are neighbours in time, so this covers them too
    if splitter.groups:
        return "cluster"
    if serial.is_perfect(result):
        return "classical"
    return "hc3" if _is_uneven(result) else "classical"


def covariance(result: Fit, classical: Covariance, key: str) -> Covariance:
    if key == "classical" or not classical.sigma > 0:
        return classical
    residuals = result.residuals / classical.sigma
    # A fit takes up more of the noise when rows are alike, so they `scatter` more than their residuals do.
    scatter, df, least_df, doubts = 1.0, classical.df_resid, 1, np.zeros((0, *classical.cov_factor.shape))
    if key == "hac":
        in_time = serial.in_time(result) or serial.along(result, result.plan.splitter)
        terms, skipped = orthonormal_terms(result, classical, "Errors for time"), 0 if result.spec.intercept else 1
        found = spectrum.fit(terms[skipped:, in_time.order], residuals[in_time.order], in_time.series)
        meat, doubts = np.pad(found.meat, (skipped, 0)), np.pad(found.doubts, [(0, 0), (skipped, 0), (skipped, 0)])
        name, least_df = f"for time, along {in_time.clock or 'the rows'}", found.least_df
        scatter = max((classical.df_resid + meat.trace()) / len(residuals), 1)
    elif key == "cluster" and (ways := ways_to_cluster(result)):
        first, *second = ways.values()
        meat, shared = _clustered(result, classical, residuals, first)
        for other in second:  # what the second way adds, beyond the rows that share both
            both = numbered(first * (other.max() + 1) + other)
            added, counted_twice = (_clustered(result, classical, residuals, own)[0] for own in (other, both))
            sizes, directions = np.linalg.eigh(added - counted_twice)
            meat = meat + (directions * sizes.clip(0)) @ directions.T
        name, df = f"clustered by {listed(ways)}", min(int(own.max()) for own in ways.values())
        scatter += shared / df
    else:
        blocks = result.design.blocks(result.solution.fill, "Robust errors")
        batches = ((classical.orthonormal(block)[..., None], residuals[at, None]) for at, block in blocks)
        meat, name = jackknife.meat(batches, 1, 0), "HC3"
    common = classical.kept, classical.cov_factor, classical.sigma * np.sqrt(scatter), classical.df_resid
    return Sandwich(*common, meat / scatter, df, doubts / scatter, least_df, key=key, name=name)


def ways_to_cluster(result: Fit) -> dict[str, np.ndarray]:
    """One or two groupings of the training rows, by name."""
    splitter, ways = result.plan.splitter, {}
    if splitter.groups and result.plan.group is not None:
        ways[splitter.subject or "copies"] = result.plan.group
    elif splitter.units and _second_way(result):
        units = numbered(units_of(result.table, splitter.units)[result.problem.rows])
        ways |= {listed(splitter.units): units} if units.max() + 1 >= LEAST_NAMED else {}
    return ways | _second_way(result)


def _second_way(result: Fit) -> dict[str, np.ndarray]:
    """Across subjects, rows may share a time or an item, as all shops share a day's weather."""

    def find() -> dict[str, np.ndarray]:
        table, rows, splitter = result.table, result.problem.rows, result.plan.splitter
        if not (splitter.subject or splitter.units) or serial.is_perfect(result):
            return {}
        used = [splitter.subject, *result.problem.features] if splitter.subject else table.names
        others = [name for name in subjects(table, result.spec.target) if name not in used]
        tried = {
            name: table.codes(name)[rows]
            for name in others
            if not is_constant_within(table, str(splitter.subject), name)
        }
        if splitter.clock and splitter.follows_time:
            tried[str(splitter.clock)] = np.unique(splitter.times(table, rows), return_inverse=True)[1]
        for name, codes in tried.items():
            share, chance = clustering(result.residuals / np.sqrt(result.training_error), codes)
            if chance < 0.01 and share > 0.02 and distinct(codes) >= LEAST_NAMED:
                # Neighbouring times are alike too, so whole stretches are left out.
                return {name: numbered(codes if name in others else codes * STRETCHES // (codes.max() + 1))}
        return {}

    return result.kept(_second_way, find)


def _clustered(
    result: Fit, classical: Covariance, residuals: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, float]:
    """The meat, and the share of the noise that a group has in common."""
    shared = float(np.clip(clustering(residuals, group)[0], 0, 1))
    return jackknife.meat(_by_group(result, classical, residuals, group), 1 - shared, shared), shared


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
