"""A penalised fit's loss as two standardised coefficients move, with the others held at their fitted values."""

import numpy as np

from fitscope.analysis.linear.glm_fitter import GridFitter
from fitscope.analysis.linear.penalised import PenalisedResult
from fitscope.analysis.plot_data.bowls import Basin, Bowl

MOST_CELLS = 600  # rows × outputs that the deviance's contours are worked out from


def planes_of(result: PenalisedResult) -> "Planes":
    return result.kept(Planes, lambda: (Deviance if isinstance(result.fitter, GridFitter) else Planes)(result))


class Planes:
    """Of RSS/N, which is a bowl in each."""

    is_sampled = False

    def __init__(self, result: PenalisedResult) -> None:
        self.at, self._system = result.standardised, result.fitter.system
        self.pull = self._system.xy - self._system.gram_times(self.at)  # half the loss's downward slope

    def gram(self, pair: np.ndarray) -> np.ndarray:
        return self._system.gram(pair)

    def near(self, pair: tuple[int, int]) -> Bowl | None:
        """The quadratic model at the fit. None if the pair has no single best point."""
        gram = self.gram(terms := np.array(pair))
        if gram[0, 0] * gram[1, 1] * (1 - 1e-9) <= gram[0, 1] ** 2:
            return None
        centre = self.at[terms] + np.linalg.solve(gram, self.pull[terms])
        return Bowl(gram, centre) if centre.any() else None

    def loss(self, pair: tuple[int, int]) -> Bowl | None:
        return self.near(pair)


class Deviance(Planes):
    """A long table's comes from a sample, tilted to have the whole table's slope at the fit."""

    def __init__(self, result: PenalisedResult) -> None:
        fitter, self.at = result.fitter, result.first_standardised
        assert isinstance(fitter, GridFitter)
        fits, cases = fitter.fits, fitter.fits.cases
        rows = np.arange(len(cases))[:: -(-cases.target.size // MOST_CELLS)]
        self.is_sampled, self._likelihood, self._target = (
            len(rows) < len(cases),
            cases.likelihood,
            cases.target[:, rows],
        )
        self._gain = np.divide(1, fits.deviations[0], out=np.zeros(cases.width), where=fits.deviations[0] > 0)[1:]
        self._means = fits.means[0, 1:] * fits.intercept
        self._terms = fitter.shared(
            Deviance, lambda: (fits.filled(rows)[1:] - self._means[:, None]) * self._gain[:, None]
        )
        values = np.atleast_2d(result.solution.values) if result.is_light else fitter.path.coefficients(result.penalty)
        self._linear, self._weights = (
            fits.linear(values, rows, 0),
            cases.weights_at(rows) / cases.weights_at(rows).sum(),
        )
        self._mean = cases.likelihood.mean(self._linear)
        own = (((self._target - self._mean) * self._weights) @ self._terms.T).ravel()
        whole = -(fitter.grid.near(result.penalty, fitter.grid.gradients)[0, :, 1:] * self._gain).ravel()
        # For a term in use, the penalty's own slope says exactly what the loss's is.
        held = (
            result.penalty * self.at
            if result.norm == 2
            else result.penalty / 2 * np.sign(self.at) + result.spec.ridge_penalty * self.at
        )
        self.pull = np.where(self.at != 0, held, whole) if self.is_sampled else own
        self._tilt = self.pull - own

    def gram(self, pair: np.ndarray) -> np.ndarray:
        return self._gram(pair, self._mean)

    def loss(self, pair: tuple[int, int]) -> Bowl | None:
        if self.near(pair) is None:
            return None
        terms = np.array(pair)
        (outputs, own), fitted = np.divmod(terms, len(self._terms)), self.at[terms]
        ways = np.zeros((2, *self._linear.shape))
        ways[[0, 1], outputs] = self._terms[own]

        def links(points: np.ndarray) -> np.ndarray:
            return self._linear + np.tensordot(points - fitted, ways, 1)

        def loss(points: np.ndarray) -> np.ndarray:
            return 2 * (
                self._likelihood.evaluate(links(points), self._target)[0] @ self._weights - points @ self._tilt[terms]
            )

        centre = fitted
        for _ in range(30):
            mean = self._likelihood.mean(links(centre))
            gram, pull = (
                self._gram(terms, mean),
                np.tensordot(ways, (self._target - mean) * self._weights, 2) + self._tilt[terms],
            )
            if gram[0, 0] * gram[1, 1] * (1 - 1e-9) <= gram[0, 1] ** 2 + 1e-20:
                break
            step = np.linalg.solve(gram, pull)
            centre = centre + step / max(np.abs(np.tensordot(step, ways, 1)).max() / 4, 1)
            if np.abs(step).max() < 1e-3 * np.abs(centre).max():
                return Basin.of(Bowl(gram, centre), loss)
        return None  # these two separate the classes

    def _gram(self, pair: np.ndarray, mean: np.ndarray) -> np.ndarray:
        outputs, terms = np.divmod(pair, len(self._terms))
        return self._likelihood.hessian(self._terms[terms], outputs, mean, self._weights)
