"""Shapes, logged targets, tests, means, intervals and forecasts, against columns made by hand and other libraries."""

from collections import deque

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import interpolate, stats
from statsmodels.stats.anova import anova_lm

import fitscope
from fitscope.analysis.compare import compare
from fitscope.analysis.linear.suggestions import suggestions
from fitscope.analysis.plot_data.solving import solve
from fitscope.data import shapes

MODELS = [{"model": "ols"}, {"model": "ridge"}, {"model": "lasso"}, {"model": "forest", "trees": 100}]


@pytest.fixture
def frame(rng):
    frame = pd.DataFrame({"a": rng.lognormal(size=150), "b": rng.normal(size=150), "g": rng.choice(list("pqr"), 150)})
    return frame.assign(y=np.exp(np.log(frame.a) / 2 + frame.b * (frame.g == "q") / 2 + rng.normal(size=150) / 4))


@pytest.fixture
def monthly(rng):
    months = pd.date_range("2015-01-31", periods=72, freq="ME")
    return pd.DataFrame({"day": months, "y": np.arange(72) + 30.0 * (months.month == 12) + rng.normal(size=72)})


def test_what_is_written_is_read_back_whatever_the_names(rng):
    for _ in range(300):
        names = ["".join(rng.choice(list("ab `*^(),+1"), rng.integers(1, 7))) for _ in range(2)]
        effect = (
            shapes.Shape(names[0], *[("line",), ("log",), ("spline", 3), ("power", 2)][rng.integers(4)]),
            shapes.Shape("z" + names[1]),
        )
        assert shapes.effect_of(shapes.written(effect)) == effect


@pytest.mark.parametrize(
    ("features", "formula"),
    [
        (["log(a)", "b^3"], "np.log(a) + b + I(b**2) + I(b**3)"),
        (["g*b*log(a)"], "g*b*np.log(a)"),
        (["a", "log(a)*g"], "a + np.log(a)*g"),
    ],
)
def test_terms_match_a_formula(frame, features, formula):
    result, wanted = (
        fitscope.fit(frame, "y", features=features, covariance="classical"),
        smf.ols(f"y ~ {formula}", frame).fit(),
    )
    assert np.sort(result.coefficients) == pytest.approx(np.sort(wanted.params))
    assert np.sort(result.inference().p) == pytest.approx(np.sort(wanted.pvalues))


def test_a_spline_spans_the_natural_cubic_ones_through_its_knots(frame):
    knots = np.quantile(frame.b, np.linspace(0, 1, 6))
    columns = interpolate.CubicSpline(knots, np.eye(6), bc_type="natural")(frame.b)
    result = fitscope.fit(frame, "y", features=["spline(b, 4)"])
    assert result.fitted == pytest.approx(columns @ np.linalg.lstsq(columns, frame.y)[0])
    assert np.diff(result.predict(pd.DataFrame({"b": [9, 19, 29]})).prediction, 2) == pytest.approx(0, abs=1e-8)


def test_knots_are_chosen_again_inside_each_fold(frame):
    result, by_hand = fitscope.fit(frame, "y", features=["spline(a)"]), np.zeros(len(frame))
    for _, rows in frame.groupby(result.folds):
        by_hand[rows.index] = fitscope.fit(frame.drop(rows.index), "y", features=["spline(a)"]).predict(rows).prediction
    assert result.errors["nested"]["mse"] == pytest.approx(np.mean((frame.y - by_hand) ** 2), rel=0.05)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"features": ["log(b)"]}, "b is negative in .* Use a spline"),
        ({"features": ["spline(two)"]}, "two has 2. Use a straight line"),
        ({"features": ["season(a)"]}, "holds no dates"),
        ({"features": ["category(day)"]}, "use season"),
        ({"features": ["log(g)"]}, "g holds labels"),
        ({"features": ["sqrt(a)"]}, "no term sqrt"),
        ({"features": ["a*a"]}, "Write a power"),
        ({"features": ["log(c)"]}, "no column called “c”"),
        ({"target": "log(b)"}, "b is 0 or negative"),
    ],
)
def test_a_term_that_cannot_be_made_says_why(frame, options, said):
    with pytest.raises(fitscope.InputError, match=said):
        fitscope.fit(
            frame.assign(two=1 * (frame.b > 0), day=pd.date_range("2020", periods=150)), **{"target": "y"} | options
        )


def test_zeros_get_one_added_and_a_new_negative_gets_a_note(frame):
    result = fitscope.fit(frame.assign(a=frame.a.round()), "y", features=["log(a)"])
    assert list(result.to_dict()["coefficients"]) == ["log(1 + a)"]
    got = result.predict(pd.DataFrame({"a": [-3]})).iloc[0]
    assert np.isnan(got.prediction) and "no value" in got.note


@pytest.mark.parametrize("options", MODELS, ids=str)
def test_a_logged_target_is_the_fit_to_logs_judged_in_its_own_units(frame, options):
    result, of_logs = (
        fitscope.fit(frame, "log(y)", **options),
        fitscope.fit(frame.assign(y=np.log(frame.y)), "y", **options),
    )
    got, smearing = result.predict(frame), np.mean(frame.y / np.exp(of_logs.shown))
    assert np.log(got["median"]).tolist() == pytest.approx(of_logs.predict(frame).prediction.tolist())
    assert got.prediction.tolist() == pytest.approx((smearing * got["median"]).tolist())
    assert result.validation_error == pytest.approx(np.mean((frame.y - smearing * np.exp(of_logs.validated)) ** 2))


def test_before_and_after_a_logarithm_are_compared_in_the_same_units(frame):
    results = [fitscope.fit(frame, target) for target in ("y", "log(y)")]
    (found,) = deque(compare(results[0].table, results[1].spec, [own.spec for own in results]), maxlen=1)
    errors = {entry.pin: entry.score.error**2 for entry in found.entries}
    assert [errors[0], errors[1]] == pytest.approx([own.validation_error for own in results])


@pytest.mark.parametrize("covariance", ["classical", "hc3"])
def test_tests_are_of_type_two(frame, covariance):
    tests = fitscope.fit(frame, "y", features=["g*b", "a"], covariance=covariance).to_dict()["tests"]
    wanted = anova_lm(smf.ols("y ~ g*b + a", frame).fit(), typ=2, robust=None if covariance == "classical" else "hc3")
    got = {name.replace("*", ":"): test["p"] for name, test in tests.items()}
    assert got == pytest.approx(wanted["PR(>F)"].dropna().to_dict())


@pytest.mark.parametrize("rows", [9, 150])
def test_means_and_differences_match_tukeys(frame, rows):
    frame = frame.head(rows).assign(g=list("pqr") * (rows // 3))
    result = fitscope.fit(frame, "y", features=["g"], covariance="classical")
    wanted, pairs = stats.tukey_hsd(*(own for _, own in frame.y.groupby(frame.g))), np.triu_indices(3, 1)
    assert result.means("g")["mean"].tolist() == pytest.approx(frame.y.groupby(frame.g).mean().tolist())
    assert result.differences("g").p.tolist() == pytest.approx(wanted.pvalue[pairs], rel=1e-3)
    assert result.differences("g").low.tolist() == pytest.approx(wanted.confidence_interval().low[pairs], rel=1e-3)


@pytest.mark.parametrize("options", [*MODELS, {"model": "poisson"}], ids=str)
def test_prediction_intervals_follow_the_noise(rng, options):
    x = rng.uniform(1, 5, 5000)
    frame = pd.DataFrame(
        {"x": x, "y": rng.poisson(np.exp(x + 2)) if options["model"] == "poisson" else x * rng.normal(3, 0.5, 5000)}
    )
    got = fitscope.fit(frame.head(2000), "y", **options).predict(new := frame.tail(3000))
    inside = new.y.between(got.prediction_low, got.prediction_high)
    assert inside.groupby(new.x // 2).mean().tolist() == pytest.approx([0.95] * 3, abs=0.04)


def test_a_season_is_found_added_and_forecast_by_the_calendar(monthly):
    (finding,) = (own for own in fitscope.fit(monthly, "y").findings if own.code == "season")
    result = fitscope.fit(monthly, "y", **finding.remedies[0].settings)
    got = result.forecast(12)
    assert "season" not in {own.code for own in result.findings}
    assert got.day.tolist() == pd.date_range("2021-01-31", periods=12, freq="ME").tolist()
    assert got.prediction.tolist() == pytest.approx(np.arange(72, 84) + 30 * (np.arange(12) == 11), abs=1.5)


def test_a_forecast_takes_other_features_from_rows_with_a_blank_target(monthly, rng):
    frame = monthly.assign(price=rng.normal(size=72), y=monthly.y.where(monthly.index < 69))
    result = fitscope.fit(frame, "y")
    assert result.forecast(3).prediction.tolist() == result.predict(frame.tail(3)).prediction.tolist()
    with pytest.raises(fitscope.InputError, match="price is unknown after 3 steps"):
        result.forecast(4)


def test_a_band_widens_far_past_what_validation_saw(monthly):
    got = fitscope.fit(monthly, "y", "ridge").forecast(60)
    assert (widths := got.prediction_high - got.prediction_low).iloc[-1] > 2 * widths[0]


def test_working_days_are_followed_by_working_days(rng):
    days = pd.bdate_range("2024-01-01", periods=70)
    got = fitscope.fit(pd.DataFrame({"day": days[:60], "y": rng.normal(size=60)}), "y").forecast(10)
    assert got.day.tolist() == days[60:].tolist()


def test_solving_inverts_the_prediction_interval(frame):
    result = fitscope.fit(frame.assign(y=2 * frame.a + frame.b / 5), "y", features=["a"])
    found = solve(result, result.problem.typical, 0, 5.0)
    got = result.predict(pd.DataFrame({"a": found[:3]}))
    assert [got.prediction[0], got.prediction_high[1], got.prediction_low[2]] == pytest.approx([5, 5, 5])


def test_suggestions_find_the_true_terms_and_none_in_a_line(frame, rng):
    offered = [own.remedy.label for own in suggestions(fitscope.fit(frame, "log(y)"))]
    assert set(offered[:2]) == {"log(a)", "b × g"}
    assert not suggestions(fitscope.fit(frame.assign(y=frame.b + rng.normal(size=150)), "y", features=["b"]))
