"""A table made ready for a model: its target, features, rows and folds."""

from dataclasses import dataclass

import numpy as np

from fitscope.analysis.cache import CACHE
from fitscope.analysis.finding import Finding
from fitscope.analysis.predictor import Domain
from fitscope.analysis.selection import drop_constants, select
from fitscope.analysis.spec import Spec
from fitscope.analysis.splitting import Order, Plan, make_plan
from fitscope.data.kinds import Kind, nearly_unique
from fitscope.data.roles import present
from fitscope.data.table import Column, Table
from fitscope.errors import InputError, Remedy
from fitscope.lazy import lazy

LARGEST = 1e140  # sums of squares overflow soon after


@dataclass(frozen=True, eq=False)
class Problem:
    target: Column  # a category if the task is to classify, even where the table holds numbers
    y: np.ndarray  # this and `values`: for every row of the table
    columns: tuple[Column, ...]
    values: list[np.ndarray]
    plan: Plan
    rows_key: tuple[object, ...]  # equal for problems with the same target, rows and folds
    findings: list[Finding]

    @property
    def nbytes(self) -> int:
        return self.plan.nbytes

    @property
    def rows(self) -> np.ndarray:
        return self.plan.rows

    @property
    def classifies(self) -> bool:
        return self.target.kind is Kind.CATEGORY

    @lazy
    def features(self) -> list[str]:
        return [column.name for column in self.columns]

    @lazy
    def observed(self) -> np.ndarray:
        return self.training(self.y)

    @lazy
    def observed_range(self) -> np.ndarray:
        return np.array([self.observed.min(), self.observed.max()])

    @lazy
    def domain(self) -> Domain:
        return Domain.of(self.columns, map(self.training, self.values))

    @lazy
    def typical(self) -> np.ndarray:
        """Each feature's mean, or its commonest level."""
        known = (present(self.training(values)) for values in self.values)
        return np.array([
            np.bincount(values.astype(int)).argmax() if column.levels else values.mean()
            for column, values in zip(self.columns, known, strict=True)
        ], float)  # fmt: skip

    def training(self, values: np.ndarray) -> np.ndarray:
        return values if len(self.rows) == len(values) else values[self.rows]

    @property
    def training_values(self) -> list[np.ndarray]:
        return list(map(self.training, self.values))

    def values_at(self, rows: np.ndarray) -> list[np.ndarray]:
        return [values[rows] for values in self.values]

    def sample(self, most: int) -> np.ndarray:
        """Positions among the training rows: all of them, or `most` chosen once and for all."""
        if len(self.rows) <= most:
            return np.arange(len(self.rows))
        return np.sort(np.random.default_rng(0).choice(len(self.rows), most, replace=False))


def prepare(table: Table, spec: Spec) -> Problem:
    rows = (spec.target, spec.validation, spec.order_by, spec.folds, spec.holdout, spec.seed)
    reading = (spec.missing, spec.intercept) if spec.is_linear else spec.task
    return CACHE.get(table, ("problem", rows, spec.features, reading), lambda: _prepare(table, spec, rows))


def _prepare(table: Table, spec: Spec, rows_key: tuple[object, ...]) -> Problem:
    order = Order.of(table, spec)
    selection = select(table, spec, order.needed(table))
    rows_key = (*rows_key, selection.incomplete)
    plan = CACHE.get(table, ("plan", rows_key), lambda: make_plan(table, spec, order, selection.rows))
    features, constant = drop_constants(table, spec, selection, plan.rows)
    target, y = _coded_target(table, spec, selection.target, selection.rows)
    columns, values = tuple(map(table.column, features)), list(map(table.values, features))
    return Problem(target, y, columns, values, plan, (*rows_key, target.kind), selection.findings + constant)


def _coded_target(table: Table, spec: Spec, name: str, rows: np.ndarray) -> tuple[Column, np.ndarray]:
    column, y = table.column(name), table.values(name)
    if spec.is_linear or (spec.task == "regression" and column.kind is Kind.NUMBER):
        classifies = False
    elif spec.task == "regression":
        raise InputError(f"The target {name} holds labels, so the task is classification.", _task("classification"))
    else:
        few = len(np.unique(y[rows[:100]])) <= 2 and len(np.unique(y[rows])) <= 2
        classifies = few or column.kind is Kind.CATEGORY or spec.task == "classification"
    if not classifies:
        if max(np.fmax.reduce(y), -np.fmin.reduce(y)) > LARGEST and np.abs(y[rows]).max() > LARGEST:
            raise InputError(f"The target {name} has values above {LARGEST:g}, whose squares overflow. Rescale it.")
        return column, y

    values, codes = np.unique(y[rows], return_inverse=True)
    if len(values) > 20 and nearly_unique(len(values), len(rows)):
        raise InputError(
            f"The target {name} has {len(values):,} different values in {len(rows):,} rows, too many to be classes.",
            *([_task("regression")] if column.kind is Kind.NUMBER else []),
        )
    classes = [column.levels[int(value)] for value in values] if column.levels else values.tolist()
    y = np.full(len(y), np.nan)
    y[rows] = codes
    return Column(name, Kind.CATEGORY, tuple(classes)), y


def _task(task: str) -> Remedy:
    return Remedy(f"Use {task}", {"task": task})
