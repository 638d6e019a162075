"""Each tree puts a category's levels in order, from its own bootstrap sample, and then splits it like a number."""

import numpy as np

from fitscope.compiling import kernel, step
from fitscope.forest.ranks import MISSING, Ranks
from fitscope.forest.rng import below

ROUNDS = 3  # of the power method, for more than two classes


def order_levels(
    ranks: Ranks,
    target: np.ndarray,
    classes: int,
    weights: np.ndarray,
    copies: np.ndarray,
    states: np.ndarray,
    stop: np.ndarray,
) -> np.ndarray:
    """For each tree and each key of a category, its place from 1 on, or MISSING if the sample lacks that level."""
    places = np.zeros((len(copies), ranks.offsets[-1]), np.int32)
    if places.size:
        scores = np.zeros(places.shape)
        _score_categories(ranks.by_feature, ranks.offsets, target, classes, copies * weights, states, scores, stop)
        features = np.repeat(np.arange(len(ranks.by_feature)), np.diff(ranks.offsets))
        order = np.lexsort((scores, np.broadcast_to(features, scores.shape)))
        np.put_along_axis(places, order, np.arange(len(features)) - ranks.offsets[features] + 1, axis=1)
        places[np.isnan(scores)] = MISSING
    return places


@kernel
def _score_categories(
    keys: np.ndarray,
    offsets: np.ndarray,
    target: np.ndarray,
    classes: int,
    copies: np.ndarray,
    states: np.ndarray,
    scores: np.ndarray,
    stop: np.ndarray,
) -> None:
    """Score a level by its mean target. Classes count as numbers along which the levels differ most."""
    all_sizes, numbers = np.empty(offsets[-1]), np.empty(classes)
    for tree in range(len(copies)):
        for feature in range(len(keys)):
            means = scores[tree, offsets[feature] : offsets[feature + 1]]
            if len(means) == 0 or stop[0]:
                continue
            sizes = all_sizes[: len(means)]
            for label in range(classes):
                numbers[label] = below(states[tree], 2**30) / 2**30
            for remaining in range(ROUNDS if classes > 2 else 0, -1, -1):
                _average_by_level(keys[feature], copies[tree], target, numbers, sizes, means)
                if remaining:
                    _renumber_classes(keys[feature], copies[tree], target, numbers, sizes, means)
            means[MISSING] = np.nan


@step
def _average_by_level(
    keys: np.ndarray, copies: np.ndarray, target: np.ndarray, numbers: np.ndarray, sizes: np.ndarray, means: np.ndarray
) -> None:
    for key in range(len(means)):
        sizes[key] = means[key] = 0
    first = 0
    while copies[first] == 0:
        first += 1
    for row in range(len(keys)):
        number = numbers[int(target[row])] if len(numbers) else target[row] - target[first]  # less any large offset
        sizes[keys[row]] += copies[row]
        means[keys[row]] += copies[row] * number
    for key in range(len(means)):
        means[key] /= sizes[key]


@step
def _renumber_classes(
    keys: np.ndarray, copies: np.ndarray, target: np.ndarray, numbers: np.ndarray, sizes: np.ndarray, means: np.ndarray
) -> None:
    """One step towards the first principal component of the levels' class shares."""
    centre = total = 0.0
    for key in range(len(means)):
        if sizes[key]:
            centre += sizes[key] * means[key]
            total += sizes[key]
        else:
            means[key] = 0
    centre /= total
    for label in range(len(numbers)):
        numbers[label] = 0
    for row in range(len(keys)):
        numbers[int(target[row])] += copies[row] * (means[keys[row]] - centre)
