"""How the user is looking at the fit. It is saved with a project, but it is not undone and never causes a refit."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from fitscope.analysis.plot_data.paths import AXES
from fitscope.project.filtering import CONDITIONS
from fitscope.records import restored


class Tab(StrEnum):
    FIT = auto()
    DIAGNOSTICS = auto()
    DATA = auto()
    PROFILER = auto()
    COMPARE = auto()


_SENSIBLE: dict[str, Callable[[Any], bool]] = {
    "path_axis": AXES.__contains__,
    "filter": lambda chosen: chosen[1] in CONDITIONS,
    **dict.fromkeys(("ahead", "row"), lambda count: count >= 0),
    "bell_at": math.isfinite,
    "branch": lambda turns: set(turns) <= {"y", "n"},
    "trial": lambda line: all(map(math.isfinite, line)),
    "profile": lambda point: all(map(math.isfinite, point.values())),
    **dict.fromkeys(("useless", "tree", "profile_page"), lambda count: count >= 1),
}


@dataclass(frozen=True)
class View:
    """A column is given by name. None, or a name that the fit does not have, leaves the choice to the plot."""

    tab: Tab = Tab.FIT
    enlarged: str | None = None  # the key of the plot that fills its tab
    hidden: tuple[str, ...] = ()  # the keys of plots that leave their room to the others
    page: str = ""  # of Diagnostics
    statistics: bool = False  # the result panel shows them all
    editing: bool = False
    brush: str | None = None  # the class of the points that a click adds

    against: str | None = None  # the feature along the fit's horizontal axis
    second: str | None = None  # and, for decision regions, along the vertical one
    by: str | None = None  # the category that colours scatters; "" for none
    ahead: int = 0  # steps to forecast
    means: str | None = None  # the category whose adjusted means are listed
    suggests: bool = False
    trial: tuple[float, float] | None = None  # a slope and intercept on the error surface
    shows: str = ""  # on the fitted line: "squares" or "bell"
    bell_at: float | None = None
    residuals_against: str | None = None
    ranking: str = "roc"

    path_axis: str = "penalty"
    first_term: str | None = None  # the pair in ridge versus lasso
    second_term: str | None = None

    importance: str = "permutation"
    sweep: str = "m"
    useless: int = 20
    tree: int = 1
    branch: str | None = None  # the turns, y or n, to the top of what is drawn of it; None for the selected row's path
    equations: str = "eigenvalues"

    profile: Mapping[str, float] = field(default_factory=dict)
    row: int | None = None  # the one that is selected
    dependence: bool = False
    profile_page: int = 1
    sort: tuple[str, bool] | None = None  # the Data tab's column, and whether it falls
    filter: tuple[str, str, str] | None = None  # a column, a condition and a value
    column: str | None = None  # the one drawn against the target
    resample: str | None = None

    @classmethod
    def of(cls, saved: Mapping[str, Any]) -> "View":
        """A choice that is unknown or makes no sense is left to its default, which costs the user no work."""
        settings = {}
        for name, value in saved.items():
            with suppress(TypeError, ValueError, OverflowError):
                value = getattr(restored(cls, {name: value}), name)
                if name not in _SENSIBLE or value is None or _SENSIBLE[name](value):
                    settings[name] = value
        return cls(**settings)
