"""What OLS, ridge and the lasso have in common once they are solved."""

from abc import ABC, abstractmethod

import numpy as np

from fitscope.linear.summary import Summary
from fitscope.linear.system import Scaling


class Path(ABC):
    """The solution of one system at every penalty."""

    scaling: Scaling
    terms: np.ndarray  # those whose coefficient is not 0 throughout, in rising order

    @abstractmethod
    def at(self, penalties: np.ndarray) -> np.ndarray:
        """The standardised coefficients of `terms`, a column for each penalty."""

    @property
    @abstractmethod
    def nbytes(self) -> int: ...

    def standardised(self, penalty: float) -> np.ndarray:
        """The standardised coefficients of all terms."""
        coefficients = np.zeros(len(self.scaling.gain))
        coefficients[self.terms] = self.at(np.array([penalty]))[:, 0]
        return coefficients

    def weights(self, penalty: float) -> np.ndarray:
        """The weights of the constant and all terms."""
        return self.scaling.weights(np.arange(len(self.scaling.gain)), self.standardised(penalty)[:, None])[:, 0]

    def squared_errors(self, summary: Summary, penalties: np.ndarray) -> np.ndarray:
        return self.scaling.squared_errors(summary, self.terms, self.at(penalties))


class PenalisedPath(Path):
    @abstractmethod
    def span(self) -> tuple[float, float]:
        """The largest and smallest penalty worth trying."""

    @abstractmethod
    def budgets(self, penalties: np.ndarray) -> np.ndarray:
        """c = P(w), the constrained form of each penalty."""

    @abstractmethod
    def freedom(self, penalties: np.ndarray) -> np.ndarray:
        """Degrees of freedom, falling as the penalty rises."""
