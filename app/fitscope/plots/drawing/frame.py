"""From the axes' units to pixels, and back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF

from fitscope.abridging import Boilerplate
from fitscope.plots.chart import Axis, Point
from fitscope.plots.theme import Theme

FAR = 1e5  # pixels; Qt's stroking slows down and then fails on coordinates much larger


def linear(axis: Axis, values: Any) -> Any:
    """Positions on a scale of equal steps."""
    return np.log10(np.maximum(values, 1e-300)) if axis.style == "log" else values


def natural(axis: Axis, position: float) -> float:
    return float(10 ** min(position, 300) if axis.style == "log" else position)


@dataclass(frozen=True)
class Frame:
    x: Axis
    y: Axis
    x_range: tuple[float, float]  # on the linear scale
    y_range: tuple[float, float]
    width: float
    height: float
    theme: Theme
    boilerplate: Boilerplate = ()

    def across(self, x: Any) -> Any:
        low, high = self.x_range
        return (linear(self.x, x) - low) * (self.width / (high - low))

    def down(self, y: Any) -> Any:
        low, high = self.y_range
        return (high - linear(self.y, y)) * (self.height / (high - low))

    def pixels(self, x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.clip(self.across(x), -FAR, FAR), np.clip(self.down(y), -FAR, FAR)

    def point(self, pixel: QPointF) -> Point:
        (left, right), (bottom, top) = self.x_range, self.y_range
        x, y = left + pixel.x() / self.width * (right - left), top - pixel.y() / self.height * (top - bottom)
        return natural(self.x, x), natural(self.y, y)
