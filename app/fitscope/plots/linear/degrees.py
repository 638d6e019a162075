"""Training and validation error against the polynomial's degree."""

import numpy as np

from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.plot_data.degrees import degree_errors
from fitscope.plots.chart import Axis, Change, Chart, Panel
from fitscope.plots.marks import Line, Mark, Points, Rule
from fitscope.plots.plot import Cost, Scene, plot


@plot("Error against degree", Cost.SLOW, suits=lambda result: not all(own.levels for own in result.problem.columns))
def degrees_plot(scene: Scene) -> Chart:
    """Training error always falls with the degree. Where validation error turns up, overfitting begins.

    A higher degree lets the curve bend more. The grey line is the error on the rows that it learned from, which
    flatters it. The blue line is the error on rows that it had not seen: choose the degree where that is lowest, or a
    lower one that does as well.
    """
    result = scene.result_as(LinearResult)
    errors = degree_errors(result)
    x = errors.degrees.astype(float)
    marks: list[Mark] = [Rule(x=result.spec.degree, colour="text", width=1.5)]
    for name, values, colour in (("training", errors.training, "muted"), ("validation", errors.validation, "accent")):
        marks += [Line(x, values, colour=colour, name=name, legend=True), Points(x, values, size=6, colour=colour)]
    # Overfitting can reach any height, which would flatten the part that matters.
    ceiling = 30 * max(errors.validation[0], errors.validation.min())
    y = Axis.around(
        str(result.family.criterion),
        errors.training.clip(1e-9 * ceiling),
        errors.validation.clip(None, ceiling),
        style="log",
    )

    def pick(at: tuple[float, float], _: str) -> Change:
        return Change({"degree": int(np.clip(round(at[0]), 1, len(x)))})

    panel = Panel(Axis("degree", 0.5, len(x) + 0.5, "whole"), y, marks, click=pick)
    judged = f", with each value of {errors.by_value} left out in turn" if errors.by_value else ""
    return Chart([panel], f"Best: {errors.best}{judged}. Click a degree.")
