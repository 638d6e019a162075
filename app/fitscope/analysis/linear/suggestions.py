"""The curves, logarithms and interactions that would lower the validated error."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from fitscope.analysis.linear.replicates import FAR_OUT, overshoot
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.metrics import TIE, Score
from fitscope.analysis.shaping import objection
from fitscope.data import shapes
from fitscope.data.kinds import Kind
from fitscope.data.roles.clocks import is_time
from fitscope.data.shapes import Shape
from fitscope.errors import InputError, Remedy
from fitscope.progress import steps
from fitscope.wording import number

MOST_BENT, MOST_PAIRED, MOST_SHOWN, MOST_NEW_TERMS = 20, 10, 5, 40
CAUTION = "The same folds choose and judge, so the error after such a search is a little optimistic."


@dataclass(frozen=True)
class Suggestion:
    remedy: Remedy
    gain: float  # as a share of the error
    text: str


def suggestions(result: LinearResult) -> list[Suggestion]:
    """The best first, and one for each column. A gain must pass 1%, and its own standard error."""
    family, plan, found = result.family, result.plan, dict[object, Suggestion]()

    def losses(own: LinearResult) -> np.ndarray:
        return own.deviances(own.validated) if family.likelihood else own.losses(own.validated)

    def shown(error: float) -> float:
        return error if family.likelihood else family.in_units(Score(error)).error

    best: dict[object, LinearResult] = {}
    before = plan.score(now := losses(result)).error
    for about, label, change in steps("Trying terms", list(_candidates(result))):
        with suppress(InputError):
            terms = shapes.mapped(change.get("terms", result.spec.terms), lambda shape: _with_knots(result, shape))
            other = type(result)(result.table, result.spec.but(**change | {"terms": terms}))
            # A curve must earn its pieces against the simpler shapes, which come first. On a logged target's own
            # scale a few rows would decide that.
            judge = losses if "log_target" in change else lambda own: own.deviances(own.validated)
            lead, gain = (
                plan.score((rival := judge(best.get(about, result))) - judge(other)),
                plan.score(now - losses(other)),
            )
            doubt = lead.standard_error * (2 if about in best else 1)
            is_real = lead.error > max(TIE * plan.score(rival).error, doubt) and gain.error > TIE * before
            if is_real and overshoot(other)[0] < FAR_OUT:
                best[about] = other
                measure = family.criterion if family.likelihood else family.headline
                text = f"{measure} {number(shown(before), 3)} → {number(shown(before - gain.error), 3)}"
                found[about] = Suggestion(Remedy(label, change), gain.error / before, text)
    return sorted(found.values(), key=lambda own: -own.gain)[:MOST_SHOWN]


def _with_knots(result: LinearResult, shape: Shape) -> Shape:
    is_open = shape.form == "spline" and shape.order is None
    return shapes.shape_of(result.terms, shape.column) if is_open else shape


def _candidates(result: LinearResult) -> Iterator[tuple[object, str, dict[str, Any]]]:
    problem, terms, leading = result.problem, result.spec.terms, result.ranked_features()
    if result.spec.uses("log_target") and not (result.family.likelihood or result.spec.log_target):
        yield None, f"log({problem.target.name})", {"log_target": True}
    for at in leading[:MOST_BENT]:
        name, kind, values = problem.features[at], problem.columns[at].kind, problem.values[at]
        season = Shape(name, "season")
        if kind is Kind.DATE and (season,) not in result.effects and not objection(season, kind, values, problem.rows):
            yield season, str(season), {"terms": shapes.adding(terms, (season,))}
        if kind is not Kind.CATEGORY and not (is_time(result.table, name) and result.plan.splitter.follows_time):
            for shape in (
                Shape(name, "log"),
                Shape(name, "spline", 1),
                Shape(name, "spline", 3),
                Shape(name, "spline", 6),
            ):
                if shape != shapes.shape_of(result.terms, name) and not objection(shape, kind, values, problem.rows):
                    yield name, str(shape), {"terms": shapes.reshaped(terms, shape)}
    widths = np.bincount(result.design.basis.source, minlength=len(leading))
    present = {frozenset(shape.column for shape in effect) for effect in result.effects}
    for pair in combinations(leading[:MOST_PAIRED], 2) if not result.spec.interactions else ():
        names = [problem.features[at] for at in sorted(pair)]
        if frozenset(names) not in present and widths[list(pair)].prod() <= MOST_NEW_TERMS:
            yield pair, " × ".join(names), {"terms": shapes.adding(terms, shapes.interaction(terms, *names))}
