"""The rows that meet a condition."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from fitscope.data.kinds import Kind, label_of
from fitscope.data.reading import ColumnFormat, convert, parse_cell
from fitscope.data.table import Table
from fitscope.errors import InputError

RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq, "≠": operator.ne, "<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge,
}  # fmt: skip
CONDITIONS = (*RELATIONS, "contains", "is missing", "is not missing")


def matching(table: Table, name: str, condition: str, text: str, format: ColumnFormat | None = None) -> np.ndarray:
    """The rows whose cell in the column `name` meets the condition."""
    cells, kind = table.frame[name], table.kinds[name]
    if condition in ("is missing", "is not missing"):
        return cells.isna().to_numpy() == (condition == "is missing")
    if kind is Kind.CATEGORY and condition in ("<", "≤", ">", "≥") and _are_numbers(table.column(name).labels):
        cells, kind, format = convert(cells, Kind.NUMBER), Kind.NUMBER, None  # 10 is not less than 9
    if condition == "contains" or kind in (Kind.CATEGORY, Kind.TEXT):
        codes, distinct = pd.factorize(cells)
        meets = operator.contains if condition == "contains" else RELATIONS[condition]
        found = [meets(label_of(cell).casefold(), text.strip().casefold()) for cell in distinct]
        exact = [label_of(cell) == text.strip() for cell in distinct]
        if condition in ("=", "≠") and any(exact):  # AA and Aa may be two labels
            found = [is_it == (condition == "=") for is_it in exact]
        return np.array([*found, False])[codes]
    if (value := parse_cell(text, kind, format)) is None:
        raise InputError(f"Type the {kind} to compare {name} with.")
    return (RELATIONS[condition](cells, value) & cells.notna()).to_numpy()


def _are_numbers(labels: list[str]) -> bool:
    return bool(pd.to_numeric(pd.Series(labels), errors="coerce").notna().all())
