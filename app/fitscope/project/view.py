"""How the user is looking at the fit. It is saved with a project, but it is not undone and never causes a refit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

TABS = ("Fit", "Diagnostics", "Data", "Profiler", "Compare")


@dataclass(frozen=True)
class View:
    """A column is given by name. None, or a name that the fit does not have, leaves the choice to the plot."""

    tab: str = "Fit"
    enlarged: str | None = None  # the key of the plot that fills its tab
    editing: bool = False
    brush: str | None = None  # the class of the points that a click adds

    against: str | None = None  # the feature along the fit's horizontal axis
    second: str | None = None  # and, for decision regions, along the vertical one
    trial: tuple[float, float] | None = None  # a slope and intercept on the error surface
    residuals_against: str | None = None

    path_axis: str = "penalty"
    first_term: str | None = None  # the pair in ridge versus lasso
    second_term: str | None = None

    importance: str = "permutation"
    sweep: str = "m"
    useless: int = 20
    tree: int = 1

    profile: Mapping[str, float] = field(default_factory=dict)
    dependence: bool = False
    profile_page: int = 1
    sort: tuple[str, bool] | None = None  # the Data tab's column, and whether it falls
    filter: tuple[str, str, str] | None = None  # a column, a condition and a value
    column: str | None = None  # the one drawn against the target
    resample: str | None = None

    @classmethod
    def of(cls, saved: Mapping[str, Any]) -> "View":
        known = {field.name for field in fields(cls)}
        settings: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in saved.items() if k in known}
        return cls(**settings)
