"""Changes to cells and rows. Each gives the new table, and says what it did."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fitscope.data.kinds import Kind, dates_of
from fitscope.data.table import Column, Table
from fitscope.wording import counted, listed


def cell_text(table: Table, row: int, name: str) -> str:
    cell = table.frame[name].iloc[row]
    return cell if isinstance(cell, str) else table.column(name).text(table.values(name)[row])


def _stored(column: Column, value: float | str | None) -> Any:
    """A cell from what an edit holds: a label, None, or a float as models read it."""
    if column.kind is Kind.DATE:
        return pd.NaT if value is None else pd.Timestamp(dates_of(value)[()])
    if column.kind is Kind.CATEGORY and value is not None:
        return column.levels[column.labels.index(value)] if value in column.labels else value
    return np.nan if value is None else value


def _set_cells(table: Table, row: int, cells: dict[str, float | str | None], was: str = "") -> tuple[Table, str]:
    frame, changed = table.frame, {}
    for name, value in cells.items():
        column = table.column(name)
        cell = _stored(column, value)
        if column.kind is Kind.NUMBER:
            values = table.values(name).copy()
            values[row] = cell
        else:
            values = frame[name].dt.as_unit("us") if column.kind is Kind.DATE else frame[name].copy()
            if column.kind is Kind.CATEGORY and value is not None and value not in column.labels:
                values = values.cat.rename_categories(column.labels).cat.add_categories([cell])
            values.iloc[row] = cell
            values = values.cat.remove_unused_categories() if column.kind is Kind.CATEGORY else values
        changed[name] = values
    table = table.replacing(changed)
    now = listed(cell_text(table, row, name) for name in cells)
    return table, f"Changed {listed(cells)} in row {row + 1} from {was} to {now}"


def _add_row(table: Table, cells: dict[str, float | str | None]) -> tuple[Table, str]:
    left_out = None if table.left_out is None else np.append(table.left_out, False)
    longer = Table(table.frame.reindex(pd.RangeIndex(len(table) + 1)), left_out)
    return _set_cells(longer, len(table), cells)[0], f"Added row {len(table) + 1}"


def _mask(table: Table, rows: Sequence[int] | np.ndarray) -> np.ndarray:
    mask = np.zeros(len(table), bool)
    mask[np.asarray(rows, int)] = True
    return mask


def _rows_text(mask: np.ndarray) -> str:
    rows = np.flatnonzero(mask) + 1
    return f"{'row' if len(rows) == 1 else 'rows'} {listed(rows)}" if len(rows) <= 6 else counted(len(rows), "row")


def _delete_rows(table: Table, rows: Sequence[int]) -> tuple[Table, str]:
    gone = _mask(table, rows)
    left_out = None if table.left_out is None else table.left_out[~gone]
    return Table(table.frame[~gone].reset_index(drop=True), left_out), f"Deleted {_rows_text(gone)}"


def _leave_out(table: Table, rows: Sequence[int], why: str = "") -> tuple[Table, str]:
    chosen = _mask(table, rows)
    left_out = chosen if table.left_out is None else chosen | table.left_out
    return table.leaving_out(left_out), f"Left out {_rows_text(chosen)}{f' where {why}' if why else ''}"


def _bring_back(table: Table, rows: Sequence[int]) -> tuple[Table, str]:
    chosen = _mask(table, rows)
    left_out = None if table.left_out is None else table.left_out & ~chosen
    return table.leaving_out(left_out), f"Brought back {_rows_text(chosen)}"


ROW_EDITS: dict[str, Callable[..., tuple[Table, str]]] = {
    "set_cells": _set_cells, "add_row": _add_row, "delete_rows": _delete_rows, "leave_out": _leave_out,
    "bring_back": _bring_back,
}  # fmt: skip
