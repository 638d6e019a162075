"""A quick straight-line fit to a sample of the rows. It answers questions about the table, whatever the model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from fitscope.data.kinds import Kind
from fitscope.data.roles.values import numbered, varies
from fitscope.data.table import Table

MOST_TERMS = 100


@dataclass(frozen=True)
class Rough:
    rows: np.ndarray
    residuals: np.ndarray  # these and the next are in standard deviations of the target
    slopes: np.ndarray  # per standard deviation of each term
    sources: list[str]  # of the terms
    deviations: np.ndarray  # of the terms, and last of the target

    @property
    def unexplained(self) -> float:
        """The share of the target's variance, adjusted for the number of terms."""
        return float(self.residuals @ self.residuals) / (len(self.rows) - len(self.slopes) - 1)


def rough_fit(table: Table, target: str, features: Sequence[str], rows: np.ndarray, most: int = 2000) -> Rough | None:
    """Classes count as the commonest against the rest, and missing cells as means. Features past a limit are left."""
    if len(rows) > most:
        rows = rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
    rows = rows[np.isfinite(table.values(target)[rows])]
    y = table.values(target)[rows]
    if len(rows) < 10 or not varies(y):
        return None
    y = y == np.bincount(y.astype(int)).argmax() if table.kinds[target] is Kind.CATEGORY else y
    terms, sources = list[np.ndarray](), list[str]()
    for name in features[:MOST_TERMS]:
        values = table.values(name)[rows]
        levels = np.unique(values[values >= 0])[1:] if table.kinds[name] is Kind.CATEGORY else None
        count = 1 if levels is None else len(levels)
        if len(terms) + count <= min(MOST_TERMS, len(rows) / 3) and varies(values):
            terms += [values] if levels is None else [values == level for level in levels]
            sources += [name] * count
    columns = np.array([*terms, y], float)
    is_known = np.isfinite(columns)
    columns[~is_known] = 0
    sizes = np.abs(columns).max(axis=1, keepdims=True).clip(1e-300)  # squares could overflow
    columns /= sizes
    columns -= is_known * (columns.sum(axis=1) / is_known.sum(axis=1).clip(1))[:, None]
    deviations = columns.std(axis=1, keepdims=True).clip(1e-300)
    columns /= deviations
    slopes = np.linalg.lstsq(columns[:-1] @ columns[:-1].T, columns[:-1] @ columns[-1], rcond=1e-12)[0]
    return Rough(rows, columns[-1] - slopes @ columns[:-1], slopes, sources, (deviations * sizes).ravel())


def clustering(values: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The share of the variance that lies between groups, and the chance of so much if there were none."""
    sizes = np.bincount(groups := numbered(groups))
    rows, count, values = len(values), len(sizes), values - values.mean()
    between = float((np.bincount(groups, values) ** 2 / sizes).sum())
    if count < 2 or rows - count < 3 or not between:
        return 0.0, 1.0
    f = between / (count - 1) / max((values @ values - between) / (rows - count), 1e-12 * between)
    size = (rows - sizes @ sizes / rows) / (count - 1)
    return (f - 1) / (f - 1 + size), float(special.fdtrc(count - 1, rows - count, f))


def enough_for_pairs(rows: int) -> int:
    """A sample of this size holds many pairs from one group, even if the groups are pairs."""
    return max(5000, 20 * math.isqrt(rows))
