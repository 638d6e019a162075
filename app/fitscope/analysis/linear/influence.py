"""How much each row pulls on a linear fit, and how much the terms overlap."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from fitscope.analysis.linear.result import LinearResult
from fitscope.data.terms import Number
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


def could_pull(result: LinearResult, cook: float) -> bool:
    """Whether any row might have so large a Cook's distance. On a long table, the terms' ranges can rule that out."""
    basis, domain = result.design.basis, result.problem.domain
    if len(result.problem.rows) < 1000 * len(basis) or not all(isinstance(term, Number) for term in basis):
        return True
    hat, weight = result.hat(), 1 if result.working_weights is None else result.working_weights.max()
    ends = np.abs(np.array([domain.low, domain.high])[:, basis.source] - basis.centre).max(axis=0) / basis.scale
    ends = np.append(1, ends)[hat.kept]
    leverage = weight * ends @ np.abs(hat.cov_factor @ hat.cov_factor.T) @ ends
    return not (leverage < 0.1 and 1.3 * leverage * np.abs(result.residuals).max() ** 2 < cook * result.spread**2)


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
    factor, failed = lapack.dpotrf(correlation)
    if not failed and factor.diagonal().min(initial=1) > 1e-4:
        upper = np.triu(lapack.dpotri(factor)[0])
        return upper + np.triu(upper, 1).T
    values, vectors = np.linalg.eigh(correlation)
    return (vectors / np.maximum(values, 1e-14)) @ vectors.T
