"""Bringing the `project.json` of an earlier format up to date, so that its models predict as they did."""

from typing import Any

from fitscope.data.kinds import Kind
from fitscope.data.reading.cells.durations import DAY
from fitscope.data.table import Table
from fitscope.project.edits import Edit

FORMAT = 2


def migrated(saved: dict[str, Any], table: Table) -> dict[str, Any]:
    return _from_format_1(saved, table) if saved["format"] == 1 else saved


def _from_format_1(saved: dict[str, Any], table: Table) -> dict[str, Any]:
    source = saved["source"]
    source["asked"]["missing_codes"] = []  # 999 was a number, and stays one when the file is read again
    if not (source["formats"] or source["recipe"]):  # a DataFrame, whose durations became days
        numbers = [name for name, kind in table.kinds.items() if kind is Kind.NUMBER]
        for edit in reversed(saved["edits"]):
            earlier = {new: old for old, new in Edit(**edit).renaming.items()}
            numbers = [earlier.get(name, name) for name in numbers]
        source["formats"] = {name: {"kind": "number", "seconds": DAY} for name in numbers}
    return saved
