"""The normal equations: why they can have no single solution, how λ gives them one, and what solving costs."""

from dataclasses import replace

import numpy as np

from fitscope.analysis.linear.penalised import RidgeResult
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.plot_data.equations import MOST_SOLVED, eigenvalues, operations
from fitscope.analysis.result import Result
from fitscope.plots.chart import Axis, Change, Chart, Handle, Option, Panel
from fitscope.plots.marks import Line, Mark, Points, Rule
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import listed, number

VIEWS = (("eigenvalues", "eigenvalues"), ("cost", "cost"))
WEAK = 0.05  # an eigenvalue; terms that do not overlap give 1


def _has_equations(result: Result) -> bool:
    terms = len(result.design.basis) if isinstance(result, LinearResult) and not result.family.likelihood else 0
    return terms > 1 and min(terms, len(result.problem.rows)) <= MOST_SOLVED


def _is_known(scene: Scene) -> bool:
    return eigenvalues in scene.result_as(LinearResult).fitter.shared


@plot("Normal equations", Cost.SLOW, "equations", suits=_has_equations, is_at_hand=_is_known)
def equations_plot(scene: Scene) -> Chart:
    """The eigenvalues of XᵀX: how much the rows say about each mix of the terms.

    Least squares solves one equation for each term. Each dot is a mix of the terms, and lies further right the more the
    rows vary in that mix. A dot far to the left is a mix that the rows barely tell apart, as when two columns overlap,
    and its coefficient is unsteady. One at 0 leaves no single solution, which always happens with more terms than rows.
    Ridge adds λ to every dot, which matters most to the leftmost.
    """
    result, is_cost = scene.result_as(LinearResult), scene.view.equations == "cost"
    option = Option("equations", "Their eigenvalues, or the work of solving them.", VIEWS[is_cost][0], VIEWS)
    return replace(_cost(result) if is_cost else _spectrum(result), options=[option])


def _spectrum(result: LinearResult) -> Chart:
    found, is_ridge = result.fitter.shared(eigenvalues, lambda: eigenvalues(result)), isinstance(result, RidgeResult)
    values, lift = found.values, result.penalty if is_ridge else result.spec.ridge_penalty
    is_zero, y = values == 0, -np.arange(len(values), dtype=float)
    floor = min(values[~is_zero].min(initial=1), 0.01) / 30
    size, handle = float(np.clip(260 / len(values), 3, 9)), None
    marks: list[Mark] = [Points(values[~is_zero], y[~is_zero], size=size, name="eigenvalue", legend=True, lingers=True)]
    if is_zero.any():
        marks.append(Points(0 * y[is_zero] + floor, y[is_zero], size=size, colour="warning", name="zero", legend=True))
        marks.append(Rule(x=floor, label="exactly 0", colour="warning", dashed=True))
    if lift:
        lifted = np.maximum(values + lift, floor)
        steps = np.column_stack([values.clip(floor), lifted, y * np.nan]).ravel()
        marks.insert(0, Line(steps, np.repeat(y, 3), 1, colour="second", opacity=0.5))
        marks.append(Points(lifted, y, size=0.7 * size, colour="second", name="with λ", legend=True))
    if is_ridge:
        marks.append(Rule(x=max(lift, floor), label=f"λ = {number(lift, 3)}", width=1.5, grip=True, colour="text"))
        handle = Handle(lambda at, _: Change({"penalty": at[0]}), max(lift, floor), anywhere=True)
    x = Axis.around(
        "eigenvalue of XᵀX/N", floor if is_zero.any() else 10 * floor, 3 * values[0], lift + values[0], style="log"
    )
    mix = listed(result.term_names[term] for term in found.weakest)
    if zeros := int(is_zero.sum()):
        said = (
            f"{zeros:,} of {len(values):,} {'is' if zeros == 1 else 'are'} 0, so least squares has no single solution."
        )
    else:
        said = f"The smallest is {number(values[-1], 2)}" + (f", a mix of {mix}." if mix and values[-1] < WEAK else ".")
    said += f" λ lifts {'them' if zeros > 1 else 'it'} to {number(values[-1] + lift, 2)}." if lift else ""
    rows = Axis("", y[-1] - 0.06 * len(y) - 0.3, 0.14 * len(y) + 0.3, "hidden")
    return Chart([Panel(x, rows, marks, handle=handle)], said)


def _cost(result: LinearResult) -> Chart:
    terms = len(result.design.basis)
    x, here = np.linspace(0, 2.1 * terms, 60), np.array([terms, 2.0 * terms])
    marks = [Line(x, operations(x), name="terms³ ÷ 3"), Points(here, operations(here), size=9, colour="text")]
    now = number(float(f"{operations(terms):.2g}"))
    panel = Panel(Axis.around("terms", x, style="whole"), Axis.around("operations to solve", operations(x)), marks)
    return Chart([panel], f"These {terms:,} terms take about {now}. Twice as many would take eight times that.")
