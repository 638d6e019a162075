"""What the lessons on polynomials, splines and forecasts claim."""

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QTableView
from pytest import approx

from driver import LEFT
from fitscope.plots.comparing.comparison import RANKING
from lessons.learner import checks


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

    table, entries = me.find("Ranking", QTableView), me.session.value(RANKING).entries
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
        assert me.curve("fit", "carried on")[1][-1] == approx(forecast)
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


@checks("splines", 1)
def a_spline_reaches_the_noise(me):
    me.says(me.error, ".1f")
    me.shape("x", "Spline")
    me.says(me.error, ".1f")
    assert me.error == approx(1, abs=0.12)


@checks("splines", 2)
def a_spline_goes_on_straight(me):
    def beyond():
        return me.curve("fit", "carried on")[1]

    assert beyond()[-1] < -5
    me.shape("year", "Spline with knots", "3")
    assert np.diff(beyond(), 2) == approx(0, abs=1e-9) and 0 < beyond()[0] < beyond()[-1] < 2
