"""Making the covariance that the evidence calls for."""

from collections.abc import Iterator

import numpy as np

from fitscope.analysis.covariance import Covariance, Sandwich
from fitscope.analysis.linear import serial
from fitscope.analysis.linear.design import blocks_of
from fitscope.analysis.linear.evidence import ways_to_cluster
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.rough import clustering
from fitscope.data.roles.values import numbered
from fitscope.linear import jackknife, spectrum
from fitscope.linear.levels.coded import whole
from fitscope.memory import require_memory
from fitscope.wording import listed

PROBES = 24


def covariance(result: LinearResult, classical: Covariance, key: str) -> Covariance:
    if key == "classical" or not classical.sigma > 0:
        return classical
    # A fit takes up more of the noise when rows are alike, so they `scatter` more than their residuals do.
    scatter, df, least_df, doubts = 1.0, classical.df_resid, 1, np.zeros((0, *classical.cov_factor.shape))
    group, shared, of_levels = None, 0.0, None
    if key == "hac":
        in_time = serial.in_time(result) or serial.along(result, result.plan.splitter)
        terms, residuals = (
            own[..., in_time.order, :].mT for own in whitened_whole(result, classical, "Errors for time")
        )
        probes = _Probes(result, classical, in_time.order) if classical.levels else None
        free, series = np.flatnonzero(classical.cov_factor.any(axis=0)), in_time.series
        series = (series + np.arange(len(residuals))[:, None] * (series.max() + 1)).ravel()  # and one for each class
        found, place = (
            spectrum.fit(
                terms[free].reshape(len(free), -1), residuals.ravel(), series, probes.rows if probes else None
            ),
            np.eye(len(terms))[free],
        )
        meat, doubts = (place.T @ own @ place for own in (found.meat, found.doubts))
        name, least_df = f"for time, along {in_time.clock or 'the rows'}", found.least_df
        used = meat.trace() - len(free)
        if probes and found.coloured is not None:
            of_levels = probes.meat(found.coloured, place)
            used += of_levels[:, 0].sum() - np.count_nonzero(of_levels[:, 0])
        scatter = max(1 + used / residuals.size, 1)
    elif key == "cluster" and (ways := ways_to_cluster(result)):
        first, *second = ways.values()
        group, (meat, shared) = first, _clustered(result, classical, first)
        for other in second:  # what the second way adds, beyond the rows that share both
            both = numbered(first * (other.max() + 1) + other)
            added, counted_twice = (_clustered(result, classical, own)[0] for own in (other, both))
            sizes, directions = np.linalg.eigh(added - counted_twice)
            meat = meat + (directions * sizes.clip(0)) @ directions.T
        name, df = f"clustered by {listed(ways)}", min(int(own.max()) for own in ways.values())
        scatter += shared / df
    else:
        meat, name = jackknife.meat(_by_row(result, classical), 1, 0), "HC3"
    if result.is_separated:  # rows that are fitted all but perfectly leave no residuals to go by
        sizes, directions = np.linalg.eigh(meat)
        meat = (directions * sizes.clip(max(np.median(sizes), 1))) @ directions.T
    common = classical.kept, classical.cov_factor, classical.sigma * np.sqrt(scatter), classical.df_resid
    if classical.levels:
        of_levels = (_level_meat(result, classical, group, shared) if of_levels is None else of_levels) / scatter
    own = meat / scatter, df, doubts / scatter, least_df
    return Sandwich(*common, *own, key=key, name=name, levels=classical.levels, level_meat=of_levels)


class _Probes:
    """Sums of the levels' own coordinates with random signs, from which Hutchinson's estimates are made."""

    def __init__(self, result: LinearResult, classical: Covariance, order: np.ndarray) -> None:
        assert classical.levels
        self._level, share = _shares(result, classical, order)
        self._signs = np.random.default_rng(0).choice([-1, 1], (PROBES, len(classical.levels.sizes))) / np.sqrt(PROBES)
        self._root = np.sqrt(share)
        self.rows = self._signs[:, self._level] * self._root

    def meat(self, coloured: np.ndarray, place: np.ndarray) -> np.ndarray:
        sums = np.array([np.bincount(self._level, own * self._root, self._signs.shape[1]) for own in coloured])
        shared, probed = sums[:-PROBES].T @ place, sums[-PROBES:]
        variance, squares = (probed * self._signs).sum(axis=0), (probed**2).sum(axis=0)
        overlap = (squares - variance**2).clip(0)
        return np.column_stack([np.maximum(variance, np.sqrt(squares) / 10), shared, np.sqrt(overlap)])


def _level_meat(result: LinearResult, classical: Covariance, group: np.ndarray | None, shared: float) -> np.ndarray:
    """HC3's is exact. With groups, a level's own mean is taken as uncorrelated with the other estimates."""
    assert classical.levels
    count, every = len(classical.levels.sizes), np.arange(len(result.problem.rows))
    meat, (level, share) = np.zeros((count, len(classical.cov_factor) + 2)), _shares(result, classical, every)
    if group is None:
        for at in blocks_of(len(every), result.design.width, "Robust errors"):
            terms, residuals = (own[..., 0] for own in whitened(result, classical, at))
            room = 1 - share[at] - np.einsum("ij,ij->j", terms, terms)
            moves = np.vstack([np.sqrt(share[at]), terms]) * (
                residuals / np.where(room > 1 - jackknife.ALONE, room, np.inf)
            )
            meat[:, :-1] += np.transpose([np.bincount(level[at], moves[0] * own, count) for own in moves])
    cell = every if group is None else numbered(group * count + level)
    shares, owner = np.bincount(cell, share), np.zeros(cell.max() + 1, int)
    owner[cell], is_alone = level, shares > jackknife.ALONE
    if group is not None:
        moves = np.bincount(cell, np.sqrt(share) * result.residuals / classical.sigma) / np.where(
            is_alone, np.inf, 1 - shares
        )
        meat[:, 0] = np.bincount(owner, moves**2, count)
    meat[owner[is_alone], 0] = 1 - shared + shared * np.bincount(cell, np.sqrt(share))[is_alone] ** 2
    if result.is_separated:
        meat[:, 0] = meat[:, 0].clip(1)
    return meat


def _shares(result: LinearResult, classical: Covariance, at: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some training rows' levels, and the part of its level's weight that each has."""
    assert classical.levels
    level = result.design.basis.levels_at(result.problem.values, result.problem.rows[at])
    return level, (1 if result.working_weights is None else result.working_weights[at]) / classical.levels.sizes[level]


def _jackknifed(
    result: LinearResult, classical: Covariance, at: slice | np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """As `whitened`, for groups of `size` rows one after another, with any levels eliminated from each jackknife."""
    terms, residuals = whitened(result, classical, at)
    if classical.levels:
        level, share = _shares(result, classical, at)
        cell = numbered(np.arange(len(level)) // size * len(classical.levels.sizes) + level)
        jackknife.absorb([*terms[..., 0], residuals[:, 0]], share, cell)
    return terms, residuals


def _clustered(result: LinearResult, classical: Covariance, group: np.ndarray) -> tuple[np.ndarray, float]:
    """The meat, and the share of the noise that a group has in common."""
    shared = float(np.clip(clustering(result.residuals / result.spread, group)[0], 0, 1))
    return jackknife.meat(_by_group(result, classical, group), 1 - shared, shared), shared


def whitened(result: LinearResult, classical: Covariance, at: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some training rows as a least-squares problem with orthonormal terms and noise of unit variance.

    The terms are × rows × parts, and the residuals rows × parts. Only a row of many classes has several parts.
    """
    problem, family = result.problem, result.family
    block = result.design.block(problem.values, problem.rows[at], result.solution.fill)
    if len(result.outputs) == 1 or family.likelihood is None:
        terms = classical.orthonormal(block)
        terms *= 1 if result.working_weights is None else np.sqrt(result.working_weights[at])
        return terms[..., None], result.residuals[at, None] / classical.sigma
    mean, weights = (
        family.outputs(result.fitted[at]),
        1 if result.plan.weights is None else np.sqrt(result.plan.weights[at]),
    )
    by_part = (family.likelihood.root(mean) * weights).mT[1:, None] * whole(block)[..., None]
    residuals = family.likelihood.pearson(family.outputs(family.certain(problem.observed[at])), mean) * weights
    return classical.orthonormal(by_part.reshape(-1, residuals.size)).reshape(-1, *residuals.T.shape), residuals.T


def whitened_whole(result: LinearResult, classical: Covariance, work: str) -> tuple[np.ndarray, np.ndarray]:
    rows, cells = len(result.problem.rows), len(classical.cov_factor) * len(result.outputs)
    require_memory(32.0 * cells * rows, work, "Choose fewer features or rows.")
    terms, residuals = zip(*(whitened(result, classical, at) for at in blocks_of(rows, cells, work)), strict=True)
    return np.concatenate(terms, axis=1), np.concatenate(residuals)


def _by_row(result: LinearResult, classical: Covariance) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A row that counts cases is left out one case at a time."""
    counts = result.plan.weights if result.plan.is_aggregated else None
    for at in blocks_of(len(result.problem.rows), len(classical.cov_factor) * len(result.outputs), "Robust errors"):
        terms, residuals = _jackknifed(result, classical, at, 1)
        yield terms if counts is None else terms / np.sqrt(counts[at, None]), residuals


def _by_group(
    result: LinearResult, classical: Covariance, group: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    sizes, cells = np.bincount(group), len(classical.cov_factor) * len(result.outputs)
    order, starts = np.argsort(group, kind="stable"), np.cumsum(sizes) - sizes
    for size in np.unique(sizes).tolist():
        places = order[starts[sizes == size, None] + np.arange(size)]
        for at in blocks_of(len(places), size * cells, "Clustered errors", least=1):
            terms, residuals = _jackknifed(result, classical, places[at].ravel(), size)
            yield terms.reshape(len(terms), len(places[at]), -1), residuals.reshape(len(places[at]), -1)
