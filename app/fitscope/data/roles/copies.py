"""Rows that are copies of each other, and not separate cases that happen to be equal."""

import math
from functools import reduce
from itertools import accumulate, compress

import numpy as np
import pandas as pd
from pandas.util import hash_array

from fitscope.data.kinds import Kind
from fitscope.data.roles.features import IDENTIFIER, INDEX, unsuitable
from fitscope.data.roles.values import are_whole, numbered
from fitscope.data.table import Table, once_per_table

LEAST_COPIES, LEAST_SHARE = 5, 0.05
BEYOND_CHANCE = 5  # times as many copies as chance would make


@once_per_table
def find_copies(table: Table) -> np.ndarray | None:
    """A number for each row, shared by its copies. Identifiers and free text may differ between them."""
    reasons = unsuitable(table)
    columns = [
        n for n in _as_read(table) if reasons.get(n) not in (IDENTIFIER, INDEX) and table.kinds[n] is not Kind.TEXT
    ]
    codes = _copies_in(table, columns)
    if codes is None:  # rows that agree in every fraction are copies, even if they are labelled by their source
        fine = set(compress(table.names, (~are_whole(table.overview)).tolist()))
        fine_columns = [name for name in columns if name in fine]
        codes = (
            _copies_in(table, fine_columns) if max(3, len(columns) - 2) <= len(fine_columns) < len(columns) else None
        )
    return codes


def _copies_in(table: Table, columns: list[str]) -> np.ndarray | None:
    rows = table.kept
    if len(rows) > (enough := max(15 * math.isqrt(len(rows)), 2000)):  # to hold a few pairs, if they matter
        rows = rows[np.sort(np.random.default_rng(0).choice(len(rows), enough, replace=False))]
    if len(columns) < 2 or not _has_equal_rows(table, columns, rows):
        return None
    cells = [_hashes(table, name, rows) for name in columns]
    whole = np.sum(cells, axis=0)
    equal, pairs = _equal_pairs(whole), len(rows) * (len(rows) - 1) / 2
    if equal > pairs / 20:  # a few kinds of row, each many times over
        return None
    most = (len(rows) - len(pd.unique(whole))) / BEYOND_CHANCE
    if any(chance > most for chance in accumulate(_by_chance(own, whole, equal, pairs) for own in cells)):
        return None
    codes = numbered(reduce(np.add, (_hashes(table, name, slice(None)) for name in columns)))
    copies = len(table.kept) - len(pd.unique(codes[table.kept]))
    return codes if copies >= max(LEAST_COPIES, LEAST_SHARE * len(table.kept)) else None


def _has_equal_rows(table: Table, columns: list[str], rows: np.ndarray) -> bool:
    """One column of fractions usually settles it."""
    hashes = np.zeros(len(rows), np.uint64)
    for name in reversed(columns):
        hashes += _hashes(table, name, rows)
        _, own, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        rows, hashes = rows[counts[own] > 1], hashes[counts[own] > 1]
        if len(rows) < LEAST_COPIES:
            return False
    return True


def _by_chance(own: np.ndarray, whole: np.ndarray, equal: float, pairs: float) -> float:
    """The pairs that would be equal by chance, going by those that differ in their `own` cell alone."""
    agree = _equal_pairs(own) / pairs
    return (_equal_pairs(whole - own) - equal) * agree / (1 - agree) if agree < 1 else 0.0


def _hashes(table: Table, name: str, rows: np.ndarray | slice) -> np.ndarray:
    """Their sums are equal for equal rows. The column's own odd multiple keeps swapped cells apart."""
    values = table.values(name)[rows]
    own = hash_array(np.array([table.position[name] + 1])) | np.uint64(1)
    return hash_array(np.where(np.isnan(values), np.nan, values + 0.0)) * own


def _equal_pairs(hashes: np.ndarray) -> float:
    counts = np.unique(hashes, return_counts=True)[1]
    return float(counts @ (counts - 1) / 2)


def _as_read(table: Table) -> list[str]:
    """A formula repeats what its inputs say, and would make near copies seem rare."""
    return [name for name in table.names if name not in table.formats or not table.formats[name].formula]
