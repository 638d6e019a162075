"""An unchanging table, whose every column a model can read as floats."""

import itertools
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import wraps
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

import numpy as np
import pandas as pd

from fitscope.data.kinds import (
    Kind,
    date_text,
    dates_of,
    days_of,
    is_standard,
    kind_of,
    kind_of_dtype,
    label_of,
    standardised,
)
from fitscope.data.reading import ColumnFormat, Formats, formats_of, with_index_as_columns
from fitscope.errors import InputError
from fitscope.lazy import Memo, lazy
from fitscope.progress import heed_cancel
from fitscope.wording import listed, number

GLIMPSE = 65
T = TypeVar("T")
A = TypeVarTuple("A")
_revisions = itertools.count()


class Column(NamedTuple):
    """What a column's floats mean: numbers, days since 1970, or positions in `levels`."""

    name: str
    kind: Kind
    levels: tuple[Any, ...] = ()

    @property
    def labels(self) -> list[str]:
        return [label_of(level) for level in self.levels]

    def cells(self, values: np.ndarray) -> Any:
        """As a table holds them."""
        if self.kind is Kind.CATEGORY:
            return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), pd.Index(self.levels))
        return dates_of(values) if self.kind is Kind.DATE else values

    def text(self, value: float, digits: int = 6) -> str:
        if np.isnan(value):
            return "missing"
        if self.kind is Kind.CATEGORY:
            return label_of(self.levels[int(value)])
        return date_text(dates_of(value)) if self.kind is Kind.DATE else number(value, digits)


@dataclass(frozen=True)
class Gaps:
    missing: int = 0
    infinite: int = 0


NO_GAPS = Gaps()


class Table:
    """A DataFrame of standard columns, and the rows that the user has left out. Any change makes a new table."""

    def __init__(self, frame: pd.DataFrame, left_out: np.ndarray | None = None, formats: Formats | None = None) -> None:
        self.frame = frame
        self.formats = formats or {}  # how the columns were read, as far as that is known, by their present names
        self.left_out = left_out if left_out is not None and left_out.any() else None
        self.revision = next(_revisions)
        self.numbering = object()  # shared by the tables in which a row's number means the same row
        self.names: list[str] = frame.columns.tolist()
        dtypes = frame.dtypes.tolist()
        kinds = {dtype: kind_of_dtype(dtype) for dtype in set(dtypes)}
        self.kinds: dict[str, Kind] = {name: kinds[dtype] for name, dtype in zip(self.names, dtypes, strict=True)}
        self._values: dict[str, np.ndarray] = {}
        self._gaps: dict[str, Gaps] = {}
        self.memo = Memo()  # what has been found out about it
        if len(self.names) > max(100, len(frame) // 10):  # pandas is slow to hand over many columns one by one
            numbers = [kind is Kind.NUMBER for kind in self.kinds.values()]
            matrix = np.ascontiguousarray(frame.loc[:, numbers].to_numpy(float).T)
            self._values.update(zip(itertools.compress(self.names, numbers), matrix, strict=True))
            whole = itertools.compress(self._values, (np.abs(matrix) < np.inf).all(axis=1).tolist())
            self._gaps.update(dict.fromkeys(whole, NO_GAPS))

    @classmethod
    def of(cls, frame: pd.DataFrame, formats: Formats | None = None) -> "Table":
        """A table from any ordinary DataFrame, sharing its memory where it can."""
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"The table must be a pandas DataFrame, not {type(frame).__name__}.")
        names = pd.Index([str(name) for name in frame.columns.tolist()], dtype=object)
        if names.has_duplicates:
            raise InputError(f"More than one column is called {listed(names[names.duplicated()].unique())}.")
        frame, index = with_index_as_columns(frame.set_axis(names, axis="columns"))
        formats, frame.attrs = formats or formats_of(frame), {}
        dtypes = frame.dtypes.tolist()
        unusual = {dtype for dtype in set(dtypes) if not is_standard(dtype)}
        for name, dtype in zip(frame.columns.tolist(), dtypes, strict=True) if unusual else ():
            if dtype in unusual:
                frame[name] = standardised(frame[name])
        of_index = {name: ColumnFormat(kind_of(frame[name]), is_index=True) for name in index}
        return cls(frame, formats={**formats, **of_index})

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy gets a revision of its own, since another process has given this one to another table."""
        return Table, (self.frame, self.left_out, self.formats)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def is_out(self) -> np.ndarray:
        """`left_out`, even if no row is."""
        return np.zeros(len(self), bool) if self.left_out is None else self.left_out

    def leaving_out(self, left_out: np.ndarray | None) -> "Table":
        return self._successor(Table(self.frame, left_out), ())

    def replacing(self, columns: Mapping[str, Any]) -> "Table":
        frame = self.frame.copy(deep=False)
        for name, values in columns.items():
            frame[name] = values
        return self._successor(Table(frame, self.left_out), columns)

    def renaming(self, old: str, new: str) -> "Table":
        return self._successor(Table(self.frame.rename(columns={old: new}), self.left_out), [old])

    def _successor(self, table: "Table", changed: Container[str]) -> "Table":
        table.numbering, table.formats = self.numbering, self.formats
        table._values |= {name: values for name, values in self._values.copy().items() if name not in changed}
        table._gaps |= {name: gaps for name, gaps in self._gaps.copy().items() if name not in changed}
        return table

    def labelled_frame(self) -> pd.DataFrame:
        """With each category's levels as text, since Parquet keeps the order of no others."""
        frame = self.frame.copy(deep=False)
        for name in (name for name, kind in self.kinds.items() if kind is Kind.CATEGORY):
            frame[name] = frame[name].cat.rename_categories(pd.Index(self.column(name).labels, dtype="str"))
        return frame

    def spelling(self, name: str) -> str:
        """`name` as the table spells it, if just one column differs from it only in case or padding."""
        if name in self.kinds:
            return name
        alike = [own for own in self.names if own.strip().casefold() == name.strip().casefold()]
        return alike[0] if len(alike) == 1 else name

    def require(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.kinds:
                near = get_close_matches(name, self.names, n=1)
                hint = f"Did you mean “{near[0]}”?" if near else f"The columns are {listed(self.names, 12)}."
                raise InputError(f"There is no column called “{name}”. {hint}")

    def column(self, name: str) -> Column:
        kind = self.kinds[name]
        if kind is not Kind.CATEGORY:
            return Column(name, kind)
        levels = self.frame[name].cat.categories.tolist()
        return Column(name, kind, tuple(v if isinstance(v, str | int | float) else str(v) for v in levels))

    def values(self, name: str) -> np.ndarray:
        """The column as floats, NaN where a cell is missing. Free text is 0 wherever there is any."""
        if name not in self._values:
            heed_cancel()
            column, kind = self.frame[name], self.kinds[name]
            if kind is Kind.NUMBER:
                self._values[name] = column.to_numpy(float)
            elif kind is Kind.DATE:
                self._values[name] = days_of(column.to_numpy())
            else:
                codes = column.array.codes if kind is Kind.CATEGORY else -column.isna().to_numpy(int)
                self._values[name] = np.where(codes < 0, np.nan, codes)
        return self._values[name]

    def codes(self, name: str) -> np.ndarray:
        """Equal cells as equal whole numbers from 0, and missing ones as -1."""
        if self.kinds[name] is Kind.CATEGORY:
            return self.memo(("codes", name), lambda: self.frame[name].cat.codes.to_numpy(int))
        is_number = self.kinds[name] is Kind.NUMBER
        return self.memo(("codes", name), lambda: pd.factorize(self.values(name) if is_number else self.frame[name])[0])

    def gaps(self, name: str) -> Gaps:
        if name not in self._gaps:
            values = self.values(name)
            with np.errstate(over="ignore", invalid="ignore"):
                whole = np.isfinite(values.sum())  # one quick pass settles most columns
            self._gaps[name] = NO_GAPS if whole else Gaps(int(np.isnan(values).sum()), int(np.isinf(values).sum()))
        return self._gaps[name]

    def glimpse(self, names: Sequence[str], rows: np.ndarray | None = None) -> np.ndarray:
        return glimpse_of([self.values(name) for name in names], range(len(self)) if rows is None else rows)

    @lazy
    def position(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    @lazy
    def kept(self) -> np.ndarray:
        """The rows that the user has not left out."""
        return np.arange(len(self)) if self.left_out is None else np.flatnonzero(~self.left_out)

    @lazy
    def overview(self) -> np.ndarray:
        """The glimpse of every column."""
        return self.glimpse(self.names)


def glimpse_of(values: Sequence[np.ndarray], rows: np.ndarray | range) -> np.ndarray:
    """A few evenly spread of `rows`, as columns × rows: enough to rule most questions out without a full pass."""
    picks = np.linspace(0, len(rows) - 1, min(len(rows), GLIMPSE)).round().astype(int)
    picks = picks if isinstance(rows, range) else rows[picks]
    return np.array([own[picks] for own in values]).reshape(len(values), len(picks))


def once_per_table(find: Callable[[Table, *A], T]) -> Callable[[Table, *A], T]:
    """Keeps each answer with the table, so no answer may refer to the table."""

    @wraps(find)
    def kept(table: Table, *arguments: *A) -> T:
        if (key := (find, *arguments)) not in table.memo:
            heed_cancel()
        return table.memo(key, lambda: find(table, *arguments))

    return kept
