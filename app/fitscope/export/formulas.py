"""Sheets that predict with a linear model by live formulas.

Predict takes a value for each feature, Terms turns those into the terms and their multiples, and Levels lists each
category's levels. A feature or term is a row, so no formula grows with the model, and none holds a name or a label.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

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


def add_formula_sheets(book: Book, result: LinearResult[Any]) -> None:
    problem, seen = result.problem, result.predictor.domain.seen
    first = problem.values_at(problem.rows[:1])
    levels, ranges = [headings("feature", "level", "code")], {}
    for column in problem.columns:
        if column.kind is Kind.CATEGORY:
            labels, top = column.labels, len(levels) + 1
            levels += [[column.name, labels[code], code + 1] for code in seen[column.name]]  # type: ignore[list-item]
            ranges[column.name] = f"Levels!$B${top}:$B${len(levels)}", f"Levels!$C${top}:$C${len(levels)}"

    last = len(result.design.basis) + 2
    prediction = Formula(f"=SUMPRODUCT(Terms!B2:B{last},Terms!C2:C{last})", float(result.fitted[0]))
    top_rows: list[list[Any]] = [
        [Styled(f"Predict {problem.target.name}", "title")],
        [Styled(HELP, "note")],
        [],
        [Styled("prediction", "title"), Styled(prediction, "title")],
        [],
        headings("feature") + headings("value", "as a number", "training low", "training high", "note", numeric=True),
    ]
    inputs = [_input(result, index, float(values[0]), ranges) for index, values in enumerate(first)]
    sheet = book.add("Predict", top_rows + inputs, (32, 20, 22, 19, 19, 26))
    for row, name in enumerate(problem.features, FIRST_INPUT - 1):
        if name in ranges:
            sheet.data_validation(row, 1, row, 1, {"validate": "list", "source": f"={ranges[name][0]}"})
    book.add("Terms", _terms(result, first), (40, 22, 22)).freeze_panes(1, 0)
    if ranges:
        book.add("Levels", levels, (32, 32, 8)).freeze_panes(1, 0)


def _input(result: LinearResult[Any], index: int, value: float, ranges: dict[str, tuple[str, str]]) -> list[Any]:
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
    return [
        column.name,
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

    def row_of(self, feature: str) -> int:
        return FIRST_INPUT + self.basis.place[feature]

    def number(self, feature: str) -> str:
        return f"Predict!C{self.row_of(feature)}"

    def is_level(self, feature: str, level: int, label: str) -> str:
        return f"IF({self.number(feature)}={level + 1},1,0)"


def _terms(result: LinearResult[Any], first: list[np.ndarray]) -> Iterator[list[Any]]:
    basis, fill, (intercept, multiples) = result.design.basis, result.solution.fill, result.equation()
    values, cells = (term_block(basis, first, slice(0, 1), fill)[1:, 0] + basis.offsets) * basis.units, _Cells(basis)
    fills = None if fill is None else ((fill + basis.offsets) * basis.units).tolist()
    yield headings("term") + headings("multiple", "value", numeric=True)
    yield [INTERCEPT, intercept, 1]
    for at, (name, multiple) in enumerate(steps("Writing the formulas", list(multiples.items()))):
        text = basis[at].expression(cells)
        if fills:
            blanks = ",".join(f"ISBLANK(Predict!B{cells.row_of(feature)})" for feature in basis[at].features)
            text = f"IF(OR({blanks}),{fills[at]:.17G},{text})"
        yield [name, multiple + 0.0, Formula(f"={text}", float(values[at]))]
