"""OLS against statsmodels, and against 60-digit arithmetic where float64 oracles fail."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import fitscope
from tables import mixed, plain


def exact(frame, terms, intercept=True):
    """`terms` maps a name to a function of a row of exact numbers."""
    with mpmath.workdps(150):
        rows = [{name: mpmath.mpf(float(value)) for name, value in row.items()} for _, row in frame.iterrows()]
        x = mpmath.matrix([[1] * intercept + [term(row) for term in terms.values()] for row in rows])
        solved = mpmath.lu_solve(x.T * x, x.T * mpmath.matrix([row["y"] for row in rows]))
        return dict(zip(["(intercept)"] * intercept + list(terms), map(float, solved), strict=True))


def reported(result):
    got = result.to_dict()
    return ({"(intercept)": got["intercept"]} if result.spec.intercept else {}) | got["coefficients"]


def powers(degree):
    return {"x" if p == 1 else f"x^{p}": lambda row, p=p: row["x"] ** p for p in range(1, degree + 1)}


@pytest.mark.parametrize("intercept", [True, False])
def test_inference_matches_statsmodels(intercept):
    frame = plain(50, 4).assign(x2=lambda f: f.x2 + 3)
    x = frame.drop(columns="y")
    wanted = sm.OLS(frame.y, sm.add_constant(x) if intercept else x).fit()
    result = fitscope.fit(frame, "y", intercept=intercept)
    got = result.to_dict()
    assert list(reported(result).values()) == pytest.approx(wanted.params.tolist(), rel=1e-10)
    for key, values in (("standard_errors", wanted.bse), ("t_values", wanted.tvalues), ("p_values", wanted.pvalues)):
        assert list(got[key].values()) == pytest.approx(values.tolist(), rel=1e-8, abs=0)
    assert np.array(list(got["confidence_intervals"].values())) == pytest.approx(wanted.conf_int().to_numpy())
    assert got["errors"]["training"]["r2"] == pytest.approx(wanted.rsquared)
    assert got["statistics"] == pytest.approx({
        "adjusted_r2": wanted.rsquared_adj, "f": wanted.fvalue, "f_p_value": wanted.f_pvalue, "sigma2": wanted.scale,
        "residual_df": wanted.df_resid, "log_likelihood": wanted.llf,
        "aic": wanted.aic + 2, "bic": wanted.bic + np.log(50),  # R counts σ² as a parameter, and statsmodels does not
    }, rel=1e-8, abs=0)  # fmt: skip


def test_intervals_match_statsmodels():
    frame, new = plain(), plain(5, seed=1)
    wanted = sm.OLS(frame.y, sm.add_constant(frame.iloc[:, :3])).fit().get_prediction(sm.add_constant(new.iloc[:, :3]))
    got = fitscope.fit(frame, "y").predict(new)
    assert got[["confidence_low", "confidence_high"]].to_numpy() == pytest.approx(wanted.conf_int())
    assert got[["prediction_low", "prediction_high"]].to_numpy() == pytest.approx(wanted.conf_int(obs=True))


def test_categories_and_dates_become_the_terms_that_the_manual_says():
    frame = mixed().dropna()
    x = frame[["x0", "x1"]].assign(
        north=1.0 * (frame.shop == "north"), west=1.0 * (frame.shop == "west"),
        day=(frame.day - pd.Timestamp("1970-01-01")).dt.days,
    )  # fmt: skip
    got = reported(fitscope.fit(mixed(), "y"))
    assert list(got) == ["(intercept)", "x0", "x1", "shop[north]", "shop[west]", "day"]
    assert list(got.values()) == pytest.approx(sm.OLS(frame.y, sm.add_constant(x)).fit().params.tolist())


def test_without_an_intercept_the_first_category_keeps_every_level():
    frame = mixed().dropna()
    got = reported(fitscope.fit(frame, "y", features=["shop"], intercept=False))
    assert got == pytest.approx({f"shop[{shop}]": mean for shop, mean in frame.groupby("shop").y.mean().items()})


@pytest.mark.parametrize(
    ("low", "high", "degree", "noise"), [(-9, -3, 10, 1e-2), (1900, 2020, 6, 1), (0, 20, 5, 1e7), (0, 1, 20, 1e-3)]
)
def test_raw_powers_keep_twelve_digits(rng, low, high, degree, noise):
    x = rng.uniform(low, high, 70)
    frame = pd.DataFrame({"x": x, "y": np.cos(3 * (x - low) / (high - low)) + noise * rng.normal(size=70)})
    got = reported(fitscope.fit(frame, "y", degree=degree))
    assert got == pytest.approx(exact(frame, powers(degree)), rel=1e-12, abs=0)


def test_a_long_hard_table_is_refined_too(rng):
    x = rng.uniform(100, 101, 40)
    frame = pd.DataFrame({"x": x, "y": rng.normal(size=40)})
    got = reported(fitscope.fit(pd.concat([frame] * 1000), "y", degree=6))
    assert got == pytest.approx(exact(frame, powers(6)), rel=1e-12, abs=0)


def test_nearly_collinear_columns_keep_twelve_digits(rng):
    frame = plain(40).assign(x2=lambda f: f.x0 + f.x1 + 1e-9 * rng.normal(size=40))
    wanted = exact(frame, {name: lambda row, name=name: row[name] for name in ("x0", "x1", "x2")})
    assert reported(fitscope.fit(frame, "y")) == pytest.approx(wanted, rel=1e-12, abs=0)


def test_interactions_are_reported_as_raw_products():
    frame = plain(40, 2).set_axis(["a", "b", "y"], axis=1) + 50
    terms = {
        "a": lambda r: r["a"], "b": lambda r: r["b"], "a^2": lambda r: r["a"] ** 2, "a*b": lambda r: r["a"] * r["b"],
        "b^2": lambda r: r["b"] ** 2,
    }  # fmt: skip
    got = reported(fitscope.fit(frame, "y", degree=2, interactions=True))
    assert got == pytest.approx(exact(frame, terms), rel=1e-12, abs=0)
    assert list(fitscope.fit(frame, "y", interactions=True).to_dict()["coefficients"]) == ["a", "b", "a*b"]


def test_two_valued_columns_and_dummies_get_no_powers():
    frame = mixed().assign(flag=[0, 5] * 60)
    got = fitscope.fit(frame, "y", features=["x1", "flag", "shop"], degree=2).to_dict()["coefficients"]
    assert list(got) == ["x1", "flag", "shop[north]", "shop[west]", "x1^2"]


def test_a_difference_of_timestamps_is_seen_to_be_redundant(rng):
    start, length = 1.7e9 + rng.uniform(0, 1e3, 60), rng.uniform(0, 1, 60)
    frame = pd.DataFrame({"start": start, "end": start + length, "length": length, "y": rng.normal(size=60)})
    got = fitscope.fit(frame, "y").to_dict()
    assert (got["not_estimable"], got["coefficients"]["length"], got["standard_errors"]["length"]) == (
        ["length"],
        0,
        None,
    )
    assert {"start", "end", "length"} == set(next(f for f in got["findings"] if f["code"] == "redundant")["columns"])


def test_more_terms_than_rows_is_named_and_offers_a_way_out():
    result = fitscope.fit(plain(10, 30), "y")
    finding = next(finding for finding in result.findings if finding.code == "too_few_rows")
    assert [remedy.label for remedy in finding.remedies] == ["Use ridge", "Use lasso"]
    assert len(result.to_dict()["not_estimable"]) == 21
    assert set(result.to_dict()["p_values"].values()) == {None}


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_a_feature_in_extreme_units(unit):
    frame = plain()
    got = fitscope.fit(frame.assign(x0=frame.x0 * unit), "y").to_dict()
    assert got["coefficients"]["x0"] * unit == pytest.approx(fitscope.fit(frame, "y").to_dict()["coefficients"]["x0"])


def test_huber_matches_statsmodels():
    frame = plain()
    frame.loc[:5, "y"] += 30
    wanted = sm.RLM(frame.y, sm.add_constant(frame.iloc[:, :3])).fit(conv="coefs", tol=1e-12, maxiter=500)
    assert list(fitscope.fit(frame, "y", robust=True).to_dict()["huber"].values()) == pytest.approx(
        wanted.params.tolist(), rel=1e-6
    )


def test_leverage_cook_and_vif_match_statsmodels():
    from statsmodels.stats.outliers_influence import variance_inflation_factor

    from fitscope.analysis.linear.influence import influence
    from fitscope.analysis.plot_data.diagnostics import inflation

    frame = plain().assign(x2=lambda f: f.x2 + 2 * f.x0)
    x, result = sm.add_constant(frame.iloc[:, :3]), fitscope.fit(frame, "y")
    wanted, got = sm.OLS(frame.y, x).fit().get_influence(), influence(result)
    assert got.leverage == pytest.approx(wanted.hat_matrix_diag)
    assert got.cook == pytest.approx(np.asarray(wanted.cooks_distance[0]))
    assert inflation(result) == pytest.approx([variance_inflation_factor(x.to_numpy(), i) for i in (1, 2, 3)])


def test_a_combination_that_was_never_seen_gets_no_prediction(rng):
    frame = pd.DataFrame({"a": list("aabb") * 10, "b": list("xyxx") * 10, "y": rng.normal(size=40)})
    got = fitscope.fit(frame, "y", interactions=True).predict(
        pd.DataFrame({"a": ["a", "b", "b"], "b": ["y", "x", "y"]})
    )
    assert got.prediction.isna().tolist() == [False, False, True]
    assert "combination" in got.note[2]


def test_a_redundant_column_does_not_stop_rows_that_keep_to_it():
    old, new = (plain(seed=seed).assign(total=lambda f: 1e6 + f.x0 + 3 * f.x1) for seed in (0, 1))
    assert fitscope.fit(old, "y").predict(new).prediction.tolist() == pytest.approx(
        fitscope.fit(plain(), "y").predict(new).prediction.tolist()
    )
