"""Bias against variance as the penalty grows, where the true function is known."""

from dataclasses import replace

import numpy as np

from fitscope.analysis.family import Gaussian
from fitscope.analysis.linear.penalised import PenalisedResult
from fitscope.analysis.resample import decomposition_by_penalty
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.linear.path import axis_of, penalty_line, scale_for
from fitscope.plots.marks import Line
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import alike


@plot(
    "Bias and variance",
    Cost.SLOW,
    suits=lambda result: isinstance(result, PenalisedResult) and type(result.family) is Gaussian,
    needs_truth=True,
    is_at_hand=lambda scene: decomposition_by_penalty in scene.result_as(PenalisedResult).fitter.shared,
)
def tradeoff_plot(scene: Scene) -> Chart:
    """A penalty buys less variance with more bias. Drag to set λ.

    The sandbox's noise is drawn afresh 100 times, and the model is fitted to each draw. Variance is how much those fits
    differ from each other, and bias how far their average lies from the truth. With the noise they add up to the error
    on a new row. A penalty lowers the one and raises the other, so it cannot help where bias is the trouble.
    """
    result, recipe = scene.result_as(PenalisedResult), scene.state.source.recipe
    assert recipe is not None
    scale, x = scale_for(replace(scene, view=replace(scene.view, path_axis="penalty"))), result.curve.penalties[::-3]
    parts = result.fitter.shared(decomposition_by_penalty, lambda: decomposition_by_penalty(result, recipe, x))
    total = parts.bias2 + parts.variance + parts.noise
    lines = [
        Line(x, parts.bias2, colour="second", name="bias²", legend=True),
        Line(x, parts.variance, name="variance", legend=True),
        Line(x, 0 * x + parts.noise, 1, dashed=True, colour="muted", name="noise", legend=True),
        Line(x, total, colour="text", name="their sum", legend=True, lingers=True),
    ]
    rule, handle = penalty_line(scale, result.penalty)
    here = [float(np.interp(np.log(handle.x), np.log(x), line.y)) for line in lines]
    bias2, variance, noise, whole = alike(here, here[-1] / 10)
    y = Axis.around("mean squared error", 0, 1.1 * total)
    panel = Panel(axis_of(scale), y, [*lines, rule], handle=replace(handle, anywhere=True))
    return Chart([panel], f"{bias2} + {variance} + {noise} = {whole}")
