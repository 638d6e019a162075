"""The best cut of one feature in one node. A cut sends left the rows whose key is at most some value.

Both tasks keep sums in *channels*: one for each class present, holding its weight; or, for a number, one for the
weight and one for the weighted deviations. With L a channel's sum on the left, T its total, and l, r and w the weight
on the left, on the right and in all, a cut lowers the Gini impurity or the sum of squares by

    w · Σ (L − T·l/w)² / (l·r)
"""

from typing import Any, NamedTuple

import numpy as np

from fitscope.compiling import step
from fitscope.forest.simd import (
    WIDTH,
    broadcast,
    broadcast_last,
    first_true,
    floats,
    lane_numbers,
    largest,
    load,
    running_sum,
    store,
    where,
    whole_root,
)

BUCKETS = 256
FEW_ROWS = 64  # up to here, comparing all pairs of rows can beat a histogram
BY_KEY, BY_ROW, BY_BUCKET = range(3)  # cut i lies after the key `low + i`, after row i's key, or after bucket i


class Channels(NamedTuple):
    """The target of the node in hand. Sums are whole numbers, so they do not depend on the order of the rows."""

    ends: np.ndarray  # rows lie in groups, one for each class present or one in all; where each group ends
    amounts: np.ndarray  # regression: each row's weighted deviation
    shares: np.ndarray  # T/w
    before: np.ndarray  # the sums of the rows that zooming has left behind on the left
    histogram: np.ndarray  # channels × buckets, all zero between uses


class Node(NamedTuple):
    weight: int
    groups: int
    regression: bool
    min_leaf: int


class Sheet(NamedTuple):
    """The working for one feature."""

    keys: np.ndarray  # by row, with WIDTH to spare
    buckets: np.ndarray  # likewise
    left: np.ndarray  # L, as channels × cuts
    gains: np.ndarray  # by cut, divided by w; negative where a side would be too small


class Cuts(NamedTuple):
    """A scored sheet."""

    gain: np.float32  # the best
    low: int
    kind: int


@step
def score_cuts(sheet: Sheet, low: int, high: int, weights: np.ndarray, node: Node, channels: Channels) -> Cuts:
    """Score the cuts among keys from `low` to `high`: all of them, or those between at most BUCKETS buckets."""
    rows = len(weights)
    if high - low < WIDTH:
        kind, cuts = BY_KEY, WIDTH
        _sum_by_comparing(sheet, 0, broadcast(low) + lane_numbers(), weights, node, channels)
    elif rows <= WIDTH or (rows <= FEW_ROWS and high - low > 2 * rows):
        kind, cuts = BY_ROW, rows
        for start in range(0, rows, WIDTH):  # lanes past the last row can only repeat cuts
            _sum_by_comparing(sheet, start, load(sheet.keys, start), weights, node, channels)
    else:
        kind, cuts = (BY_KEY, high - low + 1) if high - low < BUCKETS else (BY_BUCKET, BUCKETS)
        _assign_buckets(sheet, rows, low, high)
        _fill_histogram(sheet.buckets, weights, node, channels)
        _sum_by_bucket(sheet, cuts, node, channels)
    return Cuts(_score(sheet, cuts, node, channels.shares), low, kind)


@step
def refine_cut(
    sheet: Sheet, cuts: Cuts, weights: np.ndarray, node: Node, channels: Channels, spare: Sheet, room: np.ndarray
) -> tuple[int, np.float32]:
    """Zoom in around the best cut until no bucket mixes keys. Returns the last key to go left, and the gain.

    It leaves the sheet's keys and the weights as they are, by working in `spare` and `room`.
    """
    best = _locate(sheet.gains, cuts.gain)
    while cuts.kind == BY_BUCKET:
        for channel in range(node.groups + node.regression):
            if best > 0:
                channels.before[channel] = sheet.left[channel, best - 1]
        kept = _keep_buckets(sheet, weights, best, _next_filled(sheet.gains, best), node, channels, spare.keys, room)
        sheet, weights = spare, room[:kept]
        low, high = key_range(sheet.keys, kept)
        cuts = score_cuts(sheet, low, high, weights, node, channels)
        best = _locate(sheet.gains, cuts.gain)
    return (sheet.keys[best] if cuts.kind == BY_ROW else cuts.low + best), cuts.gain


@step
def key_range(keys: np.ndarray, rows: int) -> tuple[int, int]:
    store(keys, rows, broadcast(keys[0]))
    low = high = load(keys, 0)
    for start in range(WIDTH, rows, WIDTH):
        lanes = load(keys, start)
        low, high = where(low <= lanes, low, lanes), where(high <= lanes, lanes, high)
    return -np.int64(largest(broadcast(0) - low)), np.int64(largest(high))  # type: ignore[return-value]


@step
def _sum_by_comparing(sheet: Sheet, start: int, cuts: Any, weights: np.ndarray, node: Node, channels: Channels) -> None:
    """The sums for WIDTH cuts at once, with no sorting: each row joins the lanes in which it goes left."""
    keys, zero = sheet.keys, broadcast(0)
    if node.regression:
        weight, amount = broadcast(channels.before[0]), broadcast(channels.before[1])
        for row in range(len(weights)):
            goes_left = broadcast(keys[row]) <= cuts
            weight = weight + where(goes_left, broadcast(weights[row]), zero)
            amount = amount + where(goes_left, broadcast(channels.amounts[row]), zero)
        store(sheet.left[0], start, weight)
        store(sheet.left[1], start, amount)
    else:
        member = np.uint64(0)
        for group in range(node.groups):
            weight = broadcast(channels.before[group])
            while member < channels.ends[group]:
                weight = weight + where(broadcast(keys[member]) <= cuts, broadcast(weights[member]), zero)
                member += np.uint64(1)
            store(sheet.left[group], start, weight)


@step
def _assign_buckets(sheet: Sheet, rows: int, low: int, high: int) -> None:
    """A bucket for each key if there are enough. If not, buckets narrow towards both ends, where gains vary fastest.

    With even buckets a useless feature would never peel off a few rows, and would cut the node in the middle instead.
    """
    scale = broadcast((BUCKETS // 2 - 0.01) ** 2 * 2 / (high - low + 1))
    for start in range(0, rows, WIDTH):
        keys = load(sheet.keys, start)
        buckets = from_low = keys - broadcast(low)
        if high - low >= BUCKETS:
            from_high = broadcast(high) - keys
            lower = from_low <= from_high
            inward = whole_root(floats(where(lower, from_low, from_high)) * scale)
            buckets = where(lower, inward, broadcast(BUCKETS - 1) - inward)
        store(sheet.buckets, start, buckets)


@step
def _fill_histogram(buckets: np.ndarray, weights: np.ndarray, node: Node, channels: Channels) -> None:
    histogram = channels.histogram
    if node.regression:
        for row in range(len(weights)):
            bucket = np.uint32(buckets[row])  # an unsigned index skips the test for a negative one
            histogram[0, bucket] += weights[row]
            histogram[1, bucket] += channels.amounts[row]
    else:
        start = np.uint32(0)
        for group in range(node.groups):
            for row in range(start, channels.ends[group]):
                histogram[group, np.uint32(buckets[row])] += weights[row]
            start = channels.ends[group]


@step
def _sum_by_bucket(sheet: Sheet, cuts: int, node: Node, channels: Channels) -> None:
    for channel in range(node.groups + node.regression):
        carried = broadcast(channels.before[channel])
        for start in range(0, cuts, WIDTH):
            sums = running_sum(load(channels.histogram[channel], start))
            store(channels.histogram[channel], start, broadcast(0))
            store(sheet.left[channel], start, carried + sums)
            carried = carried + broadcast_last(sums)


@step
def _score(sheet: Sheet, cuts: int, node: Node, shares: np.ndarray) -> float:
    """Fill in the gains, and return the best."""
    best = broadcast(-np.inf)
    for start in range(0, cuts, WIDTH):
        weight = broadcast(0)
        for group in range(node.groups):
            weight = weight + load(sheet.left[group], start)
        left, right = floats(weight), floats(broadcast(node.weight) - weight)
        squares = broadcast(0.0)
        for channel in range(node.regression, node.groups + node.regression):
            excess = floats(load(sheet.left[channel], start)) - left * broadcast(shares[channel])
            squares = squares + excess * excess
        # If no cut is allowed, the most even one scores best, so that zooming may still find one next to it.
        slack = where(left <= right, left, right) - floats(broadcast(node.min_leaf))
        gains = where(broadcast(0.0) <= slack, squares / (left * right), slack)
        store(sheet.gains, start, gains)
        best = where(best < gains, gains, best)
    store(sheet.gains, cuts, broadcast(-np.inf))
    return largest(best)


@step
def _locate(gains: np.ndarray, best: float) -> int:
    start = 0
    while first_true(broadcast(best) <= load(gains, start)) == WIDTH:
        start += WIDTH
    return start + first_true(broadcast(best) <= load(gains, start))


@step
def _next_filled(gains: np.ndarray, best: int) -> int:
    """The next bucket with rows in it, if that is near: an empty bucket repeats the gain before it."""
    return best + 1 + first_true(load(gains, best + 1) < broadcast(gains[best]))


@step
def _keep_buckets(
    sheet: Sheet,
    weights: np.ndarray,
    first: int,
    last: int,
    node: Node,
    channels: Channels,
    kept_keys: np.ndarray,
    kept_weights: np.ndarray,
) -> int:
    """Gather the rows in the buckets from `first` to `last`, and return their count."""
    kept, start = 0, np.uint32(0)
    for group in range(node.groups):
        end = channels.ends[group]
        for row in range(start, end):
            if np.uint64(sheet.buckets[row] - first) <= np.uint64(last - first):  # one test, rarely true
                kept_keys[kept], kept_weights[kept] = sheet.keys[row], weights[row]
                channels.amounts[kept] = channels.amounts[row]
                kept += 1
        channels.ends[group], start = kept, end
    return kept
