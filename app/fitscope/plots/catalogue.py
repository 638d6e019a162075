"""Which plots each model shows."""

from fitscope.analysis.result import Result
from fitscope.plots.forest.confusion import CONFUSION
from fitscope.plots.forest.importance import IMPORTANCE
from fitscope.plots.forest.margins import MARGINS
from fitscope.plots.forest.noise import NOISE
from fitscope.plots.forest.sweep import SWEEP
from fitscope.plots.forest.theory import THEORY
from fitscope.plots.forest.tree import TREE, TREE_FIT
from fitscope.plots.forest.trees import TREES
from fitscope.plots.general.fit import FIT
from fitscope.plots.general.normality import HISTOGRAM, QUANTILES
from fitscope.plots.general.residuals import RESIDUALS
from fitscope.plots.linear.coefficients import COEFFICIENTS
from fitscope.plots.linear.degrees import DEGREES
from fitscope.plots.linear.geometry import GEOMETRY
from fitscope.plots.linear.inflation import INFLATION
from fitscope.plots.linear.leverage import LEVERAGE
from fitscope.plots.linear.path import PATH
from fitscope.plots.linear.surface import SURFACE
from fitscope.plots.linear.validation import VALIDATION
from fitscope.plots.plot import Plot


def fit_plots(result: Result | None) -> tuple[Plot, ...]:
    if result is None:
        return (FIT,)
    if result.spec.is_penalised:
        return FIT, PATH, GEOMETRY, VALIDATION
    if result.spec.is_polynomial:
        return FIT, DEGREES, RESIDUALS, COEFFICIENTS
    if result.spec.is_linear:
        return FIT, RESIDUALS, COEFFICIENTS, SURFACE
    return FIT, TREES, IMPORTANCE, MARGINS if result.problem.classifies else RESIDUALS


def diagnostic_plots(result: Result | None) -> tuple[Plot, ...]:
    if result is None or result.spec.is_linear:
        return RESIDUALS, QUANTILES, HISTOGRAM, LEVERAGE, INFLATION, DEGREES
    return THEORY, TREE, TREE_FIT, CONFUSION if result.problem.classifies else HISTOGRAM, SWEEP, NOISE
