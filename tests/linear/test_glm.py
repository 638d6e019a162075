"""Logistic, multinomial and Poisson fits, against statsmodels, their optimality conditions and refits by hand."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, special

import fitscope
from fitscope.analysis.plot_data.geometry import geometry
from tables import codes, outcomes

PLAIN = {"binomial": "logistic", "multinomial": "logistic", "poisson": "poisson"}


def features(frame):
    return frame.filter(regex="^x")


def values(by_term):
    return np.array([list(own.values()) if isinstance(own, dict) else own for own in by_term.values()], float)


def coefficients(got):
    """Outputs × the intercept and the terms."""
    intercept = got["intercept"]
    return np.column_stack(
        [values(intercept) if isinstance(intercept, dict) else intercept, np.atleast_2d(values(got["coefficients"]))]
    )


def residuals(result, frame):
    """Rows × outputs."""
    predicted = result.predict(frame)
    if result.family.name == "poisson":
        return (frame.y - predicted.prediction).to_numpy()[:, None]
    own = pd.get_dummies(frame.y).to_numpy() - predicted.filter(like="share[").to_numpy()
    return own[:, 1:] if own.shape[1] == 2 else own


@pytest.mark.parametrize("covariance", ["classical", "hc3"])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("rows", [200, 30_000])
def test_plain_fits_match_statsmodels(family, covariance, rows, rng):
    frame = outcomes(family, rows).assign(w=rng.integers(1, 4, rows), t=rng.uniform(1, 3, rows))
    options, own = ({"exposure": "t"}, {"exposure": frame.t}) if family == "poisson" else ({}, {})
    got = fitscope.fit(
        frame, "y", PLAIN[family], features=list(features(frame)), weights="w", covariance=covariance, **options
    ).to_dict()
    x = sm.add_constant(features(frame)).to_numpy()
    wanted = sm.GLM(frame.y, x, getattr(sm.families, family.title())(), freq_weights=frame.w, **own).fit(tol=1e-13)
    assert coefficients(got)[0] == pytest.approx(wanted.params.to_numpy(), rel=1e-8)
    assert [got["statistics"][key] for key in ("deviance", "aic")] == pytest.approx([wanted.deviance, wanted.aic])
    bread, w = wanted.cov_params().to_numpy(), frame.w.to_numpy()
    leverage = w * wanted.family.variance(wanted.mu) * np.einsum("ij,jk,ik->i", x, bread, x)
    moves = bread @ (x.T * w * (frame.y - wanted.mu).to_numpy() / (1 - leverage))
    errors = np.sqrt(bread.diagonal() if covariance == "classical" else (moves**2).sum(axis=1))
    assert values(got["standard_errors"]) == pytest.approx(errors, rel=1e-6)
    assert got["ratios"]["x0"]["high"] == pytest.approx(np.exp(wanted.params.iloc[1] + 1.959964 * errors[1]))


def test_many_classes_match_statsmodels_plain_and_clustered():
    frame = outcomes("multinomial", 900).assign(subject=np.arange(900) // 3)
    got, model = fitscope.fit(frame, "y", "logistic").to_dict(), sm.MNLogit(frame.y, sm.add_constant(features(frame)))
    wanted = model.fit(disp=0, tol=1e-12)
    assert list(got["coefficients"]) == ["b", "c"]
    assert coefficients(got) == pytest.approx(wanted.params.to_numpy().T, rel=1e-7)
    assert values(got["classical"]["standard_errors"]) == pytest.approx(wanted.bse.to_numpy().T, rel=1e-6)
    clustered = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": frame.subject})
    assert values(got["standard_errors"]) == pytest.approx(clustered.bse.to_numpy().T, rel=0.03)


@pytest.mark.parametrize("shape", [(150, 5), (40, 90), (12_000, 6)], ids=str)
@pytest.mark.parametrize(("model", "second"), [("ridge", 0), ("lasso", 0), ("lasso", 0.05)])
@pytest.mark.parametrize("family", PLAIN)
def test_the_chosen_fit_is_optimal(family, model, second, shape):
    frame = outcomes(family, *shape)
    result = fitscope.fit(frame, "y", model, family=family, ridge_penalty=second)
    x, penalty, misses = features(frame), result.penalty, residuals(result, frame)
    w = result.coefficients.reshape(misses.shape[1], -1)[:, 1:] * x.std(ddof=0).to_numpy()
    slope = (
        2 * misses.T @ ((x - x.mean()) / x.std(ddof=0)).to_numpy() / len(x)
        - 2 * (penalty if model == "ridge" else second) * w
    )
    bound = penalty if model == "lasso" else 0
    assert misses.mean(axis=0) == pytest.approx(0, abs=1e-7)
    assert np.abs(slope).max() <= bound + 1e-7
    assert slope[w != 0] == pytest.approx(bound * np.sign(w[w != 0]), abs=1e-7)


@pytest.mark.parametrize("model", ["plain", "ridge", "lasso"])
@pytest.mark.parametrize("family", PLAIN)
def test_validation_equals_refitting_by_hand_with_weights_and_filled_cells(family, model, rng):
    frame = outcomes(family, 120).assign(w=rng.uniform(1, 3, 120), x1=lambda f: f.x1.mask(rng.random(120) < 0.2))
    options = {"model": PLAIN[family]} if model == "plain" else {"model": model, "family": family, "penalty": 0.03}
    options |= {"weights": "w", "missing": "fill", "folds": 4}
    result = fitscope.fit(frame, "y", **options)
    for _, rows in result.folds.groupby(result.folds).groups.items():
        predicted = fitscope.fit(frame.drop(rows), "y", **options).predict(frame.loc[rows])
        wanted = predicted.prediction if family == "poisson" else predicted.filter(like="share[")
        assert result.validated[rows] == pytest.approx(wanted.to_numpy(), rel=1e-5)


@pytest.mark.parametrize("shape", [(300, 6), (60, 150), (20_000, 10)], ids=str)
@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_the_curve_and_the_path_are_close_to_exact_fits(model, shape):
    frame = outcomes("binomial", *shape)
    whole = fitscope.fit(frame, "y", model, family="binomial")
    for at in (7, 23, 41):
        result = type(whole)(whole.table, whole.spec.but(penalty=float(whole.curve.penalties[at])))
        assert whole.curve.validation[at] == pytest.approx(result.errors["validation"]["log_loss"], rel=0.01)
        size = np.abs(result.standardised).max()
        assert whole.path.standardised(result.penalty) == pytest.approx(result.standardised, abs=0.03 * size)


def test_nested_validation_finds_nothing_in_noise(rng):
    frames = (pd.DataFrame(rng.normal(size=(50, 300))).add_prefix("x").assign(y=["a", "b"] * 25) for _ in range(5))
    assert np.mean([fitscope.fit(frame, "y", "lasso").errors["nested"]["log_loss"] for frame in frames]) > 0.68


def test_firth_on_a_two_by_two_table_adds_a_half_to_each_cell():
    frame = pd.DataFrame({"x": [0] * 20 + [1] * 8, "y": [0] * 12 + [1] * 16})
    result = fitscope.fit(frame, "y", "logistic")
    assert result.to_dict()["ratios"]["x"]["ratio"] == pytest.approx((8.5 / 0.5) / (8.5 / 12.5))
    assert result.findings[0].text.startswith("Where x is 1, y is never 0.")


def test_firth_for_many_classes_maximises_the_penalised_likelihood():
    frame = outcomes("multinomial", 60, 2)[["x0", "y"]]
    frame.loc[frame.y == "c", "x0"] += 30
    x, y = np.column_stack([np.ones(60), frame.x0 - 25]), pd.get_dummies(frame.y).to_numpy()

    def objective(b):
        p = special.softmax(np.column_stack([np.zeros(60), x @ b.reshape(2, 2).T]), axis=1)
        information = sum(
            np.kron(np.diag(q) - np.outer(q, q), np.outer(r, r)) for q, r in zip(p[:, 1:], x, strict=True)
        )
        return -np.log(p[y]).sum() - np.linalg.slogdet(information)[1] / 2

    result = fitscope.fit(frame, "y", "logistic")
    got = coefficients(result.to_dict())
    best = optimize.minimize(objective, (got @ [[1, 0], [25, 1]]).ravel() * 0.8, method="Nelder-Mead", tol=1e-9)
    assert "separation" in codes(result)
    assert got[:, 1] == pytest.approx(best.x[1::2], rel=1e-3)


def test_a_level_with_no_counts_has_a_finite_rate():
    frame = pd.DataFrame({"kind": list("ab") * 10, "y": [3, 0] * 10})
    result = fitscope.fit(frame, "y", "poisson")
    assert result.to_dict()["ratios"]["kind[b]"]["ratio"] == pytest.approx(0.5 / 30.5)
    assert "separation" in codes(result)


def test_a_high_degree_and_a_redundant_term_are_solved():
    frame = outcomes("binomial", 3000, 2).assign(x1=lambda f: 2 * f.x0)
    result = fitscope.fit(frame, "y", "logistic", degree=12)
    powers = np.polynomial.legendre.legvander((frame.x0 - frame.x0.mean()) / np.ptp(frame.x0), 12)
    assert "redundant" in codes(result)
    assert result.is_separated or residuals(result, frame)[:, 0] @ powers == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_the_contours_are_those_of_the_deviance(model):
    frame = outcomes("binomial", 300)
    result = fitscope.fit(frame, "y", model, family="binomial", penalty=0.08)
    x = features(frame).iloc[:, :2]
    z, link = ((x - x.mean()) / x.std(ddof=0)).to_numpy(), special.logit(result.fitted[:, 1])

    def deviance(points):
        moved = link + (points - result.standardised[:2]) @ z.T
        return 2 * (np.logaddexp(0, moved) - frame.y.to_numpy() * moved).mean(axis=-1)

    found = geometry(result, (0, 1))
    for contour in found.contours[1:]:
        heights = deviance(contour.T) - deviance(found.centre)
        assert heights == pytest.approx(heights.mean(), rel=0.08)
    (side,) = (side for side in found.sides if side.is_fitted)
    assert deviance(side.region.T).min() == pytest.approx(deviance(side.solution), rel=1e-3)
