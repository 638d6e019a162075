"""What every model's result offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from fitscope.analysis import checks
from fitscope.analysis.finding import Finding
from fitscope.analysis.metrics import Errors, Score, errors_of, losses
from fitscope.analysis.predictor import Predictor
from fitscope.analysis.problem import Problem, prepare
from fitscope.analysis.spec import Spec
from fitscope.analysis.threads import blas_threads
from fitscope.data.reading import in_formats
from fitscope.data.table import Table
from fitscope.lazy import lazy

T = TypeVar("T")


@dataclass(frozen=True)
class Listing:
    """A table for people to read: a name for each line, and columns of numbers or words."""

    title: str
    names: list[str]
    columns: dict[str, Any]
    bars: np.ndarray | None = None  # each line's weight, comparable between lines
    note: str = ""
    terms: np.ndarray | None = None  # the term of each line, or -1

    def head(self, count: int) -> "Listing":
        if len(self.names) <= count:
            return self
        note = f"And {len(self.names) - count:,} more. {self.note}".strip()
        return Listing(self.title, self.names[:count], {k: v[:count] for k, v in self.columns.items()}, note=note)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({self.title: self.names, **self.columns})


@dataclass(frozen=True)
class Run:
    """A curve of error that later fits with other settings are drawn against."""

    settings: Hashable
    label: str
    error: np.ndarray


class Result(ABC):
    """A fit that never changes. Each part is worked out when first asked for, so the first picture waits for no more
    than it needs. Predictions for the training rows are in the order of `problem.rows`."""

    is_growing = False  # true of the early stages

    def __init__(self, table: Table, spec: Spec) -> None:
        self.table, self.spec = table, spec
        self.problem: Problem = prepare(table, spec)
        self._kept: dict[Hashable, Any] = {}

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something worked out from this result, once."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def stages(self) -> Iterator[Self]:
        """Do the main work, yielding results that can be drawn. The last is this one."""
        _ = self.score
        yield self

    @property
    def run(self) -> Run | None:
        return None

    @property
    def first_score(self) -> Score:
        """The error that goes with `first_errors`."""
        return self.score

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def is_light(self) -> bool:
        """Whether a pass over all the rows takes only a few milliseconds."""

    @property
    @abstractmethod
    def validation_name(self) -> str: ...

    @lazy
    @abstractmethod
    def score(self) -> Score:
        """The validation error."""

    @lazy
    @abstractmethod
    def predictor(self) -> Predictor: ...

    @lazy
    @abstractmethod
    def fitted(self) -> np.ndarray:
        """The model's predictions for its own training rows."""

    @lazy
    @abstractmethod
    def validated(self) -> np.ndarray:
        """Each training row's prediction by a model that did not see it; NaN if there is none."""

    @lazy
    @abstractmethod
    def cross_validated(self) -> np.ndarray:
        """The same by the plan's folds, whatever the model, with any tuning redone inside each fold."""

    @abstractmethod
    def first_errors(self) -> dict[str, Errors]:
        """As much of `errors` as is known at once."""

    @abstractmethod
    def listing(self, complete: bool = True) -> Listing:
        """The coefficients or importances; if not `complete`, only what is known at once."""

    @abstractmethod
    def statistics(self, complete: bool = True) -> dict[str, float]:
        """The model's own measures, by the names that people read."""

    @abstractmethod
    def ranked_features(self) -> list[int]:
        """Positions among the features, the one that matters most first."""

    @abstractmethod
    def _own_findings(self) -> list[Finding]: ...

    @abstractmethod
    def _own_details(self) -> dict[str, Any]: ...

    @property
    def settled(self) -> Spec:
        """A spec that repeats this very model on other rows, with nothing left to choose."""
        task = "classification" if self.problem.classifies else "regression"
        return self.spec.but(features=self.problem.features, task=task, holdout=0, validation="random", order_by=None)

    @property
    def validation_error(self) -> float:
        """Mean squared error or error rate, by the folds or out of bag."""
        return self.score.error

    @property
    def folds(self) -> pd.Series:
        """The fold of each training row, by its position in the table. Rows of fold -1 are only learned from."""
        return pd.Series(self.problem.plan.fold, index=self.problem.rows, name="fold")

    @property
    def shown(self) -> np.ndarray:
        """The training rows' predictions that plots show."""
        return self.fitted

    @lazy
    def held_out(self) -> np.ndarray:
        """The predictions for the hold-out rows."""
        return self.predictor.estimate(self.problem.values_at(self.problem.plan.held_out)).value

    @lazy
    def errors(self) -> dict[str, Errors]:
        errors = self._errors()
        if len(rows := self.problem.plan.held_out):
            errors["holdout"] = errors_of(self.problem.y[rows], self.held_out)
        return errors

    @lazy
    def honest_losses(self) -> np.ndarray:
        """Each row's loss by the validation that makes the headline."""
        return losses(self.problem.observed, self.cross_validated if self.spec.is_tuned else self.validated)

    @lazy
    def findings(self) -> list[Finding]:
        general = checks.giveaway(self.problem) + checks.no_better_than_baseline(self.problem, self.honest_losses)
        return general + self._own_findings() + self.problem.findings

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self.predictor.predict(in_formats(frame, self.table.formats))

    def own_threads(self) -> AbstractContextManager[object]:
        """BLAS threads wait for work by spinning, which slows down anything short of large cross-products."""
        rows, columns = len(self.problem.rows), len(self.problem.columns)
        return blas_threads(self.spec.threads if rows * columns * min(rows, columns) > 2e10 else 1)

    def to_dict(self) -> dict[str, Any]:
        with self.own_threads():
            return self._described()

    def _described(self) -> dict[str, Any]:
        problem, plan = self.problem, self.problem.plan
        described = {
            "model": self.spec.model,
            "task": "classification" if problem.classifies else "regression",
            "target": problem.target.name,
            "features": problem.features,
            "rows_used": len(problem.rows),
            "rows_held_out": len(plan.held_out),
            "validation": "ordered" if plan.order.ordered else "random",
            "order_by": plan.order.column if plan.order.ordered else None,
            "seed": self.spec.seed,
            "errors": self.errors,
            "findings": [finding.to_dict() for finding in self.findings],
        }
        return dict(_plain(described | self._own_details()))

    def __repr__(self) -> str:
        return f"<{self.title} for {self.spec.target}: validation error {self.validation_error:.6g}>"

    def _errors(self) -> dict[str, Errors]:
        observed = self.problem.observed
        return {"training": errors_of(observed, self.fitted), "validation": errors_of(observed, self.validated)}


def _plain(value: Any) -> Any:
    """As JSON holds it: no numpy types, and null for a number that does not exist."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
