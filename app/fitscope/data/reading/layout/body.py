"""Which of the rows below the header are data."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.reading.cells import cell_types
from fitscope.data.reading.cells.cell_types import CellType, Row, cell_type, filled, is_comment, is_rule
from fitscope.data.reading.cells.columns import rough_numbers
from fitscope.data.reading.grid import Grid
from fitscope.data.reading.layout.start import Layout
from fitscope.data.reading.layout.totals import TOLERANCE, TOTAL_WORDS, adding_up, are_called_totals, may_be_totals
from fitscope.data.reading.model import Choice, Note
from fitscope.data.reading.phrases import places_named, quoted, rows_named
from fitscope.data.reading.strings import TEXT, flags
from fitscope.errors import InputError

NO_ROWS = "The table has no rows of data below its header."

_FOOTER_ROWS = 200
_LABEL_COLUMNS = 3  # in which a subtotal's label is looked for
_KEEP = Choice("Keep these rows", "keep_footer", True)
_TOTAL = re.compile(rf"\W*({TOTAL_WORDS})\W*", re.IGNORECASE)
_STATISTIC = re.compile(r"(mean|average|avg|median|min|max|minimum|maximum|count|sd|std|st\.? ?dev)\W*", re.IGNORECASE)
_REMARK = re.compile(r"[*†©]|\(\w\) |(sources?|notes?|quelle|fonte|fuente|copyright)\b|\(?\d+ rows?\b", re.IGNORECASE)


def data_rows(
    grid: Grid, layout: Layout, *, whole: bool, keep_footer: bool | None, kinds_known: bool
) -> tuple[np.ndarray, list[Note]]:
    """The rows of `grid` that are data, and notes on the others.

    With `kinds_known`, as for rows to predict, a stray word cannot spoil its column, so a last row with one is kept.
    """
    body = _Body(grid, layout, kinds_known)
    body.skip_interjections()
    if whole and not keep_footer:
        body.skip_footer()
    body.find_subtotals(skip=not keep_footer)
    body.skip_overlong()
    rows = np.flatnonzero(body.kept)
    if not len(rows):
        raise InputError(NO_ROWS)
    body.describe(rows)
    return rows, body.notes


class _Body:
    def __init__(self, grid: Grid, layout: Layout, kinds_known: bool) -> None:
        self.grid, self.layout, self.kinds_known = grid, layout, kinds_known
        self.kept = grid.filled > 0
        self.called_totals = np.zeros(len(grid), bool)
        self.overlong = dict(grid.overlong)
        self.notes: list[Note] = []
        self.width = min(len(layout.names), cell_types.COLUMNS_JUDGED)
        self.values = cell_types.ValueColumns(layout.sample[:50])
        self.usual_width = int(np.median(grid.filled[self.kept][:1000])) if self.kept.any() else 0

    def _row(self, at: int) -> list[str]:
        return [self.grid.overlong[at]] if at in self.grid.overlong else self.grid.row(at, self.width)

    def _named(self, rows: Collection[int]) -> str:
        return places_named([self.layout.start + int(at) for at in rows], self.layout.in_sheet)

    def _skip(self, rows: list[int], code: str, why: str, *choices: Choice) -> None:
        if rows:
            start = quoted(" ".join(self._row(rows[0])))
            self.notes.append(Note(code, f"Skipped {self._named(rows)}, {why}: {start}.", choices=choices))
            self.kept[rows] = False
            for at in rows:
                self.overlong.pop(at, None)

    def skip_interjections(self) -> None:
        """Comments, rules of dashes, and the header again, as where files were joined."""
        found = [at for at, text in self.overlong.items() if is_comment(text)]
        first = next((at for at, name in enumerate(self.layout.names) if name), 0)
        if (text := self.grid.texts.get(first)) is not None:
            is_marked = pc.match_substring_regex(text, r"^(#|//|```|%|---|===|\+--)")
            is_name = pc.equal(text, pa.scalar(self.layout.names[first], TEXT))
            suspects = np.flatnonzero(flags(pc.or_(is_marked, is_name)))
            if len(suspects) <= max(10, len(self.grid) // 2):
                found += [at for at in suspects.tolist() if self._is_interjection(self._row(at))]
        self._skip(sorted(found), "comments", "with a comment, a ruled line or the header again")

    def _is_interjection(self, row: Row) -> bool:
        if self.width > 1 and (row == self.layout.names[: self.width] or is_rule(row)):
            return True
        if not is_comment(row[0]) or self.values.fitting(row):
            return False
        return filled(row) < self.usual_width or 0 in self.values.types or row[0].startswith("```")

    def skip_footer(self) -> None:
        written = self.kept.copy()
        written[list(self.overlong)] = True
        rows = np.flatnonzero(written)
        after_gap = np.flatnonzero(np.diff(rows) > 1) + 1
        end = next((at for at in after_gap[:_FOOTER_ROWS] if self._starts_table(rows[at])), len(rows))
        for place in range(end - 1, max(0, end - _FOOTER_ROWS), -1):
            is_appendix = place in after_gap and self._is_appendix(rows[place:end], place)
            if is_appendix or (
                place == end - 1 and (self._is_remark(rows[place]) or self._is_total(rows[place], rows[:place]))
            ):
                end = place
        self._skip(rows[end:].tolist(), "footer", "with notes, totals or another table below the table", _KEEP)

    def find_subtotals(self, *, skip: bool) -> None:
        """Rows among the data that are labelled as totals. Those whose numbers add up are not data."""
        labelled = [at for at in sorted(self.grid.texts) if at == 0 or at not in self.values.types]
        suspect = np.zeros(len(self.grid), bool)
        for text in (self.grid.texts[at] for at in labelled[:_LABEL_COLUMNS]):
            found = np.flatnonzero(may_be_totals(text))
            suspect[found] = True
            self.called_totals[found] |= are_called_totals(text.take(found))
        rows = np.flatnonzero(self.kept)
        if skip and len(suspects := np.flatnonzero(suspect[rows])):
            totals = adding_up(suspects, (numbers[rows] for numbers in self._amounts()))
            self._skip(rows[totals].tolist(), "subtotals", "with totals of other rows", _KEEP)

    def _amounts(self) -> Iterator[np.ndarray]:
        """The first columns of numbers."""
        columns = [column for column, kind in self.values.types.items() if kind is not CellType.DATE]
        return (rough_numbers(self.grid.column(column)) for column in columns[:10])

    def _starts_table(self, at: int) -> bool:
        row = self._row(at)
        is_names = len(set(self.values.foreign(row))) > 1 and not self.values.fitting(row)
        return bool(is_names and not self.grid.filled[at - 1] and self.kept[at + 1 : at + 2].any())

    def _is_appendix(self, rows: np.ndarray, above: int) -> bool:
        """Whether `rows`, which follow a gap, are notes rather than more of the table."""
        if self.usual_width < 2 or self.values.fitting(self._row(rows[0])):
            return False
        if not self.values.types:
            return len(rows) <= above and bool((self.grid.filled[rows] <= 1).all())
        return len(rows) <= max(above, 10) and 2 * sum(map(self._is_whole, rows)) < len(rows)

    def _is_whole(self, at: int) -> bool:
        row = self._row(at)
        is_full = 2 * self.grid.filled[at] > self.usual_width
        return bool(is_full or self.values.fitting(row)) and not self.values.foreign(row)

    def _is_remark(self, at: int) -> bool:
        row = self._row(at)
        text = next(filter(None, row), "")
        if at in self.overlong:
            return bool(_REMARK.match(text)) or text.count(" ") > 2 * self.width
        if is_rule(row):
            return True
        is_foreign = text in self.values.foreign(row)
        if cell_type(text) is not CellType.WORD and not (is_foreign and _REMARK.match(text)):
            return False
        if self.values.fitting(row):  # a closing balance, say, with its label among the dates
            return is_foreign and text == row[0] and self.grid.filled[at] < self.usual_width and text[0].isalpha()
        column = row.index(text)
        peers = [other[column] for other in self.layout.sample if len(other) > column and other[column] != text]
        is_prose = text.count(" ") >= 3 and len(text) > max(map(len, peers), default=0)
        is_sparse = 2 * self.grid.filled[at] <= self.usual_width
        if is_prose or _REMARK.match(text) or ": " in text:
            return bool(is_sparse or is_foreign)
        return bool(is_sparse and is_foreign) and not self.kinds_known

    def _is_total(self, at: int, above: np.ndarray) -> bool:
        row = self._row(at)
        words = [(column, cell) for column, cell in enumerate(row) if cell_type(cell) is CellType.WORD]
        if len(above) < 2 or at in self.overlong or not self.values.fitting(row):
            return False
        if not words:  # unlabelled: then it lacks what every other row starts with
            starts_rows = all(self.grid.column(0).cell(other) for other in above[-20:])
            return not row[0] and starts_rows and len(above) > 2 and self._adds_up(at, above)
        column, label = words[0]
        if pc.sum(pc.equal(self.grid.texts[column], pa.scalar(label, TEXT))).as_py() > 1:
            return False
        if _TOTAL.fullmatch(label) and len(words) == 1:
            return True
        if _STATISTIC.fullmatch(label):  # but Max is also a name, and Average a grade
            is_gappy = self.grid.filled[at] < self.usual_width and len(words) == 1 and len(label) > 3
            return column in self.values.types or is_gappy or self._adds_up(at, above, mean=True)
        return bool(re.search(rf"\b({TOTAL_WORDS}|all)\b", label, re.IGNORECASE)) and self._adds_up(at, above)

    def _adds_up(self, at: int, above: np.ndarray, *, mean: bool = False) -> bool:
        """Whether at least half of the row's numbers are the sum, or the mean, of those above them."""
        agree = []
        for numbers in self._amounts():
            if not np.isnan(numbers[at]) and (count := np.count_nonzero(~np.isnan(numbers[above]))):
                expected = np.nansum(numbers[above]) / (count if mean else 1)
                agree.append(expected != 0 and abs(numbers[at] - expected) <= TOLERANCE * abs(expected))
        return 2 * sum(agree) >= len(agree) > 0

    def skip_overlong(self) -> None:
        """A row with too many cells is shifted somewhere, so none of its values can be trusted."""
        rows = sorted(self.overlong)
        if len(rows) > max(1, 0.05 * self.kept.sum()):
            raise InputError(
                f"{len(rows):,} rows do not fit the {len(self.layout.names):,} columns of the table, such as "
                f"{self._named(rows[:1])}: {quoted(self.overlong[rows[0]])}. Put quotes around cells that hold the "
                "separator, or set separator= or header_row= (--separator, --header-row on the command line)."
            )
        self._skip(rows, "long-rows", "with more cells than the table has columns")

    def describe(self, rows: np.ndarray) -> None:
        """Note the empty rows between the `rows` of data, and those of them that are short or look like totals."""
        blank = np.flatnonzero(self.grid.filled[: rows[-1]] == 0).tolist()
        if empty := [at for at in blank if at not in self.grid.overlong]:
            self.notes.append(Note("empty-rows", f"Skipped the empty {self._named(empty)}."))
        short = np.flatnonzero(self.grid.short[rows]).tolist()
        if short and (self.layout.names[-1] or self.layout.header is None):
            self.notes.append(Note("short-rows", f"Cells absent at the end of {rows_named(short)} count as missing."))
        if totals := np.flatnonzero(self.called_totals[rows]).tolist():
            self.notes.append(Note("totals", f"Kept {rows_named(totals)}, which may hold totals of other rows."))
