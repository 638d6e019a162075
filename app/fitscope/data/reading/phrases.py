"""How notes and refusals cite cells, names and rows."""

from collections.abc import Collection, Iterable
from itertools import islice

from fitscope.wording import listed, shortened

_MOST_CITED = 4
_LONGEST_QUOTE = 50


def quoted(text: str) -> str:
    return f'"{shortened(text, _LONGEST_QUOTE)}"'


def first_few(items: Iterable[object], total: int) -> str:
    """A list of `total` items, of which only the first are looked at, since there may be millions."""
    shown = list(islice(items, _MOST_CITED))
    return listed([*shown, f"{total - len(shown):,} more"] if total > len(shown) else shown)


def named(texts: Collection[str]) -> str:
    return first_few(map(quoted, texts), len(texts))


def rows_named(rows: Collection[int], noun: str = "row") -> str:
    """Rows counted from 0, as the user counts them: "row 3", "rows 1 to 6", "rows 2 and 9"."""
    if len(rows) > 2 and max(rows) - min(rows) + 1 == len(rows):
        return f"{noun}s {min(rows) + 1} to {max(rows) + 1}"
    return f"{noun}{'s' if len(rows) > 1 else ''} {first_few((row + 1 for row in rows), len(rows))}"


def places_named(rows: Collection[int], in_sheet: bool) -> str:
    """Places in the source, which must not be taken for rows of the table: "line 3", or "row 3 of the sheet"."""
    return f"{rows_named(rows)} of the sheet" if in_sheet else rows_named(rows, "line")
