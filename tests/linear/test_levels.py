"""A category of very many levels is eliminated, and the answers are those of its dummies written out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import signal

import fitscope
from fitscope.analysis.plot_data.diagnostics import inflation
from fitscope.data import terms
from fitscope.project.file import Project
from fitscope.project.source import Source
from fitscope.project.state import State

FEATURES = ["x", "kind", "shop", "z"]


def shops(rows=900, levels=130):
    """Some shops have one row, and the first is the reference."""
    rng = np.random.default_rng(levels)
    shop = np.append(np.arange(levels), (levels * rng.random(rows - levels) ** 2).astype(int))
    effect = rng.normal(size=levels)[shop]
    frame = pd.DataFrame(
        {"x": rng.normal(size=rows) + effect, "z": rng.normal(50, 3, rows), "w": rng.uniform(1, 3, rows)}
    )
    frame = frame.assign(shop=[f"s{own:03}" for own in shop], kind=rng.choice(list("abc"), rows))
    frame = frame.assign(region=[f"r{own % 4}" for own in shop], day=rng.integers(25, size=rows).astype(str))
    link = frame.x - effect + (frame.kind == "b") + (frame.z - 50) ** 2 / 20
    y = link + rng.normal(size=rows) * np.exp(frame.x / 4)
    return frame.assign(y=y, event=np.where(y > 1, "yes", "no"), count=1.0 * rng.poisson(np.exp(link / 4)))


def both(monkeypatch, frame, target, model, **options):
    options = {"features": FEATURES, "group": False, "folds": 4} | options
    coded = fitscope.fit(frame, target, model, **options)
    with monkeypatch.context() as patch:
        patch.setattr(terms, "MANY_LEVELS", 10**9)
        dense = fitscope.fit(frame, target, model, **options)
        dense.to_dict()
    assert coded.design.is_coded and not dense.design.is_coded
    return coded, dense


def assert_alike(coded, dense, frame, tolerance):
    assert coded.coefficients == pytest.approx(dense.coefficients, abs=tolerance)
    assert coded.validated == pytest.approx(dense.validated, abs=10 * tolerance)
    assert coded.training_error == pytest.approx(dense.training_error, rel=tolerance)
    assert [own.code for own in coded.findings] == [own.code for own in dense.findings]
    new = frame.head(30).assign(shop=[None, "new", *frame.shop[2:30]])
    for method in ("predict", "explain"):
        pd.testing.assert_frame_equal(getattr(coded, method)(new), getattr(dense, method)(new), atol=100 * tolerance)


@pytest.mark.parametrize("covariance", ["classical", "hc3"])
@pytest.mark.parametrize(
    "options",
    [{}, {"weights": "w"}, {"degree": 2}, {"features": ["shop"]}, {"features": [*FEATURES, "x*kind"]}],
    ids=str,
)
def test_least_squares_and_its_inference(monkeypatch, options, covariance):
    coded, dense = both(monkeypatch, frame := shops(), "y", "ols", covariance=covariance, **options)
    assert_alike(coded, dense, frame, 1e-8)
    assert coded.inference().standard_error == pytest.approx(dense.inference().standard_error, rel=1e-6)
    assert np.array([*coded.tests.values()]) == pytest.approx(np.array([*dense.tests.values()]), rel=1e-5, abs=1e-12)
    assert coded.to_dict()["statistics"] == pytest.approx(dense.to_dict()["statistics"], rel=1e-5)


def test_it_agrees_with_statsmodels():
    result = fitscope.fit(frame := shops(), "y", features=FEATURES, group=False, covariance="classical")
    wanted = smf.ols("y ~ x + kind + shop + z", frame).fit()
    names = ["Intercept", *(name.replace("[", "[T.") for name in result.term_names)]
    assert result.coefficients == pytest.approx(wanted.params[names].to_numpy(), abs=1e-9)
    assert result.inference().p == pytest.approx(wanted.pvalues[names].to_numpy(), abs=1e-9)


@pytest.mark.parametrize("group", ["shop", "day"])
def test_clustered_errors_of_the_other_terms_are_exact(monkeypatch, group):
    coded, dense = both(monkeypatch, shops(), "y", "ols", group=group)
    ours, theirs = (own.inference().standard_error[1:] for own in (coded, dense))
    is_level = np.char.startswith(coded.term_names, "shop")
    assert coded.covariance.key == "cluster" and ours[~is_level] == pytest.approx(theirs[~is_level], rel=1e-6)
    assert np.median(ours[is_level] / theirs[is_level]) == pytest.approx(1, abs=0.1)


def test_errors_for_time_means_and_the_robust_fit(monkeypatch):
    coded, dense = both(monkeypatch, shops(), "y", "ols", covariance="hac", robust=True)
    assert coded.inference().standard_error == pytest.approx(dense.inference().standard_error, rel=0.1)
    assert coded.huber.coefficients.values == pytest.approx(dense.huber.coefficients.values, abs=1e-4)
    coded, dense = both(monkeypatch, shops(), "y", "ols", covariance="hc3")
    pd.testing.assert_frame_equal(coded.means("kind"), dense.means("kind"))


def test_a_term_that_the_levels_span_is_left_out(monkeypatch):
    coded, dense = both(monkeypatch, frame := shops(), "y", "ols", features=[*FEATURES, "region"])
    assert coded.to_dict()["not_estimable"] == ["region[r1]", "region[r2]", "region[r3]"]
    assert_alike(coded, dense, frame.assign(region="r0"), 1e-8)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "ridge"},
        {"model": "lasso"},
        {"model": "lasso", "ridge_penalty": 0.1},
        {"model": "lasso", "weights": "w"},
    ],
    ids=str,
)
@pytest.mark.parametrize("penalty", [0.003, 0.1])
def test_penalties_with_filled_cells(monkeypatch, options, penalty):
    frame = shops().assign(z=lambda own: own.z.mask(own.index % 9 == 0))
    coded, dense = both(monkeypatch, frame, "y", missing="fill", penalty=penalty, **options)
    assert_alike(coded, dense, frame, 1e-7)
    assert coded.path.df(np.array([penalty])) == pytest.approx(dense.path.df(np.array([penalty])), rel=0.05)
    assert coded.fitter.system.gram(np.arange(0, 133, 3)) == pytest.approx(
        dense.fitter.system.gram(np.arange(0, 133, 3))
    )


@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_tuning_chooses_as_well(monkeypatch, model):
    coded, dense = both(monkeypatch, shops(), "y", model)
    assert coded.penalty == pytest.approx(dense.penalty, rel=0.25)
    assert coded.errors["nested"]["mse"] == pytest.approx(dense.errors["nested"]["mse"], rel=0.005)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("event", {"model": "logistic"}),
        ("count", {"model": "poisson", "exposure": "w", "covariance": "classical"}),
        ("event", {"model": "lasso", "penalty": 0.01}),
        ("count", {"model": "ridge", "family": "poisson", "penalty": 0.05}),
    ],
    ids=str,
)
def test_classes_and_counts(monkeypatch, target, options):
    coded, dense = both(monkeypatch, frame := shops(), target, **options)
    assert_alike(coded, dense, frame, 1e-4)
    if not coded.is_penalised:
        assert coded.inference().standard_error == pytest.approx(dense.inference().standard_error, rel=1e-4)


def test_a_saved_model_keeps_its_intervals(tmp_path):
    state = State.of_frame(frame := shops(), Source("shops"), target="y", features=FEATURES, covariance="hc3")
    (project := Project(state)).save(tmp_path / "shops.fitscope")
    opened = fitscope.open_project(tmp_path / "shops.fitscope")
    pd.testing.assert_frame_equal(opened.predict(frame), project.result.predict(frame))


def test_the_first_of_two_copies_gets_the_coefficient(monkeypatch):
    frame = shops().assign(z=lambda own: 3 * own.x)
    coded, dense = both(monkeypatch, frame, "y", "lasso", penalty=0.01)
    assert coded.coefficients[-1] == 0 and coded.coefficients == pytest.approx(dense.coefficients, abs=1e-6)


def test_folds_that_lack_a_level_stay_sane_when_the_reference_is_rare(monkeypatch):
    frame = shops()
    frame.loc[(frame.shop == "s000") & (frame.index > 0), "shop"] = "s001"
    coded, dense = both(monkeypatch, frame, "count", "poisson")
    assert dense.validation_error == pytest.approx(coded.validation_error, rel=0.05)


def test_intervals_for_time_cover_the_levels(rng):
    shop, effect, covered = rng.integers(120, size=6000), rng.normal(size=120), []
    for _ in range(12):
        noise = signal.lfilter([1], [1, -0.7], rng.normal(size=6000))
        frame = pd.DataFrame({"shop": [f"s{own:03}" for own in shop], "y": effect[shop] + noise})
        found = fitscope.fit(frame, "y", "ols", group=False, covariance="hac").inference()
        covered += [(found.low[1:] < effect[1:] - effect[0]) & (effect[1:] - effect[0] < found.high[1:])]
    assert 0.92 < np.mean(covered) < 0.99


def test_a_refusal_blames_the_filled_cells():
    frame = shops(20_000, 4500)
    frame.loc[9000, "shop"] = None
    with pytest.raises(fitscope.InputError, match="missing cells filled in"):
        fitscope.fit(frame, "y", "ols", features=FEATURES, group=False, missing="fill")


@pytest.mark.parametrize(
    ("covariance", "levels", "in_runs"),
    [("hac", 120, False), ("hac", 120, True), ("hc3", 120, False), ("hc3", 90, False)],
)
def test_a_category_of_no_effect_is_seldom_found_to_have_one(covariance, levels, in_runs, rng):
    shop, found = np.arange(1200) * levels // 1200 if in_runs else rng.integers(levels, size=1200), 0
    for _ in range(25):
        x, noise = rng.normal(size=(2, 1200))
        noise = signal.lfilter([1], [1, -0.6], noise) if covariance == "hac" else noise * np.exp(x / 2)
        frame = pd.DataFrame({"x": x, "shop": [f"s{own:03}" for own in shop], "y": x + noise})
        found += (
            fitscope.fit(frame, "y", "ols", group=False, covariance=covariance).to_dict()["tests"]["shop"]["p"] < 0.05
        )
    assert found <= 4


@pytest.mark.parametrize("features", [FEATURES, ["shop"]], ids=len)
def test_variance_inflation_is_that_of_the_dummies(monkeypatch, features):
    coded, dense = both(monkeypatch, shops(), "y", "ols", features=features)
    assert inflation(coded) == pytest.approx(inflation(dense), rel=1e-8)
