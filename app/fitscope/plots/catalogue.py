"""Which plots each model shows."""

from fitscope.analysis.result import Result
from fitscope.plots.coefficients import COEFFICIENTS
from fitscope.plots.confusion import CONFUSION
from fitscope.plots.degrees import DEGREES
from fitscope.plots.fit import FIT
from fitscope.plots.geometry import GEOMETRY
from fitscope.plots.importance import IMPORTANCE
from fitscope.plots.inflation import INFLATION
from fitscope.plots.leverage import LEVERAGE
from fitscope.plots.margins import MARGINS
from fitscope.plots.noise import NOISE
from fitscope.plots.normality import HISTOGRAM, QUANTILES
from fitscope.plots.path import PATH
from fitscope.plots.plot import Plot
from fitscope.plots.residuals import RESIDUALS
from fitscope.plots.surface import SURFACE
from fitscope.plots.sweep import SWEEP
from fitscope.plots.theory import THEORY
from fitscope.plots.tree import TREE, TREE_FIT
from fitscope.plots.trees import TREES
from fitscope.plots.validation import VALIDATION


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
