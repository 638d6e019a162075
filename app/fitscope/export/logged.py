"""Predictions of a target that the user logged, in the units that it had before."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitscope.project.column_edits import Logarithm
from fitscope.project.edits import Edit


def in_original_units(added: pd.DataFrame, target: str, edits: Sequence[Edit]) -> tuple[pd.DataFrame, list[str]]:
    """`added` with the prediction and its interval unlogged before the note, and a sentence that says so."""
    name, original = target, None
    values = added.filter(["prediction", "prediction_low", "prediction_high"])
    for edit in reversed(edits):
        if name in edit.renaming.values():
            (name,) = edit.renaming
            if isinstance(edit.of_column, Logarithm):
                with np.errstate(over="ignore"):
                    values, original = np.exp(values), name
    if original is None:
        return added, []
    whole = pd.concat([added.drop(columns="note"), values.add_prefix(f"{original}_"), added["note"]], axis=1)
    return whole, [
        f"The column {original}_prediction undoes the logarithm: it is a typical {original} in the original units, "
        "which is below the mean."
    ]
