"""The one way in: the window, the command line and Python all fit through here."""

import warnings
from pkgutil import resolve_name
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from fitscope.analysis.outcome import plainly
from fitscope.analysis.problem import coded_among
from fitscope.analysis.registry import kind_for
from fitscope.analysis.result import Result
from fitscope.analysis.shaping import spelled
from fitscope.analysis.spec import FAMILY_KEYS, Spec
from fitscope.analysis.stored import Stored
from fitscope.analysis.structure import default_features
from fitscope.data.kinds import Kind
from fitscope.data.roles.features import as_labels
from fitscope.data.roles.targets import (
    holds_classes,
    holds_counts,
    holds_two_values,
    likely_exposure,
    likely_frequencies,
    likely_target,
)
from fitscope.data.roles.values import distinct
from fitscope.data.shapes import Shape
from fitscope.data.table import Table

_stored: WeakKeyDictionary[Table, dict[Spec, Stored]] = WeakKeyDictionary()


def fit(frame: pd.DataFrame, target: str | None = None, model: str = "ols", **options: Any) -> Result:
    """Fit `model` ("ols", "logistic", "poisson", "ridge", "lasso" or "forest") to the column `target`, and validate it.

    The options are those of `Spec`. What a user can put right raises `InputError`.
    """
    table = Table.of(frame)
    result = start(table, spec := Spec(**spelled(table, {"target": target, "model": model, **options})))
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
    coded = coded_among(table, target, table.names)  # any of which may become a feature
    spec = Spec(
        target=target, terms=[str(Shape(name, "category")) for name in coded], **proposed_outcome(table, target)
    )
    features = default_features(table, spec)
    columns = [table.column(name) for name in features if table.kinds[name] is Kind.CATEGORY]
    columns += [as_labels(table, name)[0] for name in coded if name in features]
    terms = len(features) + sum(max(len(column.levels) - 2, 0) for column in columns)
    classes = distinct(table.values(target)) if target and spec.family == "multinomial" else 2
    if classes > 10 or terms > len(features) + 300:  # many levels need no dummies in a forest
        return plainly(table, spec.but(model="forest"))
    incomplete = np.zeros(len(table), bool)
    for name in features:
        if table.gaps(name).missing:
            incomplete |= np.isnan(table.values(name))
    missing = "fill" if incomplete.sum() > len(table) / 2 else "drop"
    is_crowded = (
        terms * (classes - 1) > max(len(table) / (5 if spec.family == "multinomial" else 2), 3) and not spec.weights
    )
    model = "lasso" if is_crowded else kind_for("ols", FAMILY_KEYS[spec.family or "gaussian"])
    return plainly(table, spec.but(model=model, missing=missing))


def proposed_outcome(table: Table, target: str | None) -> dict[str, Any]:
    """The options that say what kind of thing the target is."""
    options: dict[str, Any] = {"family": None, "exposure": None, "weights": None}
    if target is None or table.kinds.get(target) not in (Kind.NUMBER, Kind.CATEGORY):
        return options
    if table.kinds[target] is Kind.CATEGORY or holds_two_values(table, target) or holds_classes(table, target):
        return options | {"family": "multinomial", "weights": likely_frequencies(table, target)}
    return options | (
        {"family": "poisson", "exposure": likely_exposure(table, target)} if holds_counts(table, target) else {}
    )
