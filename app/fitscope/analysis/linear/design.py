"""The design matrix, which is never held whole: it is built a block at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fitscope.analysis.cache import CACHE
from fitscope.analysis.problem import Problem
from fitscope.analysis.selection import USE_FOREST
from fitscope.analysis.spec import Spec
from fitscope.data.table import Table
from fitscope.data.terms import Terms, make_terms, typical
from fitscope.errors import InputError, Remedy
from fitscope.lazy import lazy
from fitscope.linear.summary import Summaries
from fitscope.memory import require_memory
from fitscope.progress import steps

BLOCK_CELLS = 2**20  # 8 MB, which stays in the processor's cache
MOST_TERMS = 4000  # when there are as many rows: the work grows with the cube of the smaller number


@dataclass(frozen=True)
class Weights:
    """A fitted model: the weights of the constant and the terms, and what stands in for a missing term."""

    values: np.ndarray
    fill: np.ndarray | None


def blocks_of(count: int, width: int, label: str, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    length = max(cells // width, 16)
    return (slice(start, min(start + length, count)) for start in steps(label, range(0, count, length)))


def term_block(
    terms: Terms, values: Sequence[np.ndarray], rows: np.ndarray | slice, fill: np.ndarray | None
) -> np.ndarray:
    """The constant and the terms of `rows`."""
    block = np.ones((len(terms) + 1, rows.stop - rows.start if isinstance(rows, slice) else len(rows)))
    terms.evaluate(values, rows, block[1:])
    if fill is not None:
        np.copyto(block[1:], fill[:, None], where=np.isnan(block[1:]))
    return block


class Design:
    def __init__(self, table: Table, spec: Spec, problem: Problem) -> None:
        self.problem, self.intercept = problem, spec.intercept
        self.terms = make_terms(table, problem.features, problem.rows, spec.degree, spec.interactions, spec.intercept)
        self.y_centre = float(typical(table.glimpse([problem.target.name], problem.rows))[0]) * spec.intercept
        self.fills = spec.missing == "fill"
        gappy = {name for name in problem.features if table.gaps(name).missing} if self.fills else set()
        holes = [term for term in range(len(self.terms)) if gappy and gappy.intersection(self.terms.column_names(term))]
        self.holes = np.array(holes, int)
        self._key = ("summaries", problem.rows_key, spec.is_polynomial, spec.intercept)
        self._refuse_if_too_large(spec)

    @property
    def nbytes(self) -> int:
        return 100 * len(self.terms)

    @lazy
    def names(self) -> list[str]:
        return self.terms.names(centred=True)

    def summaries(self, table: Table, precise: bool) -> Summaries:
        """Cut from the summaries of more terms, if those are at hand; otherwise read from the rows."""
        key = (*self._key, precise)
        known: _Known | None = CACHE.find(table, key)
        if known is not None and known.terms is self.terms:
            return known.summaries
        if known is not None and (self.intercept or len(known.terms) == len(self.terms)):
            position = {term: index for index, term in enumerate(known.terms.keys)}
            if all(term in position for term in self.terms.keys):
                return known.summaries.select(np.array([position[term] for term in self.terms.keys]))
        with np.errstate(over="ignore", invalid="ignore"):
            summaries = Summaries.of_blocks(self._by_part(), self.holes, precise)
        if not all(np.isfinite(part.matrix.sum()) for part in summaries.parts):
            raise InputError("Some values are so large beside the rest that their squares overflow. Leave them out.")
        return CACHE.put(table, key, _Known(self.terms, summaries)).summaries

    def blocks(self, fill: np.ndarray | None, label: str = "Reading the rows") -> Iterator[tuple[slice, np.ndarray]]:
        """The constant and terms of the training rows, with each block's positions among them."""
        rows, values = self.problem.rows, self.problem.values
        for at in blocks_of(len(rows), len(self.terms), label):
            yield at, term_block(self.terms, values, at if len(rows) == len(values[0]) else rows[at], fill)

    def predict(self, weights: Weights) -> np.ndarray:
        return np.concatenate([weights.values @ block for _, block in self.blocks(weights.fill)])

    def predict_folds(self, fold: np.ndarray, weights: Sequence[Weights | None]) -> np.ndarray:
        """Each training row by the weights of its fold; NaN if there are none."""
        unknown = np.full(len(self.terms) + 1, np.nan)
        values = np.array([unknown if each is None else each.values for each in [*weights, None]])
        fills = np.array([unknown[1:] if each is None or each.fill is None else each.fill for each in [*weights, None]])
        predictions = np.empty(len(fold))
        for at, block in self.blocks(None):
            if len(self.holes):
                np.copyto(block[1:], fills[fold[at]].T, where=np.isnan(block[1:]))
            if len(values) <= 32:
                predictions[at] = (values @ block)[fold[at], np.arange(block.shape[1])]
            else:
                predictions[at] = np.einsum("ij,ji->i", values[fold[at]], block)
        return predictions

    def _by_part(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Blocks in the layout of a summary, their rows sorted by part."""
        plan, terms, holes = self.problem.plan, len(self.terms), self.holes
        width = terms + 2 + len(holes)
        # A part needs more rows than columns in each block for its cross-products to be worked out at full speed.
        cells = min(max(BLOCK_CELLS, 2 * min(len(plan.splits.parts), 20) * width**2), 2**24)
        space = np.empty(width * min(max(cells // width, 16), len(plan.rows)))
        for at in blocks_of(len(plan.rows), width, "Summarising the rows", cells):
            order = np.argsort(plan.part[at], kind="stable")
            rows = plan.rows[at][order]
            block = space[: width * len(rows)].reshape(width, len(rows))
            block[0] = 1
            self.terms.evaluate(self.problem.values, rows, block[1 : terms + 1])
            block[terms + 1] = self.problem.y[rows] - self.y_centre
            block[terms + 2 :] = np.isnan(block[holes + 1])
            block[holes + 1] = np.nan_to_num(block[holes + 1])
            yield block, plan.part[at][order]

    def _refuse_if_too_large(self, spec: Spec) -> None:
        rows, terms = len(self.problem.rows), len(self.terms) + len(self.holes)
        way_out = "Choose fewer features, or use a forest."
        remedy = USE_FOREST
        if spec.is_polynomial:
            way_out = "Lower the degree, turn interactions off or choose fewer features."
            remedy = Remedy("Use degree 1", {"degree": 1, "interactions": False})
        elif (counts := np.bincount(self.terms.source)).max() > terms / 2:
            name = self.problem.features[counts.argmax()]
            way_out = f"{name} has {counts.max() + 1:,} levels: leave it out, or use a forest."
        if min(rows, terms) > MOST_TERMS:
            raise InputError(
                f"{terms:,} terms on {rows:,} rows are too many to hold in memory and solve: "
                f"the limit is {MOST_TERMS:,} of the one or the other. {way_out}",
                remedy,
            )
        copies = 6 + 2 * min(len(self.problem.plan.splits), 20)
        require_memory(8.0 * copies * terms * min(rows, terms), f"A model of {terms:,} terms", way_out)


@dataclass(frozen=True)
class _Known:
    terms: Terms
    summaries: Summaries

    @property
    def nbytes(self) -> int:
        return self.summaries.nbytes
