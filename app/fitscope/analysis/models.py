"""The one way in: the window, the command line and Python all fit through here."""

from importlib import import_module
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from fitscope.analysis.result import Result
from fitscope.analysis.selection import default_features
from fitscope.analysis.spec import Spec
from fitscope.data import roles
from fitscope.data.kinds import Kind
from fitscope.data.table import Table

# Imported on first use, since the forest brings in Numba.
RESULTS = {
    "ols": "linear.ols.OlsResult",
    "ridge": "linear.penalised.RidgeResult",
    "lasso": "linear.penalised.LassoResult",
    "forest": "forest.result.ForestResult",
}
_stored: WeakKeyDictionary[Table, dict[Spec, dict[str, Any]]] = WeakKeyDictionary()


def fit(frame: pd.DataFrame, target: str | None = None, model: str = "ols", **options: Any) -> Result:
    """Fit `model` ("ols", "ridge", "lasso" or "forest") to predict the column `target`, and validate it.

    The options are the fields of `Spec`. What a user can put right raises `InputError`.
    """
    spec, table = Spec.of(target=target, model=model, **options), Table.of(frame)
    result = start(table, spec.renamed(table.spelling))
    with result.own_threads():
        return finish(result)


def start(table: Table, spec: Spec) -> Result:
    """A result whose input has been checked, and whose work is still to do."""
    module, _, name = RESULTS[spec.model].rpartition(".")
    result: Result = getattr(import_module(f"fitscope.analysis.{module}"), name)(table, spec)
    if parts := stored(table, spec):
        same_rows = np.array_equal(parts["rows"], result.problem.rows)
        vars(result).update(parts if same_rows else {"predictor": parts["predictor"]})
    return result


def remember(table: Table, spec: Spec, parts: dict[str, Any]) -> None:
    """Have the results of `spec` on `table` take these `parts`, read from a project, and not work them out again."""
    _stored.setdefault(table, {})[spec] = parts


def stored(table: Table, spec: Spec) -> dict[str, Any] | None:
    return _stored.get(table, {}).get(spec)


def finish(result: Result) -> Result:
    for _ in result.stages():
        pass
    return result


def refit(result: Result, rows: np.ndarray, spec: Spec | None = None) -> Result:
    """The same model on other rows of its table, which may repeat."""
    used = [*result.problem.features, result.problem.target.name]
    return start(Table(result.table.frame[used].take(rows).reset_index(drop=True)), spec or result.settled)


def propose(table: Table, target: str | None = None) -> Spec:
    """A first fit that works on this table."""
    target = target or roles.likely_target(table)
    features = default_features(table, target)
    terms = sum(max(len(table.column(name).levels) - 1, 1) for name in features)
    labels = target is not None and table.kinds.get(target) is Kind.CATEGORY
    if labels or terms > len(features) + 300:  # many levels need no dummies in a forest
        return Spec(target, "forest")
    incomplete = np.zeros(len(table), bool)
    for name in features:
        if table.gaps(name).missing:
            incomplete |= np.isnan(table.values(name))
    missing = "fill" if incomplete.sum() > len(table) / 2 else "drop"
    return Spec(target, "lasso" if terms > max(len(table) / 2, 3) else "ols", missing=missing)
