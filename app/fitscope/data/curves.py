"""The factors that bend a number or a date: its logarithm, a spline's pieces, and the calendar's cycles."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitscope.data.kinds import dates_of
from fitscope.data.terms import Factor, Rows, Syntax

YEAR, HARMONICS = 365.25, 3
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SECOND = 1 / 86_400  # by which a time that was rounded down is still on its hour


class Curve(Factor):
    @abstractmethod
    def at(self, x: np.ndarray) -> np.ndarray: ...

    @staticmethod
    def read(factors: Sequence["Curve"], cells: np.ndarray, rows: Rows, out: np.ndarray) -> None:
        x = cells[rows]
        for factor, own in zip(factors, out, strict=True):
            own[:] = factor.at(x)


@dataclass(frozen=True)
class Log(Curve):
    feature: str
    shift: int
    centre: float
    scale: float = 1.0
    kind = "log"

    def at(self, x: np.ndarray) -> np.ndarray:
        return np.log(np.where(x + self.shift > 0, x + self.shift, np.nan))

    @property
    def label(self) -> str:
        return f"log({'1 + ' if self.shift else ''}{self.feature})"

    def expression(self, syntax: Syntax) -> str:
        return syntax.functions["log"].format(("1+" if self.shift else "") + syntax.number(self.feature))


@dataclass(frozen=True)
class Piece(Curve):
    """What one knot adds to a natural cubic spline. Knots are shares of the way from `low` across `span`."""

    feature: str
    number: int
    low: float
    span: float
    knot: float
    last: float  # of the inner ones

    def at(self, x: np.ndarray) -> np.ndarray:
        way = (x - self.low) / self.span
        inside = way.clip(max=1)  # past the end the cubes cancel to a line
        own, last = ((inside - knot).clip(0) ** 3 / (1 - knot) for knot in (self.knot, self.last))
        return own - last + 3 * (self.last - self.knot) * (way - inside)

    @property
    def label(self) -> str:
        return f"spline({self.feature})[{self.number}]"

    def expression(self, syntax: Syntax) -> str:
        way, positive = f"({syntax.number(self.feature)}-({self.low:.17G}))/{self.span:.17G}", syntax.functions["plus"]
        beyond = positive.format(f"{way}-1")
        own, last = (
            f"{positive.format(f'{way}-{beyond}-{knot:.17G}')}{syntax.power}3/{1 - knot:.17G}"
            for knot in (self.knot, self.last)
        )
        return f"({own}-{last}+{3 * (self.last - self.knot):.17G}*{beyond})"


@dataclass(frozen=True)
class Period(Curve):
    """1 in one month, quarter, weekday or hour. Nothing is known of one that the training rows lacked."""

    feature: str
    unit: str
    value: int
    seen: tuple[int, ...]
    kind = "season"

    def at(self, x: np.ndarray) -> np.ndarray:
        return periods(x, self.unit)

    @staticmethod
    def read(factors: Sequence["Period"], cells: np.ndarray, rows: Rows, out: np.ndarray) -> None:  # type: ignore[override]
        by_unit = {factor.unit: factor for factor in factors}
        known = {
            unit: np.where(np.isin(own := one.at(cells[rows]), one.seen), own, np.nan) for unit, one in by_unit.items()
        }
        for factor, flags in zip(factors, out, strict=True):
            flags[:] = (known[factor.unit] == factor.value) + 0 * known[factor.unit]

    @property
    def label(self) -> str:
        return f"season({self.feature})[{period_name(self.unit, self.value)}]"

    def expression(self, syntax: Syntax) -> str:
        write, days = syntax.functions, f"({syntax.number(self.feature)}+{_SECOND:.17G})"
        month = write["month"].format(days)
        period = {
            "month": month,
            "quarter": write["floor"].format(f"({month}+2)/3"),
            "weekday": write["mod"].format(f"{write['floor'].format(days)}+3", 7),
            "hour": write["floor"].format(f"24*{write['mod'].format(days, 1)}"),
        }[self.unit]
        return write["equals"].format(period, self.value)


@dataclass(frozen=True)
class Wave(Curve):
    feature: str
    function: str  # "sin" or "cos"
    cycles: int  # in a year
    kind = "season"

    def at(self, x: np.ndarray) -> np.ndarray:
        return getattr(np, self.function)(2 * math.pi * self.cycles / YEAR * x)

    @property
    def label(self) -> str:
        return f"season({self.feature})[{self.function} {self.cycles}]"

    def expression(self, syntax: Syntax) -> str:
        angle = f"{2 * math.pi * self.cycles / YEAR:.17G}*{syntax.number(self.feature)}"
        return syntax.functions[self.function].format(angle)


CURVES: dict[str, type[Curve]] = {kind.__name__.lower(): kind for kind in (Log, Piece, Period, Wave)}


def pieces(feature: str, values: np.ndarray, count: int) -> list[Piece]:
    """With `count` inner knots, at quantiles of the sorted distinct `values`."""
    low, span = float(values[0]), float(values[-1] - values[0])
    knots = ((np.quantile(values, np.linspace(0, 1, count + 2)) - low) / span).tolist()
    return [Piece(feature, at + 1, low, span, knots[at], knots[-2]) for at in range(count)]


def seasons(feature: str, days: np.ndarray) -> list[Curve]:
    """The cycles that the sorted distinct `days` are close enough to show, and run long enough to repeat."""
    step, span = (float(np.median(np.diff(days))), days[-1] - days[0]) if len(days) > 1 else (0, 0)
    repeats = span >= 1.5 * YEAR - step
    units = {
        "quarter": repeats and 45 < step < 200,
        "month": repeats and 27 < step <= 45,
        "weekday": step < 5 and span >= 13,
        "hour": step < 0.6 and span >= 1.9,
    }
    found: list[Curve] = []
    for unit in filter(units.get, units):
        seen = tuple(np.unique(periods(days, unit)).astype(int).tolist())
        found += [Period(feature, unit, value, seen) for value in seen[1:]]
    if repeats and step <= 27:
        found += [Wave(feature, function, n) for n in range(1, HARMONICS + 1) for function in ("sin", "cos")]
    return found


def periods(days: np.ndarray, unit: str) -> np.ndarray:
    """Months and quarters count from 1, hours from 0, and weekdays from Monday's 0."""
    days = days + _SECOND
    if unit in ("weekday", "hour"):
        return (np.floor(days) + 3) % 7 if unit == "weekday" else np.floor(days % 1 * 24)
    month = dates_of(np.floor(days).clip(-7e5, 2.9e6)).astype("datetime64[M]").astype(np.int64) % 12
    return np.where(np.isnan(days), np.nan, (month if unit == "month" else month // 3) + 1)


def period_name(unit: str, value: int) -> str:
    if unit in ("month", "weekday"):
        return (MONTHS if unit == "month" else WEEKDAYS)[value - (unit == "month")]
    return f"Q{value}" if unit == "quarter" else f"{value:02}:00"
