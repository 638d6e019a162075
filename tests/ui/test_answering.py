"""The result panel, and pictures that keep a change in sight."""

import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from driver import until
from fitscope.ui.widgets.listing import ListingView
from fitscope_resources import samples
from tables import mixed, survey


def results(user):
    return user.window.commands.workspace.results


def texts(widget, kind):
    return [own.text() for own in widget.findChildren(kind) if own.isVisible()]


@pytest.mark.parametrize("table", [*samples(), "survey", "mixed"])
def test_nothing_in_the_panel_scrolls_sideways(user, table):
    frames = {"survey": survey, "mixed": mixed}
    user.bring(frames[table]()) if table in frames else user.run("sample", table)
    for model in ("Lasso", "Forest", "OLS" if user.session.state.family == "gaussian" else "Logistic"):
        user.click(model)
        assert results(user).answer.text() == user.result.to_dict()["answer"]
        for view in results(user).findChildren(ListingView):
            assert not (view.isVisible() and view.horizontalScrollBar().maximum()), (model, view.accessibleName())


def test_a_remedy_shows_the_error_that_it_then_brings(user, rng):
    x = rng.uniform(0, 3, 200)
    user.bring(pd.DataFrame({"x": x, "y": x**2 + rng.normal(size=200) / 3}), target="y")
    offer, _ = [text for text in texts(results(user).findings, QAbstractButton) if "→" in text]
    before = results(user).headline.text.split()[1]
    user.click(offer)
    assert float(results(user).headline.text.split()[1]) == pytest.approx(float(offer.split()[-1]), abs=0.001)
    assert results(user).headline.change == f"▼ from {before}"


def test_a_remedy_that_does_harm_has_no_button(user, rng):
    x = rng.uniform(0.2, 4, 500)
    user.bring(pd.DataFrame({"x": x, "y": x * (1 + rng.normal(size=500) / 12)}), target="y")
    assert not any("logarithm" in text for text in texts(results(user).findings, QAbstractButton))
    assert any("logarithm” was tried, and does worse" in text for text in texts(results(user).findings, QLabel))


def test_axes_hold_while_a_control_moves_and_the_last_fit_lingers(user):
    user.run("sandbox", "curve")
    panel = user.plot("residuals").panels[0]
    frame, line = panel.frame.y_range, user.plot("fit").panels[0].panel
    user.type("degree", "5")
    assert panel.frame.y_range == frame and not panel.is_fitted
    assert [mark for mark in line.marks if mark.lingers] == user.plot("fit").panels[0].ghosts != []
    user.window.commands.saving.is_disposable = True
    user.run("sandbox", "line")
    assert not user.plot("fit").panels[0].ghosts and not results(user).headline.change


def test_ridge_and_lasso_keep_their_pair_and_pan_together(user):
    user.run("sample", "diabetes")
    left, right = user.plot("geometry").panels
    pair = left.panel.x.label, left.panel.y.label
    for penalty in ("0.01", "80"):
        user.type("Penalty value", penalty)
        assert (left.panel.x.label, left.panel.y.label) == pair
    corner, before = left.box_rect().topLeft().toPoint() + QPoint(4, 4), left.frame.x_range
    user.drag("geometry", corner, corner + QPoint(30, 0))
    assert left.frame.x_range == pytest.approx(right.frame.x_range) and left.frame.x_range != before


def test_a_plot_is_explained_hidden_and_brought_back(user):
    user.run("sample", "diabetes")
    user.click("How to read Regularization path")
    assert any("Each curve is one term" in text for text in texts(QApplication.activePopupWidget(), QLabel))
    QApplication.activePopupWidget().close()
    width = user.plot("fit").width()
    user.click("Menu of Ridge versus lasso")
    user.pick("Hide, to give the others room")
    assert "geometry" not in user.plots() and user.plot("fit").width() > 1.9 * width
    user.click("All plots")
    assert len(user.plots()) == 4


def test_the_start_page_can_be_reached_and_left_with_nothing_lost(user):
    user.run("sample", "diabetes")
    user.click("Ridge")
    state = user.session.state
    user.click("Start page")
    assert user.find("Penguins") and not user.plots()
    user.press(Qt.Key.Key_Escape)
    assert user.session.state is state and len(user.plots()) == 4


@pytest.mark.parametrize("tab", ["Fit", "Diagnostics", "Data", "Profiler", "Compare"])
def test_every_tab_stop_shows_its_focus(user, tab):
    def picture(widget):
        return user.window.grab().copy(widget.rect().translated(widget.mapTo(user.window, QPoint()))).toImage()

    user.run("sample", "diabetes")
    user.click("Pin")
    user.tab(tab)
    user.press(Qt.Key.Key_Tab)
    stops, unmarked = [], []
    while (widget := QApplication.focusWidget()) not in stops:
        stops.append(widget)
        focused = picture(widget)
        user.press(Qt.Key.Key_Tab)
        unmarked += [widget.accessibleName() or widget] if focused == picture(widget) else []
    assert len(stops) > 20 and not unmarked


def test_letting_go_of_a_drag_never_brings_the_old_fit_back(user):
    user.run("sample", "diabetes")
    user.session.begin_drag()
    user.session.set(penalty=70)
    until(lambda: not user.session.fitting.running)
    shown = results(user).title.text(), results(user).headline.text
    user.session.end_drag()
    assert (results(user).title.text(), results(user).headline.text) == shown
