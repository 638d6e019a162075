"""The lesson window and its panel."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from driver import LEFT, until
from fitscope.project.lessons import lessons
from fitscope.ui.lessons.formula import Formula
from fitscope.ui.look import look
from fitscope.ui.window import MainWindow
from fitscope_resources import lesson_titles
from lessons.learner import Learner

ALT = Qt.KeyboardModifier.AltModifier
LESSONS = {lesson.key: lesson for lesson in lessons()}


@pytest.fixture
def usual_look(user):
    yield look()
    look().set_scheme("system")
    look().set_zoom(1)


def is_at(me, key, number):
    return LESSONS[key].steps[number - 1].title in me.labels(me.panel)


def pixels(widget):
    image = widget.grab().toImage()
    return {image.pixelColor(x, y).name() for x in range(image.width()) for y in range(image.height())}


def test_the_menu_lists_every_lesson():
    assert lesson_titles() == {key: lesson.title for key, lesson in LESSONS.items()}
    assert len(LESSONS) == 22 and all(2 <= len(lesson.steps) <= 4 for lesson in LESSONS.values())


def test_lessons_leave_the_users_work_alone(user):
    user.run("sandbox", "curve")
    user.type("Polynomial degree", "3")
    state, view = user.session.state, user.session.view
    me = Learner(user.window)
    assert is_at(me, "errors", 1) and not me.find("Back").isEnabled()
    me.slide("Noise", 1.1)
    me.click("Leave lessons", wait=False)
    until(lambda: MainWindow.open_windows == [user.window], seconds=10)
    assert (user.session.state, user.session.view) == (state, view)
    assert user.window.commands.saving.is_unsaved


def test_one_window_of_the_same_size_serves_every_lesson(user):
    user.window.resize(790, 700)
    me = Learner(user.window, "outliers", size=None)
    assert me.window.height() == user.window.height()
    assert user.window.open_lessons() is me.window and is_at(me, "outliers", 1)
    me.run("lessons", "ridge")
    assert len(MainWindow.open_windows) == 2 and is_at(me, "ridge", 1)


def test_keys_and_the_list_move_between_lessons(user):
    me = Learner(user.window, "least-squares")
    until(me.window.isActiveWindow, seconds=10)
    me.press(Qt.Key.Key_Left, ALT)
    until(lambda: is_at(me, "errors", 3), seconds=10)
    me.press(Qt.Key.Key_Right, ALT)
    until(lambda: is_at(me, "least-squares", 1), seconds=10)
    me.choose("Lesson", "22. Yes or no")
    me.click("Next")
    me.click("Next")
    me.click("Back")
    assert is_at(me, "yes-or-no", 2)


def test_a_step_can_be_done_for_the_learner_and_the_course_ends(user):
    me = Learner(user.window, "yes-or-no")
    for me.step, guess in zip(LESSONS["yes-or-no"].steps, (2, 0, 0), strict=True):
        me.click(me.step.guesses[guess])
        me.click("Show me")
        assert me.is_explained and ("Not quite." in me.words) == (me.step.guesses[guess] != me.step.answer)
        me.click("Finish" if me.spec.threshold == 0.2 else "Next")
    assert "right 2 times out of 3" in me.words and me.find("Open a table of your own…")


def test_the_ring_moves_on_from_goal_to_goal(user):
    me = Learner(user.window, "outliers")
    me.click("About 0.5")
    assert me.pointed_at is me.find("outliers")
    me.slide("Outliers", 3)
    assert me.pointed_at is me.find("Overlay a robust fit")


def test_a_reset_undoes_everything_even_a_half_typed_number(user):
    me = Learner(user.window)
    spec, view, y = me.spec, me.session.view, me.result.problem.observed
    me.slide("Outliers", 1)
    me.tab("Data")
    degree = me.find("Polynomial degree")
    QTest.mouseClick(degree, LEFT)
    degree.selectAll()
    QTest.keyClicks(degree, "4")
    me.click("Reset step")
    assert (me.spec, me.session.view, degree.text()) == (spec, view, "1")
    assert np.array_equal(me.result.problem.observed, y)


def test_a_file_opened_in_the_lesson_window_is_work_to_keep(user, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("x,y\n" + "".join(f"{x / 3},{x * x % 7 / 2}\n" for x in range(20)))
    me = Learner(user.window)
    me.run("open", str(path))
    me.click("Ridge")
    assert me.window.commands.saving.is_unsaved
    with pytest.raises(LookupError):
        me.find("Next")
    assert me.window.open_lessons("ridge") is not me.window
    assert me.session.state.source.name == "mine.csv"


def test_the_formula_follows_the_theme_and_the_size_of_text(user, usual_look):
    me = Learner(user.window)
    formula, height = me.panel.formula, me.panel.formula.height()
    usual_look.set_scheme("dark")
    usual_look.set_zoom(2)
    me.wait()
    assert formula.height() == pytest.approx(2 * height, rel=0.1)
    assert usual_look.theme.roles["text"] in pixels(formula)
    assert me.panel.height() < 0.45 * me.window.height()


def test_every_formula_is_drawn(user):
    formula = Formula()
    for latex in {step.formula for lesson in LESSONS.values() for step in lesson.steps} - {""}:
        formula.show_formula(latex)
        formula.resize(formula.sizeHint())
        assert 50 < formula.width() < 400 and len(pixels(formula)) > 10, latex
    formula.close()
