"""The likelihoods, each with its canonical link.

Arrays are … × outputs × rows. The multinomial has an output for each class, and the others have one.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

LARGEST_LINK = 300.0  # its exponential, and the square of that, are still floats


class Likelihood(ABC):
    can_separate = True  # a deviance near 0 means that the coefficients are running off

    @abstractmethod
    def link(self, mean: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def mean(self, linear: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def evaluate(self, linear: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's loss, and its slopes, mean − target. `linear` is overwritten."""

    def least_loss(self, target: np.ndarray) -> np.ndarray | float:
        """Of each row. The deviance is twice what the loss has above it."""
        return 0.0

    @abstractmethod
    def variance(self, mean: np.ndarray) -> np.ndarray:
        """Of each output, which is also the loss's curvature."""

    @abstractmethod
    def firth(self, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """What Jeffreys' prior adds to each residual, given outputs × outputs × rows of the links' `covariance`."""

    def curvature_along(self, mean: np.ndarray, direction: np.ndarray) -> np.ndarray:
        return self.variance(mean) * direction

    def root(self, mean: np.ndarray) -> np.ndarray:
        """Outputs × parts × rows, whose products over the parts give the curvature."""
        return np.sqrt(self.variance(mean))[:, None]

    def pearson(self, target: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Parts × rows of residuals in standard deviations."""
        return (target - mean) / np.sqrt(self.variance(mean)).clip(1e-150)

    def hessian(self, terms: np.ndarray, outputs: np.ndarray, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For some coefficients, given the term and the output of each."""
        rooted = terms * np.sqrt(self.variance(mean) * weights[..., None, :])
        return rooted @ rooted.mT


class Binomial(Likelihood):
    def link(self, mean: np.ndarray) -> np.ndarray:
        return special.logit(mean.clip(1e-9, 1 - 1e-9))

    def mean(self, linear: np.ndarray) -> np.ndarray:
        return special.expit(linear)

    def evaluate(self, linear: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        against = 1 - 2 * target
        linear *= against
        odds = np.exp(np.minimum(linear, LARGEST_LINK, out=linear), out=linear)  # of the other outcome
        total = odds + 1
        odds /= total
        odds *= against
        return np.log(total, out=total)[..., 0, :], odds

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def firth(self, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        return covariance[0] * self.variance(mean) * (0.5 - mean)


class Poisson(Likelihood):
    can_separate = False

    def link(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean.clip(1e-100))

    def mean(self, linear: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(linear, LARGEST_LINK))

    def evaluate(self, linear: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = np.exp(np.minimum(linear, LARGEST_LINK, out=linear))
        linear *= target
        np.subtract(mean, linear, out=linear)
        mean -= target
        return linear[..., 0, :], mean

    def least_loss(self, target: np.ndarray) -> np.ndarray:
        return (target - special.xlogy(target, target))[0]

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def firth(self, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        return covariance[0] * mean / 2


class Multinomial(Likelihood):
    def link(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean.clip(1e-9))

    def mean(self, linear: np.ndarray) -> np.ndarray:
        odds = np.exp(linear - linear.max(axis=-2, keepdims=True))
        return odds / odds.sum(axis=-2, keepdims=True)

    def evaluate(self, linear: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        linear -= linear.max(axis=-2, keepdims=True)
        own = np.einsum("...kn,kn->...n", linear, target)
        total = np.exp(linear, out=linear).sum(axis=-2)
        linear *= 1 / total[..., None, :]
        linear -= target
        return np.log(total) - own, linear

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def firth(self, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        change = np.einsum("kkn->kn", covariance) - 2 * np.einsum("kln,ln->kn", covariance, mean)
        return self.curvature_along(mean, change) / 2

    def curvature_along(self, mean: np.ndarray, direction: np.ndarray) -> np.ndarray:
        return mean * (direction - (mean * direction).sum(axis=-2, keepdims=True))

    def root(self, mean: np.ndarray) -> np.ndarray:
        return (np.eye(len(mean))[..., None] - mean[:, None]) * np.sqrt(mean)

    def pearson(self, target: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return (target - mean) / np.sqrt(mean).clip(1e-150)

    def hessian(self, terms: np.ndarray, outputs: np.ndarray, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        shares = np.sqrt(mean[outputs] if mean.ndim == 2 else mean[np.arange(len(mean))[:, None], outputs])
        rooted = terms * np.sqrt(weights)[..., None, :] * shares
        within = (rooted @ rooted.mT) * (outputs[..., None] == outputs[..., None, :])
        rooted *= shares
        return within - rooted @ rooted.mT
