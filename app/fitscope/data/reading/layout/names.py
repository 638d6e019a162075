"""Column names."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import TypeVar

from fitscope.data.reading.cells.cell_types import Row, filled, is_comment, is_rule
from fitscope.data.reading.model import Note
from fitscope.data.reading.phrases import named
from fitscope.data.reading.strings import name_key, tidy

T = TypeVar("T")


def matches(offered: Sequence[str], wanted: Sequence[str]) -> list[int | None]:
    """For each wanted text, the position of its exact match among those offered, or else of the only loose one."""
    exact = {text: position for position, text in enumerate(offered)}
    if not exact or exact.keys() >= set(wanted):
        return [exact.get(text) for text in wanted]
    loose: dict[str, int | None] = {}
    for position, key in enumerate(map(name_key, offered)):
        loose[key] = None if key in loose else position
    return [exact[text] if text in exact else loose.get(name_key(text)) for text in wanted]


def match_names(names: Sequence[str], known: Mapping[str, T]) -> list[T | None]:
    """What is known under each name, preferring the exact spelling."""
    values = list(known.values())
    return [None if match is None else values[match] for match in matches(list(known), names)]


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


def uncommented(row: Row, width: int) -> Row:
    """A header that is written as a comment, such as "# x y", without its mark. "#" and "# of rooms" are names."""
    if len(row) == width + 1 and (row[0] in ("#", "%", "//") or row[0].endswith(":")):
        return row[1:]
    if row and re.match(r"#\s*(?!of\b)[^\W\d]", row[0]):
        return [row[0].lstrip("# "), *row[1:]]
    return row


def header_names(rows: Sequence[Row], header: int, sample: Sequence[Row]) -> list[str]:
    """A name for each column of the rows in `sample`, empty where the header gives none."""
    lengths = Counter(map(len, sample))
    usual = max(lengths, key=lengths.__getitem__, default=0)
    names = [tidy(name) for name in uncommented(rows[header], usual)]
    if all(len(name) > 1 and name[0] == name[-1] == "'" for name in names):
        names = [name[1:-1] for name in names]
    if len(names) == usual - 1 and _has_row_names(sample, usual):
        names.insert(0, "")
    names += [""] * (usual - len(names))
    groups = rows[header - 1] if header else []
    given = [name for name in names if name]
    if filled(groups) < 2 or is_comment(groups[0]) or is_rule(groups):
        return names
    # Names above the header fill its gaps, as cells merged downwards do, and tell its repeated names apart.
    repeats, group, joined = len(set(given)) < len(given), "", []
    for name, above in zip_longest(names, map(tidy, groups[: len(names)]), fillvalue=""):
        group = above or group
        joined.append(f"{group} {name}".strip() if name and repeats else name or above)
    return joined


def _has_row_names(sample: Sequence[Row], width: int) -> bool:
    """Whether a header that is one field short lacks its first name, as R writes it, rather than its last."""
    whole = [row for row in sample if len(row) == width]
    return any(row[-1] for row in whole) and len({row[0] for row in whole}) == len(whole)
