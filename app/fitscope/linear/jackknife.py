"""The cluster jackknife, CR3: how far the fit moves when each group of rows is left out. HC3 has one row a group.

Terms come in coordinates where they are orthonormal, so leaving out a group with terms Z and residuals e moves the
coefficients by (I − ZZᵀ)⁻¹Ze.
"""

from collections.abc import Iterable

import numpy as np

ALONE = 1 - 1e-8  # a leverage above this means that one group decides a direction by itself


def meat(batches: Iterable[tuple[np.ndarray, np.ndarray]], own: float, shared: float) -> np.ndarray:
    """Each batch has groups of one size: terms × groups × rows, and groups × rows of residuals.

    A direction that one group decides leaves no residual to go by. It is given the variance that noise of each row's
    `own`, and noise `shared` by its group, would give it.
    """
    total = np.zeros(())
    for terms, residuals in batches:
        leverage = np.einsum("pgn,pgn->g", terms, terms)
        if (is_heavy := leverage > 0.99).any():
            total = total + sum(_alone(terms[:, at], residuals[at], own, shared) for at in np.flatnonzero(is_heavy))
            terms, residuals, leverage = terms[:, ~is_heavy], residuals[~is_heavy], leverage[~is_heavy]
        moves = terms[..., 0] * (residuals[:, 0] / (1 - leverage)) if terms.shape[2] == 1 else _moves(terms, residuals)
        total = total + moves @ moves.T
    return total


def _moves(terms: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Solved in the smaller of the two spaces."""
    by_group, (count, _, size) = terms.transpose(1, 0, 2), terms.shape
    if size < count:
        adjusted = np.linalg.solve(np.eye(size) - by_group.mT @ by_group, residuals[..., None])
        return (by_group @ adjusted)[..., 0].T
    return np.linalg.solve(np.eye(count) - by_group @ by_group.mT, by_group @ residuals[..., None])[..., 0].T


def _alone(terms: np.ndarray, residuals: np.ndarray, own: float, shared: float) -> np.ndarray:
    directions, lengths, rows = np.linalg.svd(terms, full_matrices=False)
    is_alone = lengths**2 > ALONE
    move = directions @ np.where(is_alone, 0, lengths * (rows @ residuals) / np.maximum(1 - lengths**2, 1 - ALONE))
    alone = directions[:, is_alone]
    common = alone @ rows[is_alone].sum(axis=1)
    return np.outer(move, move) + own * alone @ alone.T + shared * np.outer(common, common)


def absorb(columns: Iterable[np.ndarray], share: np.ndarray, cell: np.ndarray) -> None:
    """Change terms and residuals, in place, so that the jackknife gives what it would with the levels' dummies too.

    A `cell` is the rows of one level in one group, and each row has a `share` of its level's weight.
    """
    shares, roots = np.bincount(cell, share), np.sqrt(share)
    room = np.where(shares > ALONE, np.inf, 1 - shares)
    growth = (room**-0.5 - 1) / shares.clip(1e-300)
    for own in columns:
        own += roots * (growth * np.bincount(cell, roots * own))[cell]
