"""Which covariance a fit calls for, and the making of each.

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
from fitscope.data.roles.values import are_whole, distinct, numbered
from fitscope.linear import jackknife, spectrum
from fitscope.memory import require_memory
from fitscope.wording import listed

CHANCE_OF_TIME, CHANCE_OF_SPREAD = 0.04, 0.07  # with which clean rows lose their classical errors
STRETCHES = 12
WEAKEST_FIRST = ("classical", "hc3", "hac", "cluster")
Fit = LinearResult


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
    return "hc3" if (_is_dispersed if result.family.likelihood else _is_uneven)(result) else "classical"


def covariance(result: Fit, classical: Covariance, key: str) -> Covariance:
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
            share, chance = clustering(result.residuals / result.spread, codes)
            if chance < 0.01 and share > 0.02 and distinct(codes) >= LEAST_NAMED:
                # Neighbouring times are alike too, so whole stretches are left out.
                return {name: numbered(codes if name in others else codes * STRETCHES // (codes.max() + 1))}
        return {}

    return result.kept(_second_way, find)


def _clustered(result: Fit, classical: Covariance, group: np.ndarray) -> tuple[np.ndarray, float]:
    """The meat, and the share of the noise that a group has in common."""
    shared = float(np.clip(clustering(result.residuals / result.spread, group)[0], 0, 1))
    return jackknife.meat(_by_group(result, classical, group), 1 - shared, shared), shared


def whitened(result: Fit, classical: Covariance, at: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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


def whitened_whole(result: Fit, classical: Covariance, work: str) -> tuple[np.ndarray, np.ndarray]:
    rows, cells = len(result.problem.rows), len(classical.kept) * len(result.outputs)
    require_memory(32.0 * cells * rows, work, "Choose fewer features or rows.")
    terms, residuals = zip(*(whitened(result, classical, at) for at in blocks_of(rows, cells, work)), strict=True)
    return np.concatenate(terms, axis=1), np.concatenate(residuals)


def _by_row(result: Fit, classical: Covariance) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A row that counts cases is left out one case at a time."""
    counts = result.plan.weights if result.plan.is_aggregated else None
    for at in blocks_of(len(result.problem.rows), len(classical.kept) * len(result.outputs), "Robust errors"):
        terms, residuals = whitened(result, classical, at)
        yield terms if counts is None else terms / np.sqrt(counts[at, None]), residuals


def _by_group(result: Fit, classical: Covariance, group: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    sizes, cells = np.bincount(group), len(classical.kept) * len(result.outputs)
    order, starts = np.argsort(group, kind="stable"), np.cumsum(sizes) - sizes
    for size in np.unique(sizes).tolist():
        places = order[starts[sizes == size, None] + np.arange(size)]
        for at in blocks_of(len(places), size * cells, "Clustered errors", least=1):
            terms, residuals = whitened(result, classical, places[at].ravel())
            yield terms.reshape(len(terms), len(places[at]), -1), residuals.reshape(len(places[at]), -1)


def dispersion(result: Fit) -> tuple[float, float]:
    """The counts' variance about the fit as a multiple of a Poisson's, and the chance of one so far from 1."""
    cases = result.plan.weights if result.plan.is_aggregated else None
    mean, weights = result.fitted, 1 if result.plan.weights is None else result.plan.weights
    # Pearson's ratio gives rows that expect next to nothing too much say, and its χ² does not hold for them.
    excess = weights * ((result.problem.observed - mean) ** 2 - result.problem.observed)
    df = (len(mean) if cases is None else cases.sum()) - np.count_nonzero(result.sizes) - 1
    ratio = float(
        (result.residuals**2).sum()
        / (np.sum(weights) / len(mean) if cases is None and result.plan.weights is not None else 1)
        / max(df, 1)
    )
    z = excess.sum() / np.sqrt(2 * (mean**2 * (weights if cases is not None else np.square(weights))).sum() + 1e-300)
    chances = [special.ndtr(-z), special.chdtrc(max(df, 1), ratio * df) if np.median(mean) > 1 else 1]
    return ratio, float(
        min(2 * min(chances), 1)
        if ratio > 1
        else 5 * special.chdtr(max(df, 1), ratio * df)
        if np.median(mean) > 1
        else 1
    )


def _is_dispersed(result: Fit) -> bool:
    """Weights that count no cases, or fractions in place of counts, leave the likelihood's variance no meaning."""
    weights, observed = result.plan.weights, result.problem.observed
    if (weights is not None and not are_whole(weights)) or not are_whole(observed):
        return True
    return not result.problem.target.levels and dispersion(result)[1] < CHANCE_OF_SPREAD


def _is_uneven(result: Fit) -> bool:
    """Whether the residuals' size follows a term, the fitted value or the distance of either from its mean."""
    problem, basis = result.problem, result.design.basis
    rows = problem.rows[sample := problem.sample(min(max(4 * BLOCK_CELLS // len(basis), 5000), 20_000))]
    if len(rows) < 12:
        return False
    block = term_block(basis, problem.values, rows, result.solution.fill)
    block[0] = result.solution.values @ block
    sizes = np.abs(problem.y[rows] - block[0])
    sizes *= 1 if problem.relative_weights is None else np.sqrt(problem.relative_weights[sample])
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
