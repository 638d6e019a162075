"""Ridge versus lasso, in the plane of two standardised coefficients with the others held at their fitted values."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fitscope.analysis.linear.penalised import PenalisedResult
from fitscope.analysis.plot_data.bowls import CIRCLE, Bowl
from fitscope.analysis.plot_data.planes import planes_of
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
    """Two terms that put the lasso on a corner, if any do, with a region and a centre that are both easy to see."""
    planes = planes_of(result)
    values, pull = planes.at, planes.pull
    used, unused = np.flatnonzero(values), np.flatnonzero(values == 0)
    used, unused = used[np.argsort(-np.abs(values[used]))], unused[np.argsort(-np.abs(pull[unused]))]
    candidates = list(dict.fromkeys([*used[:5].tolist(), *used[-2:].tolist(), *unused[:3].tolist()]))
    if len(candidates) < 2:
        raise NotApplicable("This picture needs two terms. Tick another feature, or raise the degree.")

    def merit(pair: tuple[int, int]) -> float:
        if (bowl := planes.near(pair)) is None:
            return -np.inf
        share, size = _share(result, bowl, values[list(pair)]), np.abs(bowl.centre)
        corner = np.count_nonzero(bowl.on_diamonds(np.array([share * size.sum()]))) == 1
        return 3 * corner + size.min() / size.max() - 2 * abs(share - 0.5) - abs(bowl.gram[0, 1]) ** 4

    return max(combinations(candidates, 2), key=merit)


def _share(result: PenalisedResult, bowl: Bowl, own: np.ndarray) -> float:
    """The fitted pair's size as a share of the centre's, by the model's own norm."""
    return min(float(np.linalg.norm(own, result.norm) / np.linalg.norm(bowl.centre, result.norm)), 1.0)


def _region(solution: np.ndarray, straight: float, round_: float) -> np.ndarray:
    """The outline of straight·Σ|w| + round·Σw² through `solution`."""
    budget = straight * np.abs(solution).sum() + round_ * solution @ solution
    linear = straight * np.abs(CIRCLE).sum(axis=0)
    return CIRCLE * (2 * budget / (linear + np.sqrt(linear**2 + 4 * round_ * budget)) if budget else 0)
