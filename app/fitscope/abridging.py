"""Cutting names short so that they can still be told apart, as the questions of a survey must be."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, islice

SHORT, LONG = 8, 32  # names, in letters
MOST_NAMES, MOST_STEPS, SLIGHT = 2000, 12, 4  # the last is the length of words such as "with"
WORD = re.compile(r"[\u3000-\u9fff]|\d+|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z\u3000-\u9fff]+")
Boilerplate = Sequence[frozenset[str]]  # words that many names share and that none needs, the commonest first


def boilerplate_of(names: Iterable[str]) -> Boilerplate:
    left = {tuple(WORD.findall(name)) for name in islice(names, MOST_NAMES) if len(name) > SHORT}
    counts, found = Counter(word for words in left for word in set(words)), list[frozenset[str]]()
    for count, alike in islice(groupby(counts.most_common(), lambda own: own[1]), MOST_STEPS):
        words = frozenset(word for word, _ in alike)
        slight = frozenset(word for word in words if len(word) <= SLIGHT and 4 * count >= len(left))
        for spared in (words, slight) if count > 1 else ():
            shorter = {tuple(word for word in own if word not in spared) for own in left}
            if len(shorter) == len(left) and all(shorter):
                left, found = shorter, [*found, spared]
                break
        if not found or found[-1] is not words:
            break
    return found


def abridged(text: str, fits: Callable[[str], bool], boilerplate: Boilerplate = ()) -> str:
    """On one line. Its `boilerplate` goes first, as far as need be, and then its middle."""
    text = " ".join(text.split())
    for words in boilerplate:
        if not fits(text) and 2 * len(words.intersection(WORD.findall(text))) >= min(
            len(words), 8
        ):  # one of that family
            marked = WORD.sub(lambda found, words=words: "…" if found[0] in words else found[0], text)  # type: ignore[misc]
            text = re.sub(r"[ _.,:;?-]*…[ _.,:;?…-]*", "…", marked)
    if fits(text):
        return text

    def keeping(kept: int) -> str:
        return re.sub("…+", "…", f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}")

    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(keeping(middle)) else (low, middle)
    return keeping(low)


def briefly(name: str, boilerplate: Boilerplate) -> str:
    """For use in a sentence."""
    return name if len(name) <= LONG else f"“{abridged(name, lambda text: len(text) <= LONG, boilerplate)}”"
