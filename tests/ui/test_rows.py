"""What was found about the rows shows in the window, and changes in one click."""

import pytest
from PySide6.QtWidgets import QAbstractButton, QComboBox

from tables import patients


def results(user):
    return user.window.commands.workspace.results


def test_the_group_shows_folded_and_is_changed_in_one_click(user, rng):
    user.bring(patients(rng), target="y")
    heading = user.find("Rows", QAbstractButton)
    assert heading.text().endswith("Rows: grouped by patient_id")
    assert results(user).detail.text().endswith("on new patients.")
    user.click("Rows")
    assert [user.find(name, QComboBox).currentText() for name in ("Group", "Std. errors")] == [
        "auto: patient_id",
        "auto: clustered",
    ]
    user.choose("Group", "none")
    assert heading.text().endswith("Rows: shuffled")
    user.click("Judge on new patients")
    assert heading.text().endswith("patient_id")
    user.click("Predict for known patients")
    assert results(user).detail.text().endswith("of known patients.")
    assert "patient_id[502]" in user.result.term_names


def test_classical_errors_are_one_click_away_and_one_back(user, rng):
    user.bring(patients(rng), target="y")
    user.click("All statistics")
    user.click("Show classical errors")
    assert user.result.covariance.key == "classical"
    user.click("Other errors")
    assert user.result.covariance.key == "cluster"


@pytest.mark.parametrize("act", [lambda user: user.click("Keep it"), lambda user: user.choose("Target", "x")])
def test_a_guessed_target_says_so_until_it_is_chosen(user, rng, act):
    user.bring(patients(rng))
    guess = user.find("guess")
    user.click("Ridge")
    assert guess.isVisible()
    act(user)
    assert not guess.isVisible()
