"""How far a new row may fall from its prediction, as learned from the misses on rows that the model had not seen."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from fitscope.analysis.rough import clustering

PREDICTION = -1  # in place of a feature's position
MOST_TRENDS, MOST_BINS, CHANCE = 2, 8, 0.01
TAILS = np.array([[0.025], [0.975]])


@dataclass(frozen=True)
class Noise(ABC):
    @abstractmethod
    def around(self, values: Sequence[np.ndarray], predicted: np.ndarray) -> np.ndarray:
        """Low and high × rows, between which 95% of such rows fall."""

    @staticmethod
    def unpack(facts: dict[str, Any], features: int) -> "Noise":
        """From what `asdict` gave. Raises ValueError, TypeError or LookupError if that is none."""
        if "excess" in facts:
            return CountScatter(float(np.clip(facts["excess"], 1e-6, 100)))
        trends = [Trend(int(own["along"]), *np.array([own["at"], own["sizes"]], float)) for own in facts["trends"]]
        if not all(PREDICTION <= own.along < features and own.at.ndim == 1 and len(own.at) for own in trends):
            raise ValueError("the noise follows no feature")
        return Scatter(tuple(trends), np.array(facts["ends"], float).reshape(2, 1))


@dataclass(frozen=True)
class Trend:
    """By how much the misses grow along a feature, or along the prediction."""

    along: int
    at: np.ndarray
    sizes: np.ndarray

    def of(self, x: np.ndarray) -> np.ndarray:
        return np.nan_to_num(np.interp(x, self.at, self.sizes), nan=1.0)


@dataclass(frozen=True)
class Scatter(Noise):
    trends: tuple[Trend, ...]
    ends: np.ndarray  # of the misses, once the trends are divided out

    @classmethod
    def of(cls, misses: np.ndarray, axes: dict[int, tuple[np.ndarray, bool]], df: int | None = None) -> "Scatter":
        """`axes` holds each one's values and whether they are levels. With `df`, the noise is taken to be normal."""
        trends = list[Trend]()
        while len(trends) < MOST_TRENDS and len(misses) >= 30 and np.ptp(np.abs(misses)):
            bins = {along: _bins(*own) for along, own in axes.items() if all(along != t.along for t in trends)}
            chances = {along: clustering(np.sqrt(np.abs(misses)), own)[1] for along, own in bins.items()}
            if not chances or not chances[best := min(chances, key=chances.__getitem__)] < CHANCE / len(chances):
                break
            trends.append(_trend(best, *axes[best], bins[best], np.abs(misses)))
            misses = misses / trends[-1].of(axes[best][0])
        count = len(misses)
        if df or count < 39:  # too few for a quantile of their own
            spread = np.sqrt(misses @ misses / (df or count)) if count else np.nan
            return cls(tuple(trends), special.stdtrit(df or count, TAILS) * spread)
        outer = int(0.025 * (count + 1)) - 1
        return cls(tuple(trends), np.sort(misses)[[outer, -1 - outer], None] * 1.0)

    def widening(self, clock: int, last: float, reach: float) -> "Scatter":
        """Validation looked only `reach` ahead. Past that, misses are taken to grow as a random walk does."""
        times = 2.0 ** np.arange(12)
        return Scatter((*self.trends, Trend(clock, last + reach * times, np.sqrt(times))), self.ends)

    def around(self, values: Sequence[np.ndarray], predicted: np.ndarray) -> np.ndarray:
        sizes = [trend.of(predicted if trend.along == PREDICTION else values[trend.along]) for trend in self.trends]
        # A series may have drifted to one side of all its predictions, which the next rows need not do.
        ends = np.array([[-1.0], [1.0]]) * np.maximum(self.ends * [[-1], [1]], np.abs(self.ends).max() / 4)
        return predicted + ends * np.prod(sizes, axis=0)


@dataclass(frozen=True)
class CountScatter(Noise):
    """Negative binomial, with the variance μ + excess·μ²."""

    excess: float

    @classmethod
    def of(cls, observed: np.ndarray, predicted: np.ndarray) -> "CountScatter":
        excess = (((observed - predicted) ** 2 - predicted) / (predicted + 1)).sum()
        return cls(float(np.clip(np.nan_to_num(excess / (predicted**2 / (predicted + 1)).sum()), 1e-6, 100)))

    def around(self, values: Sequence[np.ndarray], predicted: np.ndarray) -> np.ndarray:
        """The quantiles are slow to find, and smooth between a few means."""
        means, size = np.geomspace(1e-3, 1e9, 300), 1 / self.excess
        ends = np.nan_to_num(special.nbdtrik(TAILS, size, size / (size + means)))
        beyond = np.maximum(predicted / means[-1], 1)
        return np.ceil([np.interp(predicted, means, own) * beyond for own in ends])


def _bins(x: np.ndarray, are_levels: bool) -> np.ndarray:
    """Missing cells have the last."""
    known = x[~np.isnan(x)]
    if are_levels or not len(known):
        return np.nan_to_num(x, nan=known.max(initial=0) + 1).astype(int)
    edges = np.unique(np.quantile(known, np.linspace(0, 1, int(np.clip(len(x) // 50, 3, MOST_BINS)) + 1)[1:-1]))
    place = np.searchsorted(edges, x, side="left" if edges[0] == known.min() else "right")
    return np.where(np.isnan(x), len(edges) + 1, place)


def _trend(along: int, x: np.ndarray, are_levels: bool, bins: np.ndarray, sizes: np.ndarray) -> Trend:
    known = ~np.isnan(x)
    x, bins, sizes = x[known], np.unique(bins[known], return_inverse=True)[1], sizes[known] / sizes.mean()
    counts = np.bincount(bins)
    at, means = np.bincount(bins, x) / counts, (np.bincount(bins, sizes) + 2) / (counts + 2)  # a small bin says little
    if are_levels or len(at) < 2:
        return Trend(along, at, means)
    ends, slopes = np.array([x.min(), x.max()]), (np.diff(means) / np.diff(at))[[0, -1]]
    outer = (means[[0, -1]] + slopes * (ends - at[[0, -1]])).clip(0.7 * means[[0, -1]], 2 * means[[0, -1]])
    return Trend(along, np.insert(ends, 1, at), np.insert(outer, 1, means))
