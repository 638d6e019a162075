"""R's .rds and .RData files: their data frames, matrices and time series. Nothing in them is run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rdata.parser import CharFlags, RObject, RObjectType

from fitscope.data.kinds import Kind
from fitscope.data.reading.cells.durations import DAY, HOUR, MINUTE
from fitscope.data.reading.formats import typed
from fitscope.data.reading.formats.containers import choose_sheet
from fitscope.data.reading.formats.r_parsing import parse_r
from fitscope.data.reading.formats.typed import TypedTable, Variable
from fitscope.data.reading.limits import require_room
from fitscope.data.reading.model import Declared
from fitscope.data.reading.strings import TEXT, tidy
from fitscope.errors import InputError
from fitscope.progress import report, steps

_FAULTS = (ValueError, LookupError, TypeError, AssertionError, AttributeError, RuntimeError, EOFError, OverflowError)
_SECONDS = {"secs": 1, "mins": MINUTE, "hours": HOUR, "days": DAY, "weeks": 7 * DAY}
_UTF8, _LATIN1 = int(CharFlags.UTF8), int(CharFlags.LATIN1)
_ATOMS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
_BYTES_PER_BYTE = 30  # at worst: each short string becomes two Python objects


def read_r(
    stream: IO[bytes], wanted: str | int | None, encoding: str | None
) -> tuple[TypedTable, tuple[str, ...], str]:
    """The table that is `wanted`, or else the largest, with the names of all the tables and its own."""
    report("Reading the R file")
    data = stream.read()
    require_room(_BYTES_PER_BYTE * len(data))
    try:
        parsed = parse_r(data)
        tables = dict(_tables(_Value(parsed.object, encoding or parsed.extra.encoding or "utf-8"), ""))
        if not tables:
            raise InputError("The R file holds no data frame, matrix or time series.")
        name = max(tables, key=lambda name: tables[name].size)
        name = name if wanted is None or len(tables) == 1 else choose_sheet(tuple(tables), wanted)
        return typed.table_of(list(_variables(tables[name], name))), tuple(tables), name
    except InputError:
        raise
    except _FAULTS as error:
        raise InputError(
            f"The R file is damaged, or holds objects that fitscope cannot read ({error}). "
            "Save the table alone, with saveRDS(data.frame(x)), and open that."
        ) from error


@dataclass(frozen=True)
class _Value:
    """One of R's objects, and the encoding of those of its strings that name none."""

    node: RObject
    encoding: str

    @property
    def type(self) -> RObjectType:
        return self.node.info.type

    @property
    def size(self) -> int:
        return sum(item.size for _, item in self.items()) if self.type is RObjectType.VEC else np.size(self.node.value)

    def attribute(self, name: str) -> "_Value | None":
        return dict(replace(self, node=self.node.attributes).items()).get(name) if self.node.attributes else None

    def words(self, name: str) -> list[Any]:
        """The strings of an attribute; none if it has none."""
        found = self.attribute(name)
        return found.strings() if found else []

    def items(self) -> Iterator[tuple[str, "_Value"]]:
        """The named items of a list, or of the linked list that holds attributes and workspaces."""
        node = self.node
        if self.type is RObjectType.VEC:
            names = self.words("names") or [""] * len(node.value)
            yield from ((name or "", replace(self, node=item)) for name, item in zip(names, node.value, strict=True))
        while node.info.type is RObjectType.LIST:
            symbol = node.tag and (node.tag.referenced_object or node.tag)
            yield (symbol and self._text(symbol.value)) or "", replace(self, node=node.value[0])
            node = node.value[1]

    def strings(self) -> list[str | None]:
        return list(map(self._text, self.node.value)) if self.type is RObjectType.STR else []

    def numbers(self) -> np.ndarray:
        numbers = np.ma.filled(np.ma.asarray(self.node.value).astype(float), np.nan)
        return np.where(np.isnan(numbers), np.nan, numbers)  # R's NA is a NaN that signals

    def _text(self, node: RObject) -> str | None:
        encoding = "utf-8" if node.info.gp & _UTF8 else "cp1252" if node.info.gp & _LATIN1 else self.encoding
        return None if node.value is None else str(node.value.decode(encoding))


def _tables(value: _Value, name: str) -> Iterator[tuple[str, _Value]]:
    shape = value.attribute("dim")
    is_matrix = value.type in _ATOMS and (value.attribute("tsp") or (shape and shape.size == 2))
    if is_matrix or "data.frame" in value.words("class"):
        yield name, value
    elif value.type is RObjectType.LIST or (value.type is RObjectType.VEC and not value.words("class")):
        for number, (own, item) in enumerate(value.items(), 1):
            yield from _tables(item, f"{name}${own or number}".removeprefix("$"))


def _variables(table: _Value, name: str) -> Iterator[Variable]:
    if timing := table.attribute("tsp"):
        yield _clock(*timing.numbers())
    names = table.attribute("row.names") or _dimension_names(table, 0)
    # Names that are numbers are those of the rows in a larger table.
    if names and not all(re.fullmatch(r"[\d.]*", row or "") for row in names.strings()):
        yield Variable("", pa.array(names.strings(), TEXT), Declared(Kind.TEXT))
    if table.type is RObjectType.VEC:
        for own, column in steps("Reading the variables", list(table.items())):
            yield from _columns(own, column)
    else:
        yield from _columns("" if table.attribute("dim") else name or "value", table)


def _dimension_names(matrix: _Value, axis: int) -> _Value | None:
    names = matrix.attribute("dimnames")
    return names and list(names.items())[axis][1]


def _columns(name: str, value: _Value) -> Iterator[Variable]:
    """A matrix gives several, named as R prints them."""
    whole, shape = _variable(name, value), value.attribute("dim")
    if whole.cells is None or not shape or shape.size != 2 or (name and shape.numbers()[1] == 1):
        yield whole if not shape or shape.size <= 2 else Variable(name, None)
        return
    height, width = shape.numbers().astype(int)
    names = _dimension_names(value, 1)
    for at, own in enumerate((names and names.strings()) or [f"{'' if name else 'V'}{at + 1}" for at in range(width)]):
        yield replace(whole, name=f"{name}.{own}" if name else own or "", cells=whole.cells.slice(at * height, height))


def _variable(name: str, value: _Value) -> Variable:
    classes, declared = value.words("class"), Declared(description=tidy(" ".join(filter(None, value.words("label")))))
    if value.type not in _ATOMS:
        return Variable(name, None)
    if value.type is RObjectType.STR:
        codes = value.attribute("labels")
        labels = dict(zip(codes.strings(), codes.words("names"), strict=False)) if codes else {}
        return typed.labelled_strings(name, value.strings(), labels | dict.fromkeys(value.words("na_values")), declared)
    if "integer64" in classes:  # its bits are kept in those of a double
        whole = np.asarray(value.node.value, float).view(np.int64)
        return Variable(name, pa.array(whole, mask=whole == np.iinfo(np.int64).min), declared)
    numbers = value.numbers()
    cells = pa.array(numbers, from_pandas=True)
    if "factor" in classes:
        levels = value.words("levels")
        declared = replace(declared, kind=Kind.CATEGORY, levels=tuple(map(tidy, filter(None, levels))))
        cells = pa.array(levels, TEXT).take(pc.subtract(cells, 1).cast(pa.int64()))
    elif "Date" in classes or "POSIXct" in classes:
        cells = typed.timestamps(numbers * (DAY if "Date" in classes else 1))
    elif "difftime" in classes:
        cells = typed.durations(numbers * _SECONDS[value.words("units")[0]])
    elif value.type is RObjectType.LGL:
        cells = cells.cast(pa.bool_())
    else:
        declared = _as_haven_has_it(value, numbers, declared)
    return Variable(name, cells, declared)


def _as_haven_has_it(value: _Value, numbers: np.ndarray, declared: Declared) -> Declared:
    """The package haven keeps the value labels and missing codes of SPSS, Stata and SAS in attributes."""
    codes, span, labels = (value.attribute(name) for name in ("na_values", "na_range", "labels"))
    declared = typed.with_missing(
        declared, numbers, *(each.numbers().tolist() if each else [] for each in (codes, span))
    )
    if not labels or labels.type is RObjectType.STR:
        return declared
    by_code = dict(zip(labels.numbers().tolist(), labels.words("names"), strict=False))
    return typed.with_value_labels(declared, numbers, by_code)


def _clock(start: float, end: float, frequency: float) -> Variable:
    """The times of a series: dates if it goes by months or quarters of calendar years, and otherwise R's numbers."""
    times = np.linspace(start, end, round((end - start) * frequency) + 1)
    if frequency not in (2, 4, 12) or start < 1000:
        return Variable("time", pa.array(times))
    return Variable("time", pa.array(np.rint(12 * (times - 1970)).astype("datetime64[M]").astype("datetime64[ms]")))
