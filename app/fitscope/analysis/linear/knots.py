"""Choosing how many knots each spline has, by validation."""

from collections.abc import Callable, Sequence

import numpy as np

from fitscope.analysis.metrics import simplest_best
from fitscope.analysis.problem import Problem
from fitscope.analysis.shaping import open_splines
from fitscope.data import shapes
from fitscope.data.roles.values import distinct
from fitscope.errors import InputError
from fitscope.progress import steps

COUNTS, FIRST_GUESS = (0, 1, 2, 3, 5, 8, 14), 2


def with_knots(problem: Problem, terms: Sequence[str], error: Callable[[tuple[str, ...]], float]) -> tuple[str, ...]:
    """One spline at a time, with the others as they stand. A tie goes to the fewer, down to a straight line."""
    most = {}
    for shape in open_splines(problem.features, terms):
        values = distinct(problem.training(problem.values[problem.features.index(shape.column)]))
        # Replicates would vouch for a curve that passes through each of a few values.
        most[shape] = min(values // 3, values - 2, len(problem.rows) // 6)
    chosen = {shape: min(FIRST_GUESS, limit) for shape, limit in most.items()}

    def given(counts: dict[shapes.Shape, int]) -> tuple[str, ...]:
        return shapes.mapped(terms, lambda own: own._replace(order=counts[own]) if own in counts else own)

    def tried(counts: dict[shapes.Shape, int]) -> float:
        try:
            return error(given(counts))
        except InputError:  # too many terms
            return np.inf

    for shape, limit in most.items():
        counts = [count for count in COUNTS if count <= limit]
        errors = [tried(chosen | {shape: count}) for count in steps("Choosing the knots", counts)]
        chosen[shape] = counts[simplest_best(errors)]
    return given(chosen)
