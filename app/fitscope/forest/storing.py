"""A forest as plain arrays, for files. docs/forest-engine.md describes them."""

from collections.abc import Mapping, Sequence

import numpy as np

from fitscope.errors import InputError
from fitscope.forest.nodes import NODE, Grove
from fitscope.forest.ranks import MOST_FEATURES, level_offsets

NODE_FIELDS = ("value", "child", "feature", "missing_right")
DIMENSIONS = {"classes": 0, "levels": 1, "sizes": 1, "places": 2} | dict.fromkeys(NODE_FIELDS, 1)
MOST_CLASSES = 2**16 - 1  # a stored vote takes two bytes


def to_arrays(groves: Sequence[Grove], classes: int) -> dict[str, np.ndarray]:
    return {
        "classes": np.array(classes, np.int64),
        "levels": np.maximum(np.diff(groves[0].offsets) - 1, 0),
        "sizes": np.concatenate([np.diff(grove.roots) for grove in groves]),
        "places": np.concatenate([grove.places for grove in groves]),
    } | {name: np.concatenate([grove.nodes[name] for grove in groves]) for name in NODE_FIELDS}


def from_arrays(
    arrays: Mapping[str, np.ndarray], features: int, classes: int | None, levels: Sequence[int] | None
) -> tuple[Grove, int]:
    """The trees and the number of classes. Kernels check no index, so every one is checked here."""
    for name, dimensions in DIMENSIONS.items():
        array = arrays.get(name)
        kinds = "f" if name == "value" else "iu"
        _require(isinstance(array, np.ndarray) and array.ndim == dimensions and array.dtype.kind in kinds, name)
    value, child, feature, missing_right = (arrays[name] for name in NODE_FIELDS)
    stored_classes, stored_levels, places = int(arrays["classes"]), arrays["levels"], arrays["places"]
    count = len(value)

    _require(
        0 <= stored_classes <= MOST_CLASSES and stored_classes != 1 and classes in (None, stored_classes), "classes"
    )
    _require(0 < len(stored_levels) == features <= MOST_FEATURES and _within(stored_levels, 0, 2**31), "levels")
    _require(levels is None or np.array_equal(levels, stored_levels), "levels")
    _require(len(arrays["sizes"]) > 0 and _within(arrays["sizes"], 1, count + 1), "sizes")
    sizes = arrays["sizes"].astype(np.int64)
    roots, offsets = np.concatenate([[0], np.cumsum(sizes)]), level_offsets(stored_levels)
    _require(roots[-1] == count == len(child) == len(feature) == len(missing_right), "sizes")
    _require(places.shape == (len(sizes), offsets[-1]) and _within(places, 0, 2**31), "places")
    _require(_within(feature, 0, features), "feature")
    _require(_within(missing_right, 0, 2), "missing_right")

    nodes = np.zeros(count, NODE)
    for start, size in zip(roots, sizes, strict=False):
        part = slice(start, start + size)
        inner = child[part] != 0
        # Children come after their parent, so every walk ends.
        _require(_within(child[part][inner], np.flatnonzero(inner) + 1, size - 1), "child")
        leaves = value[part][~inner]
        _require(np.isfinite(leaves).all() and not np.isnan(value[part]).any(), "value")
        _require(not stored_classes or (_within(leaves, 0, stored_classes) and not (leaves % 1).any()), "value")
        nodes["category"][part] = inner & (stored_levels[feature[part]] > 0)
    for name in NODE_FIELDS:
        nodes[name] = arrays[name]
    return Grove(nodes, roots, np.array(places, np.int32, order="C"), offsets), stored_classes


def _within(array: np.ndarray, low: int | np.ndarray, end: int) -> bool:
    return bool(((array >= low) & (array < end)).all())


def _require(sound: bool | np.bool_, name: str) -> None:
    if not sound:
        raise InputError(f"The saved forest is damaged: its “{name}” is missing or out of range. Fit it again.")
