"""What a careful statistician would say about a fit."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from fitscope.errors import Remedy
from fitscope.wording import listed

ALPHA = 0.005  # how often chance may raise each finding on a clean table
GIVEN_AWAY, NO_BETTER = "gives_target_away", "no_better_than_baseline"
GRAVEST_FIRST = (
    # The headline cannot be believed, or there is nothing to it.
    GIVEN_AWAY, "row_numbers", "groups_split", "out_of_bag_flatters", "too_few_rows", NO_BETTER,
    # It is the wrong model.
    "two_values", "counted_rows", "codes", "exposure", "overfitting", "polynomial_over_time", "clock_left_out",
    "dropped_rows_differ", "separation", "classical_errors", "correlated_in_time", "influential", "season", "curvature",
    # Parts of it must be read with care.
    "redundant", "collinear", "rare_class", "few_rows_dominate", "fanning", "heavy_tails", "overdispersed",
    "unbalanced_classes", "rows_sampled", "too_few_trees", "shared_importance", "fractional_counts",
    "grouped", "copied_rows", "rows_left_out", "cells_filled", "columns_left_out",
)  # fmt: skip
SYMPTOMS = {
    "curvature": "a bend in the residuals",
    "fanning": "their uneven spread",
    "heavy_tails": "the unusually large misses",
    "few_rows_dominate": "a headline less sure than its ± says",
    "influential": "the pull of single rows",
    "overfitting": "the overfitting",
    "collinear": "the overlap between columns",
    "separation": "the separated classes",
    "correlated_in_time": "residuals that follow each other",
}
_OF_TAILS = ("heavy_tails", "few_rows_dominate")
CAUSES = {  # the deepest first, with the symptoms that each would bring
    GIVEN_AWAY: tuple(SYMPTOMS),
    "too_few_rows": ("overfitting", "collinear", "influential", *_OF_TAILS),
    "two_values": ("curvature", "fanning", *_OF_TAILS),
    "polynomial_over_time": ("overfitting", "influential", "few_rows_dominate"),
    "overfitting": ("influential", *_OF_TAILS),
    "clock_left_out": ("correlated_in_time",),
    "season": ("correlated_in_time",),
    "separation": ("influential",),
    "fanning": _OF_TAILS,
    "influential": _OF_TAILS,
    "heavy_tails": ("few_rows_dominate",),
}


@dataclass(frozen=True)
class Finding:
    code: str
    columns: tuple[str, ...]
    text: str
    remedies: tuple[Remedy, ...] = ()
    rows: tuple[int, ...] = ()  # positions in the table; the text counts rows from 1
    is_note: bool = False  # bookkeeping, or a matter that the fit already allows for

    def to_dict(self) -> dict[str, Any]:
        rows = {"rows": list(self.rows)} if self.rows else {}
        return {"code": self.code, "columns": list(self.columns), "text": self.text, "note": self.is_note, **rows}


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda own: (own.is_note, (*GRAVEST_FIRST, own.code).index(own.code)))


def by_cause(findings: list[Finding]) -> list[Finding]:
    """For people to read: a finding takes in those that it would bring about, with their remedies."""
    for code, symptoms in CAUSES.items():
        cause = next((own for own in findings if own.code == code and not own.is_note), None)
        if cause and (taken := [own for own in findings if own.code in symptoms and not own.is_note]):
            also = listed(dict.fromkeys(SYMPTOMS[own.code] for own in taken))
            more = () if code == GIVEN_AWAY else taken
            remedies = {remedy.label: remedy for own in (cause, *more) for remedy in own.remedies}
            whole = replace(
                cause,
                text=f"{cause.text} That may also explain {also}.",
                remedies=tuple(remedies.values())[:3],
                rows=next((own.rows for own in (cause, *more) if own.rows), ()),
            )
            findings = [whole if own is cause else own for own in findings if own not in taken]
    return findings
