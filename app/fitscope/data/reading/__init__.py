"""Reading tables from files and the clipboard. docs/reading-files.md gives the rules.

A source (delimited, workbook) yields rows. `layout` finds the header among the first of them, `body` tells data from
notes and totals, `columns` judges each column's kind, and `typist` reads its cells. `table` runs these steps.
"""

from fitscope.data.reading.containers import SUFFIXES
from fitscope.data.reading.conversion import convert, parse_cell
from fitscope.data.reading.missing import AMONG_VALUES
from fitscope.data.reading.model import Choice, ColumnFormat, Note, Reading, ReadOptions
from fitscope.data.reading.names import FORMULA_START, matches, name_key
from fitscope.data.reading.opening import read_file, read_pasted, read_table

__all__ = [
    "AMONG_VALUES",
    "FORMULA_START",
    "SUFFIXES",
    "Choice",
    "ColumnFormat",
    "Note",
    "ReadOptions",
    "Reading",
    "convert",
    "matches",
    "name_key",
    "parse_cell",
    "read_file",
    "read_pasted",
    "read_table",
]
