"""The table's columns, before any model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fitscope.data.kinds import Kind
from fitscope.data.roles.features import unsuitable
from fitscope.data.roles.values import present
from fitscope.data.table import Table
from fitscope.errors import NotApplicable
from fitscope.progress import steps

BINS = 12
MOST_CORRELATED = 20


@dataclass(frozen=True)
class Profile:
    kind: Kind
    missing: int
    bars: np.ndarray  # heights from 0 to 1
    text: str
    description: str  # as the file gives it


def profile(table: Table, name: str) -> Profile:
    column, missing = table.column(name), table.gaps(name).missing
    values = present(table.values(name))
    description = table.formats[name].description if name in table.formats else ""
    if column.kind is Kind.TEXT or not len(values):
        return Profile(column.kind, missing, np.zeros(0), "", description)
    if column.kind is Kind.CATEGORY:
        counts, text = np.bincount(values.astype(int)), f"{len(column.levels):,} levels"
        counts = counts if len(counts) <= BINS else -np.sort(-counts)[:BINS]
    else:
        low, high = values.min(), values.max()
        place = (values[:: len(values) // 100_000 + 1] / 2 - low / 2) / ((high / 2 - low / 2) or 1)
        counts = np.bincount(np.minimum(place * BINS, BINS - 1).astype(int), minlength=BINS)
        text = f"{column.text(low)} to {column.text(high)}"
    return Profile(column.kind, missing, counts / counts.max(), text, description)


def profiles(table: Table) -> dict[str, Profile]:
    return {name: profile(table, name) for name in steps("Describing the columns", table.names)}


def correlations(table: Table, target: str | None) -> tuple[list[str], np.ndarray, int]:
    """Pearson's r between the numeric columns, each pair on the rows that have both, and how many did not fit in."""
    reasons = unsuitable(table, target)
    names = [n for n in table.names if table.kinds[n] in (Kind.NUMBER, Kind.DATE) and n not in reasons]
    if len(names) < 2:
        raise NotApplicable("A heat map needs two numeric columns.")
    kept: Any = slice(None) if table.left_out is None else ~table.left_out
    shown = names[:MOST_CORRELATED]
    if len(names) > MOST_CORRELATED and target in names:
        y = table.values(target)[kept]
        strength = np.nan_to_num([abs(_pearson(table.values(name)[kept], y)) for name in steps("Correlating", names)])
        shown = [names[index] for index in np.sort(np.argsort(-strength)[:MOST_CORRELATED])]
    frame = pd.DataFrame({name: table.values(name)[kept] for name in shown}, copy=False)
    return shown, frame.corr().to_numpy(), len(names) - len(shown)


def _pearson(x: np.ndarray, y: np.ndarray) -> float:
    both = np.isfinite(x) & np.isfinite(y)
    if both.sum() < 3:
        return 0.0
    x, y = x[both] - x[both].mean(), y[both] - y[both].mean()
    with np.errstate(all="ignore"):
        return float(x @ y / np.sqrt((x @ x) * (y @ y)))
