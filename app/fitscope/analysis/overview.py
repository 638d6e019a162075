"""A result in words and small tables, as the window, the command line and reports show it."""

import math
from dataclasses import dataclass
from functools import partial

from fitscope.analysis.checks import known_subject
from fitscope.analysis.finding import NO_BETTER, Finding, by_cause
from fitscope.analysis.linear.by_feature import by_feature
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.metrics import MEASURES, ROWS, Score
from fitscope.analysis.registry import MOST_REFITS
from fitscope.analysis.result import Result
from fitscope.data.roles.names import plural
from fitscope.wording import alike, counted, listed, number

SCORED = Measure("rows", "The earliest rows have none before them to learn from, so they are not validated.")
NOTED = {"influential": "outliers", "curvature": "curves", "overdispersed": "extra variation"}  # by notes, so not clear


@dataclass(frozen=True)
class Overview:
    title: str
    score: Score
    headline: str
    detail: str  # what the headline is, in plain words
    method: str  # and how it was measured
    errors: Listing  # empty unless it was asked for
    listing: Listing
    statistics: dict[Measure, float]
    findings: list[Finding] | None  # one for each cause, but for what the answer says; None until they are worked out
    all_clear: str  # what was checked, if nothing was found


def overview(result: Result, complete: bool = True, folded: bool = False, with_errors: bool = True) -> Overview:
    """If not `complete`, only what is known at once. If `folded`, terms are listed under their features."""
    plan, listing = result.plan, result.listing(complete)
    score = result.honest_score if complete else result.first_score
    by_bags = result.is_growing or not result.validates_by_folds
    rows, how = counted(result.rows_learned if by_bags else len(plan.rows), "row"), result.validation_name
    if by_bags:
        how = "the trees that never saw each row (out of bag)"
    elif complete and result.is_tuned:
        how = f"{plan.at_most(MOST_REFITS).describe()}, tuned afresh in each (nested)"
    if plan.rows_scored < len(plan.rows) and not by_bags:
        rows = f"the last {plan.rows_scored:,} of {rows}"
    whom = "unseen rows" if result.is_growing and result.validates_by_folds else _whom(result)
    is_cut = len(result.problem.target.levels) == 2 and result.spec.threshold != 0.5
    cut = f", at a threshold of {result.spec.threshold:g}" if is_cut else ""
    is_clear = complete and all(finding.is_note for finding in result.findings)
    noted = {NOTED.get(finding.code) for finding in result.findings} if is_clear else ()
    checked = [name for name in result.checked if name not in noted] if is_clear else []
    return Overview(
        title=result.title,
        score=score,
        headline=result.family.text(score),
        detail=f"{result.family.in_words}, on {whom}{cut}.",
        method=f"Measured on {rows}, by {how}. The ± is one standard error.",
        errors=_error_listing(result, complete) if with_errors else Listing("", [], {}),
        listing=by_feature(result, listing) if folded and isinstance(result, LinearResult) else listing,
        statistics=result.statistics(complete),
        findings=by_cause([own for own in result.findings if own.code != NO_BETTER]) if complete else None,
        all_clear=f"Checked and clear: {listed(checked, 20)}." if is_clear else "",
    )


def _whom(result: Result) -> str:
    subject = known_subject(result.table, result.problem)
    return result.plan.splitter.whom or (f"unseen rows of known {plural(subject)}" if subject else "unseen rows")


def _error_listing(result: Result, complete: bool) -> Listing:
    errors, plan = result.errors if complete else result.first_errors(), result.plan
    measures = list(next(iter(errors.values())))
    measures = measures if len(measures) <= len(MEASURES) else [key for key in measures if key in MEASURES]
    names = [MEASURES.get(key) or _of_one_class(key) for key in measures]
    sizes = {"validation": plan.rows_scored, "nested": plan.rows_scored, "holdout": len(plan.held_out)}
    counts = {rows: sizes.get(rows, len(plan.rows)) for rows in errors}
    are_unequal = len(set(counts.values())) > 1
    columns: dict[str, list[float]] = {
        ROWS["out_of_bag" if rows == "validation" and not result.validates_by_folds else rows]: [
            *(each[key] for key in measures),
            *([counts[rows]] if are_unequal else []),
        ]
        for rows, each in errors.items()
    }

    def text(column: int, entry: int) -> str:
        row = [values[entry] for values in columns.values()]
        if entry == len(names) or names[entry].write is not number:
            return f"{row[column]:,}" if entry == len(names) else names[entry].write(row[column])
        return alike([value if math.isfinite(value) else math.nan for value in row])[column]

    texts = {heading: partial(text, at) for at, heading in enumerate(columns)}
    return Listing("measure", [*names, *([SCORED] if are_unequal else [])], columns, texts=texts)


def _of_one_class(key: str) -> Measure:
    label = key.removeprefix("error_rate[").removesuffix("]")
    return Measure(
        f"error on {label}", "The share of this class's rows that are put in another.", MEASURES["error_rate"].write
    )
