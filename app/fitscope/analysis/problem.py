"""A table made ready for a model: its target, features, rows and folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from fitscope.analysis.cache import CACHE, cached
from fitscope.analysis.family import FAMILIES, Classes, Family, Gaussian, LogNormal
from fitscope.analysis.finding import Finding
from fitscope.analysis.options import Stage
from fitscope.analysis.outcome import family_key, outcome, refuse_mismatch
from fitscope.analysis.predictor import Domain
from fitscope.analysis.selection import LEAST_ROWS, USE_FOREST, check_columns, check_target, drop_constants, select
from fitscope.analysis.spec import Spec
from fitscope.analysis.splitting import Aggregated, Ordered, Plan, Shuffled, Splitter, make_plan
from fitscope.analysis.structure import is_aggregated, reasons_left_out, splitter_for
from fitscope.data.formula import evaluate, inputs_of
from fitscope.data.kinds import Kind
from fitscope.data.roles.features import as_labels, codes_an_attribute, holds_codes
from fitscope.data.roles.subjects import subjects
from fitscope.data.roles.values import are_whole, distinct
from fitscope.data.shapes import shapes_in
from fitscope.data.table import Column, Table
from fitscope.errors import InputError, Remedy
from fitscope.lazy import lazy
from fitscope.progress import report


@dataclass(frozen=True, eq=False)
class Problem:
    family: Family
    y: np.ndarray  # this, the next two and `values`: for every row of the table
    weights: np.ndarray | None
    exposure: np.ndarray | None
    columns: tuple[Column, ...]
    values: list[np.ndarray]
    plan: Plan
    findings: list[Finding]
    formulas: dict[str, str]  # of the features that are worked out from others alone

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
        """Of what a model predicts, which over an exposure is a rate."""
        rates = self.observed if self.exposure is None else self.observed / self.training(self.exposure)
        return np.array([rates.min(), rates.max()])

    @property
    def in_units(self) -> "Problem":
        """With the target as the user has it, where the model fits its logarithm."""
        return self._unlogged if isinstance(self.family, LogNormal) else self

    @lazy
    def _unlogged(self) -> "Problem":
        return replace(self, family=Gaussian(self.target), y=np.exp(self.y))

    @lazy
    def domain(self) -> Domain:
        return Domain.of(self.columns, map(self.training, self.values))

    @lazy
    def typical(self) -> np.ndarray:
        """Each feature's mean; or its commonest level, as of a number with only two."""
        typical, weights = np.empty(len(self.columns)), self.plan.weights
        for at, (column, values) in enumerate(zip(self.columns, self.training_values, strict=True)):
            known = ~np.isnan(values) if np.isnan(values.sum()) else slice(None)
            values, own = values[known], None if weights is None else weights[known]
            low, high = self.domain.low[at], self.domain.high[at]
            if column.levels:
                typical[at] = np.bincount(values.astype(int), own).argmax()
                continue
            typical[at] = np.average(values, weights=own)
            if all(((some == low) | (some == high)).all() for some in (values[:20], values)):
                typical[at] = high if high - typical[at] < typical[at] - low else low
        return typical

    @lazy
    def relative_weights(self) -> np.ndarray | None:
        """Of the training rows, with a mean of 1."""
        return None if self.plan.weights is None else self.plan.weights / self.plan.weights.mean()

    def followed(self, values: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Made-up rows, with the formula columns worked out again."""
        values = list(values)
        for name, text in self.formulas.items():
            inputs = map(self.features.index, inputs_of(text))
            frame = pd.DataFrame(
                {self.features[at]: self.columns[at].cells(values[at]) for at in inputs}, range(len(values[0]))
            )
            values[self.features.index(name)] = evaluate(text, Table(frame))
        return values

    def weights_at(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]

    def exposed(self, rates: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """What a model's predictions come to for those rows of the table."""
        return rates if self.exposure is None else rates * self.exposure[rows]

    def labels(self, table: Table) -> list[str]:
        """The features whose numbers are fitted as labels."""
        return [column.name for column in self.columns if column.kind is not table.kinds[column.name]]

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
    shapes, spec = shapes_in(spec.terms), spec.effective.until(Stage.COLUMNS)
    check_target(table, spec)
    refuse_mismatch(table, spec, kind, key := family_key(table, spec, kind))
    numbers = [shape for shape in shapes if table.kinds.get(shape.column) is Kind.NUMBER]
    labels = frozenset(shape.column for shape in numbers if shape.form == "category")
    amounts = frozenset(shape.column for shape in numbers if codes_an_attribute(table, shape.column)) - labels
    return cached(table, _prepare, spec, key, kind.takes_missing, labels, amounts)


def _prepare(
    table: Table, spec: Spec, family_key: str, takes_missing: bool, labels: frozenset[str], amounts: frozenset[str]
) -> Problem:
    """Numbers that are said to be neither `labels` nor `amounts` go by their names."""
    report("Looking at the columns")
    check_columns(table, spec)
    of_rows, splitter = spec.until(Stage.ROWS), splitter_for(table, spec)
    reasons = reasons_left_out(table, spec) if spec.features is None else {}
    selection = select(table, spec, reasons, splitter.needed(table), takes_missing)
    family, y, remarks = outcome(table, spec, family_key, selection.rows)
    splitter = _with_enough_groups(splitter, spec, selection.rows)
    if family.likelihood and type(splitter) is Shuffled and is_aggregated(table, spec):
        splitter = Aggregated()
    classes = y if isinstance(family, Classes) else None
    key = (Plan, of_rows, splitter, selection.incomplete, classes is None)
    plan = CACHE.get(table, key, lambda: make_plan(table, of_rows, splitter, selection.rows, classes))
    features, constant = drop_constants(table, spec, selection, plan.rows)
    guessed = coded_among(table, selection.target, features) if spec.features is None else []
    coded = labels.intersection(features) | {name for name in guessed if codes_an_attribute(table, name)} - amounts
    columns, values = list(map(table.column, features)), list(map(table.values, features))
    for at in map(features.index, coded):
        columns[at], values[at] = as_labels(table, features[at])
    made = {
        name: table.formats[name].formula for name in table.formats if table.formats[name].formula and name in features
    }
    plain = {column.name for column in columns if column.kind is table.kinds[column.name]} if made else set()
    formulas = {
        name: text
        for name, text in made.items()
        if table.kinds[name] is Kind.NUMBER and plain >= {name, *inputs_of(text)}
    }
    weights, exposure = (table.values(name) if name else None for name in (spec.weights, spec.exposure))
    return Problem(
        family, y, weights, exposure, tuple(columns), values, plan, selection.findings + remarks + constant, formulas
    )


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
