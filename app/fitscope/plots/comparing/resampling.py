"""How much the current model depends on the luck of its rows, and on their number."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fitscope.analysis import resample
from fitscope.analysis.linear.penalised import LassoResult
from fitscope.analysis.plot_data import slices
from fitscope.analysis.resample import learning_curve
from fitscope.plots.chart import Axis, Chart, Option, Panel
from fitscope.plots.common import leading, ranking, room_for, term_colours
from fitscope.plots.general import along
from fitscope.plots.marks import Line, Mark, Points
from fitscope.plots.plot import Cost, Scene, plot
from fitscope.wording import number


@plot("Resample", Cost.SLOW, "resample", "against", "brush", "enlarged")
def resampling_plot(scene: Scene) -> Iterator[Chart]:
    """The current model refitted on rows drawn with replacement. The spread of the curves is its variance.

    Each faint curve is the fit that slightly different rows would have given. Where they lie close together the fit can
    be relied on, and where they fan out it owes much to luck.
    """
    recipe, modes = scene.state.source.recipe, {"curves": "refits"}
    if recipe and recipe.has_normal_noise:
        modes["split"] = "bias and variance"
    if isinstance(scene.result, LassoResult):
        modes["chosen"] = "terms chosen"
    mode = scene.view.resample if scene.view.resample in modes else "curves"
    options = [Option("resample", "What to show of the refits.", mode, tuple(modes.items()))] if len(modes) > 1 else []
    for drawn in {"curves": _curves, "split": _split, "chosen": _chosen}[mode](scene):
        yield replace(drawn, options=options)


def _curves(scene: Scene) -> Iterator[Chart]:
    result = scene.result
    problem, feature = result.problem, along.shown_feature(scene, always=True) or 0
    column, x = problem.columns[feature], slices.grid_of(problem, feature, 121, margin=0.06)
    rows, curves = slices.varying(problem, slices.point_of(problem), {feature: x}), []
    points, y = along.backdrop(scene, feature)

    own = Line(
        x, along.curve_of(scene, result.predictor.expect(rows).value), colour="text", name="all rows", legend=True
    )
    for count, other in enumerate(resample.bootstrap(result), 1):
        curves.append(along.curve_of(scene, other.family.expected(result.predict_by(other, rows))))
        if count in (1, 3) or count % 10 == 0:
            refits = Line(x, np.array(curves), 1, opacity=0.3, name=f"{count} bootstrap refits", legend=True)
            yield Chart([Panel(Axis.of_column(column, x, pad=0), y, [*points, refits, own])])


def _split(scene: Scene) -> Iterator[Chart]:
    assert scene.state.source.recipe is not None
    parts = resample.decomposition(scene.result, scene.state.source.recipe)
    values = np.array([parts.bias2, parts.variance, parts.noise])
    panel = ranking(
        Axis.around("mean squared error", 0, values), ["bias²", "variance", "noise"], values, [1, 0, "muted"]
    )
    yield Chart([panel], f"{' + '.join(number(value, 3) for value in values)} = {number(values.sum(), 3)} on a new y.")


def _chosen(scene: Scene) -> Iterator[Chart]:
    result = scene.result_as(LassoResult)
    shares = np.array(list(resample.selection_shares(result).values()))
    shown = np.argsort(-shares, kind="stable")[: room_for(scene, "resampling", 10)]
    names, axis = (
        [result.term_names[term] for term in shown],
        Axis("bootstrap refits that chose it", 0, 1.03, "percent"),
    )
    panel = ranking(axis, names, shares[shown], term_colours(result)[shown].tolist())
    yield Chart([panel], leading(len(shown), len(shares), "terms"))


@plot("Learning curve", Cost.SLOW)
def learning_plot(scene: Scene) -> Iterator[Chart]:
    """The current model on ever more rows. If validation error is still falling at the right, more data would help.

    The model is fitted to a few rows, then to more. The grey line is its error on those rows, and the blue one on
    others. A wide gap is overfitting, which more rows would close. If the lines have met and are flat, only better
    features or a more supple model can help.
    """
    result = scene.result
    for curve in learning_curve(result):
        marks: list[Mark] = []
        for name, y, colour in (("training", curve.training, "muted"), ("validation", curve.validation, "accent")):
            marks += [
                Line(curve.rows, y, colour=colour, name=name, legend=True),
                Points(curve.rows, y, size=6, colour=colour),
            ]
        x = Axis.around("rows learned from", curve.rows, len(result.problem.rows), style="log")
        ceiling = 4 * curve.validation.min()
        yield Chart(
            [
                Panel(
                    x,
                    Axis.around(str(result.family.criterion), 0, curve.training, curve.validation.clip(None, ceiling)),
                    marks,
                )
            ]
        )
