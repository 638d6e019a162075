"""Why a row is predicted as it is: each column's Shapley value."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitscope.analysis.family import Classes, Family
from fitscope.analysis.options import Label
from fitscope.analysis.predictor import Predictor
from fitscope.data.reading import matches
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.wording import listed

BASELINE = "(baseline)"


class Contributions(NamedTuple):
    baseline: float  # the mean over the training rows
    parts: np.ndarray  # rows × features
    scale: str  # what they add up to
    is_logarithm: bool = False


def class_of(family: Family, label: object = None) -> int | None:
    """By default the event, or the last."""
    if not isinstance(family, Classes):
        if label is not None:
            raise InputError(f"{family.target.name} is not predicted as classes, so there is no label to choose.")
        return None
    labels = family.target.labels
    if label is None:
        return family.event if family.are_two else len(labels) - 1
    if (code := matches(labels, [Label().checked("label", label)])[0]) is None:
        raise InputError(
            f"The label must be a class of {family.target.name}, {listed(labels, last='or')}, not “{label}”."
        )
    return code


def of_frame(
    predictor: Predictor,
    contributions: Callable[[Sequence[np.ndarray], int | None], Contributions],
    frame: pd.DataFrame,
    label: object,
) -> pd.DataFrame:
    """A row that cannot be predicted is blank."""
    (values, _, blank), family = predictor.read(table := Table.of(frame)), predictor.family
    found = contributions(values, class_of(family, label))
    names, parts = [BASELINE, *(column.name for column in predictor.domain.columns)], found.parts
    parts = np.column_stack([np.full(len(parts), found.baseline), parts])
    if (exposure := predictor.exposure_in(table)) is not None:
        with np.errstate(divide="ignore"):
            parts = np.column_stack([parts, np.log(exposure)]) if found.is_logarithm else parts * exposure[:, None]
        names += [str(family.exposure)] if found.is_logarithm else []
    parts[blank | np.isnan(parts).any(axis=1)] = np.nan
    return pd.DataFrame(parts, frame.index, names)
