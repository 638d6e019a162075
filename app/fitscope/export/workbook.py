"""The report's words and tables as a workbook, with the training rows and, for a linear model, live formulas."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from fitscope.analysis.linear.result import LinearResult
from fitscope.export.contents import contents
from fitscope.export.document import Bullets, Document, Facts, Table
from fitscope.export.formulas import add_formula_sheets
from fitscope.export.predictions import training_table
from fitscope.export.sheets import MOST_COLUMNS, MOST_ROWS, Styled, book_in, headings
from fitscope.project.file import Project

MOST_CELLS = 2_000_000  # beyond this the rows would take minutes to write and to open
TOO_LARGE = "The table is too large to include. Export a .csv file for its rows, fitted values and residuals."


def write_workbook(project: Project, file: BinaryIO) -> None:
    document, result = contents(project), project.result
    rows, columns = project.state.table.frame.shape
    columns += len(result.problem.target.levels) + 6  # at most so many are added
    has_rows = rows * columns <= MOST_CELLS and rows <= MOST_ROWS and columns <= MOST_COLUMNS
    with book_in(file) as book:
        summary = [
            *_summary(document),
            *([] if has_rows else [[], [Styled(cell, "prose") for cell in ("", TOO_LARGE)]]),
        ]
        book.add("Summary", summary, (20, 100)).hide_gridlines(2)
        for block in document.blocks():
            if isinstance(block, Table):
                book.add_table(block.name, block.listing.to_frame())
        if isinstance(result, LinearResult) and np.isfinite(result.design.basis.units).all():
            add_formula_sheets(book, result)
        if has_rows:
            book.add_table("Rows", training_table(project))


def _summary(document: Document) -> Iterator[list[Any]]:
    yield [Styled(document.title, "title")]
    yield [Styled(document.subtitle, "note")]
    yield [document.answer]
    yield [f"{document.headline}. {document.detail}"]
    for heading, blocks in document.sections.items():
        entries: list[tuple[str, str]] = []
        for block in blocks:
            match block:
                case Facts():
                    entries += block.entries.items()
                case Bullets(title, items):
                    entries += [("" if at else title, item) for at, item in enumerate(items)]
                case Table(name, listing):
                    entries.append(("", f"See the sheet {name}. {listing.note}".strip()))
        if entries:
            yield from ([], headings(heading, ""))
            yield from ([Styled(cell, "prose") for cell in entry] for entry in entries)
