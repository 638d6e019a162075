"""The terms of a linear model. Each is one column of the design matrix, and has one coefficient."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from fitscope.data.kinds import Kind
from fitscope.data.roles.values import present
from fitscope.data.table import Column, glimpse_of
from fitscope.errors import InputError
from fitscope.lazy import lazy

MOST_PRODUCTS = 100_000
NO_LEVEL = -1
Rows = np.ndarray | slice


class Syntax(Protocol):
    """How a script or a spreadsheet writes what terms are made of."""

    power: str

    def number(self, feature: str) -> str: ...
    def is_level(self, feature: str, level: int, label: str) -> str: ...


class Term(ABC):
    """Terms are equal if they give the same column: what they learned from the training rows counts."""

    factors: tuple["Factor", ...]

    @abstractmethod
    def name(self, centred: bool) -> str:
        """`x`, `kind[b]` and `x^2` or, if `centred`, `(x - 15.4)^2`."""

    @abstractmethod
    def expression(self, syntax: Syntax) -> str:
        """Its value in the user's units, as the model's equation has it."""

    @property
    def key(self) -> Hashable:
        """What it shares with the same term, learned from other rows."""
        return tuple((factor.feature, factor.level) for factor in self.factors)

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(factor.feature for factor in self.factors))


class Factor(Term):
    """A term of one feature: (what it reads − centre) / scale. Scales are powers of two, so they cost no digits."""

    feature: str
    level: int = NO_LEVEL
    centre: float = 0.0
    scale: float = 1.0

    @property
    def factors(self) -> tuple["Factor", ...]:  # type: ignore[override]
        return (self,)

    @staticmethod
    @abstractmethod
    def read(factors: Sequence[Any], cells: np.ndarray, rows: Rows, out: np.ndarray) -> None:
        """Write all of one feature's `factors` into `out`, neither centred nor scaled; NaN for a missing cell."""


@dataclass(slots=True, unsafe_hash=True)  # never changed, but a frozen one is slow to make by the thousand
class Number(Factor):
    feature: str
    centre: float
    scale: float

    @staticmethod
    def read(factors: Sequence["Number"], cells: np.ndarray, rows: Rows, out: np.ndarray) -> None:
        if isinstance(rows, slice):
            out[0] = cells[rows]
        else:
            cells.take(rows, out=out[0], mode="clip")  # "clip" spares numpy a buffer

    def name(self, centred: bool) -> str:
        shown = centred and round(self.centre, 2 - math.floor(math.log10(self.scale)))  # the digits that matter
        return f"({self.feature} {'-' if shown > 0 else '+'} {abs(shown):.15g})" if shown else self.feature

    def expression(self, syntax: Syntax) -> str:
        return syntax.number(self.feature)


@dataclass(frozen=True)
class Dummy(Factor):
    feature: str
    label: str
    level: int

    @staticmethod
    def read(factors: Sequence["Dummy"], cells: np.ndarray, rows: Rows, out: np.ndarray) -> None:
        codes = cells[rows]
        np.equal(codes, np.array([factor.level for factor in factors])[:, None], out=out)
        out[:, np.isnan(codes)] = np.nan

    def name(self, centred: bool) -> str:
        return f"{self.feature}[{self.label}]"

    def expression(self, syntax: Syntax) -> str:
        return syntax.is_level(self.feature, self.level, self.label)


@dataclass(frozen=True)
class Product(Term):
    factors: tuple[Factor, ...]

    def name(self, centred: bool) -> str:
        return self._joined(lambda factor: factor.name(centred), "^")

    def expression(self, syntax: Syntax) -> str:
        def centred(factor: Factor) -> str:
            written = factor.expression(syntax)
            return f"({written}{f'{-factor.centre:+}'.upper()})" if factor.centre else written

        return self._joined(centred, syntax.power)

    def _joined(self, write: Callable[[Factor], str], power: str) -> str:
        return "*".join(write(f) + (f"{power}{n}" if n > 1 else "") for f, n in Counter(self.factors).items())


class Basis(Sequence[Term]):
    """The factors, feature by feature, and then the products. Each of those is an earlier term times a factor."""

    def __init__(self, features: Sequence[str], factors: Sequence[Factor], pairs: Sequence[Sequence[int]] = ()) -> None:
        """`pairs` holds the positions of each product's earlier term and of its factor."""
        self.factors, self.pairs, self._terms = factors, pairs, list[Term](factors)
        for earlier, factor in pairs:
            self._terms.append(Product((*self._terms[earlier].factors, factors[factor])))
        self.products = self._terms[len(factors) :]
        self.place = {feature: at for at, feature in enumerate(features)}
        self.source = np.array([self.place[factor.feature] for factor in factors])  # each factor's feature
        self.centre, self.scale = np.array([f.centre for f in factors]), np.array([f.scale for f in factors])
        self._edges = np.searchsorted(self.source, np.arange(len(features) + 1)).tolist()  # of each feature's factors

    def __len__(self) -> int:
        return len(self._terms)

    def __getitem__(self, at: Any) -> Any:
        return self._terms[at]

    @lazy
    def units(self) -> np.ndarray:
        """What each term was divided by. NaN where no float could hold its coefficient, as for (1e-200)²."""
        later = [math.prod(factor.scale for factor in term.factors) for term in self.products]
        return np.concatenate([self.scale, [unit if 1e-290 < unit < 1e290 else np.nan for unit in later]])

    @lazy
    def offsets(self) -> np.ndarray:
        """What was taken from each term, in its own units."""
        return np.concatenate([self.centre / self.scale, np.zeros(len(self.products))])

    def sources_of(self, term: int) -> list[int]:
        """The positions of its features."""
        return [self.place[feature] for feature in self._terms[term].features]

    def names(self, centred: bool) -> list[str]:
        """`centred` applies to the products."""
        return _distinct([*(f.name(False) for f in self.factors), *(term.name(centred) for term in self.products)])

    def evaluate(self, values: Sequence[np.ndarray], rows: Rows, out: np.ndarray) -> np.ndarray:
        """Write the terms into `out`, which is terms × rows. `values` has a column for each feature."""
        first = self.read(values, rows, out[: len(self.factors)])
        first -= self.centre[:, None]
        if (self.scale != 1).any():
            first /= self.scale[:, None]
        for term, (earlier, factor) in enumerate(self.pairs, len(first)):
            np.multiply(out[earlier], out[factor], out=out[term])
        return out

    def read(self, values: Sequence[np.ndarray], rows: Rows, out: np.ndarray) -> np.ndarray:
        """Write the factors into `out`, neither centred nor scaled."""
        for cells, (start, stop) in zip(values, pairwise(self._edges), strict=True):
            if run := self.factors[start:stop]:
                run[0].read(run, cells, rows, out[start:stop])
        return out

    def expanded(self, terms: Sequence[int], number: Callable[[float], Any] = float) -> list[dict[int, Any]]:
        """Each of `terms` multiplied out into raw powers, as {term: multiple}. Term -1 is the constant."""
        position = {term.factors: at for at, term in enumerate(self._terms)} | {(): -1}
        expansions = []
        for term in terms:
            raw: dict[tuple[Factor, ...], Any] = {(): number(1)}
            for factor in self._terms[term].factors:
                centre, scale = number(factor.centre), number(factor.scale)
                raw, before = {(*power, factor): multiple / scale for power, multiple in raw.items()}, raw
                for power, multiple in before.items() if centre else ():
                    raw[power] = raw.get(power, 0) - multiple * centre / scale
            expansions.append({position[power]: multiple for power, multiple in raw.items()})
        return expansions


def make_basis(
    columns: Sequence[Column],
    values: Sequence[np.ndarray],
    rows: np.ndarray,
    degree: int,
    interactions: bool,
    intercept: bool,
) -> Basis:
    """The terms for the features in `columns`, with centres and levels learned from `rows`."""
    features = [column.name for column in columns]
    if is_polynomial := degree > 1 or interactions:
        centre, spread, varied = np.array([_shape(own[rows]) for own in values]).T
        spread = spread if intercept else np.hypot(spread, centre)
    else:
        # Any typical value serves as a centre: it is there only to keep the digits of columns such as timestamps.
        glimpse = glimpse_of(values, rows)
        centre, spread = typical(glimpse), np.fmax.reduce(np.abs(glimpse), axis=1)
        spread = np.where((spread > 1e30) | (spread < 1e-30), spread, 1)
    scales = np.where(spread > 0, np.ldexp(0.5, np.frexp(spread)[1]), 1).tolist()
    factors: list[Factor] = []
    needs_reference = intercept  # without an intercept, the first category keeps all its levels
    for column, own, middle, scale in zip(columns, values, centre.tolist(), scales, strict=True):
        name = column.name
        if column.kind is Kind.CATEGORY:
            labels, seen = column.labels, np.bincount(present(own[rows]).astype(int))
            factors += [Dummy(name, labels[level], level) for level in np.flatnonzero(seen)[needs_reference:].tolist()]
            needs_reference = True
        else:
            factors.append(Number(name, middle if intercept else 0.0, scale))
    if not is_polynomial:
        return Basis(features, factors)
    curved = {
        column.name for column, flag in zip(columns, varied, strict=True) if flag and column.kind is not Kind.CATEGORY
    }
    return Basis(features, factors, _pairs([factor.feature for factor in factors], curved, degree, interactions))


def typical(glimpse: np.ndarray) -> np.ndarray:
    """The middle value of each feature, which no outlier moves far."""
    middle = (np.count_nonzero(~np.isnan(glimpse), axis=1) - 1) // 2
    return np.nan_to_num(np.sort(glimpse, axis=1)[np.arange(len(glimpse)), middle])


def _shape(values: np.ndarray) -> tuple[float, float, bool]:
    """The mean, the spread about it, and whether there are more than two values."""
    values = present(values)
    low, high = values.min(), values.max()
    return values.mean(), (high - low) / 2, bool(((values > low) & (values < high)).any())


def _pairs(source: list[str], curved: set[str], degree: int, interactions: bool) -> list[tuple[int, int]]:
    """For the products, lowest degree first, given each factor's feature. Interactions at degree 1 go to degree 2."""
    products: list[tuple[int, int]] = []
    layer = [(factor, factor) for factor in range(len(source))]  # (term, its last factor)
    for _ in range(max(degree, 2) - 1):
        before, layer = layer, []
        for term, last in before:
            for factor in range(last, len(source) if interactions else last + 1):
                if source[factor] != source[last] or (degree > 1 and source[factor] in curved):
                    layer.append((len(source) + len(products), factor))
                    products.append((term, factor))
            if len(products) > MOST_PRODUCTS:
                raise InputError(
                    f"This polynomial basis has more than {MOST_PRODUCTS:,} terms, too many to hold in memory. "
                    "Lower the degree, turn interactions off or choose fewer features."
                )
    return products


def _distinct(names: list[str]) -> list[str]:
    """A column may itself be called `x^2`. The later term of two with one name takes a prime."""
    taken = dict.fromkeys(["(intercept)"])
    for name in names:
        while name in taken:
            name += "′"
        taken[name] = None
    return list(taken)[1:]
