"""The one way in: the window, the command line and Python all fit through here."""

import warnings
from pkgutil import resolve_name
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from fitscope.analysis.problem import coded_among, holds_classes
from fitscope.analysis.result import Result
from fitscope.analysis.spec import Spec
from fitscope.analysis.stored import Stored
from fitscope.analysis.structure import default_features
from fitscope.data.kinds import Kind
from fitscope.data.roles.features import as_labels
from fitscope.data.roles.targets import likely_target
from fitscope.data.table import Table

_stored: WeakKeyDictionary[Table, dict[Spec, Stored]] = WeakKeyDictionary()


def fit(frame: pd.DataFrame, target: str | None = None, model: str = "ols", **options: Any) -> Result:
    """Fit `model` ("ols", "ridge", "lasso" or "forest") to predict the column `target`, and validate it.

    The options are those of `Spec`. What a user can put right raises `InputError`.
    """
    spec, table = Spec(target=target, model=model, **options), Table.of(frame)
    result = start(table, spec.renamed(table.spelling))
    for ignored in spec.ignored(options):
        warnings.warn(ignored, stacklevel=2)
    with result.own_threads():
        return finish(result)


def start(table: Table, spec: Spec) -> Result:
    """A result whose input has been checked, and whose work is still to do."""
    return result_type(spec)(table, spec, stored(table, spec))


def result_type(spec: Spec) -> type[Result]:
    return resolve_name(spec.kind.result)


def remember(table: Table, spec: Spec, model: Stored) -> None:
    """Have the results of `spec` on `table` take `model`, read from a project, and not fit it again."""
    _stored.setdefault(table, {})[spec.identity] = model


def stored(table: Table, spec: Spec) -> Stored | None:
    return _stored.get(table, {}).get(spec.identity)


def finish(result: Result) -> Result:
    for _ in result.stages():
        pass
    return result


def propose(table: Table, target: str | None = None) -> Spec:
    """A first fit that works on this table."""
    target = target or likely_target(table)
    features = default_features(table, Spec(target=target))
    coded = coded_among(table, target, table.names)  # any of which may become a feature
    spec = Spec(target=target, labels=coded or None)
    columns = [table.column(name) for name in features if table.kinds[name] is Kind.CATEGORY]
    columns += [as_labels(table, name)[0] for name in coded if name in features]
    terms = len(features) + sum(max(len(column.levels) - 2, 0) for column in columns)
    labels = target in table.kinds and (table.kinds[target] is Kind.CATEGORY or holds_classes(table, target))
    if labels or terms > len(features) + 300:  # many levels need no dummies in a forest
        return spec.but(model="forest")
    incomplete = np.zeros(len(table), bool)
    for name in features:
        if table.gaps(name).missing:
            incomplete |= np.isnan(table.values(name))
    missing = "fill" if incomplete.sum() > len(table) / 2 else "drop"
    return spec.but(model="lasso" if terms > max(len(table) / 2, 3) else "ols", missing=missing)
