"""How much each row pulls on a linear fit, and how much the terms overlap."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.linear.result import LinearResult
from fitscope.errors import NotApplicable

ALL_LEVERAGE = 1 - 1e-10  # such a row has no residual, and so no Cook's distance


@dataclass(frozen=True)
class Influence:
    leverage: np.ndarray
    studentised: np.ndarray  # each residual in units of its own standard error
    cook: np.ndarray
    parameters: float
    df_resid: float


def influence(result: LinearResult) -> Influence:
    if len(result.outputs) > 1:
        raise NotApplicable("With more than two classes, a row has no single residual.")
    hat = result.hat()
    leverage = np.concatenate([hat.leverage(block) for _, block in result.design.blocks(result.solution.fill)])
    leverage *= 1 if result.working_weights is None else result.working_weights
    parameters = max(float(leverage.sum()), 1.0)
    df_resid = len(leverage) - parameters
    if df_resid < 2 or not result.spread:
        raise NotApplicable("The fit passes through every row, so no row has more influence than another.")
    room = np.where(leverage <= ALL_LEVERAGE, 1 - leverage, np.nan)
    studentised = result.residuals / (result.spread * np.sqrt(len(leverage) / df_resid * room))
    return Influence(leverage, studentised, studentised**2 * leverage / (room * parameters), parameters, df_resid)


def correlations(result: LinearResult, count: int) -> np.ndarray:
    """Between the first `count` terms."""
    if count >= len(result.problem.rows) - 1:
        raise NotApplicable("With more terms than rows, every term is a combination of the others.")
    system = result.fitter.system
    gram, scaling = system.gram(np.arange(count)), system.scaling
    if not scaling.intercept:
        mean = (scaling.mean[:-1] * scaling.gain)[:count]
        gram = gram - np.outer(mean, mean)
    np.fill_diagonal(gram, 1)
    return gram


def precision(correlation: np.ndarray) -> np.ndarray:
    """The inverse, whose diagonal holds the variance inflation factors. Exact overlap gives about 10¹⁴."""
    values, vectors = np.linalg.eigh(correlation)
    return (vectors / np.maximum(values, 1e-14)) @ vectors.T
