"""Tables whose file names the columns and gives each a type, so that there is no layout to judge."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.kinds import TRUTHS, Kind, label_of
from fitscope.data.reading.grid import Grid, stack
from fitscope.data.reading.limits import require_width
from fitscope.data.reading.model import UNDECLARED, Declared, Note, codes_for
from fitscope.data.reading.phrases import named
from fitscope.data.reading.strings import TEXT, tidy, trimmed
from fitscope.errors import InputError

_MOST_CODES = 30  # of a column in which only some have labels
_NO_ANSWER = re.compile(
    r"(?i)\b(do(n.?t| not) know|refus|not (applicable|asked|answered|stated|ascertained)|inapplicable"
    r"|no (answer|response)|missing|unknown|prefer not|weiß nicht|keine angabe|ne sait pas|no sabe)|^(dk|n/?a|iap)$"
)

Batch = tuple[Sequence[pa.Array], float]  # an array for each column, and the share of the rows read by its end


@dataclass(frozen=True)
class TypedTable:
    names: list[str]
    grid: Grid
    notes: list[Note]


@dataclass(frozen=True)
class Variable:
    """A whole column. `cells` is None if they are lists or records."""

    name: str
    cells: pa.Array | None
    declared: Declared = UNDECLARED


def table_of(variables: Sequence[Variable], batches: Iterable[Batch] | None = None) -> TypedTable:
    """If the rows come in `batches`, the cells of `variables` serve only to show each column's type."""
    kept = {at: each.cells.type for at, each in enumerate(variables) if each.cells is not None}
    kept = {at: kind for at, kind in kept.items() if _is_simple(kind)}
    require_width(len(kept))
    numeric = {at: place for place, at in enumerate(at for at, kind in enumerate(kept.values()) if _is_number(kind))}
    batches = batches or [([each.cells for each in variables], 1.0)]
    parts = ((_grid([cells[at] for at in kept], numeric), share) for cells, share in batches if kept)
    if (grid := stack(parts)) is None:
        raise InputError("There is no table: the file has no rows, or no column of single values.")
    grid.declared = dict(enumerate(_by_type(variables[at].declared, kind) for at, kind in kept.items()))
    skipped = [each.name for at, each in enumerate(variables) if at not in kept]
    note = Note("nested", f"Left out {named(skipped)}, whose cells are lists, records or binary data.")
    return TypedTable([tidy(variables[at].name) for at in kept], grid, [note] if skipped else [])


def as_index(kind: pa.DataType) -> Declared | None:
    """How to read an unnamed index: None drops row numbers, and row names are text, so neither becomes a feature."""
    if pa.types.is_integer(kind):
        return None
    return UNDECLARED if pa.types.is_temporal(kind) or pa.types.is_floating(kind) else Declared(Kind.TEXT)


def with_missing(declared: Declared, numbers: np.ndarray, codes: Iterable[float], span: Sequence[float]) -> Declared:
    """`span` is empty, or the ends of a range of more codes."""
    ends = tuple(np.clip(span, -sys.float_info.max, sys.float_info.max).tolist())  # JSON has no infinity
    return replace(declared, missing_codes=codes_for(numbers, codes, ends), missing_range=ends)


def labelled_strings(name: str, cells: Sequence[str | None], labels: Mapping[Any, Any], declared: Declared) -> Variable:
    """A label of None stands for a missing value."""
    if levels := tuple(tidy(label) for label in labels.values() if label):
        declared = replace(declared, kind=Kind.CATEGORY, levels=levels)
    spelled = [labels.get(cell, cell) for cell in cells] if labels else cells
    return Variable(name, pa.array(spelled, TEXT), replace(declared, is_quoted=True))


def with_value_labels(declared: Declared, numbers: np.ndarray, labels: Mapping[float, str]) -> Declared:
    """Numbers that mostly have labels are a category, in the order of their codes. A scale that names only its ends
    stays numbers, as does an amount, in which a code with a label such as "Refused" is missing."""
    codes = np.setdiff1d(numbers[~np.isnan(numbers)], declared.missing_codes).tolist()
    labels = {code: tidy(label) for code, label in labels.items() if np.isfinite(code)}
    bare = sum(code not in labels for code in codes)
    if not codes or (bare and (2 * bare >= len(codes) or len(codes) > _MOST_CODES)):
        missing = {*declared.missing_codes, *(code for code, label in labels.items() if _NO_ANSWER.search(label))}
        return replace(declared, value_labels=labels, missing_codes=tuple(sorted(missing)))
    levels = tuple(labels.get(code) or label_of(code) for code in codes)
    return replace(declared, kind=Kind.CATEGORY, levels=levels, value_labels=labels)


def durations(seconds: np.ndarray) -> pa.Array:
    """To the millisecond, which is all that a float keeps of a date in seconds."""
    is_missing = ~(np.abs(seconds) < 1e15)
    return pa.array(np.rint(1000 * np.where(is_missing, 0, seconds)).astype(np.int64), pa.duration("ms"), is_missing)


def timestamps(seconds: np.ndarray) -> pa.Array:
    """Counted from 1970."""
    return durations(seconds).view(pa.timestamp("ms"))


def _by_type(declared: Declared, kind: pa.DataType) -> Declared:
    """Booleans are 0 and 1, and durations seconds, as they are in a DataFrame."""
    if pa.types.is_boolean(kind):
        return replace(declared, value_labels=dict(enumerate(TRUTHS)))
    return replace(declared, is_duration=True) if pa.types.is_duration(kind) else declared


def _is_simple(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType))


def _is_number(kind: pa.DataType) -> bool:
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_duration, pa.types.is_boolean
    return any(test(kind) for test in tests)


def _grid(columns: list[pa.Array], numeric: dict[int, int]) -> Grid:
    height = len(columns[0])
    numbers, texts = np.full((len(numeric), height), np.nan), {}
    for at, cells in enumerate(columns):
        if pa.types.is_duration(cells.type):
            numbers[numeric[at]] = cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
        elif at in numeric and _fits_a_float(cells):
            numbers[numeric[at]] = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        elif cells.null_count < height:
            texts[at] = trimmed(_spellable(cells))
    return Grid(numeric, numbers, texts, np.ones(height, np.int32), short=np.zeros(height, bool))


def _spellable(cells: pa.Array) -> pa.Array:
    if pa.types.is_time(cells.type):  # as Python spells them
        return pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+$", "")
    # To spell a time in a named zone, Arrow needs a database of zones, which a system may lack.
    is_zoned = pa.types.is_timestamp(cells.type) and cells.type.tz
    return cells.cast(pa.timestamp(cells.type.unit, "+00:00")) if is_zoned else cells


def _fits_a_float(cells: pa.Array) -> bool:
    """Infinities and long identifiers are read as text, so that a note reports them."""
    most = 2**53 if pa.types.is_integer(cells.type) else np.inf
    return not pc.any(pc.greater_equal(pc.abs(cells.cast(pa.float64(), safe=False)), float(most))).as_py()
