"""Classes, counts and weights, under every model: their errors, their refusals, and what is proposed."""

from collections import deque

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics

import fitscope
from fitscope.analysis.compare import all_models, compare
from fitscope.analysis.models import propose
from fitscope.data.table import Table
from tables import codes, outcomes, plain

CLASSIFIERS = [{"model": "logistic"}, {"model": "lasso", "family": "binomial"}, {"model": "forest", "trees": 60}]


@pytest.mark.parametrize("options", CLASSIFIERS, ids=str)
def test_a_classifiers_errors_match_scikit_learn(options, rng):
    frame = outcomes("binomial").assign(w=rng.uniform(1, 3, 200))
    result = fitscope.fit(frame, "y", weights="w", threshold=0.3, **options)
    p, got, weighed = result.validated[:, 1], result.errors["validation"], {"sample_weight": frame.w}
    assert got["auc"] == pytest.approx(metrics.roc_auc_score(frame.y, p, **weighed))
    assert got["brier"] == pytest.approx(metrics.brier_score_loss(frame.y, p, **weighed))
    voters = 60 / np.e if options["model"] == "forest" else 1e12
    hedged = (voters * p + frame.y.mean()) / (voters + 1)
    assert got["log_loss"] == pytest.approx(metrics.log_loss(frame.y, hedged, **weighed))
    assert result.validation_error == pytest.approx(1 - metrics.accuracy_score(frame.y, p >= 0.3, **weighed))
    assert got["error_rate[1]"] == pytest.approx(1 - metrics.recall_score(frame.y, p >= 0.3, **weighed))
    predicted = result.predict(frame)
    assert predicted.prediction.tolist() == (predicted["share[1]"] >= 0.3).tolist()


def test_the_other_event_turns_the_odds_over():
    first, second = (fitscope.fit(outcomes("binomial"), "y", "logistic", event=event) for event in (0, None))
    assert first.coefficients == pytest.approx(-second.coefficients)
    assert first.fitted == pytest.approx(second.fitted)
    assert first.listing().note.startswith("Odds of y = 0.")


def test_folds_keep_the_classes_shares():
    frame = plain(200).assign(y=lambda f: f.y > f.y.quantile(0.9))
    assert set(frame.y.groupby(fitscope.fit(frame, "y", "logistic").folds).sum()) == {2}


@pytest.mark.parametrize("options", CLASSIFIERS, ids=str)
def test_a_rare_outcome_that_can_be_ranked_beats_the_baseline_and_noise_does_not(options, rng):
    frame = plain(3000).assign(y=lambda f: 1 * (1.3 * f.x0 + rng.logistic(size=3000) > 4))
    assert "no_better_than_baseline" not in codes(fitscope.fit(frame, "y", **options))
    assert "no_better_than_baseline" in codes(fitscope.fit(frame.assign(y=rng.permutation(frame.y)), "y", **options))


@pytest.mark.parametrize(
    ("family", "model"), [("binomial", "logistic"), ("multinomial", "logistic"), ("poisson", "poisson")]
)
def test_clean_tables_rarely_raise_a_finding_or_lose_their_classical_errors(family, model):
    fits = [fitscope.fit(outcomes(family, seed=seed), "y", model).to_dict() for seed in range(60)]
    assert sum(bool(got["findings"]) for got in fits) < 6, [got["findings"] for got in fits if got["findings"]]
    assert sum(got["covariance"] == "classical" for got in fits) >= 51


def test_overdispersed_counts_keep_their_intervals(rng):
    frames = (plain(200, 1, seed).assign(y=rng.poisson(rng.gamma(1, 6, 200))) for seed in range(100))
    fits = [fitscope.fit(frame, "y", "poisson").to_dict() for frame in frames]
    assert np.mean([got["p_values"]["x0"] < 0.05 for got in fits]) < 0.11
    assert np.mean([got["classical"]["p_values"]["x0"] < 0.05 for got in fits]) > 0.3
    assert "overdispersed" in {finding["code"] for finding in fits[0]["findings"]}


def test_weighted_least_squares_matches_statsmodels(rng):
    frame = plain().assign(w=rng.uniform(0.2, 9, 80))
    frame.loc[5, "w"] = 0
    result, used = fitscope.fit(frame, "y", weights="w", covariance="classical", folds="loo"), frame.drop(5)
    wanted, got = sm.WLS(used.y, sm.add_constant(used.iloc[:, :3]), used.w).fit(), result.to_dict()
    assert result.coefficients == pytest.approx(wanted.params.to_numpy(), rel=1e-12)
    assert list(got["standard_errors"].values()) == pytest.approx(wanted.bse.tolist())
    assert [got["statistics"][key] for key in ("sigma2", "f", "log_likelihood", "adjusted_r2")] == pytest.approx(
        [wanted.scale, wanted.fvalue, wanted.llf, wanted.rsquared_adj]
    )
    hat = sm.OLS(wanted.model.wendog, wanted.model.wexog).fit().get_influence().hat_matrix_diag
    assert result.validation_error == pytest.approx(np.average((wanted.resid / (1 - hat)) ** 2, weights=used.w))
    robust = fitscope.fit(frame, "y", weights="w", covariance="hc3").inference().standard_error
    assert robust == pytest.approx(wanted.get_robustcov_results("HC3").bse)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_a_weight_of_two_is_a_row_twice(model, family):
    frame = outcomes(family.replace("gaussian", "poisson"), 80).assign(w=[1, 2] * 40)
    options = {"model": model, "family": family, "penalty": 0.05}
    twice = fitscope.fit(frame.loc[frame.index.repeat(frame.w)].drop(columns="w"), "y", **options)
    assert fitscope.fit(frame, "y", weights="w", **options).coefficients == pytest.approx(twice.coefficients, rel=1e-7)


def test_a_forest_follows_the_weights_in_its_leaves_and_its_curve(rng):
    heavy = rng.random(1500) < 0.5
    frame = pd.DataFrame(
        {"x": rng.normal(size=1500), "w": np.where(heavy, 0.9, 0.1), "y": heavy + rng.normal(size=1500) / 10}
    )
    result = fitscope.fit(frame, "y", "forest", weights="w", trees=50, max_depth=3)
    assert result.fitted.mean() == pytest.approx(0.9, abs=0.03)
    assert result.trees.curves.error[-1] == pytest.approx(result.validation_error, rel=0.01)


@pytest.mark.parametrize(
    "options", [{"model": "poisson"}, {"model": "lasso"}, {"model": "forest", "trees": 60, "max_depth": 2}], ids=str
)
def test_counts_over_an_exposure_are_rates(options, rng):
    frame = pd.DataFrame({"old": rng.integers(2, size=600)}).assign(
        held=lambda f: rng.uniform(5, 50, 600) * (1 + 4 * f.old)
    )
    frame["y"] = rng.poisson(frame.held * np.where(frame.old, 0.1, 0.2))
    result = fitscope.fit(frame, "y", exposure="held", **options)
    got = result.predict(pd.DataFrame({"old": [0, 1, 1, 1], "held": [100, 100, 0, -1]})).prediction.tolist()
    rates = frame.groupby("old").y.sum() / frame.groupby("old").held.sum()
    assert got == pytest.approx([*100 * rates, 0, np.nan], rel=0.02, nan_ok=True)
    assert result.errors["validation"]["deviance"] < 1.2


@pytest.mark.parametrize("options", CLASSIFIERS, ids=str)
def test_an_aggregated_table_is_judged_as_its_cases_are(options):
    table = pd.DataFrame({"smokes": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [700, 100, 120, 80]})
    result, cases = (
        fitscope.fit(table, "y", weights="n", **options),
        table.loc[table.index.repeat(table.n)].drop(columns="n"),
    )
    wanted = fitscope.fit(cases, "y", "logistic")
    noise = 2 * np.sqrt(0.24 / 60) if options["model"] == "forest" else 0.01  # of 60 votes
    assert result.fitted[[0, 2], 1] == pytest.approx([0.125, 0.4], abs=noise)
    assert "no_better_than_baseline" not in codes(result)
    if options["model"] == "logistic":
        assert result.errors["validation"]["log_loss"] == pytest.approx(
            wanted.errors["validation"]["log_loss"], rel=0.01
        )
        assert result.inference().standard_error == pytest.approx(wanted.inference().standard_error)


@pytest.mark.parametrize(
    ("column", "value", "options", "said"),
    [
        ("y", -1, {"model": "poisson"}, "y is negative in row 8"),
        ("w", -1, {"weights": "w"}, "weight w is negative, in row 8"),
        ("w", 0, {"model": "poisson", "exposure": "w"}, "exposure w is not above 0 though y is"),
        ("w", np.inf, {"weights": "w"}, "w has infinite values"),
        ("w", 1, {"model": "lasso", "family": "binomial"}, "binomial family takes two"),
        ("w", 1, {"model": "lasso", "family": "gaussian", "exposure": "w"}, "only counts have"),
    ],
)
def test_what_cannot_be_fitted_is_named(column, value, options, said):
    frame = outcomes("poisson", 50).assign(w=1.0, y=lambda f: f.y + 1)
    frame.loc[7, column] = value
    with pytest.raises(fitscope.InputError, match=said):
        fitscope.fit(frame, "y", **options)


@pytest.mark.parametrize("model", ["logistic", "ridge", "lasso"])
@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_a_class_of_one_row_is_fitted_and_named(model, family):
    frame = outcomes("binomial", 60).assign(y=lambda f: f.y.astype(str) if family == "multinomial" else "usual")
    frame.loc[4, "y"] = "odd"
    assert "rare_class" in codes(fitscope.fit(frame, "y", model))


def test_the_family_is_proposed_from_the_target(rng):
    def proposed(frame, target="y"):
        spec = propose(Table.of(frame), target)
        return spec.model, spec.exposure or spec.weights

    assert proposed(outcomes("binomial")) == ("logistic", None)
    assert proposed(plain(200).assign(y=rng.poisson(1.2, 200))) == ("poisson", None)
    assert proposed(plain(200).assign(y=rng.integers(1, 6, 200))) == ("ols", None)
    assert proposed(plain().assign(claims=rng.poisson(40, 80), exposure=2.5), "claims") == ("poisson", "exposure")
    assert proposed(pd.DataFrame({"a": list("ppqq"), "y": list("nyny"), "Freq": [9, 4, 2, 7]})) == ("logistic", "Freq")


@pytest.mark.parametrize(("family", "measure"), [("binomial", "log loss"), ("poisson", "deviance")])
def test_try_all_sets_linear_models_beside_the_forest_by_the_likelihood(family, measure):
    table = Table.of(outcomes(family, 400))
    spec = propose(table, "y").but(model="forest", family=family, trees=40)
    (found,) = deque(compare(table, spec, all_models(table, spec)), maxlen=1)
    assert (found.measure, len(found.entries), found.skipped) == (measure, 6, {})
    assert found.entries[0].spec.model != "forest"
    assert found.entries[-1].name.startswith("Baseline")


ADMISSIONS = pd.DataFrame({"man": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [1278, 557, 1493, 1198]})


@pytest.mark.parametrize("model", ["logistic", "forest"])
def test_counted_cases_are_ranked_as_the_cases_are_whatever_else_the_table_holds(model):
    result = fitscope.fit(ADMISSIONS.assign(share=[70, 30, 55, 45]), "y", model, features=["man"], weights="n")
    assert result.errors["validation"]["auc"] == pytest.approx(0.57, abs=0.025)
    assert 0.655 < result.errors["validation"]["log_loss"] < 0.668  # between the cells' own entropy and the baseline's
    assert len(fitscope.fit(ADMISSIONS, "y", "logistic", weights="n", folds=3).plan.splits) == 3


def test_a_forest_on_rows_that_look_alike_gives_their_shares():
    cases = ADMISSIONS.loc[ADMISSIONS.index.repeat(ADMISSIONS.n), ["man", "y"]]
    shares = fitscope.fit(cases, "y", "forest").predict(pd.DataFrame({"man": [0, 1]}))["share[1]"]
    assert shares.tolist() == pytest.approx([557 / 1835, 1198 / 2691], abs=0.06)


def test_a_forest_gains_nothing_on_noise_from_a_rare_event(rng):
    frame = pd.DataFrame(rng.normal(size=(5000, 3))).add_prefix("x").assign(y=1 * (rng.random(5000) < 0.003))
    result = fitscope.fit(frame, "y", "forest", trees=100)
    assert result.errors["validation"]["log_loss"] > result.errors_of(result.baseline.predicted)["log_loss"]


def test_whole_survey_weights_make_no_discoveries(rng):
    def p():
        frame = pd.DataFrame({"x": rng.integers(3, size=400), "y": rng.integers(2, size=400)})
        return fitscope.fit(frame.assign(w=rng.integers(500, 1500, 400)), "y", "logistic", weights="w").inference().p[1]

    assert sum(p() < 0.05 for _ in range(30)) <= 4


def test_findings_pass_over_rows_of_no_weight_to_speak_of(rng):
    frame = pd.DataFrame({"x": rng.normal(size=200), "w": 1.0}).assign(y=lambda f: f.x + rng.normal(size=200))
    frame.loc[:2, ["y", "w"]] = [300, 1e-6]
    assert not codes(fitscope.fit(frame, "y", weights="w")) & {"no_better_than_baseline", "few_rows_dominate"}


def test_the_amount_that_a_target_was_cut_from_is_no_group(rng):
    grams = np.sort(rng.normal(100, 25, 200).round() * 28).round()
    frame = pd.DataFrame({"age": rng.normal(size=200), "grams": grams, "y": 1 * (grams < 2500)})
    assert fitscope.fit(frame, "y", "logistic", features=["age"]).to_dict()["group"] is None


def test_a_level_with_no_counts_is_no_surer_under_robust_errors(rng):
    frame = pd.DataFrame({"arm": list("abc") * 40, "y": rng.negative_binomial(1, 0.1, 120) * np.tile([1, 1, 0], 40)})
    robust, plain = (fitscope.fit(frame, "y", "poisson", covariance=key).inference() for key in (None, "classical"))
    assert robust.standard_error[2] > plain.standard_error[2] > 1
