"""Numbers and lists as people read them."""

import math
from collections.abc import Iterable


def number(value: float | None, digits: int = 4) -> str:
    """`value` to about `digits` significant digits, with an exponent only where plain figures would be long."""
    if value is None or math.isnan(value):
        return "–"
    rounded = float(f"{value:.{digits}g}")
    if 10**digits <= abs(rounded) < 1e9:
        return f"{value:,.0f}" if abs(rounded) >= 1e4 else f"{value:.0f}"  # a year takes no comma
    return f"{rounded:.{digits}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def chance(p: float) -> str:
    """A p value. One too small for a float is not 0."""
    return "<1e-300" if p < 1e-300 else number(p, 2)


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{share:.1%}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    """'a, b and c', cut short with 'and 7 more'."""
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def shortened(text: str, most: int) -> str:
    """`text` on one line of at most `most` characters. The middle goes, since names often differ at their ends."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"
