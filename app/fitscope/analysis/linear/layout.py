"""The design matrix whole, in the order in which a likelihood's fits read it again at every step."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.linear.design import OVERFLOW, Design, run_of
from fitscope.data.table import Table
from fitscope.errors import InputError, Remedy
from fitscope.linear.glm.cases import Cases
from fitscope.linear.levels.coded import Coded
from fitscope.memory import require_memory
from fitscope.progress import steps

RUN = 2**15  # rows that are sorted by part together
MOST_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Layout:
    cases: Cases
    order: np.ndarray  # each case's position among the plan's shares

    @property
    def nbytes(self) -> int:
        return self.cases.nbytes


def lay_out(_: Table, design: Design) -> Layout:
    problem, basis, shares = design.problem, design.basis, design.problem.plan.shares
    basis = basis.others if design.is_coded else basis
    family, count, width, holes = problem.family, len(shares.part), len(basis) + 1, design.holes + 1
    if (classes := len(family.target.levels)) > MOST_CLASSES:
        raise InputError(
            f"{family.target.name} has {classes:,} classes, and a linear model takes at most {MOST_CLASSES}.",
            Remedy("Use a forest", {"model": "forest"}),
        )
    way_out = "Choose fewer features, or use a forest."
    require_memory(8.0 * count * (width + len(holes) + 4 * classes + 4), f"{count:,} rows of {width:,} terms", way_out)
    order = np.concatenate([at + np.argsort(shares.part[at : at + RUN], kind="stable") for at in range(0, count, RUN)])
    rows, terms = shares.of(problem.rows)[order], np.empty((width + len(holes), count))
    terms[0] = 1
    for at in steps("Reading the rows", range(0, count, RUN)):
        basis.evaluate(problem.values, rows[at : at + RUN], terms[1:width, at : at + RUN])
    terms[width:] = np.isnan(terms[holes])
    terms[holes] = np.nan_to_num(terms[holes])
    assert family.likelihood is not None
    target = np.ascontiguousarray(family.outputs(family.certain(problem.y[rows])))
    weights = None if shares.weights is None else shares.weights[order]
    offset = None if problem.exposure is None else np.log(problem.exposure[rows])
    cases = Cases(
        family.likelihood,
        Coded(terms, design.basis.levels_at(problem.values, rows), run_of(design.basis)) if design.is_coded else terms,
        holes,
        target,
        weights,
        offset,
        shares.part[order].astype(np.int32),
        len(problem.plan.splits.parts),
    )
    with np.errstate(over="ignore", invalid="ignore"):
        if not np.isfinite(cases.sums[1]).all():
            raise InputError(OVERFLOW)
    return Layout(cases, order)
