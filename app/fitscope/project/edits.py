"""The interpreter of edits. An edit is plain data, so it can be listed, saved, and repeated on other rows."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from fitscope.data import formula
from fitscope.data.kinds import Kind, kind_of, standardised
from fitscope.data.reading import AMONG_VALUES, ColumnFormat, Formats, convert, matches
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.project.column_edits import COLUMN_EDITS, ColumnEdit, Formula
from fitscope.project.row_edits import ROW_EDITS


@dataclass(frozen=True)
class Edit:
    """`action` names a column edit or a row edit, which takes `arguments`. `text` says what it did."""

    action: str
    arguments: dict[str, Any] = field(default_factory=dict)
    text: str = ""

    @property
    def of_column(self) -> ColumnEdit | None:
        return COLUMN_EDITS[self.action](**self.arguments) if self.action in COLUMN_EDITS else None

    @property
    def renaming(self) -> dict[str, str]:
        return {edit.column: edit.new_name} if (edit := self.of_column) and edit.new_name != edit.column else {}

    def reformatted(self, formats: Formats) -> Formats:
        """The formats of the columns after this edit, from those before it."""
        if isinstance(edit := self.of_column, Formula):
            inputs = formula.inputs_of(edit.formula)
            earlier = [name for own in inputs if own in formats for name in formats[own].made_from]
            return {
                **formats,
                edit.column: ColumnFormat(Kind.NUMBER, formula=edit.formula, made_from=(*inputs, *earlier)),
            }
        for old, new in self.renaming.items():
            formats = {
                name: _following(own, old, new) if old in own.made_from else own for name, own in formats.items()
            }
            own, formats = formats.get(old), {name: each for name, each in formats.items() if name not in (old, new)}
            formats |= {new: own} if own else {}
        return formats

    def has_place(self, row: int, cells: dict[str, Any]) -> bool:
        """Whether it set these very cells."""
        return self.arguments.get("row") == row and self.arguments["cells"].keys() == cells.keys()


def apply(table: Table, action: str, **arguments: Any) -> tuple[Table, Edit]:
    if action == "formula":
        arguments = {"column": arguments["column"].strip(), "formula": formula.spelled(arguments["formula"], table)}
    if of_column := Edit(action, arguments).of_column:
        edited, text = _with_column(table, of_column)
    else:
        edited, text = ROW_EDITS[action](table, **arguments)
    edit = Edit(action, arguments, text)
    edited.formats = edit.reformatted(table.formats)
    return edited, edit


def repeat(table: Table, edits: Iterable[Edit], same_rows: bool = False) -> tuple[Table, list[Edit]]:
    """Make the changes again on a table read afresh: those to whole columns, or all if it has the `same_rows`.

    Returns those that still apply.
    """
    repeated = []
    for edit in edits:
        if same_rows or edit.of_column:
            with suppress(InputError):
                table, again = apply(table, edit.action, **edit.arguments)
                repeated.append(again)
    with suppress(InputError):
        table = table.replacing(own) if (own := worked_out(table.frame, repeated)) else table
    return table, repeated


def as_in_training(frame: pd.DataFrame, edits: Sequence[Edit], kinds: Mapping[str, Kind]) -> pd.DataFrame:
    """New rows, with the columns that the edits made. A cell that an edit cannot take is named, and is no gap."""
    frame = frame.copy(deep=False)
    for edit in filter(None, (edit.of_column for edit in edits)):
        if (at := matches(list(map(str, frame.columns)), [edit.column])[0]) is not None:
            old = standardised(frame.iloc[:, at])
            try:
                new = edit.cells(old)
            except InputError:  # no cell fits
                new = old.where(np.zeros(len(old), bool))
            if (lost := new.isna() & old.notna() & ~old.isin([*AMONG_VALUES, ""])).any():
                new = new.astype(object).mask(lost, old)
            frame[frame.columns[at] if edit.new_name == edit.column else edit.new_name] = new
    for name, cells in worked_out(frame, edits, kinds).items():
        frame[name] = cells
    return frame


def formulas(edits: Iterable[Edit]) -> dict[str, tuple[str, list[ColumnEdit]]]:
    """By present names, each formula column's formula and what has been done to the column since."""
    found: dict[str, tuple[str, list[ColumnEdit]]] = {}
    for edit in filter(None, (edit.of_column for edit in edits)):
        if isinstance(edit, Formula):
            found[edit.column] = edit.formula, []
            continue
        found = {
            edit.new_name if name == edit.column else name: (
                formula.renamed(text, edit.column, edit.new_name), [*later, edit] if name == edit.column else later,
            )
            for name, (text, later) in found.items()
        }  # fmt: skip
    return found


def worked_out(
    frame: pd.DataFrame, edits: Iterable[Edit], kinds: Mapping[str, Kind] | None = None
) -> dict[str, pd.Series]:
    """The formula columns whose inputs `frame` has. With the `kinds` of training, they are for new rows."""
    made: dict[str, pd.Series] = {}
    for name, (text, later) in formulas(edits).items():
        inputs = formula.inputs_of(text)
        given = dict(zip(inputs, matches(list(map(str, frame.columns)), inputs), strict=True))
        own = {n: made[n] if n in made else frame.iloc[:, at] for n, at in given.items() if n in made or at is not None}
        if len(own) == len(inputs):
            read = {n: _as_kind(standardised(cells), kinds and kinds.get(n)).array for n, cells in own.items()}
            table = Table(pd.DataFrame(read, range(len(frame))))
            cells = pd.Series(formula.evaluate(text, table), frame.index)
            made[name] = reduce(lambda cells, edit: edit.cells(cells), later, cells)
            is_given = np.all([(each.notna() & ~each.isin(AMONG_VALUES)).to_numpy() for each in own.values()], axis=0)
            if kinds and (lost := cells.isna() & is_given).any():
                made[name] = made[name].astype(object).mask(lost, "no value")
    return made


def _following(own: ColumnFormat, old: str, new: str) -> ColumnFormat:
    made_from = tuple(new if name == old else name for name in own.made_from)
    return replace(own, formula=formula.renamed(own.formula, old, new), made_from=made_from)


def _as_kind(cells: pd.Series, kind: Any) -> pd.Series:
    """One stray word must not make labels of a column of numbers."""
    if kind not in (Kind.NUMBER, Kind.DATE) or kind_of(cells) is kind:
        return cells
    try:
        return convert(cells, kind)
    except InputError:  # no cell fits
        return pd.Series(np.nan, cells.index)


def sources_of(names: Iterable[str], edits: Sequence[Edit]) -> list[str]:
    """With the inputs of each formula column in its place."""
    made, found = formulas(edits), list[str]()
    for name in names:
        found += sources_of(formula.inputs_of(made[name][0]), edits) if name in made else [name]
    return list(dict.fromkeys(found))


def names_over_time(name: str, edits: Sequence[Edit]) -> list[str]:
    """What a column has been called, from its name in the source to its `name` now."""
    names = [name]
    for edit in reversed(edits):
        names[:0] = [old for old, new in edit.renaming.items() if new == names[0]]
    return names


def _with_column(table: Table, edit: ColumnEdit) -> tuple[Table, str]:
    if isinstance(edit, Formula):
        if not edit.column or edit.column in table.kinds:
            raise InputError(
                f"There is already a column called “{edit.column}”." if edit.column else "A column needs a name."
            )
        return table.replacing({edit.column: formula.evaluate(edit.formula, table, is_new=True)}), edit.account(
            table, np.zeros(0)
        )
    table.require([edit.column])
    if edit.new_name != edit.column and edit.new_name in table.kinds:
        raise InputError(f"There is already a column called “{edit.new_name}”.")
    new = edit.cells(old := table.frame[edit.column])
    text = edit.account(table, np.flatnonzero(new.isna() & old.notna()))
    return table.replacing({edit.column: new}).renaming(edit.column, edit.new_name), text
