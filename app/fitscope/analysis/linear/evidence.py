"""Which covariance a fit calls for.

A robust one costs little where the classical one would have done, so the bar is far lower than for a finding.
"""

import numpy as np
from scipy import special

from fitscope.analysis.linear import serial
from fitscope.analysis.linear.design import BLOCK_CELLS
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.rough import clustering
from fitscope.data.roles.clocks import units_of
from fitscope.data.roles.subjects import LEAST_NAMED, is_constant_within, subjects
from fitscope.data.roles.values import are_whole, distinct, numbered
from fitscope.linear.levels.coded import Coded
from fitscope.wording import listed

CHANCE_OF_TIME, CHANCE_OF_SPREAD = 0.04, 0.07  # with which clean rows lose their classical errors
STRETCHES = 12
WEAKEST_FIRST = ("classical", "hc3", "hac", "cluster")


def called_for(result: LinearResult) -> str:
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


def ways_to_cluster(result: LinearResult) -> dict[str, np.ndarray]:
    """One or two groupings of the training rows, by name."""
    splitter, ways = result.plan.splitter, {}
    if splitter.groups and result.plan.group is not None:
        ways[splitter.subject or "copies"] = result.plan.group
    elif splitter.units and _second_way(result):
        units = numbered(units_of(result.table, splitter.units)[result.problem.rows])
        ways |= {listed(splitter.units): units} if units.max() + 1 >= LEAST_NAMED else {}
    return ways | _second_way(result)


def _second_way(result: LinearResult) -> dict[str, np.ndarray]:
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


def dispersion(result: LinearResult) -> tuple[float, float]:
    """The counts' variance about the fit as a multiple of a Poisson's, and the chance of one so far from 1."""
    plan, observed, mean = result.plan, result.problem.observed, result.fitted
    df = max(plan.cases - int(np.count_nonzero(result.sizes)) - 1, 1)
    ratio = float((result.residuals**2).sum()) * plan.cases / plan.total / df
    # Pearson's χ² gives rows that expect next to nothing too much say. Dean's score test holds for them too.
    above, below = (special.chdtrc(df, ratio * df), special.chdtr(df, ratio * df)) if np.median(mean) > 1 else (1, 1)
    variance = 2 * plan.weighted(mean**2, 1 if plan.is_aggregated else 2).sum() + 1e-300
    z = plan.weighted((observed - mean) ** 2 - observed).sum() / np.sqrt(variance)
    return ratio, float(min(2 * min(special.ndtr(-z), above) if ratio > 1 else 5 * below, 1))


def _is_dispersed(result: LinearResult) -> bool:
    """Weights that count no cases, or fractions in place of counts, leave the likelihood's variance no meaning."""
    plan = result.plan
    if (plan.weights is not None and not plan.is_aggregated and (plan.weights != 1).any()) or not are_whole(
        result.problem.observed
    ):
        return True
    return not result.problem.target.levels and dispersion(result)[1] < CHANCE_OF_SPREAD


def _is_uneven(result: LinearResult) -> bool:
    """Whether the residuals' size follows a term, the fitted value or the distance of either from its mean."""
    problem, basis = result.problem, result.design.basis
    rows = problem.rows[sample := problem.sample(min(max(4 * BLOCK_CELLS // result.design.width, 5000), 20_000))]
    if len(rows) < 12:
        return False
    block = result.design.block(problem.values, rows, result.solution.fill)
    fitted, level = result.solution.values @ block, block.level if isinstance(block, Coded) else None
    block, basis = (block.others, basis.others) if isinstance(block, Coded) else (block, basis)
    block[0] = fitted
    sizes = np.abs(problem.y[rows] - block[0])
    sizes *= 1 if problem.relative_weights is None else np.sqrt(problem.relative_weights[sample])
    if level is not None and _differs_by_level(sizes, level):
        return True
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


def _differs_by_level(sizes: np.ndarray, level: np.ndarray) -> bool:
    """The residuals of a small level are small, and tied to each other, so only the larger ones are compared."""
    if (is_large := np.bincount(level)[level] >= 8).sum() < 50:
        return False
    share, chance = clustering(sizes[is_large], level[is_large])
    return share > 0.02 and chance < CHANCE_OF_SPREAD / 10
