"""Phrases that notes and refusals share."""

from collections.abc import Collection, Iterable
from itertools import islice

_MOST_LISTED = 4
_LONGEST_QUOTE = 50


def quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}…"'


def listed(items: Iterable[str], total: int) -> str:
    """The first few of `total` items, as in "a, b, c, d and 7 more"."""
    shown = list(islice(items, _MOST_LISTED))
    if total > len(shown):
        shown.append(f"{total - len(shown):,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def named(texts: Collection[str]) -> str:
    return listed(map(quoted, texts), len(texts))


def rows_named(rows: Collection[int]) -> str:
    """Rows counted from 0, as a spreadsheet numbers them: "row 3", "rows 1 to 6", "rows 2 and 9"."""
    if len(rows) > 2 and max(rows) - min(rows) + 1 == len(rows):
        return f"rows {min(rows) + 1} to {max(rows) + 1}"
    return f"row{'s' * (len(rows) > 1)} {listed((str(row + 1) for row in rows), len(rows))}"
