"""A table of effects in two parts: what a first look needs, rounded to its errors; and the rest."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fitscope.analysis.linear.result import INTERCEPT
from fitscope.analysis.listing import Listing, Measure
from fitscope.wording import alike, number, with_interval

LOW, HIGH = "95% low", "95% high"
INTERVAL = Measure("95% interval", "The values that these rows leave plausible.")
SIZE = Measure("size", "The effect of one standard deviation, left if it is negative. Its scale is the same at any λ.")
PLAINER = {
    "coefficient": Measure("effect", "The change in the prediction for one more unit, with the others held."),
    "permutation": Measure("importance", "How much the error of one tree rises when the feature is shuffled."),
}


def essentials(listing: Listing) -> Listing:
    if not listing.columns:
        return listing
    columns, first = listing.columns, _estimate(listing)
    heading, values = PLAINER.get(first, first), columns[first]
    shown, texts = {heading: values}, dict[str, Callable[[int], str]]()
    if ends := _ends(listing):

        def written(at: int) -> tuple[str, str]:
            """Under ratios, the intercept is no ratio, and its long interval would crowd out the names."""
            is_base = "ratio" in first and listing.names[at].endswith(INTERCEPT)
            return (
                (number(values[at], 2) if 1e-9 < values[at] < 1e9 else "–", "")
                if is_base
                else with_interval(values[at], ends[0][at], ends[1][at])
            )

        texts[heading], texts[INTERVAL] = lambda at: written(at)[0], lambda at: written(at)[1]
        last = [name for name in columns if name in ("p", "Huber")][-1:]
        shown |= {INTERVAL: ends[0]} | {name: columns[name] for name in last}
        briefer: dict[str, Callable[[int], str]] = {}
        if "ratio" not in first:
            briefer[INTERVAL] = lambda at: _give_or_take(values[at], ends[1][at])
        return replace(listing, columns=shown, texts=texts, briefer=briefer, bars=None, whole=listing)
    if (errors := listing.errors) is None:
        texts[heading] = lambda at: number(values[at], 3)
    else:  # importances, which are read against each other
        error = max(float(np.nan_to_num(errors).max()), np.abs(values).max() / 100) * 3
        texts[heading] = alike(values.tolist(), error).__getitem__
    if listing.bars is not None:
        size = SIZE if listing.terms is not None else Measure(SIZE, "The same, as a bar.")
        shown[size], texts[size] = listing.bars, lambda _: ""
    return replace(listing, columns=shown, texts=texts, whole=listing)


def particulars(listing: Listing) -> Listing:
    """The columns that `essentials` leaves out."""
    shown = (_estimate(listing), LOW, HIGH, "Huber" if "Huber" in listing.columns else "p") if listing.columns else ()
    rest = {heading: values for heading, values in listing.columns.items() if heading not in shown}
    return Listing(listing.title, listing.names, rest, heads=listing.heads, whole=listing)


def in_full(listing: Listing, entry: int) -> list[str]:
    """An entry's every column, with an estimate and its interval rounded alike."""
    texts, columns = {heading: listing.text(entry, heading) for heading in listing.columns}, listing.columns
    if LOW in columns:
        estimate, interval = with_interval(*(columns[name][entry] for name in (_estimate(listing), LOW, HIGH)))
        texts |= (
            zip((_estimate(listing), LOW, HIGH), [estimate, *interval.split(" to ")], strict=False) if interval else ()
        )
    return list(texts.values())


def _give_or_take(value: float, high: float) -> str:
    half = high - value
    return f"± {alike([half, abs(value) + half], 3 * half)[0]}" if 0 < half < np.inf else ""


def _ends(listing: Listing) -> list[np.ndarray]:
    return [values for name, values in listing.columns.items() if name in (LOW, HIGH, "low", "high")]


def _estimate(listing: Listing) -> str:
    """With filled cells, the interval is that of the complete rows."""
    complete = (
        name for name, values in listing.columns.items() if name == "complete rows" and np.isfinite(values).any()
    )
    return next(complete, next(iter(listing.columns)))
