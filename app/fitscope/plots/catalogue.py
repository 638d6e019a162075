"""The plots by the keys that kinds of model know them by, and those that each tab shows."""

from dataclasses import replace

from fitscope.plots.comparing import comparison, learning, resampling
from fitscope.plots.forest import confusion, importance, margins, noise, sweep, theory, tree, trees
from fitscope.plots.general import columns, fit, normality, profiler, residuals
from fitscope.plots.linear import coefficients, degrees, geometry, inflation, leverage, path, surface, validation
from fitscope.plots.plot import Plot, Scene
from fitscope.project.view import Tab

PLOTS = {plot.key: plot for plot in (
    fit.FIT, residuals.RESIDUALS, normality.QUANTILES, normality.HISTOGRAM, coefficients.COEFFICIENTS, degrees.DEGREES,
    geometry.GEOMETRY, inflation.INFLATION, leverage.LEVERAGE, path.PATH, surface.SURFACE, validation.VALIDATION,
    confusion.CONFUSION, importance.IMPORTANCE, margins.MARGINS, noise.NOISE, sweep.SWEEP, theory.THEORY, tree.TREE,
    tree.TREE_FIT, trees.TREES,
)}  # fmt: skip
PLOTS["degrees_of_curve"] = replace(degrees.DEGREES, suits=lambda result: result.spec.is_polynomial)
_FOR_EVERY_MODEL = {
    Tab.DATA: (columns.HEAT_MAP, columns.AGAINST_TARGET),
    Tab.PROFILER: (profiler.PROFILER,),
    Tab.COMPARE: (comparison.OVERLAY, learning.LEARNING, resampling.RESAMPLING),
}


def plots_of(tab: Tab, scene: Scene) -> tuple[Plot, ...]:
    if tab in _FOR_EVERY_MODEL:
        plots: tuple[Plot, ...] = _FOR_EVERY_MODEL[tab]
    elif (result := scene.fit) is None:
        plots = (fit.FIT if tab == Tab.FIT else residuals.RESIDUALS,)
    else:
        keys = result.spec.kind.fit_plots if tab == Tab.FIT else result.spec.kind.diagnostic_plots
        plots = tuple(PLOTS[key] for key in keys if PLOTS[key].suits(result))
    return tuple(plot for plot in plots if plot.key == scene.view.enlarged) or plots
