"""What OLS, ridge and the lasso have in common once they are solved."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from fitscope.lazy import lazy
from fitscope.linear.summary import Summary
from fitscope.linear.system import Scaling


class Path(ABC):
    """The solution of one system at every penalty."""

    count: int  # of terms
    terms: np.ndarray  # those whose coefficient is not 0 throughout, in rising order

    @abstractmethod
    def at(self, penalties: np.ndarray) -> np.ndarray:
        """The standardised coefficients of `terms`, a column for each penalty."""

    @property
    @abstractmethod
    def nbytes(self) -> int: ...

    def reaching(self, penalty: float) -> float:
        """`penalty`, unless the path ends above it."""
        return penalty

    def down_to(self, penalty: float) -> Self:
        """One whose `terms` and `at` hold that far. Some paths are worked out only as they are needed."""
        return self

    def standardised(self, penalty: float) -> np.ndarray:
        """The standardised coefficients of all terms."""
        coefficients, path = np.zeros(self.count), self.down_to(penalty)
        coefficients[path.terms] = path.at(np.array([penalty]))[:, 0]
        return coefficients


class SquaresPath(Path):
    """One that minimises squared error, and so can be scored on summaries."""

    scaling: Scaling

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.scaling.gain)

    @property
    def is_wide(self) -> bool:
        return self.count >= self.scaling.count - self.scaling.intercept

    @property
    def is_gradual(self) -> bool:
        """Whether each smaller penalty is more work, so that a search saves some by stopping early."""
        return False

    @property
    def work(self) -> float:
        """Roughly, the operations that the whole of a gradual path takes."""
        return 0.0

    def promising(self, penalties: np.ndarray) -> int:
        """The position among falling `penalties` that a search should not stop short of."""
        return 0

    def least_gcv(self, errors: np.ndarray, freedom: np.ndarray) -> int:
        """Generalised cross-validation, from training errors. Near a perfect fit it is rough, and counts as higher."""
        left = (self.scaling.count - freedom).clip(0.5)
        return int((errors / left**2 * (1 + 4 * self.is_wide / np.sqrt(left))).argmin())

    def unstandardised(self, penalty: float) -> np.ndarray:
        """The coefficients of the constant and all terms."""
        return self.scaling.unstandardised(np.arange(len(self.scaling.gain)), self.standardised(penalty)[:, None])[:, 0]

    def squared_errors(self, summary: Summary, penalties: np.ndarray) -> np.ndarray:
        return self.scaling.squared_errors(summary, self.terms, self.at(penalties))


@dataclass(frozen=True)
class Knot:
    penalty: float
    term: int
    enters: bool


class PenalisedPath(Path):
    corners = np.zeros(0)  # the falling penalties at which the path bends

    @lazy
    def knots(self) -> list[Knot]:
        """Where terms enter and leave."""
        return []

    @abstractmethod
    def span(self) -> tuple[float, float]:
        """The largest and smallest penalty worth trying."""

    @abstractmethod
    def budgets(self, penalties: np.ndarray) -> np.ndarray:
        """c = P(w), the constrained form of each penalty."""

    @abstractmethod
    def df(self, penalties: np.ndarray) -> np.ndarray:
        """Degrees of freedom, falling as the penalty rises."""


def knots_on(penalties: np.ndarray, terms: np.ndarray, coefficients: np.ndarray) -> list[Knot]:
    """To within one step of a grid, given penalties × terms."""
    change = np.diff((coefficients != 0).astype(np.int8), axis=0)
    return [
        Knot(float(penalties[at + (change[at, slot] < 0)]), int(terms[slot]), bool(change[at, slot] > 0))
        for at, slot in zip(*np.nonzero(change), strict=True)
    ]
