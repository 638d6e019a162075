"""The answer in words, the order of findings, and remedies that are tried before they are offered."""

import re

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope.analysis.finding import Finding, by_cause, gravest_first
from fitscope.analysis.overview import overview
from fitscope.errors import Remedy
from fitscope.project.file import Project
from fitscope.project.source import Source
from fitscope.project.state import State
from fitscope.project.trials import tried
from tables import patients, plain, survey

MODELS = ["ols", "ridge", "lasso", "forest"]


def homes(rng, rows=400):
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["age", "area", "floor", "view"])
    town = rng.integers(3, size=rows)
    return frame.assign(
        town=np.array(list("abc"))[town], price=30 * frame.area + 22 * town + 10 * rng.normal(size=rows)
    )


@pytest.mark.parametrize("model", MODELS)
def test_it_names_what_matters_and_gives_both_errors_in_the_targets_units(rng, model):
    result = fitscope.fit(frame := homes(rng), "price", model)
    said = result.answer
    assert said.startswith("The main predictors of price are area and town.")
    error, guessing = map(float, re.findall(r"\d+\.?\d*", said))
    assert error == pytest.approx(result.errors.get("nested", result.errors["validation"])["rmse"], rel=0.005)
    assert guessing == pytest.approx(frame.price.std(), rel=0.01) and f"RMSE {error:g}" in overview(result).headline
    assert result.to_dict()["answer"] == said


@pytest.mark.parametrize("model", MODELS)
def test_noise_has_no_answer_and_no_column_is_named(rng, model):
    said = fitscope.fit(homes(rng).assign(price=rng.normal(size=400)), "price", model).answer
    assert said.startswith("This model does not predict price") and not re.search("age|area|floor|view|town", said)


def test_a_column_that_gives_the_target_away_is_no_answer(rng):
    frame = homes(rng).assign(tax=lambda f: f.price / 5)
    assert "no answer to trust yet, since tax" in fitscope.fit(frame, "price", features=["area", "tax"]).answer


def test_classes_are_held_against_the_commonest(rng):
    frame = homes(rng).assign(price=lambda f: np.where(f.price > 30, "high", "low"))
    said = fitscope.fit(frame, "price", "logistic").answer
    assert f"against {(frame.price == 'high').mean():.1%} by guessing the commonest class" in said


def test_long_names_are_cut_where_they_are_alike():
    said = fitscope.fit(survey(), "overall").answer
    assert all(words in said for words in ("shop price", "shop staff", "shop noise")) and len(said) < 230


def test_the_gravest_come_first_and_symptoms_go_under_their_cause():
    found = [Finding(code, (), f"{code}.") for code in ("heavy_tails", "fanning", "groups_split")]
    ordered = gravest_first([Finding("rows_left_out", (), "", is_note=True), *found])
    assert [own.code for own in ordered] == ["groups_split", "fanning", "heavy_tails", "rows_left_out"]
    assert [own.code for own in by_cause(ordered)] == ["groups_split", "fanning", "rows_left_out"]


def test_the_all_clear_says_what_was_checked():
    assert re.search("curv.*spread", overview(fitscope.fit(plain(), "y")).all_clear)


@pytest.mark.parametrize("is_multiplied", [True, False])
def test_a_logarithm_is_offered_only_where_it_does_no_harm(rng, is_multiplied):
    x, noise = rng.uniform(0.2, 4, 500), rng.normal(size=500)
    frame = pd.DataFrame({"x": x, "y": np.exp(x + noise / 5) if is_multiplied else x * (1 + noise / 12)})
    state = State.of_frame(frame, Source(""), target="y")
    trial = tried(state, Project(state).result, Remedy("Log", {"log_target": True}, is_cure=True))
    after = fitscope.fit(frame, "log(y)").errors["validation"]["rmse"]
    assert trial.is_offered == is_multiplied
    assert float(trial.effect.removeprefix("RMSE → ")) == pytest.approx(after, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_near_copies_do_not_crowd_out_the_column_that_matters(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"cm": rng.normal(170, 10, 400), "dose": rng.normal(size=400)})
    frame = frame.assign(inches=(frame.cm / 2.54).round(2), y=frame.cm / 20 + frame.dose + rng.normal(size=400))
    assert fitscope.fit(frame, "y").importance_shares() == pytest.approx([0.1, 0.8, 0.1], abs=0.1)


def test_the_all_clear_claims_no_check_that_was_not_made_or_found_something(rng):
    assert "overlapping" not in overview(fitscope.fit(plain(40, 60), "y", "lasso")).all_clear
    assert "repeated subjects" not in fitscope.fit(patients(rng), "y").checked


def test_the_target_cut_in_two_gives_it_away_but_a_strong_treatment_does_not(rng):
    frame = homes(rng).assign(cheap=lambda f: 1.0 * (f.price < 0))
    assert "since cheap may simply give price away" in fitscope.fit(frame, "price").answer
    assert not fitscope.fit(frame.assign(price=lambda f: f.price - 500 * f.cheap), "price").verdicts
