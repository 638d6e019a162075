"""The sandwich for noise that follows itself in time: AR(1), with white noise on top if the residuals call for it.

Written as sums of cosines, such noise has uncorrelated parts whose variances are its spectrum. So the terms and
residuals are summarised once, by bands of frequency, and REML then tries any spectrum at no cost in rows.
"""

from dataclasses import dataclass

import numpy as np

from fitscope.progress import report

BANDS = 24  # evenly spaced, and as many again that narrow towards 0
MOST_EXACT = 60  # terms; with more, only the rows that they use up are allowed for
SHARPNESS = 4  # the power to which the likelihood is raised to find its curvature
WORTH_NOISE = 2.0  # the gain in log-likelihood at which white noise is added


@dataclass(frozen=True)
class Fit:
    meat: np.ndarray
    doubts: np.ndarray  # how the meat changes for one standard error along each leading direction of the estimate
    least_df: int  # Satterthwaite's are needlessly few, unless the noise may be a random walk
    coloured: np.ndarray | None  # the noise's covariance times each term and each probe, if there are probes


@dataclass(frozen=True)
class _Bands:
    frequency: np.ndarray
    count: np.ndarray
    grams: np.ndarray  # of the terms and, last, the residuals
    df: int


def fit(terms: np.ndarray, residuals: np.ndarray, series: np.ndarray, probes: np.ndarray | None = None) -> Fit:
    """`terms` are orthonormal, and × rows in time order. `series` numbers those of a panel, one after another.

    `probes` stand for further terms, too many to write out: each is their sum, with random signs, over √(probes).
    """
    unit, more = np.abs(residuals).max() or 1.0, [] if probes is None else [probes]
    waves, frequency = _cosines(np.vstack([terms, *more, residuals / unit]), series)
    edges = np.union1d(np.linspace(0, np.pi, BANDS + 1), np.geomspace(frequency.min(), np.pi, BANDS) * 1.001)
    _, band = np.unique(np.searchsorted(edges, frequency), return_inverse=True)
    bands, slowest = (
        _summarised(waves, frequency, band, len(terms) < MOST_EXACT and not more),
        np.log(8 * np.pi / frequency.min()) / 2,
    )
    plain = _search(bands, np.linspace(-1.5, slowest, 61), np.array([-np.inf]))
    noisy = _search(bands, np.linspace(0.3, slowest, 17), np.linspace(-1.5, 2 * slowest + 2, 15))
    likelihood, spectra, memory = noisy if noisy[0].max() > plain[0].max() + WORTH_NOISE else plain

    # The spread near the peak, scaled up: towards a random walk the likelihood is flat, and would count for too much.
    weights = np.exp(SHARPNESS * (likelihood - likelihood.max()))
    weights *= SHARPNESS / weights.sum()
    best = spectra[likelihood.argmax()]
    _, sizes, directions = np.linalg.svd((spectra - best) * np.sqrt(weights)[:, None], full_matrices=False)
    variances = np.exp(best) * np.vstack([np.ones(len(best)), sizes[:2, None] * directions[:2]]) * unit**2
    meat, *doubts = ((waves[: len(terms)] * own[band]) @ waves[: len(terms)].T for own in variances)
    coloured = _cosines(waves[:-1] * variances[0][band], series, back=True)[0] if more else None
    may_be_walk = memory[likelihood > likelihood.max() - 1.35].max() == slowest
    return Fit(meat, np.array(doubts), 2 if may_be_walk else 4, coloured)


def _cosines(columns: np.ndarray, series: np.ndarray, back: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The orthonormal cosine transform of each series or its inverse, and each coefficient's frequency."""
    starts = np.flatnonzero(np.diff(series, prepend=-1))
    lengths, frequency = np.diff(starts, append=len(series)), np.empty(len(series))
    for length in np.unique(lengths).tolist():
        at, steps = starts[lengths == length, None] + np.arange(length), np.arange(length)
        turn = np.exp(-0.5j * np.pi * steps / length) / np.sqrt(np.where(steps, 2, 4) * length)
        for block in np.array_split(columns, -(-columns.size // 2**22)):
            report("Following the residuals in time")
            own = block[:, at]
            if back:
                block[:, at] = np.fft.irfft(own / turn, 2 * length)[..., :length]
            else:
                block[:, at] = (np.fft.rfft(np.concatenate([own, own[..., ::-1]], axis=-1))[..., :length] * turn).real
        frequency[at] = np.pi * np.maximum(steps, 0.5) / length  # a series' mean sees less than a whole slow wave
    return columns, frequency


def _summarised(waves: np.ndarray, frequency: np.ndarray, band: np.ndarray, exactly: bool) -> _Bands:
    count = np.bincount(band)
    middle = np.bincount(band, frequency) / count
    if not exactly:
        spare = (count - np.bincount(band, np.einsum("ij,ij->j", waves[:-1], waves[:-1]))).clip(0)
        return _Bands(middle, spare, np.bincount(band, waves[-1] ** 2)[:, None, None], round(spare.sum()))
    parts = np.split(waves[:, np.argsort(band, kind="stable")], np.cumsum(count)[:-1], axis=1)
    return _Bands(middle, count, np.array([part @ part.T for part in parts]), len(band) - len(waves) + 1)


def _search(bands: _Bands, *axes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The likelihoods, log spectra and first coordinates of a grid that has closed in on those that are plausible.

    Its axes are the inverse tanh of the AR coefficient, and the log of the white noise's variance.
    """
    for _ in range(6):
        grids = [grid.reshape(-1, 1) for grid in np.meshgrid(*axes, indexing="ij")]
        rho = np.tanh(grids[0])
        shapes = 1 / ((1 - rho) ** 2 + 4 * rho * np.sin(bands.frequency / 2) ** 2) + np.exp(grids[1])
        likelihood, scale = _restricted_likelihood(bands, shapes)
        plausible = np.nonzero((likelihood > likelihood.max() - 6).reshape(len(axes[0]), -1))
        if np.ptp(plausible[0]) > len(axes[0]) / 2:
            break
        axes = tuple(map(_around, axes, plausible))
    return likelihood, np.log(shapes * scale[:, None]), grids[0].ravel()


def _around(axis: np.ndarray, at: np.ndarray) -> np.ndarray:
    low, high = axis[max(at.min() - 1, 0)], axis[min(at.max() + 1, len(axis) - 1)]
    return axis if len(axis) == 1 else np.linspace(low, high, len(axis))


def _restricted_likelihood(bands: _Bands, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each shape of spectrum, at its best scale; and that scale."""
    width = bands.grams.shape[-1]
    weighted = (1 / shapes @ bands.grams.reshape(len(bands.count), -1)).reshape(-1, width, width)
    weighted[:, range(width), range(width)] *= 1 + 1e-12
    pivots = np.linalg.cholesky(weighted).diagonal(axis1=1, axis2=2) ** 2
    scale = pivots[:, -1] / bands.df
    return -(np.log(shapes) @ bands.count + np.log(pivots[:, :-1]).sum(axis=1) + bands.df * np.log(scale)) / 2, scale
