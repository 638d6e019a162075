"""A column at a glance."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from fitscope.analysis.plot_data.columns import Profile
from fitscope.ui.look import look


def paint_bars(painter: QPainter, box: QRectF, heights: np.ndarray) -> None:
    if box.width() < len(heights):
        return
    width, colour = min(box.width() / max(len(heights), 1), 12), look().theme.colour("points", 0.55)
    bar = width - 1 if width > 3 else width
    for index, share in enumerate(heights.tolist()):
        height = max(share * box.height(), 1) if share else 0
        painter.fillRect(QRectF(box.left() + index * width, box.bottom() - height, bar, height), colour)


def summary_of(name: str, profile: Profile | None) -> str:
    if profile is None:
        return name
    facts = [profile.kind, profile.text, f"{profile.missing:,} missing" if profile.missing else ""]
    return "\n".join(filter(None, [name, profile.description, ", ".join(filter(None, facts))]))
