"""A loss over the plane of two coefficients: its contours, and its lowest points on discs and diamonds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

ANGLES = np.linspace(0, 2 * np.pi, 97)  # includes the four corners
CIRCLE = np.array([np.cos(ANGLES), np.sin(ANGLES)])
CORNERS = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])


@dataclass(frozen=True)
class Bowl:
    """The loss above its least value is (w − centre)·gram·(w − centre)."""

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
class Basin(Bowl):
    """Any convex loss. It is measured along rays from its centre, in coordinates where it starts out round."""

    root: np.ndarray  # turns an offset from the centre into those coordinates
    radii: np.ndarray
    depths: np.ndarray  # rays × radii: the root of the height. The last ray is the first again

    @classmethod
    def of(cls, near: Bowl, loss: Callable[[np.ndarray], np.ndarray]) -> "Basin":
        """`near` is the loss's quadratic model at its centre."""
        root = np.linalg.cholesky(near.gram).T
        radii = np.array([0, 0.15, 0.35, 0.6, 0.9, 1.3, 2.2, 5]) * np.linalg.norm(root @ near.centre)
        rays = np.linalg.solve(root, CIRCLE[:, :-1:3]).T
        heights = (loss(near.centre + rays[:, None] * radii[1:, None]) - loss(near.centre)).clip(0)
        depths = np.maximum.accumulate(np.pad(np.sqrt(heights), [(0, 0), (1, 0)]), axis=1)
        return cls(near.gram, near.centre, root, radii, np.vstack([depths, depths[:1]]))

    def height(self, points: np.ndarray) -> np.ndarray:
        across, up = np.moveaxis((points - self.centre) @ self.root.T, -1, 0)
        radius, ray = np.hypot(across, up), np.arctan2(up, across) / (2 * np.pi) % 1 * (len(self.depths) - 1)
        ring = (np.searchsorted(self.radii, radius) - 1).clip(0, len(self.radii) - 2)
        before, out = (
            np.minimum(ray.astype(int), len(self.depths) - 2),
            (radius - self.radii[ring]) / np.diff(self.radii)[ring],
        )
        on = [self.depths[at, ring] * (1 - out) + self.depths[at, ring + 1] * out for at in (before, before + 1)]
        return (on[0] + (ray - before) * (on[1] - on[0])) ** 2

    def contour(self, height: float) -> np.ndarray:
        share = (np.arange(len(ANGLES)) % 3 / 3)[:, None]
        rays = np.arange(len(ANGLES)) // 3
        depths, depth = (
            self.depths[rays] * (1 - share) + self.depths[np.minimum(rays + 1, rays[-1])] * share,
            np.sqrt(height),
        )
        ring, ray = ((depths < depth).sum(axis=1) - 1).clip(0, len(self.radii) - 2), np.arange(len(ANGLES))
        out = (depth - depths[ray, ring]) / np.maximum(depths[ray, ring + 1] - depths[ray, ring], 1e-12)
        return self.centre[:, None] + np.linalg.solve(
            self.root, CIRCLE * (self.radii[ring] + out.clip(0, 5) * np.diff(self.radii)[ring])
        )

    def on_diamonds(self, radii: np.ndarray) -> np.ndarray:
        return self._lowest(radii, 1)

    def on_discs(self, radii: np.ndarray) -> np.ndarray:
        return self._lowest(radii, 2)

    def _lowest(self, radii: np.ndarray, norm: int) -> np.ndarray:
        """By ever finer steps round each outline, which take in the corners."""
        best, each = np.zeros((len(radii), 1)), np.arange(len(radii))
        for steps in (np.arange(16) / 16, np.arange(-5, 6) / 80, np.arange(-5, 6) / 400):
            angles = 2 * np.pi * (best + steps)
            ways = np.stack([np.cos(angles), np.sin(angles)], axis=-1).round(12)
            points = radii[:, None, None] * ways / np.linalg.norm(ways, norm, axis=-1, keepdims=True)
            lowest = self.height(points).argmin(axis=1)
            best = best + steps[lowest, None]
        return points[each, lowest]
