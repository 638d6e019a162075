"""The numbers behind a chart, as one long table."""

from typing import Any

import numpy as np
import pandas as pd

from fitscope.data.kinds import dates_of
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.marks import Band, Bars, Field, Line, Mark, Points, Rug, Rule, Shade, Shape, Squares, Text
from fitscope.progress import steps

ORDER = ("panel", "series", "mark", "label", "row", "x", "x_to", "x_label", "y", "y_to", "y_label", "class", "value")


def chart_numbers(chart: Chart) -> pd.DataFrame:
    """A row for each point, vertex, bar or cell. Only the columns that the chart's marks fill are there."""
    parts = []
    for panel, mark in steps("Collecting the numbers", list(chart.marks())):
        if not (columns := _columns(mark, [name for name, _ in chart.keys])):
            continue
        flat = np.broadcast_arrays(*map(np.atleast_1d, columns.values()))
        part = pd.DataFrame({name: values.ravel() for name, values in zip(columns, flat, strict=True)})
        part = part.dropna(subset=part.columns.intersection(["x", "y"]))  # the breaks in a line
        for side in ("x", "y"):
            part = _in_units(part, side, getattr(panel, side), isinstance(mark, Bars))
        names = {"series": mark.name, "mark": type(mark).__name__.lower(), "panel": _name_of(panel, chart)}
        parts.append(part.assign(**{key: name for key, name in names.items() if name and key not in part}))
    frame = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["x", "y"])
    frame = frame[[name for name in ORDER if name in frame]]
    return frame.rename(columns={side: _heading(side, chart) for side in ("x", "y")})


def _columns(mark: Mark, classes: list[str]) -> dict[str, Any]:
    """Arrays that broadcast against each other."""
    match mark:
        case Points():
            rows = {} if mark.rows is None else {"row": mark.rows + 1}
            return {"x": mark.x, "y": mark.y, **rows} | (
                {} if mark.classes is None else _classes(mark.classes, classes)
            )
        case Line() if np.ndim(mark.y) == 2:
            names = mark.names or [f"{mark.name} {line + 1}".strip() for line in range(len(mark.y))]
            return {"series": np.array(names, object)[:, None], "x": mark.x, "y": mark.y}
        case Line() | Shape():
            return {"x": mark.x, "y": mark.y}
        case Squares():
            return {"x": mark.x, "y": mark.y, "y_to": mark.fitted}
        case Band():
            return {"x": mark.x, "y": mark.low, "y_to": mark.high}
        case Bars():
            labels = {"label": np.array(mark.names, object)} if len(mark.names) else {}
            return {"x": mark.left, "x_to": mark.right, "y": mark.bottom, "y_to": mark.top, **labels}
        case Rule():
            return ({"y": mark.y} if mark.x is None else {"x": mark.x}) | ({"label": mark.label} if mark.label else {})
        case Shade():
            return {"x": mark.left, "x_to": mark.right}
        case Rug():
            return {"x": mark.x}
        case Text():
            return {"x": mark.x, "y": mark.y, "label": mark.text}
        case Field():
            height, width = mark.strength.shape
            x, y = np.linspace(*mark.x, 2 * width + 1)[1::2], np.linspace(*mark.y, 2 * height + 1)[1::2, None]
            values = {"x": x, "y": y, "value": mark.strength if mark.values is None else mark.values}
            return values | (_classes(mark.colours, classes) if classes else {})
    return {}


def _classes(codes: np.ndarray, labels: list[str]) -> dict[str, np.ndarray]:
    """A chart with too many classes for a legend has no names for them, so they are counted from 1."""
    return {"class": _named(codes, labels) if labels else codes + 1}


def _named(positions: Any, names: Any) -> np.ndarray:
    places = np.nan_to_num(np.round(positions), nan=-1).astype(int)
    return np.array([*names, None], object)[np.where((places >= 0) & (places < len(names)), places, -1)]


def _in_units(part: pd.DataFrame, side: str, axis: Axis, is_bar: bool) -> pd.DataFrame:
    """Dates as dates, and a name beside each position on an axis of names."""
    ends = part.columns.intersection([side, f"{side}_to"])
    if axis.style == "date":
        return part.assign(**{name: dates_of(part[name].to_numpy()) for name in ends})
    if axis.names and len(ends):
        middle = part[ends].mean(axis="columns") if is_bar else part[side]
        return part.assign(**{f"{side}_label": _named(middle.to_numpy(), axis.names)})
    return part


def _name_of(panel: Panel, chart: Chart) -> str:
    return (panel.title or panel.x.label or str(chart.panels.index(panel) + 1)) if len(chart.panels) > 1 else ""


def _heading(side: str, chart: Chart) -> str:
    label = shared_label(chart, side)
    return f"{side}: {label}" if label else side


def shared_label(chart: Chart, side: str) -> str:
    """What the panels call their "x" or "y" axis, or "" if they differ."""
    labels = {getattr(panel, side).label for panel in chart.panels} - {""}
    return labels.pop() if len(labels) == 1 else ""
