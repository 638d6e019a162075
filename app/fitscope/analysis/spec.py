"""Everything that a user can set about a fit."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, fields, replace
from numbers import Real
from typing import Any

from fitscope.errors import InputError
from fitscope.wording import listed

MODELS = {"ols": "OLS", "ridge": "Ridge", "lasso": "Lasso", "forest": "Forest"}
MOST_DEGREE = 20
MOST_TREES = 100_000
RULES = ("min", "1se")
LEAVE_ONE_OUT = "loo"

CHOICES: dict[str, tuple[Any, ...]] = {
    "model": tuple(MODELS),
    "validation": (None, "random", "ordered"),
    "missing": ("drop", "fill"),
    "task": (None, "classification", "regression"),
    "interactions": (False, True),
    "intercept": (False, True),
    "robust": (False, True),
}
# For each numeric option: its type, least and greatest value, and the other values that it takes.
RANGES: dict[str, tuple[type, float, float, tuple[Any, ...]]] = {
    "degree": (int, 1, MOST_DEGREE, ()),
    "penalty": (float, 0, math.inf, RULES),
    "budget": (float, 0, math.inf, (None,)),
    "ridge_penalty": (float, 0, math.inf, ()),
    "folds": (int, 2, math.inf, (LEAVE_ONE_OUT,)),
    "holdout": (float, 0, 0.9, ()),
    "seed": (int, 0, 2**32 - 1, ()),
    "trees": (int, 1, MOST_TREES, ()),
    "m": (int, 1, math.inf, (None,)),
    "max_depth": (int, 1, 10**9, (None,)),
    "min_leaf": (int, 1, 10**9, ()),
    "min_split": (int, 2, 10**9, (None,)),
    "threads": (int, 1, 1024, (None,)),
}


@dataclass(frozen=True)
class Spec:
    """The options of `fitscope.fit`. None leaves the choice to fitscope."""

    target: str | None = None
    model: str = "ols"
    features: tuple[str, ...] | None = None

    degree: int = 1
    interactions: bool = False
    intercept: bool = True
    missing: str = "drop"
    robust: bool = False
    penalty: float | str = "min"
    budget: float | None = None
    ridge_penalty: float = 0.0

    validation: str | None = None
    order_by: str | None = None
    folds: int | str = 10
    holdout: float = 0.0
    seed: int = 0

    task: str | None = None
    trees: int = 500
    m: int | None = None
    max_depth: int | None = None
    min_leaf: int = 1
    min_split: int | None = None
    threads: int | None = None

    @classmethod
    def of(cls, **options: Any) -> "Spec":
        """A spec from what a user typed, checked."""
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in options if name not in known]:
            raise InputError(f"There is no option called {listed(unknown)}. The options are {listed(known, 30)}.")
        return cls(**{name: _checked(name, value) for name, value in options.items()})

    def but(self, **changes: Any) -> "Spec":
        """A copy with `changes`, checked. A new penalty replaces a budget, which is another way to give one."""
        changes = {"budget": None, **changes} if "penalty" in changes else changes
        return replace(self, **{name: _checked(name, value) for name, value in changes.items()})

    def renamed(self, rename: Callable[[str], str]) -> "Spec":
        """With `rename` applied to each column that it names."""
        return self.but(
            target=self.target and rename(self.target),
            order_by=self.order_by and rename(self.order_by),
            features=self.features and map(rename, self.features),
        )

    def options(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {name: value for name, value in asdict(self).items() if value != getattr(Spec, name)}

    @property
    def is_linear(self) -> bool:
        return self.model != "forest"

    @property
    def is_penalised(self) -> bool:
        return self.model in ("ridge", "lasso")

    @property
    def is_polynomial(self) -> bool:
        return self.is_linear and (self.degree > 1 or self.interactions)

    @property
    def is_tuned(self) -> bool:
        return self.is_penalised and self.budget is None and self.penalty in RULES


def _checked(name: str, value: Any) -> Any:
    if name == "features" and value is not None:
        names = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return tuple(dict.fromkeys(map(str, names)))
    if name not in CHOICES and name not in RANGES:
        return None if value is None else str(value)
    value = value.strip().lower() if isinstance(value, str) else value
    if name in CHOICES:
        if value not in CHOICES[name]:
            raise InputError(f"{name} must be {listed(map(repr, CHOICES[name]), last='or')}, not {value!r}.")
        return CHOICES[name][CHOICES[name].index(value)]
    kind, least, most, others = RANGES[name]
    if isinstance(value, Real) and math.isfinite(value) and least <= kind(value) == value <= most:
        return kind(value)
    if isinstance(value, str | None) and value in others:
        return value
    span = f"of {least} or more" if most >= 10**9 and name != "seed" else f"from {least} to {most:,}"
    allowed = [f"a {'whole ' * (kind is int)}number {span}", *(repr(other) for other in others if other)]
    raise InputError(f"{name} must be {listed(allowed, last='or')}, not {value!r}.")
