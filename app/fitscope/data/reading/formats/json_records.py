"""JSON: a list of records, a record on each line, or a table as pandas and web services wrap it."""

import json
import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from fitscope.data.reading.cells.durations import DAY
from fitscope.data.reading.formats.containers import SAVE_AS, choose_sheet
from fitscope.data.reading.formats.delimited import BLOCK_BYTES, HEAD_BYTES, Chunks
from fitscope.data.reading.formats.typed import TypedTable, Variable, as_index, table_of
from fitscope.data.reading.layout.names import unique_names
from fitscope.data.reading.limits import require_room, require_width
from fitscope.data.reading.model import UNDECLARED, Declared
from fitscope.data.reading.strings import TEXT, mentions
from fitscope.errors import InputError
from fitscope.progress import report, steps

_START = re.compile(rb'\s*(\[\s*)*\{\s*"[^\n]*?"\s*:|\s*\[\s*\[|\s*(\[\s*\]|\{\s*\})\s*$')
_WHOLE = re.compile(r"-?[0-9]{1,15}")
_SPACE = re.compile(r"\s*")
_TIME = r"\w*date|time\w*|datetime|at$|modified"
_INDEX = ""  # the name of pandas' index
_BYTES_PER_BYTE = 12
_DEEPEST = 3  # at which a table is looked for

Columns = dict[str, list[Any]]


def is_json(chunks: Chunks) -> bool:
    return bool(_START.match(next(chunks(HEAD_BYTES), b"")))


def read_json(chunks: Chunks, wanted: str | int | None) -> tuple[TypedTable, tuple[str, ...], str]:
    """The table that is `wanted`, or else the one called data or the largest, with all their names and its own."""
    data = bytearray()
    for chunk in chunks(BLOCK_BYTES):
        report("Reading the file")
        data += chunk
        require_room(_BYTES_PER_BYTE * len(data))
    try:
        values = list(_values(data.decode()))
        tables = dict(_tables(values[0], "") if len(values) == 1 else ()) or {"": _of_records(values)}
    except (ValueError, RecursionError) as error:
        raise InputError(f"The JSON file is damaged or incomplete ({error}).") from error
    name = max(tables, key=lambda name: (name.endswith("data"), sum(map(len, tables[name].values()))))
    name = name if wanted is None or len(tables) == 1 else choose_sheet(tuple(tables), wanted)
    if not tables[name]:
        raise InputError(f"The JSON file holds no list of records. {SAVE_AS}")
    index = _index(tables[name].pop(_INDEX)) if _INDEX in tables[name] else []
    variables = [_variable(*column) for column in steps("Reading the columns", list(tables[name].items()))]
    if not any(each.cells is not None and each.cells.type in (pa.int64(), pa.float64()) for each in variables):
        variables = [Variable(each.name, each.cells) for each in variables]  # with all in quotes, quotes say nothing
    return table_of([*index, *variables]), tuple(tables), name


def _values(text: str) -> Iterator[Any]:
    """One for a whole document, and one for each line of JSON Lines."""
    # A call to Python for each record lets other threads run, and Cancel be heard.
    decoder, end = json.JSONDecoder(object_hook=_reporting), 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        value, end = decoder.raw_decode(text, start)
        yield value


def _reporting(record: dict[str, Any]) -> dict[str, Any]:
    report("Reading the records")
    return record


def _tables(value: Any, name: str, depth: int = 0) -> Iterator[tuple[str, Columns]]:
    if columns := _columns(value):
        yield name, columns
    elif isinstance(value, dict | list) and depth < _DEEPEST:
        for key, item in value.items() if isinstance(value, dict) else islice(enumerate(value), 10):
            yield from _tables(item, f"{name}.{key}".removeprefix("."), depth + 1)


def _columns(value: Any) -> Columns | None:
    """`value` as a table, if it is one."""
    if isinstance(value, list) and _all(value, dict):
        return _of_records(value)
    if isinstance(value, list) and _all(value, list) and not any(isinstance(cell, dict) for cell in value[0]):
        has_names = _all(value[0], str) and len(value) > 1
        return _of_rows(value[0], value[1:]) if has_names else _of_rows([], value)
    if not (isinstance(value, dict) and value):
        return None
    parts = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list) and _all(value["data"], list):
        has_index = isinstance(value.get("index"), list) and len(value["index"]) == len(value["data"])
        return ({_INDEX: value["index"]} if has_index else {}) | _of_rows(value["columns"], value["data"])
    if isinstance(schema := value.get("schema"), dict) and schema.get("primaryKey") == ["index"]:
        columns = _columns(value.get("data")) or {}
        return {_INDEX if name == "index" else name: cells for name, cells in columns.items()}
    if _all(parts, list) and len(set(map(len, parts))) == 1 and not any(_all(part, dict) for part in parts):
        return dict(value)
    if _all(parts, dict) and not any(isinstance(cell, list) for part in parts for cell in part.values()):
        is_by_row = _as_index(list(value)) > _as_index(list(parts[0]))
        by_column = {name: list(part.values()) for name, part in value.items()}
        are_alike = all(list(part) == list(parts[0]) for part in parts)
        index, columns = (parts[0], by_column) if are_alike and not is_by_row else (value, _of_records(parts))
        return {_INDEX: [int(key) if _WHOLE.fullmatch(key) else key for key in index], **columns}
    return None


def _as_index(keys: list[str]) -> tuple[bool, bool, int]:
    """How much `keys` look like those of rows, rather than the names of columns."""
    are_numbered = all(key.lstrip("-")[:1].isdigit() for key in keys)
    return are_numbered, keys[:1] == ["0"] and are_numbered, len(keys)


def _index(cells: list[Any]) -> list[Variable]:
    keys = _variable("date", cells).cells  # numbers may be dates
    if keys is None or (declared := as_index(keys.type)) is None:
        return []
    are_words = declared.kind and not all(str(cell).lstrip("-")[:1].isdigit() for cell in cells)
    return [Variable(_INDEX, keys, declared if are_words else UNDECLARED)]


def _all(values: list[Any], kind: type) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _of_rows(names: list[Any], rows: list[list[Any]]) -> Columns:
    width = max(map(len, rows))
    names = unique_names([*map(str, names), *[""] * (width - len(names))])[0]
    return {name: [row[at] if at < len(row) else None for row in rows] for at, name in enumerate(names)}


def _of_records(records: list[Any]) -> Columns:
    """A record within a record gives columns such as address.city."""
    if not _all(records, dict):
        return _of_rows([], records) if _all(records, list) and all(records) else {}
    columns: Columns = {}
    keys = dict.fromkeys(key for record in records for key in record)
    require_width(len(keys))
    require_room(16 * len(keys) * len(records))
    for key in steps("Reading the fields", list(keys)):
        cells = [record.get(key) for record in records]
        if {dict, type(None)} >= set(map(type, cells)) and any(cells):
            columns |= {f"{key}.{name}": own for name, own in _of_records([cell or {} for cell in cells]).items()}
        else:
            columns[key] = cells
    return columns


def _variable(name: str, cells: list[Any]) -> Variable:
    types = set(map(type, cells)) - {type(None)}
    if types & {list, dict}:
        return Variable(name, None)
    if types == {str}:
        return Variable(name, _text(cells), Declared(is_quoted=True))
    largest = max((abs(cell) for cell in cells if type(cell) is int), default=0) if int in types else 0
    if types == {int} and _are_milliseconds(name, cells, largest):
        return Variable(name, pa.array(cells, pa.timestamp("ms")))  # as pandas and JavaScript write dates
    is_plain = types == {bool} or (types <= {int, float} and largest < 2**53)
    return Variable(name, pa.array(cells) if is_plain else _text([c if c is None else str(c) for c in cells]))


def _are_milliseconds(name: str, cells: list[int | None], largest: int) -> bool:
    """Whether these are Unix times: whole days or, if the name fits, recent or whole seconds (not 201811021230)."""
    if not 1e10 < largest < 1e14:
        return False
    step = math.gcd(*filter(None, cells))
    return step % (1000 * DAY) == 0 or (mentions(name, _TIME) and (5e11 < largest < 5e12 or step % 1000 == 0))


def _text(cells: list[str | None]) -> pa.Array:
    try:
        return pa.array(cells, TEXT)
    except UnicodeEncodeError:  # half of an emoji, where a service cut a text short
        return pa.array([cell and cell.encode(errors="replace") for cell in cells], TEXT)
