"""Ridge versus lasso, in the plane of two standardised coefficients with the others held at their fitted values."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fitscope.analysis.linear.penalised import PenalisedResult
from fitscope.errors import NotApplicable

ANGLES = np.linspace(0, 2 * np.pi, 97)  # includes the four corners
CIRCLE = np.array([np.cos(ANGLES), np.sin(ANGLES)])
CORNERS = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])


@dataclass(frozen=True)
class Bowl:
    """RSS/N above its least value is (w − centre)·gram·(w − centre)."""

    gram: np.ndarray
    centre: np.ndarray

    def height(self, points: np.ndarray) -> np.ndarray:
        offsets = points - self.centre
        return np.einsum("...i,ij,...j->...", offsets, self.gram, offsets)

    def contour(self, height: float) -> np.ndarray:
        values, vectors = np.linalg.eigh(self.gram)
        return self.centre[:, None] + vectors @ (CIRCLE * np.sqrt(height / values)[:, None])

    def on_diamonds(self, radii: np.ndarray) -> np.ndarray:
        """The lowest point of each diamond: the best of the lowest points of its four edges."""
        starts = radii[:, None, None] * CORNERS
        sides = np.roll(CORNERS, -1, axis=0) - CORNERS
        pull = sides @ self.gram
        along = (((self.centre - starts) * pull).sum(axis=-1) / (sides * pull).sum(axis=-1)).clip(0, radii[:, None])
        candidates = starts + along[..., None] * sides
        return candidates[np.arange(len(radii)), self.height(candidates).argmin(axis=1)]

    def on_discs(self, radii: np.ndarray) -> np.ndarray:
        """The lowest point of each disc, by Newton's method on 1/‖w(μ)‖, which is all but straight."""
        values, vectors = np.linalg.eigh(self.gram)
        pull, penalty = values * (self.centre @ vectors), np.zeros((len(radii), 1))
        radii = np.maximum(radii, 1e-12 * np.hypot(*self.centre))[:, None]
        for _ in range(12):
            point = pull / (values + penalty)
            square = (point**2).sum(axis=1, keepdims=True)
            penalty += (np.sqrt(square) / radii - 1) * square / (point**2 / (values + penalty)).sum(1, keepdims=True)
        return (pull / (values + penalty)) @ vectors.T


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
    names = result.term_names
    chosen = [names.index(name) if name in names else None for name in (first, second)]
    if chosen[0] is not None and chosen[1] is not None and first != second:
        return chosen[0], chosen[1]
    spare = [term for term in telling_pair(result) if term not in chosen]
    across = spare.pop(0) if chosen[0] is None else chosen[0]
    return across, spare[0] if chosen[1] is None or chosen[1] == across else chosen[1]


def geometry(result: PenalisedResult, pair: tuple[int, int]) -> Geometry:
    bowl, own = _bowl(result, pair, _pull(result)), result.standardised[list(pair)]
    if bowl is None:
        first, second = (result.term_names[term] for term in pair)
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
    values, pull = result.standardised, _pull(result)
    used, unused = np.flatnonzero(values), np.flatnonzero(values == 0)
    used, unused = used[np.argsort(-np.abs(values[used]))], unused[np.argsort(-np.abs(pull[unused]))]
    candidates = list(dict.fromkeys([*used[:5].tolist(), *used[-2:].tolist(), *unused[:3].tolist()]))
    if len(candidates) < 2:
        raise NotApplicable("This picture needs two terms. Tick another feature, or raise the degree.")

    def merit(pair: tuple[int, int]) -> float:
        if (bowl := _bowl(result, pair, pull)) is None:
            return -np.inf
        share, size = _share(result, bowl, values[list(pair)]), np.abs(bowl.centre)
        corner = np.count_nonzero(bowl.on_diamonds(np.array([share * size.sum()]))) == 1
        return 3 * corner + size.min() / size.max() - 2 * abs(share - 0.5) - abs(bowl.gram[0, 1]) ** 4

    return max(combinations(candidates, 2), key=merit)


def _pull(result: PenalisedResult) -> np.ndarray:
    """Each term's correlation with the residuals."""
    return result.fitter.system.xy - result.fitter.system.gram_times(result.standardised)


def _bowl(result: PenalisedResult, pair: tuple[int, int], pull: np.ndarray) -> Bowl | None:
    terms = np.array(pair)
    gram = result.fitter.system.gram(terms)
    if gram[0, 0] * gram[1, 1] * (1 - 1e-9) <= gram[0, 1] ** 2:
        return None
    centre = result.standardised[terms] + np.linalg.solve(gram, pull[terms])
    return Bowl(gram, centre) if centre.any() else None


def _share(result: PenalisedResult, bowl: Bowl, own: np.ndarray) -> float:
    """The fitted pair's size as a share of the centre's, by the model's own norm."""
    return min(float(np.linalg.norm(own, result.norm) / np.linalg.norm(bowl.centre, result.norm)), 1.0)


def _region(solution: np.ndarray, straight: float, round_: float) -> np.ndarray:
    """The outline of straight·Σ|w| + round·Σw² through `solution`."""
    budget = straight * np.abs(solution).sum() + round_ * solution @ solution
    linear = straight * np.abs(CIRCLE).sum(axis=0)
    return CIRCLE * (2 * budget / (linear + np.sqrt(linear**2 + 4 * round_ * budget)) if budget else 0)
