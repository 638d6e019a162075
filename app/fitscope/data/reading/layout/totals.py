"""Rows that hold the totals of other rows."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.reading.strings import buffers, flags, from_buffers

TOTAL_WORDS = (
    r"(grand |sub-?|overall )?totals?|sum|summe|gesamt(summe|ergebnis)?|insgesamt|totaal|totale|somme|suma|soma|razem"
    r"|total (général|general|geral)|итого|всего|合计|合計|总计"
)
TOLERANCE = 2e-3  # a total and its parts are rounded apart


def may_be_totals(labels: pa.Array) -> np.ndarray:
    """Which labels start or end with a word for a total, as "North Total" and "Total Recall" do."""
    offsets, data = buffers(labels)
    if not pc.match_substring_regex(from_buffers(offsets[[0, -1]], data), TOTAL_WORDS, ignore_case=True)[0].as_py():
        return np.zeros(len(labels), bool)  # one search through them all is far quicker than one in each
    pattern = rf"^({TOTAL_WORDS})($|[ :,(])|[ (]({TOTAL_WORDS})[:)]?$"
    return flags(pc.match_substring_regex(labels, pattern, ignore_case=True))


def are_called_totals(labels: pa.Array) -> np.ndarray:
    """Which labels end with such a word, and so are hardly names."""
    return flags(pc.match_substring_regex(labels, rf"(^|[ (])({TOTAL_WORDS})[:)]?$", ignore_case=True))


def adding_up(suspects: np.ndarray, columns: Iterable[np.ndarray]) -> np.ndarray:
    """The `suspects` in which at least half of the numbers sum the group of rows above or below, or all of those.

    If most of the suspects do not, the others do so by chance.
    """
    agreeing, given = np.zeros((4, len(suspects))), np.zeros(len(suspects))
    for numbers in columns:
        parts = np.nan_to_num(numbers)
        parts[suspects] = 0
        running = np.cumsum(parts)
        above, whole = running[suspects], running[-1]
        sums = np.array([np.diff(above, prepend=0), np.diff(above, append=whole), above, whole - above])
        agreeing += (sums != 0) & (abs(numbers[suspects] - sums) <= TOLERANCE * abs(sums))
        given += ~np.isnan(numbers[suspects])
    totals = suspects[2 * agreeing.max(axis=0) >= np.maximum(given, 1)]
    return totals if 2 * len(totals) >= len(suspects) else totals[:0]
