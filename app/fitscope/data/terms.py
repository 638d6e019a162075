"""The terms of a linear model: numbers, dummies, and their powers and products."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from fitscope.data.kinds import Kind, label_of
from fitscope.data.roles import present
from fitscope.data.table import Column, Table
from fitscope.errors import InputError
from fitscope.lazy import lazy

MOST_PRODUCTS = 100_000
NUMBER = -1


@dataclass(frozen=True, eq=False)
class Terms:
    """The first terms are the *factors*: (number − centre) / scale, or a dummy. Each later one is an earlier term
    times a factor. Scales are powers of two, so they cost no digits."""

    columns: tuple[Column, ...]
    source: np.ndarray  # for each factor, its column
    level: np.ndarray  # for each factor, the level that it marks, or NUMBER
    centre: np.ndarray
    scale: np.ndarray
    products: np.ndarray  # a line for each later term: (earlier term, factor)

    def __len__(self) -> int:
        return len(self.source) + len(self.products)

    @lazy
    def factors(self) -> list[tuple[int, ...]]:
        """For each term, the factors that it multiplies, in rising order."""
        factors: list[tuple[int, ...]] = [(factor,) for factor in range(len(self.source))]
        for earlier, factor in self.products.tolist():
            factors.append((*factors[earlier], factor))
        return factors

    @lazy
    def keys(self) -> list[Any]:
        """What identifies each term among the terms of another choice of features."""
        keys = [(self.columns[s].name, v) for s, v in zip(self.source.tolist(), self.level.tolist(), strict=True)]
        return keys + [tuple(sorted(keys[f] for f in factors)) for factors in self.factors[len(keys) :]]

    @lazy
    def units(self) -> np.ndarray:
        """What each term was divided by. NaN where no float could hold its coefficient, as for (1e-200)²."""
        later = [math.prod(self.scale[list(factors)].tolist()) for factors in self.factors[len(self.source) :]]
        return np.concatenate([self.scale, [unit if 1e-290 < unit < 1e290 else np.nan for unit in later]])

    @lazy
    def offsets(self) -> np.ndarray:
        """What was taken from each term, in its own units."""
        return np.concatenate([self.centre / self.scale, np.zeros(len(self.products))])

    def column_names(self, term: int) -> list[str]:
        return list(dict.fromkeys(self.columns[self.source[factor]].name for factor in self.factors[term]))

    def names(self, centred: bool) -> list[str]:
        """`x`, `kind[b]`, and `x^2` or, if `centred`, `(x - 15.4)^2`."""
        columns = [self.columns[source] for source in self.source.tolist()]
        names = [
            column.name if level == NUMBER else f"{column.name}[{label_of(column.levels[level])}]"
            for column, level in zip(columns, self.level.tolist(), strict=True)
        ]
        if len(self.products):
            parts = list(map(_shifted, names, self.centre, self.scale)) if centred else names.copy()
            for factors in self.factors[len(parts) :]:
                powers = Counter(factors).items()
                names.append("*".join(parts[factor] + (f"^{power}" if power > 1 else "") for factor, power in powers))
        return _distinct(names)

    def centred_name(self, term: int, name: str) -> str:
        """A first-degree term's `name`, as it stands in the powers."""
        return _shifted(name, self.centre[term], self.scale[term]) if term < len(self.source) else name

    def evaluate(self, values: Sequence[np.ndarray], rows: np.ndarray | slice, out: np.ndarray) -> np.ndarray:
        """Write the terms of `rows` into `out`, a term a line. A term is NaN where one of its cells is missing."""
        first = self.read(values, rows, out[: len(self.source)])
        first -= self.centre[:, None]
        if (self.scale != 1).any():
            first /= self.scale[:, None]
        for term, (earlier, factor) in enumerate(self.products.tolist(), len(first)):
            np.multiply(out[earlier], out[factor], out=out[term])
        return out

    def read(self, values: Sequence[np.ndarray], rows: np.ndarray | slice, out: np.ndarray) -> np.ndarray:
        """Write the factors of `rows` into `out`, neither centred nor scaled."""
        for column, first, stop, is_number in self._runs:
            if not is_number:
                codes = values[column][rows]
                np.equal(codes, self.level[first:stop, None], out=out[first:stop])
                out[first:stop, np.isnan(codes)] = np.nan
            elif isinstance(rows, slice):
                out[first] = values[column][rows]
            else:
                values[column].take(rows, out=out[first], mode="clip")  # "clip" spares numpy a buffer
        return out

    def expanded(self, terms: Sequence[int], number: Callable[[float], Any] = float) -> list[dict[int, Any]]:
        """Each of `terms` multiplied out into raw powers, as {term: multiple}. Term -1 is the constant."""
        position = {factors: term for term, factors in enumerate(self.factors)} | {(): -1}
        expansions = []
        for term in terms:
            raw: dict[tuple[int, ...], Any] = {(): number(1)}
            for factor in self.factors[term]:
                centre, scale = number(self.centre[factor]), number(self.scale[factor])
                raw, before = {(*power, factor): multiple / scale for power, multiple in raw.items()}, raw
                for power, multiple in before.items() if centre else ():
                    raw[power] = raw.get(power, 0) - multiple * centre / scale
            expansions.append({position[power]: multiple for power, multiple in raw.items()})
        return expansions

    @lazy
    def _runs(self) -> list[tuple[int, int, int, bool]]:
        """Each column's stretch of factors."""
        edges = [*np.flatnonzero(np.diff(self.source, prepend=-1)).tolist(), len(self.source)]
        source, level = self.source.tolist(), self.level.tolist()
        return [(source[first], first, stop, level[first] == NUMBER) for first, stop in pairwise(edges)]


def make_terms(
    table: Table, features: Sequence[str], rows: np.ndarray, degree: int, interactions: bool, intercept: bool
) -> Terms:
    """The terms for `features`, with centres and levels learned from `rows`."""
    columns = tuple(map(table.column, features))
    source, level = [], []
    needs_reference = intercept  # without an intercept, the first category keeps all its levels
    for index, column in enumerate(columns):
        marked = [NUMBER]
        if column.kind is Kind.CATEGORY:
            seen = np.flatnonzero(np.bincount(present(table.values(column.name)[rows]).astype(int)))
            marked, needs_reference = seen[int(needs_reference) :].tolist(), True
        source += [index] * len(marked)
        level += marked
    is_number = np.array(level) == NUMBER

    if degree > 1 or interactions:
        centre, spread, takes_powers = np.array([_shape(table.values(name)[rows]) for name in features])[source].T
        products = _products(source, (takes_powers > 0) & is_number, degree, interactions)
        spread = spread if intercept else np.hypot(spread, centre)
    else:
        # Any typical value serves as a centre: it is there only to keep the digits of columns such as timestamps.
        glimpse = table.glimpse(features, rows)
        centre, spread = typical(glimpse)[source], np.fmax.reduce(np.abs(glimpse), axis=1)[source]
        spread = np.where((spread > 1e30) | (spread < 1e-30), spread, 1)
        products = []
    scale = np.where(is_number & (spread > 0), np.ldexp(0.5, np.frexp(spread)[1]), 1)
    centre = np.where(is_number & intercept, centre, 0)
    return Terms(columns, np.array(source), np.array(level), centre, scale, np.array(products, int).reshape(-1, 2))


def typical(glimpse: np.ndarray) -> np.ndarray:
    """The middle value of each line, which no outlier moves far."""
    middle = (np.count_nonzero(~np.isnan(glimpse), axis=1) - 1) // 2
    return np.nan_to_num(np.sort(glimpse, axis=1)[np.arange(len(glimpse)), middle])


def _shape(values: np.ndarray) -> tuple[float, float, bool]:
    """The mean, the spread about it, and whether there are more than two values."""
    values = present(values)
    low, high = values.min(), values.max()
    return values.mean(), (high - low) / 2, bool(((values > low) & (values < high)).any())


def _products(source: list[int], takes_powers: np.ndarray, degree: int, interactions: bool) -> list[tuple[int, int]]:
    """The terms of degree 2 and up, lowest first. Interactions at degree 1 are the products of pairs."""
    products: list[tuple[int, int]] = []
    layer = [(factor, factor) for factor in range(len(source))]  # (term, its last factor)
    for _ in range(max(degree, 2) - 1):
        before, layer = layer, []
        for term, last in before:
            for factor in range(last, len(source) if interactions else last + 1):
                if source[factor] != source[last] or (degree > 1 and takes_powers[factor]):
                    layer.append((len(source) + len(products), factor))
                    products.append((term, factor))
            if len(products) > MOST_PRODUCTS:
                raise InputError(
                    f"This polynomial basis has more than {MOST_PRODUCTS:,} terms, too many to hold in memory. "
                    "Lower the degree, turn interactions off or choose fewer features."
                )
    return products


def _shifted(name: str, centre: float, scale: float) -> str:
    """`(x - 15.4)`, with the digits that matter beside the column's spread."""
    shown = round(float(centre), 2 - math.floor(math.log10(scale)))
    return f"({name} {'-' if shown > 0 else '+'} {abs(shown):.15g})" if shown else name


def _distinct(names: list[str]) -> list[str]:
    """A column may itself be called `x^2`. The later term of two with one name takes a prime."""
    taken = dict.fromkeys(["(intercept)"])
    for name in names:
        while name in taken:
            name += "′"
        taken[name] = None
    return list(taken)[1:]
