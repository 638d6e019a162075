"""Selecting, leaving out and editing rows, in plots and on the Data tab."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QInputDialog, QLineEdit, QSlider

import fitscope
from driver import LEFT, until
from tables import mixed, plain

CONTROL = Qt.KeyboardModifier.ControlModifier


def points(user, key):
    return {mark.name: mark for _, mark in user.plot(key).chart.marks() if getattr(mark, "rows", None) is not None}


def sheet(user):
    return user.find("The table")


def cell(user, position, name):
    contents = sheet(user).contents
    return contents.index(position, contents.names.index(name))


def on_heading(user, name):
    header = sheet(user).header
    sheet(user).scrollTo(cell(user, 0, name))
    return header, QPoint(header.sectionViewportPosition(cell(user, 0, name).column()) + 20, 8)


def column_menu(user, name, *texts):
    header, at = on_heading(user, name)
    header.customContextMenuRequested.emit(at)
    user.pick(*texts)


@pytest.fixture
def data(user):
    user.bring(mixed())
    user.tab("Data")
    return user


def test_hover_names_the_row_and_the_term(user):
    user.bring(frame := plain(20, 1), model="ridge")
    for key, x, y, text in (
        ("fit", frame.x0[4], frame.y[4], "Row 5"),
        ("path", 1, user.result.path.standardised(1)[0], "x0"),
    ):
        view = user.plot(key)
        user.move(view.viewport(), user.pixel(key, x, y), Qt.MouseButton.NoButton)
        until(lambda view=view: view.hover_text)
        assert view.hover_text.split("\n")[0] == text


@pytest.mark.parametrize("rows", [80, 30_000], ids=["dots", "density"])
def test_a_selection_is_left_out_with_one_key_and_stays_in_grey(user, rows):
    frame = plain(rows, 1)
    frame.loc[[3, 8], ["x0", "y"]] = [[0, 40], [1, 42]]
    user.bring(frame)
    user.drag("fit", user.pixel("fit", -1, 35), user.pixel("fit", 1.5, 44))
    assert np.flatnonzero(user.session.selection).tolist() == [3, 8]
    image, at = user.plot("residuals").grab().toImage(), points(user, "residuals")["rows"]
    ring = image.pixelColor(user.pixel("residuals", at.x[3], at.y[3]) + QPoint(4, 0))
    assert ring.red() > ring.green() + 40
    user.press(Qt.Key.Key_X)
    assert user.result.coefficients == pytest.approx(fitscope.fit(frame.drop([3, 8]), "y").coefficients)
    assert points(user, "fit")["left out"].rows.tolist() == [3, 8]
    user.press(Qt.Key.Key_X)
    assert len(user.result.problem.rows) == rows


def test_points_are_dragged_added_and_deleted_only_in_edit_mode(user):
    user.bring(frame := plain(12, 1))
    start, end = user.pixel("fit", frame.x0[2], frame.y[2]), user.pixel("fit", -1, 1)
    user.drag("fit", start, end)
    assert user.session.history.undo_name is None
    user.click("Edit points")
    user.drag("fit", start, end)
    table = user.session.state.table
    assert table.frame.iloc[2].tolist() == pytest.approx([-1, 1], abs=0.05)
    assert user.result.coefficients == pytest.approx(np.polyfit(table.frame.x0, table.frame.y, 1)[::-1])
    user.click_at("fit", 1, -2)
    assert len(user.result.problem.rows) == 13
    at = user.pixel("fit", frame.x0[0], frame.y[0])
    QApplication.sendEvent(user.plot("fit").viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, at))
    user.wait()
    assert frame.x0[0] not in user.session.state.table.values("x0")
    for _ in range(3):
        user.press(Qt.Key.Key_Z, CONTROL)
    pd.testing.assert_frame_equal(user.result.table.frame, frame, check_column_type=False)
    user.press(Qt.Key.Key_Y, CONTROL)
    assert user.result.table is table


def test_a_blank_canvas_fits_from_its_third_point(user):
    user.run("sandbox", "blank")
    for x, y in ((1, 1), (5, 5), (9, 9)):
        assert (user.result, user.window.refusal.text) == (None, "")
        user.click_at("fit", x, y)
    assert user.result.coefficients[1] == pytest.approx(1, abs=0.02)


def test_the_sandbox_follows_its_sliders_and_draws_the_truth(user):
    user.click("Sandbox")
    user.type("degree", "9")
    QTest.keyClick(user.find("noise", QSlider), Qt.Key.Key_Home)
    user.wait()
    assert user.result.training_error < 1e-6
    assert "truth" in [mark.name for _, mark in user.plot("fit").chart.marks()]
    user.choose("shape", "Two classes")
    user.click("Edit points")
    user.choose("Class to add", "B")
    user.click_at("fit", 10.4, -0.4)
    assert user.result.table.frame.y.iloc[-1] == "B"


def test_the_table_shows_predictions_sorts_and_selects(data):
    assert sheet(data).contents.names[:3] == ["prediction", "residual", "x0"]
    assert float(cell(data, 0, "residual").data()) == pytest.approx(data.result.residuals[0], rel=1e-3)
    for _ in range(2):
        header, at = on_heading(data, "x1")
        QTest.mouseClick(header.viewport(), LEFT, pos=at)
        data.wait()
    QTest.mouseClick(sheet(data).viewport(), LEFT, pos=sheet(data).visualRect(cell(data, 0, "x1")).center())
    assert np.flatnonzero(data.session.selection).tolist() == [mixed().x1.argmax()]
    data.press(Qt.Key.Key_C, CONTROL)
    assert repr(float(mixed().x1.max())) in QApplication.clipboard().text().splitlines()[1].split("\t")


def test_rows_are_left_out_by_condition(data):
    data.choose("Filter column", "day")
    data.choose("Filter condition", "<")
    data.type("Filter value", "1 Jan 2021")
    early = (mixed().day < "2021-01-01").to_numpy()
    assert sheet(data).contents.rowCount() == early.sum()
    data.click("Leave these out")
    assert (data.result.table.left_out == early).all()


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [("x1", "1.5e3", 1500), ("shop", "south", "south"), ("day", "2024-02-03", pd.Timestamp("2024-02-03"))],
)
def test_a_cell_is_edited(data, name, typed, value):
    sheet(data).setCurrentIndex(cell(data, 1, name))
    QTest.keyClick(sheet(data), Qt.Key.Key_F2)
    editor = sheet(data).findChild(QLineEdit)
    QTest.keyClicks(editor, typed)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    until(lambda: data.session.history.undo_name)
    data.wait()
    assert data.result.table.frame[name][1] == value


def test_columns_are_changed_from_their_heading(data):
    column_menu(data, "shop", "Reference level", "west")
    assert "shop[east]" in data.result.term_names
    column_menu(data, "day", "Kind", "Number")
    assert data.result.table.values("day") == pytest.approx((mixed().day - pd.Timestamp(0)).dt.days)
    column_menu(data, "y", "Rename…")
    dialog = data.window.findChild(QInputDialog)
    dialog.setTextValue("<b>sales</b>")
    dialog.accept()
    data.wait()
    assert data.result.problem.target.name == "<b>sales</b>"
    assert data.plot("column").panels[0].axes["left"].label.toPlainText().strip() == "<b>sales</b>"


def test_one_click_settles_a_doubt_and_reload_keeps_the_settings(user, tmp_path):
    days = [
        f"{day:02}/{month:02}/2020"
        for day, month in zip([3, 1, 9, 4, 11, 2, 7, 5], [2, 8, 1, 12, 6, 5, 3, 10], strict=True)
    ]
    frame = plain(8).assign(day=days)
    frame.to_csv(path := tmp_path / "dates.csv", index=False)
    user.run("open", str(path))
    assert "day" in user.window.question.text
    user.click("Month first")
    assert (user.session.state.table.frame.day[0], user.window.question.text) == (pd.Timestamp("2020-03-02"), "")
    user.click("Ridge")
    pd.concat([frame, frame]).to_csv(path, index=False)
    user.press(Qt.Key.Key_F5)
    assert (len(user.result.problem.rows), user.result.spec.model, user.window.question.text) == (16, "ridge", "")


def test_reading_is_overridden_against_a_preview(user, tmp_path):
    plain(8).to_csv(path := tmp_path / "plain.csv", index=False)
    user.run("open", str(path))
    user.run("reading")
    dialog = user.window.findChild(QDialog)
    user.type("header_row", "2", dialog)
    until(lambda: dialog.preview.contents.rowCount() == 7)
    assert len(user.session.state.table) == 8
    user.click("Read it this way", dialog)
    assert len(user.session.state.table) == 7


def test_pasted_cells_become_the_table(user):
    QApplication.clipboard().setText(plain(9).to_csv(sep="\t", index=False))
    user.click("Paste cells")
    assert user.result.validation_error == pytest.approx(fitscope.fit(plain(9), "y").validation_error)


def test_an_open_editor_keeps_its_row_while_the_table_is_sorted_again(data):
    data.session.look(sort=("residual", False))
    data.wait()
    row = sheet(data).contents.row_at(0)
    sheet(data).edit(cell(data, 0, "x1"))
    data.session.set(features=["day"])
    data.wait()
    editor = sheet(data).findChild(QLineEdit)
    QTest.keyClicks(editor, "77")
    QTest.keyClick(editor, Qt.Key.Key_Return)
    until(lambda: data.session.state.edits)
    assert data.session.state.table.frame.x1[row] == 77


def test_a_picture_of_other_rows_cannot_change_these(user):
    frame = plain(30, 1)
    frame.loc[9, ["x0", "y"]] = 5, -12
    user.bring(frame)
    user.click("Edit points")
    user.click("none")
    user.session.edit("delete_rows", rows=[0])
    user.wait()
    table = user.session.state.table
    user.click("Leave it out")
    user.drag("fit", user.pixel("fit", 5, -12), user.pixel("fit", 0, 0))
    assert user.session.state.table is table
    assert "nothing was done" in user.window.message.text


def test_a_long_table_is_edited_off_the_gui_thread_and_loses_no_other_change(user):
    user.bring(plain(60_000))
    user.session.edit("rename", column="x0", name="first")
    user.session.edit("leave_out", rows=[1])
    user.session.set(degree=2)
    user.wait()
    assert (user.result.term_names[0], len(user.result.problem.rows), user.result.spec.degree) == ("first", 59_999, 2)


def test_a_far_row_that_is_left_out_does_not_set_the_axes(user):
    frame = plain(40, 1)
    frame.loc[3, "y"] = 1e6
    user.bring(frame)
    user.click("Leave it out")
    axis = user.plot("fit").chart.panels[0].y
    assert axis.high < 20
    user.click_at("fit", frame.x0[3], axis.high - 0.1)
    assert np.flatnonzero(user.session.selection).tolist() == [3]


def test_reload_says_what_it_could_not_keep(user, tmp_path):
    plain().to_csv(path := tmp_path / "t.csv", index=False)
    user.run("open", str(path))
    user.session.set(model="ridge", features=["x0", "x1"])
    plain().rename(columns={"x0": "X0", "x1": "other"}).to_csv(path, index=False)
    user.run("reload")
    assert (user.result.spec.model, user.result.problem.features) == ("ridge", ["X0"])
    assert "no longer has x1" in user.window.message.text


def test_one_pasted_value_goes_into_the_cell(data):
    QApplication.clipboard().setText("42\n")
    sheet(data).setFocus()
    sheet(data).setCurrentIndex(cell(data, 1, "x1"))
    data.press(Qt.Key.Key_V, CONTROL)
    assert data.session.state.edits[0].text == f"Changed x1 in row 2 from {mixed().x1[1]:.6g} to 42"
