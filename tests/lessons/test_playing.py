"""Plays every lesson in the real window, and holds each step's text to the numbers."""

import re

import pytest

from fitscope.project.lessons import lessons
from lessons import class_claims, forest_claims, linear_claims, penalty_claims  # noqa: F401  (they fill CHECKS)
from lessons.learner import CHECKS, Learner

LESSONS = lessons()


def assert_all_is_drawn(me):
    assert not (me.window.refusal.text or me.window.message.text or me.window.question.text)
    assert me.session.is_current and me.plots()
    for key, view in me.plots().items():
        assert view.chart.panels and not view.chart.message, f"{key} says {view.chart.message!r}"
        assert view.height() > 180
    assert me.session.view.enlarged is None or list(me.plots()) == [me.session.view.enlarged]


def test_every_step_has_a_check_and_every_check_a_step():
    assert set(CHECKS) == {(lesson.key, n + 1) for lesson in LESSONS for n in range(len(lesson.steps))}


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.key)
def test_a_lesson_does_what_it_says(user, lesson):
    me = Learner(user.window, lesson.key)
    for number, step in enumerate(lesson.steps, 1):
        if number > 1:
            me.click("Next")
        assert_all_is_drawn(me)
        assert not me.panel.body.verticalScrollBar().maximum(), "the text does not fit"
        labels, me.confirmed = me.labels(), set()
        CHECKS[lesson.key, number](me)
        assert set(re.findall(r"\*(.+?)\*", step.idea + step.do + step.notice)) <= labels | me.labels()
        assert set(re.findall(r"−?\d+\.\d+", step.notice)) <= me.confirmed, "a quoted figure was not checked"
        assert_all_is_drawn(me)
