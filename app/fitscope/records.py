"""Dataclasses from the JSON of a project, with each value checked against its field's type."""

from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

_field_types = cache(get_type_hints)


def restored(kind: Any, saved: Any) -> Any:
    """`saved` as a value of `kind`, with tuples for lists. Raises TypeError or ValueError if it is none."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return tuple(restored(Any, item) for item in saved) if isinstance(saved, list) else saved
    if origin is UnionType:
        fitting = [each for each in arguments if each is type(saved)]
        return saved if fitting else restored(arguments[0], saved)
    if origin in (tuple, Sequence) and isinstance(saved, list | tuple):
        kinds = arguments[:1] * len(saved) if origin is Sequence or ... in arguments else arguments
        return tuple(restored(each, item) for each, item in zip(kinds, saved, strict=True))
    if origin in (dict, Mapping) and isinstance(saved, dict):
        return {key: restored(arguments[1], item) for key, item in saved.items()}
    if is_dataclass(kind) and isinstance(kind, type) and isinstance(saved, dict):
        types = _field_types(kind)
        return kind(**{name: restored(types.get(name, Any), item) for name, item in saved.items()})
    if type(saved) is kind or (kind is float and type(saved) is int) or (not origin and issubclass(kind, Enum)):
        return kind(saved)
    raise TypeError(f"{saved!r:.40} is not a {getattr(kind, '__name__', kind)}")
