"""Growing trees, depth first, from their bootstrap samples."""

from typing import NamedTuple

import numpy as np

from fitscope.compiling import kernel, step
from fitscope.forest.cuts import BUCKETS, Channels, Node, Sheet
from fitscope.forest.nodes import NODE
from fitscope.forest.ranks import Ranks
from fitscope.forest.rng import below
from fitscope.forest.routing import measure
from fitscope.forest.simd import WIDTH
from fitscope.forest.splits import Search, best_split, is_category

AMOUNT_TOTAL = 2.0**30  # a node's deviations are scaled to whole numbers whose sizes add up to this
BYTES_PER_ROW = 128  # of a workspace for one tree


class Task(NamedTuple):
    """What every tree of a forest is grown from."""

    ranks: Ranks
    target: np.ndarray
    weights: np.ndarray  # whole numbers, by which each copy of a row counts
    order: np.ndarray  # the rows, with each class together
    total: int  # of the weights
    classes: int
    m: int
    max_depth: int
    min_leaf: int
    min_split: int


class Sample(NamedTuple):
    """The distinct rows of a bootstrap sample. Each node owns a stretch, in which each class stays together."""

    rows: np.ndarray
    weights: np.ndarray  # their copies, times their own weights
    targets: np.ndarray


class Workspace(NamedTuple):
    """The arrays that one thread uses again and again."""

    samples: Sample  # two of each array: a node's children are written to the other one
    channels: Channels
    sheets: Sheet
    deck: np.ndarray
    pending: np.ndarray  # a stack of node, start, end, depth
    neighbours: np.ndarray  # for each split: its node, and the rows on either side of its cut
    nodes: np.ndarray


class Summary(NamedTuple):
    prediction: float
    weight: int
    groups: int
    mixed: bool  # whether the targets differ


def workspace(task: Task, trees: int) -> Workspace:
    rows, features = task.ranks.table.shape
    channels = max(2, task.classes)
    padded = (rows // WIDTH + 2) * WIDTH
    return Workspace(
        Sample(np.empty((2, padded), np.uint32), np.empty((2, padded), np.int32), np.empty((2, padded))),
        Channels(
            ends=np.zeros(channels, np.uint32),
            amounts=np.zeros(padded, np.int32),
            shares=np.zeros(channels, np.float32),
            before=np.zeros(channels, np.int32),
            histogram=_aligned((channels, BUCKETS), np.int32),
        ),
        Sheet(
            keys=_aligned((2, padded), np.int32),
            buckets=_aligned((2, padded), np.int32),
            left=_aligned((2, channels, BUCKETS), np.int32),
            gains=_aligned((2, BUCKETS + WIDTH), np.float32),
        ),
        deck=np.empty(features, np.uint32),
        pending=np.empty((rows + 1, 4), np.uint32),
        neighbours=np.empty((rows, 3), np.uint32),
        nodes=np.empty(2 * rows * trees, NODE),
    )


def _aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros of four bytes each that start on a cache line, so that no load of lanes straddles two."""
    zeros: np.ndarray = np.zeros(np.prod(shape) + WIDTH, dtype)
    return zeros[-zeros.ctypes.data % 64 // 4 :][: len(zeros) - WIDTH].reshape(shape)


@kernel
def grow_trees(
    task: Task,
    copies: np.ndarray,
    places: np.ndarray,
    states: np.ndarray,
    space: Workspace,
    roots: np.ndarray,
    gains: np.ndarray,
    stop: np.ndarray,
) -> None:
    """Grow a tree for each bag into `space.nodes`. `gains` gets trees × (impurity, advantage) × features."""
    for tree in range(len(copies)):
        for feature in range(len(space.deck)):
            space.deck[feature] = feature
        search = Search(task.ranks, places[tree], task.m, space.deck, states[tree], stop, space.channels, space.sheets)
        distinct = _take_sample(task, copies[tree], space.samples)
        nodes = space.nodes[roots[tree] :]
        size = _grow_tree(task, search, space, distinct, nodes, gains[tree])
        # Afterwards and all together, because each threshold waits for memory.
        for split in range(size // 2):
            node, last, first = space.neighbours[split]
            nodes[node]["value"] = _threshold(task.ranks, places[tree], nodes[node], last, first)
        roots[tree + 1] = roots[tree] + size


@step
def _take_sample(task: Task, copies: np.ndarray, samples: Sample) -> int:
    taken = 0
    for row in task.order:
        samples.rows[0, taken], samples.weights[0, taken] = row, copies[row] * task.weights[row]
        samples.targets[0, taken] = task.target[row]
        taken += copies[row] > 0
    return taken


@step
def _grow_tree(
    task: Task, search: Search, space: Workspace, distinct: int, nodes: np.ndarray, gains: np.ndarray
) -> int:
    """Write all of the nodes but their thresholds, and return their number."""
    samples, pending, regression = space.samples, space.pending, task.classes == 0
    _push(pending[0], 0, 0, distinct, 0)
    size = waiting = 1
    while waiting and not search.stop[0]:
        waiting -= 1
        entry = pending[waiting]
        record, start, end, depth = nodes[entry[0]], np.int64(entry[1]), np.int64(entry[2]), np.int64(entry[3])
        sample, children = _stretch(samples, depth, start, end), _stretch(samples, depth + 1, start, end)

        summary = _average(sample) if regression else _count_classes(sample, search.channels, search.stream)
        _write(record, summary.prediction, 0, 0, False, False)
        if not summary.mixed or summary.weight < task.min_split or depth >= task.max_depth:
            continue
        unit = _scale_deviations(sample, summary, search.channels) if regression else 1.0
        node = Node(summary.weight, summary.groups, regression, task.min_leaf)
        split = best_split(sample.rows, sample.weights, node, search, children.weights)
        if split.gain < 0:
            if not regression and task.min_leaf == 1:
                record["value"] = _draw_class(sample, summary.weight, search.stream)
            continue

        keys = search.sheets.keys[split.sheet]
        left, left_weight, last, first = _partition(sample, keys, split.cut, children)
        note = space.neighbours[size // 2]
        note[0], note[1], note[2] = entry[0], sample.rows[last], sample.rows[first]
        # Where the sample has no missing cell to learn from, one follows the majority.
        missing_right = split.missing_right if split.has_missing else 2 * left_weight < summary.weight
        _write(record, 0.0, size, split.feature, missing_right, is_category(task.ranks, split.feature))
        gain = split.gain * unit * unit / task.total
        gains[0, split.feature] += gain
        gains[1, split.feature] += gain * split.lead
        _push(pending[waiting], size + 1, start + left, end, depth + 1)
        _push(pending[waiting + 1], size, start, start + left, depth + 1)
        waiting += 2
        size += 2
    return size


@step
def _push(entry: np.ndarray, node: int, start: int, end: int, depth: int) -> None:
    entry[0], entry[1], entry[2], entry[3] = node, start, end, depth


@step
def _write(record: np.void, value: float, child: int, feature: int, missing_right: bool, category: bool) -> None:
    record["value"], record["child"], record["feature"] = value, child, feature
    record["missing_right"], record["category"] = missing_right, category


@step
def _stretch(samples: Sample, depth: int, start: int, end: int) -> Sample:
    side = depth & 1
    return Sample(samples.rows[side][start:end], samples.weights[side][start:end], samples.targets[side][start:end])


@step
def _average(sample: Sample) -> Summary:
    """Sums run from the first target, so that a large offset costs no digits."""
    origin, total, weight, mixed = sample.targets[0], 0.0, 0, False
    for i in range(len(sample.rows)):
        total += sample.weights[i] * (sample.targets[i] - origin)
        weight += sample.weights[i]
        mixed |= sample.targets[i] != origin
    return Summary(origin + total / weight, weight, 1, mixed)


@step
def _scale_deviations(sample: Sample, summary: Summary, channels: Channels) -> float:
    """Fill the channels for a number, and return what one unit of them is worth."""
    size = 0.0
    for i in range(len(sample.rows)):
        size += sample.weights[i] * abs(sample.targets[i] - summary.prediction)
    scale = AMOUNT_TOTAL / max(size, 1e-290)
    total = 0
    for i in range(len(sample.rows)):
        channels.amounts[i] = np.rint(sample.weights[i] * (sample.targets[i] - summary.prediction) * scale)
        total += channels.amounts[i]
    channels.ends[0] = len(sample.rows)
    channels.before[0] = channels.before[1] = 0
    channels.shares[1] = total / summary.weight
    return 1 / scale


@step
def _count_classes(sample: Sample, channels: Channels, stream: np.ndarray) -> Summary:
    """Fill a channel for each class present, and predict the commonest, breaking a tie at random."""
    groups = weight = most = tied = i = 0
    winner = 0.0
    while i < len(sample.rows):
        label, count = sample.targets[i], 0
        while i < len(sample.rows) and sample.targets[i] == label:
            count += sample.weights[i]
            i += 1
        channels.ends[groups], channels.shares[groups], channels.before[groups] = i, count, 0
        groups += 1
        weight += count
        if count > most:
            winner, most, tied = label, count, 1
        elif count == most:
            tied += 1
            winner = label if below(stream, tied) == 0 else winner
    for group in range(groups):
        channels.shares[group] /= weight
    return Summary(winner, weight, groups, groups > 1)


@step
def _draw_class(sample: Sample, weight: int, stream: np.ndarray) -> float:
    """For rows that no feature tells apart. If every tree voted for their commonest class, it would seem certain."""
    i, left = 0, below(stream, weight) - sample.weights[0]
    while left >= 0:
        i += 1
        left -= sample.weights[i]
    return float(sample.targets[i])


@step
def _partition(sample: Sample, keys: np.ndarray, cut: int, children: Sample) -> tuple[int, int, int, int]:
    """Fill `children` from both ends, with no branch to mispredict.

    Returns the rows and the weight that go left, and where in `sample` the two rows next to the cut are.
    """
    left, right, left_weight = 0, len(sample.rows) - 1, 0
    last, first = np.uint64(0), np.uint64(2**64 - 1)
    for i in range(len(sample.rows)):
        beyond = keys[i] - cut - 1
        goes_left = beyond >> 63  # all ones or all zeros
        to = np.uint64(right + ((left - right) & goes_left))
        children.rows[to], children.weights[to] = sample.rows[i], sample.weights[i]
        children.targets[to] = sample.targets[i]
        left_weight += sample.weights[i] & goes_left
        left -= goes_left
        right -= 1 + goes_left
        # Read as unsigned, the left side's keys wrap round to the top: its last key is the greatest of all.
        tagged = np.uint64(beyond << 32 | i)
        last, first = max(last, tagged), min(first, tagged)
    return left, left_weight, np.int64(np.uint32(last)), np.int64(np.uint32(first))  # type: ignore[return-value]


@step
def _threshold(ranks: Ranks, places: np.ndarray, node: np.void, last: int, first: int) -> float:
    """Midway between the values of the two rows next to the cut, or beyond all values if one of them is missing."""
    low = measure(node, ranks.table[last, node["feature"]], places, ranks.offsets)
    high = measure(node, ranks.table[first, node["feature"]], places, ranks.offsets)
    if np.isnan(low) or np.isnan(high):
        return -np.inf if np.isnan(low) else np.inf
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low  # two neighbouring floats have nothing between them
