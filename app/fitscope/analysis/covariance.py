"""How uncertain a linear model's coefficients are. Standard errors, bands and tests all ask a covariance."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, special

from fitscope.linear.levels.arrow import Arrow, Levels
from fitscope.linear.levels.coded import Block, whole
from fitscope.linear.solving import inverse_root

NORMAL = 10**15  # degrees of freedom
MANY_TESTED = 30  # coefficients


class Inference(NamedTuple):
    estimate: np.ndarray
    standard_error: np.ndarray
    t: np.ndarray
    p: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, estimate: np.ndarray, standard_error: np.ndarray, df: Any) -> "Inference":
        with np.errstate(divide="ignore", invalid="ignore"):
            t, half = estimate / standard_error, standard_error * special.stdtrit(df, 0.975)
        return cls(estimate, standard_error, t, 2 * special.stdtr(df, -np.abs(t)), estimate - half, estimate + half)


@dataclass(frozen=True)
class Covariance:
    """The classical one: σ² · cov_factor · cov_factorᵀ, for the coefficients at the positions `kept`.

    cov_factorᵀ turns the constant and the kept terms into orthonormal ones. Subclasses work in those coordinates.
    """

    kept: np.ndarray
    cov_factor: np.ndarray
    sigma: float
    df_resid: int
    key: str = field(default="classical", kw_only=True)  # as the option has it
    name: str = field(default="classical", kw_only=True)  # as it is written beside its figures
    # With these, `cov_factor` is for the other terms alone. Each level's own coordinate has a variance, then its
    # covariances with those terms, and last the length of its covariances with the other levels.
    levels: Levels | None = field(default=None, kw_only=True)
    level_meat: np.ndarray | None = field(default=None, kw_only=True)

    @classmethod
    def of_information(cls, kept: np.ndarray, information: np.ndarray) -> "Covariance":
        """Of a likelihood with no scale to estimate, whose intervals are normal ones."""
        return cls(kept, inverse_root(information), 1.0, NORMAL)

    @classmethod
    def of_arrow(cls, kept: np.ndarray, information: Arrow, ridge: np.ndarray) -> "Covariance":
        levels, root = information.eliminated(np.isin(np.arange(len(ridge)), kept), ridge)
        return cls(kept, root, 1.0, NORMAL, levels=levels)

    def orthonormal(self, block: Block) -> np.ndarray:
        if self.levels:
            return self.cov_factor.T @ self.levels.centred(block)
        return self.cov_factor.T @ (block if len(self.kept) == len(block) else whole(block)[self.kept])

    def leverage(self, block: Block) -> np.ndarray:
        rotated = self.orthonormal(block)
        return np.einsum("ij,ij->j", rotated, rotated) + (self.levels.leverage(block) if self.levels else 0)

    def errors(self, contrasts: np.ndarray) -> tuple[np.ndarray, Any]:
        """Standard errors and degrees of freedom of `contrasts` @ the kept coefficients."""
        if not self.levels:
            return self._errors(contrasts @ self.cov_factor)
        block = np.zeros((self.levels.width, len(contrasts)))
        block[self.kept] = contrasts.T
        return self.errors_at(block)

    def errors_at(self, block: Block) -> tuple[np.ndarray, Any]:
        """Of the fit at some rows' terms."""
        error, df = self._errors(directions := self.orthonormal(block).T)
        if (levels := self.levels) is None:
            return error, df
        if (meat := self.level_meat) is None:
            return np.hypot(error, self.sigma * np.sqrt(levels.leverage(block))), df
        more = levels.along(block, meat[:, 0], 2) + 2 * np.vecdot(levels.along(block, meat[:, 1:-1], 1), directions)
        return self.sigma * np.sqrt(((error / self.sigma) ** 2 + more).clip(0)), df

    def half_widths(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        """Of the 95% intervals at some rows' terms: for the mean, and for one new row."""
        error, df = self.errors_at(block)
        for_mean = error * special.stdtrit(df, 0.975)
        return for_mean, np.hypot(for_mean, self.sigma * special.stdtrit(self.df_resid, 0.975))

    def wald(self, values: np.ndarray, directions: np.ndarray) -> tuple[float, float]:
        """F and p, for the test that all `values` are 0. They lie along orthonormal `directions`, one in each row."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return _f_and_p(*self._squared_distance(values / self.sigma, directions), len(values))

    def test(self, values: np.ndarray, tested: np.ndarray, given: np.ndarray | None = None) -> tuple[float, float]:
        """F and p, that the kept coefficients at `tested` are 0 if those `given` are. `values` holds them all."""
        first = np.zeros(0, int) if given is None else given
        if self.levels:
            is_other = ~self.levels.run.holds(self.kept)
            if not is_other[tested].all():
                return self._test_with_levels(self.levels, values, tested)
            place = np.cumsum(is_other) - 1
            values, tested, first = values[is_other], place[tested], place[first]
        directions, triangle = np.linalg.qr(self.cov_factor[chosen := np.append(first, tested)].T)
        if not (np.isfinite(triangle).all() and triangle.diagonal().all()):
            return np.nan, np.nan
        along, directions = linalg.solve_triangular(triangle.T, values[chosen], lower=True), directions.T
        own, others = directions[len(first) :], directions[: len(first)]
        shared = self._regression(own, others)
        return self.wald(along[len(first) :] - shared @ along[: len(first)], own - shared @ others)

    def _test_with_levels(self, levels: Levels, values: np.ndarray, tested: np.ndarray) -> tuple[float, float]:
        """The distance from the estimates to the nearest that the few untested coefficients alone can make."""
        is_other, (meat, df) = ~levels.run.holds(self.kept), self._meat_and_df()
        untested = np.eye(len(levels.columns))[:, ~np.isin(np.flatnonzero(is_other), tested)]
        others, roots = np.column_stack([untested, values[is_other]]), np.sqrt(levels.sizes[1:, None])
        own = levels.centres[1:] @ others * roots
        own[:, -1] += values[~is_other] * roots[:, 0]
        rest, of_levels = np.linalg.solve(self.cov_factor, others), self.level_meat
        if len(tested) > df < self.df_resid or not self.sigma > 0:  # fewer groups than values cannot test them all
            return np.nan, np.nan
        directions, triangle = np.linalg.qr(np.vstack([own, rest]))
        distance = (triangle[-1, -1] / self.sigma) ** 2
        if of_levels is None:
            return _f_and_p(distance, df, len(tested))
        variances, shared, overlap = of_levels[1:, :1], of_levels[1:, 1:-1], of_levels[1:, -1]
        own, rest = np.split(free := directions[:, :-1], [len(own)])
        moved = np.vstack([variances * own + shared @ rest, shared.T @ own + meat @ rest])
        squares = (variances**2).sum() + overlap @ overlap + 2 * (shared**2).sum() + (meat**2).sum()
        squares += ((free.T @ moved) ** 2).sum() - 2 * (moved**2).sum()
        df = np.min(self._errors(np.eye(len(meat)))[1])  # the levels' variances are as doubtful as the others'
        return _box(distance, variances.sum() + meat.trace() - np.vdot(free, moved), squares, df)

    def _meat_and_df(self) -> tuple[np.ndarray, int]:
        return np.eye(len(self.cov_factor)), self.df_resid

    def _regression(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Of the estimates along some orthonormal directions on those along others."""
        return np.zeros((len(own), len(others)))

    def _errors(self, directions: np.ndarray) -> tuple[np.ndarray, Any]:
        return self.sigma * _lengths(directions), self.df_resid

    def _squared_distance(self, values: np.ndarray, directions: np.ndarray) -> tuple[float, float]:
        return values @ values, self.df_resid


@dataclass(frozen=True)
class Unknown(Covariance):
    """That of a fit to filled cells, whose bias no covariance knows. It still says how far new rows scatter."""

    @classmethod
    def of(cls, classical: Covariance) -> "Unknown":
        return cls(
            classical.kept,
            classical.cov_factor,
            classical.sigma,
            classical.df_resid,
            key="unknown",
            levels=classical.levels,
        )

    def half_widths(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        for_mean, for_row = super().half_widths(block)
        return for_mean * np.nan, for_row


@dataclass(frozen=True)
class Sandwich(Covariance):
    """σ² · cov_factor · meat · cov_factorᵀ."""

    meat: np.ndarray
    df: int
    doubts: np.ndarray  # changes that the meat could well have, which cost degrees of freedom as Satterthwaite says
    least_df: int

    def _meat_and_df(self) -> tuple[np.ndarray, int]:
        return self.meat, self.df

    def _errors(self, directions: np.ndarray) -> tuple[np.ndarray, Any]:
        lengths = _lengths(directions)
        units = directions / lengths.clip(1e-300)[:, None]
        variance, *changes = (np.einsum("ij,ij->i", units @ own, units) for own in (self.meat, *self.doubts))
        error = self.sigma * lengths * np.sqrt(variance.clip(0))
        if not changes:
            return error, self.df
        return error, (2 / (2 / self.df + np.square(changes / variance.clip(1e-300)).sum(axis=0))).clip(
            min(self.least_df, self.df)
        )

    def _regression(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        if not len(others) or len(own) + len(others) > self.df:
            return super()._regression(own, others)
        return np.linalg.lstsq(others @ self.meat @ others.T, others @ self.meat @ own.T)[0].T

    def wald(self, values: np.ndarray, directions: np.ndarray) -> tuple[float, float]:
        """Wald's test divides by variances, and so finds too much where each rests on few rows."""
        if self.key != "hc3" or not MANY_TESTED <= len(values) <= self.df or len(values) ** 1.5 < 0.3 * self.df:
            return super().wald(values, directions)
        meat = directions @ self.meat @ directions.T
        return _box(values @ values / self.sigma**2, meat.trace(), (meat**2).sum(), self.df)

    def _squared_distance(self, values: np.ndarray, directions: np.ndarray) -> tuple[float, float]:
        """Fewer groups than values cannot test them all."""
        if not 0 < len(values) <= self.df or not np.isfinite(values).all():
            return np.nan, self.df
        meat = directions @ self.meat @ directions.T
        return values @ np.linalg.lstsq(meat, values)[0], float(np.min(self._errors(directions)[1]))


def _box(distance: float, trace: float, squares: float, df: float) -> tuple[float, float]:
    """The classical distance, against the χ² with its mean and variance. Those follow from the tested meat's sums."""
    return _f_and_p(distance * trace / squares, df, trace**2 / squares)


def _f_and_p(distance: float, df: float, count: float) -> tuple[float, float]:
    f = distance / np.float64(count)
    return f, special.chdtrc(count, distance) if df >= NORMAL else special.fdtrc(count, df, f)


def _lengths(directions: np.ndarray) -> np.ndarray:
    """Squares would overflow for a term in tiny units."""
    size = np.abs(directions).max(axis=1, keepdims=True).clip(1e-300)
    return size[:, 0] * np.linalg.norm(directions / size, axis=1)
