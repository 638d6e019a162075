"""Colours. The palettes build on Okabe and Ito's, whose colours can be told apart with any colour vision."""

from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtGui import QColor


@dataclass(frozen=True, eq=False)
class Theme:
    roles: Mapping[str, str]
    palette: tuple[str, ...]

    def colour(self, which: str | int, opacity: float = 1.0) -> QColor:
        """By its role, or its position in the palette."""
        colour = QColor(self.roles[which] if isinstance(which, str) else self.palette[which % len(self.palette)])
        colour.setAlphaF(opacity)
        return colour


LIGHT = Theme(
    {
        "window": "#f2f4f7", "card": "#ffffff", "field": "#ffffff", "border": "#d8dde5", "grid": "#edf0f4",
        "text": "#1c2430", "muted": "#647082", "absent": "#b9c0cb", "points": "#47607e",
        "accent": "#1668b3", "on_accent": "#ffffff", "wash": "#e3eefa",
        "second": "#d97f00", "trial": "#b5367f", "selected": "#e6399b", "warning": "#c8431b", "notice": "#fdf3dc",
    },
    ("#0072b2", "#e08e00", "#009e73", "#cc6699", "#d04a00", "#3fa7dd", "#6b4fbb", "#8a8a1c", "#8c5a3c", "#4d5866"),
)  # fmt: skip
DARK = Theme(
    {
        "window": "#15181e", "card": "#1e232b", "field": "#272d37", "border": "#363e4b", "grid": "#282e38",
        "text": "#e4e8ef", "muted": "#96a1b2", "absent": "#59626f", "points": "#9db4d1",
        "accent": "#5aabf2", "on_accent": "#0d1520", "wash": "#22374e",
        "second": "#f2a93b", "trial": "#f07fbf", "selected": "#ff66c2", "warning": "#ff8a63", "notice": "#3a321c",
    },
    ("#4aa8e8", "#f2a93b", "#2fc79a", "#e690bd", "#ff7b42", "#a3dcf7", "#a993f0", "#d4d14f", "#c99672", "#aab4c2"),
)  # fmt: skip
