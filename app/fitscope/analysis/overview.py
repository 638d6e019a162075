"""A result in words and small tables, as the window, the command line and reports show it."""

import math
from dataclasses import dataclass

from fitscope.analysis.baseline import LAST_VALUE
from fitscope.analysis.checks import known_subject
from fitscope.analysis.finding import Finding
from fitscope.analysis.linear.by_feature import by_feature
from fitscope.analysis.linear.inferred import InferredResult
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.metrics import MEASURES, ROWS, Errors, Score
from fitscope.analysis.registry import MOST_REFITS
from fitscope.analysis.result import Result
from fitscope.data.roles.names import plural
from fitscope.wording import counted


@dataclass(frozen=True)
class Overview:
    title: str
    headline: str
    detail: str
    errors: Listing
    listing: Listing
    statistics: dict[Measure, float]
    findings: list[Finding] | None  # None until they have been worked out


def overview(result: Result, complete: bool = True, folded: bool = False) -> Overview:
    """If not `complete`, only what is known at once. If `folded`, terms are listed under their features."""
    errors = result.errors if complete else result.first_errors()
    chief = next(name for name in ("nested", "validation", "out_of_bag") if name in errors)
    score = result.plan.score(result.honest_losses) if chief == "nested" else result.first_score
    plan, rows = result.plan, counted(len(result.problem.rows), "row")
    how = "out of bag" if chief == "out_of_bag" else result.validation_name
    how = f"nested in {plan.at_most(MOST_REFITS).describe()}" if chief == "nested" else how
    r2 = f"R² {errors[chief]['r2']:.3f}, " if math.isfinite(errors[chief].get("r2", math.nan)) else ""
    r2 = f"AUC {errors[chief]['auc']:.3f}, " if math.isfinite(errors[chief].get("auc", math.nan)) else r2
    if complete and chief != "out_of_bag" and plan.splitter.follows_time and result.baseline.name == LAST_VALUE:
        # R² would set the model against a mean, which nobody would use for this series.
        in_units = result.problem.in_units
        plain = Score(plan.score(in_units.family.losses(in_units.observed, result.baseline.predicted)).error)
        r2 = f"against {result.family.text(plain)} by {LAST_VALUE}, "
    if "auc" in errors[chief] and len(result.problem.target.levels) == 2 and result.spec.threshold != 0.5:
        r2 = f"threshold {result.spec.threshold:g}, {r2}"
    if plan.rows_scored < len(plan.rows) and chief != "out_of_bag":
        rows = f"the last {plan.rows_scored:,} of {rows}"
    listing = result.listing(complete)
    return Overview(
        title=result.title,
        headline=result.problem.family.text(score),
        detail=f"{'' if chief == 'out_of_bag' else _whom(result)}{r2}{how}, {rows}",
        errors=_error_listing(errors),
        listing=by_feature(result, listing) if folded and isinstance(result, InferredResult) else listing,
        statistics=result.statistics(complete),
        findings=result.findings if complete else None,
    )


def _whom(result: Result) -> str:
    subject = known_subject(result.table, result.problem)
    whom = result.plan.splitter.whom or (subject and f"known {plural(subject)}")
    return f"On {whom}: " if whom else ""


def _error_listing(errors: dict[str, Errors]) -> Listing:
    measures = list(next(iter(errors.values())))
    measures = measures if len(measures) <= len(MEASURES) else [key for key in measures if key in MEASURES]
    columns: dict[str, list[float]] = {ROWS[rows]: [each[key] for key in measures] for rows, each in errors.items()}
    return Listing("measure", [MEASURES.get(key) or _of_one_class(key) for key in measures], columns)


def _of_one_class(key: str) -> Measure:
    label = key.removeprefix("error_rate[").removesuffix("]")
    return Measure(
        f"error on {label}", "The share of this class's rows that are put in another.", MEASURES["error_rate"].write
    )
