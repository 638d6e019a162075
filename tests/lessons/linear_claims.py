"""What the lessons on least squares claim."""

import numpy as np
from pytest import approx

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
    me.slide("Noise", 4)
    me.says(me.training["r2"])
    assert me.validation["r2"] < me.training["r2"] == approx(1 - me.training["mse"] / me.result.problem.observed.var())


@checks("least-squares", 1)
def the_squares_follow_the_line(me):
    def mean_square():
        (squares,) = me.marks("fit", "squared")
        return np.mean((squares.y - squares.fitted) ** 2)

    me.says(least := mean_square())
    assert least == approx(me.training["mse"])
    for knob, x, y in ((0, 9, 5), (1, 5, 6.5)):
        me.drag_handle("fit", x, y, at=knob)
        assert least < mean_square() == approx(float(me.caption("fit").split()[2].rstrip(",")), abs=0.006)


@checks("least-squares", 2)
def no_trial_beats_least_squares(me):
    x, y = (me.result.table.values(name) for name in "xy")
    me.says(me.training["mse"])
    for target in [(0.9, 1), (0.4, 2), (me.coefficient("x"), me.result.coefficients[0])]:
        me.drag("surface", me.pixel("surface", *me.session.view.trial), me.pixel("surface", *target), steps=2)
        along, line = me.curve("fit", "your line")
        assert me.session.view.trial == approx(target, abs=0.1)
        assert np.mean((y - np.interp(x, along, line)) ** 2) >= me.training["mse"]


@checks("least-squares", 3)
def the_line_follows_a_point(me):
    x, y = (me.result.table.values(name) for name in "xy")
    row, slope = x.argmax(), me.coefficient("x")
    me.drag("fit", me.pixel("fit", x[row], y[row]), me.pixel("fit", x[row], 1), steps=2)
    x, y = (me.result.table.values(name) for name in "xy")
    assert slope - 0.1 > me.coefficient("x") == approx(np.cov(x, y, ddof=0)[0, 1] / x.var())
    assert me.curve("surface", "the fit")[0] == approx([me.coefficient("x")])
    assert me.result.coefficients[0] == approx(y.mean() - me.coefficient("x") * x.mean())
    assert me.result.residuals.sum() == approx(0, abs=1e-9)


@checks("likelihood", 1)
def the_bell_rides_on_the_line(me):
    before = me.curve("fit", "normal curve")[1]
    me.drag_handle("fit", 8)
    after = me.curve("fit", "normal curve")[1]
    assert after - before == approx(me.coefficient("x") * (me.session.view.bell_at - 2))
    me.says(np.ptp(after) / 7)
    assert np.ptp(after) / 7 == approx(me.result.residuals.std(ddof=2))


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

    assert np.abs(gaps()).max() < 1 and not me.findings
    me.slide("Outliers", 10)
    assert (gaps() < -3).sum() == 10 and "influential" in me.findings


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


def eigenvalues(me):
    return np.linalg.eigvalsh(me.result.table.frame[me.result.problem.features].corr())


@checks("equations", 1)
def overlap_makes_a_small_eigenvalue(me):
    me.slide("Correlation", 0.99)
    me.says(eigenvalues(me)[0], ".3f")
    assert np.sort(me.curve("equations", "eigenvalue")[0]) == approx(eigenvalues(me))


@checks("equations", 2)
def the_penalty_lifts_the_zeros(me):
    me.says(len(me.curve("equations", "zero")[0]), "d")
    assert (eigenvalues(me) < 1e-9).sum() == 12
    me.click("Ridge")
    assert np.sort(me.curve("equations", "with λ")[0]) == approx(eigenvalues(me) + me.result.penalty)


@checks("equations", 3)
def the_work_grows_with_the_cube(me):
    assert "44,000" in me.caption("equations") and approx(44_000, rel=0.01) == 51**3 / 3
    me.slide("Useless", 100)
    assert "340,000" in me.caption("equations")


@checks("leaks", 1)
def a_forest_recognises_its_patients(me):
    me.says(leaky := me.error, ".1f")
    me.click("Rows")
    me.choose("Group", "patient")
    me.says(honest := me.error, ".1f")
    me.choose("Group", "automatic")
    assert me.error == honest > 2.5 * leaky


@checks("leaks", 2)
def clustering_widens_the_interval(me):
    slope, width = me.coefficient("x"), np.ptp(me.result.to_dict()["confidence_intervals"]["x"])
    me.choose("Group", "patient")
    assert me.coefficient("x") == approx(slope) and np.ptp(me.result.to_dict()["confidence_intervals"]["x"]) > 2 * width
