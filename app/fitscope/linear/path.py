"""What OLS, ridge and the lasso have in common once they are solved."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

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

    def standardised(self, penalty: float) -> np.ndarray:
        """The standardised coefficients of all terms."""
        coefficients = np.zeros(self.count)
        coefficients[self.terms] = self.at(np.array([penalty]))[:, 0]
        return coefficients


class SquaresPath(Path):
    """One that minimises squared error, and so can be scored on summaries."""

    scaling: Scaling

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.scaling.gain)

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
