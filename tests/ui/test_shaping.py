"""Shaping a model and reading it, by mouse and keys."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def shaping(user, rng):
    frame = pd.DataFrame({"size": rng.lognormal(size=120), "town": rng.choice(["Ely", "Hove", "York"], 120)})
    y = 20 + np.log(frame["size"]) * (1 + 2 * (frame.town == "York")) + rng.normal(size=120) / 3
    user.bring(frame.assign(y=y), target="y")
    return user


def marks(user, key):
    return {mark.name: mark for _, mark in user.plot(key).chart.marks()}


def test_a_features_menu_shapes_it_and_a_pin_keeps_its_own(shaping):
    shaping.click("Pin")
    shaping.shape("size", "Logarithm")
    shaping.shape("size", "Interact with", "town")
    assert shaping.result.to_dict()["terms"] == ["log(size)", "town", "log(size)*town"]
    assert shaping.session.state.pins[0].terms == ()
    assert {"Ely", "Hove", "York"} <= marks(shaping, "fit").keys()
    shaping.click("✓ log(size) × town")
    assert shaping.result.to_dict()["terms"] == ["log(size)", "town"]
    shaping.choose("As", "its logarithm")
    assert np.median(marks(shaping, "fit")["rows"].y) == pytest.approx(20, abs=1)


def test_a_category_colours_every_scatter_of_the_fit(shaping):
    shaping.choose("by", "by town")
    shaping.tab("Diagnostics")
    for key in ("residuals", "quantiles", "leverage"):
        rows = marks(shaping, key)["rows"]
        assert rows.classes.tolist() == shaping.result.table.values("town")[rows.rows].tolist()


def test_a_click_takes_a_suggestion(shaping):
    shaping.click("Suggest terms")
    before = shaping.result.validation_error
    shaping.click("log(size)")
    shaping.click("size × town")
    assert shaping.result.validation_error < before / 5


def test_a_click_on_a_category_gives_its_means_and_its_arrow_folds_it(shaping):
    panel = shaping.window.commands.workspace.results
    assert [panel.listing.contents.text(row, 0) for row in range(2, 5)] == ["▾ town", "town[Hove]", "town[York]"]
    cell = panel.listing.visualRect(panel.listing.contents.index(2, 0))
    QTest.mouseClick(panel.listing.viewport(), LEFT, pos=QPoint(cell.left() + 50, cell.center().y()))
    shaping.wait()
    assert panel.means.isVisible() and panel.means.means.contents.listing.to_frame().equals(
        shaping.result.means("town")
    )
    QTest.mouseClick(panel.listing.viewport(), LEFT, pos=QPoint(8, cell.center().y()))
    assert panel.listing.contents.rowCount() == 3


def test_a_formula_is_completed_previewed_and_used(shaping):
    shaping.click("New column…")
    field = shaping.find("Formula", within=(dialog := QApplication.activeModalWidget()))
    QTest.keyClicks(field, "1 / si")
    QTest.keyClick(dialog.completer.popup(), Qt.Key.Key_Down)
    QTest.keyClick(dialog.completer.popup(), Qt.Key.Key_Return)
    wanted = 1 / shaping.result.table.values("size")
    assert dialog.preview.contents.listing.columns["1 / size"] == pytest.approx(wanted[:6])
    shaping.click("Add", within=dialog)
    assert "1 / size" in shaping.result.problem.features


def test_the_profiler_takes_a_row_a_typed_value_and_a_target(shaping):
    rows = marks(shaping, "fit")["rows"]
    shaping.click_at("fit", rows.x[at := rows.y.argmax()], rows.y[at])
    shaping.tab("Profiler")
    assert shaping.plot("why").chart.caption.startswith(f"Row {at + 1}: {shaping.result.fitted[at]:.4g}")
    shaping.type("Feature's value", "2.5")
    assert shaping.session.view.profile == {"size": 2.5}
    shaping.type("Target's value", "21")
    assert float(shaping.plot("profiler").chart.headline.split()[2]) == 21


def test_a_series_is_continued_with_its_band(user, rng):
    days = pd.date_range("2018-01-01", periods=60, freq="MS")
    user.bring(
        pd.DataFrame({"day": days, "y": np.arange(60) + 9.0 * (days.month == 7) + rng.normal(size=60)}), target="y"
    )
    user.shape("day", "Season")
    user.type("ahead", "12")
    assert marks(user, "fit")["95% of rows"].high == pytest.approx(user.result.forecast(12).prediction_high)


@pytest.mark.parametrize(("form", "sign"), [("html", "<table"), ("latex", "tabular"), ("markdown", "|---|")])
def test_the_table_is_copied_for_a_paper(shaping, form, sign):
    shaping.run("copy_for_paper", form)
    copied = QApplication.clipboard().mimeData()
    assert sign in (copied.html() if form == "html" else copied.text())
    QApplication.clipboard().clear()
