"""Cutting names short so that they can still be told apart, as the questions of a survey must be."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, pairwise, takewhile

LEAST_SHARED, MOST_NAMES, MOST_PARTS = 8, 2000, 40
Boilerplate = Sequence[str]  # what several names start or end with, the commonest first


def boilerplate_of(names: Iterable[str]) -> Boilerplate:
    """In a term such as town[Leeds], the column and the level are names of their own."""
    pieces = (piece for name in islice(names, MOST_NAMES) for piece in re.split(r"[\[\]*]", " ".join(name.split())))
    long = {piece for piece in pieces if len(piece) > LEAST_SHARED}
    starts, ends = _shared_starts(long), _shared_starts({name[::-1] for name in long})
    found = starts + Counter({end[::-1]: count for end, count in ends.items()})
    return sorted(found, key=lambda part: (-found[part], len(part), part))[:MOST_PARTS]


def abridged(text: str, fits: Callable[[str], bool], boilerplate: Boilerplate = ()) -> str:
    """On one line. Its `boilerplate` goes first, as far as need be, and then its middle."""
    text, dropped = " ".join(text.split()), set[int]()
    if fits(text):
        return text

    def without(gone: set[int]) -> str:
        return "".join(letter if at not in gone else "" if at - 1 in gone else "…" for at, letter in enumerate(text))

    for part in boilerplate:
        if (start := text.find(part)) >= 0:
            dropped |= set(range(start, start + len(part)))
            if fits(without(dropped)):
                return without(dropped)
    rest = without(dropped)
    return _longest(
        lambda kept: f"{rest[: kept - kept // 3]}…{rest[len(rest) - kept // 3 :]}".replace("……", "…"), len(rest), fits
    )


def without_boilerplate(prose: str, boilerplate: Boilerplate) -> str:
    """For sentences that name columns. A few shared letters do no harm there."""
    for part in sorted(boilerplate, key=len):
        prose = prose.replace(part, "…") if len(part) > 2 * LEAST_SHARED else prose
    return prose


def _longest(keeping: Callable[[int], str], most: int, fits: Callable[[str], bool]) -> str:
    low, high = 0, most
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(keeping(middle)) else (low, middle)
    return keeping(low)


def _shared_starts(names: set[str]) -> Counter[str]:
    """In whole words where there are any, with how many names have each."""
    shared = (one[: len(list(takewhile(bool, map(str.__eq__, one, other))))] for one, other in pairwise(sorted(names)))
    starts = Counter(re.sub(r"(?<=[\W_])[^\W_]{1,12}$", "", start) for start in shared)
    likeliest = [start for start, _ in starts.most_common(4 * MOST_PARTS) if len(start) >= LEAST_SHARED]
    return Counter({start: sum(name.startswith(start) for name in names) for start in likeliest})
