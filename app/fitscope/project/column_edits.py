"""Changes to a whole column. Each is made to new rows just as it was to the table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitscope.data.kinds import Kind, as_category, kind_of, label_of
from fitscope.data.reading import convert
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.wording import counted, listed


@dataclass(frozen=True)
class ColumnEdit(ABC):
    column: str

    @property
    def new_name(self) -> str:
        return self.column

    def cells(self, cells: pd.Series) -> pd.Series:
        """The new ones. Those that it cannot be made to become missing."""
        return cells

    @abstractmethod
    def account(self, table: Table, lost: np.ndarray) -> str:
        """What it did to `table`, whose rows `lost` became missing. Raises InputError if it does not suit the table."""


@dataclass(frozen=True)
class Rename(ColumnEdit):
    name: str

    @property
    def new_name(self) -> str:
        return self.name.strip()

    def account(self, table: Table, lost: np.ndarray) -> str:
        if not self.new_name:
            raise InputError("A column needs a name.")
        return f"Renamed {self.column} to {self.new_name}"


@dataclass(frozen=True)
class Formula(ColumnEdit):
    """It adds its column, which is worked out again whenever the others change."""

    formula: str

    def account(self, table: Table, lost: np.ndarray) -> str:
        return f"Added {self.column} = {self.formula.replace('`', '')}"


@dataclass(frozen=True)
class ChangeKind(ColumnEdit):
    kind: str

    def cells(self, cells: pd.Series) -> pd.Series:
        return convert(cells, Kind(self.kind))

    def account(self, table: Table, lost: np.ndarray) -> str:
        made = f"Made {self.column} a {self.kind} column"
        return f"{made}; {counted(len(lost), 'cell')} did not fit and went missing" if len(lost) else made


@dataclass(frozen=True)
class Order(ColumnEdit):
    levels: Sequence[str]

    def cells(self, cells: pd.Series) -> pd.Series:
        return _with_first(self.levels, cells)

    def account(self, table: Table, lost: np.ndarray) -> str:
        if table.kinds[self.column] is not Kind.CATEGORY:
            raise InputError(f"{self.column} is not a category, so it has no levels to order.")
        return f"Ordered the levels of {self.column}: {listed(self.levels)}"


@dataclass(frozen=True)
class Reference(ColumnEdit):
    level: str

    def cells(self, cells: pd.Series) -> pd.Series:
        return _with_first([self.level], cells)

    def account(self, table: Table, lost: np.ndarray) -> str:
        if self.level not in table.column(self.column).labels:
            raise InputError(f"{self.column} has no level “{self.level}”.")
        return f"Made {self.level} the reference level of {self.column}"


@dataclass(frozen=True)
class Merge(ColumnEdit):
    groups: Sequence[Sequence[str]]

    def cells(self, cells: pd.Series) -> pd.Series:
        labels = cells if kind_of(cells) is Kind.TEXT else cells.map(label_of, na_action="ignore")
        merged = labels.astype("str").replace({label: group[0] for group in self.groups for label in group[1:]})
        return as_category(merged, map(label_of, cells.cat.categories)) if kind_of(cells) is Kind.CATEGORY else merged

    def account(self, table: Table, lost: np.ndarray) -> str:
        return f"Merged {listed('/'.join(group) for group in self.groups)} in {self.column}"


def _with_first(levels: Sequence[str], cells: pd.Series) -> pd.Series:
    """Any other levels follow as they stand, such as those that a file has gained since."""
    if kind_of(cells) is not Kind.CATEGORY:
        return cells
    places = {label_of(level): at for at, level in enumerate(cells.cat.categories)}
    order = [places[label] for label in dict.fromkeys([*levels, *places]) if label in places]
    return cells.cat.reorder_categories(cells.cat.categories.take(order))


COLUMN_EDITS: dict[str, type[ColumnEdit]] = {
    "rename": Rename, "formula": Formula, "kind": ChangeKind, "reference": Reference, "order": Order,
    "merge": Merge,
}  # fmt: skip
