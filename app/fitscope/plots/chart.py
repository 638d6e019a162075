"""A chart as plain data: what to draw, and what touching it would change."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fitscope.abridging import Boilerplate
from fitscope.data.kinds import Kind
from fitscope.data.table import Column
from fitscope.plots.marks import Colour, Mark

Point = tuple[float, float]
Cells = dict[str, float | str | None]


@dataclass(frozen=True)
class Change:
    """What a gesture asks for: settings of the spec, of the view, or an edit of the table."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    view: Mapping[str, Any] = field(default_factory=dict)
    edit: tuple[str, Mapping[str, Any]] | None = None


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    style: str = "number"  # or "whole", "percent", "log", "date", "hidden"
    names: tuple[str, ...] = ()  # of the positions 0, 1, …

    @property
    def meaning(self) -> object:
        """Equal for axes on which a position means the same."""
        return self.label, self.style, self.names

    @classmethod
    def around(cls, label: str, *values: Any, style: str = "number", pad: float = 0.06) -> "Axis":
        low, high = np.inf, -np.inf
        for array in map(np.ravel, values):
            usable = np.isfinite(array) & (array > 0) if style == "log" else np.isfinite(array)
            array = array if usable.all() else array[usable]
            if len(array):
                low, high = min(low, array.min()), max(high, array.max())
        low, high = (1.0, 1.0) if low > high else (float(low), float(high))
        if style == "percent" and high == low:
            high = low + 0.1
        if style == "log":
            margin = (high / low) ** pad if high > low else 2
            return cls(label, low / margin, high * margin, style)
        margin = pad * (high - low) if high - low > 1e-12 * abs(high) else 0.1 * abs(high) or 1
        return cls(label, low - margin, high + margin, style)

    @classmethod
    def of_column(cls, column: Column, *values: Any, pad: float = 0.06) -> "Axis":
        if column.kind is Kind.CATEGORY:
            return cls.of_names(column.name, column.labels)
        return cls.around(column.name, *values, style="date" if column.kind is Kind.DATE else "number", pad=pad)

    @classmethod
    def of_names(cls, label: str, names: Sequence[str], margin: float = 0.6) -> "Axis":
        return cls(label, -margin, len(names) - 1 + margin, names=tuple(names))


@dataclass(frozen=True, eq=False)
class Handle:
    """Something to drag: an outline, a point or, without `y`, a vertical line. `move` takes now and the start."""

    move: Callable[[Point, Point], Change]
    x: Any
    y: Any = None
    anywhere: bool = False  # a press anywhere in the panel takes hold of it


@dataclass(frozen=True, eq=False)
class Editor:
    """The cells that a position stands for, when a point is dragged there and when one is added there."""

    moved: Callable[[Point], Cells]
    added: Callable[[Point], Cells] | None = None


@dataclass(frozen=True, eq=False)
class Panel:
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    still: Sequence[Mark] = ()  # drawn underneath, and only again when this is another object
    title: str = ""
    square: bool = False  # both axes at the same scale
    shares_y: bool = False  # with the panel to its left, whose axis serves both, and which pans and zooms with it
    handle: Handle | None = None
    click: Callable[[Point, str], Change | None] | None = None  # takes the name of what is under the pointer
    editor: Editor | None = None


@dataclass(frozen=True)
class Option:
    """A control in the plot's header, for the field `name` of the view: a list of choices, or else a number."""

    name: str
    tip: str
    value: Any
    choices: tuple[tuple[Any, str], ...] = ()
    span: tuple[int, int] = (0, 0)
    prefix: str = ""
    settles: bool = False  # the plot chose `value` itself, and it must not change in the middle of a drag


@dataclass(frozen=True, eq=False)
class Chart:
    panels: Sequence[Panel]
    caption: str = ""
    options: Sequence[Option] = ()
    keys: Sequence[tuple[str, Colour]] = ()  # legend entries beyond those of the marks
    figure_keys: Sequence[tuple[str, Colour]] = ()  # and those that the window shows elsewhere, but a figure needs
    message: str = ""  # shown in place of panels
    headline: str = ""
    warns: bool = False  # the caption is a warning
    boilerplate: Boilerplate = ()  # what can best be cut from a long name

    def marks(self) -> Iterator[tuple[Panel, Mark]]:
        return ((panel, mark) for panel in self.panels for mark in (*panel.still, *panel.marks))


def named(names: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """Choices that stand for themselves."""
    return tuple((name, name) for name in names)
