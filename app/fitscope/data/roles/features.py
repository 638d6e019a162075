"""The columns that are no features, and the whole numbers that are no amounts."""

import re
from collections.abc import Sequence

import numpy as np

from fitscope.data.kinds import Kind, nearly_unique
from fitscope.data.roles import names
from fitscope.data.roles.clocks import is_time
from fitscope.data.roles.values import are_whole, distinct, present, varies
from fitscope.data.table import Column, Table, once_per_table

FREE_TEXT, IDENTIFIER, CONSTANT, MOSTLY_MISSING = "free text", "an identifier", "constant", "mostly missing"
FEW_KINDS = 30
INDEX = "the frame's index"
# What fitscope, pandas, R, readr and Spark call a column whose heading is empty.
UNNAMED = re.compile(r"column \d+|Unnamed: \d+(\.\d+)*|X(\.\d+)?|\.\.\.\d+|_c\d+|level_0|__index_level_0__|")


def unsuitable(table: Table, target: str | None = None) -> dict[str, str]:
    """The columns that are not features by default, each with its reason."""
    reasons = {name: why for name, why in _faults(table).items() if name != target}
    reasons |= dict.fromkeys(tied_by_formula(table, target), "tied to the target by a formula")
    if len(reasons) == len(table.names) - 1:  # the only feature is never an identifier
        counters = [n for n, why in reasons.items() if why == IDENTIFIER and table.kinds[n] is Kind.NUMBER]
        if len(counters) == 1 and not holds_row_numbers(table, counters[0]):
            del reasons[counters[0]]
    return reasons


def tied_by_formula(table: Table, target: str | None) -> list[str]:
    """The columns that are worked out from the target, and those that it is worked out from."""
    inputs = table.formats[target].made_from if target and target in table.formats else ()
    return [name for name, own in table.formats.items() if target in own.made_from] + list(inputs)


def constants(table: Table, among: Sequence[str], glimpse: np.ndarray, rows: np.ndarray | None = None) -> list[str]:
    """The columns that hold one value at most, rounding apart, in `rows`."""
    suspects = [among[index] for index in np.flatnonzero(~varies(glimpse)).tolist()]
    return [name for name in suspects if not varies(table.values(name)[slice(None) if rows is None else rows])]


def holds_row_numbers(table: Table, name: str) -> bool:
    """As a program saved them, in a first column with no heading, whatever was dropped or shuffled before."""
    unnamed = [own for own in table.names[:3] if UNNAMED.fullmatch(own)]
    if name not in unnamed or table.names[0] not in unnamed or table.kinds[name] is not Kind.NUMBER:
        return False
    values = table.values(name)
    if not (len(values) > 2 and are_whole(values) and values.min() >= 0 and distinct(values) == len(values)):
        return False
    may_be_meant = name == "X" or "column 2" in table.kinds  # a coordinate, or a file with no headings at all
    if may_be_meant and (len(table.names) < 3 or "Y" in table.kinds or values.max() > 2 * len(values)):
        return False
    return not is_time(table, name)


@once_per_table
def holds_codes(table: Table, name: str) -> bool:
    """Whether its whole numbers stand for labels, as a race or a type from 1 to 7 does."""
    is_named = names.noun(name) in names.CODES or names.words(name)[-1:] == ("code",)
    if table.kinds[name] is not Kind.NUMBER or not (is_named or names.is_subject(name) or names.has(name, names.IDS)):
        return False
    values = present(table.values(name))
    if names.has(name, names.AMOUNTS) or not are_whole(values):
        return False
    if not 2 < (count := distinct(values)) <= len(values) / 2:
        return False
    # A drug of 0, 10, 20 and 40 is a dose, and mpg_city is no city.
    is_doubtful = names.noun(name) in names.TREATMENTS or (
        len(names.words(name)) > 1 and not names.has(name, names.SERIALS)
    )
    return not is_doubtful or bool(0 <= values.min() <= 1 and values.max() < 2 * count)


def codes_an_attribute(table: Table, name: str) -> bool:
    """Such as `arm_id`, which is named like an identifier but is a category."""
    is_named = table.kinds[name] is Kind.NUMBER and names.has(name, names.IDS) and names.is_attribute(name)
    return is_named and distinct(table.values(name)) <= min(FEW_KINDS, len(table) / 2)


@once_per_table
def as_labels(table: Table, name: str) -> tuple[Column, np.ndarray]:
    """A column of codes as a category, and its values as positions among the levels."""
    levels = np.unique(present(values := table.values(name)))
    places = np.where(np.isfinite(values), np.searchsorted(levels, values), np.nan)
    return Column(name, Kind.CATEGORY, tuple(levels.tolist())), places


@once_per_table
def _faults(table: Table) -> dict[str, str]:
    reasons = dict.fromkeys(constants(table, table.names, table.overview), CONSTANT)
    half = len(table) / 2
    for name, may_be_whole in zip(table.names, are_whole(table.overview).tolist(), strict=True):
        if name in table.formats and table.formats[name].is_index:
            reasons[name] = INDEX
        elif table.gaps(name).missing > half:
            reasons[name] = MOSTLY_MISSING
        elif table.kinds[name] is Kind.TEXT:
            reasons[name] = FREE_TEXT
        elif may_be_whole and name not in reasons and _is_identifier(table, name):
            reasons[name] = IDENTIFIER
    return reasons


def _is_identifier(table: Table, name: str) -> bool:
    values = table.values(name)
    if table.kinds[name] is Kind.CATEGORY:
        codes = present(values).astype(int)
        return nearly_unique(int(np.count_nonzero(np.bincount(codes))), len(codes))
    if table.kinds[name] is Kind.DATE or names.is_about_time(name):
        return False
    if names.is_id(name):
        return bool(are_whole(values)) and not codes_an_attribute(table, name)
    if names.is_subject(name) and are_whole(values) and distinct(values) > max(0.9 * len(values), 10):
        return True
    counts = len(values) > 2 and values[0] in (0, 1) and values[-1] == values[0] + len(values) - 1
    return bool(counts and (np.diff(values) == 1).all()) or holds_row_numbers(table, name)
