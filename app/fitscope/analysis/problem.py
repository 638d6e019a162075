"""A table made ready for a model: its target, features, rows and folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from fitscope.analysis.cache import CACHE, cached
from fitscope.analysis.family import FAMILIES, Classes, Family, Gaussian
from fitscope.analysis.finding import Finding
from fitscope.analysis.options import Stage
from fitscope.analysis.predictor import Domain
from fitscope.analysis.selection import LEAST_ROWS, USE_FOREST, check_columns, drop_constants, select
from fitscope.analysis.spec import Spec
from fitscope.analysis.splitting import Ordered, Plan, Shuffled, Splitter, make_plan
from fitscope.analysis.structure import reasons_left_out, splitter_for
from fitscope.data.kinds import Kind, nearly_unique
from fitscope.data.roles.features import as_labels, codes_an_attribute, holds_codes
from fitscope.data.roles.subjects import subjects
from fitscope.data.roles.values import are_whole, distinct, present
from fitscope.data.table import Column, Table
from fitscope.errors import InputError, Remedy
from fitscope.lazy import lazy
from fitscope.progress import report
from fitscope.wording import listed

MOST_CODED_CLASSES = 30
LARGEST = 1e140  # sums of squares overflow soon after


@dataclass(frozen=True, eq=False)
class Problem:
    family: Family
    y: np.ndarray  # this and `values`: for every row of the table
    columns: tuple[Column, ...]
    values: list[np.ndarray]
    plan: Plan
    findings: list[Finding]

    @property
    def nbytes(self) -> int:
        return self.plan.nbytes

    @property
    def rows(self) -> np.ndarray:
        return self.plan.rows

    @property
    def target(self) -> Column:
        """A category if the task is to classify, even where the table holds numbers."""
        return self.family.target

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

    def labels(self, table: Table) -> list[str]:
        """The features whose numbers are fitted as labels."""
        return [column.name for column in self.columns if column.kind is not table.kinds[column.name]]

    def losses(self, predicted: np.ndarray) -> np.ndarray:
        """Of predictions for the training rows."""
        return self.family.losses(self.observed, predicted)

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
    """Kinds of model that read a table alike share one problem."""
    kind = spec.kind
    if spec.task and spec.task not in (FAMILIES[key].task for key in kind.families):
        raise InputError(f"{kind.label} cannot do {spec.task}. Use a forest.", USE_FOREST)
    return cached(table, _prepare, spec.effective.until(Stage.COLUMNS), kind.families, kind.takes_missing)


def _prepare(table: Table, spec: Spec, families: tuple[str, ...], takes_missing: bool) -> Problem:
    report("Looking at the columns")
    check_columns(table, spec)
    of_rows, splitter = spec.until(Stage.ROWS), splitter_for(table, spec)
    reasons = reasons_left_out(table, spec) if spec.features is None else {}
    selection = select(table, spec, reasons, splitter.needed(table), takes_missing)
    splitter = _with_enough_groups(splitter, spec, selection.rows)
    key = (Plan, of_rows, splitter, selection.incomplete)
    plan = CACHE.get(table, key, lambda: make_plan(table, of_rows, splitter, selection.rows))
    family, y = _family(table, spec.task, families, selection.target, selection.rows)
    features, constant = drop_constants(table, spec, selection, plan.rows)
    coded = [name for name in spec.labels or () if name in features and table.kinds[name] is Kind.NUMBER]
    if spec.features is None and spec.labels is None:
        coded = [name for name in coded_among(table, selection.target, features) if codes_an_attribute(table, name)]
    columns, values = list(map(table.column, features)), list(map(table.values, features))
    for at in map(features.index, coded):
        columns[at], values[at] = as_labels(table, features[at])
    return Problem(family, y, tuple(columns), values, plan, selection.findings + constant)


def coded_among(table: Table, target: str | None, features: Sequence[str]) -> list[str]:
    """The features whose whole numbers stand for labels."""
    grouping = subjects(table, target)[:1]
    whole = set(compress(table.names, are_whole(table.overview).tolist()))
    numbers = (name for name in features if name in whole and table.kinds[name] is Kind.NUMBER)
    return [name for name in numbers if name in grouping or holds_codes(table, name)]


def _with_enough_groups(splitter: Splitter, spec: Spec, rows: np.ndarray) -> Splitter:
    """Missing cells may have left too few."""
    groups = splitter.groups
    if (
        groups is None
        or distinct(groups.codes[rows[:1000]]) >= LEAST_ROWS
        or distinct(groups.codes[rows]) >= LEAST_ROWS
    ):
        return splitter
    if spec.group:
        raise InputError(
            f"The rows used have fewer than {LEAST_ROWS} values of {spec.group}, too few groups to validate by.",
            Remedy("Use no group", {"group": False}),
        )
    return (Ordered if splitter.follows_time else Shuffled)(splitter.clock, splitter.units)


def _family(
    table: Table, task: str | None, families: tuple[str, ...], name: str, rows: np.ndarray
) -> tuple[Family, np.ndarray]:
    """With the target's values, coded for it."""
    column, y = table.column(name), table.values(name)
    if column.levels and Classes.key not in families:
        raise InputError(
            f"The target {name} holds labels ({listed(column.labels, 3)}), and this model predicts numbers. "
            "Use a forest, or choose a numeric target.",
            USE_FOREST,
        )
    if column.levels and task == Gaussian.task:
        raise InputError(f"The target {name} holds labels, so the task is classification.", _task(Classes.task))
    is_open = task is None and Classes.key in families
    are_two = is_open and len(np.unique(y[rows[:100]])) <= 2 and len(np.unique(y[rows])) <= 2
    if not (column.levels or are_two or (is_open and holds_classes(table, name)) or task == Classes.task):
        if max(np.fmax.reduce(y), -np.fmin.reduce(y)) > LARGEST and np.abs(y[rows]).max() > LARGEST:
            raise InputError(f"The target {name} has values above {LARGEST:g}, whose squares overflow. Rescale it.")
        return Gaussian(column), y

    values, codes = np.unique(y[rows], return_inverse=True)
    if len(values) > 20 and nearly_unique(len(values), len(rows)):
        raise InputError(
            f"The target {name} has {len(values):,} different values in {len(rows):,} rows, too many to be classes.",
            *([_task(Gaussian.task)] if column.kind is Kind.NUMBER else []),
        )
    classes = [column.levels[int(value)] for value in values] if column.levels else values.tolist()
    y = np.full(len(y), np.nan)
    y[rows] = codes
    return Classes(Column(name, Kind.CATEGORY, tuple(classes))), y


def holds_classes(table: Table, name: str) -> bool:
    """Whether a numeric target is codes, and few enough of them to predict."""
    return holds_codes(table, name) and distinct(table.values(name)) <= MOST_CODED_CLASSES


def _task(task: str) -> Remedy:
    return Remedy(f"Use {task}", {"task": task})
