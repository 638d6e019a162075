"""What the lessons on ridge and the lasso claim."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from pytest import approx

from lessons.learner import checks


@checks("ridge", 1)
def ridge_shrinks_without_zeros(me):
    start, budgets = np.abs(me.result.standardised).max(), [me.statistic("budget c")]
    for key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageUp, Qt.Key.Key_End):
        QTest.keyClick(me.find("penalty"), key)
        me.wait()
        budgets.append(me.statistic("budget c"))
    weights = me.result.standardised
    assert np.count_nonzero(weights) == 10 and np.abs(weights).max() < start / 20
    assert (np.diff(budgets) < 0).all() and budgets[-1] == approx(weights @ weights)


@checks("ridge", 2)
def validation_chooses_the_penalty(me):
    before = me.result
    me.says(len(before.problem.features), "d")
    me.click("best")
    assert me.result.validation_error == approx(me.curve("validation", "validation")[1].min())
    assert me.result.validation_error < before.validation_error / 2
    assert me.result.training_error > before.training_error


@checks("ridge", 3)
def twins_end_up_equal(me):
    for penalty in ("0.001", "1"):
        assert me.spec.penalty == 0.001
        me.type("Penalty value", penalty)
        me.says(me.coefficient("x"))
        me.says(me.coefficient("useless1"))


@checks("lasso", 1)
def terms_drop_to_exactly_zero(me):
    counts = [me.statistic("terms in use")]
    for penalty in ("20", "50"):
        me.type("Penalty value", penalty)
        counts.append(np.count_nonzero(me.result.coefficients[1:]))
    assert counts == [10, 4, 2]


@checks("lasso", 2)
def terms_enter_in_order(me):
    before, knots = me.result, me.result.to_dict()["knots"]
    assert [knot["term"] for knot in knots[:4]] == ["bmi", "s5", "bp", "s3"]
    assert [(knot["term"], knot["event"]) for knot in knots[-2:]] == [("s3", "leave"), ("s3", "enter")]
    assert before.table.frame.corr().progression.abs().drop("progression").idxmax() == "bmi"
    for high, low in pairwise(knot["penalty"] for knot in knots):
        ends = before.path.standardised(high) + before.path.standardised(low)
        assert before.path.standardised((high + low) / 2) == approx(ends / 2)
    for budget, sign in ((60, -1), (163, 1)):
        earlier = me.result
        me.drag("path", me.pixel("path", earlier.budget), me.pixel("path", budget), steps=2)
        assert me.result.penalty < earlier.penalty and np.sign(me.coefficient("s3")) == sign


@checks("lasso", 3)
def one_standard_error_buys_a_simpler_model(me):
    assert me.find("best").isChecked()
    for rule in ("best", "simpler"):
        me.click(rule)
        me.says(me.statistic("terms in use"), ".0f")
        me.says(me.error, ".1f")


def solution(me, name):
    return np.ravel(next((mark.x, mark.y) for mark in me.marks("geometry", name) if mark.name == name))


@checks("diamond", 1)
def a_larger_budget_nears_least_squares(me):
    before, start, centre = me.result, solution(me, "lasso"), solution(me, "best with no penalty")
    assert centre == approx(before.path.standardised(0))
    edge = before.budget / 2
    me.drag("geometry", me.pixel("geometry", edge, edge, 1), me.pixel("geometry", edge + 5, edge + 5, 1), steps=2)
    assert me.result.penalty < before.penalty and me.result.budget > before.budget
    assert np.hypot(*solution(me, "lasso") - centre) < np.hypot(*start - centre)
    ellipse = me.marks("geometry", "the least RSS")[1]
    assert (np.abs(ellipse.x) + np.abs(ellipse.y)).min() == approx(me.result.budget, rel=0.01)


@checks("diamond", 2)
def the_lasso_sticks_to_a_corner(me):
    assert me.coefficient("bp") > 0
    for penalty in ("60", "80"):
        me.type("Penalty value", penalty)
        assert solution(me, "lasso")[1] == me.coefficient("bp") == 0 < me.coefficient("bmi")
        assert (solution(me, "ridge") > 0).all()


def parts(me):
    """Bias², variance and noise, at the λ in force."""
    return [float(part) for part in me.caption("tradeoff").split(" = ")[0].split(" + ")]


@checks("tradeoff", 1)
def variance_is_traded_for_bias(me):
    before, (penalties, total) = parts(me), me.curve("tradeoff", "their sum")
    me.drag_handle("tradeoff", penalties[total.argmin()])
    assert parts(me)[0] > before[0] and parts(me)[1] < before[1] and sum(parts(me)) < sum(before)
    assert me.curve("tradeoff", "bias²")[1][penalties.argmax()] > 0.7 * total[penalties.argmax()]


@checks("tradeoff", 2)
def no_penalty_cures_a_stiff_model(me):
    bias, variance, _ = parts(me)
    assert bias > 10 * variance and me.curve("tradeoff", "bias²")[1].min() > 0.99 * bias
    for _ in range(3):
        QTest.keyClick(me.find("penalty"), Qt.Key.Key_PageUp)
    me.wait()
    me.type("Polynomial degree", "5")
    me.click("best")
    assert parts(me)[0] < bias / 20


@checks("tradeoff", 3)
def an_outlier_pulls_ridge_as_it_pulls_least_squares(me):
    def slopes():
        return np.array([me.coefficient("x"), np.polyfit(*map(me.result.table.values, "xy"), 1)[0]])

    before = slopes()
    me.slide("Outliers", 3)
    ridge, plain = 1 - slopes() / before
    me.says(before[0])
    me.says(slopes()[0])
    me.says(ridge, ".0%")
    assert ridge == approx(plain)
