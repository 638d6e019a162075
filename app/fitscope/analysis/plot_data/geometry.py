"""Ridge versus lasso, in the plane of two standardised coefficients with the others held at their fitted values."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fitscope.analysis.linear.penalised import PenalisedResult
from fitscope.analysis.plot_data.bowls import CIRCLE, Bowl
from fitscope.analysis.plot_data.planes import planes_of
from fitscope.data.terms import Dummy
from fitscope.errors import NotApplicable


@dataclass(frozen=True)
class Side:
    name: str
    is_fitted: bool
    region: np.ndarray
    solution: np.ndarray
    touching: np.ndarray  # the contour through the solution
    trace: np.ndarray  # the solution as the budget grows from nothing


@dataclass(frozen=True)
class Geometry:
    pair: tuple[int, int]
    centre: np.ndarray
    contours: list[np.ndarray]
    sides: tuple[Side, Side]


def pair_of(result: PenalisedResult, first: str | None, second: str | None) -> tuple[int, int]:
    """The terms of these names, with a telling one for any that the fit does not have."""
    names = result.slope_names
    chosen = [names.index(name) if name in names else None for name in (first, second)]
    if chosen[0] is not None and chosen[1] is not None and first != second:
        return chosen[0], chosen[1]
    spare = [term for term in telling_pair(result) if term not in chosen]
    across = spare.pop(0) if chosen[0] is None else chosen[0]
    return across, spare[0] if chosen[1] is None or chosen[1] == across else chosen[1]


def geometry(result: PenalisedResult, pair: tuple[int, int]) -> Geometry:
    bowl, own = planes_of(result).loss(pair), planes_of(result).at[list(pair)]
    if bowl is None:
        first, second = (result.slope_names[term] for term in pair)
        raise NotApplicable(f"{first} and {second} have no single best point together. Choose another pair.")
    lasso, share = result.norm == 1, _share(result, bowl, own)
    shares = np.append(np.linspace(0, 1, 60), share)
    discs = bowl.on_discs(shares * np.hypot(*bowl.centre))
    diamonds = bowl.on_diamonds(shares * np.abs(bowl.centre).sum())

    def side(name: str, fitted: bool, points: np.ndarray, straight: float, round_: float) -> Side:
        solution = own if fitted else points[-1]
        touching = bowl.contour(float(bowl.height(solution)))
        return Side(name, fitted, _region(solution, straight, round_), solution, touching, points[:-1].T)

    blend = result.spec.ridge_penalty
    sides = (
        side("ridge", not lasso, discs, 0, 1),
        side("elastic net" if blend else "lasso", lasso, diamonds, result.penalty if blend else 1, blend),
    )
    origin = float(bowl.height(np.zeros(2)))
    return Geometry(pair, bowl.centre, [bowl.contour(origin * step**2) for step in (0.2, 0.4, 0.6, 0.8, 1)], sides)


def telling_pair(result: PenalisedResult) -> tuple[int, int]:
    """Two weighty terms, one about half the other, so that the lasso meets a corner. They are the same at every λ."""

    def choose() -> tuple[int, int]:
        curve, basis = result.curve, result.design.basis
        best, loosest = (np.abs(curve.path.standardised(own)) for own in (curve.choose("min"), curve.penalties[-1]))
        size = best + 1e-3 * loosest * (best.max() or 1) / (loosest.max() or 1) + 1e-300
        size = size * np.resize([0.4 if isinstance(term, Dummy) else 1 for term in basis], len(size))
        planes, kept = planes_of(result), curve.path.standardised(curve.choose("1se")) != 0

        def merit(pair: tuple[int, int]) -> float:
            gram, (first, second) = planes.gram(np.array(pair)), size[list(pair)]
            overlap = gram[0, 1] ** 2 / (gram[0, 0] * gram[1, 1] or 1)
            weight = first / size.max() - abs(second / first - 0.55) + 0.3 * (kept[pair[0]] and not kept[pair[1]])
            return weight - 2 * overlap**2 - 9 * (overlap > 1 - 1e-6)

        return max(combinations(np.argsort(-size, kind="stable")[:6].tolist(), 2), key=merit)

    return result.fitter.shared(telling_pair, choose)


def penalty_after(result: PenalisedResult, pair: tuple[int, int], growth: float) -> float:
    """The λ at which the pair's region is larger by `growth`. Shrinking as λ falls counts as growing."""

    def travelled() -> np.ndarray:
        path = result.curve.path
        own = np.array([path.standardised(penalty)[list(pair)] for penalty in result.curve.penalties])
        radii = np.linalg.norm(own, result.norm, axis=1)
        return np.cumsum(np.abs(np.diff(radii, prepend=0)) + 1e-3 * (radii.max() or 1))

    steps, lengths = -np.log(result.curve.penalties), result.fitter.shared((penalty_after, pair), travelled)
    here = np.interp(-np.log(max(result.penalty, 1e-300)), steps, lengths)
    return float(np.exp(-np.interp(here + growth, lengths, steps)))


def _share(result: PenalisedResult, bowl: Bowl, own: np.ndarray) -> float:
    """The fitted pair's size as a share of the centre's, by the model's own norm."""
    return min(float(np.linalg.norm(own, result.norm) / np.linalg.norm(bowl.centre, result.norm)), 1.0)


def _region(solution: np.ndarray, straight: float, round_: float) -> np.ndarray:
    """The outline of straight·Σ|w| + round·Σw² through `solution`."""
    budget = straight * np.abs(solution).sum() + round_ * solution @ solution
    linear = straight * np.abs(CIRCLE).sum(axis=0)
    return CIRCLE * (2 * budget / (linear + np.sqrt(linear**2 + 4 * round_ * budget)) if budget else 0)
