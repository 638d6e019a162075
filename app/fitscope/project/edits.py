"""Changes to a table. An edit is plain data, so it can be listed, saved, and repeated on other rows."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fitscope.data.kinds import Kind, as_category, dates_of, label_of, standardised
from fitscope.data.reading import ColumnFormat, Formats, convert, matches, parse_cell
from fitscope.data.table import Column, Table
from fitscope.errors import InputError
from fitscope.wording import counted, listed

RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq, "≠": operator.ne, "<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge,
}  # fmt: skip
CONDITIONS = (*RELATIONS, "contains", "is missing", "is not missing")


@dataclass(frozen=True)
class Edit:
    """`action` names a function below, which takes `arguments`. `text` says what it did."""

    action: str
    arguments: dict[str, Any] = field(default_factory=dict)
    text: str = ""

    @property
    def renaming(self) -> dict[str, str]:
        column = self.arguments.get("column", "")
        new = {"rename": self.arguments.get("name"), "logarithm": f"log({column})"}.get(self.action)
        return {column: new.strip()} if new else {}

    def reformatted(self, formats: Formats) -> Formats:
        """The formats of the columns after this edit, from those before it."""
        for old, new in self.renaming.items():
            own, formats = formats.get(old), {name: each for name, each in formats.items() if name not in (old, new)}
            if own:
                formats[new] = own if self.action == "rename" else ColumnFormat(own.kind, description=own.description)
        return formats

    def has_place(self, row: int, cells: dict[str, Any]) -> bool:
        """Whether it set these very cells."""
        return self.arguments.get("row") == row and self.arguments["cells"].keys() == cells.keys()


def cell_text(table: Table, row: int, name: str) -> str:
    cell = table.frame[name].iloc[row]
    return (
        "missing"
        if pd.isna(cell)
        else cell
        if isinstance(cell, str)
        else table.column(name).text(table.values(name)[row])
    )


def apply(table: Table, action: str, **arguments: Any) -> tuple[Table, Edit]:
    if "column" in arguments:
        table.require([arguments["column"]])
    edited, text = (COLUMN_ACTIONS | ROW_ACTIONS)[action](table, **arguments)
    edit = Edit(action, arguments, text)
    edited.formats = edit.reformatted(table.formats)
    return edited, edit


def repeat(table: Table, edits: Iterable[Edit], same_rows: bool = False) -> tuple[Table, list[Edit]]:
    """Make the changes again on a table read afresh: those to whole columns, or all if it has the `same_rows`.

    Returns those that still apply.
    """
    repeated = []
    for edit in edits:
        if same_rows or edit.action in COLUMN_ACTIONS:
            try:
                table, again = apply(table, edit.action, **edit.arguments)
            except InputError:
                continue
            repeated.append(again)
    return table, repeated


def as_in_training(frame: pd.DataFrame, edits: Iterable[Edit]) -> pd.DataFrame:
    """New rows, with the columns that the edits made added to them. A value that has no logarithm becomes infinite."""
    frame = frame.copy(deep=False)
    for edit in edits:
        wanted = edit.arguments.get("column", "")
        if (position := matches([str(name) for name in frame.columns], [wanted])[0]) is None:
            continue
        old = frame.columns[position]
        if edit.action == "merge":
            frame[old] = frame[old].astype(object).replace(_merging(edit.arguments["groups"]))
        elif edit.action == "rename":
            frame[edit.renaming[wanted]] = frame[old]
        elif edit.action == "logarithm":
            values = convert(standardised(frame[old]), Kind.NUMBER).to_numpy(float, na_value=np.nan)
            with np.errstate(divide="ignore"):
                frame[edit.renaming[wanted]] = np.log(np.maximum(values, 0))
    return frame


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


def _rename(table: Table, column: str, name: str) -> tuple[Table, str]:
    if not (name := name.strip()):
        raise InputError("A column needs a name.")
    if name != column and name in table.kinds:
        raise InputError(f"There is already a column called “{name}”.")
    return table.renaming(column, name), f"Renamed {column} to {name}"


def _logarithm(table: Table, column: str) -> tuple[Table, str]:
    if table.kinds[column] is not Kind.NUMBER:
        raise InputError(f"{column} does not hold numbers, so it has no logarithm.")
    values = table.values(column)
    undefined = values <= 0
    if len(rows := np.flatnonzero(undefined if table.left_out is None else undefined & ~table.left_out)):
        raise InputError(
            f"{column} is 0 or negative in {counted(len(rows), 'row')} ({listed(rows + 1)}), "
            "which has no logarithm. Leave those rows out first."
        )
    logged = table.replacing({column: np.log(np.where(undefined, np.nan, values))})
    return _rename(logged, column, f"log({column})")[0], f"Took the natural logarithm of {column}"


def _kind(table: Table, column: str, kind: str) -> tuple[Table, str]:
    converted = convert(table.frame[column], Kind(kind))
    lost = table.frame[column].count() - converted.count()
    text = f"Made {column} a {kind} column" + (
        f"; {counted(lost, 'cell')} did not fit and went missing" if lost else ""
    )
    return table.replacing({column: converted}), text


def _reference(table: Table, column: str, level: str) -> tuple[Table, str]:
    if level not in table.column(column).labels:
        raise InputError(f"{column} has no level “{level}”.")
    return _order(table, column, [level])[0], f"Made {level} the reference level of {column}"


def _order(table: Table, column: str, levels: Sequence[str]) -> tuple[Table, str]:
    """Any other levels follow as they stand, such as those that a file has gained since."""
    if table.kinds[column] is not Kind.CATEGORY:
        raise InputError(f"{column} is not a category, so it has no levels to order.")
    places, cells = {label: at for at, label in enumerate(table.column(column).labels)}, table.frame[column].cat
    order = [places[label] for label in dict.fromkeys([*levels, *places]) if label in places]
    reordered = table.replacing({column: cells.reorder_categories(cells.categories.take(order))})
    return reordered, f"Ordered the levels of {column}: {listed(levels)}"


def _merging(groups: Sequence[Sequence[str]]) -> dict[str, str]:
    return {label: group[0] for group in groups for label in group[1:]}


def _merge(table: Table, column: str, groups: Sequence[Sequence[str]]) -> tuple[Table, str]:
    merged = table.frame[column].astype("str").replace(_merging(groups))
    merged = as_category(merged, table.column(column).labels) if table.kinds[column] is Kind.CATEGORY else merged
    return table.replacing({column: merged}), f"Merged {listed('/'.join(group) for group in groups)} in {column}"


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


Action = Callable[..., tuple[Table, str]]
COLUMN_ACTIONS: dict[str, Action] = {
    "rename": _rename, "logarithm": _logarithm, "kind": _kind, "reference": _reference, "order": _order,
    "merge": _merge,
}  # fmt: skip
ROW_ACTIONS: dict[str, Action] = {
    "set_cells": _set_cells, "add_row": _add_row, "delete_rows": _delete_rows, "leave_out": _leave_out,
    "bring_back": _bring_back,
}  # fmt: skip
