"""Column names."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from fitscope.data.reading.model import Note
from fitscope.data.reading.strings import tidy
from fitscope.data.reading.wording import named

T = TypeVar("T")


def name_key(name: str) -> str:
    """What two names share if they differ only in case, padding and Unicode form."""
    return tidy(unicodedata.normalize("NFKC", name)).casefold()


def match_names(names: Iterable[str], known: Mapping[str, T]) -> list[T | None]:
    """What is known under each name, preferring the exact spelling."""
    by_key = {name_key(name): value for name, value in known.items()}
    return [known.get(name) or by_key.get(name_key(name)) if known else None for name in names]


def unique_names(written: Sequence[str]) -> tuple[list[str], list[Note]]:
    """Give a name to each column that has none, and number the repeats."""
    taken, names, repeats = set(written), [], dict[str, int]()
    for position, name in enumerate(written, 1):
        if not name or name in repeats:
            stem = name = name or f"column {position}"
            while name in taken:
                repeats[stem] = repeats.get(stem, 1) + 1
                name = f"{stem} ({repeats[stem]})"
            taken.add(name)
        repeats.setdefault(name, 1)
        names.append(name)
    made = tuple(name for name, was in zip(names, written, strict=True) if name != was)
    if not made or not any(written):
        return names, []
    return names, [Note("names", f"Columns with an empty or repeated name were called {named(made)}.", made)]
