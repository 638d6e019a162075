"""Format 1 took logarithms in the table. They become terms of its models, which then predict as they did."""

from typing import Any

import numpy as np

from fitscope.data.kinds import Kind
from fitscope.data.reading import convert
from fitscope.data.shapes import Shape, quote
from fitscope.data.table import Table

Saved = dict[str, Any]


def to_terms(saved: Saved, arrays: Saved, table: Table) -> Table:
    """A logged column that was changed further, or that does more than a term can, becomes a formula column."""
    edits, specs = saved["edits"], [saved["spec"], *saved["pins"], *(model["spec"] for model in saved["models"])]
    for at in reversed([at for at, edit in enumerate(edits) if edit["action"] == "logarithm"]):
        plain = edits[at]["arguments"]["column"]
        name, later = f"log({plain})", list[Saved]()
        for edit in edits[at + 1 :]:
            if edit["arguments"].get("column") == name:
                name, later = edit["arguments"].get("name", name).strip(), [*later, edit]
        values, free = _unlogged(convert(table.frame[name], Kind.NUMBER).to_numpy(float)), plain
        while free in table.kinds:  # another column has taken its name since
            free += "′"
        if (
            free != plain
            or any(edit["action"] != "rename" for edit in later)
            or not all(_takes_term(spec, name) for spec in specs)
        ):
            edits[at] |= {
                "action": "formula",
                "arguments": {"column": f"log({plain})", "formula": f"log({quote(free)})"},
            }
            renaming = {
                "action": "rename",
                "arguments": {"column": plain, "name": free},
                "text": f"Kept {plain} as {free}",
            }
            edits[at:at] = [] if free == plain else [renaming]
            table = table.replacing({free: values})
            continue
        table = table.replacing({name: values}).renaming(name, plain)
        edits[at:] = [edit for edit in edits[at + 1 :] if not any(edit is own for own in later)]
        for spec in specs:
            _change_spec(spec, name, plain)
        for number, model in enumerate(saved["models"]):
            _change_model(model, arrays, f"models/{number}/", name, plain)
    return table


def _takes_term(spec: Saved, name: str) -> bool:
    is_logged = str(Shape(name, "log")) in spec.get("terms", ()) or (spec["target"] == name and spec.get("log_target"))
    is_classes = spec["target"] == name and spec.get("task") == "classification" and spec.get("model") == "forest"
    return not (is_logged or is_classes or spec.get("order_by") == name)


def _unlogged(logs: np.ndarray) -> np.ndarray:
    """As they were written, where rounding has the same logarithm."""
    values = np.exp(logs)
    written = np.array([float(f"{value:.13g}") for value in values.tolist()])
    return np.where(np.log(written) == logs, written, values)


def _change_spec(spec: Saved, name: str, plain: str) -> None:
    if spec["target"] == name:
        spec |= {"target": plain, "log_target": True}
    else:
        spec["terms"] = [*spec.get("terms", ()), str(Shape(plain, "log"))]
    spec["features"] = spec.get("features") and [plain if own == name else own for own in spec["features"]]


def _change_model(model: Saved, arrays: Saved, folder: str, name: str, plain: str) -> None:
    for at, column in enumerate([model["target"], *model["features"]], -1):
        if column[0] != name:
            continue
        column[0] = plain
        if at < 0:
            continue
        for end in (arrays[f"{folder}low"], arrays[f"{folder}high"]):
            end[at : at + 1] = _unlogged(end[at : at + 1])
        if f"{folder}source" in arrays:
            factor = int(np.flatnonzero(arrays[f"{folder}source"] == at)[0])
            learned = {key: float(arrays[folder + key][factor]) for key in ("centre", "scale")}
            model.setdefault("curves", {})[str(factor)] = ["log", {"feature": plain, "shift": 0, **learned}]
        else:
            value, child, feature = (arrays[f"{folder}trees/{key}"] for key in ("value", "child", "feature"))
            splits = (child != 0) & (feature == at) & np.isfinite(value)
            value[splits] = np.exp(value[splits]) * (1 + 1e-14)  # a row right on a threshold still goes left
