"""Summaries of rows, from which any linear model can be fitted and scored without the rows.

A summary's columns are the constant 1, the terms, the target and, last, a 0/1 marker for each term that has missing
cells. A row with a weight is multiplied by its root. Summaries are only ever added:
subtracting one from another would cancel.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy import linalg

from fitscope.lazy import lazy
from fitscope.progress import steps

# Sums of products that cancel to less than this share of their parts have under ten digits left.
CANCELLED = 1e-6
MOST_GRAMS = 4e8  # bytes, of the parts' cross-products that are kept beside their rows
SMALL = 20_000  # cells, which are quicker to copy than to share


class LostPrecision(Exception):
    """Cross-products are too coarse for this problem. Summarise again with `precise=True`."""


@dataclass(frozen=True)
class Gram:
    """The cross-products of the columns. Fast, but they square the condition number."""

    matrix: np.ndarray
    count: int  # of rows

    @property
    def sums(self) -> np.ndarray:
        return self.matrix[0]

    @property
    def nbytes(self) -> int:
        return self.matrix.nbytes

    def select(self, columns: np.ndarray) -> "Gram":
        return Gram(self.matrix.take(columns, 0).take(columns, 1), self.count)

    def filled(self, holes: np.ndarray, values: np.ndarray) -> "Gram":
        return Gram(fill(fill(self.matrix, holes, values).T, holes, values), self.count)

    def squares(self, coefficients: np.ndarray) -> np.ndarray:
        """The sum of squares of each linear combination of the columns."""
        squares = np.einsum("ij,ij->j", coefficients, self.matrix @ coefficients)
        if (squares < CANCELLED * (self.matrix.diagonal() @ coefficients**2)).any():
            raise LostPrecision
        return squares


@dataclass(frozen=True)
class Rows:
    """Rows with the same cross-products as the data: the rows themselves if they are few, or else their QR factor."""

    matrix: np.ndarray
    count: int

    @property
    def sums(self) -> np.ndarray:
        return self.matrix @ self.matrix[0]

    @property
    def nbytes(self) -> int:
        return self.matrix.nbytes

    def select(self, columns: np.ndarray) -> "Rows":
        return Rows(self.matrix[columns], self.count)

    def filled(self, holes: np.ndarray, values: np.ndarray) -> "Rows":
        return Rows(fill(self.matrix, holes, values), self.count)

    def squares(self, coefficients: np.ndarray) -> np.ndarray:
        combined = self.matrix.T @ coefficients
        return np.einsum("ij,ij->j", combined, combined)


@dataclass(frozen=True)
class WideTable:
    """All the parts' rows together, for the folds to share."""

    matrix: np.ndarray
    part: np.ndarray  # of each row
    moments: np.ndarray  # for each part: each column's products with the constant, with itself and with the target

    @classmethod
    def of(cls, blocks: list[np.ndarray]) -> "WideTable":
        moments = np.array([[own @ own[0], np.einsum("ij,ij->i", own, own), own @ own[-1]] for own in blocks])
        return cls(np.hstack(blocks), np.repeat(np.arange(len(blocks)), [own.shape[1] for own in blocks]), moments)

    @lazy
    def rough(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns at unit length, in single precision; and their lengths."""
        lengths, rough = np.sqrt(self.moments[:, 1].sum(axis=0)).clip(1e-300), np.empty(self.matrix.shape, np.float32)
        return np.multiply(self.matrix, 1 / lengths[:, None], out=rough, casting="same_kind"), lengths


class SharedRows(Rows):
    """Some parts of a wide table, which are copied only if they must be."""

    table: WideTable
    kept: np.ndarray  # 1 for each of these rows, and otherwise 0
    moments: np.ndarray

    def __init__(self, table: WideTable, parts: np.ndarray, count: int) -> None:
        kept, moments = 1.0 * np.isin(table.part, parts), table.moments[parts].sum(axis=0)
        vars(self).update(table=table, kept=kept, count=count, moments=moments)

    @property
    def matrix(self) -> np.ndarray:
        return self.table.matrix * self.kept

    @property
    def sums(self) -> np.ndarray:
        return self.moments[0]

    @property
    def nbytes(self) -> int:
        return self.moments.nbytes

    def select(self, columns: np.ndarray) -> Rows:
        return Rows(self.table.matrix[columns] * self.kept, self.count)


class Summary(Protocol):
    @property
    def sums(self) -> np.ndarray: ...
    @property
    def nbytes(self) -> int: ...
    def filled(self, holes: np.ndarray, values: np.ndarray) -> "Summary": ...
    def squares(self, coefficients: np.ndarray) -> np.ndarray: ...


Dense = Gram | Rows


def merge(summaries: Sequence[Dense], precise: bool) -> Dense:
    """One summary of all. It stays rows while they are fewer than the columns, so a wide table needs no P×P matrix."""
    products = [summary.matrix for summary in summaries if isinstance(summary, Gram)]
    blocks = [summary.matrix for summary in summaries if isinstance(summary, Rows)]
    count = sum(summary.count for summary in summaries)
    if blocks:
        rows = blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)
        if not products and rows.shape[1] <= len(rows):
            return Rows(np.ascontiguousarray(rows), count)
        if precise:
            return Rows(np.ascontiguousarray(linalg.qr(rows.T, mode="raw", check_finite=False)[1].T), count)
        products.append(rows @ rows.T)
    total = products[0] if len(products) == 1 else products[0] + products[1]
    for matrix in products[2:]:
        total += matrix
    return Gram(total, count)


@dataclass(frozen=True)
class Summaries:
    """A summary of each part of the rows. Folds, and the folds within folds, are unions of parts."""

    parts: list[Dense]
    holes: np.ndarray  # the terms that have markers
    precise: bool

    @classmethod
    def of_blocks(
        cls, blocks: Iterable[tuple[np.ndarray, np.ndarray]], holes: np.ndarray, precise: bool, count: int = 0
    ) -> "Summaries":
        """Read each block once. It comes with the part of each of its rows, in rising order, and may be reused.

        Parts up to `count` that have no rows are empty.
        """
        parts: dict[int, Dense] = {}
        for block, part_of_row in blocks:
            for part, run in runs_of(part_of_row):
                rows = block[:, run]
                new = merge([Rows(rows if rows.shape[1] > len(rows) else rows.copy(), rows.shape[1])], precise)
                parts[part] = merge([parts[part], new], precise) if part in parts else new
        empty = replace(parts[0], matrix=0 * parts[0].matrix, count=0)
        return cls([parts.get(part, empty) for part in range(max(len(parts), count))], holes, precise)

    @property
    def nbytes(self) -> int:
        made = {id(own): own.nbytes for own in [*self.parts, *vars(self).get("_grams", ())]}
        return sum(made.values()) + ("_stacked" in vars(self)) * 3 * sum(own.nbytes for own in self.parts) // 2

    @property
    def is_finite(self) -> bool:
        return all(np.isfinite(part.matrix.sum()) for part in self.parts)

    def select(self, terms: np.ndarray) -> "Summaries":
        """The summaries that these terms alone would have given."""
        target = len(self.parts[0].matrix) - len(self.holes) - 1
        holes = np.flatnonzero(np.isin(terms, self.holes))
        columns = np.concatenate([[0], terms + 1, [target], target + 1 + np.searchsorted(self.holes, terms[holes])])
        return Summaries([merge([part.select(columns)], self.precise) for part in self.parts], holes, self.precise)

    def union(self, parts: np.ndarray) -> Dense:
        if len(self.parts) <= 32 and len(parts) > 1 and not self.precise:
            width, count = len(self.parts[0].matrix), sum(self.parts[part].count for part in parts)
            if count > width and 8 * len(self.parts) * width**2 < MOST_GRAMS:
                return merge([self._grams[part] for part in parts], False)
            if width * count > SMALL and not len(self.holes) and all(isinstance(own, Rows) for own in self.parts):
                return SharedRows(self._stacked, parts, count)
        if len(parts) <= 32:
            return merge([self.parts[part] for part in parts], self.precise)
        run = parts // self._run_length
        whole = np.bincount(run) == self._run_length
        pieces = [self._runs[index] for index in np.flatnonzero(whole)]
        return merge(pieces + [self.parts[part] for part in parts[~whole[run]]], self.precise)

    @lazy
    def _grams(self) -> list[Dense]:
        return [
            Gram(own.matrix @ own.matrix.T, own.count) if isinstance(own, Rows) else own
            for own in steps("Summarising the rows", self.parts)
        ]

    @lazy
    def _stacked(self) -> WideTable:
        return WideTable.of([part.matrix for part in self.parts])

    @property
    def _run_length(self) -> int:
        return math.isqrt(len(self.parts))

    @lazy
    def _runs(self) -> list[Dense]:
        """Runs of √K parts, so that leaving one of K out adds 2√K summaries and not K."""
        starts = range(0, len(self.parts), self._run_length)
        return [merge(self.parts[start : start + self._run_length], self.precise) for start in starts]


def runs_of(part: np.ndarray) -> list[tuple[int, slice]]:
    """Each stretch of rows that are in one part."""
    starts = np.flatnonzero(np.diff(part, prepend=-1)).tolist()
    return [
        (int(part[start]), slice(start, stop)) for start, stop in zip(starts, [*starts[1:], len(part)], strict=True)
    ]


def fill_values(sums: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """The mean of each term in `holes` over the rows that have it."""
    present = sums[0] - sums[len(sums) - len(holes) :]
    return sums[holes + 1] / np.where(present > 1e-12 * sums[0], present, np.inf)


def fill(matrix: np.ndarray, holes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A missing cell was summarised as 0, so the filled term is that plus its marker times the value."""
    width = len(matrix) - len(holes)
    filled = matrix[:width].copy()
    filled[holes + 1] += values[:, None] * matrix[width:]
    return filled
