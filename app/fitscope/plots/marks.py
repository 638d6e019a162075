"""What a chart is made of. Positions are in the axes' own units; sizes are in pixels."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

Colour = str | int  # a role in the theme, or a position in its palette


@dataclass(frozen=True, eq=False)
class Mark:
    _: KW_ONLY
    colour: Colour = "accent"
    opacity: float = 1.0
    name: str = ""  # shown on hover, and in saved numbers
    legend: bool = False
    lingers: bool = False  # as a faint ghost, once the fit has changed


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """NaN breaks it. A `y` with several lines draws each against the same `x`."""

    x: np.ndarray
    y: np.ndarray
    width: float = 2.0
    _: KW_ONLY
    dashed: bool = False
    names: Sequence[str] = ()  # of those several lines

    @classmethod
    def through(cls, points: np.ndarray, width: float = 1, **style: Any) -> "Line":
        """`points` holds the x values, and then the y values."""
        return cls(points[0], points[1], width, **style)


@dataclass(frozen=True, eq=False)
class Band(Mark):
    x: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class Shape(Mark):
    """A filled outline."""

    x: np.ndarray
    y: np.ndarray


@dataclass(frozen=True, eq=False)
class Points(Mark):
    """Those that have `rows` are rows of the table, which can be selected and edited."""

    x: np.ndarray
    y: np.ndarray
    rows: np.ndarray | None = None
    classes: np.ndarray | None = None  # colours each point by its class
    _: KW_ONLY
    labels: Sequence[str] = ()  # of the classes
    pinned: bool = False  # those off the plot are drawn on its edge
    size: float | None = None  # None: smaller the more there are
    hollow: bool = False
    areas: np.ndarray | None = None  # relative to each other

    @classmethod
    def one(cls, at: Sequence[float] | np.ndarray, size: float, **style: Any) -> "Points":
        return cls(np.array([at[0]]), np.array([at[1]]), size=size, **style)


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    left: Any
    right: Any
    bottom: Any
    top: Any
    colours: Sequence[Colour] = ()
    names: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Squares(Mark):
    """Each has the stretch from `y` to `fitted` for a side, and is square on screen."""

    x: np.ndarray
    y: np.ndarray
    fitted: np.ndarray


@dataclass(frozen=True, eq=False)
class Grip(Mark):
    """A knob, which shows where to take hold."""

    x: float
    y: float


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A line across the whole panel, at `x` or at `y`."""

    x: float | None = None
    y: float | None = None
    label: str = ""
    width: float = 1.0
    dashed: bool = False
    grip: bool = False


@dataclass(frozen=True, eq=False)
class Shade(Mark):
    """The panel's whole height between two values of x."""

    left: float
    right: float


@dataclass(frozen=True, eq=False)
class Rug(Mark):
    """Ticks along the bottom."""

    x: np.ndarray


@dataclass(frozen=True, eq=False)
class Text(Mark):
    x: float
    y: float
    text: str
    room: tuple[float, float] = (1, 1)  # its greatest width and height, in the axes' units
    box: Colour | None = None
    is_stub: bool = False  # a dashed box, with more behind it


@dataclass(frozen=True, eq=False)
class EndLabels(Mark):
    """Names beside the ends of curves, moved apart so that none overlap. The first have priority."""

    x: float
    y: np.ndarray
    names: Sequence[str]
    colours: Sequence[Colour]
    on_right: bool


@dataclass(frozen=True, eq=False)
class Field(Mark):
    """A grid of cells, each tinted with its colour by its strength from 0 to 1. The first row is the lowest."""

    x: tuple[float, float]
    y: tuple[float, float]
    colours: np.ndarray  # positions in the palette
    strength: np.ndarray
    smooth: bool = False
    values: np.ndarray | None = None  # the numbers behind it
