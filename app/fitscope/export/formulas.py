"""Sheets that predict with a linear model by live formulas.

Predict takes a value for each feature, Terms turns those into the terms and their multiples, and Levels lists each
category's levels. A feature or term is a row, so no formula grows with the model, and none holds a name or a label.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from fitscope.analysis.family import Classes, LogNormal
from fitscope.analysis.linear.design import term_block
from fitscope.analysis.linear.result import INTERCEPT, LinearResult
from fitscope.data.kinds import Kind, date_text, dates_of
from fitscope.data.table import Column
from fitscope.data.terms import Basis
from fitscope.export.sheets import DAY, TIME, Book, Formula, Styled, headings
from fitscope.progress import steps

FIRST_INPUT = 7  # the row, counted from 1
DAY_OF_1970 = 25569  # 1970-01-01 as spreadsheets count days
FIRST_DAY = 61  # 1900-03-01, before which they count wrongly or not at all
DAYS_IN_2000_YEARS = 730_485
HELP = "Type over the yellow cells, which start as the first training row. One that cannot be used gives #N/A."
OUTSIDE = "outside the training range"


def add_formula_sheets(book: Book, result: LinearResult) -> None:
    problem, seen = result.problem, result.predictor.domain.seen
    first = problem.values_at(problem.rows[:1])
    levels, ranges = [headings("feature", "level", "code")], {}
    for column in problem.columns:
        if column.kind is Kind.CATEGORY:
            labels, top = column.labels, len(levels) + 1
            levels += [[column.name, labels[code], code + 1] for code in seen[column.name]]  # type: ignore[list-item]
            ranges[column.name] = f"Levels!$B${top}:$B${len(levels)}", f"Levels!$C${top}:$C${len(levels)}"

    prediction, more, classes = _prediction(result)
    top_rows: list[list[Any]] = [
        [Styled(f"Predict {problem.target.name}", "title")],
        [Styled(HELP, "note")],
        [],
        [Styled("prediction", "title"), Styled(prediction, "title")],
        more,
        headings("feature") + headings("value", "as a number", "training low", "training high", "note", numeric=True),
    ]
    inputs = [_input(result, index, float(values[0]), ranges) for index, values in enumerate(first)]
    if name := result.family.exposure:
        inputs.append([f"{name} (exposure)", Styled(float(result.table.values(name)[problem.rows[0]]), "input")])
    sheet = book.add("Predict", top_rows + inputs, (32, 20, 22, 19, 19, 26))
    for row, name in enumerate(problem.features, FIRST_INPUT - 1):
        if name in ranges:
            sheet.data_validation(row, 1, row, 1, {"validate": "list", "source": f"={ranges[name][0]}"})
    book.add("Terms", _terms(result, first), (40, *[22] * (len(result.outputs) + 1))).freeze_panes(1, 0)
    if classes:
        book.add("Classes", classes, (32, 22, 22))
    if ranges:
        book.add("Levels", levels, (32, 32, 8)).freeze_panes(1, 0)


def _prediction(result: LinearResult) -> tuple[Formula, list[Any], list[list[Any]]]:
    """Its cell, the row below it, and the sheet Classes if there are more than two."""
    family, fitted, last = result.family, result.fitted[0], len(result.design.basis) + 2
    columns = [xl_col_to_name(1 + (at and at + 1)) for at in range(len(result.outputs))]
    sums = [f"SUMPRODUCT(Terms!{own}2:{own}{last},Terms!C2:C{last})" for own in columns]
    if isinstance(family, LogNormal):
        median = Formula(f"=EXP({sums[0]})", float(family.unlogged(fitted)))
        mean = Formula("=B5*D5", float(family.expected(fitted)))
        return mean, ["median", median, "mean ÷ median", family.smearing], []
    if not isinstance(family, Classes):
        exposure = f"*B{FIRST_INPUT + len(result.problem.columns)}" if family.exposure else ""
        return Formula(f"=EXP({sums[0]}){exposure}" if family.likelihood else f"={sums[0]}", float(fitted)), [], []
    labels = family.target.labels
    block = term_block(result.design.basis, result.problem.values, result.problem.rows[:1], result.solution.fill)
    scores = np.ravel(result.solution.values @ block)
    if family.are_two:
        sums, scores = ["0", sums[0]][:: 1 if family.event else -1], np.append(0, scores)[:: 1 if family.event else -1]
    sums = ["0"] * (len(labels) - len(sums)) + sums
    every, chosen = f"$B$2:$B${len(labels) + 1}", int(family.chosen(fitted[None])[0])
    classes: list[list[Any]] = [headings("class") + headings("score", "probability", numeric=True)]
    for at, (label, own) in enumerate(zip(labels, sums, strict=True)):
        share = f"=EXP(B{at + 2}-MAX({every}))/SUMPRODUCT(EXP({every}-MAX({every})))"
        classes.append([label, Formula(f"={own}", float(scores[at])), Formula(share, float(fitted[at]))])
    shown = family.event if family.are_two else chosen
    best = f"=INDEX(Classes!A2:A{len(labels) + 1},MATCH(MAX(Classes!{every}),Classes!{every},0))"
    more = ["its probability", Formula(f"=MAX(Classes!C2:C{len(labels) + 1})", float(fitted[shown]))]
    if family.are_two:
        best = f"=IF(B5>=D5,Classes!A{shown + 2},Classes!A{3 - shown})"
        more = [
            f"probability of {labels[shown]}",
            Formula(f"=Classes!C{shown + 2}", float(fitted[shown])),
            "threshold",
            Styled(family.threshold, "input"),
        ]
    return Formula(best, labels[chosen]), more, classes


def _input(result: LinearResult, index: int, value: float, ranges: dict[str, tuple[str, str]]) -> list[Any]:
    column: Column = result.problem.columns[index]
    row, domain, missing = FIRST_INPUT + index, result.predictor.domain, np.isnan(value)
    if column.kind is Kind.CATEGORY:
        labels, codes = ranges[column.name]
        code = f"SUMPRODUCT(EXACT({labels},B{row})*{codes})"  # MATCH would ignore case, and take * for a wildcard
        read = Formula(f"=IF({code}>0,{code},NA())", "#N/A" if missing else value + 1)
        return [column.name, Styled(None if missing else column.text(value), "input", "@"), read]
    ends = np.array([value, domain.low[index], domain.high[index]])
    shift, shown = (DAY_OF_1970, TIME if np.nansum(ends % 1) else DAY) if column.kind is Kind.DATE else (0, "General")
    is_early = bool(shift) and ends[1] + shift < FIRST_DAY
    number, low, high = (_days_in(f"{letter}{row}") if is_early else f"{letter}{row}" for letter in "BDE")
    days = f"{number}-{shift}" if shift else number
    read = Formula(f"=IF(ISNUMBER({number}),{days},NA())", "#N/A" if missing else value)
    note = Formula(f'=IF(ISNUMBER({number}),IF(OR({number}<{low},{number}>{high}),"{OUTSIDE}",""),"")', "")
    given, low, high = (
        date_text(dates_of(end)) if is_early and end + shift < FIRST_DAY else end + shift for end in ends
    )
    made = result.table.formats[column.name].formula if column.name in result.table.formats else ""
    return [
        f"{column.name} (type in {made.replace('`', '')})" if made else column.name,
        Styled(given, "input", shown),
        read,
        *(Styled(end, "note", shown) for end in (low, high)),
        note,
    ]


def _days_in(cell: str) -> str:
    """Spreadsheets have no early dates, so those are text, and counted from the same day five cycles of years later."""
    early = f"DATE(LEFT({cell},4)+2000,MID({cell},6,2),MID({cell},9,2))-{DAYS_IN_2000_YEARS}"
    time = f"IF(LEN({cell})>10,TIMEVALUE(MID({cell},12,8)),0)"
    return f'IF(ISNUMBER({cell}),{cell},IF(MID({cell},5,1)="-",{early}+{time},NA()))'


@dataclass(frozen=True)
class _Cells:
    """The syntax of formulas over the sheet Predict."""

    basis: Basis
    power = "^"
    functions: ClassVar = {
        "log": "LN({})", "sin": "SIN({})", "cos": "COS({})", "floor": "INT({})", "plus": "MAX({},0)",
        "mod": "MOD({},{})", "equals": "IF({}={},1,0)",
        "month": f"MONTH({{}}+{DAY_OF_1970 + DAYS_IN_2000_YEARS})",  # the same month, in a year that counts
    }  # fmt: skip

    def row_of(self, feature: str) -> int:
        return FIRST_INPUT + self.basis.place[feature]

    def number(self, feature: str) -> str:
        return f"Predict!C{self.row_of(feature)}"

    def is_level(self, feature: str, level: int, label: str) -> str:
        return f"IF({self.number(feature)}={level + 1},1,0)"


def _terms(result: LinearResult, first: list[np.ndarray]) -> Iterator[list[Any]]:
    basis, fill, (intercept, multiples) = result.design.basis, result.solution.fill, result.equation()
    values, cells = (term_block(basis, first, slice(0, 1), fill)[1:, 0] + basis.offsets) * basis.units, _Cells(basis)
    fills = None if fill is None else ((fill + basis.offsets) * basis.units).tolist()
    first_output, *others = [f"multiple for {name}" if name else "multiple" for name in result.outputs]
    later = (result.in_user_units(result.solution.values)[1:].T + 0.0).tolist()
    yield headings("term") + headings(first_output, "value", *others, numeric=True)
    yield [INTERCEPT, intercept, 1, *later[0]]
    for at, (name, multiple) in enumerate(steps("Writing the formulas", list(multiples.items()))):
        text = basis[at].expression(cells)
        if fills:
            blanks = ",".join(f"ISBLANK(Predict!B{cells.row_of(feature)})" for feature in basis[at].features)
            text = f"IF(OR({blanks}),{fills[at]:.17G},{text})"
        yield [name, multiple + 0.0, Formula(f"={text}", float(values[at])), *later[at + 1]]
