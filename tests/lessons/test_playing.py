"""Plays every lesson in the real window, and holds each step's text to the numbers."""

import re
from collections import Counter

import pytest

from fitscope.project.lessons import lessons
from lessons import class_claims, curve_claims, forest_claims, linear_claims, penalty_claims  # noqa: F401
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


def test_the_right_guess_has_no_favourite_place():
    places = Counter(step.guesses.index(step.answer) for lesson in LESSONS for step in lesson.steps)
    assert max(places.values()) < 0.55 * places.total()


def assert_it_fits(me):
    assert not me.panel.body.verticalScrollBar().maximum(), f"“{me.words}” does not fit"


def steps_of(me, lesson):
    for number, me.step in enumerate(lesson.steps, 1):
        if number > 1:
            me.click("Next")
        yield number, me.step


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.key)
def test_a_lesson_does_what_it_says(user, lesson):
    me = Learner(user.window, lesson.key)
    for number, step in steps_of(me, lesson):
        assert_all_is_drawn(me)
        assert_it_fits(me)
        assert step.ask.replace("*", "") in me.words and not me.is_explained and me.pointed_at is None
        assert me.is_veiled == step.is_veiled
        me.click(step.answer, me.panel)
        assert me.pointed_at is not None and not (me.is_explained or me.is_veiled)
        me.seen, me.confirmed = me.labels(), set()
        CHECKS[lesson.key, number](me)
        assert me.is_explained and "Right." in me.words and me.pointed_at is None
        assert set(re.findall(r"\*(.+?)\*", step.idea + step.ask + step.do + step.notice)) <= me.seen | me.labels()
        assert set(re.findall(r"−?\d+\.\d+", step.ask + step.notice)) <= me.confirmed, "a figure was not checked"
        assert_all_is_drawn(me)
        assert_it_fits(me)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.key)
def test_what_is_done_for_the_learner_reaches_each_goal(lesson):
    for step in lesson.steps:
        now = step.make_state(), step.make_view()
        for goal in step.goals:
            start, now = now, (goal.done_in(now[0]), goal.seen_in(now[1]))
            assert not goal.is_reached(start, start) and goal.is_reached(start, now), (step.title, goal)
