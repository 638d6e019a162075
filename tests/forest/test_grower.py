"""Threads, adding trees, cancelling and refusals."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from fitscope import memory, progress
from fitscope.errors import InputError
from fitscope.forest import batches, growing, rank_features, routing, tally, warm_up
from forest.growing import grow, grower, problem


def assert_same(a, b):
    np.testing.assert_equal(a.forest.to_arrays(), b.forest.to_arrays())
    np.testing.assert_equal(astuple(a.curves), astuple(b.curves))
    np.testing.assert_equal(a.out_of_bag(), b.out_of_bag())
    for kind in ("permutation", "impurity", "advantage"):
        np.testing.assert_equal(a.importance(kind, threads=1), b.importance(kind, threads=2))


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """However busy the machine is, wait for the workers to stop."""
    monkeypatch.setattr("fitscope.forest.workers.STOP_SECONDS", None)


def no_workers():
    return not any(thread.name.startswith("forest") for thread in threading.enumerate())


@pytest.mark.parametrize("classes", [0, 2, 5])
def test_the_same_forest_however_it_is_grown(classes):
    columns, y, levels = problem(3000, classes)
    stepwise = grower(columns, y, classes, levels, m=2)
    for trees, threads in ((7, 1), (3, 2), (41, 3), (90, 2)):
        *_, grown = stepwise.grow(trees, threads)
        assert len(grown) == len(grown.importance()) == len(grown.forest) == trees
        grown.out_of_bag()
    (lowered,) = stepwise.grow(60)
    assert stepwise.grown == 90
    assert_same(lowered, grow(columns, y, classes, trees=60, levels=levels, m=2))


def test_seeds_give_different_forests():
    columns, y, _ = problem(100, 0)
    assert len({grow(columns, y, seed=seed).curves.error[-1] for seed in (0, 1, -1, 2**70 + 5)}) == 4


def test_two_callers_at_once():
    columns, y, levels = problem(3000, 3)
    shared = grower(columns, y, 3, levels)
    list(shared.grow(3))
    with ThreadPoolExecutor(2) as pool:
        few, many = pool.map(lambda trees: list(shared.grow(trees, 2))[-1], (50, 80))
    assert len(few) == 50
    assert_same(many, grow(columns, y, 3, trees=80, levels=levels))


def test_a_paused_caller_blocks_nobody(monkeypatch):
    monkeypatch.setattr("fitscope.forest.grower.SNAPSHOT_SECONDS", 0)
    columns, y, _ = problem(3000, 0)
    shared = grower(columns, y)
    paused = shared.grow(40, 2)
    early = next(paused)
    list(shared.grow(len(early) + 3))
    *_, last = paused
    assert_same(last, grow(columns, y, trees=40))
    assert_same(early, grow(columns, y, trees=len(early)))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("how", ["cancel", "close"])
def test_stopping_keeps_the_finished_trees(monkeypatch, how, threads):
    monkeypatch.setattr("fitscope.forest.grower.SNAPSHOT_SECONDS", 0)
    columns, y, _ = problem(30_000, 2)
    stopped, watcher = grower(columns, y, 2), progress.Progress()
    with progress.watching(watcher):
        snapshots = stopped.grow(500, threads)
        kept = len(next(snapshots))
        if how == "close":
            snapshots.close()
        else:
            watcher.cancelled = True
            with pytest.raises(progress.Cancelled):
                next(snapshots)
    assert no_workers()
    assert stopped.grown == kept
    assert_same(list(stopped.grow(kept + 2))[-1], grow(columns, y, 2, trees=kept + 2))


def test_cancel_reaches_into_a_tree(monkeypatch):
    columns, y, _ = problem(30_000, 0)
    stopped, watcher, sizes = grower(columns, y), progress.Progress(), []

    def cancel_then_grow(*arguments):
        *_, roots, _, stop = arguments
        watcher.cancelled = True
        while not stop[0]:
            threading.Event().wait(0.001)
        growing.grow_trees(*arguments)
        sizes.append(np.diff(roots).max())

    monkeypatch.setattr(batches, "grow_trees", cancel_then_grow)
    with progress.watching(watcher), pytest.raises(progress.Cancelled):
        list(stopped.grow(5, 1))
    assert (sizes, stopped.grown) == ([1], 0)


def test_permutation_importance_is_cancellable_and_kept(monkeypatch):
    columns, y, _ = problem(30_000, 2)
    shared, watcher, shuffled = grower(columns, y, 2), progress.Progress(cancelled=True), []
    *_, grown = shared.grow(3)
    with progress.watching(watcher), pytest.raises(progress.Cancelled):
        grown.importance()
    assert no_workers()
    first = grown.importance()

    def counted(task, seed, batch, stop):
        shuffled.append(batch.grove.trees)
        return batches.permutation_importance(task, seed, batch, stop)

    monkeypatch.setattr("fitscope.forest.grower.permutation_importance", counted)
    *_, grown = shared.grow(5)
    assert (grown.importance()[:3] == first).all()
    assert sum(shuffled) == 2


def test_too_large_a_forest_is_refused(monkeypatch):
    columns, y, _ = problem(30_000, 0)
    large = grower(columns, y)
    monkeypatch.setattr(memory, "free_memory", lambda: 1e8)
    for trees, first_grown in ((10**12, False), (2000, True)):
        with pytest.raises(InputError, match="fewer trees"):
            list(large.grow(trees))
        assert (0 < large.grown < 10) == first_grown
    assert no_workers()
    with pytest.raises(InputError, match="fewer rows"):
        rank_features(columns * 100, [0] * 400)


@pytest.mark.parametrize(
    ("y", "classes", "settings"),
    [([0, 0], 1, {}), ([0, np.nan], 0, {}), ([0, 1e200], 0, {}), ([0, 1], 0, {"m": -1}), ([0, 1], 0, {"min_leaf": 0})],
)
def test_refusals(y, classes, settings):
    with pytest.raises(InputError):
        grower([np.arange(2.0)], y, classes, **settings)


def test_any_layout_of_input_uses_the_warmed_kernels():
    warm_up()
    table = np.random.default_rng(0).integers(3, size=(50, 4)) * 1.0
    table.flags.writeable = False
    for classes, levels in ((0, [0, 0, 0]), (2, [3, 0, 0]), (300, [0, 3, 3])):
        grown = grow(list(table.T[:3]), table[:, 3] > 0, classes, trees=np.int32(3), levels=levels, m=np.int8(2))
        grown.importance()
        grown.top(1, 2)
        grown.forest.single(1).predict(list(table[:1].T[:3]))
        grown.forest.error_by_trees(list(table.T[:3]), table[:, 3])
    for module in (batches, routing, tally):
        for name, function in vars(module).items():
            if isinstance(function, Dispatcher) and function.targetoptions.get("nogil"):
                assert len(function.signatures) <= 1, name
