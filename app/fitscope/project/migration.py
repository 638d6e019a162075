"""Bringing a project of an earlier format up to date, so that its models predict as they did."""

from typing import Any

from fitscope.data.kinds import Kind
from fitscope.data.reading.cells.durations import DAY
from fitscope.data.table import Table
from fitscope.project import format_1, logged_columns
from fitscope.project.edits import Edit, names_over_time

FORMAT = 2


def migrate(saved: dict[str, Any], arrays: dict[str, Any], table: Table) -> Table:
    if saved["format"] > 1:
        return table
    for spec in [saved["spec"], *saved["pins"], *(model["spec"] for model in saved["models"])]:
        spec |= format_1.choices(table, spec)
    for number, model in enumerate(saved["models"]):
        model |= {"family": "classes" if model["target"][2] else "gaussian", "df_resid": model.get("freedom")}
        model |= {"covariance": "classical", "covariance_name": "classical", "noise": None}
        for old, new in {"weights": "coefficients", "lines": "kept", "spread": "cov_factor"}.items():
            if (array := arrays.pop(f"models/{number}/{old}", None)) is not None:
                arrays[f"models/{number}/{new}"] = array
    table = logged_columns.to_terms(saved, arrays, table)
    saved["view"]["tab"], source = str(saved["view"].get("tab")).lower(), saved["source"]
    source["asked"]["missing_codes"] = []  # 999 was a number, and stays one when the file is read again
    if not (source["formats"] or source["recipe"]):  # a DataFrame, whose durations became days
        edits = [Edit(**edit) for edit in saved["edits"]]
        numbers = [names_over_time(name, edits)[0] for name, kind in table.kinds.items() if kind is Kind.NUMBER]
        source["formats"] = {name: {"kind": "number", "seconds": DAY} for name in numbers}
    return table
