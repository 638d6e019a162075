"""A result in words and small tables, as the window, the command line and reports show it."""

import math
from dataclasses import dataclass

import numpy as np

from fitscope.analysis.finding import Finding
from fitscope.analysis.metrics import Errors, Score, score_of
from fitscope.analysis.result import Listing, Result
from fitscope.wording import counted, number, percent

MEASURES = {"mse": "MSE", "rmse": "RMSE", "mae": "MAE", "rss": "RSS", "r2": "R²", "error_rate": "error rate"}
ROWS = {"out_of_bag": "out of bag", "holdout": "hold-out"}


@dataclass(frozen=True)
class Overview:
    title: str
    headline: str
    detail: str
    errors: Listing
    listing: Listing
    statistics: dict[str, float]
    findings: list[Finding] | None  # None until they have been worked out


def overview(result: Result, complete: bool = True) -> Overview:
    """If not `complete`, only what is known at once."""
    errors = result.errors if complete else result.first_errors()
    chief = next(name for name in ("nested", "validation", "out_of_bag") if name in errors)
    score = score_of(result.honest_losses) if chief == "nested" else result.score if complete else result.first_score
    how = result.validation_name if chief != "out_of_bag" else "out of bag"
    how = {"nested": f"nested in {how}"}.get(chief, how)
    r2 = f"R² {errors[chief]['r2']:.3f}, " if math.isfinite(errors[chief].get("r2", math.nan)) else ""
    plan, rows = result.problem.plan, counted(len(result.problem.rows), "row")
    if plan.order.ordered and chief != "out_of_bag":
        rows = f"the last {np.count_nonzero(plan.part >= plan.splits.edges[0]):,} of {rows}"
    return Overview(
        title=result.title,
        headline=score_text(score, result.problem.classifies),
        detail=f"{r2}{how}, {rows}",
        errors=_error_listing(errors),
        listing=result.listing(complete),
        statistics=result.statistics(complete),
        findings=result.findings if complete else None,
    )


def in_units(score: Score, classifies: bool) -> Score:
    """An error rate as it is, and an MSE as an RMSE."""
    if classifies or not score.error > 0:
        return score
    return Score(math.sqrt(score.error), score.standard_error / (2 * math.sqrt(score.error)))


def score_text(score: Score, classifies: bool) -> str:
    score = in_units(score, classifies)
    error, margin = score.error, score.standard_error
    if classifies:
        return f"Error {percent(error)}" + (f" ± {percent(margin)}" if margin > 0 else "")
    return f"RMSE {number(error, 3)}" + (f" ± {number(margin, 2)}" if margin > 0 else "")


def _error_listing(errors: dict[str, Errors]) -> Listing:
    measures = list(next(iter(errors.values())))
    columns = {ROWS.get(rows, rows): [each[measure] for measure in measures] for rows, each in errors.items()}
    return Listing("measure", [MEASURES[measure] for measure in measures], columns)
