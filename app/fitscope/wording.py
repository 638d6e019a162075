"""Numbers and lists as people read them."""

import math
from collections.abc import Iterable, Sequence

MOST_DIGITS = 7


def number(value: float | None, digits: int = 4) -> str:
    """`value` to about `digits` significant digits, with an exponent only where plain figures would be long."""
    if value is None or math.isnan(value):
        return "–"
    rounded = float(f"{value:.{digits}g}")
    if 10**digits <= abs(rounded) < 1e9:
        return f"{value:,.0f}" if abs(rounded) >= 1e4 else f"{value:.0f}"  # a year takes no comma
    return f"{rounded:.{digits}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def chance(p: float) -> str:
    """A p value."""
    return "–" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.{3 if p < 0.1 else 2}f}"


def alike(values: Sequence[float], error: float = math.nan) -> list[str]:
    """In one format, and to the second digit of their `error`. Without one, the largest has four digits."""
    sizes = [abs(value) for value in values if 0 < abs(value) < math.inf]
    if not sizes and not 0 < error < math.inf:
        return [number(value) for value in values]
    first = _first_digit(max(sizes, default=error))
    last = (
        _first_digit(error) - 1
        if 0 < error < math.inf
        else max(min(first - 3, _first_digit(min(sizes)) - 1), first - 4)
    )
    last = min(max(last, first - MOST_DIGITS + 1), first)
    exponent = 0 if last >= -5 and first < 7 else first

    def write(value: float) -> str:
        if not math.isfinite(value):
            return number(value)
        rounded = round(value / 10.0**exponent, exponent - last) + 0.0
        text = f"{rounded:{',' if first >= 4 else ''}.{max(exponent - last, 0)}f}"
        return f"{text}e{exponent}" if exponent else text

    return list(map(write, values))


def with_interval(value: float, low: float, high: float) -> tuple[str, str]:
    """An estimate and its interval, to one digit of the interval's shorter side, or two if that is a 1 or a 2."""
    if not math.isfinite(value) or not 0 < (half := min(value - low, high - value)) < math.inf:
        return number(value, 3), ""
    is_lopsided = max(value - low, high - value) / 30 > half  # as a ratio can be, whose ends then share no format
    texts = [number(own, 2) for own in (value, low, high)] if is_lopsided else alike([value, low, high], 3 * half)
    return texts[0], f"{texts[1]} to {texts[2]}"


def _first_digit(size: float) -> int:
    return max(int(f"{size:.1e}".partition("e")[2]), -300)


def percent(share: float, places: int = 1) -> str:
    return "–" if math.isnan(share) else f"{share:.{places}%}"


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
