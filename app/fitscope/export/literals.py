"""Values as Python source. A user's names enter a script only through here, never as code or in a comment."""

import json
from collections.abc import Sequence
from typing import Any

WIDTH = 100
FEW = 12


def literal(value: Any) -> str:
    if isinstance(value, str) and value.isprintable():
        return json.dumps(value, ensure_ascii=False)  # for its double quotes
    return _enclosed("[", [literal(item) for item in value], "]") if isinstance(value, list | tuple) else repr(value)


def call(function: str, *arguments: str, **options: Any) -> str:
    """`arguments` are source already."""
    return _enclosed(f"{function}(", [*arguments, *(f"{name}={literal(v)}" for name, v in options.items())], ")")


def names_among(names: Sequence[str], among: Sequence[str], variable: str) -> str:
    """Many `names` are given by the few of `among` that they lack. `variable` holds `among` in the script."""
    chosen = set(names)
    others = [name for name in among if name not in chosen]
    if len(names) <= max(FEW, len(others)) or list(names) != [name for name in among if name in chosen]:
        return literal(list(names))
    return f"[name for name in {variable} if name not in {literal(others)}]" if others else variable


def _enclosed(opening: str, items: Sequence[str], closing: str) -> str:
    if len(line := f"{opening}{', '.join(items)}{closing}") <= WIDTH:
        return line
    lines = ["   "]
    for item in items:
        if len(lines[-1]) + len(item) > WIDTH and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {item},"
    return "\n".join([opening, *lines, closing])
