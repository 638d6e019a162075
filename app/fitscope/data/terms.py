"""The terms of a linear model. Each is one column of the design matrix, and has one coefficient."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Protocol

import numpy as np

from fitscope.lazy import lazy

NO_LEVEL = -1
MANY_LEVELS = 100
Rows = np.ndarray | slice


class Syntax(Protocol):
    """How a script or a spreadsheet writes what terms are made of."""

    power: str

    @property
    def functions(self) -> Mapping[str, str]:
        """Templates for log, sin, cos, floor, month, mod, equals and plus, which is the positive part."""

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
        return tuple((factor.feature, factor.label) for factor in self.factors)

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(factor.feature for factor in self.factors))


class Factor(Term):
    """A term of one feature: (what it reads − centre) / scale. Scales are powers of two, so they cost no digits."""

    feature: str
    level: int = NO_LEVEL
    centre: float = 0.0
    scale: float = 1.0
    kind: ClassVar[str] = "line"  # with the feature, the `part` of the shape that made it

    @property
    @abstractmethod
    def label(self) -> str: ...

    def name(self, centred: bool) -> str:
        shown = centred and self.centre and round(self.centre, 2 - math.floor(math.log10(self.scale)))
        return f"({self.label} {'-' if shown > 0 else '+'} {abs(shown):.15g})" if shown else self.label

    @property
    def part(self) -> tuple[str, str]:
        return self.feature, self.kind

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

    @property
    def label(self) -> str:
        return self.feature

    def expression(self, syntax: Syntax) -> str:
        return syntax.number(self.feature)


@dataclass(frozen=True)
class Dummy(Factor):
    feature: str
    text: str
    level: int

    @staticmethod
    def read(factors: Sequence["Dummy"], cells: np.ndarray, rows: Rows, out: np.ndarray) -> None:
        codes = cells[rows]
        np.equal(codes, np.array([factor.level for factor in factors])[:, None], out=out)
        out[:, np.isnan(codes)] = np.nan

    @property
    def label(self) -> str:
        return f"{self.feature}[{self.text}]"

    def expression(self, syntax: Syntax) -> str:
        return syntax.is_level(self.feature, self.level, self.text)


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
        kinds = [(factor.feature, type(factor)) for factor in factors]
        self._edges = [
            0,
            *(at for at in range(1, len(kinds)) if kinds[at] != kinds[at - 1]),
            len(kinds),
        ]  # of like ones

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

    @lazy
    def many_levels(self) -> range | None:
        """The dummies of a category that has very many, more than all other terms, and is in no product."""
        start, stop = max(pairwise(self._edges), key=lambda ends: ends[1] - ends[0])
        if stop - start < max(MANY_LEVELS, len(self) / 2) or not isinstance(self.factors[start], Dummy):
            return None
        return None if any(start <= at < stop for pair in self.pairs for at in pair) else range(start, stop)

    @lazy
    def others(self) -> "Basis":
        """Without the dummies of `many_levels`."""
        run = self.many_levels or range(0)
        pairs = [[at - len(run) * (at >= run.stop) for at in pair] for pair in self.pairs]
        return Basis(list(self.place), [*self.factors[: run.start], *self.factors[run.stop :]], pairs)

    def levels_at(self, values: Sequence[np.ndarray], rows: Rows) -> np.ndarray:
        """Which of `many_levels` each row has, counted from 1; 0 for none of them, and -1 for a missing cell."""
        assert self.many_levels
        codes, known = values[self.source[self.many_levels.start]][rows], self._level_numbers
        return known[np.fmin(np.where(np.isnan(codes), -1, codes), len(known) - 2).astype(np.intp)]

    @lazy
    def _level_numbers(self) -> np.ndarray:
        levels = [self.factors[at].level for at in self.many_levels or ()]
        numbers = np.zeros(max(levels) + 3, np.intp)
        numbers[levels], numbers[-1] = np.arange(1, len(levels) + 1), -1
        return numbers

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
        for start, stop in pairwise(self._edges):
            if run := self.factors[start:stop]:
                run[0].read(run, values[self.place[run[0].feature]], rows, out[start:stop])
        return out

    def expanded(self, terms: Sequence[int], number: Callable[[float], Any] = float) -> list[dict[int, Any]]:
        """Each of `terms` multiplied out into raw powers, as {term: multiple}. Term -1 is the constant."""
        position = {_unordered(term.factors): at for at, term in enumerate(self._terms)} | {(): -1}
        expansions = []
        for term in terms:
            raw: dict[tuple[Factor, ...], Any] = {(): number(1)}
            for factor in self._terms[term].factors:
                centre, scale = number(factor.centre), number(factor.scale)
                raw, before = {(*power, factor): multiple / scale for power, multiple in raw.items()}, raw
                for power, multiple in before.items() if centre else ():
                    raw[power] = raw.get(power, 0) - multiple * centre / scale
            expansions.append({position[_unordered(power)]: multiple for power, multiple in raw.items()})
        return expansions


def _unordered(factors: tuple[Factor, ...]) -> Hashable:
    return factors if len(factors) < 2 else frozenset(Counter(factors).items())


def _distinct(names: list[str]) -> list[str]:
    """A column may itself be called `x^2`. The later term of two with one name takes a prime."""
    taken = dict.fromkeys(["(intercept)"])
    for name in names:
        while name in taken:
            name += "′"
        taken[name] = None
    return list(taken)[1:]
