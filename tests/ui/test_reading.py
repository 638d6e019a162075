"""What the window says of a file, and reading it another way."""

import pandas as pd
import pyreadstat
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from driver import until


@pytest.fixture
def survey(user, tmp_path):
    ages = [999 if row % 10 == 0 else 20 + row * 7 % 50 for row in range(60)]
    frame = pd.DataFrame({"age": ages, "grade": [1, 2, 3] * 20, "y": [age % 100 + 0.5 for age in ages]})
    labels = {"grade": {1: "low", 2: "mid", 3: "high"}}
    pyreadstat.write_sav(frame, tmp_path / "s.sav", column_labels={"age": "Age <b>now"}, variable_value_labels=labels)
    user.run("open", str(tmp_path / "s.sav"))
    return user


def test_a_code_read_as_missing_is_announced_and_one_click_undoes_it(survey):
    assert 'Read 999 in "age" (6 cells) as missing' in survey.window.question.text
    assert len(survey.result.problem.rows) == 54
    survey.click("Keep as values")
    assert (len(survey.result.problem.rows), survey.window.question.text) == (60, "")


def test_codes_can_be_typed(survey):
    survey.run("reading")
    dialog = survey.window.findChild(QDialog)
    QTest.keyClicks(survey.find("Missing codes", within=dialog), "age = 27, 999")
    until(lambda: not dialog.lane.running)
    with pytest.raises(LookupError):
        survey.find("Separator", within=dialog)
    survey.click("Read it this way", dialog)
    assert survey.session.state.table.gaps("age").missing == 8


def test_a_variables_label_is_its_tooltip_under_any_name(survey):
    survey.session.edit("rename", column="age", name="years")
    survey.wait()
    features = survey.find("features").model()
    assert "Age &lt;b&gt;now" in features.data(features.index(0), Qt.ItemDataRole.ToolTipRole)


def test_levels_can_be_put_in_order_and_keep_it(survey):
    survey.tab("Data")
    table = survey.find("The table")
    table.setCurrentIndex(table.contents.index(0, table.contents.names.index("grade")))
    survey.click("Column ▾")
    survey.pick("Order of levels…")
    dialog = survey.window.findChild(QDialog)
    for name in ("Reverse", "Down", "Apply"):
        survey.click(name, dialog)
    for _ in range(2):
        assert list(survey.result.to_dict()["coefficients"]) == ["age", "grade[high]", "grade[low]"]
        survey.run("reload")
