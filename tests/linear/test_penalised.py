"""Ridge and the lasso against scikit-learn, and the lasso against its own optimality conditions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet, Ridge, lars_path

import fitscope
from fitscope.linear import tuning
from fitscope.linear.system import SharedSystem
from tables import plain, sample


def standardised(frame):
    x = frame.drop(columns="y").to_numpy(float)
    return (x - x.mean(0)) / x.std(0), x.std(0)


def coefficients(frame, model, **options):
    return np.array(list(fitscope.fit(frame, "y", model, **options).to_dict()["coefficients"].values()))


@pytest.mark.parametrize("shape", [(80, 5), (15, 60)], ids=["tall", "wide"])
@pytest.mark.parametrize("penalty", [1e-3, 0.5, 40])
def test_ridge_matches_scikit_learn(shape, penalty):
    frame = plain(*shape) * np.linspace(1, 9, shape[1] + 1)
    z, scale = standardised(frame)
    wanted = Ridge(alpha=len(z) * penalty, solver="svd").fit(z, frame.y).coef_ / scale
    assert coefficients(frame, "ridge", penalty=penalty) == pytest.approx(wanted, rel=1e-8)


def test_ridge_with_a_tiny_penalty_on_nearly_collinear_columns(rng):
    frame = plain().assign(x2=lambda f: f.x0 + 1e-7 * rng.normal(size=80))
    z, scale = standardised(frame)
    wanted = Ridge(alpha=80 * 1e-14, solver="svd").fit(z, frame.y).coef_ / scale
    assert coefficients(frame, "ridge", penalty=1e-14) == pytest.approx(wanted, rel=1e-6)


@pytest.mark.parametrize("shape", [(80, 5), (15, 60)], ids=["tall", "wide"])
@pytest.mark.parametrize("second", [0, 0.3])
def test_lasso_and_elastic_net_match_scikit_learn(shape, second):
    frame, penalty = plain(*shape), 0.2
    z, scale = standardised(frame)
    alpha = penalty / 2 + second
    wanted = ElasticNet(alpha=alpha, l1_ratio=penalty / 2 / alpha, tol=1e-14, max_iter=10**6).fit(z, frame.y).coef_
    assert coefficients(frame, "lasso", penalty=penalty, ridge_penalty=second) == pytest.approx(
        wanted / scale, abs=1e-8
    )


def test_knots_match_scikit_learn_where_a_term_leaves():
    frame = sample("diabetes").rename(columns={"progression": "y"})
    alphas = lars_path(standardised(frame)[0], (frame.y - frame.y.mean()).to_numpy(), method="lasso")[0]
    knots = fitscope.fit(frame, "y", "lasso").to_dict()["knots"]
    assert [knot["penalty"] for knot in knots] == pytest.approx(2 * alphas[:-1])
    assert [(knot["term"], knot["event"]) for knot in knots[-2:]] == [("s3", "leave"), ("s3", "enter")]


def awkward(seed):
    """Few rows, few distinct values, copies, sums and exact ties."""
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(4, 40), rng.integers(2, 40)
    x = [rng.normal(size=(rows, columns)), rng.integers(2, size=(rows, columns)) * 1.0][seed % 2]
    if seed % 3 == 0:
        x = np.column_stack([x, x[:, 0], -x[:, 1], x[:, 0] + x[:, 1]])
    if seed % 5 == 0:
        x = x + 5 * rng.normal(size=(rows, 1))
    x = x[:, x.std(0) > 0]
    y = x[:, :3].sum(axis=1) + (seed % 4 > 1) * rng.integers(-2, 3, size=rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=y + (y.std() == 0) * np.arange(rows))


@pytest.mark.parametrize("second", [0, 0.01])
def test_the_whole_path_is_optimal_on_degenerate_problems(second):
    for seed in range(300):
        frame = awkward(seed)
        path = fitscope.fit(frame, "y", "lasso", features=list(frame)[:-1], ridge_penalty=second, folds=2).path.down_to(
            0
        )
        z, y, top = standardised(frame)[0], (frame.y - frame.y.mean()).to_numpy(), path.corners[0]
        assert path.corners[-1] == 0
        for penalty in np.append(path.corners, (path.corners[1:] + path.corners[:-1]) / 2):
            w = path.standardised(penalty)
            slope = 2 * z.T @ (y - z @ w) / len(y) - 2 * second * w
            used = np.abs(w) > 1e-10
            assert np.abs(slope).max() <= penalty + 1e-9 * top, seed
            assert np.abs(slope[used] - penalty * np.sign(w[used])).max(initial=0) <= 1e-9 * top, seed


@pytest.mark.parametrize(("model", "power"), [("lasso", 1), ("ridge", 2)])
def test_a_budget_gives_coefficients_of_that_size(model, power):
    frame = plain()
    size = np.abs(coefficients(frame, model, budget=1.5) * standardised(frame)[1]) ** power
    assert size.sum() == pytest.approx(1.5)
    assert fitscope.fit(frame, "y", model, budget=1e6).penalty == 0


def test_a_penalised_polynomial_reports_the_centred_terms_that_it_penalised(rng):
    x = np.linspace(10, 20.8, 61)
    frame = pd.DataFrame({"x": x, "y": (x - 15.4) ** 2 + rng.normal(size=61)})
    result = fitscope.fit(frame, "y", "lasso", degree=3, penalty=1.0)
    got = result.to_dict()
    assert list(got["coefficients"]) == ["x", "(x - 15.4)^2", "(x - 15.4)^3"]
    assert got["coefficients"]["(x - 15.4)^3"] == 0
    assert "p_values" not in got
    by_hand = got["intercept"] + np.column_stack([x, (x - 15.4) ** 2, (x - 15.4) ** 3]) @ list(
        got["coefficients"].values()
    )
    assert result.predict(frame).prediction.to_numpy() == pytest.approx(by_hand)


@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_a_noiseless_table_is_fitted_almost_exactly(model):
    assert fitscope.fit(plain(noise=0), "y", model).validation_error < 1e-12


@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_the_fitted_pair_is_where_an_ellipse_touches_its_region(model):
    from fitscope.analysis.plot_data.geometry import geometry, pair_of

    frame = sample("diabetes").rename(columns={"progression": "y"})
    result = fitscope.fit(frame, "y", model, penalty="1se")
    pair = pair_of(result, None, None)
    found, z = geometry(result, pair), standardised(frame)[0]

    def rss(points):
        w = np.repeat(result.standardised[:, None], points.shape[1], axis=1)
        w[list(pair)] = points
        return (((frame.y - frame.y.mean()).to_numpy()[:, None] - z @ w) ** 2).sum(axis=0)

    for side in found.sides:
        least = rss(side.solution[:, None])[0]
        assert rss(side.touching) == pytest.approx(least)
        assert rss(side.region).min() >= least * (1 - 1e-12)
    disc, diamond = (side.solution for side in found.sides)
    assert np.hypot(*disc) / np.hypot(*found.centre) == pytest.approx(
        np.abs(diamond).sum() / np.abs(found.centre).sum()
    )
    assert model == "ridge" or np.count_nonzero(diamond) == 1
    assert np.count_nonzero(fitscope.fit(frame, "y", model).standardised[list(pair)]) == 2
    assert {pair_of(fitscope.fit(frame, "y", model, penalty=own), None, None) for own in (0.01, 5, 80)} == {pair}


def test_a_feature_that_the_lasso_dropped_may_be_missing_or_far_out():
    result = fitscope.fit(plain(columns=40), "y", "lasso", penalty=1)
    new = plain(columns=40).head(2)
    got = result.predict(new.assign(x5=[np.nan, 99]))
    assert (got.prediction.tolist(), got.note.tolist()) == (result.predict(new).prediction.tolist(), ["", ""])
    assert result.listing().names[:3] == ["(intercept)", "x0", "x1"]


def test_the_wide_ridge_curve_equals_a_fit_at_each_penalty():
    result = fitscope.fit(frame := plain(20, 60), "y", "ridge")
    wanted = [fitscope.fit(frame, "y", "ridge", penalty=p).validation_error for p in result.curve.penalties[::20]]
    assert result.curve.validation[::20] == pytest.approx(wanted)


@pytest.mark.parametrize("model", ["ridge", "lasso"])
@pytest.mark.parametrize("options", [{}, {"intercept": False}, {"weights": "w"}], ids=str)
def test_folds_that_share_a_wide_table_equal_fits_by_hand(model, options, rng):
    frame = plain(60, 500).assign(x7=lambda own: own.x7 + 30, w=rng.uniform(1, 3, 60))
    options |= {"features": list(frame)[:500]}
    result = fitscope.fit(frame, "y", model, **options)
    assert isinstance(result.fitter.system, SharedSystem)
    for fold in (0, 9):
        by_hand = fitscope.fit(frame[result.folds != fold], "y", model, penalty=result.penalty, **options)
        exact = by_hand.fitter._fit(precise=True).path.standardised(result.penalty)
        assert by_hand.standardised == pytest.approx(exact, abs=1e-9)
        assert result.validated[result.folds == fold] == pytest.approx(
            by_hand.predict(frame[result.folds == fold]).prediction
        )


@pytest.mark.parametrize("shape", [(100, 400), (600, 120), (150, 140)], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_a_search_that_stops_early_chooses_as_the_whole_curve_would(shape, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=shape)
    curve = fitscope.fit(pd.DataFrame(x).assign(y=x[:, :5].sum(axis=1) + rng.normal(size=len(x))), "y", "lasso").curve
    assert len(curve.penalties) == 100 and curve.choose("min") == curve.penalties[curve.validation.argmin()]


@pytest.mark.parametrize("most_work", [tuning.MOST_WORK, 0], ids=["cheap", "dear"])
def test_a_wide_table_has_its_late_gain_too(most_work, monkeypatch):
    monkeypatch.setattr(tuning, "MOST_WORK", most_work)
    rng = np.random.default_rng(1)
    x = rng.normal(size=(150, 200))
    x[:, 1] = x[:, 0] + 0.05 * rng.normal(size=150)
    y = 20 * (x[:, 0] - x[:, 1]) + 0.3 * x[:, 2] + 0.05 * rng.normal(size=150)
    x[:, 10:] = rng.normal(size=(150, 15)) @ rng.normal(size=(15, 190)) + 0.3 * x[:, 10:]
    assert fitscope.fit(pd.DataFrame(x).assign(y=y), "y", "lasso", group=False).errors["validation"]["r2"] > 0.99


@pytest.mark.parametrize("model", ["lasso", "ridge"])
def test_classes_have_their_late_gain_too(model, rng):
    x = rng.normal(size=(1000, 110))
    x[:, 1] = x[:, 0] + 0.03 * rng.normal(size=1000)
    y = np.where(100 * (x[:, 0] - x[:, 1]) + 0.5 * x[:, 2] + rng.logistic(size=1000) > 0, "a", "b")
    assert fitscope.fit(pd.DataFrame(x).assign(y=y), "y", model, group=False).errors["validation"]["auc"] > 0.8


def test_the_search_goes_on_to_a_late_gain_from_near_copies(rng):
    frame = plain(3000, 100, noise=0.5)
    frame = frame.assign(twin=frame.x50 + (gap := rng.normal(size=3000)) / 100, y=frame.y + gap)
    assert fitscope.fit(frame, "y", "lasso").validation_error < 0.35
