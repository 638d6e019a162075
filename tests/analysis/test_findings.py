"""By simulation: each finding fires on its fault, and clean data raises any finding in fewer than 1 run in 10."""

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope.project.source import Source
from fitscope.project.state import State
from tables import assay, codes, patients, plain

RUNS = 20


def years(rng, y):
    return pd.DataFrame({"year": np.arange(1850, 1850 + len(y)), "y": y})


def outlier(frame, rng):
    frame.loc[9, ["x0", "y"]] = 6, -12
    return frame


def classes(frame, rng, shares):
    score = (frame.y + rng.normal(size=len(frame))).rank(pct=True)
    return frame.assign(y=np.array(list("abc"))[np.searchsorted(np.cumsum(shares), score - 1e-9)])


FOREST = {"model": "forest", "trees": 100}
FAULTS = {
    "collinear": (lambda f, rng: f.assign(x2=f.x0 + 0.1 * f.x2), {}),
    "collinear lasso": (lambda f, rng: f.assign(x2=f.x0 + 0.1 * f.x2), {"model": "lasso"}),
    "influential": (outlier, {}),
    "influential alone": (lambda f, rng: f.assign(x2=[9.0] + [0.0] * 199), {}),
    "influential unused": (lambda f, rng: f.assign(x1=[-999, *f.x1[1:]]), {"model": "lasso"}),
    "collinear few": (lambda f, rng: plain(11, 6, rng.integers(99)).assign(x2=lambda g: g.x0 + 0.03 * g.x2), {}),
    "no_better_than_baseline budget": (lambda f, rng: f, {"model": "lasso", "budget": 0}),
    "cells_filled": (lambda f, rng: f.assign(x1=[np.nan, *f.x1[1:]]), {"missing": "fill"}),
    "correlated_in_time swapped": (
        lambda f, rng: years(rng, rng.normal(size=150).cumsum()).iloc[[1, 0, *range(2, 150)]],
        {},
    ),
    "correlated_in_time stacked": (
        lambda f, rng: pd.concat(years(rng, rng.normal(size=40).cumsum()) for _ in "abc"),
        {},
    ),
    "heavy_tails": (lambda f, rng: f.assign(y=f.x0 + rng.standard_t(2, len(f))), {}),
    "fanning": (lambda f, rng: f.assign(y=2 * f.x0 + np.exp(0.6 * f.x0) * rng.normal(size=len(f))), {}),
    "curvature": (lambda f, rng: f.assign(y=f.y + 0.7 * f.x1**2), {}),
    "curvature ridge": (lambda f, rng: f.assign(y=f.y + np.sin(2 * f.x1) * 2), {"model": "ridge"}),
    "correlated_in_time": (lambda f, rng: years(rng, rng.normal(size=150).cumsum()), {}),
    "correlated_in_time counter": (lambda f, rng: f.assign(t=range(len(f)), y=f.x2.cumsum())[["t", "y"]], {}),
    "overfitting": (lambda f, rng: f.head(25)[["x0", "y"]], {"degree": 12}),
    "no_better_than_baseline": (lambda f, rng: f.assign(y=rng.normal(size=len(f))), {}),
    "gives_target_away": (lambda f, rng: f.assign(x2=np.exp(f.y / 3)), {}),
    "gives_target_away sum": (lambda f, rng: f.assign(y=f.x0 + f.x1), {}),
    "polynomial_over_time": (lambda f, rng: years(rng, rng.normal(size=50)), {"degree": 2}),
    "too_few_trees": (lambda f, rng: f, {"model": "forest", "trees": 8}),
    "rare_class": (lambda f, rng: classes(f, rng, [0.5, 0.48, 0.02]), FOREST),
    "unbalanced_classes": (lambda f, rng: classes(f, rng, [0.9, 0.1]), FOREST),
    "no_better_than_baseline classes": (
        lambda f, rng: f.assign(y=rng.choice(["a", "b"], len(f), p=[0.7, 0.3])),
        FOREST,
    ),
    "gives_target_away classes": (lambda f, rng: f.assign(y=np.where(f.x0 > 0, "a", "b")), FOREST),
    "gives_target_away labels": (lambda f, rng: classes(f, rng, [0.5, 0.5]).assign(z=lambda g: g.y + "!"), FOREST),
    "no_better_than_baseline shrunk": (lambda f, rng: f, {"model": "ridge", "penalty": 1000}),
    "no_better_than_baseline walk": (lambda f, rng: years(rng, rng.normal(size=200).cumsum()), FOREST),
    "gives_target_away rounded": (
        lambda f, rng: (9 * f).round(1).assign(y=lambda g: ((g.x0 + g.x1) / 2).round(1)),
        FOREST,
    ),
    "dropped_rows_differ": (lambda f, rng: f.assign(x2=f.x2.mask((f.y > 1) & (rng.random(200) < 0.5))), {}),
    "shared_importance": (lambda f, rng: f.assign(x2=f.x0 + 0.3 * f.x2), FOREST),
    "few_rows_dominate": (lambda f, rng: f.assign(y=f.y + 30 * (f.index < 3)), FOREST),
    "overfitting replicates": (lambda f, rng: assay(rng), {"degree": 6}),
    "classical_errors": (lambda f, rng: f.assign(y=np.exp(f.x0) * rng.normal(size=200)), {"covariance": "classical"}),
    "clock_left_out": (lambda f, rng: f.assign(week=f.index + 1, y=f.y + f.index / 20), {"features": ["x0", "x1"]}),
    "row_numbers": (lambda f, rng: f.reset_index(names="Unnamed: 0"), {"features": ["Unnamed: 0", "x0"]}),
    "codes": (lambda f, rng: f.assign(race=rng.integers(1, 4, 200)), {}),
    "groups_split": (lambda f, rng: patients(rng), {"group": False}),
    "out_of_bag_flatters": (lambda f, rng: years(rng, rng.normal(size=200).cumsum()), FOREST),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_finding_fires_on_its_fault(fault):
    spoil, options = FAULTS[fault]
    tables = (spoil(plain(200, seed=seed), np.random.default_rng(seed + 99)) for seed in range(RUNS))
    assert sum(fault.split()[0] in codes(fitscope.fit(table, "y", **options)) for table in tables) >= 0.85 * RUNS


@pytest.mark.parametrize(
    ("rows", "columns", "options"),
    [(20, 2, {}), (50, 5, {}), (300, 1, {}), (2000, 10, {}), (100, 2, {"degree": 2}), (100, 8, {"model": "lasso"}),
     (100, 8, {"model": "ridge"}), (100, 4, {"model": "forest"})],
)  # fmt: skip
def test_clean_data_rarely_raises_any(rows, columns, options):
    raised = [codes(fitscope.fit(plain(rows, columns, seed), "y", **options)) for seed in range(100)]
    assert sum(map(bool, raised)) < 10, [found for found in raised if found]


@pytest.mark.parametrize(("rows", "columns", "model"), [(40, 100, "lasso"), (60, 36, "ridge")])
def test_clean_wide_data_is_not_blamed_on_rows_or_overfitting(rows, columns, model):
    raised = [codes(fitscope.fit(plain(rows, columns, seed), "y", model)) for seed in range(20)]
    assert sum(bool(found & {"influential", "overfitting"}) for found in raised) < 2


def test_numbers_that_only_look_like_years_are_no_clock():
    assert fitscope.fit(plain(30).assign(rpm=range(1800, 2100, 10)), "y").to_dict()["validation"] == "random"


def test_a_clean_time_series_rarely_raises_any():
    tables = (plain(100, seed=seed).assign(day=pd.date_range("2020-01-01", periods=100)) for seed in range(100))
    assert sum(bool(codes(fitscope.fit(table, "y"))) for table in tables) < 10


@pytest.mark.parametrize("model", ["ols", "forest"])
def test_series_that_merely_trend_give_nothing_away(model, rng):
    frame = years(rng, 0.03 * np.arange(80) + rng.normal(size=80).cumsum() / 200)
    frame["rival"] = 5 * np.arange(80) + rng.normal(size=80).cumsum()
    assert "gives_target_away" not in codes(fitscope.fit(frame, "y", model))
    assert "gives_target_away" in codes(fitscope.fit(frame.assign(rival=np.exp(frame.y)), "y", model))


def test_a_row_that_pulls_the_fit_through_itself_is_named():
    frame = plain(60, 1)
    frame.loc[4], frame.loc[30] = (60, 110), (2.5, -1)
    (found,) = (finding for finding in fitscope.fit(frame, "y").findings if finding.code == "influential")
    assert found.rows[0] == 4


@pytest.mark.parametrize(
    "fault",
    ["collinear", "influential", "curvature", "gives_target_away", "polynomial_over_time", "classical_errors",
     "clock_left_out", "row_numbers", "groups_split"],
)  # fmt: skip
def test_the_remedy_cures_the_fault(fault, rng):
    from fitscope.project.file import Project

    spoil, options = FAULTS[fault]
    state = State.of_frame(spoil(plain(200, seed=1), rng), Source("t"), **{"target": "y", "model": "ols"} | options)
    finding = next(finding for finding in Project(state).result.findings if finding.code == fault)
    assert finding.columns
    assert finding.rows == ((9,) if fault == "influential" else ())
    assert fault not in codes(Project(state.remedied(finding.remedies[0])).result)
