"""From the terms that a user writes to a spec's options, and which of them a table can bear."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fitscope.analysis.problem import Problem
from fitscope.analysis.spec import Spec
from fitscope.data import shapes
from fitscope.data.curves import seasons
from fitscope.data.kinds import Kind
from fitscope.data.roles.values import present
from fitscope.data.shapes import Effect, Shape
from fitscope.data.table import Table
from fitscope.errors import InputError, Remedy
from fitscope.wording import counted, listed


def spelled(table: Table, options: dict[str, Any]) -> dict[str, Any]:
    """Checked, with columns as the table spells them. Terms among the features go to `terms`."""

    def effect(text: str) -> Effect:
        found = shapes.parse(table.spelling(text), table.kinds)
        return tuple(shape._replace(column=table.spelling(shape.column)) for shape in found)

    terms = options.get("terms") or ()
    asked = [effect(str(text)) for text in ([terms] if isinstance(terms, str) else terms)]
    table.require(shape.column for own in asked for shape in own)
    spec = Spec(**options | {"terms": ()}).renamed(table.spelling)
    found = {name: getattr(spec, name) for name in options}
    if spec.target is not None and spec.target not in table.kinds:
        first, *others = effect(spec.target)
        if others or first.form not in ("line", "log"):
            raise InputError(
                f"The target can be a column or its logarithm, but not {spec.target}. Add a formula column."
            )
        found |= {"target": first.column} | ({"log_target": True} if first.form == "log" else {})
    if spec.features and not table.kinds.keys() >= set(spec.features):
        given = list(map(effect, spec.features))
        found["features"] = tuple(dict.fromkeys(shape.column for own in given for shape in own))
        shaped = {shape.column for own in given for shape in own if own != (Shape(shape.column),)}
        asked += [own for own in given if own[0].column in shaped]
    return found | ({"terms": tuple(map(shapes.written, asked))} if asked or "terms" in options else {})


def fixed_terms(table: Table, problem: Problem, terms: Sequence[str]) -> tuple[str, ...]:
    """With the codes that were taken for labels, so that naming the features changes nothing."""
    return shapes.reshaped(terms, *(Shape(name, "category") for name in problem.labels(table)))


def checked_terms(problem: Problem, terms: Sequence[str]) -> tuple[str, ...]:
    """A logarithm becomes log(1 + x) where there are zeros."""
    place = {name: at for at, name in enumerate(problem.features)} if terms else {}

    def checked(shape: Shape) -> Shape:
        if shape.column not in place or shape.form == "line":
            return shape
        kind, values = problem.columns[place[shape.column]].kind, problem.values[place[shape.column]]
        if why := objection(shape, kind, values, problem.rows):
            straight = shapes.reshaped(shapes.without(terms, lambda own: shape in own), Shape(shape.column))
            remedies = [Remedy(f"Use {shape.column} as it is", {"terms": straight})]
            if shape.part[1] == "log" and kind is Kind.NUMBER:
                rows = problem.rows[values[problem.rows] < 0]
                remedies.append(Remedy("Leave those rows out", leave_out=tuple(rows.tolist())))
            raise InputError(f"{shape} cannot be made: {why}.", *remedies)
        rows = np.concatenate([problem.rows, problem.plan.held_out])
        return shape._replace(form="log1p") if shape.form == "log" and (values[rows] == 0).any() else shape

    return shapes.mapped(terms, checked)


def objection(shape: Shape, kind: Kind, values: np.ndarray, rows: np.ndarray) -> str:
    """Why those rows of a column cannot take that shape, with the way out; or nothing."""
    name, own = shape.column, values[rows]
    if shape.form == "category":
        return f"{name} holds dates. For its months or weekdays, use season({name})" if kind is Kind.DATE else ""
    if shape.form == "season":
        if kind is not Kind.DATE:
            return f"{name} holds no dates. For months or weekdays that are numbered, use category({name})"
        return "" if seasons(name, np.unique(present(own))) else f"no cycle of the calendar comes round twice in {name}"
    if kind is Kind.CATEGORY or (kind is Kind.DATE and shape.part[1] == "log"):
        return f"{name} holds {'labels' if kind is Kind.CATEGORY else 'dates'}. Use it as it is"
    if shape.part[1] == "log":
        negative = rows[own < 0]
        where = f"{counted(len(negative), 'row')} ({listed(negative + 1)})"
        return f"{name} is negative in {where}. Use a spline, or leave those rows out" if len(negative) else ""
    needed = max((shape.order or 0) + (2 if shape.form == "spline" else 1), 3)
    if len(np.unique(present(own[:2000]))) >= needed or (count := len(np.unique(present(own)))) >= needed:
        return ""
    way_out = "Use a straight line" if count < 3 else "Use a simpler curve, or labels"
    return f"it needs {needed} different values, and {name} has {count}. {way_out}"


def open_splines(features: Iterable[str], terms: Sequence[str]) -> list[Shape]:
    """Those whose number of knots is still to be chosen."""
    effects = shapes.effects_among(list(features), terms) if terms else []
    return [own[0] for own in effects if len(own) == 1 and own[0].form == "spline" and own[0].order is None]
