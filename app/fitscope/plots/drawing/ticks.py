"""Where an axis has ticks, and what they say."""

import math
from collections.abc import Callable

import numpy as np

from fitscope.data.kinds import date_text, dates_of, days_of
from fitscope.plots.chart import Axis
from fitscope.wording import number

Ticks = list[tuple[float, str]]
CALENDAR = {"M": (30.44, (1, 2, 3, 6)), "D": (1, (1, 2, 7, 14)), "h": (1 / 24, (1, 3, 6, 12)),
            "m": (1 / 1440, (1, 5, 15, 30)), "s": (1 / 86400, (1, 5, 15, 30))}  # fmt: skip


def ticks(axis: Axis, low: float, high: float, pixels: float, size: Callable[[str], float]) -> Ticks:
    """As many as fit comfortably between `low` and `high`, given the `size` that a label takes along the axis."""
    if axis.style == "hidden" or not high > low:
        return []
    found: Ticks = []
    for count in range(max(int(pixels / 34), 4), 0, -1):
        found = [tick for tick in _about(count, axis, low, high) if low <= tick[0] <= high]
        gap = min(np.diff([at for at, _ in found]), default=high - low) * pixels / (high - low)
        if max((size(text) for _, text in found), default=0) + 14 <= gap:
            break
    return found


def text_at(axis: Axis, value: float) -> str:
    if axis.names:
        return axis.names[int(np.clip(round(value), 0, len(axis.names) - 1))]
    if axis.style == "date":
        return date_text(dates_of(value))
    return f"{value:.1%}" if axis.style == "percent" else f"{value:.6g}"


def _about(count: int, axis: Axis, low: float, high: float) -> Ticks:
    if axis.style == "date" and max(abs(low), abs(high)) < 3e6:
        return _dates(count, low, high)
    if axis.style == "log":
        return _logarithmic(count, low, high)
    values, step = _even(count, low, high, least=1 if axis.style == "whole" else 0)
    if axis.style == "percent":
        return [(value, f"{100 * value:.6g}%") for value in values if 0 <= value <= 1 + 1e-9]
    return [(value, _digits(value, step, max(abs(low), abs(high)))) for value in values]


def _even(count: int, low: float, high: float, least: float = 0) -> tuple[list[float], float]:
    rough = max((high - low) / count, least, 1e-14 * max(abs(low), abs(high)))
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= rough * (1 - 1e-9))
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)], step


def _digits(value: float, step: float, largest: float) -> str:
    if value == 0:
        return "0"
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e4, "k")):
        if size <= largest < 1e12 and step >= size / 100:
            return f"{value / (1e3 if suffix == 'k' else size):.6g}{suffix}"
    if largest >= 1e12 or step < 1e-5:
        return number(value, max(math.ceil(math.log10(largest / step)) + 1, 1))
    return f"{value:.{max(-math.floor(math.log10(step) + 1e-9), 0)}f}"


def _logarithmic(count: int, low: float, high: float) -> Ticks:
    low, high = max(low, -300), min(high, 300)
    if high - low < 1.1:
        values, step = _even(count, 10**low, 10**high)
        return [(math.log10(value), _digits(value, step, 10**high)) for value in values if value > 0]
    multiples = (1, 2, 5) if 3 * (high - low) <= count + 1 else (1, 3) if 2 * (high - low) <= count + 1 else (1,)
    stride = math.ceil((high - low) / count)
    decades = [decade for decade in range(math.floor(low), math.ceil(high) + 1) if decade % stride == 0]
    return [(decade + math.log10(m), number(m * 10.0**decade, 3)) for decade in decades for m in multiples]


def _dates(count: int, low: float, high: float) -> Ticks:
    rough = (high - low) / count
    unit, step = "Y", int(_even(count, low / 365.25, high / 365.25, least=1)[1])
    for name, (days, steps) in CALENDAR.items():
        if fitting := [multiple for multiple in steps if multiple * days >= rough]:
            unit, step = name, fitting[0]
    first, last = (int(dates_of(end).astype(f"datetime64[{unit}]").astype(int)) for end in (low, high))
    offset = 1970 if unit == "Y" else 0
    dates = np.arange(first - (first + offset) % step, last + 1, step).astype(f"datetime64[{unit}]")
    seconds = dates.astype("datetime64[s]")
    texts = map(str, dates) if unit in "YMD" else (str(time)[5 : 19 if unit == "s" else 16] for time in seconds)
    return [(float(at), text.replace("T", " ")) for at, text in zip(days_of(seconds), texts, strict=True)]
