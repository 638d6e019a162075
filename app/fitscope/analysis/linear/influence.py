"""How much each row pulls on a linear fit, and how much the terms overlap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from fitscope.analysis.linear.predictor import Uncertainty
from fitscope.analysis.linear.result import LinearResult
from fitscope.errors import NotApplicable
from fitscope.linear.tuning import Fits

ALL_LEVERAGE = 1 - 1e-10  # such a row has no residual, and so no Cook's distance


@dataclass(frozen=True)
class Influence:
    leverage: np.ndarray
    studentised: np.ndarray  # each residual in units of its own standard error
    cook: np.ndarray
    parameters: float
    freedom: float


def influence(result: LinearResult[Any]) -> Influence:
    hat = result.uncertainty or result.using(lambda fits: _penalised_hat(result, fits))
    leverage = np.concatenate([hat.leverage(block) for _, block in result.design.blocks(result.weights.fill)])
    parameters = max(float(leverage.sum()), 1.0)
    freedom = len(leverage) - parameters
    if freedom < 2 or not result.training_error:
        raise NotApplicable("The fit passes through every row, so no row has more influence than another.")
    room = np.where(leverage <= ALL_LEVERAGE, 1 - leverage, np.nan)
    studentised = result.residuals / np.sqrt(result.training_error * len(leverage) / freedom * room)
    return Influence(leverage, studentised, studentised**2 * leverage / (room * parameters), parameters, freedom)


def correlations(result: LinearResult[Any], count: int) -> np.ndarray:
    """Between the first `count` terms."""
    if count >= len(result.problem.rows) - 1:
        raise NotApplicable("With more terms than rows, every term is a combination of the others.")
    system = result.using(lambda fits: fits.system)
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


def _penalised_hat(result: LinearResult[Any], fits: Fits[Any]) -> Uncertainty:
    """The fit is a ridge regression on the terms in use, as far as a small change in one row goes."""
    terms, scaling = np.flatnonzero(result.standardised), fits.system.scaling
    if len(terms) >= scaling.count - 2:
        raise NotApplicable("With as many terms as rows, every row has nearly all the leverage that it could have.")
    ridge = result.penalty if result.spec.model == "ridge" else result.spec.ridge_penalty
    gram = fits.system.gram(terms) + max(ridge, 1e-12) * np.eye(len(terms))
    inverse = linalg.solve_triangular(linalg.cholesky(gram), np.eye(len(terms)))
    return Uncertainty(np.append(0, terms + 1), scaling.spread(terms, inverse), np.nan, 0)
