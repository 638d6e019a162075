"""Making the covariance that the evidence calls for."""

from collections.abc import Iterator

import numpy as np

from fitscope.analysis.covariance import Covariance, Sandwich
from fitscope.analysis.linear import serial
from fitscope.analysis.linear.design import blocks_of, term_block
from fitscope.analysis.linear.evidence import ways_to_cluster
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.rough import clustering
from fitscope.data.roles.values import numbered
from fitscope.linear import jackknife, spectrum
from fitscope.memory import require_memory
from fitscope.wording import listed


def covariance(result: LinearResult, classical: Covariance, key: str) -> Covariance:
    if key == "classical" or not classical.sigma > 0:
        return classical
    # A fit takes up more of the noise when rows are alike, so they `scatter` more than their residuals do.
    scatter, df, least_df, doubts = 1.0, classical.df_resid, 1, np.zeros((0, *classical.cov_factor.shape))
    if key == "hac":
        in_time = serial.in_time(result) or serial.along(result, result.plan.splitter)
        terms, residuals = (
            own[..., in_time.order, :].mT for own in whitened_whole(result, classical, "Errors for time")
        )
        free, series = np.flatnonzero(classical.cov_factor.any(axis=0)), in_time.series
        series = (series + np.arange(len(residuals))[:, None] * (series.max() + 1)).ravel()  # and one for each class
        found, place = (
            spectrum.fit(terms[free].reshape(len(free), -1), residuals.ravel(), series),
            np.eye(len(terms))[free],
        )
        meat, doubts = (place.T @ own @ place for own in (found.meat, found.doubts))
        name, least_df = f"for time, along {in_time.clock or 'the rows'}", found.least_df
        scatter = max(1 + (meat.trace() - len(free)) / residuals.size, 1)
    elif key == "cluster" and (ways := ways_to_cluster(result)):
        first, *second = ways.values()
        meat, shared = _clustered(result, classical, first)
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
    return Sandwich(*common, meat / scatter, df, doubts / scatter, least_df, key=key, name=name)


def _clustered(result: LinearResult, classical: Covariance, group: np.ndarray) -> tuple[np.ndarray, float]:
    """The meat, and the share of the noise that a group has in common."""
    shared = float(np.clip(clustering(result.residuals / result.spread, group)[0], 0, 1))
    return jackknife.meat(_by_group(result, classical, group), 1 - shared, shared), shared


def whitened(result: LinearResult, classical: Covariance, at: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some training rows as a least-squares problem with orthonormal terms and noise of unit variance.

    The terms are × rows × parts, and the residuals rows × parts. Only a row of many classes has several parts.
    """
    problem, family = result.problem, result.family
    block = term_block(result.design.basis, problem.values, problem.rows[at], result.solution.fill)
    if len(result.outputs) == 1 or family.likelihood is None:
        terms = classical.orthonormal(block)
        terms *= 1 if result.working_weights is None else np.sqrt(result.working_weights[at])
        return terms[..., None], result.residuals[at, None] / classical.sigma
    mean, weights = (
        family.outputs(result.fitted[at]),
        1 if result.plan.weights is None else np.sqrt(result.plan.weights[at]),
    )
    by_part = (family.likelihood.root(mean) * weights).mT[1:, None] * block[..., None]
    residuals = family.likelihood.pearson(family.outputs(family.certain(problem.observed[at])), mean) * weights
    return classical.orthonormal(by_part.reshape(-1, residuals.size)).reshape(-1, *residuals.T.shape), residuals.T


def whitened_whole(result: LinearResult, classical: Covariance, work: str) -> tuple[np.ndarray, np.ndarray]:
    rows, cells = len(result.problem.rows), len(classical.kept) * len(result.outputs)
    require_memory(32.0 * cells * rows, work, "Choose fewer features or rows.")
    terms, residuals = zip(*(whitened(result, classical, at) for at in blocks_of(rows, cells, work)), strict=True)
    return np.concatenate(terms, axis=1), np.concatenate(residuals)


def _by_row(result: LinearResult, classical: Covariance) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A row that counts cases is left out one case at a time."""
    counts = result.plan.weights if result.plan.is_aggregated else None
    for at in blocks_of(len(result.problem.rows), len(classical.kept) * len(result.outputs), "Robust errors"):
        terms, residuals = whitened(result, classical, at)
        yield terms if counts is None else terms / np.sqrt(counts[at, None]), residuals


def _by_group(
    result: LinearResult, classical: Covariance, group: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    sizes, cells = np.bincount(group), len(classical.kept) * len(result.outputs)
    order, starts = np.argsort(group, kind="stable"), np.cumsum(sizes) - sizes
    for size in np.unique(sizes).tolist():
        places = order[starts[sizes == size, None] + np.arange(size)]
        for at in blocks_of(len(places), size * cells, "Clustered errors", least=1):
            terms, residuals = whitened(result, classical, places[at].ravel())
            yield terms.reshape(len(terms), len(places[at]), -1), residuals.reshape(len(places[at]), -1)
