"""Yes or no, and counts, by mouse alone."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QAbstractButton

from tables import outcomes


def listing(user):
    return user.result.listing()


def test_a_yes_or_no_target_yields_odds_ratios_a_roc_curve_and_calibration(user):
    user.bring(outcomes("binomial"))
    assert user.find("Logistic", QAbstractButton).isChecked()
    assert [key for key, view in user.plots().items() if view.chart.panels] == [
        "fit",
        "coefficients",
        "roc",
        "calibration",
    ]
    odds = listing(user).columns["odds ratio"]
    user.choose("Event", "0")
    assert listing(user).columns["odds ratio"] == pytest.approx(1 / odds)


def test_the_family_stays_as_the_model_changes_and_the_first_button_follows_it(user):
    user.bring(outcomes("binomial"))
    for button, title in (("Lasso", "Lasso logistic"), ("Forest", "Forest"), ("Logistic", "Logistic")):
        user.click(button)
        assert (user.result.title.startswith(title), user.result.family.name) == (True, "binomial")
    user.click("Ridge")
    user.choose("As", "a number")
    user.click("OLS")
    user.click("Predict classes")
    assert user.result.title == "Logistic"


@pytest.mark.parametrize("model", ["Logistic", "Lasso", "Forest"])
def test_dragging_the_threshold_moves_the_confusion_matrix_and_the_predictions(user, model):
    user.bring(frame := outcomes("binomial"))
    user.click(model)
    user.tab("Diagnostics")

    def predicted_events():
        return user.plot("confusion").chart.panels[0].marks[0].values[:, 1].sum()

    before = predicted_events()
    user.drag("threshold", user.pixel("threshold", 0.5), user.pixel("threshold", 0.2))
    assert user.session.state.spec.threshold == pytest.approx(0.2, abs=0.02)
    assert predicted_events() > before
    got = user.session.project.predict(frame)
    assert (got.prediction == 1).tolist() == (got["share[1]"] >= user.session.state.spec.threshold).tolist()


def test_the_other_event_keeps_the_same_rows_on_each_side_of_the_threshold(user):
    user.bring(outcomes("binomial"), model="logistic", threshold=0.2)
    before = user.session.result.validation_error
    user.choose("Event", "0")
    assert (user.session.state.spec.threshold, user.session.result.validation_error) == (0.8, before)


def test_counts_over_an_exposure_yield_rate_ratios(user, rng):
    frame = pd.DataFrame({"age": ["old", "young"] * 40, "size": np.tile([9, 1], 40) * rng.integers(50, 200, 80)})
    user.bring(frame.assign(claims=rng.poisson(frame["size"] * np.tile([0.1, 0.2], 40))))
    user.choose("Exposure", "size")
    assert listing(user).columns["rate ratio"][1] == pytest.approx(2, rel=0.1)
    assert listing(user).note.startswith("Rate of claims per size.")


def test_weights_are_chosen_under_rows_and_size_the_points(user):
    user.bring(outcomes("poisson").assign(w=[1, 9] * 100), target="y")
    user.click("Rows")
    user.choose("Weights", "w")
    assert "w" not in user.result.problem.features
    assert user.plot("fit").chart.panels[0].marks[0].areas.tolist() == [1, 9] * 100
