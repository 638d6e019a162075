"""Validation equals refitting each fold by hand, and never sees its own rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso, LinearRegression, Ridge

import fitscope
from fitscope.analysis.linear.design import Design
from fitscope.analysis.models import finish, start
from fitscope.analysis.spec import Spec
from fitscope.data.sandbox import Recipe
from fitscope.data.table import Table
from tables import mixed, plain

MODELS = [("ols", {}), ("ridge", {"penalty": 0.1}), ("lasso", {"penalty": 0.1})]


def by_hand(result, x, y, ordered=False):
    """The misses of each fold's rows, with means and scales learned from the other rows alone."""
    fold, misses = result.folds, []
    x, y = np.asarray(x, float)[fold.index], np.asarray(y, float)[fold.index]
    for k in range(fold.max() + 1):
        learn, score = (fold < k if ordered else fold != k).to_numpy(), (fold == k).to_numpy()
        filled = np.where(np.isnan(x), np.nanmean(x[learn], axis=0), x)
        z = (filled - filled[learn].mean(0)) / filled[learn].std(0)
        model = {
            "ols": LinearRegression(tol=0),
            "ridge": Ridge(learn.sum() * result.penalty, solver="svd"),
            "lasso": Lasso(result.penalty / 2 or 1, tol=1e-15, max_iter=10**5),
        }[result.spec.model]
        misses.append(y[score] - model.fit(z[learn], y[learn]).predict(z[score]))
    return np.concatenate(misses)


@pytest.mark.parametrize(("model", "options"), MODELS)
@pytest.mark.parametrize("folds", [2, 7, 10, 40, "loo"])
def test_every_number_of_folds(model, options, folds):
    frame = plain()
    result = fitscope.fit(frame, "y", model, folds=folds, **options)
    misses = by_hand(result, frame.iloc[:, :3], frame.y)
    assert np.ptp(result.folds.value_counts()) <= 1
    assert result.validation_error == pytest.approx((misses**2).mean(), rel=1e-9)
    assert result.errors["validation"] == pytest.approx({
        "mse": (misses**2).mean(), "rmse": (misses**2).mean() ** 0.5, "mae": np.abs(misses).mean(),
        "rss": (misses**2).sum(), "r2": 1 - (misses**2).mean() / frame.y.var(ddof=0),
    })  # fmt: skip


@pytest.mark.parametrize(("model", "options"), MODELS[1:])
def test_a_wide_table(model, options):
    frame = plain(20, 60)
    result = fitscope.fit(frame, "y", model, **options)
    assert result.validation_error == pytest.approx(
        (by_hand(result, frame.iloc[:, :60], frame.y) ** 2).mean(), rel=1e-7
    )


def test_a_nearly_perfect_fit():
    frame = plain(500, noise=1e-9)
    result = fitscope.fit(frame, "y")
    assert result.validation_error == pytest.approx(
        (by_hand(result, frame.iloc[:, :3], frame.y) ** 2).mean(), rel=1e-5, abs=0
    )


@pytest.mark.parametrize("column", ["x2", "y"])
@pytest.mark.parametrize(("model", "options"), MODELS[:2])
def test_one_huge_outlier(model, options, column):
    frame = plain(500)
    frame.loc[7, column] = 1e12
    result = fitscope.fit(frame, "y", model, **options)
    misses = by_hand(result, frame.iloc[:, :3], frame.y)
    assert result.validation_error == pytest.approx((misses**2).mean(), rel=1e-8)
    got = (result.problem.observed - result.validated)[np.argsort(result.folds.to_numpy(), kind="stable")]
    assert got == pytest.approx(misses, rel=1e-5, abs=1e-4)


def test_many_blocks_give_what_one_does():
    frame = plain(70_000, 30)
    result = fitscope.fit(frame, "y", folds=3)
    assert result.validation_error == pytest.approx(
        (by_hand(result, frame.iloc[:, :30], frame.y) ** 2).mean(), rel=1e-10
    )


@pytest.mark.parametrize(("model", "options"), MODELS)
def test_filling_is_learned_inside_each_fold(model, options):
    frame = mixed().drop(columns="day")
    dummies = pd.get_dummies(frame.shop, dtype=float).iloc[:, 1:].mask(frame.shop.isna())
    result = fitscope.fit(frame, "y", model, missing="fill", **options)
    wanted = (by_hand(result, pd.concat([frame[["x0", "x1"]], dummies], axis=1), frame.y) ** 2).mean()
    assert len(result.folds) == len(frame)
    assert result.validation_error == pytest.approx(wanted, rel=1e-9)
    assert result.errors["validation"]["mse"] == pytest.approx(wanted, rel=1e-9)
    assert result.predict(frame).prediction.to_numpy() == pytest.approx(result.fitted)


@pytest.mark.parametrize("way", [1, -1], ids=["rising", "falling"])
def test_a_time_series_is_predicted_from_earlier_rows_only(way):
    frame = plain(120).assign(day=pd.date_range("2020-01-01", periods=40).repeat(3))[::way].reset_index(drop=True)
    result = fitscope.fit(frame, "y", features=["x0", "x1"], holdout=0.1)
    days = frame.day[result.folds.index].groupby(result.folds)
    assert (days.max().to_numpy()[:-1] < days.min().to_numpy()[1:]).all()
    assert days.size()[-1] == 54
    assert frame.day[result.problem.plan.held_out].min() > days.max().max()
    assert result.validation_error == pytest.approx((by_hand(result, frame[["x0", "x1"]], frame.y, True) ** 2).mean())
    assert fitscope.fit(frame, "y", validation="random").to_dict()["validation"] == "random"


def test_order_by_sorts_rows_that_are_not_in_order():
    frame = mixed()
    result = fitscope.fit(frame, "y", order_by="day")
    assert frame.day[result.folds.index].groupby(result.folds).max().is_monotonic_increasing


@pytest.mark.parametrize("model", ["lasso", "forest"])
def test_held_out_rows_change_nothing_but_their_own_error(model):
    frame, options = plain(), {"holdout": 0.25} | ({"degree": 2} if model == "lasso" else {"trees": 20})
    before = fitscope.fit(frame, "y", model, **options)
    held = before.problem.plan.held_out
    wanted = ((before.predict(frame.iloc[held]).prediction - frame.y[held]) ** 2).mean()
    frame.iloc[held] += 100
    assert len(held) == 20
    assert before.errors["holdout"]["mse"] == pytest.approx(wanted)
    assert fitscope.fit(frame, "y", model, **options).validation_error == before.validation_error


@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_a_nested_prediction_does_not_know_its_own_target(model):
    frame = plain(40, 8, noise=3)
    before = fitscope.fit(frame, "y", model)
    own = (before.folds == 0).to_numpy()
    after = fitscope.fit(frame.assign(y=frame.y + 50 * own * frame.x5), "y", model)
    assert after.penalty != pytest.approx(before.penalty)
    assert after.cross_validated[own] == pytest.approx(before.cross_validated[own])


def test_on_noise_the_nested_estimate_is_the_less_hopeful():
    errors = [fitscope.fit(plain(30, 60, seed, noise=1e3), "y", "lasso").errors for seed in range(10)]
    assert np.mean([e["nested"]["r2"] for e in errors]) < min(0, np.mean([e["validation"]["r2"] for e in errors]))


def test_the_one_se_rule_takes_the_largest_penalty_within_reach():
    best, simple = (fitscope.fit(plain(), "y", "lasso", penalty=rule) for rule in ("min", "1se"))
    folds = pd.Series((best.problem.observed - best.validated) ** 2).groupby(best.folds.to_numpy()).mean()
    assert best.score.standard_error == pytest.approx(folds.sem())
    within = best.curve.validation <= best.validation_error + folds.sem()
    assert simple.penalty == best.curve.penalties[within].max() > best.penalty


def test_moving_the_penalty_or_unticking_reads_no_rows_and_equals_a_fresh_fit(monkeypatch):
    frame, reads, original = mixed(), [], Design._by_part
    monkeypatch.setattr(Design, "_by_part", lambda design: reads.append(1) or original(design))
    table, spec = Table.of(frame), Spec(target="y", model="lasso")
    changes = [{}, {"penalty": 0.3}, {"model": "ridge"}, {"features": ["shop", "x0"]}]
    cached = [finish(start(table, spec.but(**change))) for change in changes]
    assert len(reads) == 1
    cached.append(finish(start(table, spec.but(features=["x1"]))))  # this one brings rows back
    assert len(reads) == 2
    for result in cached:
        fresh = fitscope.fit(frame, **result.spec.changed)
        assert result.validation_error == pytest.approx(fresh.validation_error, rel=1e-11)
        assert result.coefficients == pytest.approx(fresh.coefficients, rel=1e-9)


@pytest.mark.parametrize("degree", [17, 20])
def test_a_lasso_near_no_penalty_does_not_depend_on_what_was_asked_before(degree):
    frame, spec = Recipe("curve", rows=40).make(), Spec(target="y", model="lasso", degree=degree, penalty=0)
    fresh, table = start(Table(frame), spec).validation_error, Table(frame)
    start(table, spec).to_dict()
    assert start(table, spec).validation_error == fresh
