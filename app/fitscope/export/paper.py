"""The table of effects as a paper prints it: rounded, with intervals, N and the kind of standard error."""

import html
import math
import re
from dataclasses import dataclass

from fitscope.analysis.linear.by_feature import by_feature
from fitscope.analysis.linear.inferred import InferredResult
from fitscope.analysis.overview import overview
from fitscope.analysis.result import Result
from fitscope.wording import chance, number, with_interval

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$",
          "|": "$|$", "−": "$-$", "²": "$^2$", "λ": r"$\lambda$", "±": r"$\pm$", "×": r"$\times$", "′": "$'$",
          "[": "{[}", "]": "{]}", "*": "{*}"} | {letter: f"\\{letter}" for letter in "&%$#_{}"}  # fmt: skip


@dataclass(frozen=True)
class PaperTable:
    rows: list[list[str]]  # the first holds the headings
    note: str

    def html(self) -> str:
        """With its rules as inline styles, which are all that Word keeps."""
        lines = []
        for at, cells in enumerate(self.rows):
            rules = {0: "border-top:1px solid;border-bottom:1px solid;", len(self.rows) - 1: "border-bottom:1px solid;"}
            style, sides = f"padding:2px 8px;{rules.get(at, '')}", ["left"] + ["right"] * len(cells)
            own = (
                f'<td style="{style}" align="{side}">{html.escape(cell)}</td>'
                for cell, side in zip(cells, sides, strict=False)
            )
            lines.append(f"<tr>{''.join(own)}</tr>")
        table = f'<table style="border-collapse:collapse">{"".join(lines)}</table>'
        return f'<html><head><meta charset="utf-8"></head><body>{table}<p>{html.escape(self.note)}</p></body></html>'

    def markdown(self) -> str:
        def escaped(text: str) -> str:
            return re.sub(r"([\\`*_|<>\[\]$~&])", r"\\\1", " ".join(text.split()))

        head, *body = (f"| {' | '.join(map(escaped, cells))} |" for cells in self.rows)
        return "\n".join([head, "|---|" + "--:|" * (len(self.rows[0]) - 1), *body, "", escaped(self.note), ""])

    def latex(self) -> str:
        def escaped(text: str) -> str:
            return " ".join(text.split()).translate(str.maketrans(_LATEX))

        head, *body = (" & ".join(map(escaped, cells)) + r" \\" for cells in self.rows)
        start, rule = rf"\begin{{tabular}}{{l{'r' * (len(self.rows[0]) - 1)}}}", r"\hline"
        return "\n".join([start, rule, head, rule, *body, rule, r"\end{tabular}", "", escaped(self.note), ""])


def paper_table(result: Result) -> PaperTable:
    seen, plan, listing = overview(result), result.plan, result.listing()
    groups = (
        f" in {plan.group_count:,} {plan.splitter.groups.plural}"
        if plan.splitter.subject and plan.splitter.groups
        else ""
    )
    cases = result.witness.plan.cases if isinstance(result, InferredResult) and result.witness else plan.cases
    note = f"{result.title} for {result.spec.target}. N = {cases:,}{groups}. {listing.note} "
    note = note.replace("– marks", "A blank marks")
    note += f"{seen.headline}. {seen.detail} {seen.method}"
    if not isinstance(result, InferredResult):
        heading, values = next(iter(listing.columns.items()))
        rows = [[name, number(value, 3).replace("-", "−")] for name, value in zip(listing.names, values, strict=True)]
        return PaperTable([[listing.title.capitalize(), heading.capitalize()], *rows], note)
    listing = by_feature(result, listing)
    heads = set() if listing.heads is None else set(listing.heads.tolist()) - {-1}
    names = [f"{name} (test)" if at in heads else name for at, name in enumerate(listing.names)]
    note += " Tests are Wald's, of type II." if heads else ""
    heading = "complete rows" if result.is_filled else next(iter(listing.columns))
    columns = [listing.columns[key] for key in (heading, "95% low", "95% high", "p")]
    rows = [
        [name, *_rounded(value, low, high), "" if math.isnan(p) else chance(p)]
        for name, value, low, high, p in zip(names, *columns, strict=True)
    ]
    return PaperTable([["Term", (result.family.ratio or "estimate").capitalize(), "95% CI", "p"], *rows], note)


def _rounded(value: float, low: float, high: float) -> list[str]:
    return ["" if math.isnan(value) else text.replace("-", "−") for text in with_interval(value, low, high)]
