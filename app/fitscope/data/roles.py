"""What a column is good for: as the target, as a feature, or as the table's clock."""

import re
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from fitscope.data.kinds import Kind, nearly_unique
from fitscope.data.table import Table

MANY_TIMES = 10
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|rowid)($|[\W_])|^(index|idx|key|row|rownames|#|no\.?|nr\.?)$)|[a-z](Id|ID)$"
)
YEAR_NAME = re.compile(r"(?i)year|date|time|season|jahr|année|año|(^|[\W_])(yr|ano|anno)($|[\W_])")
TARGET_NAME = re.compile(
    r"(?i)^(y|target|label|class|outcome|response|result|price|sale_?price|sales|revenue|profit|survived"
    r"|quality|score|rating|mpg|close|average|yield)$"
)

FREE_TEXT, IDENTIFIER, CONSTANT, MOSTLY_MISSING = "free text", "an identifier", "constant", "mostly missing"
_faults: WeakKeyDictionary[Table, dict[str, str]] = WeakKeyDictionary()


def unsuitable(table: Table, target: str | None = None) -> dict[str, str]:
    """The columns that are not features by default, each with its reason."""
    if table not in _faults:
        _faults[table] = _find_faults(table)
    reasons = {name: why for name, why in _faults[table].items() if name != target}
    if len(reasons) == len(table.names) - 1:  # the only feature is never an identifier
        counters = [n for n, why in reasons.items() if why == IDENTIFIER and table.kinds[n] is Kind.NUMBER]
        if len(counters) == 1:
            del reasons[counters[0]]
    return reasons


def _find_faults(table: Table) -> dict[str, str]:
    reasons = dict.fromkeys(constants(table, table.names, table.overview), CONSTANT)
    whole = (table.overview == np.round(table.overview)) | np.isnan(table.overview)
    for name, may_be_whole in zip(table.names, whole.all(axis=1).tolist(), strict=True):
        if table.gaps(name).missing > len(table) / 2:
            reasons[name] = MOSTLY_MISSING
        elif table.kinds[name] is Kind.TEXT:
            reasons[name] = FREE_TEXT
        elif may_be_whole and name not in reasons and _is_identifier(table, name):
            reasons[name] = IDENTIFIER
    return reasons


def constants(table: Table, names: Sequence[str], glimpse: np.ndarray, rows: np.ndarray | None = None) -> list[str]:
    """The columns that hold one value at most, rounding apart, in `rows`."""
    suspects = [names[index] for index in np.flatnonzero(~_varies(glimpse)).tolist()]
    return [name for name in suspects if not _varies(table.values(name)[slice(None) if rows is None else rows])]


def time_column(table: Table, target: str | None = None) -> str | None:
    """The date or year column along which the rows run, up or down, if there is one."""
    glimpse = np.nan_to_num(table.overview, nan=2000)
    years = ((glimpse >= 1000) & (glimpse <= 2500)).all(axis=1).tolist()
    found = {}
    for name, may_be_years in zip(table.names, years, strict=True):
        is_clock = name != target and (may_be_years or table.kinds[name] is Kind.DATE) and is_time(table, name)
        if is_clock and runs_one_way(table.values(name)):
            found[name] = len(pd.unique(present(table.values(name))))
    finest = max(found, key=found.__getitem__, default=None)
    return finest if finest is not None and found[finest] >= MANY_TIMES else None


def is_time(table: Table, name: str) -> bool:
    if table.kinds[name] is not Kind.NUMBER:
        return table.kinds[name] is Kind.DATE
    values = present(table.values(name))
    if not len(values):
        return False
    if YEAR_NAME.search(name):
        return bool(values.min() >= 1000 and values.max() <= 2500)
    if not (values.min() >= 1800 and values.max() <= 2100 and _is_whole(values)) or ID_NAME.search(name):
        return False
    return bool((np.diff(np.unique(values)) == 1).mean() > 0.8) if np.ptp(values) else False  # year after year


def runs_one_way(values: np.ndarray) -> bool:
    """Nine steps in ten will do, so that a few rows out of place, or one series stacked on another, hide no time."""
    steps = np.diff(present(values))
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(9 * min(up, down) <= max(up, down))


def present(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)]


def likely_target(table: Table) -> str | None:
    """A column named like a target; or else the last one that is not a time, as tables are usually laid out."""
    reasons = unsuitable(table)
    usable = [name for name in table.names if name not in reasons and table.kinds[name] is not Kind.DATE]
    named = [name for name in usable if TARGET_NAME.match(name)]
    for name in [*named, *reversed(usable)]:
        if name in named or (len(table.column(name).levels) <= 30 and not is_time(table, name)):
            return name
    numbers = [name for name, kind in table.kinds.items() if kind is Kind.NUMBER]
    return next(reversed(usable or numbers or table.names), None)


def _varies(values: np.ndarray) -> np.ndarray:
    low, high = np.fmin.reduce(values, axis=-1, initial=np.nan), np.fmax.reduce(values, axis=-1, initial=np.nan)
    with np.errstate(invalid="ignore"):
        return (high / 2 - low / 2 > 2e-16 * np.abs(high)) | (np.isinf(high) & (low < high))


def _is_whole(values: np.ndarray) -> bool:
    return bool((values == np.round(values)).all())


def _is_identifier(table: Table, name: str) -> bool:
    values = table.values(name)
    if table.kinds[name] is Kind.CATEGORY:
        codes = present(values).astype(int)
        return nearly_unique(int(np.count_nonzero(np.bincount(codes))), len(codes))
    if table.kinds[name] is Kind.DATE:
        return False
    if ID_NAME.search(name):
        return _is_whole(present(values)) and not is_time(table, name)
    counts = len(values) > 2 and values[0] in (0, 1) and values[-1] == values[0] + len(values) - 1
    return bool(counts and (np.diff(values) == 1).all() and not YEAR_NAME.search(name))
