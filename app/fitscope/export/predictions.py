"""The model's predictions for new rows and for its own, as tables to show and save."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fitscope.analysis.family import Gaussian
from fitscope.analysis.plot_data.rows import HELD_OUT, LEFT_OUT, TRAINING, UNKNOWN, row_groups
from fitscope.analysis.predictor import matching_names, read_like
from fitscope.data.reading import Reading, ReadOptions, read_file, read_pasted
from fitscope.data.table import Column, Table
from fitscope.export.new_rows import NewRows, read_new_rows
from fitscope.export.tables import side_by_side
from fitscope.progress import report
from fitscope.project.edits import as_in_training, sources_of
from fitscope.project.file import Project
from fitscope.wording import counted, listed, number, percent

WORK_IT_OUT = ReadOptions()
SKIPPED = ("above", "units", "comments", "footer", "subtotals", "long-rows", "empty-rows")  # the reader's notes
USES = ("incomplete", "training", HELD_OUT, LEFT_OUT, UNKNOWN)


@dataclass(frozen=True, eq=False)
class Predicted:
    frame: pd.DataFrame  # the input's columns, then the prediction, its intervals or probabilities, and a note
    reading: Reading
    columns_used: list[str]  # as `reading` names them
    summary: str


def predict_file(project: Project, path: str | Path, options: ReadOptions = WORK_IT_OUT) -> Predicted:
    return _predict(project, read_new_rows(project, partial(read_file, path), options))


def predict_pasted(project: Project, text: str, options: ReadOptions = WORK_IT_OUT) -> Predicted:
    """Without a header, the columns must be the features, in order."""
    return _predict(project, read_new_rows(project, partial(read_pasted, text), options, may_lack_header=True))


def training_table(project: Project) -> pd.DataFrame:
    """The table, with each row's use, fitted value, validation prediction and residuals."""
    result = project.result
    problem, family, groups = result.problem, result.family, row_groups(result, unknown=True)
    report("Predicting the training rows")
    fitted, validated = family.blank(len(result.table)), family.blank(len(result.table))
    fitted[problem.rows], validated[problem.rows] = map(family.expected, (result.fitted, result.validated))
    use, fold = np.zeros(len(fitted), np.int8), np.full(len(fitted), np.nan)
    use[problem.rows], fold[problem.rows] = (
        1,
        np.where((result.plan.fold < 0) | result.plan.is_aggregated, np.nan, result.plan.fold + 1.0),
    )
    for group in groups.keys() - {TRAINING}:  # the model saw none of these, so they validate it
        rows = groups[group]
        use[rows] = USES.index(group)
        validated[rows] = result.predictor.estimate_with_notes(result.table.frame[result.predictor.inputs].iloc[rows])[
            0
        ].value

    observed = result.table.values(problem.target.name)
    added: dict[str, Any] = {"used_for": pd.Categorical.from_codes(use, USES)}
    added |= {"fold": fold} if result.validates_by_folds else {}
    added |= {"fitted": family.columns(fitted)["prediction"], **family.residuals(observed, fitted)}
    unseen = family.columns(validated) | family.residuals(observed, validated)
    added |= {f"validation_{name}": values for name, values in unseen.items()}
    return side_by_side(result.table.frame, pd.DataFrame(added))


def _predict(project: Project, rows: NewRows) -> Predicted:
    predictor, target = project.result.with_intervals, project.result.predictor.family.target
    report("Predicting")
    frame = as_in_training(rows.values, project.state.edits, project.state.table.kinds)
    added = predictor.predict(frame)
    unread = pd.Series(index=pd.Index([], dtype=int), dtype="str")
    for name in (rows.found[name] for name in sources_of(predictor.inputs, project.state.edits)):
        if name in rows.strays:
            unread = pd.concat([unread, f"{name} “" + rows.strays[name] + f"” is not {_expected(rows, name)}"])
    if len(unread):  # the model took these for missing cells, and a forest predicts through those
        added.loc[unread.index, added.columns[:-1]] = np.nan
        added["note"] = (unread + "; ").groupby(level=0).sum().str[:-2].combine_first(added["note"])

    sentences = [_counts(added, target), *filter(None, [predictor.intervals_note])]
    if "median" in added:
        sentences.append(f"The prediction is the mean {target.name}, which totals need; the median is the typical one.")
    if rows.in_order:
        sentences.append(f"There was no header, so the columns were taken in order as {listed(rows.given.columns)}.")
    sentences += _skipped(rows.reading)
    if target.name in rows.found:
        sentences += _error(frame, added["prediction"], target, bool(project.result.spec.weights))
    used = list(rows.reading.frame.columns if rows.in_order else rows.values.columns)
    whole = side_by_side(rows.given, added)
    return Predicted(whole, rows.reading, used, " ".join(sentences))


def _expected(rows: NewRows, name: str) -> str:
    if rows.values[name].dtype.kind == "M":
        return "a date"
    return f"a number in {unit}, as in training" if (unit := rows.units[name]) else "a number"


def _counts(added: pd.DataFrame, target: Column) -> str:
    blank = added["prediction"].isna()
    outside = ~blank & (added["note"] != "")
    of = f"{(~blank).sum():,} of " if blank.any() else ""
    remarks = [
        f"{count:,} {'is' if count == 1 else 'are'} {what}"
        for count, what in ((blank.sum(), "blank"), (outside.sum(), "outside the training range"))
        if count
    ]
    but = f"; {listed(remarks)} (see the notes)" if remarks else ""
    return f"Predicted {target.name} for {of}{counted(len(added), 'row')}{but}."


def _skipped(reading: Reading) -> list[str]:
    """A row that was taken for a remark or a total has no row in the result, so it must be mentioned."""
    said = [note.text.removeprefix("Skipped ").removesuffix(".") for note in reading.notes if note.code in SKIPPED]
    return [f"Skipped {'; '.join(said)}."] if said else []


def _error(frame: pd.DataFrame, prediction: pd.Series, target: Column, is_weighted: bool) -> list[str]:
    (name,) = matching_names(list(frame.columns), [target.name])
    table = Table.of(pd.DataFrame({"observed": frame[name], "predicted": prediction}))
    observed, predicted = (read_like(table, column, target) for column in table.names)
    # A class that the model never saw has no code, and counts as a mistake.
    known = np.isfinite(predicted) & (frame[name].notna().to_numpy() if target.levels else np.isfinite(observed))
    if not known.any():
        return []
    where = f"On the {counted(int(known.sum()), 'row')} where {target.name} is given"
    where += ", with no weights" if is_weighted else ""
    if target.levels:
        return [f"{where}, the error rate is {percent(float((observed != predicted)[known].mean()))}."]
    errors = Gaussian(target).errors(observed[known], predicted[known])
    measures = [f"RMSE is {number(errors['rmse'])}", f"MAE {number(errors['mae'])}"]
    return [f"{where}, {listed(measures + [f'R² {r2:.3f}' for r2 in [errors['r2']] if np.isfinite(r2)])}."]
