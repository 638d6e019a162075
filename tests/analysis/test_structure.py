"""Finding groups, copies, clocks and roles, and keeping to them wherever rows are divided."""

from collections import deque

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope.analysis.compare import all_models, compare
from fitscope.analysis.models import propose, start
from fitscope.analysis.overview import overview
from fitscope.analysis.plot_data.degrees import degree_errors
from fitscope.analysis.spec import Spec
from fitscope.data.table import Table
from tables import assay, codes, patients, plain

ROWS = 240
WHO, DAYS = np.arange(ROWS) // 8, pd.date_range("2001-01-01", periods=ROWS)
MONTHS = pd.period_range("2001-01", periods=ROWS, freq="M")


def described(frame, **options):
    return fitscope.fit(frame, "y", **options).to_dict()


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


def labels(numbers):
    return [f"v{number:02}" for number in numbers]


SUBJECTS = {
    "Subject": {"Subject": labels(WHO)},
    "patientid": {"patientid": 7 * WHO + 1000},
    "ID": {"ID": np.arange(ROWS) // 2},
    "rat_no": {"rat_no": WHO % 6},
    "batch": {"batch": labels(WHO), "oven": WHO % 3},
    "k": {"k": WHO + 1, "sex": WHO % 2},
    "ref": {"ref": 104_729 * WHO % 900_000 + 100_000, "sex": WHO % 2},
    "tank": {"tank": labels(WHO // 4), "feed": WHO // 4 % 2},
    "country": {"country": labels(WHO), "year": 2000 + np.arange(ROWS) % 8},
    "school_id": {"pupil_id": np.arange(ROWS) // 2, "school_id": np.arange(ROWS) // 20},
}
NO_SUBJECTS = {
    "a shop": {"shop": labels(WHO)},
    "a treatment": {"treatment": labels(WHO), "dose": WHO % 3},
    "months": {"m": MONTHS.strftime("%b"), "season": MONTHS.month // 4},
    "a label and its code": {"region": labels(WHO), "region_id": WHO},
    "a number and its bands": {"k": 18 + WHO, "band": WHO // 10},
    "a factorial's cells": {"cell": labels(WHO % 12), "a": WHO % 3, "b": WHO % 4},
    "fractions": {"patient": WHO / 7},
    "a region's code": {"region_id": WHO % 6},
    "school subjects": {"subject": ["Maths", "Art", "Music", "Latin", "French"] * 48},
    "a count": {"num_child": WHO % 6},
    "four patients": {"patient": WHO % 4},
}


@pytest.mark.parametrize("name", SUBJECTS)
def test_a_subject_is_found_in_any_order(name):
    frame = plain(ROWS).assign(**SUBJECTS[name])
    got = described(frame if name == "ref" else shuffled(frame))  # only its runs tell that one from an amount
    assert (got["group"], got["covariance"], got["validation"]) == (name, "cluster", "random")
    assert name not in got["features"]


@pytest.mark.parametrize("case", NO_SUBJECTS)
def test_what_is_no_subject(case):
    assert described(plain(ROWS).assign(**NO_SUBJECTS[case]))["group"] is None


def test_the_only_feature_and_a_chosen_one_are_no_group(rng):
    frame = patients(rng).astype({"patient_id": str})
    assert described(frame[["patient_id", "y"]])["group"] is None
    result = fitscope.fit(frame, "y", features=["x", "patient_id"])
    assert overview(result).detail.endswith("of known patients.")
    assert overview(fitscope.fit(frame, "y")).detail.endswith("on new patients.")


def test_a_column_left_out_is_the_group_if_the_residuals_cluster_by_it(rng):
    frame = plain(ROWS).assign(shop=labels(WHO))
    assert described(frame, features=["x0"])["group"] is None
    assert described(frame.assign(y=frame.y + 2 * rng.normal(size=30)[WHO]), features=["x0"])["group"] == "shop"


def test_a_group_stays_whole_wherever_rows_are_divided(rng):
    frame = shuffled(patients(rng))
    who = frame.patient_id.to_numpy()
    result = fitscope.fit(frame, "y", "forest", trees=5, holdout=0.2)
    plan = result.plan
    assert len(plan.held_out) == 60
    assert not set(who[plan.held_out]) & set(who[plan.rows])
    for of_row in (plan.part, result.trees.copies(3)):
        assert pd.Series(of_row).groupby(who[plan.rows]).nunique().max() == 1
    drawn = plan.splitter.bootstrap(result.table, plan, rng)
    assert not (np.bincount(who[drawn]) % 10).any()
    assert result.refit(drawn, result.settled).plan.group_count == len(set(who[drawn]))


def test_grouped_validation_equals_refitting_by_hand(rng):
    frame = patients(rng, 12)
    result, predicted = fitscope.fit(frame, "y", folds="loo"), np.empty(120)
    for _, own in frame.groupby("patient_id"):
        predicted[own.index] = fitscope.fit(frame.drop(own.index), "y").predict(own).prediction
    by_group = ((frame.y - predicted) ** 2).groupby(frame.patient_id).mean()
    assert (result.score.error, result.score.standard_error) == pytest.approx((by_group.mean(), by_group.sem()))


def test_a_forest_gains_nothing_from_knowing_who_is_who_and_its_margin_counts_groups(rng):
    frame = plain(60).iloc[np.arange(480) // 8].reset_index(drop=True)
    frame = (frame + rng.normal(size=frame.shape) / 50).assign(
        subject=np.arange(480) // 8, y=np.repeat(rng.normal(size=60), 8)
    )
    result = fitscope.fit(frame, "y", "forest", trees=60)
    assert fitscope.fit(frame, "y", "forest", trees=60, group=False, features=["x0", "x1"]).validation_error < 0.3
    assert result.validation_error > 0.9 * frame.y.var()
    assert result.score.standard_error == pytest.approx(
        pd.Series(result.honest_losses).groupby(frame.subject).mean().sem()
    )


def test_compare_keeps_each_pin_and_shares_the_groups(rng):
    table, spec = Table.of(patients(rng)), Spec(target="y")
    (found,) = deque(compare(table, spec, [spec.but(group=False, features=["x"]), spec.but(model="lasso")]), maxlen=1)
    assert "folds by patient_id" in found.basis
    assert all(entry.result.plan.group_count == 30 for entry in found.entries if entry.result)


@pytest.mark.parametrize("extra", [{}, {"id": range(300)}, {"source": list("abc") * 100}])
def test_copies_stay_together(extra):
    frame = shuffled(pd.concat([plain(100)] * 3)).assign(**extra)
    got, once = described(frame, features=["x0", "x1", "x2"]), described(plain(100), covariance="hc3")
    assert (got["group"], got["covariance"]) == (None, "cluster")
    assert got["standard_errors"] == pytest.approx(once["standard_errors"])
    assert described(frame, group=False)["covariance"] != "cluster"


@pytest.mark.parametrize(("share", "columns"), [(0.5, 4), (0.5, 12), (0.03, 5), (0.05, 30)])
def test_equal_answers_are_separate_people(rng, share, columns):
    frame = pd.DataFrame(1 * (rng.random((1500, columns)) < share)).add_prefix("q").rename(columns={"q0": "y"})
    assert described(frame)["covariance"] != "cluster"


CLOCKS = {
    "dates": {"day": DAYS},
    "working days": {"day": pd.bdate_range("2001-01-01", periods=ROWS)},
    "dates as text": {"day": DAYS.strftime("%Y-%m-%d")},
    "200001": {"p": MONTHS.year * 100 + MONTHS.month},
    "20000131": {"d": DAYS.strftime("%Y%m%d").astype(int)},
    "a timestamp": {"timestamp": 1_600_000_000 + 60 * np.arange(ROWS)},
    "Week 1": {"week": [f"Week {n}" for n in range(ROWS)]},
    "Jan 2001": {"when": MONTHS.strftime("%b %Y")},
    "a counter": {"week": np.arange(ROWS) + 1},
    "year and month": {"Year": MONTHS.year, "Month": MONTHS.month},
    "year and its name": {
        "Year": MONTHS.year,
        "Month": pd.Categorical(MONTHS.strftime("%b"), MONTHS[:12].strftime("%b")),
    },
    "year and its name, by the alphabet": {"Year": MONTHS.year, "Month": pd.Categorical(MONTHS.strftime("%b"))},
    "year and week": {"year": 2001 + np.arange(ROWS) // 52, "week": 1 + np.arange(ROWS) % 52},
    "date and hour": {"date": DAYS[np.arange(ROWS) // 24], "hr": np.arange(ROWS) % 24},
    "date and time": {"date": DAYS[np.arange(ROWS) // 24], "time": [f"{hour}:30" for hour in np.arange(ROWS) % 24]},
}


@pytest.mark.parametrize("case", CLOCKS)
def test_a_series_is_found_in_any_order(case):
    frame = shuffled(plain(ROWS).assign(**CLOCKS[case]))
    result = fitscope.fit(frame, "y")
    assert result.to_dict()["order_by"] == next(iter(CLOCKS[case]))
    assert result.folds.set_axis(frame.index).sort_index().tolist() == [-1] * 120 + list(np.arange(120) // 12)


@pytest.mark.parametrize(
    "columns",
    [
        {"year_built": 1900 + WHO}, {"year": 1990 + WHO}, {"month": MONTHS.month}, {"birth_date": DAYS},
        {"dose": 5 * np.arange(ROWS)}, {"time": np.sort(np.random.default_rng(0).exponential(size=ROWS))},
        {"month": 1 + np.arange(ROWS) // 30, "day": 1 + np.arange(ROWS) % 30},
    ],
    ids=lambda columns: " ".join(columns),
)  # fmt: skip
def test_what_is_no_series(columns):
    assert described(plain(ROWS).assign(**columns))["validation"] == "random"


def test_an_index_orders_the_rows_but_is_no_feature():
    got = described(shuffled(plain(ROWS).set_axis(DAYS.rename("day"))))
    assert (got["order_by"], got["features"], got["findings"]) == ("day", ["x0", "x1", "x2"], [])


def test_in_a_panel_the_calendar_wins_and_a_subjects_own_clock_does_not():
    frame = shuffled(plain(ROWS).assign(firm_id=np.arange(ROWS) // 24, year=2000 + np.arange(ROWS) % 24))
    got = described(frame)
    assert (got["order_by"], got["group"], got["covariance"]) == ("year", "firm_id", "cluster")
    assert described(frame.assign(year=frame.year - 2000))["validation"] == "random"
    assert described(frame.assign(y=frame.firm_id % 2))["validation"] == "random"


def test_each_series_of_a_panel_is_held_to_its_own_last_value(rng):
    frame = pd.DataFrame({"shop": np.repeat(list("abc"), 80), "day": np.tile(DAYS[:80], 3)})
    frame["y"] = rng.normal(size=(3, 80)).cumsum(axis=1).ravel()
    result = fitscope.fit(frame, "y")
    before = frame.y.shift().groupby([frame.shop, result.folds]).transform("first")
    assert result.baseline.name == "the last value"
    assert np.nanmean(result.losses(result.baseline.predicted)) == pytest.approx(
        ((frame.y - before)[result.folds >= 0] ** 2).mean()
    )
    assert "by repeating the last value" in result.answer


@pytest.mark.parametrize("heading", ["column 1", "Unnamed: 0", "X", "...1"])
def test_saved_row_numbers_are_no_feature(heading):
    assert described(shuffled(plain().drop([5, 9])).reset_index(names=heading))["features"] == ["x0", "x1", "x2"]


def test_codes_are_proposed_as_labels(rng, tmp_path):
    frame = plain(ROWS).assign(race=rng.choice([1, 2, 5], ROWS), Type=1 + WHO % 7)
    table = Table.of(frame)
    result, by_hand = start(table, propose(table, "y")), fitscope.fit(frame.astype({"race": str, "Type": str}), "y")
    assert result.to_dict()["coefficients"] == pytest.approx(by_hand.to_dict()["coefficients"])
    assert result.predict(frame).prediction.tolist() == pytest.approx(by_hand.fitted)
    assert start(table, propose(table, "Type").but(trees=5)).to_dict()["task"] == "classification"


@pytest.mark.parametrize(
    "last",
    [{"Subject": labels(WHO)}, {"day": np.arange(ROWS)}, {"Year": 1900 + WHO}, {"dose": WHO % 4}, {"sex": WHO % 2}],
)
def test_a_group_a_clock_or_a_design_factor_is_not_proposed(last):
    assert propose(Table.of(plain(ROWS, 1).set_axis(["girth", "volume"], axis=1).assign(**last))).target == "volume"


def test_replicates_do_not_crown_a_wild_curve(rng):
    table, spec = Table.of(assay(rng)), Spec(target="y")
    assert degree_errors(start(table, spec)).best <= 3
    assert "overfitting" not in codes(start(table, spec.but(degree=2)))
    (found,) = deque(compare(table, spec, [*all_models(table, spec), spec.but(degree=7)]), maxlen=1)
    assert found.listing().columns["verdict"][-1] == "wild between the values"
    between = found.entries[0].result.predict(pd.DataFrame({"conc": np.linspace(0.1, 12.8, 50)})).prediction
    assert between.between(-0.1, 2).all()


def test_a_degree_must_hold_for_new_subjects_too(rng):
    frame = patients(rng, 25, 12).drop(columns=["arm", "x"]).assign(dose=np.arange(300) % 12)
    frame = frame.assign(bmi=np.repeat(rng.normal(size=25), 12), y=frame.y + frame.dose)
    assert degree_errors(fitscope.fit(frame, "y")).best <= 2


def test_a_numeric_group_becomes_labels_in_one_click(rng):
    frame = plain(ROWS).assign(rig=WHO + 1, y=lambda f: f.y + 3 * rng.normal(size=30)[WHO])
    result = fitscope.fit(frame, "y", features=["x0", "x1"])
    (found,) = (finding for finding in result.findings if finding.code == "grouped")
    assert start(result.table, result.spec.but(**found.remedies[0].settings)).validation_error < 1.5


def test_a_curve_that_swings_out_between_the_rows_is_never_the_best(rng):
    frame = assay(rng).assign(conc=lambda f: f.conc * (1 + rng.normal(size=16) / 200))
    best = fitscope.fit(frame, "y", degree=degree_errors(fitscope.fit(frame, "y")).best)
    assert best.predict(pd.DataFrame({"conc": np.linspace(0.1, 12.7, 99)})).prediction.between(-0.4, 2.1).all()
    assert "overfitting" in codes(fitscope.fit(frame, "y", degree=7))


def test_an_attribute_named_like_an_id_is_a_category():
    assert "arm_id[2]" in described(plain(ROWS).assign(arm_id=WHO % 3))["coefficients"]


def test_a_term_that_is_constant_within_a_category_beside_it_has_no_test(rng):
    got = described(patients(rng).astype({"patient_id": str}), features=["arm", "x", "patient_id"])["p_values"]
    assert (got["arm"], got["x"] > 0) == (None, True)


def test_shocks_that_share_a_date_make_a_series_in_any_order(rng):
    frame = shuffled(plain(ROWS).assign(date=DAYS[WHO], y=lambda f: f.y + 3 * rng.normal(size=30)[WHO]))
    assert (described(frame)["validation"], described(frame)["covariance"]) == ("ordered", "hac")


def test_a_tie_goes_to_the_simpler_model():
    table, spec = Table.of(plain(3000)), Spec(target="y")
    (found,) = deque(compare(table, spec, [spec.but(degree=2), spec, spec.but(features=["x0", "x1"])]), maxlen=1)
    assert found.entries[0].pin == 2


def test_any_odd_table_is_fitted_or_refused(rng):
    names = ["id", "Subject", "year", "month", "date", "time", "t", "X", "type", "shop", "k", "week"]
    makers = [
        lambda n: rng.integers(rng.choice([1, 3, 12, 40]), size=n), lambda n: np.arange(n) // rng.integers(1, 5),
        lambda n: np.full(n, np.nan), lambda n: 1990 + np.arange(n), lambda n: labels(range(n)),
        lambda n: rng.choice([np.inf, 1, np.nan, 1e300], n),
        lambda n: rng.choice(labels(range(12)), n), lambda n: DAYS[rng.integers(30, size=n)],
        lambda n: 200_001 + np.arange(n) % 12, lambda n: pd.Series(np.arange(n) // 3).mask(rng.random(n) < 0.3),
    ]  # fmt: skip
    fitted = 0
    for _ in range(150):
        rows = rng.choice([0, 3, 8, 40, 90])
        frame = pd.DataFrame({name: makers[rng.integers(len(makers))](rows) for name in rng.choice(names, 4)})
        table = Table.of(frame.assign(y=rng.normal(size=rows)))
        table = table.leaving_out(rng.random(rows) < rng.choice([0, 0, 0.5, 1]))
        try:
            fitted += bool(start(table, propose(table)).to_dict())
        except fitscope.InputError:
            continue
    assert fitted > 40
