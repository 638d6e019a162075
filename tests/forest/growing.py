"""What the forest's tests share."""

import numpy as np

from fitscope.forest import Grower, Settings, rank_features


def grower(columns, y, classes=0, levels=None, m=None, **settings):
    ranks = rank_features(columns, levels or [0] * len(columns))
    return Grower(ranks, np.asarray(y, float), classes, Settings(m or len(columns), **settings))


def grow(columns, y, classes=0, trees=30, threads=1, **options):
    *_, grown = grower(columns, y, classes, **options).grow(trees, threads)
    return grown


def problem(rows, classes):
    """Columns, target and levels: a strong number, a weak one with gaps, a category, and noise."""
    rng = np.random.default_rng(rows)
    columns = [rng.normal(size=rows), rng.normal(size=rows), rng.integers(6, size=rows) * 1.0, rng.random(rows)]
    y = 2 * columns[0] + columns[1] + 2 * (columns[2] % 2) + rng.normal(size=rows)
    columns[1][rng.random(rows) < 0.1] = np.nan
    return columns, (np.argsort(np.argsort(y)) * classes // rows * 1.0 if classes else y), [0, 0, 6, 0]


def walk(branch, columns, here):
    """Yield each node with the rows that reach it and which of those go left, from the tree's description alone."""
    if branch.feature is None:
        yield branch, here, None
        return
    x = columns[branch.feature][here]
    left = x <= branch.threshold if branch.levels is None else np.isin(x, list(branch.levels))
    left = np.where(np.isnan(x), branch.missing_left, left)
    yield branch, here, left
    yield from walk(branch.left, columns, here[left])
    yield from walk(branch.right, columns, here[~left])


def tree_predictions(forest, columns):
    """Trees × rows of the predicted number or class."""
    predictions = np.full((len(forest), len(columns[0])), np.nan)
    for k, line in enumerate(predictions):
        for branch, here, _ in walk(forest.top(k, 200), columns, np.arange(len(line))):
            if branch.feature is None:
                line[here] = branch.value
    return predictions
