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


def rows_named(rows: Collection[int]) -> str:
    """Rows counted from 0, as a spreadsheet numbers them: "row 3", "rows 1 to 6", "rows 2 and 9"."""
    if len(rows) > 2 and max(rows) - min(rows) + 1 == len(rows):
        return f"rows {min(rows) + 1} to {max(rows) + 1}"
    return f"row{'s' * (len(rows) > 1)} {first_few((row + 1 for row in rows), len(rows))}"
