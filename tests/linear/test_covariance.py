"""Each covariance against an oracle, and the one in use wherever errors appear."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

import fitscope
from fitscope.analysis.overview import overview
from fitscope.analysis.plot_data.diagnostics import effects
from fitscope.project.file import Project
from fitscope.project.source import Source
from fitscope.project.state import State
from tables import drifting, patients, plain


def errors(got):
    return np.array(list(got["standard_errors"].values()), float)


def fanning(rng):
    x = rng.lognormal(0, 0.5, 200)
    return pd.DataFrame({"x": x, "z": rng.normal(size=200), "y": x * rng.normal(size=200)})


def series(rng, rows=150):
    days = pd.date_range("2020-01-01", periods=rows)
    return pd.DataFrame({"x": drifting(rng, rows, 0.7), "y": drifting(rng, rows, 0.7)}, days)


TABLES = {
    "classical": lambda _: plain().rename(columns={"x0": "x"}),
    "hc3": fanning,
    "cluster": patients,
    "hac": series,
}


@pytest.mark.parametrize("intercept", [True, False])
def test_hc3_matches_statsmodels(rng, intercept):
    frame = fanning(rng)
    got, x = fitscope.fit(frame, "y", intercept=intercept).to_dict(), frame[["x", "z"]]
    model = sm.OLS(frame.y, sm.add_constant(x) if intercept else x)
    wanted = model.fit(cov_type="HC3", use_t=True)
    assert errors(got) == pytest.approx(wanted.bse.to_numpy(), rel=1e-10)
    assert list(got["p_values"].values()) == pytest.approx(wanted.pvalues.tolist(), rel=1e-8)
    assert got["statistics"]["f"] == pytest.approx(wanted.fvalue, rel=1e-8)
    assert errors(got["classical"]) == pytest.approx(model.fit().bse.to_numpy(), rel=1e-10)


def test_clustered_errors_equal_leaving_each_group_out(rng):
    frame = patients(rng, 25, 9).sample(110, random_state=1)  # groups of many sizes, both below and above the terms
    x, y, who = sm.add_constant(frame[["arm", "x"]]).to_numpy(), frame.y.to_numpy(), frame.patient_id.to_numpy()
    whole = np.linalg.lstsq(x, y)[0]
    moves = np.array([np.linalg.lstsq(x[who != one], y[who != one])[0] - whole for one in set(who)])
    got, wanted = fitscope.fit(frame, "y").to_dict(), np.sqrt((moves**2).sum(axis=0))
    assert errors(got) == pytest.approx(wanted, rel=1e-9)
    assert list(got["p_values"].values()) == pytest.approx(2 * stats.t.sf(abs(whole) / wanted, len(moves) - 1))


def test_a_term_that_one_group_decides_keeps_an_honest_error(rng):
    runs = [patients(rng).assign(arm=lambda f: 1 * (f.patient_id == 501)) for _ in range(100)]
    assert np.mean([fitscope.fit(frame, "y").to_dict()["p_values"]["arm"] < 0.05 for frame in runs]) < 0.12


def test_errors_for_time_are_close_to_those_of_exact_reml(rng):
    frame = series(rng, 300)
    x, y, lags = sm.add_constant(frame.x).to_numpy(), frame.y.to_numpy(), abs(np.subtract.outer(*[np.arange(300)] * 2))

    def deviance_and_scale(rho):
        inverse = np.linalg.inv(rho**lags)
        residuals = y - x @ np.linalg.solve(x.T @ inverse @ x, x.T @ inverse @ y)
        scale = residuals @ inverse @ residuals / 298
        return 298 * np.log(scale) - np.linalg.slogdet(inverse)[1] + np.linalg.slogdet(x.T @ inverse @ x)[1], scale

    rho = optimize.minimize_scalar(lambda rho: deviance_and_scale(rho)[0], bounds=(0, 0.99)).x
    bread = np.linalg.pinv(x)
    wanted = np.sqrt(deviance_and_scale(rho)[1] * (bread @ rho**lags @ bread.T).diagonal())
    assert errors(fitscope.fit(frame.sample(frac=1, random_state=0), "y").to_dict()) == pytest.approx(wanted, rel=0.05)


@pytest.mark.parametrize("kind", ["hc3", "cluster", "hac"])
def test_a_null_effect_is_found_one_time_in_twenty(rng, kind):
    name = "arm" if kind == "cluster" else "x"
    results = (fitscope.fit(TABLES[kind](rng), "y") for _ in range(150))
    p = np.array(
        [[r.inference(classical).p[1 + r.term_names.index(name)] for classical in (False, True)] for r in results]
    )
    ours, classical = (p < 0.05).mean(axis=0)
    assert 0.005 < ours < 0.1 < 0.17 < classical


@pytest.mark.parametrize("kind", ["hc3", "cluster"])
def test_a_far_row_does_not_widen_the_interval_for_an_ordinary_one(rng, kind):
    frame = patients(rng)
    frame.loc[7, "x"] = 999
    new = fitscope.fit(frame, "y", covariance=kind).predict(frame.head(1).assign(x=3.3)).iloc[0]
    assert (new.prediction_high - new.prediction) / frame.y.std() == pytest.approx(2, abs=0.3)


def test_filled_cells_keep_the_chosen_clock(rng):
    frame = series(rng).reset_index(drop=True).assign(position=range(150)).sample(frac=1, random_state=0)
    frame.loc[3, "x"] = np.nan
    options = {"features": ["x"], "order_by": "position", "validation": "random", "missing": "fill"}
    assert fitscope.fit(frame, "y", **options).to_dict()["covariance"] == "hac"


@pytest.mark.parametrize("across", ["day", "item_id"])
def test_what_all_subjects_share_is_a_second_way_to_cluster(rng, across):
    def make():
        when, frame = np.arange(600) % 30, patients(rng, 20, 30)
        frame[across] = pd.date_range("2020-01-01", periods=30)[when] if across == "day" else when
        return frame.assign(x=rng.normal(size=30)[when], y=frame.y + rng.normal(size=30)[when])

    assert np.mean([fitscope.fit(make(), "y").inference().p[2] < 0.05 for _ in range(80)]) < 0.12


def test_a_few_copies_leave_a_series_its_errors_for_time(rng):
    frame = series(rng)
    assert fitscope.fit(pd.concat([frame, frame[40:52]]), "y").to_dict()["covariance"] == "hac"


def test_few_random_walks_are_called_a_trend(rng):
    walks = (pd.DataFrame({"year": range(1850, 2000), "y": rng.normal(size=150).cumsum()}) for _ in range(100))
    assert np.mean([fitscope.fit(frame, "y").inference().p[1] < 0.05 for frame in walks]) < 0.15


@pytest.mark.parametrize("kind", TABLES)
def test_one_covariance_feeds_the_table_the_plot_predict_and_the_project(rng, kind, tmp_path):
    project = Project(State.of_frame(TABLES[kind](rng), Source("t"), target="y", model="ols"))
    result, got = project.result, project.result.to_dict()
    assert (got["covariance"], "classical" in got) == (kind, kind != "classical")
    listing, intervals = overview(result).listing, np.array(list(got["confidence_intervals"].values()))
    assert listing.columns["95% high"] == pytest.approx(intervals[:, 1])
    assert result.covariance.name in listing.note
    deviations = result.table.frame[got["features"]].std(ddof=0).to_numpy()
    assert effects(result)[2] == pytest.approx(np.diff(intervals)[1:, 0] / 2 * deviations)
    project.save(tmp_path / "p.fitscope")
    origin = pd.DataFrame(0.0, [0], got["features"])
    for predict in (result.predict, fitscope.open_project(tmp_path / "p.fitscope").predict):
        assert predict(origin).loc[0, ["confidence_low", "confidence_high"]].tolist() == pytest.approx(intervals[0])


def test_filled_cells_take_no_part_in_inference(rng):
    frame = plain(200)
    frame.loc[rng.random(200) < 0.3, "x0"] = np.nan
    result, complete = fitscope.fit(frame, "y", missing="fill"), fitscope.fit(frame, "y").to_dict()
    got = result.to_dict()
    assert got["p_values"] == pytest.approx(complete["p_values"])
    assert got["complete_rows"]["coefficients"]["x1"] == pytest.approx(complete["coefficients"]["x1"])
    assert result.predict(frame).confidence_low.isna().all()
    frame.loc[frame.x0.notna(), "x1"] = np.nan
    assert set(fitscope.fit(frame, "y", missing="fill", features=["x0", "x1"]).to_dict()["p_values"].values()) == {None}


def test_clustered_errors_need_a_group():
    with pytest.raises(fitscope.InputError, match="group"):
        fitscope.fit(plain(), "y", covariance="cluster")
