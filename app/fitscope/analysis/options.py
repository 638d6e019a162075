"""What an option is: the values that it takes, and the first stage of a fit that depends on it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from numbers import Real
from typing import Any, Generic, TypeVar

from fitscope.data.shapes import effect_of, written
from fitscope.errors import InputError
from fitscope.wording import listed

T = TypeVar("T")
UNLIMITED = 10**9


class Stage(IntEnum):
    """Each stage of a fit is cached under its own options and those of earlier stages, and can read no others."""

    ROWS = auto()  # the rows, and their folds
    COLUMNS = auto()
    TERMS = auto()
    PATH = auto()  # the model at every λ, or every number of trees
    POINT = auto()  # one model on that path
    DECISION = auto()  # what is made of its predictions
    RUN = auto()  # what changes no result


@dataclass(frozen=True)
class Range:
    type: type
    least: float
    most: float = math.inf
    words: tuple[str, ...] = ()  # that may stand in place of a number
    unset: str = ""  # what None means, if it is allowed

    def checked(self, name: str, value: Any) -> Any:
        value = _tidy(value)
        if isinstance(value, Real) and math.isfinite(value) and self.least <= self.type(value) == value <= self.most:
            return self.type(value)
        if (value is None and self.unset) or (isinstance(value, str) and value in self.words):
            return value
        span = (
            f"of {self.least} or more" if self.most in (UNLIMITED, math.inf) else f"from {self.least} to {self.most:,}"
        )
        allowed = [f"a {'whole number' if self.type is int else 'number'} {span}", *map(repr, self.words)]
        raise InputError(f"{name} must be {listed(allowed, last='or')}, not {value!r}.")


@dataclass(frozen=True)
class OneOf:
    labels: Mapping[Any, Any]

    def checked(self, name: str, value: Any) -> Any:
        if (value := _tidy(value)) not in (known := list(self.labels)):
            raise InputError(f"{name} must be {listed(map(repr, known), last='or')}, not {value!r}.")
        return known[known.index(value)]


@dataclass(frozen=True)
class Label:
    """One of the target's classes."""

    def checked(self, name: str, value: Any) -> Any:
        is_whole = isinstance(value, Real) and float(value).is_integer()
        return None if value is None else str(int(value)) if is_whole else str(value)


@dataclass(frozen=True)
class ColumnNames:
    many: bool = False
    off: str = ""  # what False means, if it is allowed

    def checked(self, name: str, value: Any) -> Any:
        if value is False and self.off:
            return False
        if value is None or not self.many:
            return None if value is None else str(value)
        names = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return tuple(dict.fromkeys(map(str, names)))


@dataclass(frozen=True)
class Terms:
    def checked(self, name: str, value: Any) -> Any:
        texts = [value] if isinstance(value, str) else value or ()
        return tuple(dict.fromkeys(written(effect_of(str(text))) for text in texts))


FLAG = OneOf({False: "off", True: "on"})


@dataclass(eq=False)
class Option(Generic[T]):
    """An attribute of `Spec`. With a `label`, the sidebar makes a control for it."""

    default: T
    values: Range | OneOf | Label | ColumnNames | Terms
    stage: Stage
    tip: str
    label: str = ""
    is_common: bool = False  # every kind of model uses it; otherwise only those that name it
    of_rows: bool = False  # its control belongs with those of the rows, as all do at that stage
    of_target: bool = False  # or beside the target
    unless: str = ""  # an option that takes its place when set
    name: str = field(init=False)

    def __set_name__(self, _: type, name: str) -> None:
        self.name, OPTIONS[name] = name, self

    def __get__(self, spec: Any, _: type | None = None) -> T:
        if spec is not None and self.stage > spec.stage:
            raise RuntimeError(f"{self.name} is read at the stage {spec.stage.name}, whose cache key lacks it.")
        return self.default if spec is None else spec.changed.get(self.name, self.default)


OPTIONS: dict[str, Option[Any]] = {}


def _tidy(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value
