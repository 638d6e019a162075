"""Reading tables from files and the clipboard. docs/reading-files.md gives the rules.

There are three stages. `formats` turns a file's bytes into a grid of cells, `layout` tells the header and the data
from titles and totals, and `cells` gives each column its kind and its values. `table` runs them.
"""

from fitscope.data.reading.cells.context import with_time_of_day
from fitscope.data.reading.cells.conversion import convert, parse_cell
from fitscope.data.reading.cells.missing import AMONG_VALUES
from fitscope.data.reading.formats.containers import SUFFIXES
from fitscope.data.reading.frames import formats_of, in_formats, with_index_as_columns
from fitscope.data.reading.layout.names import matches
from fitscope.data.reading.model import Choice, ColumnFormat, Formats, Note, Reading, ReadOptions
from fitscope.data.reading.opening import read_file, read_pasted, read_table
from fitscope.data.reading.strings import FORMULA_START, name_key
