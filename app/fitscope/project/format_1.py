"""What fitscope 1.0.0 chose where a spec left the choice open. These rules must never change."""

import re
from typing import Any

import numpy as np

from fitscope.data.kinds import Kind
from fitscope.data.roles.values import are_whole, distinct, present, runs_one_way, varies
from fitscope.data.table import Table, once_per_table

ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|rowid)($|[\W_])|^(index|idx|key|row|rownames|#|no\.?|nr\.?)$)|[a-z](Id|ID)$"
)
YEAR_NAME = re.compile(r"(?i)year|date|time|season|jahr|année|año|(^|[\W_])(yr|ano|anno)($|[\W_])")


def choices(table: Table, spec: dict[str, Any]) -> dict[str, Any]:
    if (target := spec.get("target")) not in table.kinds:
        return {}
    clock, validation = spec.get("order_by") or _clock(table, target), spec.get("validation")
    chosen = {"features": spec.get("features"), "group": False, "covariance": "classical", "validation": "random"}
    if chosen["features"] is None:
        chosen["features"] = _features(table, target) or None
    if validation == "ordered" or (clock and not validation):
        chosen |= {"validation": "ordered", "order_by": clock or False, "then_by": []}
    if spec.get("model") == "forest" and not spec.get("task"):
        are_classes = table.kinds[target] is Kind.CATEGORY or distinct(table.values(target)[table.kept]) <= 2
        chosen["task"] = "classification" if are_classes else "regression"
    return chosen


@once_per_table
def _features(table: Table, target: str) -> list[str]:
    others = [name for name in table.names if name != target and table.kinds[name] is not Kind.TEXT]
    usable = [n for n in others if table.gaps(n).missing <= len(table) / 2 and varies(table.values(n))]
    counters = [name for name in usable if table.kinds[name] is Kind.NUMBER]
    return [name for name in usable if not _is_identifier(table, name)] or (counters if len(counters) == 1 else [])


def _is_identifier(table: Table, name: str) -> bool:
    values = table.values(name)
    if table.kinds[name] is not Kind.NUMBER:
        count, filled = distinct(values), len(present(values))
        hardly_repeats = count > max(20, filled / 2) or (filled >= 5 and count >= 0.9 * filled)
        return table.kinds[name] is Kind.CATEGORY and hardly_repeats
    if ID_NAME.search(name):
        return bool(are_whole(values)) and not _is_time(table, name)
    counts = len(values) > 2 and values[0] in (0, 1) and (np.diff(values) == 1).all()
    return bool(counts and not YEAR_NAME.search(name))


@once_per_table
def _clock(table: Table, target: str) -> str | None:
    times = (name for name in table.names if name != target and _is_time(table, name))
    counts = {name: distinct(table.values(name)) for name in times if runs_one_way(table.values(name), strays=0.1)}
    finest = max(counts, key=counts.__getitem__, default=None)
    return finest if finest is not None and counts[finest] >= 10 else None


def _is_time(table: Table, name: str) -> bool:
    if table.kinds[name] is not Kind.NUMBER or not len(values := present(table.values(name))):
        return table.kinds[name] is Kind.DATE
    if YEAR_NAME.search(name):
        return bool(values.min() >= 1000 and values.max() <= 2500)
    if not (1800 <= values.min() < values.max() <= 2100 and are_whole(values)) or ID_NAME.search(name):
        return False
    return bool((np.diff(np.unique(values)) == 1).mean() > 0.8)
