"""Fitters for classes and counts."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from fitscope.analysis.cache import cached
from fitscope.analysis.covariance import Covariance
from fitscope.analysis.linear.design import Coefficients, Design
from fitscope.analysis.linear.fitter import Fitter, PathFitter, Sample, Tuning, least_squares
from fitscope.analysis.linear.layout import RUN, lay_out
from fitscope.analysis.metrics import Score
from fitscope.analysis.options import Stage
from fitscope.analysis.parts import Splits
from fitscope.analysis.registry import MOST_REFITS
from fitscope.analysis.spec import Spec
from fitscope.analysis.splitting import Plan
from fitscope.data.table import Table
from fitscope.data.terms import Dummy
from fitscope.errors import InputError, Remedy
from fitscope.lazy import Memo, lazy
from fitscope.linear.glm import plain
from fitscope.linear.glm.cases import Fits
from fitscope.linear.glm.curvature import information
from fitscope.linear.glm.grid import Grid, GridPath, Shrinkage
from fitscope.linear.ols import LeastSquares
from fitscope.linear.system import System
from fitscope.linear.tuning import Curve, pooled

AT_ONCE, SAMPLE = 60_000, 4000  # cells for which the folds are solved with the first picture; and otherwise rows
MOST_PLAIN = 2000  # coefficients with no penalty


class GlmFitter(Fitter):
    """Its first fit learns from all the training rows, and each of the others from those of a fold."""

    def __init__(self, table: Table, design: Design, spec: Spec) -> None:
        super().__init__(design)
        self.plan, self._layout = design.problem.plan.at_most(MOST_REFITS), cached(table, lay_out, design)
        self.squares = cached(table, PathFitter, design, spec.until(Stage.TERMS), least_squares)
        self.fits = self._fits([self.plan.splits.parts, *(learn for learn, _ in self.plan.splits)])
        self._in_criterion = design.problem.family.deviance_in_criterion

    @property
    def nbytes(self) -> int:
        return 500 * self.fits.free.size

    @property
    def system(self) -> System:
        return self.squares.system

    @abstractmethod
    def _first(self, penalty: float) -> np.ndarray:
        """The first fit's coefficients: outputs × the constant and the terms."""

    @abstractmethod
    def _of_folds(self, penalty: float) -> np.ndarray: ...

    def coefficients(self, penalty: float) -> Coefficients:
        values = self._first(penalty)
        fill = self.fits.means[0, 1:] if self.design.fills else None
        return Coefficients(values[0] if len(values) == 1 else values, fill)

    def standardised(self, penalty: float) -> np.ndarray:
        return (self._first(penalty) * self.fits.deviations[0])[:, 1:].ravel()

    def training_error(self, penalty: float) -> float:
        first = self.fits.only([0])
        return 2 * self._in_criterion * float(first.learned(first.evaluate(self._first(penalty)[None])[0])[0])

    def validated(self, penalty: float) -> np.ndarray:
        return self._held_out(self._of_folds(penalty))

    def covariances(self, slopes: np.ndarray) -> np.ndarray:
        """From a sample of the rows."""

        def sample() -> np.ndarray:
            fits, cases = self.fits, self.fits.cases
            rows = np.arange(len(cases))[:: -(-len(cases) // int(np.clip(2e6 / cases.width, 200, 2000)))]
            weights, deviations = cases.weights_at(rows), fits.deviations[0, 1:, None]
            centred = (fits.filled(rows)[1:] - fits.means[0, 1:, None]) * np.sqrt(weights / weights.sum())
            return centred / np.where(deviations > 0, deviations, np.inf)

        terms = self.shared("covariances", sample)
        return (slopes @ terms) @ terms.T

    def covariance(self, penalty: float, chosen: np.ndarray, ridge: float = 0.0) -> Covariance:
        """By Fisher's information, for the `chosen` positions among the coefficients."""
        fits, at = self.fits, self._first(penalty)
        held = ridge * fits.variances[0].ravel()
        if self.design.is_coded:
            return Covariance.of_arrow(chosen, fits.arrow(at, 0).scaled(fits.totals[0]), held * fits.totals[0])
        return Covariance.of_information(
            chosen, (information(fits, at, chosen) + np.diag(held[chosen])) * fits.totals[0]
        )

    def _fits(self, parts: list[np.ndarray]) -> Fits:
        learns = np.zeros((len(parts), len(self.plan.splits.parts)), bool)
        for own, chosen in zip(learns, parts, strict=True):
            own[chosen] = True
        return Fits(self._layout.cases, learns, self.design.intercept)

    def _held_out(self, by_fold: np.ndarray) -> np.ndarray:
        fits, family = self.fits, self.design.problem.family
        linear, edges = np.full(fits.cases.target.shape, np.nan), self.plan.splits.edges
        for part, rows in fits.cases.pieces(RUN):
            if fold := int(np.searchsorted(edges, part, side="right")):
                linear[:, self._layout.order[rows]] = fits.linear(by_fold[fold - 1], rows, fold)
        return self.plan.shares.merged(family.from_link(linear))

    def _inner_fits(self, plan: Plan) -> tuple[Fits, list[tuple[Splits, np.ndarray]]]:
        """All that nested validation needs, each once, after the first; and each fold's splits with their fits."""
        inner = [plan.splits.inside(learn) for learn, _ in plan.splits]
        wanted = [plan.splits.parts, *(learn for splits in inner for learn, _ in splits)]
        place = {key: at for at, key in enumerate(dict.fromkeys(tuple(parts.tolist()) for parts in wanted))}
        by_fold = [(splits, np.array([place[tuple(learn.tolist())] for learn, _ in splits], int)) for splits in inner]
        return self._fits([np.array(key, int) for key in place]), by_fold

    def _pooled(self, deviances: np.ndarray, splits: Splits, fits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The error and its standard error, from penalties × fits × parts."""
        scored = [score for _, score in splits]
        sums = np.array([deviances[:, fit, parts].sum(axis=1) for fit, parts in zip(fits, scored, strict=True)])
        sizes = np.array([self.fits.cases.sums[0][parts, 0].sum() for parts in scored])
        return pooled(self._in_criterion * sums[sizes > 0], sizes[sizes > 0])


@dataclass(frozen=True)
class _Trial:
    path: GridPath
    curve: Curve


class GridFitter(GlmFitter):
    """Ridge and the lasso. The grid chooses λ, and the fits at that λ are then solved exactly."""

    def __init__(self, table: Table, design: Design, spec: Spec, is_lasso: bool) -> None:
        super().__init__(table, design, spec)
        self._shrinkage, self._last = Shrinkage(is_lasso, spec.ridge_penalty), Memo()

    @lazy
    def grid(self) -> Grid:
        return Grid(self.fits, self._shrinkage)

    @property
    def path(self) -> GridPath:
        return self.grid.path

    @property
    def curve(self) -> Curve:
        def make() -> Curve:
            grid = self.grid
            training = self._in_criterion * grid.deviances[:, 0].sum(axis=1) / self.fits.totals[0]
            return Curve(
                self.path, grid.penalties, training, *self._pooled(grid.deviances, self.plan.splits, self._folds)
            )

        return self.shared(Curve, make)

    def choose(self, tune: Tuning) -> float:
        return self.path.reaching(tune(self))

    def at_once(self, penalty: float) -> np.ndarray:
        return self.standardised(penalty) if self._is_small else self.path.standardised(penalty)

    def score(self, penalty: float) -> Score:
        """Read off the curve."""
        curve = self.curve
        return Score(
            *(float(np.interp(-penalty, -curve.penalties, own)) for own in (curve.validation, curve.standard_error))
        )

    def sampled(self, penalty: float) -> Sample | None:
        if self._is_small:
            return None
        fits, cases, problem = self.fits, self.fits.cases, self.design.problem
        rows = (
            slice(None)
            if len(cases) <= SAMPLE
            else self.shared(
                SAMPLE, lambda: np.sort(np.random.default_rng(0).choice(len(cases), SAMPLE, replace=False))
            )
        )
        linear, fold = (
            fits.linear(self.grid.near(penalty), rows),
            np.searchsorted(self.plan.splits.edges, cases.part[rows], side="right"),
        )
        held_out = np.where(fold > 0, linear[fold, :, np.arange(len(fold))].T, np.nan)
        observed = self.plan.shares.of(problem.observed)[self._layout.order[rows]]
        weights = None if cases.weights is None else cases.weights[rows]
        return Sample(observed, weights, problem.family.from_link(linear[0]), problem.family.from_link(held_out))

    def trials(self, plan: Plan, tune: Tuning) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
        fits, by_fold = self._inner_fits(plan)
        inner, errors, chosen = Grid(fits, self._shrinkage, self.grid.anchors), [], []
        for splits, own in by_fold:
            curve = (
                Curve(self.path, inner.penalties, inner.penalties * np.nan, *self._pooled(inner.deviances, splits, own))
                if len(splits.parts) > 1
                else self.curve
            )
            chosen.append(tune(_Trial(self.path, curve)))
            errors.append(np.interp(-chosen[-1], -curve.penalties, curve.validation))
        return np.array(errors), lambda: self._held_out(self.grid.exactly(self._folds, np.array(chosen)))

    def _first(self, penalty: float) -> np.ndarray:
        if (found := self._last.get(penalty)) is None:
            found = self.grid.exactly(np.zeros(1, int), penalty)[0]
            if len(found) > 1:  # only the differences between classes' intercepts mean anything
                found[:, 0] -= found[:, 0].mean()
            self._last = Memo({penalty: found})
        return found

    def _of_folds(self, penalty: float) -> np.ndarray:
        return self.grid.exactly(self._folds, penalty)

    @property
    def _folds(self) -> np.ndarray:
        return np.arange(1, len(self.fits))

    @property
    def _is_small(self) -> bool:
        cases = self.fits.cases
        return cases.target.size * (cases.width + 30) <= AT_ONCE


class PlainFitter(GlmFitter):
    """No penalty. As in least squares, a term that earlier ones span is left out; the first class is the reference."""

    @property
    def path(self) -> LeastSquares:
        return self.squares.path

    @lazy
    def estimates(self) -> plain.Estimates:
        return self._estimate(self.fits)

    def standardised(self, penalty: float) -> np.ndarray:
        return super().standardised(penalty)[0 if len(self.fits.cases.target) == 1 else len(self.design.basis) :]

    def score(self, penalty: float) -> Score:
        deviances = 2 * self.fits.evaluate(self.estimates.coefficients)[0][None]
        error, standard_error = self._pooled(deviances, self.plan.splits, np.arange(1, len(self.fits)))
        return Score(float(error[0]), float(standard_error[0]))

    def trials(self, plan: Plan, tune: Tuning) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
        fits, by_fold = self._inner_fits(plan)
        deviances = 2 * fits.evaluate(self._estimate(fits).coefficients)[0][None]
        errors = [
            self._pooled(deviances, splits, own)[0][0] if len(splits.parts) > 1 else np.nan for splits, own in by_fold
        ]
        return np.array(errors), lambda: self.validated(0)

    def _first(self, penalty: float) -> np.ndarray:
        return self.estimates.coefficients[0]

    def _of_folds(self, penalty: float) -> np.ndarray:
        return self.estimates.coefficients[1:]

    def _estimate(self, fits: Fits) -> plain.Estimates:
        kept, cases = np.append(0, self.path.terms + 1), fits.cases
        fits.free[..., np.setdiff1d(np.arange(cases.width), kept)] = False
        if self.design.is_coded:
            return plain.estimate(fits)
        if (count := len(kept) * max(len(cases.target) - 1, 1)) > MOST_PLAIN:
            raise InputError(
                f"{count:,} coefficients are too many to estimate with no penalty: the limit is {MOST_PLAIN:,}.",
                Remedy("Use lasso", {"model": "lasso", "penalty": "min"}),
            )
        if self.path.condition < 1e3 or len(cases.holes):
            fits.free[:, 0] &= len(cases.target) == 1
            return plain.estimate(fits)
        # Newton's steps would lose their digits on such terms as high powers, and keep them on orthonormal ones.
        # Dummies stay as they are, so that a fold can hold at 0 those of levels that it lacks.
        is_smooth = np.array([fits.intercept, *(not isinstance(term, Dummy) for term in self.design.basis)])
        turn, smooth = np.eye(cases.width), kept[is_smooth[kept]]
        root = np.linalg.qr(np.asarray(cases.terms)[smooth].T, mode="r") / np.sqrt(len(cases))
        turn[np.ix_(smooth, smooth)] = linalg.solve_triangular(
            root * np.sign(root.diagonal())[:, None], np.eye(len(root))
        )
        turn = turn[:, kept]
        turned = Fits(replace(cases, terms=turn.T @ cases.terms), fits.learns, fits.intercept)
        turned.free[:, 0] &= len(cases.target) == 1
        found = plain.estimate(turned)
        return plain.Estimates(found.coefficients @ turn.T, None if found.escape is None else found.escape @ turn.T)
