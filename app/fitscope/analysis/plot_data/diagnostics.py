"""Pictures of a linear model's residuals and coefficients."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from fitscope.analysis.linear.inferred import InferredResult
from fitscope.analysis.linear.influence import Influence, correlations, precision
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.plot_data.rows import predictions, residuals
from fitscope.analysis.result import Result
from fitscope.data.curves import Piece, Wave
from fitscope.errors import NotApplicable
from fitscope.linear.levels.summary import LevelSystem


@dataclass(frozen=True)
class Residuals:
    rows: np.ndarray
    values: np.ndarray
    mean: float
    deviation: float

    @classmethod
    def of(cls, result: Result) -> "Residuals":
        group = predictions(result)[0]
        known = ~np.isnan(values := residuals(result, group))
        values = values[known]
        if len(values) < 3 or values.std() <= 1e-13 * np.abs(group.observed).max():
            raise NotApplicable("The fit passes through every row, so there are no residuals to look at.")
        return cls(group.rows[known], values, float(values.mean()), float(values.std()))

    def quantiles(self) -> np.ndarray:
        """Where each residual would lie, in standard deviations, if they were normal (Blom's positions)."""
        quantiles = np.empty(len(self.values))
        quantiles[np.argsort(self.values)] = special.ndtri(
            (np.arange(len(quantiles)) + 0.625) / (len(quantiles) + 0.25)
        )
        return quantiles

    def histogram(self) -> tuple[np.ndarray, np.ndarray]:
        return np.histogram(self.values, int(np.clip(2 * len(self.values) ** (1 / 3) + 2, 6, 80)))

    def normal_counts(self, width: float) -> tuple[np.ndarray, np.ndarray]:
        """The count that normal residuals would put in a bar of this width, along the axis."""
        z = np.linspace(-4, 4, 121)
        height = len(self.values) * width / (self.deviation * np.sqrt(2 * np.pi))
        return self.mean + z * self.deviation, height * np.exp(-(z**2) / 2)


def binned(result: Result, along: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For bins of rows along some values, or along the prediction: the mean of those, of observed less predicted,
    and the half-width within which 95% of such means would lie if the model were right."""
    family, likelihood = result.family, result.family.likelihood
    assert likelihood is not None
    observed, predicted = (family.outputs(own)[0] for own in (family.certain(result.problem.observed), result.shown))
    x = predicted if along is None else along
    weights = np.where(np.isnan(x + predicted), 0, 1 if result.plan.weights is None else result.plan.weights)
    x, observed, predicted, weights = (own[weights > 0] for own in (x, observed, predicted, weights))
    if not len(x):
        raise NotApplicable("No row has a value there.")
    edges = np.quantile(x, np.linspace(0, 1, int(np.clip(np.sqrt(len(x)), 4, 60)) + 1)[1:-1], method="nearest")
    own = np.unique(
        x if len(np.unique(x[:5000])) <= len(edges) else np.searchsorted(edges, x, side="right"), return_inverse=True
    )[1]
    total, spread = (
        np.bincount(own, weights),
        likelihood.variance(predicted) * weights ** (1 if result.plan.is_aggregated else 2),
    )
    means = (np.bincount(own, weights * values) / total for values in (x, observed - predicted))
    return next(means), next(means), 1.96 * np.sqrt(np.bincount(own, spread)) / total


def count_frequencies(result: Result) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges of at most 25 bins of whole counts, the rows in each, and those that the model expects there."""
    sample, weights = result.problem.sample(20_000), result.plan.weights
    observed, mean = result.problem.observed[sample], np.nan_to_num(result.shown[sample])
    weights = (np.ones(len(sample)) if weights is None else weights[sample]) * len(result.problem.rows) / len(sample)
    low, high = np.floor(observed.min()), np.ceil(np.quantile(observed, 0.99))
    low = 0 if low < high / 3 else low
    edges = np.arange(low, high + (step := np.ceil((high - low + 1) / 25)) + 0.5, step) - 0.5
    below = np.where(edges[:, None] < 0, 0, special.pdtr(np.floor(edges.clip(0))[:, None], mean)) @ weights
    return edges, np.histogram(observed, edges, weights=weights)[0], np.diff(below)


def cook_contour(pull: Influence, distance: float) -> tuple[np.ndarray, np.ndarray]:
    """The leverages and studentised residuals at which Cook's distance is `distance`."""
    leverage = np.geomspace(1e-3, 1, 80) * min(1.2 * pull.leverage.max(), 1)
    return leverage, np.sqrt(distance * pull.parameters * (1 - leverage) / np.maximum(leverage, 1e-300))


def inflation(result: LinearResult) -> np.ndarray:
    """Each feature's variance inflation factor; for one of several terms, Fox and Monette's for each of them."""
    source = result.design.basis.source
    if isinstance(system := result.fitter.system, LevelSystem):
        return _inflation_by_level(system, source, len(result.problem.columns))
    correlation = correlations(result, len(source))
    inverse, factors = precision(correlation), np.ones(len(result.problem.columns))
    for feature in np.unique(source).tolist():
        own = np.ix_(terms := np.flatnonzero(source == feature), terms)
        sizes = np.linalg.slogdet(inverse[own])[1] - np.linalg.slogdet(precision(correlation[own]))[1]
        factors[feature] = np.exp(sizes / len(terms))
    return factors


def _inflation_by_level(system: LevelSystem, source: np.ndarray, features: int) -> np.ndarray:
    """The same, from the other terms' correlations within the levels and over all rows."""
    arrow, others = system.arrow, np.flatnonzero(~system.arrow.run.holds(np.arange(len(source)) + 1))
    gain, overall = system.scaling.gain[others], system.gram(others)
    within = arrow.within[1:, 1:] * gain * gain[:, None] + np.diag(gain == 0)
    inverse, overall, factors = precision(within), overall + np.diag(gain == 0), np.ones(features)
    for feature in np.unique(source).tolist():
        terms = np.flatnonzero(source[others] == feature)
        own = np.ix_(*[terms if len(terms) else np.arange(len(others))] * 2)  # the category overlaps with them all
        sizes = np.linalg.slogdet(inverse[own])[1] - np.linalg.slogdet(precision(overall[own]))[1]
        factors[feature] = np.exp(sizes / np.count_nonzero(source == feature))
    return factors


def readable_terms(result: LinearResult) -> np.ndarray:
    """A flag for each term whose coefficient means something alone, as the pieces and powers of a curve do not."""

    def make() -> np.ndarray:
        basis = result.design.basis
        pieces = (term for term in basis if isinstance(term, Piece | Wave) or len(term.features) < len(term.factors))
        curved = {part for term in pieces for part in (own.part for own in term.factors)}
        return np.array([not curved.intersection(own.part for own in term.factors) for term in basis])

    return result.fitter.shared(readable_terms, make)


def effects(result: InferredResult) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The kept positions among the slopes, their coefficients per standard deviation, and 95% half-widths."""
    if result.df_resid < 1:
        raise NotApplicable("With no more rows than terms, the coefficients have no intervals. Try ridge or the lasso.")
    if (witness := result.witness) is None:
        raise NotApplicable("Filled cells are no data, and too few rows are complete to give intervals.")
    found, (output, term) = result.inference(), np.divmod(witness.kept_at, len(result.design.basis) + 1)
    kept, own = witness.kept_at[term > 0], term[term > 0] - 1
    deviation = result.design.basis.units[own] / witness.path.scaling.gain[own]
    return (
        kept - output[term > 0] - 1,
        found.estimate[kept] * deviation,
        (found.high - found.estimate)[kept] * deviation,
    )
