"""What the lessons on least squares claim."""

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QTableView
from pytest import approx

from driver import LEFT
from fitscope.plots.comparing.comparison import RANKING
from lessons.learner import checks


@checks("errors", 1)
def noise_doubles_the_rmse(me):
    before = me.training
    me.slide("Noise", 2)
    me.says(before["rmse"])
    me.says(me.training["rmse"])
    assert me.training["rmse"] == approx(2 * before["rmse"])
    assert me.training["mse"] == approx(4 * before["mse"]) == np.mean(me.result.residuals**2)


@checks("errors", 2)
def an_outlier_moves_the_rmse_more_than_the_mae(me):
    before = me.training
    me.slide("Outliers", 1)
    for errors in (before, me.training):
        me.says(errors["mae"])
        me.says(errors["rmse"])
    me.says(len(me.result.residuals), "d")
    assert me.training["mae"] == approx(np.abs(me.result.residuals).mean())


@checks("errors", 3)
def noise_lowers_r2(me):
    me.slide("Noise", 0)
    assert me.training["r2"] == approx(1)
    me.slide("Noise", 4)
    me.says(me.training["r2"])
    assert me.validation["r2"] < me.training["r2"] == approx(1 - me.training["mse"] / me.result.problem.observed.var())


@checks("least-squares", 1)
def no_trial_beats_least_squares(me):
    x, y = (me.result.table.values(name) for name in "xy")
    me.says(me.training["mse"])
    for target in [(0.9, 1), (0.4, 2), (me.coefficient("x"), me.result.coefficients[0])]:
        me.drag("surface", me.pixel("surface", *me.session.view.trial), me.pixel("surface", *target), steps=2)
        along, line = me.curve("fit", "trial")
        assert me.session.view.trial == approx(target, abs=0.1)
        assert np.mean((y - np.interp(x, along, line)) ** 2) >= me.training["mse"]


@checks("least-squares", 2)
def the_line_follows_a_point(me):
    x, y = (me.result.table.values(name) for name in "xy")
    row, slope = x.argmax(), me.coefficient("x")
    me.drag("fit", me.pixel("fit", x[row], y[row]), me.pixel("fit", x[row], 1), steps=2)
    x, y = (me.result.table.values(name) for name in "xy")
    assert slope - 0.1 > me.coefficient("x") == approx(np.cov(x, y, ddof=0)[0, 1] / x.var())
    assert me.curve("surface", "least")[0] == approx([me.coefficient("x")])
    assert me.result.coefficients[0] == approx(y.mean() - me.coefficient("x") * x.mean())
    assert me.result.residuals.sum() == approx(0, abs=1e-9)


@checks("likelihood", 1)
def the_residuals_estimate_the_noise(me):
    residuals = me.result.residuals
    me.says(me.statistic("σ²"))
    me.slide("Noise", 2)
    me.says(me.statistic("σ²"))
    assert me.result.residuals == approx(2 * residuals)
    assert np.mean(np.abs(residuals) < residuals.std()) == approx(0.68, abs=0.04)


@checks("likelihood", 2)
def a_worse_line_is_less_likely(me):
    before = me.result
    me.click("Intercept")
    assert me.result.training_error > before.training_error
    from_zero = 1 - me.training["mse"] / np.mean(me.result.problem.observed**2)
    assert before.errors["training"]["r2"] < me.training["r2"] == approx(from_zero)
    for result in (before, me.result):
        likelihood = result.statistics()["log-likelihood"]
        me.says(likelihood, ".0f")
        assert likelihood == approx(-len(result.residuals) / 2 * (np.log(2 * np.pi * result.training_error) + 1))


@checks("likelihood", 3)
def outliers_leave_the_normal_line(me):
    def gaps():
        points = next(mark for mark in me.marks("quantiles", "") if getattr(mark, "rows", None) is not None)
        return points.y - np.interp(points.x, *me.curve("quantiles", "normal"))

    assert np.abs(gaps()).max() < 1 and "heavy_tails" not in me.findings
    me.slide("Outliers", 10)
    assert (gaps() < -3).sum() == 10 and "heavy_tails" in me.findings


@checks("outliers", 1)
def huber_resists_outliers(me):
    me.says(me.coefficient("x"))
    me.slide("Outliers", 3)
    me.click("Overlay a robust fit")
    me.says(me.coefficient("x"))
    me.says(len(me.result.residuals), "d")
    for name, form in (("Huber", ".2f"), ("truth", ".1f")):
        me.says(np.polyfit(*me.curve("fit", name), 1)[0], form)


@checks("outliers", 2)
def one_row_pulls_most(me):
    points = next(mark for mark in me.marks("leverage", "") if getattr(mark, "rows", None) is not None)
    cook = points.y**2 / 2 * points.x / (1 - points.x)
    me.says(cook.max())
    me.says(points.rows[cook.argmax()] + 1, "d")
    assert cook.argmax() == points.y.argmin() and cook.max() > 10 * np.sort(cook)[-2]
    me.says(me.coefficient("x"))
    me.click("Leave it out")
    me.says(me.coefficient("x"))


@checks("collinearity", 1)
def overlap_widens_intervals_but_keeps_predictions(me):
    spread, error = me.result.inference().standard_error[1], me.error
    me.slide("Correlation", 0.99)
    me.says(me.result.inference().standard_error[1] / spread, ".0f")
    assert me.error == approx(error)


@checks("collinearity", 2)
def dropping_a_twin_deflates_the_rest(me):
    def factors():
        frame = me.result.table.frame[me.result.problem.features].astype(float)
        return dict(zip(frame, np.diag(np.linalg.inv(frame.corr())), strict=True))

    assert sorted(factors(), key=factors().get)[-2:] == ["s2", "s1"]
    me.says(factors()["s1"], ".0f")
    me.says(me.error, ".1f")
    me.tick("s2")
    me.says(factors()["s1"], ".0f")
    me.says(me.error, ".1f")
    assert max(factors().values()) < 10


@checks("wide", 1)
def useless_columns_are_learned_by_heart(me):
    me.says(me.error, ".1f")
    me.slide("Useless", 30)
    me.says(me.error, ".1f")
    me.slide("Useless", 50)
    me.says(len(me.result.residuals), "d")
    assert me.training["rmse"] == approx(0, abs=1e-6) and me.error > 20


@checks("wide", 2)
def penalties_rescue_a_wide_table(me):
    me.says(len(me.result.problem.features), "d")
    for model in ("Ridge", "Lasso"):
        me.click(model)
        me.says(me.error, ".1f")
    x, *useless = np.abs(me.result.standardised)
    me.says(me.statistic("terms in use"), ".0f")
    assert x > 5 * max(useless) and me.training["rmse"] > 0.5


@checks("polynomials", 1)
def validation_error_turns_up(me):
    errors = {}
    for degree in (5, 10):
        me.type("Polynomial degree", str(degree))
        errors[degree] = me.validation["mse"]
    degrees, validation = me.curve("degrees", "validation")
    assert degrees[validation.argmin()] == 5 and 7 < errors[10] / errors[5] < 8
    assert (np.diff(me.curve("degrees", "training")[1][:10]) < 0).all()


@checks("polynomials", 2)
def bias_gives_way_to_variance(me):
    def parts(degree):
        me.type("Polynomial degree", str(degree))
        return [float(part) for part in me.plot("resampling").chart.caption.split(" = ")[0].split(" + ")]

    stiff, right, supple = parts(1), parts(5), parts(10)
    assert stiff[0] == max(stiff) and max(right[0], supple[0]) < 0.01
    assert supple[1] > 1.5 * right[1] and stiff[2] == right[2] == supple[2]


@checks("polynomials", 3)
def a_penalty_or_more_rows_cure_overfitting(me):
    me.says(me.error, ".1f")
    me.click("Ridge")
    me.says(me.error, ".1f")
    me.click("OLS")
    me.slide("Rows", 200)
    me.says(me.error, ".1f")
    assert me.spec.degree == 10 and me.error < 1.2


@checks("polynomials", 4)
def the_ranking_prefers_the_middle_degree(me):
    def fan(degree):
        line = [entry.spec and entry.spec.degree for entry in entries].index(degree)
        QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(line, 0)).center())
        me.wait()
        assert me.spec.degree == degree
        return np.median(me.curve("resampling", "50 bootstrap")[1].std(axis=0))

    table, entries = me.find("Pinned models", QTableView), me.session.value(RANKING).entries
    assert len(entries) == 4 and (entries[0].spec.degree, entries[-1].spec.degree) == (5, 10)
    assert 3 * fan(5) < fan(10)


@checks("forecasting", 1)
def high_degrees_shoot_off(me):
    frame, parabola = me.result.table.frame, me.training["mse"]
    assert frame.year[me.result.table.left_out].tolist() == list(range(1994, 2024)) and me.spec.degree == 2
    me.says(frame.temp.iloc[-1])
    for degree in (6, 8):
        me.type("Polynomial degree", str(degree))
        forecast, axis = me.result.predict(frame.tail(1)).prediction.item(), me.plot("fit").chart.panels[0].y
        me.says(forecast, ".1f")
        assert me.training["mse"] < parabola and not axis.low < forecast < axis.high


@checks("forecasting", 2)
def ordered_folds_show_the_danger(me):
    def best():
        degrees, validation = me.curve("degrees", "validation")
        return degrees[validation.argmin()]

    me.says(me.error)
    assert best() > 6
    me.click("Rows")
    me.choose("Validation", "in time order")
    me.says(error := me.error)
    assert best() == 2
    me.choose("Validation", "automatic")
    assert me.error == error


@checks("forecasting", 3)
def a_random_walk_cannot_be_forecast(me):
    me.says(me.error, ".1f")
    me.type("Polynomial degree", "8")
    me.says(me.training["r2"])
    me.says(me.error, ".0f")
    assert me.result.problem.plan.splitter.follows_time
