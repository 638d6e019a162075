"""The design matrix, which is never held whole: it is built a block at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fitscope.analysis.cache import cached
from fitscope.analysis.problem import Problem
from fitscope.analysis.selection import USE_FOREST
from fitscope.analysis.spec import Spec
from fitscope.data.basis import make_basis, typical
from fitscope.data.shapes import effects_among
from fitscope.data.table import Table, glimpse_of
from fitscope.data.terms import Basis, Rows
from fitscope.errors import InputError, Remedy
from fitscope.lazy import lazy
from fitscope.linear.levels.coded import Block, Coded, Run
from fitscope.linear.levels.summary import LevelSummaries
from fitscope.linear.summary import Summaries
from fitscope.memory import require_memory
from fitscope.progress import steps

BLOCK_CELLS = 2**20  # 8 MB, which stays in the processor's cache
MOST_CODED_PARTS = 200  # each has means for every level
OVERFLOW = "Some values are so large beside the rest that their squares overflow. Leave them out."
MOST_TERMS = 4000  # when there are as many rows: the work grows with the cube of the smaller number


@dataclass(frozen=True)
class Coefficients:
    """Those of the constant and the terms as the basis scales them, and what stands in for a missing term."""

    values: np.ndarray  # with more than two classes, a row for each
    fill: np.ndarray | None


def blocks_of(count: int, width: int, label: str, cells: int = BLOCK_CELLS, least: int = 16) -> Iterator[slice]:
    length = max(cells // width, least)
    return (slice(start, min(start + length, count)) for start in steps(label, range(0, count, length)))


def term_block(basis: Basis, values: Sequence[np.ndarray], rows: Rows, fill: np.ndarray | None) -> np.ndarray:
    """The constant and the terms, × `rows`."""
    block = np.empty((len(basis) + 1, rows.stop - rows.start if isinstance(rows, slice) else len(rows)))
    block[0] = 1
    basis.evaluate(values, rows, block[1:])
    if fill is not None:
        np.copyto(block[1:], fill[:, None], where=np.isnan(block[1:]))
    return block


def coded_block(basis: Basis, values: Sequence[np.ndarray], rows: Rows, fill: np.ndarray | None) -> Coded:
    """The same, for a basis with `many_levels`. A missing level is not filled."""
    run, level = run_of(basis), basis.levels_at(values, rows)
    others = term_block(basis.others, values, rows, None if fill is None else run.moved(-1).split(fill)[0])
    others[0, level < 0] = np.nan
    return Coded(others, level.clip(0), run)


def run_of(basis: Basis) -> Run:
    """Among the constant and the terms."""
    assert basis.many_levels
    return Run(basis.many_levels.start + 1, len(basis.many_levels))


class _Summarised(dict[bool, tuple[Basis, Summaries | LevelSummaries]]):
    """By their precision, the last summaries that were read from a plan's rows. Designs on those rows share them."""

    def __init__(self, *key: object) -> None:
        super().__init__()

    @property
    def nbytes(self) -> int:
        return sum(summaries.nbytes for _, summaries in self.copy().values())


class Design:
    def __init__(self, table: Table, problem: Problem, spec: Spec) -> None:
        self.problem, self.intercept, self.fills = problem, spec.intercept, spec.missing == "fill"
        self.basis = make_basis(
            problem.columns,
            problem.values,
            problem.rows,
            effects_among(problem.features, spec.terms),
            spec.degree,
            spec.interactions,
            spec.intercept,
        )
        self.y_centre = float(typical(glimpse_of([problem.y], problem.rows))[0]) if spec.intercept else 0.0
        gappy = {name for name in problem.features if self.fills and table.gaps(name).missing}
        holes = [at for at, term in enumerate(self.basis) if gappy.intersection(term.features)] if gappy else []
        self.holes = np.array(holes, int)
        is_polynomial = spec.degree > 1 or spec.interactions
        self._summarised = cached(
            table, _Summarised, problem.plan, self.y_centre, spec.log_target, spec.intercept, bool(self.basis.products)
        )
        self.is_coded = self._can_be_coded()  # its one large category is held as each row's level
        self.width = len(self.basis.others) + 1 if self.is_coded else len(self.basis)  # the cells that a row takes
        self._refuse_if_too_large(is_polynomial)

    @property
    def nbytes(self) -> int:
        return 100 * len(self.basis)

    @lazy
    def names(self) -> list[str]:
        return self.basis.names(centred=True)

    def summaries(self, precise: bool) -> Summaries | LevelSummaries:
        """Cut from the summaries of more terms, if those are at hand; otherwise read from the rows."""
        if known := self._summarised.get(precise):
            basis, summaries = known
            if basis is self.basis:
                return summaries
            position = {term: at for at, term in enumerate(basis)}
            can_cut = (
                isinstance(summaries, Summaries)
                and not self.is_coded
                and (self.intercept or len(basis) == len(self.basis))
            )
            if can_cut and all(term in position for term in self.basis):
                assert isinstance(summaries, Summaries)
                return summaries.select(np.array([position[term] for term in self.basis]))
        with np.errstate(over="ignore", invalid="ignore"):
            if self.is_coded:
                coded = (
                    (Coded(block, self.basis.levels_at(self.problem.values, rows), run_of(self.basis)), weights, part)
                    for block, rows, weights, part in self._by_part()
                )
                summaries = LevelSummaries.of_blocks(coded, self.holes, precise)
            else:
                weighted = (
                    (block if own is None else block * np.sqrt(own), part) for block, _, own, part in self._by_part()
                )
                summaries = Summaries.of_blocks(weighted, self.holes, precise, len(self.problem.plan.splits.parts))
            is_finite = summaries.is_finite
        if not is_finite:
            raise InputError(OVERFLOW)
        self._summarised[precise] = self.basis, summaries
        return summaries

    def block(self, values: Sequence[np.ndarray], rows: Rows, fill: np.ndarray | None) -> Block:
        return (coded_block if self.is_coded else term_block)(self.basis, values, rows, fill)

    def blocks(self, fill: np.ndarray | None, label: str = "Reading the rows") -> Iterator[tuple[slice, Block]]:
        """The constant and terms of the training rows, with each block's positions among them."""
        rows, values = self.problem.rows, self.problem.values
        for at in blocks_of(len(rows), self.width, label):
            yield at, self.block(values, at if len(rows) == len(values[0]) else rows[at], fill)

    def predict(self, coefficients: Coefficients) -> np.ndarray:
        """On the scale of the link."""
        return np.concatenate([coefficients.values @ block for _, block in self.blocks(coefficients.fill)], axis=-1)

    def predict_folds(self, fold: np.ndarray, fits: Sequence[Coefficients | None]) -> np.ndarray:
        """Each training row by the coefficients of its fold; NaN if there are none."""
        unknown = np.full(len(self.basis) + 1, np.nan)
        values = np.array([unknown if each is None else each.values for each in [*fits, None]])
        fills = np.array(
            [unknown if each is None or each.fill is None else np.append(1, each.fill) for each in [*fits, None]]
        )
        predictions, levels = np.zeros(len(fold)), values
        if self.is_coded:
            (values, levels), fills = run_of(self.basis).split(values), run_of(self.basis).split(fills)[0]
        for at, block in self.blocks(None):
            if isinstance(block, Coded):
                predictions[at], block = levels[fold[at], block.level], block.others
            if len(self.holes):
                np.copyto(block, fills[fold[at]].T, where=np.isnan(block))
            if len(values) <= 32:
                predictions[at] += (values @ block)[fold[at], np.arange(block.shape[1])]
            else:
                predictions[at] += np.einsum("ij,ji->i", values[fold[at]], block)
        return predictions

    def _can_be_coded(self) -> bool:
        run, family, parts = self.basis.many_levels, self.problem.family, len(self.problem.plan.splits.parts)
        if not (run and self.intercept) or run.start in self.holes or len(family.target.levels) > 2:
            return False
        return (
            parts <= MOST_CODED_PARTS
            and not (family.likelihood and len(self.holes))
            and not self.problem.plan.is_aggregated
        )

    def _by_part(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray]]:
        """Blocks in the layout of a summary, sorted by part; with their rows, weights and parts."""
        plan, basis, holes, weights = self.problem.plan, self.basis, self.holes, self.problem.relative_weights
        if self.is_coded:
            basis, holes = basis.others, run_of(basis).moved(-1).among_others(holes)
        terms, width = len(basis), len(basis) + 2 + len(holes)
        # A part needs more rows than columns in each block for its cross-products to be worked out at full speed.
        cells = min(max(BLOCK_CELLS, 2 * min(len(plan.splits.parts), 20) * width**2), 2**24)
        space = np.empty(width * min(max(cells // width, 16), len(plan.rows)))
        for at in blocks_of(len(plan.rows), width, "Summarising the rows", cells):
            order = np.argsort(plan.part[at], kind="stable")
            rows = plan.rows[at][order]
            block = space[: width * len(rows)].reshape(width, len(rows))
            block[0] = 1
            basis.evaluate(self.problem.values, rows, block[1 : terms + 1])
            block[terms + 1] = self.problem.y[rows] - self.y_centre
            block[terms + 2 :] = np.isnan(block[holes + 1])
            block[holes + 1] = np.nan_to_num(block[holes + 1])
            yield block, rows, None if weights is None else weights[at][order], plan.part[at][order]

    def _refuse_if_too_large(self, is_polynomial: bool) -> None:
        rows, terms = len(self.problem.rows), self.width + len(self.holes)
        way_out = "Choose fewer features, or use a forest."
        remedy = USE_FOREST
        if is_polynomial:
            way_out = "Lower the degree, turn interactions off or choose fewer features."
            remedy = Remedy("Use degree 1", {"degree": 1, "interactions": False})
        elif len(self.basis.products) > terms / 2:
            way_out = "Take out the interactions of categories with many levels, or use a forest."
        elif (counts := np.bincount(self.basis.source)).max() > len(self.basis) / 4:
            name = self.problem.features[counts.argmax()]
            way_out = f"{name} has {counts.max() + 1:,} levels: leave it out, or use a forest."
            if len(self.holes) and self.basis.many_levels and not self.is_coded:
                way_out = f"With missing cells filled in, each level of {name} counts as a term. Leave those rows out."
                remedy = Remedy("Leave out rows with missing cells", {"missing": "drop"})
        if min(rows, terms) > MOST_TERMS:
            raise InputError(
                f"{terms:,} terms on {rows:,} rows are too many to hold in memory and solve: "
                f"the limit is {MOST_TERMS:,} of the one or the other. {way_out}",
                remedy,
            )
        copies = 6 + 2 * min(len(self.problem.plan.splits), 20)
        cells = terms * (min(rows, terms) + (len(self.basis) if self.is_coded else 0))
        require_memory(8.0 * copies * cells, f"A model of {len(self.basis):,} terms", way_out)
