"""Opening a table, choosing a model, and dragging, all by mouse and keys."""

import logging
import re
import threading

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QFileDialog, QLineEdit, QSlider, QTableView

import fitscope
from driver import LEFT, PLAIN, User, until
from fitscope.plots.catalogue import pages_of
from fitscope.plots.marks import Rule
from fitscope.plots.plot import PLOTS
from fitscope.progress import report
from fitscope.ui.flow import refitting
from fitscope_resources import samples
from tables import mixed, plain


def drawn(user):
    return {key for key, view in user.plots().items() if view.chart.panels}


def rule(user, key):
    return next(mark for mark in user.plot(key).chart.panels[0].marks if isinstance(mark, Rule) and mark.grip)


def results(user):
    return user.window.commands.workspace.results


@pytest.fixture
def lasso(user):
    user.click("Diabetes")
    return user


def test_a_file_is_a_cross_validated_lasso_in_three_actions(user, tmp_path, monkeypatch):
    mixed().to_csv(path := tmp_path / "shops.csv", index=False)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    user.click("Open a table…")
    assert (user.spec.target, drawn(user)) == ("y", {"fit", "residuals", "coefficients", "surface"})
    user.click("Lasso")
    assert drawn(user) == {"fit", "path", "geometry", "validation"}
    assert user.result.to_dict() == fitscope.fit(fitscope.read_table(path), "y", "lasso").to_dict()
    user.click("All statistics")
    assert results(user).more.errors.contents.headings[1:] == ["training", "validation", "retuned"]


def test_a_dropped_file_opens(user, tmp_path):
    plain().to_csv(path := tmp_path / "dropped.tsv", sep="\t", index=False)
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    user.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    user.wait()
    assert len(user.result.problem.rows) == 80


@pytest.mark.parametrize("key", samples())
def test_every_sample_fills_every_plot_of_every_tab(user, key):
    user.click(samples()[key].title)
    for tab in ("Fit", "Diagnostics", "Data", "Profiler"):
        user.tab(tab)
        for number, page in enumerate(pages_of(user.session.view.tab, user.session.scene)):
            if number:
                user.click(page)
            assert set(user.plots()) == drawn(user) and 1 <= len(drawn(user)) <= 4


def test_every_kind_of_model_by_mouse(user):
    user.bring(mixed())
    user.type("degree", "3")
    assert (user.result.title, drawn(user)) == ("OLS, degree 3", {"fit", "degrees", "residuals", "coefficients"})
    user.click_at("degrees", 2)
    assert user.result.spec.degree == 2
    user.click("Ridge")
    assert user.result.title.startswith("Ridge, degree 2")
    user.click("Forest")
    assert drawn(user) == {"fit", "trees", "importance", "residuals"}
    with pytest.raises(LookupError):
        user.find("penalty", QSlider)
    user.choose("target", "shop")
    assert drawn(user) == {"fit", "trees", "importance", "margins"}
    assert results(user).headline.text.startswith("Error ")


def test_features_are_searched_and_ticked(lasso):
    lasso.tick("bmi")
    assert "bmi" not in lasso.result.problem.features
    lasso.type("Search the features", "S")
    lasso.click("none")
    assert lasso.result.problem.features == ["age", "bp"]


@pytest.mark.parametrize("key", ["path", "validation"])
def test_dragging_the_line_moves_everything_and_is_one_step(lasso, key):
    before, slider, headline = lasso.result.penalty, lasso.find("penalty", QSlider), results(lasso).headline.text
    position = slider.value()
    lasso.drag(key, lasso.pixel(key, before), lasso.pixel(key, 50))
    assert lasso.result.penalty == pytest.approx(50, rel=0.05) == rule(lasso, "path").x == rule(lasso, "validation").x
    assert slider.value() > position
    assert results(lasso).headline.text != headline
    assert not lasso.find("simpler").isChecked()
    lasso.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert (lasso.result.penalty, slider.value(), lasso.session.history.undo_name) == (before, position, None)


def test_the_slider_the_buttons_and_the_fields_agree(lasso):
    slider, start = lasso.find("penalty", QSlider), lasso.result.penalty
    handle = QPoint(7 + round((slider.width() - 14) * slider.value() / slider.maximum()), slider.height() // 2)
    lasso.drag(slider, handle, handle - QPoint(40, 0))
    assert rule(lasso, "path").x == lasso.result.penalty < start / 3
    lasso.click("best")
    assert lasso.result.penalty == lasso.result.curve.choose("min")
    lasso.type("Budget", "40")
    assert lasso.result.budget == pytest.approx(40)
    lasso.choose("path_axis", "budget c")
    assert rule(lasso, "path").x == pytest.approx(40)
    lasso.type("Penalty value", "0,5")
    assert lasso.result.penalty == 0.5


def test_dragging_the_edge_outward_lowers_the_penalty(lasso):
    before, handle = lasso.result.penalty, lasso.plot("geometry").chart.panels[1].handle
    edge = lasso.pixel("geometry", handle.x[24], handle.y[24], panel=1)
    lasso.drag("geometry", edge, edge - QPoint(0, 20))
    assert lasso.result.penalty < before


def test_clicking_curves_picks_the_pair(lasso):
    for name in ("s1", "s5"):
        value = lasso.result.path.standardised(0.08)[lasso.result.term_names.index(name)]
        lasso.click_at("path", 0.08, value)
    panel = lasso.plot("geometry").chart.panels[0]
    assert (panel.x.label, panel.y.label) == ("s1", "s5")
    lasso.choose("first_term", "bmi")
    assert lasso.plot("geometry").chart.panels[0].x.label == "bmi"


def test_a_trial_line_follows_the_surface(user):
    user.bring(frame := plain(columns=1))
    user.drag("surface", user.pixel("surface", 2, 0), user.pixel("surface", 1, 1))
    slope, intercept = user.session.view.trial
    line = next(mark for _, mark in user.plot("fit").chart.marks() if mark.name == "your line")
    assert (slope, intercept) == pytest.approx((1, 1), abs=0.05)
    assert line.y == pytest.approx(intercept + slope * line.x)
    said = re.match(r"Mean square ([\d.]+),", user.plot("fit").chart.caption)[1]
    assert float(said) == round(((frame.y - intercept - slope * frame.x0) ** 2).mean(), len(said.partition(".")[2]))


def test_keys_work_a_plot(lasso):
    before = lasso.result.penalty
    lasso.plot("path").setFocus()
    lasso.press(Qt.Key.Key_Right)
    assert before < lasso.result.penalty < 1.5 * before
    lasso.press(Qt.Key.Key_Minus)
    assert lasso.plot("path").panels[0].is_zoomed
    lasso.press(Qt.Key.Key_Tab)
    assert lasso.find("first_term").hasFocus()


def test_a_double_click_enlarges_and_changes_nothing_else(lasso):
    before = lasso.spec
    view, at = lasso.plot("validation"), lasso.pixel("validation", 1)
    QTest.mouseClick(view.viewport(), LEFT, pos=at)  # mouseDClick alone sends no first click
    assert view.is_deciding
    QTest.mouseDClick(view.viewport(), LEFT, pos=at)
    until(lambda: not view.is_deciding)
    lasso.wait()
    assert (set(lasso.plots()), lasso.spec) == ({"validation"}, before)
    lasso.press(Qt.Key.Key_Escape)
    assert len(lasso.plots()) == 4


def test_the_coefficients_sort(lasso):
    listing = results(lasso).listing
    header, before = listing.horizontalHeader(), listing.contents.order.tolist()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(1) + 20, 8))
    values = [float(listing.contents.text(row, 1)) for row in range(11)]
    assert listing.contents.order.tolist() != before
    assert values in (sorted(values), sorted(values, reverse=True))


def test_a_refusal_keeps_the_plots_and_offers_the_way_out(user):
    user.bring(mixed())
    shown = user.result
    user.click("none")
    assert "There are no features" in user.window.refusal.text
    assert (user.result, len(drawn(user))) == (shown, 4)
    user.click("Use the suggested features")
    assert (user.session.is_current, user.window.refusal.text) == (True, "")


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n" + bytes(range(256))])
def test_a_bad_file_leaves_what_was_on_screen(lasso, tmp_path, content):
    (path := tmp_path / "bad.csv").write_bytes(content)
    shown = lasso.result
    lasso.run("open", str(path))
    assert "bad.csv" in lasso.window.message.text
    assert lasso.result is shown


def test_a_finding_has_a_button_that_applies_its_remedy(lasso):
    lasso.click("Use ridge")
    assert lasso.result.spec.model == "ridge"


def test_an_unexpected_fault_is_logged_and_shown(lasso, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(refitting, "start", lambda *_: 1 / 0)
        lasso.click("Ridge")
    assert "ZeroDivisionError" in lasso.window.refusal.text
    assert [record.levelno for record in caplog.records] == [logging.ERROR]
    caplog.clear()
    lasso.click("OLS")
    assert lasso.result.title == "OLS"


def test_a_stale_result_never_appears(lasso, monkeypatch):
    gate, real, seen = threading.Event(), refitting.start, []
    monkeypatch.setattr(refitting, "start", lambda *arguments: gate.wait() and real(*arguments))
    lasso.session.fed.connect(lambda _: seen.append(lasso.result.spec.model))
    for model in ("Ridge", "Forest", "OLS"):
        lasso.click(model, wait=False)
    gate.set()
    lasso.wait()
    assert set(seen) == {"ols"}


def test_long_work_shows_progress_and_can_be_cancelled(lasso, monkeypatch):
    def endless(*_):
        while not threading.Event().wait(0.01):
            report("Thinking", 0.5)

    shown = lasso.result
    with monkeypatch.context() as patch:
        patch.setattr(refitting, "start", endless)
        lasso.click("Ridge", wait=False)
        until(lasso.window.status.cancel.isVisible)
        lasso.click("Cancel")
    assert (lasso.result, lasso.window.refusal.text[:9]) == (shown, "Cancelled")
    lasso.click("Go on")
    assert lasso.result.spec.model == "ridge"


def test_a_forest_is_drawn_while_it_grows_and_cancel_keeps_its_trees(user):
    user.bring(plain(5000), model="forest", trees=3)
    user.session.set(trees=20_000)
    until(lambda: user.result.is_growing and user.window.status.cancel.isVisible())
    assert user.plot("trees").chart.panels[0].marks[-1].x[-1] == user.result.spec.trees
    user.click("Cancel")
    assert 3 < user.spec.trees == user.result.spec.trees < 20_000
    assert user.session.is_current
    assert (drawn(user), user.plot("importance").chart.message) == ({"fit", "trees", "residuals"}, "Not worked out.")
    user.click("Go on", wait=False)
    assert user.spec.trees == 20_000


def test_earlier_runs_stay_and_a_click_on_the_sweep_adopts_a_setting(user):
    user.click("Penguins")
    user.tab("Diagnostics")
    user.click("Settings")
    user.click_at("sweep", 7)
    assert user.result.settings.m == 7
    user.tab("Fit")
    assert "earlier: m = 2" in [mark.name for _, mark in user.plot("trees").chart.marks()]


def test_hidden_tabs_compute_nothing(lasso):
    lasso.tab("Diagnostics")
    assert lasso.session.value(PLOTS["leverage"]) is not None
    lasso.tab("Fit")
    lasso.click("best")
    assert lasso.session.value(PLOTS["leverage"]) is None


def test_the_profiler_follows_a_drag_and_warns_outside_the_data(user):
    user.bring(frame := plain())
    user.tab("Profiler")
    user.drag("profiler", user.pixel("profiler", 0), user.pixel("profiler", 1.5))
    row = frame.mean().to_frame().T.assign(x0=user.session.view.profile["x0"])
    said = user.plot("profiler").chart.headline.split()[2]
    assert said == f"{user.result.predict(row).prediction[0]:.{len(said.partition('.')[2])}f}"
    user.drag("profiler", user.pixel("profiler", 0), user.pixel("profiler", 99))
    assert "Outside the data in x0" in user.plot("profiler").chart.caption


def test_try_all_ranks_the_models_and_a_click_brings_one_back(user):
    user.bring(plain(), trees=30)
    user.tab("Compare")
    user.click("Try all")
    table = user.find("Ranking", type(results(user).listing))
    names = table.contents.listing.names
    assert (len(names), names[-1], drawn(user)) == (6, "Baseline: the mean", {"overlay", "learning", "resampling"})
    forest = table.contents.index(next(row for row, name in enumerate(names) if name.startswith("Forest")), 0)
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(forest).center())
    user.wait()
    assert user.result.spec.model == "forest"
    user.click("Unpin")
    assert len(table.contents.listing.names) == 5


def test_show_takes_the_options_of_fit(user):
    other = User(window=fitscope.show(plain(), target="y", model="lasso", penalty=0.5))
    other.wait()
    slider = other.window.findChild(QSlider, "penalty")
    assert other.result.penalty == 0.5
    QTest.keyClick(slider, Qt.Key.Key_End)
    other.wait()
    assert not np.any(other.result.standardised)
    assert other.window.close()


@pytest.mark.parametrize("model", ["Lasso", "Forest"])
def test_every_control_has_a_name_and_a_tip_and_fits_a_small_screen(lasso, model):
    lasso.click(model)
    lasso.click("Rows")
    lasso.window.resize(1280, 680)
    for tab in ("Fit", "Diagnostics", "Data", "Profiler"):
        lasso.tab(tab)
        assert lasso.window.size().toTuple() == (1280, 680)
        for kind in (QAbstractButton, QComboBox, QAbstractSpinBox, QSlider, QLineEdit):
            for control in lasso.window.findChildren(kind):
                if control.isVisible() and not isinstance(control.parent(), QAbstractSpinBox | QLineEdit | QTableView):
                    assert control.accessibleName() and control.toolTip(), control
                    assert control.focusPolicy() & Qt.FocusPolicy.TabFocus or control.isCheckable(), control


def test_a_drag_beside_the_line_pans_and_plots_leave_no_widgets_behind(lasso):
    from PySide6.QtWidgets import QApplication

    before = lasso.plot("path").panels[0].frame.x_range
    lasso.drag("path", lasso.pixel("path", 0.1), lasso.pixel("path", 1))
    assert lasso.plot("path").panels[0].frame.x_range == pytest.approx(np.subtract(before, 1), abs=0.03)
    counts = []
    for _ in range(3):
        lasso.run("sample", "diabetes")
        counts.append(len(QApplication.allWidgets()))
    assert counts[1] == counts[2]


def test_the_robust_fit_shows_whatever_the_number_of_features(user):
    user.bring(plain())
    user.click("Overlay a robust fit")
    assert "Huber" in [mark.name for _, mark in user.plot("fit").chart.marks()]
