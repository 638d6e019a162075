"""Choosing a node's split among randomly drawn features."""

from typing import NamedTuple

import numpy as np

from fitscope.compiling import step
from fitscope.forest.cuts import Channels, Cuts, Node, Sheet, key_range, refine_cut, score_cuts
from fitscope.forest.ranks import MISSING, Ranks
from fitscope.forest.rng import draw_next

SPARSE = 16  # a node with under one row in so many gains nothing from reading along a column


class Search(NamedTuple):
    """What all the nodes of one tree search with."""

    ranks: Ranks
    places: np.ndarray
    m: int
    deck: np.ndarray  # the features, in the order drawn
    stream: np.ndarray
    stop: np.ndarray
    channels: Channels
    sheets: Sheet  # two of each array: one for the best feature so far, and one to work in


class Split(NamedTuple):
    gain: float  # negative if there is no split
    lead: float  # the share of the gain that no other drawn feature offers
    feature: int
    cut: int  # the last key to go left
    sheet: int  # the one with the rows' keys
    has_missing: bool
    missing_right: bool


@step
def best_split(rows: np.ndarray, weights: np.ndarray, node: Node, search: Search, room: np.ndarray) -> Split:
    """Try m features, and more while all of them are constant. With missing cells, try those on either side.

    Features compete on the cuts that `score_cuts` tries, and only the winner's is refined.
    """
    best, runner_up = Cuts(np.float32(-np.inf), 0, 0), np.float32(0)
    chosen, chosen_missing, chosen_right = -1, False, False
    free = 0
    for drawn in range(len(search.deck)):
        if (drawn >= search.m and chosen >= 0) or search.stop[0]:
            break
        feature = draw_next(search.stream, search.deck, drawn)
        for side in range(2):
            sheet = _sheet(search.sheets, free)
            low, high = _read_keys(rows, feature, search, sheet.keys)
            if low == high:
                break
            has_missing = low == MISSING
            if has_missing:
                low, high = _place_missing(sheet.keys, len(rows), high, side == 1)
            cuts = score_cuts(sheet, low, high, weights, node, search.channels)
            if feature != chosen:
                runner_up = max(runner_up, min(cuts.gain, best.gain))
            if cuts.gain > best.gain:
                best, chosen, chosen_missing, chosen_right = cuts, feature, has_missing, side == 1
                free = 1 - free
            if not has_missing:
                break
    if chosen < 0:
        return Split(-1.0, 0.0, 0, 0, 0, False, False)
    sheet, spare = _sheet(search.sheets, 1 - free), _sheet(search.sheets, free)
    cut, gain = refine_cut(sheet, best, weights, node, search.channels, spare, room)
    lead = 1.0 - float(runner_up / best.gain) if best.gain > 0 else 1.0
    return Split(np.float64(gain) * node.weight, lead, chosen, cut, 1 - free, chosen_missing, chosen_right)


@step
def is_category(ranks: Ranks, feature: int) -> bool:
    return ranks.offsets[feature + 1] > ranks.offsets[feature]


@step
def _sheet(sheets: Sheet, which: int) -> Sheet:
    index = np.uint64(which)
    return Sheet(sheets.keys[index], sheets.buckets[index], sheets.left[index], sheets.gains[index])


@step
def _read_keys(rows: np.ndarray, feature: int, search: Search, keys: np.ndarray) -> tuple[int, int]:
    """Fetch the rows' keys, and return the least and the greatest."""
    ranks, column = search.ranks, np.uint64(feature)
    if len(rows) * SPARSE < len(ranks.by_row):
        for i in range(len(rows)):
            keys[i] = ranks.by_row[rows[i], column]
    else:
        for i in range(len(rows)):
            keys[i] = ranks.by_feature[column, rows[i]]
    if is_category(ranks, feature):
        places = search.places[ranks.offsets[feature] :]
        for i in range(len(rows)):
            keys[i] = places[keys[i]]
    return key_range(keys, len(rows))


@step
def _place_missing(keys: np.ndarray, rows: int, high: int, right: bool) -> tuple[int, int]:
    """Give missing cells the key just beyond one end, so that one cut parts them from all the rest."""
    low = high
    for i in range(rows):
        low = min(low, high if keys[i] == MISSING else keys[i])
    beyond = high + 1 if right else low - 1
    for i in range(rows):
        keys[i] = beyond if keys[i] == MISSING else keys[i]
    return min(low, beyond), max(high, beyond)
