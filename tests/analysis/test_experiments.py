"""Comparing, resampling, slicing, and the experiments on forests."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

import fitscope
from fitscope.analysis import resample
from fitscope.analysis.compare import all_models, compare
from fitscope.analysis.forest import experiments
from fitscope.analysis.forest.theory import chance_of_informative
from fitscope.analysis.plot_data import slices
from fitscope.analysis.plot_data.classifier import confusion
from fitscope.analysis.plot_data.degrees import degree_errors
from fitscope.analysis.plot_data.surface import surface
from fitscope.analysis.spec import Spec
from fitscope.data.sandbox import Recipe
from fitscope.data.table import Table
from tables import mixed, plain, sample


def compared(frame, *pins):
    *_, last = compare(Table.of(frame), pins[0], pins)
    return last


def test_models_are_compared_on_the_same_rows_and_folds():
    frame = mixed()
    found = compared(
        frame, Spec(target="y"), Spec(target="y", features=("x1",), seed=5), Spec(target="y", model="forest", trees=20)
    )
    folds = [entry.result.folds for entry in found.entries if entry.result]
    assert len(folds) == 3
    assert all(fold.equals(folds[0]) for fold in folds)
    assert len(folds[0]) == len(frame.dropna())

    y = frame.y[folds[0].index]
    guesses = folds[0].map(lambda k: y[folds[0] != k].mean())
    baseline = next(entry for entry in found.entries if entry.pin is None)
    best = found.entries[0]
    assert baseline.score.error == pytest.approx(((y - guesses) ** 2).mean() ** 0.5)
    assert baseline.behind.error == pytest.approx(baseline.score.error - best.score.error)
    gaps = (y - guesses) ** 2 - (y - best.result.validated) ** 2
    assert baseline.behind.standard_error == pytest.approx(gaps.sem() / (baseline.score.error + best.score.error))


def test_try_all_scores_what_was_tuned_by_nested_validation():
    frame = Recipe("curve", rows=100).make()
    pins = all_models(Table.of(frame), Spec(target="y", trees=30))
    assert [(pin.model, pin.degree > 1) for pin in pins] == [
        ("ols", False), ("ridge", False), ("lasso", False), ("ols", True), ("forest", False),
    ]  # fmt: skip
    entries = {entry.pin: entry for entry in compared(frame, *pins).entries}
    assert [entries[pin].nested for pin in range(5)] == [False, True, True, True, False]
    assert entries[3].behind.error == 0
    assert entries[2].score.error == pytest.approx(fitscope.fit(frame, "y", "lasso").errors["nested"]["rmse"])


def test_a_pin_with_another_target_is_named_and_passed_over():
    found = compared(plain(), Spec(target="y"), Spec(target="x0"))
    assert "predicts x0" in found.skipped[1]
    assert len(found.entries) == 2


def test_error_against_degree_equals_a_fit_at_each():
    frame = Recipe("curve").make()
    errors = degree_errors(fitscope.fit(frame, "y", degree=2))
    wanted = [fitscope.fit(frame, "y", degree=degree).validation_error for degree in errors.degrees.tolist()]
    assert errors.validation == pytest.approx(wanted, rel=1e-7)
    assert (np.diff(errors.training) <= 0).all()


@pytest.mark.parametrize("offset", [0, 1000])
def test_the_surface_is_the_mse_of_each_line(offset):
    frame = plain(columns=1).assign(x0=lambda f: f.x0 + offset)
    found = surface(fitscope.fit(frame, "y"), None)
    assert found.error(np.array([0.7, 3])) == pytest.approx(
        ((frame.y - 3 - 0.7 * (frame.x0 - found.origin)) ** 2).mean()
    )
    assert found.bowl.centre[0] == pytest.approx(np.polyfit(frame.x0, frame.y, 1)[0])


def test_bias_and_variance_of_a_line_are_what_theory_says():
    recipe = Recipe("line", rows=50, noise=2)
    parts = resample.decomposition(fitscope.fit(recipe.make(), "y"), recipe)
    assert (parts.noise, parts.variance) == (4, pytest.approx(4 * 2 / 50, rel=0.25))
    assert parts.bias2 < 0.01
    curve = Recipe("curve", rows=50)
    frame = curve.make()
    misses = curve.truth(frame.x) - np.polyval(np.polyfit(frame.x, curve.truth(frame.x), 1), frame.x)
    assert resample.decomposition(fitscope.fit(frame, "y"), curve).bias2 == pytest.approx((misses**2).mean(), rel=0.01)


def test_the_lasso_chooses_real_terms_more_often():
    shares = resample.selection_shares(fitscope.fit(plain(columns=5), "y", "lasso", penalty=0.5))
    assert shares["x0"] == shares["x1"] == 1
    assert max(shares["x2"], shares["x3"], shares["x4"]) < 0.5


def test_more_rows_close_the_gap_in_the_learning_curve():
    *_, curve = resample.learning_curve(fitscope.fit(plain(400, 8), "y"))
    assert curve.validation[0] > 2 * curve.training[0]
    assert curve.validation[-1] == pytest.approx(1, abs=0.2) == curve.training[-1]


def test_traces_and_partial_dependence_are_predictions():
    frame = plain()
    result = fitscope.fit(frame, "y", degree=2, interactions=True)
    point, grids = slices.point_of(result.problem, {"x1": 1.5}), {0: np.array([-1.0, 2])}
    rows = pd.DataFrame({"x0": grids[0], "x1": 1.5, "x2": frame.x2.mean()})
    assert slices.traces(result.problem, result.predictor, point, grids)[0].estimate.value == pytest.approx(
        result.predict(rows).prediction
    )
    wanted = [result.predict(frame.assign(x0=value)).prediction.mean() for value in grids[0]]
    assert slices.dependence(result.problem, result.predictor, grids)[0].estimate.value == pytest.approx(wanted)


def test_a_combination_that_no_row_has_is_unusual():
    problem = fitscope.fit(plain(300).assign(x1=lambda f: f.x0 + 0.1 * f.x1), "y").problem
    assert slices.is_unusual(problem, np.array([1.0, -1, 0]), [0, 1, 2])
    assert not slices.is_unusual(problem, np.array([1.0, 1, 0]), [0, 1, 2])


@pytest.fixture(scope="module")
def sonar():
    return fitscope.fit(sample("sonar"), "Class", "forest", trees=200)


def test_the_error_lies_under_both_bounds(sonar):
    got = sonar.to_dict()["forest"]
    assert sonar.validation_error < got["chebyshev_bound"] <= got["bound"]
    assert got["bound"] == pytest.approx(got["correlation"] * (1 - got["strength"] ** 2) / got["strength"] ** 2)
    assert sonar.margins.mean() == pytest.approx(got["strength"])
    assert (sonar.margins < 0).mean() + (sonar.margins == 0).mean() / 2 == pytest.approx(sonar.validation_error)


def test_a_sweep_equals_a_forest_at_each_setting(sonar):
    *_, found = experiments.sweep(sonar, "m")
    assert (
        found.error[3]
        == fitscope.fit(sample("sonar"), "Class", "forest", trees=200, m=found.values[3]).validation_error
    )
    assert found.correlation[0] < found.correlation[-1]


def test_useless_columns_hurt_and_rank_low(sonar):
    found = experiments.noise_experiment(sonar, 1000)
    assert found.error > found.error_before
    assert found.importances.argmax() < 60
    assert sonar.table.frame.shape == (208, 61)


@pytest.mark.parametrize(("features", "informative", "m"), [(10, 2, 3), (5000, 3, 70), (4, 2, 3)])
def test_the_chance_of_an_informative_feature(features, informative, m):
    assert chance_of_informative(features, informative, m) == pytest.approx(hypergeom(features, informative, m).sf(0))


def test_the_confusion_matrix_keeps_a_class_that_is_never_predicted():
    frame = plain(101).assign(y=lambda f: np.where(f.y > 0, "up", "down"))
    frame.loc[0, "y"] = "alone"
    counts = confusion(fitscope.fit(frame, "y", "forest", trees=60))
    assert counts.sum(axis=1).tolist() == frame.y.value_counts().sort_index().tolist()
    assert counts[0, 0] == 0


def test_a_number_with_two_values_is_classes_unless_told_otherwise():
    frame = plain().assign(y=lambda f: 5.0 * (f.y > 0))
    got = fitscope.fit(frame, "y", "forest", trees=20).predict(frame)
    assert list(got) == ["prediction", "share[0]", "share[5]", "note"]
    assert (got.prediction == frame.y).mean() > 0.95
    assert fitscope.fit(frame, "y", "forest", trees=20, task="regression").to_dict()["task"] == "regression"


def test_a_column_may_be_called_as_a_dummy_is(rng):
    frame = plain().assign(k=rng.choice(["p", "q"], 80), **{"k[q]": rng.normal(size=80)})
    assert len(resample.selection_shares(fitscope.fit(frame, "y", "lasso"))) == 5


def test_try_all_repeats_no_forest_that_is_pinned():
    spec = Spec(target="shop", model="forest", trees=5)
    assert spec in all_models(Table.of(mixed()), spec)
